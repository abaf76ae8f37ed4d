"""Smoothing, differentiating and regrouping arrays of shape (frames, bins)."""

from functools import cache, lru_cache

import numpy as np

from arcwise.compute.jit import kernel


def smoothed(frames: np.ndarray, width: float) -> np.ndarray:
    """Blur in time by a Gaussian of this standard deviation, in frames."""
    return _filtered(np.ascontiguousarray(frames, np.float32), _taps(width, False))


def slopes(frames: np.ndarray, width: float) -> np.ndarray:
    """The change per frame of `smoothed`."""
    return _filtered(np.ascontiguousarray(frames, np.float32), _taps(width, True))


def pooled(frames: np.ndarray, run: int) -> np.ndarray:
    """The mean of each run of frames; the last run may be shorter."""
    starts = np.arange(0, len(frames), run)
    counts = np.minimum(run, len(frames) - starts).astype(frames.dtype)
    return np.add.reduceat(frames, starts) / counts[:, None]


def regrouped(frames: np.ndarray, bands: int, *, skip: float = 0.0) -> np.ndarray:
    """Overlapping means of neighbouring bins, after skipping a share of the lowest."""
    return frames @ _groups(frames.shape[1], bands, skip)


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


@kernel
def _filtered(frames: np.ndarray, taps: np.ndarray) -> np.ndarray:
    """The first and last frames stand in for those beyond the ends."""
    out = np.empty_like(frames)
    for at in range(len(frames)):
        for k in range(frames.shape[1]):
            out[at, k] = 0
        for tap in range(len(taps)):
            row = min(max(at + tap - len(taps) // 2, 0), len(frames) - 1)
            for k in range(frames.shape[1]):
                out[at, k] += taps[tap] * frames[row, k]
    return out
