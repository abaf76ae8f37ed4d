"""Unmarked recordings as examples."""

import numpy as np
import pytest
from scipy.signal import chirp

import arcwise
from arcwise import Finder, Sound, score_hits
from arcwise.signals.synthesis import call, recording
from arcwise.workflows.examples import automatic_examples
from benchmarks.accuracy.field_tasks import field_tasks


@pytest.fixture(scope="module")
def references(tmp_path_factory):
    """Rises recur in both. Each also holds one other call."""
    folder = tmp_path_factory.mktemp("references")
    kinds = ["rise"] * 5 + ["warble"], ["rise"] * 5 + ["fall"]
    return [
        recording(15, 6, at, kinds=own, snr=15, path=folder / f"{at}.wav")[1] for at, own in enumerate(kinds)
    ]


def test_the_sound_that_recurs_is_learnt_and_named(references, survey, tmp_path):
    finder = Finder().fit([truth[0].path for truth in references], ["rise"] * 2)
    rises = [event for truth in references for event in truth if event.label == "rise"]
    taken = score_hits([example.event for example in finder.examples_], rises)
    assert (taken.precision, all(example.automatic for example in finder.examples_)) == (1, True)
    assert taken.recall > 0.7
    truth = [event for event in survey.truth if event.label == "rise"]
    assert score_hits(finder.find(survey.path), truth).f_score == 1
    assert finder.events_ == []
    assert [line.startswith("As rise, took") for line in automatic_examples(finder)] == [True, True]
    finder.save(tmp_path / "model")
    assert all(example.automatic for example in arcwise.load(tmp_path / "model").examples_)


def test_a_reference_may_be_long_and_in_memory(survey):
    sound, _ = recording(200, 12, kinds=["rise"], snr=15)
    truth = [event for event in survey.truth if event.label == "rise"]
    assert score_hits(Finder().fit([sound], ["rise"]).find(survey.path), truth).f_score == 1


@pytest.mark.parametrize(
    ("kind", "scale", "rate"), [("trill", 5, 16000), ("trill", 25, 2000), ("rise", 1, 16000)]
)
def test_a_clip_of_one_song_is_not_cut_into_its_notes(kind, scale, rate):
    clip = call(kind, scale=scale, rate=rate)
    (example,) = Finder().fit([clip], ["x"]).examples_
    assert (example.automatic, example.duration) == (False, pytest.approx(clip.duration, rel=0.1))


def test_a_second_of_bat_calls_is_a_recording():
    sound, truth = recording(1, 12, kinds=["rise"], scale=1 / 20, rate=250_000, snr=15)
    durations = [
        example.duration for example in Finder().fit([Sound(sound.samples, sound.rate)], ["x"]).examples_
    ]
    assert np.median(durations) == pytest.approx(np.median([event.duration for event in truth]), rel=0.3)


@pytest.mark.parametrize("kind", ["trill", "two-note", "chirrup"])
def test_a_call_of_several_notes_is_taken_whole(kind, tmp_path):
    _, truth = recording(20, 8, kinds=[kind], snr=15, path=tmp_path / "a.wav")
    taken = [example.duration for example in Finder().fit([truth[0].path], [kind]).examples_]
    assert np.median(taken) == pytest.approx(np.median([event.duration for event in truth]), rel=0.2)


def song(seed, quiet):
    """Forty quick notes of several kinds, with so many seconds of quiet before and after."""
    rng = np.random.default_rng(seed)
    times = [np.arange(0, seconds, 1 / 16000) for seconds in rng.uniform(0.04, 0.15, 40)]
    notes = [
        0.2 * chirp(each, start, each[-1], end)
        for each, (start, end) in zip(times, rng.uniform(2e3, 7e3, (40, 2)))
    ]
    samples = np.concatenate([np.pad(note, (0, 400)) for note in notes])
    padded = np.pad(samples, round(quiet * 16000))
    return Sound(padded + rng.normal(0, 0.003, len(padded)), 16000), len(samples) / 16000


@pytest.mark.parametrize(("quiet", "is_cut"), [(1, False), (5, True)])
def test_a_long_song_is_taken_whole_from_a_clip_or_a_recording(quiet, is_cut):
    sounds, lengths = zip(*(song(seed, quiet) for seed in range(3)))
    examples = Finder().fit(sounds, ["song"] * 3).examples_
    assert [example.automatic for example in examples] == [is_cut] * 3
    np.testing.assert_allclose(
        [example.duration for example in examples], lengths, atol=0 if is_cut else 2 * quiet, rtol=0.1
    )


def test_real_songs_are_found_from_clips(data):
    task = next(task for task in field_tasks(data, ["clips"]) if task.source == "wren")
    assert [example.automatic for example in task.fit().examples_] == [False] * 5
    assert task.figures(*task.judged(list(task.fit().find(task.recordings, 0))))[0] > 0.6


def test_a_brief_busy_recording_among_long_ones_is_a_recording():
    quacks = np.concatenate([np.pad(call("rise").samples, 1500) for _ in range(8)])
    busy = Sound(quacks + np.random.default_rng(0).normal(0, 0.003, len(quacks)), 16000)
    longer = [recording(20, 6, seed, kinds=["rise"], snr=15)[0] for seed in range(2)]
    assert [example.automatic for example in Finder().fit([busy], ["x"]).examples_] == [False]
    assert max(example.duration for example in Finder().fit([busy, *longer], ["x"] * 3).examples_) < 1


def test_a_real_chorus_of_calls_is_no_song(data):
    task = next(task for task in field_tasks(data, ["whole"]) if task.source == "mallard")
    assert max(example.duration for example in task.fit().examples_) < 1


def test_a_call_in_two_voices_is_taken_until_the_longer_ends():
    rng, times = np.random.default_rng(0), np.arange(0, 0.6, 1 / 16000)
    voices = 0.2 * chirp(times, 500, 0.6, 700)
    voices[2400:4800] += 0.2 * chirp(times[:2400], 6000, 0.15, 5000)
    samples = np.concatenate([np.pad(voices, rng.integers(12000, 24000)) for _ in range(8)])
    examples = Finder().fit([Sound(samples + rng.normal(0, 0.003, len(samples)), 16000)], ["x"]).examples_
    np.testing.assert_allclose([example.duration for example in examples], 0.6, rtol=0.1)
