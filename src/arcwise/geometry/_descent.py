"""The search for a Frechet mean, which is the same on the sphere, in the ball and among covariances."""

import math
import warnings
from collections.abc import Callable

import numpy as np

from arcwise.compute.arrays import Array, broadcasts, dot, like, namespace, to_numpy
from arcwise.compute.checks import shares
from arcwise.errors import InputError

_TRUSTED_LENGTH = 0.1  # Over a longer step, the curvature just measured no longer holds.
_NEARLY_THERE = 1e-3  # Below this a safe step always shortens the pull, unless rounding prevents it.
_PATIENCE = 20  # Rounding can also send the search round in a circle.
_GRADIENT_TOLERANCE = 1e-9


def mean_weights(weights: Array | None, points: Array, axes: int) -> Array:
    """Weights for a stack of points that have ``axes`` axes each, as a row: ``(..., 1, n_points)``."""
    plain = shares(to_numpy(weights), points.shape[-axes - 1], batched=True)
    if not broadcasts(plain.shape, points.shape[:-axes]):
        raise InputError(
            f"weights has shape {plain.shape}, which does not match {tuple(points.shape[:-axes])}"
        )
    if getattr(weights, "requires_grad", False):
        learned = like(points, weights)
        return (learned / learned.sum(-1)[..., None])[..., None, :]
    return like(points, plain)[..., None, :]


def descend(
    point: Array,
    survey: Callable[[Array], tuple[Array, Array]],
    move: Callable[[Array, Array], Array],
    *,
    tolerance: float,
    max_steps: int,
) -> Array:
    """Follow the pull of the data until it vanishes. Each mean in a batch stops by itself.

    ``survey(point)`` gives the weighted sum of the logarithms of the data, along the last axis and in units
    of length, and a bound ``h``: the objective curves by between 1 and ``h`` in every direction. A step of
    ``2 / (1 + h)`` times the pull is then safe, where a whole step may diverge. Close to the mean,
    the curvature met on the last step gives a better length (Barzilai and Borwein).
    """
    xp = namespace(point)
    tolerance = max(tolerance, 4 * xp.finfo(point.dtype).eps)

    def look(point: Array) -> tuple[Array, np.ndarray, np.ndarray, np.ndarray]:
        pull, bound = survey(point)
        plain = to_numpy(pull)
        return pull, plain, np.sqrt(dot(plain, plain)), to_numpy(bound)

    pull, now, size, h = look(point)
    step, was_safe, going = 2 / (1 + h), np.ones(h.shape, bool), size >= tolerance
    least, idle = size, np.zeros(h.shape)
    for _ in range(max_steps):
        if not going.any():
            break
        point = xp.where(like(point, going) > 0, move(point, like(point, step) * pull), point)
        before, size_before = now, size
        pull, now, size, h = look(point)
        least, idle, stalled = np.minimum(least, size), (idle + 1) * (size >= least), size >= size_before
        stuck = (stalled & was_safe) | (idle > _PATIENCE)
        going &= (size >= tolerance) & ~(stuck & (size < _NEARLY_THERE))
        change = before - now
        secant = step * dot(before, change) / (dot(change, change) + 1e-300)
        secant = np.minimum(np.maximum(secant, np.minimum(1, 1 / h)), np.maximum(1, 1 / h))
        was_safe = stalled | (secant * size > _TRUSTED_LENGTH)
        step = np.where(was_safe, 2 / (1 + h), secant)
    if going.any():
        warnings.warn(f"the mean had not settled after {max_steps} steps", RuntimeWarning, stacklevel=4)
    if getattr(pull, "requires_grad", False):
        # A start that is right by symmetry has the wrong derivative. Further steps make it forgotten.
        rate = float(np.clip(np.max(np.abs(h - 1) / (h + 1)), _GRADIENT_TOLERANCE, 0.99))
        for _ in range(min(max_steps, math.ceil(math.log(_GRADIENT_TOLERANCE, rate)))):
            point = move(point, like(point, 2 / (1 + h)) * survey(point)[0])
    return point
