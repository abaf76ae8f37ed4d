"""The logarithm, which lays the cone of positive definite matrices out flat, and the way back."""

import math
from functools import lru_cache

import numpy as np

from arcwise.compute.arrays import Array, at_full_precision, like, namespace, operands
from arcwise.compute.checks import number
from arcwise.errors import InputError
from arcwise.geometry.spd._algebra import checked, exponential, logarithm, over_matrices, symmetrised


@at_full_precision
def log(matrices: Array, *, floor: float | None = None) -> Array:
    """The matrix logarithm.

    Parameters
    ----------
    matrices : array of shape (..., n, n)
        Symmetric and positive definite.
    floor : float, optional
        Raise smaller eigenvalues to this, where one of 0 or less would be refused. For a `band_covariance`,
        give its ``eps``.
    """
    floor = floor if floor is None else number("floor", floor, above=0)
    return over_matrices(
        lambda part: symmetrised(logarithm("matrices", checked("matrices", part), floor)[0]),
        *operands(2, matrices=matrices),
    )


@at_full_precision
def exp(matrices: Array) -> Array:
    """The matrix exponential of symmetric matrices of shape (..., n, n), which undoes `log`."""
    return over_matrices(
        lambda part: exponential("matrices", checked("matrices", part)), *operands(2, matrices=matrices)
    )


@at_full_precision
def vectorise(matrices: Array, *, floor: float | None = None) -> Array:
    """Vectors whose Euclidean distances are the log-Euclidean distances of the matrices.

    Each is the upper triangle of the logarithm, row by row, with entries off the diagonal times ``sqrt(2)``.

    Parameters
    ----------
    matrices : array of shape (..., n, n)
    floor : float, optional
        As in `log`.

    Returns
    -------
    array of shape (..., n * (n + 1) // 2)
    """
    floor = floor if floor is None else number("floor", floor, above=0)
    return to_vectors("matrices", operands(2, matrices=matrices)[0], floor)


@at_full_precision
def unvectorise(vectors: Array) -> Array:
    """The matrices that `vectorise` turns into these vectors."""
    (vectors,) = operands(1, vectors=vectors)
    side = math.isqrt(2 * vectors.shape[-1])
    if side * (side + 1) != 2 * vectors.shape[-1]:
        raise InputError(f"vectors must have a length of n (n + 1) / 2, not {vectors.shape[-1]}")
    if not namespace(vectors).isfinite(vectors).all():
        raise InputError("vectors holds NaN or infinity")
    return from_vectors("vectors", vectors)


def to_vectors(name: str, matrices: Array, floor: float | None = None) -> Array:
    def formula(part: Array) -> Array:
        logs = logarithm(name, checked(name, part), floor)[0]
        upper, _, stretch = _triangle(part.shape[-1])
        return _take(logs.reshape(*logs.shape[:-2], -1), upper) * like(logs, stretch)

    return over_matrices(formula, matrices)


def from_vectors(name: str, vectors: Array) -> Array:
    side = math.isqrt(2 * vectors.shape[-1])
    _, places, stretch = _triangle(side)
    logs = _take(vectors / like(vectors, stretch), places)
    return over_matrices(lambda part: exponential(name, part), logs)


def _take(vectors: Array, indices: np.ndarray) -> Array:
    # Indexing an array would put the batch innermost in memory, and later sums would depend on its size.
    return vectors.take(indices, axis=-1) if isinstance(vectors, np.ndarray) else vectors[..., indices]


@lru_cache(maxsize=8)
def _triangle(side: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each coordinate's place in a flat matrix, each entry's place in the vector, and the factors."""
    rows, columns = np.triu_indices(side)
    places = np.empty((side, side), np.intp)
    places[rows, columns] = places[columns, rows] = np.arange(len(rows))
    return rows * side + columns, places, np.where(rows == columns, 1, math.sqrt(2))
