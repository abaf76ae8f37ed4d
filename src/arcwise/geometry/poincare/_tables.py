"""Distances between all pairs of points, and the scores that networks make of them."""

import math

import numpy as np

from arcwise.compute.arrays import Array, in_blocks, like, namespace, operands, stacks
from arcwise.compute.checks import MAX_ITEMS, number, within_limit
from arcwise.compute.pairs import euclidean_pairs
from arcwise.errors import InputError
from arcwise.geometry.poincare._ball import curvature, exp0, room


def pairwise(points: Array, others: Array | None = None, c: float = 1.0) -> Array:
    """The hyperbolic distance between every two points.

    Parameters
    ----------
    points : array of shape (n_points, dim)
    others : array of shape (n_others, dim), optional
        By default the points themselves; the result is then symmetric, with a diagonal of 0.
    c : float, default=1.0

    Returns
    -------
    array of shape (n_points, n_others)
    """
    x, y = stacks(1, points=points, others=points if others is None else others)
    return _table(x, y, ("points", "others"), curvature(c))


def prototype_logits(x: Array, tangents: Array, log_scales: Array, c: float = 1.0) -> Array:
    """Score points by their nearness to each class's prototype: ``-exp(s) * distance(x, exp0(t))``.

    Parameters
    ----------
    x : array of shape (..., dim)
        Points in the ball.
    tangents : array of shape (n_classes, dim)
        The prototypes, as unconstrained vectors at the origin.
    log_scales : array of shape (n_classes,)
    c : float, default=1.0

    Returns
    -------
    array of shape (..., n_classes)
        Their softmax is the probability of each class.
    """
    (x,) = operands(1, x=x)
    points, tangents = stacks(1, x=x.reshape(-1, x.shape[-1]), tangents=tangents)
    xp, log_scales = namespace(points), like(points, log_scales, "log_scales")
    if log_scales.shape != tangents.shape[:1] or not xp.isfinite(log_scales).all():
        raise InputError(f"log_scales must hold one finite number for each of the {len(tangents)} classes")
    if not xp.isfinite(tangents).all():
        raise InputError("tangents holds NaN or infinity")
    distances = _table(points, exp0(tangents, c), ("x", "tangents"), c)
    return (-xp.exp(log_scales) * distances).reshape(*x.shape[:-1], -1)


def attention_bias(points: Array, beta: float = 1.0, c: float = 1.0, *, known: Array | None = None) -> Array:
    """What to add to attention scores, before the softmax, so that related tokens attend to each other.

    Parameters
    ----------
    points : array of shape (..., n_tokens, dim)
        Each token's place in the ball.
    beta : float, default=1.0
        The bias is ``-beta`` times the distance.
    c : float, default=1.0
    known : boolean array of shape (..., n_tokens), optional
        False for a token with no embedding. Its point is ignored, and its row and column are 0.

    Returns
    -------
    array of shape (..., n_tokens, n_tokens)
    """
    beta, c, (points,) = number("beta", beta, minimum=0), curvature(c), operands(2, points=points)
    pairs = math.prod(points.shape[:-1]) * points.shape[-2]
    within_limit("points", pairs, MAX_ITEMS**2, "pairs", "use shorter sequences or fewer of them")
    known = like(points, np.ones(points.shape[:-1]) if known is None else known, "known")
    if known.shape != points.shape[:-1]:
        raise InputError(f"known must have shape {tuple(points.shape[:-1])}, not {tuple(known.shape)}")
    xp, known = namespace(points), known[..., None] != 0
    points = xp.where(known, points, 0.0)
    return xp.where(known & known.mT, 0 - beta * _table(points, points, ("points", "points"), c), 0.0)


def _table(x: Array, y: Array, names: tuple[str, str], c: float) -> Array:
    rows, columns = ((math.sqrt(c) / room(name, side, c)) ** 0.5 for name, side in zip(names, (x, y)))

    def formula(gaps: Array, rows: Array, columns: Array) -> Array:
        return namespace(gaps).asinh(gaps * (rows * columns)) * (2 / math.sqrt(c))

    gaps = euclidean_pairs(x, y)
    return in_blocks(formula, gaps, rows, columns.mT, spare=gaps)
