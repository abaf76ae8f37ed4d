"""What is marked, and what is not."""

import json
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
import soundfile
from scipy.signal import lfilter
from scipy.signal.windows import tukey

from arcwise import InputError, InputWarning, Sound, segment
from arcwise.detection import sections
from arcwise.detection.spans import overlaps
from arcwise.io.recordings import Recording
from arcwise.learning.network import read_networks
from arcwise.models.segmenter import EVIDENCE, Segmenter
from arcwise.models.segmenter._segmenter import FITTED
from arcwise.models.segmenter._selection import CONTEXT
from arcwise.signals.synthesis import recording
from benchmarks.accuracy.field_tasks import spans_of
from benchmarks.accuracy.songs import songs

WHOLE = "rise", "fall", "warble"


def assert_cut(found, truth, least=0.7):
    found = list(found)
    assert len(found) == len(truth)
    assert overlaps(spans_of(found), spans_of(truth)).diagonal().min() > least


def beeps(rng, notes, seconds=12, rate=16000, noise=0.01):
    """Tones of (start, length, hertz) over hiss."""
    time = np.arange(seconds * rate) / rate
    tones = (np.sin(2 * np.pi * hertz * time) * (time >= at) * (time < at + n) for at, n, hertz in notes)
    return Sound(0.2 * sum(tones) + rng.normal(0, noise, len(time)), rate)


@pytest.mark.parametrize(
    ("scale", "rate"),
    [(1 / 100, 1_000_000), (1 / 20, 250_000), (1, 16000), (1, 96000), (10, 8000), (25, 500)],
)
def test_calls_from_four_milliseconds_to_ten_seconds_get_their_bounds_and_band(scale, rate):
    sound, truth = recording(20 * scale, 10, kinds=WHOLE, snr=15, rate=rate, scale=scale)
    assert_cut(found := list(segment(sound)), truth)
    lows, highs = np.median([(unit.low * scale, unit.high * scale) for unit in found], axis=0)
    assert 1400 < lows < 2500
    assert 3200 < highs < 8500


@pytest.mark.parametrize("rate", [2000, 16000, 44100, 250_000])
@pytest.mark.parametrize("colour", [0, 0.9, 0.999])
def test_noise_alone_gives_no_units(rng, rate, colour):
    noise = lfilter([1], [1, -colour], rng.normal(size=600_000))
    drifting = noise * 10 ** (0.3 * np.sin(np.linspace(0, 3, len(noise))))
    assert not list(segment([Sound(noise, rate), Sound(drifting, rate), Sound(np.pad(noise, 90_000), rate)]))


@pytest.mark.parametrize("count", [1, 40, 3000, 50_000])
def test_silence_and_hum_give_no_units(rng, count):
    hum = np.sin(np.arange(count) / 9) + rng.normal(0, 0.01, count)
    assert not list(segment([Sound(np.zeros(count), 8000), Sound(hum, 8000)]))


def test_tones_between_digital_silences_are_units(rng):
    found = list(segment(beeps(rng, [(at, 0.3, 2000) for at in range(1, 11)], noise=0)))
    np.testing.assert_allclose(spans_of(found), [(at, at + 0.3) for at in range(1, 11)], atol=0.02)


@pytest.mark.parametrize(
    ("rate", "hertz", "length"), [(96_000, 22_000, 1), (250_000, 30_000, 2), (384_000, 50_000, 0.6)]
)
def test_long_ultrasonic_calls_stay_whole(rng, rate, hertz, length):
    found = segment(beeps(rng, [(at, length, hertz) for at in (2, 7, 12)], 16, rate))
    np.testing.assert_allclose(spans_of(found), [(at, at + length) for at in (2, 7, 12)], atol=0.05)


@pytest.mark.parametrize("rate", [16000, 44100])
@pytest.mark.parametrize(("long", "brief"), [(450, 5000), (1000, 6000), (6000, 700)])
@pytest.mark.parametrize("delay", [0.3, 0.85])
def test_sounds_in_bands_far_apart_are_different_units(rate, long, brief, delay):
    notes = [(at, 1, long) for at in range(2, 26, 4)] + [(at + delay, 0.25, brief) for at in range(2, 26, 2)]
    samples = np.random.default_rng(0).normal(0, 0.01, 28 * rate)
    for at, length, hertz in notes:
        time = np.arange(round(length * rate)) / rate
        tone = np.sin(2 * np.pi * hertz * time * (1 + 0.05 * time / length))
        samples[round(at * rate) :][: len(time)] += 0.1 * tukey(len(time), 0.2) * tone
    found = list(segment(Sound(samples, rate)))
    np.testing.assert_allclose(spans_of(found), [(at, at + n) for at, n, _ in sorted(notes)], atol=0.12)
    assert all(
        unit.low < 1.05 * hertz < unit.high < 3 * hertz for unit, (*_, hertz) in zip(found, sorted(notes))
    )


def test_overtones_far_apart_are_one_unit(rng):
    sound = beeps(rng, [(at, 0.3, hertz) for at in range(1, 11) for hertz in (900, 4500)])
    np.testing.assert_allclose(spans_of(segment(sound)), [(at, at + 0.3) for at in range(1, 11)], atol=0.03)


@pytest.mark.parametrize(
    ("rate", "pole", "gust"), [(16000, 0.98, 0.7), (44100, 0.99, 0.4), (22050, 0.9, 1.5)]
)
def test_gusts_of_wind_are_no_units(rng, rate, pole, gust):
    time, knots = np.arange(120 * rate) / rate, np.arange(0, 122, gust)
    wind = lfilter([0.002], [1, -pole], rng.normal(size=len(time)))
    wind *= np.exp(1.2 * np.interp(time, knots, rng.normal(size=len(knots))))
    assert len(list(segment(Sound(wind + rng.normal(0, 0.001, len(time)), rate)))) <= 2


def test_the_fitted_file_names_the_evidence_that_the_code_gives():
    about, networks = json.loads(FITTED.read_text()), read_networks(FITTED)
    assert (Path(__file__).parents[3] / about["script"]).is_file()
    assert about["data"]
    for name, evidence in ("alone", EVIDENCE), ("in context", EVIDENCE + CONTEXT):
        assert tuple(networks[name].fitted["evidence"]) == evidence
        assert len(networks[name].fitted["hidden"]) == len(evidence)


def test_options_narrow_the_band_or_the_length(rng):
    sound = beeps(rng, [(1, 0.1, 800), (3, 0.6, 800), (5, 0.1, 5000), (7, 0.6, 5000)])
    cases = {"": [1, 3, 5, 7], "low": [5, 7], "high": [1, 3], "shortest": [3, 7], "longest": [1, 5]}
    for name, starts in cases.items():
        options = {name: 2500 if name in ("low", "high") else 0.3} if name else {}
        assert [round(unit.start) for unit in segment(sound, **options)] == starts


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"low": -1}, "low"),
        ({"low": 5, "high": 5}, "high"),
        ({"longest": 0}, "longest"),
        ({"low": 9000}, "too little"),
    ],
)
def test_bad_options_are_refused(rng, options, cause):
    with pytest.raises(InputError, match=cause):
        list(segment(beeps(rng, [], 1), **options))


def test_gain_threads_and_sections_change_nothing(monkeypatch):
    sound, _ = recording(600, 190, snr=10, rate=4000, scale=3)
    expected = [(unit.start, unit.end, unit.low, unit.high) for unit in segment(sound, n_jobs=1)]
    monkeypatch.setattr(sections, "SAMPLES", 1 << 12)
    louder = Sound(1024 * sound.samples, sound.rate)
    assert [(unit.start, unit.end, unit.low, unit.high) for unit in segment(louder, n_jobs=3)] == expected


def test_a_unit_in_any_channel_counts_once(rng, tmp_path):
    left, right = (beeps(rng, [(at, 0.2, 2000), (9, 0.2, 2000)]).samples for at in (2, 5))
    soundfile.write(path := tmp_path / "a.wav", np.c_[left, -right], 16000)
    assert [round(unit.start) for unit in segment(path)] == [2, 5, 9]
    assert [(round(unit.start), unit.channel) for unit in segment(path, channel=2)] == [(5, 2), (9, 2)]


def test_it_goes_past_a_bad_file(rng, tmp_path):
    (tmp_path / "bad.wav").write_text("not sound")
    beeps(rng, [(2, 0.2, 2000)]).write(tmp_path / "good.wav")
    with pytest.warns(InputWarning, match="bad.wav"):
        assert len(list(segment(tmp_path))) == 1
    with pytest.raises(InputError, match=r"bad\.wav"):
        list(segment(tmp_path / "bad.wav"))


def test_memory_does_not_grow_with_the_recording(tmp_path, monkeypatch):
    monkeypatch.setattr(sections, "SAMPLES", 1 << 12)
    samples, peaks = recording(50, 10, kinds=WHOLE, snr=15)[0].samples, []
    for repeats in (16, 32):
        soundfile.write(path := tmp_path / "a.wav", np.tile(samples, repeats), 16000)
        assert len(list(Segmenter(low=1000).sections(Recording.of(path)))) > 2
        tracemalloc.start()
        assert sum(1 for _ in segment(path, low=1000, n_jobs=1)) == 10 * repeats
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.2 * peaks[0]


def test_real_recordings_are_cut_as_people_cut_them(data):
    """On the sets with which these limits were measured."""
    measured = ["bengalese-finch-bl26lb16", "canary-llb3", "zebra-finch-g402"]
    measured += ["bats", "little-owl", "mallard", "meerkat"]
    sets = {song.name: song for song in songs(data)}
    scores = {name: sets[name].cut(list(segment(sets[name].recordings))) for name in measured}
    assert min(score for name, score in scores.items() if "finch" in name) > 0.97
    assert np.mean(list(scores.values())) > 0.9


@pytest.mark.parametrize(
    ("name", "least"), [("adult-finches", 0.94), ("mouse-usv", 0.86), ("stone-curlew", 0.75)]
)
def test_dense_faint_and_varied_calls_are_cut_too(data, name, least):
    song = next(song for song in songs(data) if song.name == name)
    assert song.cut(list(segment(song.recordings))) > least


def test_a_unit_of_two_notes_has_the_bounds_of_its_notes():
    sound, truth = recording(20, 8, kinds=["two-note"], snr=15)
    misses = np.abs(spans_of(segment(sound)) - spans_of(truth))
    assert np.median(misses) < 0.025
