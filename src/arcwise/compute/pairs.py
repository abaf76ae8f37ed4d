"""Euclidean distances between all rows, formed from differences.

A matrix product is no quicker on SIMD lanes, and it loses small distances, exact zeros and symmetry.
"""

import numpy as np

from arcwise.compute.arrays import Array, namespace
from arcwise.compute.jit import inlined, kernel
from arcwise.compute.lanes import DOUBLE_LANES, Lanes, aligned_zeros, broadcast, fma, load, splat, sqrt, store

_ROWS = 4
_COLUMNS = 2 * DOUBLE_LANES


def euclidean_pairs(x: Array, y: Array) -> Array:
    """The distance from each row of ``x`` to each row of ``y``. Any leading axes must be equal."""
    xp = namespace(x)
    if xp is not np:
        return xp.cdist(x, y, compute_mode="donot_use_mm_for_euclid_dist")
    if x.ndim > 2:
        return np.stack([euclidean_pairs(*sides) for sides in zip(x, y)])
    distances = np.empty((len(x), len(y)))
    pack, tile = aligned_zeros((x.shape[1], _COLUMNS), np.float64), np.empty((_ROWS, _COLUMNS))
    x, y = (np.require(side, np.float64, ["C", "W"]) for side in (x, y))  # One kind, so one compilation.
    _fill(x, y, pack, tile, distances)
    return distances


@inlined
def _add_squares(sums: tuple[Lanes, Lanes], x: Lanes, left: Lanes, right: Lanes) -> tuple[Lanes, Lanes]:
    return fma(x - left, x - left, sums[0]), fma(x - right, x - right, sums[1])


@inlined
def _store_roots(target: np.ndarray, offset: int, sums: tuple[Lanes, Lanes]) -> None:
    store(target, offset, sqrt(sums[0]))
    store(target, offset + DOUBLE_LANES, sqrt(sums[1]))


@kernel
def _fill(x: np.ndarray, y: np.ndarray, pack: np.ndarray, tile: np.ndarray, distances: np.ndarray) -> None:
    """Sixteen rows of ``y`` lie across the lanes, and each load of them serves four rows of ``x``."""
    (n_rows, dim), n_columns = x.shape, len(y)
    last = n_rows - 1
    for column in range(0, n_columns, _COLUMNS):
        width = min(_COLUMNS, n_columns - column)
        for j in range(width):
            for k in range(dim):
                pack[k, j] = y[column + j, k]
        for row in range(0, n_rows, _ROWS):
            a = b = c = d = (splat(0.0), splat(0.0))
            for k in range(dim):
                left, right = load(pack, k * _COLUMNS), load(pack, k * _COLUMNS + DOUBLE_LANES)
                a = _add_squares(a, broadcast(x, row * dim + k), left, right)
                b = _add_squares(b, broadcast(x, min(row + 1, last) * dim + k), left, right)
                c = _add_squares(c, broadcast(x, min(row + 2, last) * dim + k), left, right)
                d = _add_squares(d, broadcast(x, min(row + 3, last) * dim + k), left, right)
            height = min(_ROWS, n_rows - row)
            whole = width == _COLUMNS and height == _ROWS
            target, start, stride = (
                (distances, row * n_columns + column, n_columns) if whole else (tile, 0, _COLUMNS)
            )
            _store_roots(target, start, a)
            _store_roots(target, start + stride, b)
            _store_roots(target, start + 2 * stride, c)
            _store_roots(target, start + 3 * stride, d)
            if not whole:
                for i in range(height):
                    for j in range(width):
                        distances[row + i, column + j] = tile[i, j]
