"""Cutting sound into windows, and the faults of a sensor that show in its raw samples."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

_BATCH = 1 << 18  # Samples measured together: enough to hide Python's overhead, and still in the cache.
_HOP = 0.9673  # Of a window. With no overlap, mains hum or a steady beat could be met at one phase only.
_FEWEST_CLIPPED = 5  # Samples.


class Windows(NamedTuple):
    """Windows of one recording, as rows, and the sample at which each starts."""

    samples: np.ndarray
    starts: np.ndarray
    regular: bool = True


def cut(blocks: Iterable[np.ndarray], size: int) -> Iterator[Windows]:
    """Yield windows as soon as they are whole. What is left at the end gets one more, which reaches back."""
    hop, batch = round(_HOP * size), max(_BATCH // size, 1)
    at, held = 0, np.empty(0, np.float32)
    last = None
    for block in blocks:
        held = np.concatenate([held, block]) if len(held) else block
        while len(held) >= size:
            samples = np.ascontiguousarray(sliding_window_view(held, size)[: batch * hop : hop])
            yield Windows(samples, at + hop * np.arange(len(samples)))
            at, held, last = at + hop * len(samples), held[hop * len(samples) :], samples[-1]
    if last is not None and len(held) > size - hop:
        samples = np.concatenate([last[:hop], held])[None, -size:]
        yield Windows(samples, np.array([at + len(held) - size]), regular=False)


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
