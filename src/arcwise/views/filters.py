"""Smoothing, differentiating and regrouping arrays of shape (..., frames, bins)."""

import math
from functools import cache, lru_cache

import numpy as np

from arcwise.compute.jit import inlined, kernel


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
    """`resize` along the last axis."""
    found = np.empty((*rows.shape[:-1], count), rows.dtype)
    _resize_rows(
        np.require(rows, requirements=["C", "W"]).reshape(-1, rows.shape[-1]), found.reshape(-1, count)
    )
    return found


@kernel
def _resize_rows(rows: np.ndarray, found: np.ndarray) -> None:
    for at in range(len(rows)):
        resize(rows[at], found[at])


@inlined
def resize(row: np.ndarray, found: np.ndarray) -> None:
    """By straight lines to more steps, or by the mean of each share to fewer."""
    steps, count = len(row), len(found)
    for at in range(count):
        if count >= steps:
            place = at * (steps - 1) / max(count - 1, 1)
            left = int(place)
            found[at] = row[left] + (place - left) * (row[min(left + 1, steps - 1)] - row[left])
        else:
            start, end, total = at * steps / count, (at + 1) * steps / count, 0.0
            for step in range(int(start), math.ceil(end)):
                total += row[step] * (min(step + 1, end) - max(step, start))
            found[at] = total * count / steps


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
