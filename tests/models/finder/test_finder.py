"""What a search finds, and what it does not."""

from dataclasses import replace

import numpy as np
import pytest

from arcwise import Event, Finder, InputError, InputWarning, Sound, read_table, score_hits
from arcwise.signals.synthesis import KINDS, call, calls, recording
from benchmarks.accuracy.field_tasks import field_tasks


def scores(finder, path, truth, examples=()):
    return score_hits(finder.find(path, 0), truth, threshold=0.5, examples=examples)


def unboxed(events):
    return [replace(event, low=None, high=None) for event in events]


def planted(path, rng, sounds, gap=0.5, noise=0.02, rate=16000):
    """Write labelled waveforms over hiss, and return their events."""
    pieces, events = [np.zeros(round(gap * rate))], []
    for label, samples in sounds:
        start = sum(map(len, pieces)) / rate
        events.append(Event(path, start, start + len(samples) / rate, label))
        pieces += [samples, np.zeros(round(rng.uniform(0.5, 1.5) * gap * rate))]
    samples = np.concatenate(pieces)
    Sound(samples + rng.normal(0, noise, len(samples)), rate).write(path)
    return events


def tone(hertz, seconds, rate=16000):
    return 0.2 * np.sin(2 * np.pi * hertz * np.arange(round(seconds * rate)) / rate)


def test_each_call_gets_one_hit_with_its_label_bounds_band_and_example(survey):
    assert [hit.label for hit in survey.hits] == [event.label for event in survey.truth]
    labels = {example.name: example.label for example in survey.finder.examples_}
    for hit, event in zip(survey.hits, survey.truth):
        assert (hit.start, hit.end) == pytest.approx((event.start, event.end), abs=0.05)
        assert (hit.path, hit.low, hit.high) == (survey.path, event.low, event.high)
        assert labels[hit.example] == hit.label


def test_a_threshold_only_filters(survey):
    every = list(survey.finder.find(survey.path, 0))
    assert len(every) > len(survey.hits)
    assert [hit for hit in every if hit.score >= 0.5] == survey.hits
    assert [hit.start for hit in every] == sorted(hit.start for hit in every)


def test_the_band_of_unboxed_calls_is_found(survey):
    hits = list(Finder().fit(unboxed(survey.marks)).find(survey.path))
    assert [hit.label for hit in hits] == [event.label for event in survey.truth]
    assert all(1400 < hit.low < 2500 and 3000 < hit.high < 4600 for hit in hits)


@pytest.mark.parametrize("margin", [0, 1.5])
def test_clips_serve_as_examples_however_loosely_cut(survey, rng, margin):
    clean, labels = calls(4, kinds=survey.finder.classes_, snr=None)
    padded = [np.pad(clip.samples, round(margin * 16000)) for clip in clean]
    clips = [Sound(samples + rng.normal(0, 0.02, len(samples)), 16000) for samples in padded]
    found = scores(Finder().fit(clips, labels), survey.path, survey.truth)
    assert found.precision == 1
    assert found.average_precision > 0.97
    assert found.f_score > 0.9


def test_one_example_is_enough(survey):
    truth = [event for event in survey.truth if event.label == survey.marks[0].label]
    assert scores(Finder().fit(survey.marks[:1]), survey.path, truth).f_score > 0.9


def test_a_clip_finds_itself():
    clip = call("warble")
    (hit,) = Finder().fit([clip], ["warble"]).find(clip)
    assert (hit.start, hit.end) == pytest.approx((0, clip.duration), abs=0.03)


@pytest.mark.parametrize(("scale", "rate"), [(1 / 80, 800_000), (1 / 20, 250_000), (25, 500), (25, 8000)])
def test_calls_from_five_milliseconds_to_ten_seconds(tmp_path, scale, rate):
    path = tmp_path / "calls.wav"
    _, events = recording(24 * scale, 12, kinds=["rise", "fall"], rate=rate, scale=scale, path=path)
    rises = unboxed(event for event in events if event.label == "rise")
    assert scores(Finder().fit(rises[:3]), path, rises, rises[:3]).f_score == 1


def test_one_label_may_hold_calls_of_very_different_lengths(tmp_path, rng):
    events = planted(tmp_path / "a.wav", rng, [("x", tone(3000, 0.02)), ("x", tone(800, 1.5))] * 6, gap=2)
    assert scores(Finder().fit(events[:6]), events[0].path, events, events[:6]).f_score == 1


@pytest.mark.parametrize("marked", [slice(5), slice(-5, None), slice(None, None, 8)])
def test_unmarked_calls_among_the_examples_are_still_found(tmp_path, marked):
    _, events = recording(60, 40, kinds=["chirrup"], path=tmp_path / "a.wav")
    found = scores(Finder().fit(events[marked]), events[0].path, events)
    assert (found.average_precision, found.precision, found.recall) == (1, 1, 1)


def test_faint_calls_between_accepted_hits_are_not_learnt_as_wrong(tmp_path, rng):
    kinds = [("x", 1), ("x", 0.15), ("y", 1)] * 15
    sounds = [
        (label, gain * call("rise" if label == "x" else "warble", seed).samples)
        for seed, (label, gain) in enumerate(kinds)
    ]
    events = planted(tmp_path / "a.wav", rng, sounds)
    rejected = [replace(event, label="x", verdict="NEG") for event in events[2:9:3]]
    found = scores(
        Finder().fit(events[::3] + rejected), events[0].path, [e for e in events if e.label == "x"]
    )
    assert (found.precision, found.recall) == (1, 1)


def test_a_tone_is_followed_to_a_nearby_pitch_but_not_to_a_far_one(tmp_path, rng):
    pitches = [2000] * 5 + [1930, 2070, 3000]
    events = planted(tmp_path / "a.wav", rng, [("x", tone(hertz, 0.3)) for hertz in pitches])
    assert scores(Finder().fit(events[:5]), events[0].path, events[:7]).f_score == 1


def test_a_box_hides_louder_sound_outside_its_band(survey):
    gate = np.sin(np.arange(len(survey.sound.samples)) / 900).clip(0) ** 2
    noisy = Sound(survey.sound.samples + 10 * gate * (tone(500, 40) + tone(6500, 40)), 16000)
    assert [hit.label for hit in survey.finder.find(noisy)] == [event.label for event in survey.truth]


def test_calls_at_once_in_different_bands_are_both_found(tmp_path, rng):
    low, high = tone(700, 0.3), tone(4000, 0.3)
    events = planted(tmp_path / "a.wav", rng, [("low", low), ("high", high)] * 3 + [("both", low + high)])
    boxes = {"low": {"low": 500, "high": 900}, "high": {"low": 3500, "high": 4500}}
    finder = Finder().fit([replace(event, **boxes[event.label]) for event in events[:6]])
    last = [hit.label for hit in finder.find(events[0].path) if hit.end > events[-1].start]
    assert sorted(last) == ["high", "low"]


def test_a_song_s_order_tells_a_syllable_from_its_double(tmp_path, rng):
    first, second, note = tone(1200, 0.1), tone(4500, 0.1), tone(2500, 0.1)
    song = np.r_[first, np.zeros(400), note, np.zeros(400), second]
    events = planted(tmp_path / "a.wav", rng, [("x", song)] * 6 + [("x", note)], gap=1)
    marks = [replace(event, start=event.start + 0.125, end=event.start + 0.225) for event in events[:5]]
    *_, in_song, alone = Finder().fit(marks).find(events[0].path)
    assert (in_song.start, alone.start) == pytest.approx((events[5].start + 0.125, events[6].start), abs=0.02)
    assert in_song.score > alone.score


@pytest.mark.parametrize("label", ["x", "NEG"])
def test_counter_examples_reject_a_near_miss(tmp_path, rng, label):
    right, wrong = np.r_[tone(2000, 0.2), tone(3000, 0.1)], np.r_[tone(2000, 0.2), tone(3175, 0.1)]
    marks = planted(tmp_path / "marks.wav", rng, [("x", right)] * 5)
    review = planted(tmp_path / "review.wav", rng, [(label, wrong)] * 3)
    truth = planted(tmp_path / "new.wav", rng, [("x", right), ("y", wrong)] * 3)[::2]
    assert scores(Finder().fit(marks), truth[0].path, truth).precision == 0.5
    taught = Finder().fit([*marks, *(replace(event, verdict="NEG") for event in review)])
    assert taught.classes_ == ["x"]
    assert scores(taught, truth[0].path, truth).f_score == 1


def test_a_long_counter_example_denies_every_sound_in_it(tmp_path, rng):
    right, wrong = np.r_[tone(2000, 0.2), tone(3000, 0.1)], np.r_[tone(2000, 0.2), tone(3300, 0.1)]
    marks = planted(tmp_path / "marks.wav", rng, [("x", right)] * 5)
    review = planted(tmp_path / "review.wav", rng, [("x", wrong)] * 3)
    finder = Finder().fit([*marks, Event(review[0].path, 0, review[-1].end, "x", verdict="NEG")])
    assert not list(finder.find(review[0].path))


def test_unsure_and_repeated_marks_change_nothing(survey):
    extra = [replace(survey.truth[0], verdict="UNK"), *survey.marks[:2]]
    finder = Finder().fit([*survey.marks, *extra])
    assert finder.digest_ == survey.finder.digest_


def test_noise_other_calls_and_silence_give_no_hits(survey, rng):
    others = [kind for kind in KINDS if kind not in survey.finder.classes_]
    gated = rng.normal(size=480_000) * (np.arange(480_000) // 6000 % 3 == 0)
    sounds = [recording(120, 0)[0], recording(40, 20, kinds=others)[0], Sound(gated, 16000)]
    assert not list(survey.finder.find(sounds))
    assert not list(survey.finder.find([Sound(np.full(80_000, level), 16000) for level in (0, 0.5)], 0))


@pytest.mark.parametrize("other", ["trill", "chirrup"])
def test_a_look_alike_of_a_stereotyped_call_is_no_hit(tmp_path, other):
    finder = Finder().fit(recording(30, 5, 1, kinds=["warble"], snr=10, path=tmp_path / "a.wav")[1])
    counts = [
        len(list(finder.find(recording(60, 12, 4, kinds=[kind], snr=10)[0]))) for kind in ("warble", other)
    ]
    assert counts[0] == 12
    assert counts[1] <= 2


def test_a_hit_has_the_bounds_of_its_call_where_lengths_vary(tmp_path, rng):
    lengths = [0.08, 0.3, 0.15, 0.5, 0.2, 0.05, 0.7, 0.12, 0.4]
    events = planted(tmp_path / "a.wav", rng, [("x", tone(2500, seconds)) for seconds in lengths], gap=1)
    found = [(hit.start, hit.end) for hit in Finder().fit(events[:5]).find(events[0].path)]
    np.testing.assert_allclose(found, [(event.start, event.end) for event in events], atol=0.03)


@pytest.mark.parametrize("count", [1, 100, 3000])
def test_a_recording_shorter_than_the_examples_gives_no_hits(survey, count):
    first = round(survey.truth[0].start * 16000)
    assert not list(survey.finder.find(Sound(survey.sound.samples[first : first + count], 16000), 0))


@pytest.mark.parametrize("rate", [8000, 11025, 44100])
def test_a_recording_may_have_another_rate(survey, rate):
    hits = list(survey.finder.find(survey.sound.resampled(rate)))
    assert [hit.label for hit in hits] == [hit.label for hit in survey.hits]
    assert [hit.start for hit in hits] == pytest.approx([hit.start for hit in survey.hits], abs=0.03)
    assert max(hit.high for hit in hits) <= rate / 2


def test_examples_may_have_mixed_rates(survey):
    clips, labels = calls(4, kinds=["rise"])
    clips = [clip.resampled(rate) for clip, rate in zip(clips, (11025, 16000, 44100, 96000))]
    truth = [event for event in survey.truth if event.label == "rise"]
    assert scores(Finder().fit(clips, labels), survey.path, truth).f_score == 1


def test_a_recording_too_slow_for_a_call_is_named(survey):
    slow = Sound(tone(300, 5, 2000), 2000, name="slow")
    with pytest.raises(InputError, match="slow: at 2000 Hz it cannot hold"):
        list(survey.finder.find(slow))
    both = Finder().fit([call("rise"), call("rise", scale=8)], ["high", "low"])
    with pytest.warns(InputWarning, match="cannot hold 'high'"):
        list(both.find(slow))


def test_real_song_from_a_raven_table(data):
    folder = data / "finch"
    truth = [event for event in read_table(folder / "annotations.csv") if event.label in "cdf"]
    found = scores(Finder().fit(truth[:15]), sorted({event.path for event in truth}), truth, truth[:15])
    assert found.f_score > 0.95


@pytest.mark.parametrize(("source", "least_f"), [("little-owl", 0.45), ("mallard", 0.65), ("piha", 0.8)])
@pytest.mark.parametrize("start", ["marks", "clips", "whole"])
def test_real_calls_are_found_at_the_default_threshold(data, source, least_f, start):
    task = [task for task in field_tasks(data, [start]) if task.source == source][1]
    hits = task.fit().find(task.recordings, 0)
    precision, f_score = task.figures(*task.judged(list(hits)))
    assert precision > 0.72
    assert f_score > least_f
