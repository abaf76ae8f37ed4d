"""Soft-DTW: a smooth minimum over all paths.

The cells of an anti-diagonal do not depend on each other, so they fill the lanes.
"""

import numpy as np
from numpy.typing import ArrayLike

from arcwise.compute.checks import number
from arcwise.compute.jit import inlined, kernel
from arcwise.compute.lanes import DOUBLE_LANES, Lanes, load, maximum, minimum, store
from arcwise.compute.polynomials import fit_polynomial, polynomial
from arcwise.geometry.warp._dtw import Pair
from arcwise.geometry.warp._measure import as_curve

_NEGLIGIBLE = 40.0  # exp(-40) vanishes beside 1.
_HALVINGS = 5
_EXP = fit_polynomial(lambda x: np.exp(-x / 2**_HALVINGS), _NEGLIGIBLE, 12)
_LOG = fit_polynomial(lambda square: 2 * np.arctanh(np.sqrt(square)) / np.sqrt(square), 0.25, 12)


@inlined
def _decay(x: Lanes) -> Lanes:
    value = polynomial(minimum(x, _NEGLIGIBLE), _EXP)
    for _ in range(_HALVINGS):
        value = value * value
    return value


@inlined
def _soft_minimum(diagonal: Lanes, up: Lanes, left: Lanes, gamma: float) -> Lanes:
    lower, upper = minimum(up, left), maximum(up, left)
    least, sharpness = minimum(diagonal, lower), 1 / gamma
    rest = _decay((upper - least) * sharpness) + _decay((maximum(diagonal, lower) - least) * sharpness)
    ratio = rest / (rest + 2.0)  # log(1 + rest) = 2 atanh(ratio)
    return least - ratio * gamma * polynomial(ratio * ratio, _LOG)


@kernel
def _soften(table: np.ndarray, gamma: float) -> float:
    """Replace each cost by the smoothed total of the paths to its cell, and return the last."""
    n_rows, n_columns = table.shape
    size = n_rows + 2 + DOUBLE_LANES
    fronts = np.full(3 * size, np.inf)  # The latest three anti-diagonals, by row, after one cell of border.
    older, old, new = 0, size, 2 * size
    fronts[older] = 0.0
    for front in range(n_rows + n_columns - 1):
        top, stop = max(0, front - n_columns + 1), min(n_rows, front + 1)
        for i in range(top, stop):
            fronts[np.uintp(new + 1 + i)] = table[np.uintp(i), np.uintp(front - i)]
        for i in range(top, stop, DOUBLE_LANES):
            before = _soft_minimum(
                load(fronts, older + i), load(fronts, old + i), load(fronts, old + 1 + i), gamma
            )
            store(fronts, new + 1 + i, load(fronts, new + 1 + i) + before)
        for i in range(top, stop):
            table[np.uintp(i), np.uintp(front - i)] = fronts[np.uintp(new + 1 + i)]
        fronts[new + top] = fronts[new + 1 + stop] = np.inf
        older, old, new = old, new, older
    return table[-1, -1]


def _checked(gamma: float) -> float:
    return number("gamma", gamma, minimum=1e-300)


def soft_dtw(
    a: ArrayLike, b: ArrayLike | None = None, *, gamma: float = 0.1, ground: str = "fisher_rao"
) -> float:
    """The total cost under a smooth minimum over all paths.

    It is not divided by a length and can be negative. To compare curves, use `soft_divergence`.

    Parameters
    ----------
    a, b : arrays of shape (n_frames, n_bins)
        Without ``b``, ``a`` is a matrix of costs.
    gamma : float, default=0.1
        The smoothing, in units of cost. As it falls, the result tends to the total of `align`.
    ground : str, default="fisher_rao"
        As for `distance`.
    """
    return _soften(Pair.of(a, b, {"ground": ground}).costs(), _checked(gamma))


def soft_divergence(a: ArrayLike, b: ArrayLike, *, gamma: float = 0.1, ground: str = "fisher_rao") -> float:
    """`soft_dtw` less the mean of each curve's value against itself. It is 0 for equal curves."""
    a, b = as_curve("a", a), as_curve("b", b)
    across, within_a, within_b = (
        soft_dtw(*pair, gamma=gamma, ground=ground) for pair in ((a, b), (a, a), (b, b))
    )
    return across - (within_a + within_b) / 2


def soft_alignment(
    a: ArrayLike, b: ArrayLike | None = None, *, gamma: float = 0.1, ground: str = "fisher_rao"
) -> np.ndarray:
    """How likely a path is to pass through each cell, which is the gradient of `soft_dtw` in the costs.

    Returns
    -------
    ndarray of shape (n_frames of a, n_frames of b)
    """
    gamma, costs = _checked(gamma), Pair.of(a, b, {"ground": ground}).costs(bytes_a_cell=24)
    forward, backward = costs.copy(), costs[::-1, ::-1].copy()
    _soften(backward, gamma)
    costs += _soften(forward, gamma)
    costs -= forward
    costs -= backward[::-1, ::-1]
    costs /= gamma
    return np.exp(costs.clip(-700, 0, out=costs), out=costs)
