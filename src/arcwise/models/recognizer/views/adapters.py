"""What views learn from the examples without their labels: maps that every description then goes through."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from arcwise.views.view import Describer


def standardiser(shrinkage: float, vectors: Sequence[np.ndarray]) -> Describer:
    """Give each dimension much the same spread."""
    return partial(np.multiply, 1 / spreads(np.array(vectors), shrinkage))


def whitener(shrinkage: float, vectors: Sequence[np.ndarray]) -> Describer:
    """The same along the principal axes: ZCA whitening, for vectors of few dimensions."""
    variances, axes = np.linalg.eigh(np.cov(vectors, rowvar=False, bias=True))
    usual = variances.sum() / min(len(vectors), len(variances))
    return partial(_projected, axes / np.sqrt(variances.clip(0) + shrinkage * usual + 1e-12) @ axes.T)


def principal_frames(count: int, curves: Sequence[np.ndarray]) -> Describer:
    """Keep so many principal axes of the frames, which makes a warp quicker and no worse."""
    frames = np.concatenate([curve.reshape(-1, curve.shape[-1]) for curve in curves])
    axes = np.linalg.eigh(np.cov(frames, rowvar=False, bias=True))[1][:, ::-1]
    return partial(
        _projected, np.ascontiguousarray(axes[:, : count if len(frames) > 2 * count else None], np.float32)
    )


def balancer(floor: float, curves: Sequence[np.ndarray]) -> Describer:
    """Give each bin of amplitudes the same mean power, and a share of that which it never falls under."""
    power = np.square(np.concatenate(curves)).mean(axis=0)
    return partial(_balanced, floor, power + 1e-9)


def _balanced(floor: float, usual: np.ndarray, curve: np.ndarray) -> np.ndarray:
    return np.sqrt(np.square(curve) / usual + floor)


def spreads(rows: np.ndarray, shrinkage: float) -> np.ndarray:
    """Standard deviations, held up by a share of the median variance where a few examples happen to agree."""
    variances = rows.var(axis=0, dtype=float)
    usual = np.median(variances[variances > 0]) if variances.any() else 1
    return np.sqrt(variances + shrinkage * usual).astype(np.float32)


def _projected(axes: np.ndarray, values: np.ndarray) -> np.ndarray:
    return values @ axes
