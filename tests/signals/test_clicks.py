import numpy as np
import pytest

from arcwise import Clicks, InputError, Sound

CODA = np.array([0.2, 0.65, 1.1, 1.3, 1.42, 1.53, 3.0, 3.4, 3.8, 3.95, 4.1])


def click_train(rng, times, *, scale=1.0, rate=48_000, pulses=(1, 0.5, 0.25, 0.12), noise=0.003, ring=3e-4):
    """Each click is several ringing pulses 4 ms apart; ``scale`` stretches every time."""
    samples = rng.normal(0, noise, round((times[-1] + 0.3) * scale * rate))
    time = np.arange(round(8 * ring * scale * rate)) / (scale * rate)
    pulse = np.exp(-time / ring) * np.cos(2 * np.pi * 1.5 / ring * time)
    for moment in times:
        gain = rng.uniform(0.4, 1)
        for index, height in enumerate(pulses):
            first = round((moment + 0.004 * index) * scale * rate)
            samples[first : first + len(pulse)] += gain * height * pulse
    return Sound(samples, rate)


@pytest.mark.parametrize(("scale", "rate"), [(1, 48_000), (1, 192_000), (0.05, 500_000), (20, 2000)])
@pytest.mark.parametrize("pulses", [(1,), (1, 0.5, 0.25, 0.12), (1, 0.7, 0.5, 0.35, 0.25)])
def test_pulses_count_once_at_any_time_scale(rng, scale, rate, pulses):
    found = Clicks.detect(click_train(rng, CODA, scale=scale, rate=rate, pulses=pulses))
    assert found.times / scale == pytest.approx(CODA, abs=1e-3)


def test_a_weak_first_pulse_joins_the_strong_one(rng):
    found = Clicks.detect(click_train(rng, CODA, pulses=(0.2, 1, 0.4, 0.15)))
    assert found.times == pytest.approx(CODA + 0.004, abs=1e-3)


@pytest.mark.parametrize("times", [np.array([0.1]), np.array([0.0, 0.3]), 0.1 + 0.035 * np.arange(20)])
@pytest.mark.parametrize("noise", [0, 0.003])
def test_lone_and_rapid_clicks(rng, times, noise):
    assert Clicks.detect(click_train(rng, times, noise=noise)).times == pytest.approx(times, abs=1e-3)


def test_taps_that_ring_or_rattle(rng):
    ringing = click_train(rng, CODA, pulses=(1,), ring=0.01)
    rattling = rng.normal(0, 0.003, len(ringing.samples))
    for first in np.round(CODA * 48_000).astype(int):
        rattling[first : first + 4000] += rng.normal(0, 0.5, 4000) * np.exp(-np.arange(4000) / 500)
    for sound in (ringing, Sound(rattling, 48_000)):
        assert Clicks.detect(sound).times == pytest.approx(CODA, abs=0.01)


def test_gain_offset_rumble_and_a_knock_change_nothing_else(rng):
    samples = click_train(rng, CODA).samples
    samples = samples + 0.5 * np.sin(np.arange(len(samples)) / 300) + 2
    samples[round(2.2 * 48_000)] += 100
    found = Clicks.detect(Sound(1e-3 * samples, 48_000))
    assert found.times == pytest.approx(np.sort([*CODA, 2.2]), abs=1e-3)


def test_options(rng):
    sound = click_train(rng, CODA, pulses=(1, 0.5))
    assert len(Clicks.detect(sound, min_interval=0.002).times) == 2 * len(CODA)
    assert len(Clicks.detect(sound, within_db=1).times) < len(CODA)


@pytest.mark.parametrize("length", [1, 50, 200_000])
@pytest.mark.parametrize("level", [0, 1])
def test_noise_and_silence_hold_no_clicks(rng, length, level):
    with pytest.raises(InputError, match="no click"):
        Clicks.detect(Sound(level * rng.normal(size=length), 48_000))


def test_real_codas(data):
    times = Clicks.detect(Sound.read(data / "sperm-whale-audio" / "ceti_near_field.flac")).times
    codas = np.split(times, np.flatnonzero(np.diff(times) > 1) + 1)
    assert [len(coda) for coda in codas] == [5, 7, 6, 11, 5, 5, 5]  # The fourth is two whales at once.
