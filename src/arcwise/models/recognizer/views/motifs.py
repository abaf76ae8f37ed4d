"""How often, and how far, random dilated filters pass their thresholds along a series.

The thresholds are quantiles of the filters' outputs on the examples, as in MiniRocket. Where each window is
first scaled to a norm of 1, the windows are points on a sphere, and each filter measures a cap of it.
"""

from dataclasses import dataclass

import numpy as np

from arcwise.compute.jit import inlined, kernel
from arcwise.compute.lanes import LANES, broadcast, fma, load, maximum, splat, store, where
from arcwise.models.recognizer import _settings as settings
from arcwise.models.recognizer.views.scaling import Joined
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
    def fit(cls, sample: Joined, floor: float, least_quantile: float) -> "Banks":
        rng, lengths = np.random.default_rng(0), np.diff(sample.starts)
        mixes = _mixes(rng, len(sample.steps))
        widest = max((np.median(lengths) - 1) / (TAPS - 1), 1)
        spacings = np.geomspace(1, widest, len(mixes)).astype(np.intp)
        weights = rng.normal(size=(len(mixes), settings.FILTERS, TAPS))
        weights = unit(weights - weights.mean(axis=2, keepdims=True)).swapaxes(1, 2).astype(np.float32)

        owners = rng.integers(len(lengths), size=(len(mixes), _WINDOWS, 1))
        places = rng.integers(lengths[owners]) + spacings[:, None, None] * (np.arange(TAPS) - TAPS // 2)
        places = sample.starts[owners] + places.clip(0, lengths[owners] - 1)
        windows = np.einsum("bc,cbwt->bwt", mixes, sample.steps.take(places, axis=1))
        windows -= windows.mean(axis=2, keepdims=True)
        if floor:
            windows /= np.sqrt(np.vecdot(windows, windows) + floor)[..., None]
        outputs = np.sort(weights.swapaxes(1, 2) @ windows.swapaxes(1, 2))
        ranks = rng.integers(round(least_quantile * _WINDOWS), _WINDOWS, (len(mixes), settings.FILTERS, 1))
        thresholds = np.take_along_axis(outputs, ranks, axis=2)[..., 0] + _MARGIN
        return cls(mixes, spacings, np.ascontiguousarray(weights), thresholds, floor)

    def __call__(self, batch: Joined) -> np.ndarray:
        """By series, then the share of steps over the threshold and their mean excess, by bank and filter."""
        found = np.empty((len(batch.starts) - 1, 2, *self.thresholds.shape), np.float32)
        _respond(*batch, self.mixes, self.spacings, self.weights, self.thresholds, float(self.floor), found)
        return found


def _mixes(rng: np.random.Generator, channels: int) -> np.ndarray:
    """The channels take turns, and most banks add one or two others to theirs."""
    count = settings.BANKS * min(channels, 3)
    mixes = rng.normal(size=(count, channels)) * (rng.random((count, channels)) < 1 / channels)
    mixes[np.arange(count), np.arange(count) % channels] = 1
    return unit(mixes).astype(np.float32)


@kernel
def _respond(
    joined: np.ndarray,
    starts: np.ndarray,
    mixes: np.ndarray,
    spacings: np.ndarray,
    weights: np.ndarray,
    thresholds: np.ndarray,
    floor: float,
    found: np.ndarray,
) -> None:
    """Of series that lie end to end. The first and last steps of each stand in for those beyond its ends."""
    for series in range(len(found)):
        start, steps = starts[series], starts[series + 1] - starts[series]
        padded, gains = np.empty(steps + (TAPS - 1) * spacings.max(), np.float32), np.ones(steps, np.float32)
        for bank in range(len(mixes)):
            edge = TAPS // 2 * spacings[bank]
            own = padded[edge : edge + steps]
            own[:] = 0
            for channel in range(len(joined)):
                # The filters sum to 0, so an offset would add nothing but rounding.
                row, share = joined[channel, start:], mixes[bank, channel]
                for at in range(steps):
                    own[at] += share * (row[at] - row[0])
            padded[:edge], padded[edge + steps :] = own[0], own[-1]
            if floor:
                _inverse_norms(padded, spacings[bank], floor, gains)
            shares, excesses = found[series, 0, bank], found[series, 1, bank]
            _count(padded, spacings[bank], gains, weights[bank], thresholds[bank], shares, excesses)


@inlined
def _inverse_norms(padded: np.ndarray, spacing: int, floor: float, gains: np.ndarray) -> None:
    """Of each window, less its mean."""
    for at in range(len(gains)):
        middle, total, squares = padded[np.uintp(at + TAPS // 2 * spacing)], np.float32(0), np.float32(0)
        for tap in range(TAPS):
            value = padded[np.uintp(at + tap * spacing)] - middle
            total, squares = total + value, squares + value * value
        gains[at] = np.float32(1) / np.sqrt(squares - total * total / np.float32(TAPS) + np.float32(floor))


@inlined
def _count(
    padded: np.ndarray,
    spacing: int,
    gains: np.ndarray,
    weights: np.ndarray,
    thresholds: np.ndarray,
    shares: np.ndarray,
    excesses: np.ndarray,
) -> None:
    """The filters lie across the lanes."""
    count, filters, zero = len(gains), len(thresholds), splat(np.float32(0))
    for first in range(0, filters, LANES):
        threshold, passes, excess = load(thresholds, first), zero, zero
        for at in range(count):
            output = zero
            for tap in range(TAPS):
                output = fma(
                    load(weights, tap * filters + first), broadcast(padded, at + tap * spacing), output
                )
            over = output * broadcast(gains, at) - threshold
            passes, excess = where(over > zero, passes + 1.0, passes), excess + maximum(over, zero)
        store(shares, first, passes / np.float32(count))
        store(excesses, first, excess / np.float32(count))
