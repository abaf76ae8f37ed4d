"""How often, and how far, random dilated filters pass their thresholds along a series.

The thresholds are quantiles of the filters' outputs on the examples, as in MiniRocket. Where each window is
first scaled to a norm of 1, the windows are points on a sphere, and each filter measures a cap of it.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from arcwise.compute.jit import kernel
from arcwise.compute.lanes import LANES, broadcast, fma, load, maximum, splat, store, where
from arcwise.models.recognizer import _settings as settings
from arcwise.views.view import unit

TAPS = 9
_WINDOWS = 512  # From which each bank's thresholds are set.
_MARGIN = 1e-5  # Above a threshold, so that a flat stretch never passes it by rounding.


@dataclass(frozen=True, eq=False)
class Banks:
    """Each bank has a mix of the channels, a spacing of its taps, and its own filters."""

    mixes: np.ndarray  # (banks, channels)
    spacings: np.ndarray
    weights: np.ndarray  # (banks, TAPS, filters)
    thresholds: np.ndarray  # (banks, filters)
    floor: float  # Added to a window's squared norm. With 0, windows are not scaled.

    @classmethod
    def fit(cls, sample: Sequence[np.ndarray], floor: float, least_quantile: float) -> "Banks":
        """To arrays of shape (channels, steps)."""
        rng, lengths = np.random.default_rng(0), np.array([each.shape[1] for each in sample])
        mixes = _mixes(rng, len(sample[0]))
        widest = max((np.median(lengths) - 1) / (TAPS - 1), 1)
        spacings = np.geomspace(1, widest, len(mixes)).astype(np.intp)
        weights = rng.normal(size=(len(mixes), settings.FILTERS, TAPS))
        weights = unit(weights - weights.mean(axis=2, keepdims=True)).swapaxes(1, 2).astype(np.float32)

        owners = rng.integers(len(sample), size=(len(mixes), _WINDOWS, 1))
        places = rng.integers(lengths[owners]) + spacings[:, None, None] * (np.arange(TAPS) - TAPS // 2)
        places = (lengths.cumsum() - lengths)[owners] + places.clip(0, lengths[owners] - 1)
        windows = np.einsum("bc,cbwt->bwt", mixes, np.hstack(sample)[:, places])
        windows -= windows.mean(axis=2, keepdims=True)
        if floor:
            windows /= np.sqrt(np.vecdot(windows, windows) + floor)[..., None]
        ranks = rng.integers(round(least_quantile * _WINDOWS), _WINDOWS, (len(mixes), 1, settings.FILTERS))
        thresholds = np.take_along_axis(np.sort(windows @ weights, axis=1), ranks, axis=1)[:, 0] + _MARGIN
        return cls(mixes, spacings, np.ascontiguousarray(weights), thresholds, floor)

    def __call__(self, series: np.ndarray) -> np.ndarray:
        """By bank and filter: the share of steps that pass the threshold, and their mean excess over it."""
        found = np.empty((2, *self.thresholds.shape), np.float32)
        _respond(series, self.mixes, self.spacings, self.weights, self.thresholds, self.floor, found)
        return found / np.float32(series.shape[1])


def _mixes(rng: np.random.Generator, channels: int) -> np.ndarray:
    """The channels take turns, and most banks add one or two others to theirs."""
    count = settings.BANKS * min(channels, 3)
    mixes = rng.normal(size=(count, channels)) * (rng.random((count, channels)) < 1 / channels)
    mixes[np.arange(count), np.arange(count) % channels] = 1
    return unit(mixes).astype(np.float32)


@kernel
def _respond(
    series: np.ndarray,
    mixes: np.ndarray,
    spacings: np.ndarray,
    weights: np.ndarray,
    thresholds: np.ndarray,
    floor: float,
    found: np.ndarray,
) -> None:
    """The filters lie across the lanes. The first and last steps stand in for those beyond the ends."""
    (banks, filters), steps, zero = thresholds.shape, series.shape[1], splat(np.float32(0))
    padded = np.empty(steps + (TAPS - 1) * spacings.max(), np.float32)
    gains, sums = np.ones(steps, np.float32), np.empty(steps, np.float32)
    for bank in range(banks):
        spacing = spacings[bank]
        edge = TAPS // 2 * spacing
        own = padded[edge : edge + steps]
        own[:] = 0
        for channel in range(len(series)):
            # The filters sum to 0, so an offset would add nothing but rounding.
            row, share = series[channel], mixes[bank, channel]
            for at in range(steps):
                own[at] += share * (row[at] - row[0])
        padded[:edge], padded[edge + steps :] = own[0], own[-1]
        if floor:
            gains[:], sums[:] = 0, 0
            for tap in range(TAPS):
                tapped = padded[tap * spacing :]
                for at in range(steps):
                    sums[at] += tapped[at] - own[at]
                    gains[at] += (tapped[at] - own[at]) * (tapped[at] - own[at])
            for at in range(steps):
                square = gains[at] - sums[at] * sums[at] / np.float32(TAPS)
                gains[at] = np.float32(1) / np.sqrt(square + np.float32(floor))
        for first in range(0, filters, LANES):
            threshold, passes, excess = load(thresholds, bank * filters + first), zero, zero
            for at in range(steps):
                output = zero
                for tap in range(TAPS):
                    weight = load(weights, (bank * TAPS + tap) * filters + first)
                    output = fma(weight, broadcast(padded, at + tap * spacing), output)
                over = output * broadcast(gains, at) - threshold
                passes, excess = where(over > zero, passes + 1.0, passes), excess + maximum(over, zero)
            store(found, bank * filters + first, passes)
            store(found, (banks + bank) * filters + first, excess)
