"""Series brought to one length and one unit, and the views of them that need no more than that."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy import fft

from arcwise.geometry import spd
from arcwise.models.recognizer import _settings as settings
from arcwise.signals.series import Series
from arcwise.views.filters import resized


class Prepared(NamedTuple):
    """Arrays of shape (channels, steps), in the examples' unit."""

    native: np.ndarray  # At the examples' step, and so of its own length.
    values: np.ndarray  # Stretched to their length,
    shape: np.ndarray  # and then without its own level and scale.


@dataclass(frozen=True, eq=False)
class Scale:
    """What is usual among some series: each channel's level and movement, their length, and their step."""

    centre: np.ndarray
    unit: np.ndarray
    steps: int
    step: float | None

    @classmethod
    def of(cls, sample: Sequence[Series]) -> "Scale":
        evened = [each.evened() for each in sample]
        means = np.array([each.mean(axis=0) for each in evened])
        unit = np.mean([(each - each[0]).std(axis=0) for each in evened], axis=0)
        unit = np.where(unit > 0, unit, (means - means[0]).std(axis=0))
        steps = np.clip(np.median(list(map(len, evened))), *settings.SERIES_STEPS)
        timed = list(filter(None, map(_step, sample)))
        step = float(np.median(timed)) if timed else None
        return cls(means.mean(axis=0), np.where(unit > 0, unit, 1), int(steps), step)

    def __call__(self, batch: Sequence[Series]) -> list[Prepared]:
        return list(map(self._prepared, batch))

    def _prepared(self, series: Series) -> Prepared:
        own = ((series.evened() - self.centre) / self.unit).T.clip(-settings.FARTHEST, settings.FARTHEST)
        pace = step / self.step if self.step and (step := _step(series)) else 1
        count = min(round((own.shape[1] - 1) * pace) + 1, settings.MOST_NATIVE_STEPS)
        values = resized(own, self.steps)
        shape = values - values.mean(axis=1, keepdims=True)
        shape /= np.sqrt(np.vecdot(shape, shape) / self.steps)[:, None] + 1e-6
        return Prepared(*(np.ascontiguousarray(x, np.float32) for x in (resized(own, count), values, shape)))


def _step(series: Series) -> float | None:
    last = series.steps - 1
    return float(series.times[last] - series.times[0]) / last if series.times is not None and last else None


def level(series: Prepared) -> np.ndarray:
    """All that its shape leaves out: where it lies, how far it moves, and how long it lasts."""
    own = series.native
    parts = own.mean(axis=1), own.min(axis=1), own.max(axis=1), np.log(own.std(axis=1) + 1e-3)
    return np.concatenate([*parts, np.log([own.shape[1]])])


def lockstep(batch: Sequence[Prepared]) -> list[np.ndarray]:
    """The shape as one vector, which no warp may bend."""
    count, channels, steps = (shapes := _shapes(batch)).shape
    return list(resized(shapes, min(steps, max(settings.LOCKSTEP_SIZE // channels, 4))).reshape(count, -1))


def delays(batch: Sequence[Prepared]) -> list[np.ndarray]:
    """A curve of the shape's delay vectors, so that a warp matches a peak with a peak."""
    steps = min((shapes := _shapes(batch)).shape[2], settings.WARPED_STEPS)
    lags = settings.WARPED_DELAY * (np.arange(settings.WARPED_LAGS) - settings.WARPED_LAGS // 2)
    vectors = resized(shapes, steps)[:, :, (np.arange(steps)[:, None] + lags).clip(0, steps - 1)]
    return list(vectors.swapaxes(1, 2).reshape(len(batch), steps, -1) / (shapes.shape[1] * len(lags)) ** 0.5)


def quantiles(order: int, batch: Sequence[Prepared]) -> list[np.ndarray]:
    """Of the values, or of their differences, in the whole series and in ever shorter parts of it."""
    values, parts = np.diff(np.array([each.values for each in batch]), order), []
    steps = values.shape[2]
    for depth in range(min(settings.QUANTILE_DEPTH, int(np.log2(steps)) - 1)):
        width = steps // (count := 1 << depth)
        firsts = np.linspace(0, steps - width, 2 * count - 1).astype(int)
        ranked = np.ascontiguousarray(values[:, :, firsts[:, None] + np.arange(width)])
        ranked.sort()
        size = np.clip(width // 4, 2, settings.MOST_QUANTILES // min(count, 8))
        own = ranked[..., np.linspace(0, width - 1, size).round().astype(int)]
        own[..., 1::2] -= ranked.mean(axis=3, keepdims=True)  # So that half of them ignore the level.
        parts.append(own.reshape(len(batch), -1))
    return list(np.hstack(parts))


def spectrum(batch: Sequence[Prepared]) -> list[np.ndarray]:
    """The root of its amplitude at each frequency."""
    return list(np.sqrt(np.abs(fft.rfft(_shapes(batch))[:, :, 1:])).reshape(len(batch), -1))


def local_spectra(batch: Sequence[Prepared]) -> list[np.ndarray]:
    """A curve of the amplitude in some bands, by differences of Gaussians."""
    _, channels, steps = (shapes := _shapes(batch)).shape
    gains = _band_gains(steps, int(np.clip(3 * settings.LOCAL_BANDS // channels, 3, settings.LOCAL_BANDS)))
    power = np.square(fft.idct(fft.dct(shapes)[:, :, None] * gains)).reshape(len(batch), -1, steps)
    return list(np.sqrt(resized(power, min(steps, settings.LOCAL_FRAMES)).clip(0)).swapaxes(1, 2))


@lru_cache(maxsize=16)
def _band_gains(steps: int, bands: int) -> np.ndarray:
    angles = np.geomspace(0.5, max(steps / 16, 2), bands)[:, None] * np.pi * np.arange(steps) / steps
    return (np.exp(-(angles**2) / 2) - np.exp(-((1.6 * angles) ** 2) / 2)).astype(np.float32)


def covariances(batch: Sequence[Prepared]) -> list[np.ndarray]:
    """Log-Euclidean vectors of the covariance among the channels and their delays, at several spacings."""
    _, channels, steps = (shapes := _shapes(batch).astype(float)).shape
    lags, parts = int(np.clip(3 * settings.COVARIED_LAGS // channels, 1, settings.COVARIED_LAGS)), []
    for delay in np.unique(np.geomspace(1, steps / 16 if lags > 1 else 1, 4).astype(int)):
        size = steps - delay * (lags - 1)
        rows = np.concatenate([shapes[:, :, lag * delay :][:, :, :size] for lag in range(lags)], axis=1)
        rows -= rows.mean(axis=2, keepdims=True)
        ridge = settings.COVARIED_FLOOR * np.eye(rows.shape[1])
        parts.append(spd.vectorise(rows @ rows.swapaxes(1, 2) / size + ridge))
    return list(np.hstack(parts))


def _shapes(batch: Sequence[Prepared]) -> np.ndarray:
    return np.array([each.shape for each in batch])
