"""Frames of non-negative readings, such as spectra, as points on a sphere.

A frame lies along the last axis, and leading axes broadcast. Every function divides its frames by their sums,
so loudness plays no part. All take numpy arrays, or torch tensors with gradients.
"""

import math
from collections.abc import Callable

import numpy as np

from arcwise.compute.arrays import (
    Array,
    at_full_precision,
    clip,
    combination,
    dot,
    fractions,
    in_blocks,
    namespace,
    norm,
    operands,
    ratio,
    sqrt,
)
from arcwise.compute.checks import choice
from arcwise.errors import InputError
from arcwise.geometry._descent import descend, mean_weights

__all__ = [
    "GROUNDS",
    "arc",
    "bhattacharyya",
    "distance",
    "exp",
    "karcher_mean",
    "log",
    "normalise",
    "pool",
    "root",
    "slerp",
]


def normalise(x: Array, *, name: str = "x") -> Array:
    """Divide readings by their sum. A frame of zeros becomes uniform.

    Parameters
    ----------
    x : array of shape (..., n_bins)
        Non-negative readings, such as power. Decibels are not valid.
    name : str, default="x"
        What an error calls the readings.
    """
    return in_blocks(lambda x: _frames(name, x), *operands(1, **{name: x}))


def root(p: Array, *, name: str = "p") -> Array:
    """The square root of the normalised frame, which is a unit vector. An error calls it ``name``."""
    return in_blocks(lambda p: _roots(name, p), *operands(1, **{name: p}))


def arc(chord: Array) -> Array:
    """The Fisher-Rao distance between frames whose `root` vectors are this far apart in a straight line."""
    return 4 * namespace(chord).asin(chord / 2)


def bhattacharyya(p: Array, q: Array) -> Array:
    """The overlap ``sum(sqrt(p * q))`` of two frames: 1 if they are equal, 0 if they share no bin."""
    return clip(1 - distance(p, q, ground="hellinger") ** 2, 0)


def distance(p: Array, q: Array, ground: str = "fisher_rao") -> Array:
    """How far apart frames are. Equal frames give exactly 0, and swapping them gives the same bits.

    Parameters
    ----------
    p, q : arrays of shape (..., n_bins)
    ground : {"fisher_rao", "chi2", "root_chi2", "hellinger", "wasserstein"}, default="fisher_rao"
        ``fisher_rao`` is twice the angle between the roots, from 0 to pi. ``wasserstein`` is how many bins
        the mass must move. The others run from 0 to 1. All but ``chi2`` are metrics.

    Returns
    -------
    array of shape (...)

    Examples
    --------
    >>> print(distance([5, 3, 2], [4, 4, 2]).round(6))
    0.225974
    """
    prepare, cost = _GROUNDS[choice("ground", ground, GROUNDS)]
    p, q = operands(1, p=p, q=q)
    if p.shape[-1] == 1:
        raise InputError("p and q have one bin, so all frames are alike: compare plain numbers by euclidean")
    if p.shape == q.shape:
        return in_blocks(lambda p, q: cost(prepare("p", p), prepare("q", q)), p, q)
    return in_blocks(cost, prepare("p", p), prepare("q", q))


def slerp(p: Array, q: Array, t: Array) -> Array:
    """The frame a fraction ``t`` of the way along the shortest arc from ``p`` to ``q``.

    ``t`` lies in [0, 1]. It may be an array, which broadcasts against the leading axes.
    """
    p, q = operands(1, p=p, q=q)
    xp = namespace(p)

    def formula(p: Array, q: Array, t: Array) -> Array:
        x, y = _roots("p", p), _roots("q", q)
        angle = _fisher_rao(x, y)[..., None] / 2
        near, far = (share * ratio(xp.sin, (share * angle) ** 2) for share in (1 - t, t))
        return _squared(combination(near, x, far, y))

    return in_blocks(formula, p, q, fractions(t, 1, p, q, bounded=True))


def log(p: Array, q: Array) -> Array:
    """The tangent vector at ``p`` that leads to ``q``.

    It is orthogonal to ``root(p)``, and its length is the Fisher-Rao distance.
    """

    def formula(p: Array, q: Array) -> Array:
        x, y = _roots("p", p), _roots("q", q)
        chord = y - x
        xp, square = namespace(x), dot(chord, chord)
        angle = 2 * xp.asin(sqrt(square) / 2)
        scale = 2 / ratio(xp.sin, angle**2)
        return combination(scale, chord, scale * square / 2, x)

    return in_blocks(formula, *operands(1, p=p, q=q))


def exp(p: Array, v: Array) -> Array:
    """The frame reached from ``p`` along the tangent vector ``v``.

    A step past an empty bin is folded back, and then `log` does not undo it.
    """

    def formula(p: Array, v: Array) -> Array:
        if not namespace(v).isfinite(dot(v, v)).all():
            raise InputError("v holds NaN or infinity")
        return _squared(_turn(_roots("p", p), v / 2))

    return in_blocks(formula, *operands(1, p=p, v=v))


@at_full_precision
def karcher_mean(frames: Array, weights: Array | None = None) -> Array:
    """The frame with the least weighted sum of squared Fisher-Rao distances to the others.

    Parameters
    ----------
    frames : array of shape (..., n_frames, n_bins)
    weights : array of shape (..., n_frames), optional
        Non-negative, and equal by default. Weights of 0 can pad a batch of unequal sets.

    Returns
    -------
    array of shape (..., n_bins)
    """
    roots = root(*operands(2, frames=frames), name="frames")
    xp, share = namespace(roots), mean_weights(weights, roots, 1)
    below_one = 1 - float(xp.finfo(roots.dtype).eps)

    def survey(mean: Array) -> tuple[Array, Array]:
        # Only the ratio of an angle to its sine is needed, and for that the cosine is exact enough.
        cosines = dot(roots, mean[..., None, :]).mT
        angles = xp.acos(clip(cosines, high=below_one))
        stretched = share * angles / xp.sin(angles)
        curvature = dot(stretched, cosines)[..., 0]
        return 2 * ((stretched @ roots)[..., 0, :] - curvature * mean), curvature

    start = _unit((share @ roots)[..., 0, :])
    return _squared(
        descend(start, survey, lambda x, v: _unit(xp.abs(_turn(x, v / 2))), tolerance=1e-12, max_steps=100)
    )


def pool(frames: Array, method: str = "arithmetic") -> Array:
    """Reduce a curve to one frame, which discards the order of its frames.

    Parameters
    ----------
    frames : array of shape (..., n_frames, n_bins)
    method : {"arithmetic", "karcher"}, default="arithmetic"
    """
    if choice("method", method, ("arithmetic", "karcher")) == "karcher":
        return karcher_mean(frames)
    return normalise(*operands(2, frames=frames), name="frames").mean(-2)


def _frames(name: str, x: Array) -> Array:
    xp = namespace(x)
    if not x.min() >= 0:
        cause = "NaN" if xp.isnan(x).any() else "negative values: give power or counts, not decibels"
        raise InputError(f"{name} holds {cause}")
    with np.errstate(over="ignore"):
        total = dot(x, xp.ones(x.shape[-1], dtype=x.dtype, device=x.device))
    ordinary = (total > 1e-15) & (total < 1e15)
    if ordinary.all():
        return x / total
    peak = xp.max(x, axis=-1, keepdims=True)
    if not xp.isfinite(peak).all():
        raise InputError(f"{name} holds infinity")
    # Ordinary frames are divided by 1, so that their bits do not depend on the company they keep.
    x = xp.where(peak > 0, x / xp.where(ordinary | (peak == 0), 1.0, peak), 1.0)
    return x / xp.where(ordinary, total, xp.sum(x, axis=-1, keepdims=True))


def _roots(name: str, x: Array) -> Array:
    return sqrt(_frames(name, x))


def _unit(x: Array) -> Array:
    return x / dot(x, x) ** 0.5


def _squared(x: Array) -> Array:
    return x * x / dot(x, x)


def _turn(x: Array, v: Array) -> Array:
    """Follow a great circle from the unit vector ``x``, through the angle ``|v|``."""
    xp, square = namespace(x), dot(v, v)
    return xp.cos(sqrt(square)) * x + ratio(xp.sin, square) * v


def _fisher_rao(x: Array, y: Array) -> Array:
    # The arc cosine of the overlap would lose half the digits of a small distance.
    return arc(norm(x - y))


def _chi2(p: Array, q: Array) -> Array:
    gap, total = p - q, p + q
    return dot(gap, gap / (total + (total == 0)))[..., 0] / 2


def _wasserstein(p: Array, q: Array) -> Array:
    return abs((p - q)[..., :-1].cumsum(-1)).sum(-1)


_GROUNDS: dict[str, tuple[Callable[[str, Array], Array], Callable[[Array, Array], Array]]] = {
    "fisher_rao": (_roots, _fisher_rao),
    "chi2": (_frames, _chi2),
    "root_chi2": (_frames, lambda p, q: sqrt(_chi2(p, q))),
    "hellinger": (_roots, lambda x, y: norm(x - y) / math.sqrt(2)),
    "wasserstein": (_frames, _wasserstein),
}
GROUNDS = tuple(_GROUNDS)
