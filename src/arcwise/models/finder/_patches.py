"""Stretches of a recording's frames brought to one size, and their textures."""

from functools import cache

import numpy as np

from arcwise.compute.jit import kernel
from arcwise.geometry.sweep import products, tiled

BLUR = 1.5  # Bands.


def patches(frames: np.ndarray, starts: np.ndarray, ends: np.ndarray, size: int) -> np.ndarray:
    """``(n, size, dimensions)``: spans of ``(frames, dimensions)``, which need not be whole frames."""
    result = np.zeros((len(starts), size, frames.shape[1]), np.float32)
    _resample(np.ascontiguousarray(frames, np.float32), starts.astype(float), ends.astype(float), result)
    return result


def textures(levels: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """How much each span holds of clicks, tones, rises and falls in each band, wherever they come."""
    energies = np.zeros((len(starts), 4, levels.shape[1] - 1), np.float32)
    _add_slopes(patches(levels, starts, ends, 16), energies)
    return np.sqrt(_blurred(energies))


def scaled(views: np.ndarray, weight: float = 1.0) -> np.ndarray:
    """Give each item a squared norm of ``weight``, in place."""
    flat = views.reshape(len(views), np.prod(views.shape[1:]))
    flat *= np.sqrt(np.float32(weight) / (np.einsum("ij,ij->i", flat, flat) + np.float32(1e-12)))[:, None]
    return flat.reshape(views.shape)


def _blurred(items: np.ndarray) -> np.ndarray:
    """Smooth over the bands, keep every other one, and flatten each item."""
    count, rows, bands = items.shape
    kept = -(-bands // 2)
    return products(items.reshape(-1, bands), _blur(bands))[:, :kept].reshape(count, rows * kept)


@cache
def _blur(bands: int) -> np.ndarray:
    weights = np.exp(-0.5 * ((np.arange(bands)[:, None] - np.arange(0, bands, 2)) / BLUR) ** 2)
    return tiled(np.round(weights / weights.sum(axis=0), 6))


@kernel
def _resample(frames: np.ndarray, starts: np.ndarray, ends: np.ndarray, result: np.ndarray) -> None:
    """A triangle as wide as the step, so that no frame is skipped. Beyond the ends there is nothing."""
    count, size, dimensions = result.shape
    for patch in range(count):
        step = (ends[patch] - starts[patch]) / (size - 1)
        width = max(step, 1.0)
        for row in range(size):
            middle, target = starts[patch] + row * step, result[patch, row]
            for frame in range(max(int(middle - width + 1), 0), min(int(middle + width + 1), len(frames))):
                weight, source = np.float32(max(1 - abs(frame - middle) / width, 0) / width), frames[frame]
                for dimension in range(dimensions):
                    target[dimension] += weight * source[dimension]


@kernel
def _add_slopes(cut: np.ndarray, energies: np.ndarray) -> None:
    """Squared differences across each square of four cells: in time, in frequency and along the diagonals."""
    for patch in range(len(cut)):
        for row in range(cut.shape[1] - 1):
            for band in range(cut.shape[2] - 1):
                rise = cut[patch, row + 1, band + 1] - cut[patch, row, band]
                fall = cut[patch, row + 1, band] - cut[patch, row, band + 1]
                energies[patch, 0, band] += (rise + fall) * (rise + fall)
                energies[patch, 1, band] += (rise - fall) * (rise - fall)
                energies[patch, 2, band] += (rise + rise) * rise
                energies[patch, 3, band] += (fall + fall) * fall
