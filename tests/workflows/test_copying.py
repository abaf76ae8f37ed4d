"""How much of one set of song another copies."""

import numpy as np
import pytest

from arcwise import Event, InputError, Sound, copying
from arcwise.signals.synthesis import call


@pytest.fixture
def song(tmp_path):
    def sung(seed, *kinds):
        """Eight motifs, with types that are named by their places in the motif."""
        path, events, samples = tmp_path / f"{seed}.wav", [], np.zeros(8000)
        for at, kind in enumerate(kinds * 8):
            own, start = call(kind, 100 * seed + at, snr=None).samples, len(samples) / 16_000
            events.append(Event(path, start, start + len(own) / 16_000, f"{seed}-{at % len(kinds)}"))
            samples = np.r_[samples, own, np.zeros(3000)]
        Sound(samples / 2 + np.random.default_rng(seed).normal(0, 0.003, len(samples)), 16_000).write(path)
        return events

    return sung


def test_types_and_their_order_are_scored_apart(song):
    model = song(1, "rise", "fall", "warble")
    same = copying(model, song(2, "fall", "warble", "rise"))
    assert [nearest for nearest, _ in same.matches.values()] == ["2-2", "2-0", "2-1"]
    assert (same.share, same.closeness > 0.9, same.order > 0.9) == (1, True, True)
    backwards = copying(model, song(3, "warble", "fall", "rise"))
    assert (backwards.share, backwards.order) == (1, 0)
    partial = copying(model, song(4, "rise", "fall", "trill"))
    assert (partial.share, partial.order) == (2 / 3, pytest.approx(1 / 3, abs=0.03))


def test_recordings_are_cut_and_grouped_first(song, tmp_path):
    found = copying(song(1, "rise", "fall", "warble"), song(2, "rise", "fall")[0].path)
    assert found.share == 2 / 3
    Sound(np.zeros(16_000), 16_000).write(tmp_path / "quiet.wav")
    with pytest.raises(InputError, match=r"quiet\.wav: has no types"):
        copying(tmp_path / "1.wav", tmp_path / "quiet.wav")


def test_sounds_from_no_file_score_as_their_files_do(song):
    paths = song(1, "rise", "fall", "warble")[0].path, song(2, "rise", "fall")[0].path
    unsaved = (Sound(Sound.read(path).samples, 16_000) for path in paths)
    found, filed = copying(*unsaved), copying(*paths)
    assert (found.share, found.order) == (filed.share, filed.order)
    assert found.closeness == pytest.approx(filed.closeness, abs=0.05)
