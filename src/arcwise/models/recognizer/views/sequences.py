"""The views of series that need only their values, at one length. Each gives a row for each series."""

from functools import lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from arcwise.geometry import spd
from arcwise.models.recognizer import _settings as settings
from arcwise.models.recognizer.views.scaling import Prepared
from arcwise.views.filters import resized

_BANDWIDTH = 1.5  # Over a Gaussian's width in steps: the share of the cosines that it lets through.


def lockstep(batch: Prepared) -> np.ndarray:
    """The shape as one vector, which no warp may bend."""
    count, channels, steps = batch.shapes.shape
    return resized(batch.shapes, min(steps, max(settings.LOCKSTEP_SIZE // channels, 4))).reshape(count, -1)


def delays(batch: Prepared) -> np.ndarray:
    """A curve of the shape's delay vectors, so that a warp matches a peak with a peak."""
    count, channels, steps = batch.shapes.shape
    steps = min(steps, settings.WARPED_STEPS)
    lags = settings.WARPED_DELAY * (np.arange(settings.WARPED_LAGS) - settings.WARPED_LAGS // 2)
    frames = resized(batch.shapes, steps).swapaxes(1, 2) / (channels * len(lags)) ** 0.5
    return frames.take(np.arange(steps)[:, None] + lags, axis=1, mode="clip").reshape(count, steps, -1)


def quantiles(batch: Prepared) -> np.ndarray:
    """Of the values, in the whole series and in ever shorter parts of it."""
    values, parts = batch.values, []
    for places, ranks in _intervals(values.shape[2]):
        ranked = values.take(places, axis=2)
        ranked.sort()
        own = ranked.take(ranks, axis=3)
        own[..., 1::2] -= ranked.mean(axis=3, keepdims=True)  # So that half of them ignore the level.
        parts.append(own.reshape(len(values), -1))
    return np.hstack(parts)


@lru_cache(maxsize=16)
def _intervals(steps: int) -> list[tuple[np.ndarray, np.ndarray]]:
    """For each halving, the steps of each part, which overlap by half, and the ranks that are taken."""
    found = []
    for depth in range(min(settings.QUANTILE_DEPTH, int(np.log2(steps)) - 1)):
        width = steps // (count := 1 << depth)
        firsts = np.linspace(0, steps - width, 2 * count - 1).astype(int)
        size = np.clip(width // 4, 2, settings.MOST_QUANTILES // min(count, 8))
        found.append(
            (firsts[:, None] + np.arange(width), np.linspace(0, width - 1, size).round().astype(int))
        )
    return found


def local_spectra(batch: Prepared) -> np.ndarray:
    """A curve of the amplitude in some bands, by differences of Gaussians."""
    count, channels, steps = batch.shapes.shape
    cosines, frames, powers = fft.dct(batch.shapes), min(steps, settings.LOCAL_FRAMES), []
    bands = int(np.clip(3 * settings.LOCAL_BANDS // channels, 3, settings.LOCAL_BANDS))
    for gains, size in _bands(steps, bands, frames):
        band = fft.idct(cosines[:, :, : len(gains)] * gains, n=size).reshape(count, channels, frames, -1)
        powers.append(np.einsum("scft,scft->sfc", band, band) / band.shape[3])
    return np.sqrt(np.concatenate(powers, axis=2))


@lru_cache(maxsize=16)
def _bands(steps: int, bands: int, frames: int) -> list[tuple[np.ndarray, int]]:
    """The gain of each cosine, and the steps to which the band is turned back. A slow one needs few."""
    found = []
    for width in np.geomspace(0.5, max(steps / 16, 2), bands):
        angles = width * np.pi * np.arange(min(steps, int(_BANDWIDTH * steps / width))) / steps
        size = frames * fft.next_fast_len(-(-len(angles) // frames), real=True)
        gains = np.exp(-(angles**2) / 2) - np.exp(-((1.6 * angles) ** 2) / 2)
        found.append(((gains * size / steps).astype(np.float32), size))
    return found


def covariances(batch: Prepared) -> np.ndarray:
    """Log-Euclidean vectors of the covariance among the channels and their delays, at several spacings."""
    count, channels, steps = (shapes := batch.shapes.astype(float)).shape
    lags, matrices = int(np.clip(3 * settings.COVARIED_LAGS // channels, 1, settings.COVARIED_LAGS)), []
    for delay in np.unique(np.geomspace(1, steps / 16 if lags > 1 else 1, 4).astype(int)):
        size = steps - delay * (lags - 1)
        rows = sliding_window_view(shapes, size, axis=2)[:, :, ::delay].reshape(count, -1, size)
        means = rows.mean(axis=2, keepdims=True)
        matrices.append(np.vecdot(rows[:, :, None], rows[:, None]) / size - means * means.swapaxes(1, 2))
    ridge = settings.COVARIED_FLOOR * np.eye(lags * channels)
    return spd.vectorise(np.stack(matrices, axis=1) + ridge).reshape(count, -1)
