"""The operations of the ball.

The formulas are written in a point's *room*, ``1 - c |x|^2``, and in differences of points. Near the boundary
the textbook forms subtract numbers close to 1 from each other, and these do not.
"""

import math

from arcwise.compute.arrays import (
    Array,
    at_full_precision,
    clip,
    combination,
    dot,
    fractions,
    in_blocks,
    namespace,
    operands,
    ratio,
    sqrt,
)
from arcwise.compute.checks import number
from arcwise.errors import InputError
from arcwise.geometry._descent import descend, mean_weights


def project(x: Array, c: float = 1.0) -> Array:
    """Pull points that are too far out back to just inside the boundary.

    The margin is 1e-10 of the radius, or 1e-5 for float32 tensors.
    """
    (x,) = operands(1, x=x)
    return x * _shrinkage(curvature(c) * _square("x", x))


def conformal_factor(x: Array, c: float = 1.0) -> Array:
    """How much longer a tangent vector at ``x`` is than it looks: ``2 / (1 - c |x|^2)``."""
    return 2 / room("x", operands(1, x=x)[0], curvature(c))[..., 0]


def distance(x: Array, y: Array, c: float = 1.0) -> Array:
    """The hyperbolic distance between points.

    Parameters
    ----------
    x, y : arrays of shape (..., dim)
        Points with ``c |x|^2 < 1``. Leading axes broadcast; for all pairs, `pairwise` is quicker.
    c : float, default=1.0
        The ball has curvature ``-c`` and radius ``1 / sqrt(c)``.

    Returns
    -------
    array of shape (...)

    Examples
    --------
    >>> print(distance([0, 0], [0.5, 0]).round(4))
    1.0986
    """
    c = curvature(c)

    def formula(x: Array, y: Array) -> Array:
        rooms, gap = room("x", x, c) * room("y", y, c), x - y
        return namespace(x).asinh(sqrt(c * dot(gap, gap) / rooms))[..., 0] * (2 / math.sqrt(c))

    return in_blocks(formula, *operands(1, x=x, y=y))


def mobius_add(x: Array, y: Array, c: float = 1.0) -> Array:
    """Move ``y`` by the translation that takes the origin to ``x``. The order matters."""
    c = curvature(c)
    return in_blocks(lambda x, y: _add(x, y, room("x", x, c), room("y", y, c), c), *operands(1, x=x, y=y))


def exp0(v: Array, c: float = 1.0) -> Array:
    """The point reached from the origin along ``v``, at distance ``2 |v|``. Any vector enters the ball so."""
    (v,) = operands(1, v=v)
    return v * ratio(lambda u: clip(namespace(u).tanh(u), high=reach(u)), curvature(c) * _square("v", v))


def log0(y: Array, c: float = 1.0) -> Array:
    """The tangent vector at the origin that leads to ``y``."""
    return _log0("y", operands(1, y=y)[0], curvature(c))


def exp(x: Array, v: Array, c: float = 1.0) -> Array:
    """The point reached from ``x`` along the tangent vector ``v``."""
    c = curvature(c)
    return in_blocks(lambda x, v: _exp(x, v, room("x", x, c), c), *operands(1, x=x, v=v))


def log(x: Array, y: Array, c: float = 1.0) -> Array:
    """The tangent vector at ``x`` that leads to ``y``."""
    c = curvature(c)
    return in_blocks(lambda x, y: _log(x, y, room("x", x, c), c), *operands(1, x=x, y=y))


def geodesic(x: Array, y: Array, t: Array, c: float = 1.0) -> Array:
    """The point a fraction ``t`` of the way from ``x`` to ``y``.

    ``t`` may be an array, which broadcasts against the leading axes. Outside [0, 1] it extrapolates.
    """
    c, (x, y) = curvature(c), operands(1, x=x, y=y)

    def formula(x: Array, y: Array, t: Array) -> Array:
        # The way to y is found from whichever end is nearer, since an error in aim grows with distance.
        late, xp = t > 0.5, namespace(x)
        room_x, room_y, gap = room("x", x, c), room("y", y, c), y - x
        start = y if late.all() else xp.where(late, y, x) if late.any() else x
        room_start = xp.where(late, room_y, room_x)
        across, back, _ = _log_terms(gap, room_start, room_x * room_y, c)
        t = xp.where(late, 1 - t, t)
        step = combination(xp.where(late, -t, t) * across, gap, -t * back, start)
        return _exp(start, step, room_start, c)

    return in_blocks(formula, x, y, fractions(t, 1, x, y))


def gyration(a: Array, b: Array, v: Array, c: float = 1.0) -> Array:
    """Apply to ``v`` the rotation that turns ``mobius_add(b, a)`` into ``mobius_add(a, b)``."""
    c = curvature(c)

    def formula(a: Array, b: Array, v: Array) -> Array:
        return _gyrate(a + b, b, v, room("a", a, c), room("b", b, c), c)

    return in_blocks(formula, *operands(1, a=a, b=b, v=v))


def transport(x: Array, y: Array, v: Array, c: float = 1.0) -> Array:
    """Carry the tangent vector ``v`` from ``x`` to ``y`` along their geodesic, keeping its true length."""
    c = curvature(c)

    def formula(x: Array, y: Array, v: Array) -> Array:
        room_x, room_y = room("x", x, c), room("y", y, c)
        return _gyrate(x - y, x, v, room_y, room_x, c) * (room_y / room_x)

    return in_blocks(formula, *operands(1, x=x, y=y, v=v))


@at_full_precision
def frechet_mean(points: Array, weights: Array | None = None, c: float = 1.0) -> Array:
    """The point with the least weighted sum of squared distances to the others.

    Parameters
    ----------
    points : array of shape (..., n_points, dim)
    weights : array of shape (..., n_points), optional
        Non-negative, and equal by default.
    c : float, default=1.0

    Returns
    -------
    array of shape (..., dim)
    """
    c, (points,) = curvature(c), operands(2, points=points)
    xp, share, rooms = namespace(points), mean_weights(weights, points, 1), room("points", points, c)

    def survey(mean: Array) -> tuple[Array, Array]:
        centre = mean[..., None, :]
        own_room, gaps = room("points", centre, c), points - centre
        across, back, sinh_square = _log_terms(gaps, own_room, own_room * rooms, c)
        pull = (share * across.mT) @ gaps - (share @ back) * centre
        bounds = 1 / ratio(xp.tanh, 4 * xp.asinh(sqrt(sinh_square)) ** 2)
        return (2 / own_room * pull)[..., 0, :], (share @ bounds)[..., 0]

    def move(mean: Array, step: Array) -> Array:
        own_room = room("points", mean, c)
        return _exp(mean, own_room / 2 * step, own_room, c)

    start = exp0((share @ _log0("points", points, c))[..., 0, :], c)
    return descend(start, survey, move, tolerance=1e-10, max_steps=1000)


def curvature(c: float) -> float:
    return number("c", c, above=0)


def reach(model: Array) -> float:
    """How far out a point may be put, as a share of the radius."""
    return 1 - (1e-10 if model.dtype.itemsize == 8 else 1e-5)


def room(name: str, x: Array, c: float) -> Array:
    """``1 - c |x|^2``, with the last axis kept. NaN fails the same test as a point outside."""
    rooms = 1 - c * dot(x, x)
    if not rooms.min() > 0:
        _square(name, x)
        raise InputError(
            f"{name} must lie inside the ball of radius {c**-0.5:g}: bring it in with exp0 or project"
        )
    return rooms


def _square(name: str, v: Array) -> Array:
    squares = dot(v, v)
    if not squares.max() < math.inf:
        raise InputError(f"{name} holds NaN, infinity or numbers too large to square")
    return squares


def _shrinkage(square: Array) -> Array:
    limit = reach(square)
    return namespace(square).where(square > limit**2, limit / clip(square, 0.25) ** 0.5, 1.0)


def _add(x: Array, y: Array, room_x: Array, room_y: Array, c: float) -> Array:
    total = x + y
    square = c * dot(total, total)
    below = clip(room_x * room_y + square, 1e-35)
    point = combination(room_x / below, total, square / below, x)
    square = c * dot(point, point)
    return point if square.max() <= reach(point) ** 2 else point * _shrinkage(square)


def _exp(x: Array, v: Array, room_x: Array, c: float) -> Array:
    # The step is not projected: from near one edge of the ball it may be longer than the way to the centre.
    square = c * _square("v", v)
    stretch = ratio(namespace(x).tanh, square / room_x**2) / room_x
    return _add(x, stretch * v, room_x, clip(1 - stretch**2 * square, 0), c)


def _log0(name: str, y: Array, c: float) -> Array:
    xp, rooms = namespace(y), room(name, y, c)
    # The arc tangent of the norm would be infinite where the norm rounds to 1.
    return y * (ratio(xp.asinh, (1 - rooms) / rooms) / rooms**0.5)


def _log_terms(gap: Array, room_x: Array, rooms: Array, c: float) -> tuple[Array, Array, Array]:
    """``log(x, x + gap)`` is ``across * gap - back * x``. Also the squared sinh of half their distance."""
    square = c * dot(gap, gap)
    sinh_square = square / rooms
    scale = ratio(namespace(gap).asinh, sinh_square) * room_x / (rooms * (1 + sinh_square) ** 0.5)
    return scale * room_x, scale * square, sinh_square


def _log(x: Array, y: Array, room_x: Array, c: float) -> Array:
    rooms, gap = room_x * room("y", y, c), y - x
    across, back, _ = _log_terms(gap, room_x, rooms, c)
    return combination(across, gap, -back, x)


def _gyrate(total: Array, b: Array, v: Array, room_a: Array, room_b: Array, c: float) -> Array:
    """The gyration by ``a`` and ``b``, given ``a + b``. Negating both changes nothing."""
    square, on_total, on_b = c * dot(total, total), dot(total, v), dot(b, v)
    if not namespace(v).isfinite(on_b).all():
        raise InputError("v holds NaN or infinity")
    scale = 2 * c / (room_a * room_b + square)
    along_total = scale * (on_b * (square + room_a) - on_total * (1 - room_b))
    return v + combination(along_total, total, -scale * (on_total * room_b + on_b * square), b)
