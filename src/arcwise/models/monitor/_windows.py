"""Cutting sound into windows, and the faults of a sensor that show in its raw samples."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from scipy import fft

_BATCH = 1 << 18  # Samples measured together: enough to hide Python's overhead, and still in the cache.
_FEWEST_CLIPPED = 5  # Samples.


class Windows(NamedTuple):
    """Windows of one recording, as rows, and the sample at which each starts."""

    samples: np.ndarray
    starts: np.ndarray


def cut(blocks: Iterable[np.ndarray], size: int) -> Iterator[Windows]:
    """Yield windows as soon as they are whole. What is left at the end gets one that reaches back."""
    at, batch = 0, max(_BATCH // size, 1)
    last = held = np.empty(0, np.float32)
    for block in blocks:
        held = np.concatenate([held, block]) if len(held) else block
        while count := min(len(held) // size, batch):
            samples, held = held[: count * size].reshape(count, size), held[count * size :]
            yield Windows(samples, at + size * np.arange(count))
            at, last = at + count * size, samples[-1]
    if at and len(held):
        yield Windows(np.concatenate([last[len(held) :], held])[None], np.array([at + len(held) - size]))


def resized(windows: np.ndarray, size: int) -> np.ndarray:
    """Resample each window alone, so that faults can still be read from the samples as they were recorded."""
    if windows.shape[1] == size:
        return windows
    return fft.idct(fft.dct(windows.astype(np.float64), norm="forward"), n=size, norm="forward")


def flat_share(windows: np.ndarray) -> np.ndarray:
    """How much of each window holds one value, counted in pieces too long to be flat by chance."""
    pieces = int(np.clip(windows.shape[1] // 32, 1, 16))
    starts = np.linspace(0, windows.shape[1], pieces, endpoint=False).astype(int)
    return np.mean(np.maximum.reduceat(windows, starts, 1) == np.minimum.reduceat(windows, starts, 1), axis=1)


def clipped_share(windows: np.ndarray) -> np.ndarray:
    """How much of each window is piled up at its highest or lowest value, whatever that value is."""
    clipped = np.zeros(len(windows))
    for extreme in (np.max, np.min):
        at_rail = windows == extreme(windows, axis=1, keepdims=True)
        for row in np.flatnonzero(at_rail.sum(axis=1, dtype=np.int32) >= _FEWEST_CLIPPED):
            count, rest = np.count_nonzero(at_rail[row]), windows[row, ~at_rail[row]]
            # Coarse steps tie too, but then the next step inwards is as crowded.
            if len(rest) and count >= _FEWEST_CLIPPED * np.count_nonzero(rest == extreme(rest)):
                clipped[row] += count
    return clipped / windows.shape[1]
