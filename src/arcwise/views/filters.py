"""Smoothing, differentiating and regrouping arrays of shape (..., frames, bins)."""

from functools import cache, lru_cache

import numpy as np

from arcwise.compute.jit import kernel


def smoothed(frames: np.ndarray, width: float) -> np.ndarray:
    """Blur in time by a Gaussian of this standard deviation, in frames."""
    return _in_time(frames, _taps(width, False))


def slopes(frames: np.ndarray, width: float) -> np.ndarray:
    """The change per frame of `smoothed`."""
    return _in_time(frames, _taps(width, True))


def pooled(frames: np.ndarray, run: int) -> np.ndarray:
    """The mean of each run of frames; the last run may be shorter."""
    count, sums = frames.shape[-2], frames[..., ::run, :].copy()
    if run == 1:
        return sums
    for offset in range(1, min(run, count)):
        later = frames[..., offset::run, :]
        sums[..., : later.shape[-2], :] += later
    sums[..., : count // run, :] /= run
    sums[..., count // run :, :] /= count % run or 1
    return sums


def resized(rows: np.ndarray, count: int) -> np.ndarray:
    """Along the last axis: by straight lines to more steps, or by the mean of each share to fewer."""
    steps = rows.shape[-1]
    if count >= steps:
        return rows if count == steps else _at(rows, np.linspace(0, steps - 1, count))
    sums = np.zeros((*rows.shape[:-1], steps + 1))
    np.cumsum(rows, axis=-1, dtype=float, out=sums[..., 1:])
    return np.diff(_at(sums, np.linspace(0, steps, count + 1))) * (count / steps)


def _at(rows: np.ndarray, places: np.ndarray) -> np.ndarray:
    lefts = places.astype(np.intp)
    left, right = rows.take(lefts, axis=-1), rows.take(lefts + 1, axis=-1, mode="clip")
    return left + (places - lefts) * (right - left)


def regrouped(frames: np.ndarray, bands: int, *, skip: float = 0.0) -> np.ndarray:
    """Overlapping means of neighbouring bins, after skipping a share of the lowest."""
    return frames @ _groups(frames.shape[-1], bands, skip)


@lru_cache(maxsize=64)
def _groups(bins: int, bands: int, skip: float) -> np.ndarray:
    width = (1 - skip) * bins / bands
    centres = skip * bins + (np.arange(bands) + 0.5) * width - 0.5
    weights = np.maximum(0, 1 - np.abs(np.arange(bins)[:, None] - centres) / max(width, 1))
    return (weights / weights.sum(axis=0)).astype(np.float32)


@cache
def _taps(width: float, differentiate: bool) -> np.ndarray:
    reach = int(3 * width + 0.5)
    bell = np.exp(-0.5 * (np.arange(-reach, reach + 1) / width) ** 2)
    return np.convolve(bell / bell.sum(), [-0.5, 0, 0.5] if differentiate else [1]).astype(np.float32)


def _in_time(frames: np.ndarray, taps: np.ndarray) -> np.ndarray:
    out = np.zeros(frames.shape, np.float32)
    stacked = -1, *frames.shape[-2:]
    _filter(np.ascontiguousarray(frames, np.float32).reshape(stacked), taps, out.reshape(stacked))
    return out


@kernel
def _filter(stack: np.ndarray, taps: np.ndarray, out: np.ndarray) -> None:
    """The first and last frames stand in for those beyond the ends."""
    layers, count, bins = stack.shape
    for layer in range(layers):
        for at in range(count):
            for tap in range(len(taps)):
                row, weight = np.uintp(min(max(at + tap - len(taps) // 2, 0), count - 1)), taps[tap]
                for k in range(bins):
                    out[layer, at, k] += weight * stack[layer, row, k]
