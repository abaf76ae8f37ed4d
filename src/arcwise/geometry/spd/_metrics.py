"""Distances, geodesics and means under the two metrics."""

from collections.abc import Hashable, Iterable

import numpy as np

from arcwise.compute.arrays import (
    Array,
    at_full_precision,
    fractions,
    in_blocks,
    namespace,
    norm,
    operands,
    ratio,
    stacks,
)
from arcwise.compute.checks import choice
from arcwise.compute.pairs import euclidean_pairs
from arcwise.compute.threads import count_workers, thread_imap
from arcwise.errors import InputError
from arcwise.geometry._descent import descend, mean_weights
from arcwise.geometry.spd._algebra import (
    checked,
    cholesky,
    exponential,
    log_between,
    log_ratios,
    over_matrices,
    symmetrised,
)
from arcwise.geometry.spd._logarithms import from_vectors, to_vectors

METRICS = ("log_euclidean", "affine_invariant")


@at_full_precision
def distance(a: Array, b: Array, metric: str = "log_euclidean") -> Array:
    """How far apart positive definite matrices are.

    Parameters
    ----------
    a, b : arrays of shape (..., n, n)
        Leading axes broadcast, and each matrix is still decomposed only once.
    metric : {"log_euclidean", "affine_invariant"}, default="log_euclidean"
        The first is ``|log(a) - log(b)|``. The second is never smaller, and is unchanged when the channels
        of both are mixed alike.

    Returns
    -------
    array of shape (...)

    Examples
    --------
    >>> print(distance([[2, 1], [1, 2]], [[4, 0], [0, 1]]).round(4))
    1.2672
    """
    a, b = operands(2, a=a, b=b)
    if _is_flat(metric):
        return in_blocks(lambda x, y: norm(x - y), to_vectors("a", a), to_vectors("b", b))
    if a.shape == b.shape:
        return over_matrices(lambda a, b: _affine_distance(*_factors("a", a), *_factors("b", b)), a, b)
    return over_matrices(_affine_distance, *_factors("a", a), *_factors("b", b))


@at_full_precision
def pairwise(
    matrices: Array, others: Array | None = None, *, metric: str = "log_euclidean", n_jobs: int | None = None
) -> Array:
    """The distance between every two matrices.

    Parameters
    ----------
    matrices : array of shape (n_matrices, n, n)
    others : array of shape (n_others, n, n), optional
        By default the matrices themselves; the result is then symmetric, with a diagonal of 0.
    metric : {"log_euclidean", "affine_invariant"}, default="log_euclidean"
    n_jobs : int, optional
        Threads for the affine-invariant metric; by default, one a core.

    Returns
    -------
    array of shape (n_matrices, n_others)
    """
    among_themselves, workers = others is None, count_workers(n_jobs)
    a, b = stacks(2, matrices=matrices, others=matrices if among_themselves else others)
    if _is_flat(metric):
        vectors = to_vectors("matrices", a)
        return euclidean_pairs(vectors, vectors if among_themselves else to_vectors("others", b))
    left = _factors("matrices", a)
    right = left if among_themselves else _factors("others", b)
    xp = namespace(a)
    table = xp.zeros((len(a), len(b)), dtype=a.dtype, device=a.device)

    def measure(row: int) -> Array:
        start = row + 1 if among_themselves else 0
        return over_matrices(
            _affine_distance, *(part[row] for part in left), *(part[start:] for part in right)
        )

    # torch keeps its gradient mode by thread, and a small table is done before a pool has started.
    workers = workers if xp is np and len(a) * b.size > 2**19 else 1
    for row, distances in enumerate(thread_imap(measure, range(len(a) - among_themselves), workers)):
        table[row, -len(distances) :] = distances
        if among_themselves:
            table[row + 1 :, row] = distances
    return table


@at_full_precision
def geodesic(a: Array, b: Array, t: Array, metric: str = "log_euclidean") -> Array:
    """The matrix a fraction ``t`` of the way from ``a`` to ``b``.

    ``t`` may be an array, which broadcasts against the leading axes. Outside [0, 1] it extrapolates.
    """
    a, b = operands(2, a=a, b=b)
    t = fractions(t, 2, a, b)
    if _is_flat(metric):
        return from_vectors("t", (1 - t[..., 0]) * to_vectors("a", a) + t[..., 0] * to_vectors("b", b))

    def follow(factor: Array, direction: Array, t: Array) -> Array:
        return symmetrised(factor @ exponential("t", symmetrised(t * direction)) @ factor.mT)

    factor, inverse = _factors("a", a)
    direction = over_matrices(lambda *factors: log_between(*factors)[0], factor, inverse, *_factors("b", b))
    return over_matrices(follow, factor, direction, t)


@at_full_precision
def mean(matrices: Array, weights: Array | None = None, *, metric: str = "log_euclidean") -> Array:
    """The matrix with the least weighted sum of squared distances to the others.

    Its determinant is the geometric mean of theirs, where that of the arithmetic mean swells.

    Parameters
    ----------
    matrices : array of shape (..., n_matrices, n, n)
    weights : array of shape (..., n_matrices), optional
        Non-negative, and equal by default.
    metric : {"log_euclidean", "affine_invariant"}, default="log_euclidean"

    Returns
    -------
    array of shape (..., n, n)
    """
    flat, (matrices,) = _is_flat(metric), operands(3, matrices=matrices)
    xp, share = namespace(matrices), mean_weights(weights, matrices, 2)
    start = from_vectors("matrices", (share @ to_vectors("matrices", matrices))[..., 0, :])
    if flat:
        return start
    side, (factors, inverses) = matrices.shape[-1], _factors("matrices", matrices)

    def square(vector: Array) -> Array:
        return vector.reshape(*vector.shape[:-1], side, side)

    def direction_and_curvature(*factors: Array) -> Array:
        direction, ranges = log_between(*factors)
        return xp.concat([_flattened(direction), 1 / ratio(xp.tanh, (ranges / 2) ** 2)], axis=-1)

    def survey(frame: Array) -> tuple[Array, Array]:
        frame = square(frame)[..., None, :, :]
        total = share @ over_matrices(direction_and_curvature, frame, xp.linalg.inv(frame), factors, inverses)
        return total[..., 0, :-1], total[..., 0, -1:]

    def move(frame: Array, step: Array) -> Array:
        return _flattened(square(frame) @ exponential("matrices", symmetrised(square(step)) / 2))

    # The mean is F F'. Moving F, and not the mean, carries its axes along, so that pulls can be compared.
    frame = square(
        descend(_flattened(cholesky("matrices", start)[0]), survey, move, tolerance=1e-10, max_steps=200)
    )
    return symmetrised(frame @ frame.mT)


def fingerprints(
    matrices: Array, labels: Iterable[Hashable], *, metric: str = "log_euclidean"
) -> dict[Hashable, Array]:
    """The `mean` of each class, by label in order of first appearance.

    The distance to a class's fingerprint says how typical a sample is, and the nearest one classifies it.
    """
    (matrices,) = operands(3, matrices=matrices)
    labels = list(labels.tolist() if hasattr(labels, "tolist") else labels)
    if matrices.shape[:-2] != (len(labels),):
        raise InputError(f"labels has {len(labels)} entries, but matrices has shape {tuple(matrices.shape)}")
    members: dict[Hashable, list[int]] = {}
    for index, label in enumerate(labels):
        members.setdefault(label, []).append(index)
    return {label: mean(matrices[indices], metric=metric) for label, indices in members.items()}


def _is_flat(metric: str) -> bool:
    return choice("metric", metric, METRICS) == "log_euclidean"


def _flattened(matrices: Array) -> Array:
    return matrices.reshape(*matrices.shape[:-2], -1)


def _factors(name: str, matrices: Array) -> tuple[Array, Array]:
    return cholesky(name, checked(name, matrices))


def _affine_distance(*factors: Array) -> Array:
    return norm(log_ratios(*factors))
