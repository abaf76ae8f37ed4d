import numpy as np
import pytest

from arcwise.models.monitor._faults import flat_and_clipped
from arcwise.models.monitor._features import WindowFeatures, envelope_statistics
from arcwise.models.monitor._folds import find_folds
from arcwise.models.monitor._stretches import pool
from arcwise.models.monitor._takes import find_takes


@pytest.mark.parametrize(("frames", "bands", "groups"), [(40, 8, 4), (13, 2, 2), (33, 6, 3)])
def test_envelope_statistics_match_their_twin(rng, frames, bands, groups):
    power = rng.exponential(size=(3, 45, bands)).astype(np.float32)
    peaks, fluctuation = np.empty((2, 3, bands), np.float32)
    envelopes = np.zeros((3, groups, 32), np.float32)
    envelope_statistics(power, frames, peaks, fluctuation, envelopes)
    amplitude = np.sqrt(power[:, :frames])
    relative = amplitude / amplitude.mean(axis=1, keepdims=True) - 1
    grouped = relative.reshape(3, frames, groups, -1).mean(axis=3).mT
    np.testing.assert_allclose(peaks, power[:, :frames].max(axis=1), rtol=1e-4)
    np.testing.assert_allclose(fluctuation, relative.var(axis=1), rtol=1e-3)
    np.testing.assert_allclose(envelopes[..., :frames], grouped[..., :32], atol=1e-3)


@pytest.mark.parametrize("span", [1, 3, 8])
def test_pooling_matches_its_twin(rng, span):
    rows, starts, is_peak = (
        rng.normal(size=(20, 37)).astype(np.float32),
        np.array([0, 5, 12]),
        rng.random(37) < 0.5,
    )
    stretches = np.array([rows[start : start + span] for start in starts])
    pooled, variances = pool(rows, starts, span, is_peak)
    np.testing.assert_allclose(
        pooled, np.where(is_peak, stretches.max(axis=1), stretches.mean(axis=1)), atol=1e-6
    )
    np.testing.assert_allclose(variances, stretches.var(axis=1), atol=1e-5)


@pytest.mark.parametrize("size", [64, 65, 100, 777, 2047, 2048, 6000, 22050])
def test_a_window_s_features_are_its_own_and_follow_its_gain(rng, size):
    features, windows = WindowFeatures(2 * size, size, size), rng.normal(size=(5, 2, size)).astype(np.float32)
    rows = features(windows)
    assert rows.tolist() == [features(window[None])[0].tolist() for window in windows]
    for name, at in features.views.items():
        gain = 0 if name in ("fluctuation", "modulation") else 20
        np.testing.assert_allclose(features(10 * windows + 3)[:, at], rows[:, at] + gain, atol=0.01)


def test_a_dead_channel_changes_no_feature(rng):
    features, live = WindowFeatures(8000, 4000, 4000), rng.normal(size=(2, 1, 4000)).astype(np.float32)
    np.testing.assert_allclose(features(np.hstack([live, 0 * live])), features(live), atol=0.01)


def test_flat_and_clipped_shares(rng):
    noise = rng.normal(size=4000)
    windows = np.array([noise, np.r_[noise[:3000], np.zeros(1000)], noise.clip(-1, 9), noise.round()])
    flat, clipped = flat_and_clipped(windows[:, None])
    assert flat.tolist() == [0, 0.25, 0, 0]
    assert clipped.tolist() == [0, 0, np.mean(noise <= -1), 0]


@pytest.mark.parametrize("files", [1, 6, 30])
def test_a_take_stays_in_one_fold_however_it_is_filed(rng, files):
    takes = np.repeat(np.arange(6), 20)
    spectra = 5 * rng.normal(size=(6, 30))[takes] + rng.normal(size=(120, 30))
    folds = find_folds(spectra, np.repeat(np.arange(files), 120 // files))
    assert len(set(folds)) == len(set(zip(takes, folds))) == 6


def takes_of(rng, centres, files):
    """Twenty windows of each centre."""
    rows = np.repeat(centres, 20, axis=0) + 0.5 * rng.normal(size=(20 * len(centres), 30))
    recordings = np.arange(len(rows)) * files // len(rows)
    return find_takes(rows, np.diff(recordings, prepend=-1) == 0, recordings, slice(None))


@pytest.mark.parametrize(
    ("sounds", "files", "takes"), [(2, 8, 2), (6, 6, 6), (6, 24, 6), (6, 1, 1), (1, 4, 1)]
)
def test_takes_are_counted_by_their_sound_and_are_no_more_than_the_files(rng, sounds, files, takes):
    assert takes_of(rng, 2 * rng.normal(size=(sounds, 30)), files).n_takes == takes


def test_few_takes_that_differ_a_little_allow_for_a_next_that_differs_more(rng):
    steps = rng.normal(size=(8, 30))
    two, eight, loads = (
        takes_of(rng, own, len(own)).variance.mean() for own in (steps[:2], steps, 9 * steps)
    )
    assert two > np.mean(np.square(steps[0] - steps[1])) > 10 * eight > 0
    assert loads == 0
