"""Measurements of sounds whose values are known."""

import csv

import numpy as np
import pytest
import soundfile
from scipy.signal import ShortTimeFFT, chirp
from scipy.signal.windows import hann
from scipy.stats import entropy

from arcwise import Event, InputError, InputWarning, Sound, measure, read_table

RATE = 32_000
BIN = RATE / 512
TIME = np.arange(RATE) / RATE


@pytest.fixture
def measured(tmp_path, rng):
    def measure_one(samples, *band, noise=1e-4, rate=RATE, **options):
        whole = np.pad(samples, 2 * rate)
        soundfile.write(path := tmp_path / "a.wav", whole + rng.normal(0, noise, len(whole)), rate, "FLOAT")
        return measure([Event(path, 2, 2 + len(samples) / rate, "x", *band)], **options)[0]

    return measure_one


def test_a_tone(measured):
    row = measured(0.1 * np.sin(2 * np.pi * 2000 * TIME))
    assert (row["duration_s"], row["peak_freq_hz"], row["window_samples"]) == (1, 2000, 512)
    # A Hann window spreads a tone over three bins, in shares of 1/6, 2/3 and 1/6.
    assert (row["freq_5_hz"], row["freq_95_hz"], row["bandwidth_90_hz"]) == (2000 - BIN, 2000 + BIN, 2 * BIN)
    assert row["avg_entropy_bits"] == pytest.approx(np.log2(3) - 1 / 3, abs=0.01)
    # Its sudden start and end are part of the event, and have other frequencies too.
    frames = ShortTimeFFT(hann(512, sym=False), 128, RATE).spectrogram(np.sin(2 * np.pi * 2000 * TIME))
    assert row["agg_entropy_bits"] == pytest.approx(entropy(frames.sum(axis=1), base=2), abs=0.002)
    assert row["level_dbfs"] == pytest.approx(10 * np.log10(0.1**2 / 2), abs=0.01)
    assert row["pitch_median_hz"] == pytest.approx(2000, rel=0.005)


def test_a_sweep(measured):
    row = measured(chirp(TIME, 2000, 1, 6000))
    assert [row["freq_5_hz"], row["freq_95_hz"]] == pytest.approx([2200, 5800], abs=BIN)
    assert row["agg_entropy_bits"] == pytest.approx(np.log2(4000 / BIN), abs=0.05)
    assert row["avg_entropy_bits"] < 1.6
    pitches = [row[f"pitch_{name}_hz"] for name in ("start", "end", "min", "max", "median")]
    assert pitches == pytest.approx([2000, 6000, 2000, 6000, 4000], rel=0.05)


def test_noise_fills_its_band_and_has_no_pitch(measured, rng):
    row = measured(rng.normal(0, 0.1, RATE), 4000, 12000)
    assert [row["freq_5_hz"], row["freq_95_hz"]] == pytest.approx([4400, 11600], abs=2 * BIN)
    assert row["agg_entropy_bits"] == pytest.approx(7, abs=0.03)
    assert row["level_dbfs"] == pytest.approx(-23, abs=0.2)
    assert np.isnan(row["pitch_median_hz"])


def test_the_pitch_of_a_harmonic_sound_is_its_fundamental(measured):
    row = measured(
        sum(gain * np.sin(2 * np.pi * 500 * n * TIME) for n, gain in enumerate([0.3, 0.5, 1, 0.4], 1))
    )
    assert (row["peak_freq_hz"], row["pitch_median_hz"]) == (1500, pytest.approx(500, rel=0.01))


@pytest.mark.parametrize("decibels", [0, 10, 30])
def test_the_signal_to_noise_ratio_is_that_within_the_band(measured, decibels):
    noise = 0.01**2 * (2000 + BIN) / (RATE / 2)
    tone = np.sqrt(2 * noise * 10 ** (decibels / 10)) * np.sin(2 * np.pi * 3000 * TIME)
    row = measured(tone + np.sin(2 * np.pi * 9000 * TIME) * np.hanning(RATE), 2000, 4000, noise=0.01)
    assert (row["snr_db"], row["peak_freq_hz"]) == (pytest.approx(decibels, abs=0.7), 3000)


def test_a_low_call_gets_a_longer_window_and_a_brief_one_is_padded(measured):
    low = measured(np.sin(2 * np.pi * 40 * TIME), 20, 60)
    assert (low["window_samples"], low["peak_freq_hz"]) == (8192, pytest.approx(40, abs=2))
    assert measured(np.sin(2 * np.pi * 40 * TIME), 20, 60, window=1024)["window_samples"] == 1024
    brief = measured(np.sin(2 * np.pi * 8000 * TIME[:100]))
    assert (brief["peak_freq_hz"], brief["level_dbfs"]) == (8000, pytest.approx(-3, abs=0.1))


def test_silence_has_only_a_duration(measured):
    row = measured(np.zeros(RATE), noise=0)
    assert {name for name, value in row.items() if not np.isnan(value)} == {"duration_s", "window_samples"}


def test_a_table_keeps_its_rows_and_notes_and_may_be_measured_again(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    soundfile.write("a.wav", np.sin(2 * np.pi * 2000 * TIME) / 2, RATE)
    rows = ["path,start,end,label,notes", "a.wav,0.1,0.3,x,=faint", "gone.wav,0,1,y,lost", "a.wav,0.5,0.5,z,"]
    (tmp_path / "in.csv").write_text("\n".join(rows))
    for source, output in ("in.csv", "once.csv"), ("once.csv", "twice.csv"):
        with pytest.warns(InputWarning) as caught:
            measure(source, output=output)
        assert ["gone.wav" in str(caught[0].message), "line 4" in str(caught[1].message)] == [True, True]
    assert (tmp_path / "once.csv").read_text() == (tmp_path / "twice.csv").read_text()
    assert read_table("twice.csv") == read_table("in.csv")
    written = list(csv.DictReader((tmp_path / "twice.csv").read_text().splitlines()))
    assert [(row["notes"], row["peak_freq_hz"]) for row in written] == [
        ("'=faint", "2000"),
        ("lost", ""),
        ("", ""),
    ]
    with pytest.raises(InputError, match=r"gone\.wav"):
        measure([Event("gone.wav", 0, 1)])


@pytest.mark.parametrize(
    ("seconds", "rate", "hertz"),
    [
        (0.001, 500_000, 110_000),
        (0.003, 250_000, 60_000),
        (0.02, 48_000, 6000),
        (0.3, 16_000, 2000),
        (10, 8000, 30),
    ],
)
class TestAtEveryLength:
    def test_a_level_sweep_has_its_whole_band(self, measured, seconds, rate, hertz):
        time = np.arange(round(seconds * rate)) / rate
        row = measured(chirp(time, 1.4 * hertz, seconds, 0.7 * hertz), hertz / 2, 1.6 * hertz, rate=rate)
        expected = {"freq_5_hz": 0.735, "freq_95_hz": 1.365, "bandwidth_90_hz": 0.63, "pitch_median_hz": 1.05}
        expected |= {"pitch_start_hz": 1.4, "pitch_max_hz": 1.4, "pitch_end_hz": 0.7, "pitch_min_hz": 0.7}
        for name, value in expected.items():
            a_bin = 0 if "pitch" in name else rate / row["window_samples"]
            assert row[name] == pytest.approx(value * hertz, abs=max(0.05 * hertz, a_bin))
        assert (row["duration_s"], row["level_dbfs"]) == (pytest.approx(seconds), pytest.approx(-3, abs=0.1))
        bins = 0.7 * hertz * row["window_samples"] / rate
        assert row["avg_entropy_bits"] <= row["agg_entropy_bits"] == pytest.approx(np.log2(bins), abs=0.3)

    def test_a_knock_has_its_whole_level(self, measured, seconds, rate, hertz):
        time = np.arange(round(seconds * rate)) / rate
        knock = np.exp(-20 * time / seconds) * np.sin(2 * np.pi * hertz * time)
        row, level = measured(knock, rate=rate, noise=0.003), 10 * np.log10(np.mean(knock**2))
        assert row["level_dbfs"] == pytest.approx(level, abs=0.05)
        assert row["snr_db"] == pytest.approx(level - 20 * np.log10(0.003), abs=1)
        assert row["peak_freq_hz"] == pytest.approx(hertz, rel=0.05)

    @pytest.mark.parametrize("ratio", [0.5, 1.2, 1.5, 2])
    def test_a_step_in_pitch_is_kept(self, measured, seconds, rate, hertz, ratio):
        pitches = 0.8 * hertz * np.where(np.arange(round(seconds * rate)) < 0.2 * seconds * rate, ratio, 1)
        row = measured(np.sin(2 * np.pi * np.cumsum(pitches) / rate), rate=rate)
        found = [row[f"pitch_{name}_hz"] for name in ("start", "end", "min", "max")]
        assert found == pytest.approx([pitches[0], pitches[-1], pitches.min(), pitches.max()], rel=0.02)


def test_no_frequency_passes_the_box(measured, rng):
    for low, high in rng.uniform([1000, 2020], [1980, 3000], (8, 2)):
        row = measured(np.sin(2 * np.pi * (high + 10) * TIME[:4000]) + rng.normal(0, 0.1, 4000), low, high)
        hertz = [value for name, value in row.items() if "freq" in name or "pitch" in name]
        assert low <= np.nanmin(hertz) <= np.nanmax(hertz) <= high


def test_a_loud_hum_outside_the_band_is_not_cut_into_clicks(tmp_path):
    whistle = 0.005 * np.sin(2 * np.pi * 4000 * TIME)
    soundfile.write(path := tmp_path / "a.wav", whistle + 0.9 * np.cos(2 * np.pi * 50 * TIME), RATE, "FLOAT")
    for row in measure([Event(path, start, start + 0.02, "x", 2000, 6000) for start in (0, 0.5, 0.98)]):
        assert row["level_dbfs"] == pytest.approx(10 * np.log10(0.005**2 / 2), abs=0.1)
        assert row["bandwidth_90_hz"] <= 3 * BIN


def test_clips_are_measured_whole(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sounds = [Sound(np.sin(2 * np.pi * 1000 * n * TIME[: 3200 * n]) / 2, RATE) for n in (1, 2)]
    for name, sound in zip("ab", sounds):
        sound.write(f"clips/{name}.wav")
    (tmp_path / "list.csv").write_text("file,label\nclips/a.wav,low\nclips/b.wav,high\n")
    for given in "clips", sounds, "list.csv":
        rows = measure(given, output="out.csv")
        assert [(row["duration_s"], row["peak_freq_hz"]) for row in rows] == [(0.1, 1000), (0.2, 2000)]
    assert [(each.label, each.end) for each in read_table("out.csv")] == [("low", 0.1), ("high", 0.2)]
    with pytest.raises(InputError, match="only sounds"):
        measure([np.arange(9.0)])
