"""Bring pictures of calls into line with their mean, by a smooth warp of time and a shift (congealing)."""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter

from arcwise.views.view import unit

BENDS = 3  # Half waves of a sine, which make up a warp.
_BLURS = 3, 2, 2, 1, 1, 0.5, 0.5  # In steps: from coarse to fine, so that a far start is drawn in.
_DAMPING = 0.05  # Of the mean curvature, which holds back what the mean picture cannot show.
_MOST_BEND = 0.9  # The slope of a warp stays within this of 1.


class Moves(NamedTuple):
    """Of each picture: the heights of its bends, as shares of its length, and its shift in rows."""

    bends: np.ndarray
    shifts: np.ndarray


def _bend_shapes(steps: int) -> np.ndarray:
    """``(bends, steps)``. Their slopes are orthogonal, so distances between bends are elastic ones."""
    orders = np.arange(1, BENDS + 1)[:, None]
    return np.sin(np.pi * orders * np.linspace(0, 1, steps)) / orders


def moved(pictures: np.ndarray, moves: Moves) -> np.ndarray:
    """``(pictures, steps, rows)``, each read at its warped times and shifted rows."""
    _, steps, rows = pictures.shape
    times = np.arange(steps) + (steps - 1) * moves.bends @ _bend_shapes(steps)
    warped = _read(pictures, times).swapaxes(1, 2)
    return _read(warped, np.arange(rows) + moves.shifts[:, None]).swapaxes(1, 2)


def registered(pictures: np.ndarray, most_shift: int) -> Moves:
    """By Gauss-Newton steps on the mean's own gradients (Lucas and Kanade). The labels play no part."""
    count, steps, _ = pictures.shape
    moves = Moves(np.zeros((count, BENDS)), _rough_shifts(pictures.mean(axis=1), most_shift))
    for blur in _BLURS:
        now = gaussian_filter(moved(pictures, moves), (0, blur, blur / 2 * bool(most_shift)), mode="nearest")
        now = unit(now.reshape(count, -1)).reshape(now.shape)
        mean = now.mean(axis=0)
        slopes = (steps - 1) * _bend_shapes(steps)[:, :, None] * np.gradient(mean, axis=0)
        rise = np.gradient(mean, axis=1) if most_shift else np.zeros_like(mean)
        tangents = np.vstack([slopes.reshape(BENDS, -1), rise.ravel()])
        curvature = tangents @ tangents.T
        damping = _DAMPING * np.r_[[curvature.diagonal()[:-1].mean()] * BENDS, curvature[-1, -1]] + 1e-9
        step = np.linalg.solve(curvature + np.diag(damping), tangents @ (mean - now).reshape(count, -1).T).T
        bends, shifts = moves.bends + step[:, :-1], (moves.shifts + step[:, -1]).clip(-most_shift, most_shift)
        bends /= (np.pi * np.abs(bends).sum(axis=1, keepdims=True) / _MOST_BEND).clip(1)
        moves = Moves(bends, shifts)
    return moves


def _rough_shifts(spectra: np.ndarray, most: int) -> np.ndarray:
    rows = (np.arange(spectra.shape[1]) + np.arange(-most, most + 1)[:, None]).clip(0, spectra.shape[1] - 1)
    shifted, best = unit(spectra[:, rows]), np.full(len(spectra), most)
    for _ in range(3):
        best = (shifted @ shifted[np.arange(len(spectra)), best].mean(axis=0)).argmax(axis=1)
    return (best - most).astype(float)


def _read(pictures: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Each picture, interpolated at its own places along its first axis."""
    last, each = pictures.shape[1] - 1, np.arange(len(pictures))[:, None]
    shares, lefts = np.modf(places.clip(0, last))
    left, right = (pictures[each, np.minimum(lefts.astype(int) + step, last)] for step in (0, 1))
    return left + shares[:, :, None].astype(np.float32) * (right - left)
