"""The types are the animal's and not the recording's, and their number and names can be steered."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import soundfile
from sklearn.metrics import adjusted_rand_score

from arcwise import InputWarning, Sound, discover
from arcwise.models.repertoire import _repertoire
from arcwise.models.repertoire._resizing import mixed_types, resized
from arcwise.signals.synthesis import call, recording
from arcwise.views.analysis import Analysis
from arcwise.views.noise import Surrounded, noise_behind, with_noise

KINDS = "rise", "fall"


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def labels(events):
    return [event.label for event in events]


def agreement(units, found):
    return adjusted_rand_score(labels(units), labels(found.events))


@pytest.mark.parametrize("in_one_file", [False, True])
def test_near_and_far_calls_are_one_type(in_one_file):
    (near, first), (far, second) = (
        recording(40, 30, snr, kinds=KINDS, snr=snr, path=f"{snr}.wav") for snr in (25, 6)
    )
    if in_one_file:
        Sound(np.r_[near.samples, far.samples] / 2, near.rate).write("25.wav")
        second = [replace(e, path="25.wav", start=e.start + 40, end=e.end + 40) for e in second]
    found = discover(first + second)
    assert (agreement(first + second, found), found.mixed) == (1, [])


def test_types_that_noise_has_blurred_into_one_stay_apart_where_they_are_clear(monkeypatch):
    units = [
        unit for snr in (25, 6) for unit in recording(40, 30, snr, kinds=KINDS, snr=snr, path=f"{snr}.wav")[1]
    ]

    def blurred(labels, sample, space):
        return np.where([space.units[at].path == "6.wav" for at in sample], labels.max() + 1, labels)

    monkeypatch.setattr(_repertoire, "with_strays_sorted", blurred)
    found = labels(discover(units).events)
    assert len(set(zip(labels(units), found))) == len(set(found))
    assert set(found[30:]) <= set(found[:30])


def test_different_calls_from_near_and_far_stay_apart():
    units = recording(30, 20, 1, kinds=["rise"], snr=25, path="a.wav")[1]
    units += recording(30, 20, 2, kinds=["warble"], snr=6, path="b.wav")[1]
    assert agreement(units, discover(units)) == 1


def test_a_whine_outside_the_band_makes_no_types():
    one, other = (recording(40, 30, seed, kinds=KINDS, snr=15)[0] for seed in (1, 2))
    whine = 0.1 * np.sin(2 * np.pi * 7000 * np.arange(len(other.samples)) / other.rate)
    assert len(discover([one, Sound(other.samples + whine, other.rate)], low=1500, high=4600).typical) == 2


@pytest.mark.parametrize("ending", ["flac", "ogg"])
def test_copies_of_a_recording_change_no_types(ending):
    sound, units = recording(32, 16, 1, kinds=KINDS, snr=15, path="0.wav")
    copies = list(units)
    for gain in 0.3, 0.5, 0.8:
        soundfile.write(path := f"1-{gain}.{ending}", gain * sound.samples, 16_000)
        copies += [replace(unit, path=path) for unit in units]
    assert agreement(copies, discover(copies)) == 1


def test_noise_that_is_added_is_the_noise_that_is_then_found(rng):
    clean = np.pad(call("rise", 0, snr=None).samples, 16_000)
    analysis, shares = Analysis.choose([call("rise", 0)]), np.geomspace(1e-2, 1e-4, 64)
    noisy = with_noise(analysis, Sound(clean, 16_000), shares, rng)
    errors = 10 * np.log10(noise_behind(analysis, Surrounded(noisy, 16_000, len(clean) - 16_000)) / shares)
    assert (abs(errors.mean()) < 1, np.abs(errors).max() < 3) == (True, True)


def test_a_type_that_holds_two_is_named_and_is_split_first(rng):
    kinds = np.repeat(range(4), 30)
    vectors = rng.normal(0, 0.05, (120, 8)) + np.array([0, 0.6, 3, 6])[kinds, None] * np.eye(8)[0]
    given = np.array([5, 5, 2, 7])[kinds]
    assert mixed_types(vectors, given) == [5]
    assert adjusted_rand_score(kinds, resized(vectors, given, 4)) == 1
    assert adjusted_rand_score(given, resized(vectors, kinds, 3)) == 1


def test_more_or_fewer_types_may_be_asked_for():
    units = recording(60, 60, kinds=[*KINDS, "warble"], snr=15, path="a.wav")[1]
    for count in 1, 2, 3, 5:
        found = discover(units, n_types=count)
        assert (len(found.typical), len(found.tree)) == (count, count - 1)
        assert len(set(zip(labels(units), labels(found.events)))) == max(count, 3)
    with pytest.warns(InputWarning, match="60 units make only .* not 50"):
        discover(units, n_types=50)


def test_letters_stay_with_their_types_when_recordings_are_added():
    units = recording(30, 24, 1, kinds=["rise", "rise", "fall"], snr=15, path="a.wav")[1]
    discover(units, output="types.csv")
    units += recording(90, 80, 2, kinds=["warble", "fall", "warble"], snr=15, path="b.wav")[1]
    for _ in range(2):
        found = discover(units, output="types.csv")
        assert set(zip(labels(units), labels(found.events))) == {
            ("rise", "A"),
            ("fall", "B"),
            ("warble", "C"),
        }
    Path("types.csv").unlink()
    assert discover(units, output="types.csv").events[0].label != found.events[0].label
