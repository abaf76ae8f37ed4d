import numpy as np
import pytest

from arcwise import Clicks, InputError, Sound
from arcwise.geometry import topology
from arcwise.views import contours


def voice(melody, rate=16000, seconds=1.5, harmonics=(1, 2, 3, 4, 5)):
    phase = 2 * np.pi * np.cumsum(melody(np.arange(int(rate * seconds)) / rate)) / rate
    return sum(np.sin(k * phase) / k for k in harmonics)


@pytest.mark.parametrize("rate", [8000, 44100])
@pytest.mark.parametrize("harmonics", [(1,), (1, 2, 3, 4, 5), (2, 3, 4)])
def test_a_glide_is_followed_even_without_its_fundamental(rate, harmonics, rng):
    samples = voice(lambda t: 70 * 3.4**t, rate, harmonics=harmonics)
    found = contours.pitch(Sound(5 + samples + 0.02 * rng.normal(size=len(samples)), rate))
    np.testing.assert_allclose(found.values[3:-4], 70 * 3.4 ** found.times[3:-4], rtol=0.02)


def test_a_strong_second_harmonic_is_not_taken_for_the_pitch():
    samples = 0.2 * voice(lambda t: 105 + 0 * t, harmonics=(1,)) + voice(
        lambda t: 210 + 0 * t, harmonics=(1,)
    )
    np.testing.assert_allclose(contours.pitch(Sound(samples, 16000)).values[4:-4], 105, rtol=0.01)


def test_noise_and_silence_have_no_pitch(rng):
    for samples in (rng.normal(size=8000), np.zeros(8000), np.full(8000, 0.3), [1.0]):
        found = contours.pitch(Sound(samples, 8000))
        assert np.isnan(found.values).all()
        assert topology.signal_statistics(found.series).tolist() == [0] * 16


def test_the_series_bridges_gaps_and_ignores_register():
    for hertz in (100, 220):
        low, high = (voice(lambda t, f=f: f + 0 * t, seconds=0.4) for f in (hertz, 1.5 * hertz))
        found = contours.pitch(Sound(np.r_[np.zeros(3000), low, np.zeros(4000), high], 16000))
        assert np.isnan(found.values[[5, 70]]).all()
        assert np.isfinite(found.series).all()
        assert found.series[-8] - found.series[8] == pytest.approx(7.02, abs=0.05)


def test_vibrato_makes_a_loop_and_a_glide_does_not():
    def longest_loop(melody):
        return topology.signal_statistics(contours.pitch(Sound(voice(melody), 16000)).series, delay=5)[11]

    assert longest_loop(lambda t: 200 + 12 * np.sin(2 * np.pi * 5.3 * t)) > 2
    assert longest_loop(lambda t: 150 + 60 * t) < 0.1


def test_energy_is_in_decibels_below_the_peak_without_ripple():
    steady = voice(lambda t: 110 + 0 * t, seconds=0.5)
    found = contours.energy(Sound(7 * np.r_[steady, steady / 10, 0 * steady] + 2, 16000))
    np.testing.assert_allclose(found.series.reshape(3, 50)[:, 3:-3].T, [[0, -20, -60]] * 44, atol=0.1)
    assert contours.energy(Sound([0], 8000)).values.tolist() == [-60]


@pytest.mark.parametrize("options", [{"low": 600}, {"low": 1e-3}, {"high": 5000}, {"hop": 0}])
def test_bad_options_are_named(options):
    with pytest.raises(InputError, match=next(iter(options))):
        contours.pitch(Sound(np.ones(99), 8000), **options)


def test_only_sounds_have_contours():
    with pytest.raises(InputError, match="not a Clicks"):
        contours.energy(Clicks([0, 1]))
