import numpy as np
import pytest

from arcwise.detection.foreground import BACKGROUND_QUANTILE as QUANTILE
from arcwise.detection.foreground import MASKED, Foreground
from arcwise.views.background import BLOCKS, STRIDE, clip_background, quiet_level, running_background
from arcwise.views.power import band_powers
from arcwise.views.resolution import for_calls

RATE = 8000
RESOLUTION = for_calls(100, 3800, 0.1)
VIEW = Foreground(RESOLUTION, 0.1, 0.12)


def power_of(samples):
    return band_powers(samples, RATE, [RESOLUTION])[RESOLUTION]


def levels_of(samples):
    return VIEW.levels(*power_of(samples))


def background(power, block):
    return running_background(power, np.zeros(len(power), bool), block, QUANTILE)


def beeping(rng, seconds=6):
    time = np.arange(seconds * RATE) / RATE
    beep = np.sin(2 * np.pi * 1000 * time) * (np.abs(time - 3) < 0.05)
    return (beep + 0.5 * np.sin(2 * np.pi * 2500 * time) + rng.normal(0, 0.05, len(time))).astype(np.float32)


def test_the_background_is_a_quantile_of_nearby_blocks(rng):
    power = rng.exponential(size=(503, 3)).astype(np.float32)
    means = power[:500].reshape(100, 5, 3).mean(axis=1)
    for row, found in enumerate(background(power, 5)):
        first = min(max(row * STRIDE + (STRIDE - BLOCKS) // 2, 0), 100 - BLOCKS)
        expected = np.sort(means[first : first + BLOCKS], axis=0)[int(QUANTILE * (BLOCKS - 3))]
        np.testing.assert_allclose(found, expected, rtol=1e-5)


def test_a_tone_that_fills_a_clip_is_not_its_background():
    power = np.ones((20, 32), np.float32)
    power[:, 10:13] = 1000
    assert clip_background(power, 10).max() <= 4


def test_levels_agree_with_their_definition(rng):
    samples = beeping(rng)
    power = power_of(samples)[0]
    noise = background(power, VIEW.block).repeat(VIEW.block * STRIDE, axis=0)[: len(power)]
    peaks = np.maximum(power - noise, 0).max(axis=1)
    nearby = [peaks[max(frame - VIEW.call, 0) : frame + VIEW.call + 1].max() for frame in range(len(peaks))]
    floor = noise + MASKED * np.c_[nearby]
    np.testing.assert_allclose(levels_of(samples).T, np.log((power + floor) / (2 * floor)), atol=1e-4)


def test_a_beep_stands_out_at_its_time_and_a_hum_does_not(rng):
    levels = levels_of(beeping(rng))
    loud = np.flatnonzero(levels.max(axis=0) > levels.max() - 1) * RESOLUTION.step(RATE) / RATE
    assert (loud[0], loud[-1]) == pytest.approx((2.95, 3.05), abs=RESOLUTION.hop)
    assert np.abs(np.median(levels, axis=1)).max() < 0.3


@pytest.mark.parametrize(("gain", "offset"), [(1e-20, 0), (1e20, 0), (1, 30)])
def test_gain_and_offset_change_nothing(rng, gain, offset):
    samples = beeping(rng)
    changed = levels_of(samples * np.float32(gain) + offset)
    np.testing.assert_allclose(changed, levels_of(samples), atol=0.01)


def test_stretches_on_the_grid_agree_beyond_the_reach_of_their_ends(rng):
    samples, skipped = beeping(rng), 7 * VIEW.grid(RATE)
    whole = levels_of(samples)[:, skipped // RESOLUTION.step(RATE) :]
    part = levels_of(samples[skipped:])
    np.testing.assert_allclose(part[:, VIEW.reach :], whole[:, VIEW.reach :], atol=0.01)


@pytest.mark.parametrize("count", [1, 50, 5000])
def test_silence_has_no_level(count):
    assert not (levels_of(np.zeros(count, np.float32)) > 0).any()


@pytest.mark.parametrize("dof", [1, 3, 30])
def test_the_quiet_level_is_alike_however_much_a_band_varies(rng, dof):
    power = rng.gamma(dof, 1 / dof, (20_000, 2)).astype(np.float32)
    np.testing.assert_allclose(quiet_level(power, dof), 0.8, rtol=0.1)


def test_frames_that_touch_digital_silence_are_marked(rng):
    samples = beeping(rng)
    samples[RATE : 2 * RATE] = 0
    seconds = np.flatnonzero(power_of(samples)[1]) * RESOLUTION.step(RATE) / RATE
    assert (seconds[0], seconds[-1]) == pytest.approx((1, 2), abs=RESOLUTION.window)
    assert np.diff(seconds).max() < 1.5 * RESOLUTION.hop
