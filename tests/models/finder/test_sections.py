"""However a recording is cut up or shared out, the hits are the same."""

import pickle
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
import soundfile

from arcwise import Finder, Sound, search
from arcwise.detection import sections as _sections
from arcwise.models.finder import _detector
from arcwise.signals.synthesis import calls, recording


@pytest.fixture
def brief_sections(monkeypatch):
    monkeypatch.setattr(_sections, "SAMPLES", 1 << 12)


def assert_same(hits, expected):
    assert [(hit.label, hit.example) for hit in hits] == [(hit.label, hit.example) for hit in expected]
    found, wanted = ([(hit.start, hit.end, hit.score) for hit in each] for each in (hits, expected))
    np.testing.assert_allclose(found, wanted, atol=2e-4)


@pytest.mark.parametrize("from_clips", [False, True])
def test_sections_and_pieces_do_not_change_the_hits(survey, monkeypatch, from_clips):
    finder = Finder().fit(*calls(3, kinds=["rise", "trill"])) if from_clips else survey.finder
    sound = recording(200, 90, 3)[0]
    expected = list(finder.find(sound, 0))
    monkeypatch.setattr(_detector, "PIECE", 1)
    assert_same(list(finder.find(sound, 0)), expected)
    monkeypatch.setattr(_sections, "SAMPLES", 1 << 12)
    assert len(list(finder.sections(sound))) > 2
    assert_same(list(finder.find(sound, 0)), expected)


@pytest.mark.usefixtures("brief_sections")
def test_a_call_across_a_boundary_is_found_once(survey):
    samples = np.tile(survey.sound.samples, 3)
    boundary, event = next(survey.finder.sections(Sound(samples, 16000))).end, survey.truth[0]
    assert boundary < 100
    for lead in (-0.2, -0.01, 0, 0.01):
        moved = Sound(np.roll(samples, round((boundary + lead - event.start) * 16000)), 16000)
        assert [hit.label for hit in survey.finder.find(moved) if abs(hit.start - boundary) < 0.5] == [
            event.label
        ]


@pytest.mark.usefixtures("brief_sections")
def test_threads_copies_and_order_do_not_change_the_hits(survey):
    expected = list(Finder(n_jobs=1).fit(survey.marks).find(survey.path, 0))
    assert list(Finder(n_jobs=3).fit(survey.marks).find([survey.path] * 2, 0)) == expected * 2
    finder, sections = pickle.loads(pickle.dumps((survey.finder, list(survey.finder.sections(survey.path)))))
    backwards = [finder.search(section, 0) for section in reversed(sections)]
    assert [hit for hits in reversed(backwards) for hit in hits] == expected


def test_the_order_of_marks_in_several_recordings_does_not_change_the_hits(tmp_path):
    paths = [str(tmp_path / f"{at}.wav") for at in range(3)]
    calls = [recording(40, 30, at, kinds=["rise", "fall"], path=path)[1] for at, path in enumerate(paths)]
    marks = [call for own in calls for call in own[-6:] if call.label == "rise"]
    assert list(Finder().fit(marks).find(paths, 0)) == list(Finder().fit(marks[::-1]).find(paths, 0))


@pytest.mark.usefixtures("brief_sections")
def test_an_mp3_is_decoded_in_order_and_searched_as_its_samples_are(survey, tmp_path):
    soundfile.write(path := tmp_path / "a.mp3", survey.sound.samples, 16000)
    decoded = Sound.read(path)
    sections = list(survey.finder.sections(path))
    assert (sections[0].start, sections[-1].end) == (0, decoded.duration)
    assert all(section.carried is not None for section in sections)
    expected = [replace(hit, path=path) for hit in survey.finder.find(decoded)]
    assert len(expected) == len(survey.truth)
    assert list(survey.finder.find(path)) == expected


def test_a_channel_is_searched_alone(survey, tmp_path):
    samples = survey.sound.samples
    soundfile.write(path := tmp_path / "a.wav", np.c_[np.zeros_like(samples), samples], 16000, "FLOAT")
    assert not list(survey.finder.find(path, channel=1))
    assert list(survey.finder.find(path, channel=2)) == [
        replace(hit, path=path, channel=2) for hit in survey.hits
    ]


def test_memory_does_not_grow_with_the_recording(survey, tmp_path, monkeypatch):
    monkeypatch.setattr(_sections, "SAMPLES", 1 << 18)
    finder, peaks = Finder(n_jobs=1).fit(survey.marks[:1]), []
    for repeats in (6, 24):
        soundfile.write(path := tmp_path / "a.wav", np.tile(survey.sound.samples, repeats), 16000)
        tracemalloc.start()
        assert sum(1 for _ in finder.find(path)) >= 5 * repeats
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.2 * peaks[0]


@pytest.mark.usefixtures("brief_sections")
def test_an_mp3_gives_the_same_hits_and_effort_alone_and_among_others(survey, tmp_path):
    paths = [tmp_path / "a.mp3", tmp_path / "b.mp3"]
    for path in paths:
        soundfile.write(path, np.tile(survey.sound.samples, 3), 16000)
    alone = [search(survey.finder, path) for path in paths]
    together = search(survey.finder, paths)
    assert len(alone[0].effort) > len(together.effort) == 2
    assert together.hits == [hit for each in alone for hit in each] == list(survey.finder.find(paths))
    assert together.hours == pytest.approx(sum(each.hours for each in alone))
