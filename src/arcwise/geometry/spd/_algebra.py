"""Functions of symmetric matrices. This is where arrays go to the SIMD kernels, and tensors to torch."""

from collections.abc import Callable

import numpy as np

from arcwise.compute.arrays import Array, clip, in_blocks, like, namespace, to_numpy
from arcwise.compute.checks import within_limit
from arcwise.errors import InputError
from arcwise.geometry.spd import _kernels

MAX_SIDE = 4096
_MAX_SIDE_ON_LANES = 64  # Beyond this, eight matrices crowd the cache and LAPACK is as quick.
_MAX_SPREAD = 1e5  # A ratio of eigenvalues up to this leaves the smallest right to about 1e-11.


def over_matrices(formula: Callable[..., Array], *matrices: Array) -> Array:
    """`in_blocks` for matrices. A call costs more than one on vectors, so its blocks are larger."""
    return in_blocks(formula, *matrices, axes=2, block=2**15)


def symmetrised(matrices: Array) -> Array:
    return (matrices + matrices.mT) * 0.5


def checked(name: str, matrices: Array) -> Array:
    """Square, finite matrices with any rounding-sized asymmetry removed."""
    xp, (rows, columns) = namespace(matrices), matrices.shape[-2:]
    if rows != columns:
        raise InputError(f"{name} must hold square matrices, not {rows} by {columns}")
    within_limit(name, rows, MAX_SIDE, "rows", "use fewer bands")
    precision = xp.finfo(matrices.dtype)
    if not abs(matrices).max() < precision.max / (4 * rows):
        raise InputError(f"{name} holds NaN, infinity or numbers close to overflow")
    if xp is np and (matrices == matrices.mT).all():
        return matrices
    skew = matrices - matrices.mT
    if (skew > max(1e-8, 100 * precision.eps) * _peaks(matrices)).any():
        raise InputError(f"{name} must be symmetric")
    return matrices - 0.5 * skew


def logarithm(name: str, matrices: Array, floor: float | None = None) -> tuple[Array, Array]:
    """The matrix logarithms, symmetric up to rounding, and their eigenvalues."""
    values, rows = _eigen(matrices)
    if floor is None and not (values > 0).all():
        raise _not_positive(name)
    logs = namespace(values).log(values if floor is None else clip(values, floor))
    if namespace(matrices) is np:
        return (rows.mT * logs[..., None, :]) @ rows, logs
    from arcwise.geometry.spd._tensors import matrix_log

    return matrix_log(matrices, values, rows, floor or 0.0), logs


def exponential(name: str, matrices: Array) -> Array:
    xp, (values, rows) = namespace(matrices), _eigen(matrices)
    if not (values < np.log(xp.finfo(matrices.dtype).max / 4)).all():
        raise InputError(f"{name} is too large: the matrix exponential overflows")
    if xp is np:
        return symmetrised((rows.mT * np.exp(values)[..., None, :]) @ rows)
    from arcwise.geometry.spd._tensors import matrix_exp

    return symmetrised(matrix_exp(matrices, values, rows))


def cholesky(name: str, matrices: Array) -> tuple[Array, Array]:
    """Lower factors and their inverses."""
    xp = namespace(matrices)
    if xp is np and matrices.shape[-1] <= _MAX_SIDE_ON_LANES:
        factors, inverses = _kernels.cholesky(matrices)
        if not np.isfinite(inverses[..., -1, -1]).all():
            raise _not_positive(name)
        return factors, inverses
    try:
        factors = xp.linalg.cholesky(matrices)
    except xp.linalg.LinAlgError:
        raise _not_positive(name) from None
    return factors, xp.linalg.inv(factors)


def log_ratios(factor_a: Array, inverse_a: Array, factor_b: Array, inverse_b: Array) -> Array:
    """The logarithms of the eigenvalues of ``inv(A) B``, from the Cholesky factors of A and B."""
    xp, forward = namespace(factor_a), inverse_a @ factor_b
    if xp is not np:
        return 2 * xp.log(xp.linalg.svdvals(forward))
    logs = _log_squared_singular_values(forward)
    spread = logs[..., -1] - logs[..., 0] > np.log(_MAX_SPREAD)
    if spread.any():
        # Squaring drowns the small values, but they are the large ones of the inverse.
        large, small = logs[spread], -_log_squared_singular_values((inverse_b @ factor_a)[spread])[:, ::-1]
        logs[spread] = np.where(large > (large[:, -1:] + small[:, :1]) / 2, large, small)
    return logs


def log_between(factor_a: Array, inverse_a: Array, factor_b: Array, inverse_b: Array) -> tuple[Array, Array]:
    """The logarithm of B in the axes that make A the identity, and the range of its eigenvalues."""
    xp, side = namespace(factor_a), factor_a.shape[-1]
    forward, backward = inverse_a @ factor_b, inverse_b @ factor_a
    ahead, behind = (like(forward, to_numpy(_peaks(matrices))) for matrices in (forward, backward))
    # Eigenvalues are scaled so that a floor of 1 touches none. Where they spread too far to be found in one
    # go, it cuts them in the middle instead, and the lower half comes from the inverse.
    spread = ahead * behind > _MAX_SPREAD**0.5
    scale = xp.where(spread, behind**0.5 / ahead**0.5, 2 * side * behind)
    logs, values = logarithm("", _gram(forward * scale), floor=1.0)
    ranges = xp.max(values, axis=-1, keepdims=True) - xp.min(values, axis=-1, keepdims=True)
    logs = logs - 2 * xp.log(scale) * like(logs, np.eye(side))
    if (spread := spread[..., 0, 0]).any():
        lower, values = logarithm("", _gram((backward / scale)[spread].mT), floor=1.0)
        logs[spread] -= lower
        ranges[spread] += xp.max(values, axis=-1, keepdims=True)
    return logs, ranges


def _peaks(matrices: Array) -> Array:
    return namespace(matrices).max(abs(matrices), axis=(-2, -1), keepdims=True)


def _gram(matrices: Array) -> Array:
    # numpy's own product with a transpose is slow to fill in the second half of its result.
    return matrices @ (matrices.mT.copy() if isinstance(matrices, np.ndarray) else matrices.mT)


def _log_squared_singular_values(matrices: np.ndarray) -> np.ndarray:
    """In ascending order. The matrices are triangular."""
    scale = np.linalg.diagonal(matrices).max(axis=-1, keepdims=True)
    squares = _gram(matrices * (1 / scale[..., None]))
    on_lanes = squares.shape[-1] <= _MAX_SIDE_ON_LANES
    values = np.sort(_kernels.eigen(squares, vectors=False)[0]) if on_lanes else np.linalg.eigvalsh(squares)
    return np.log(np.maximum(values, 1e-300)) + 2 * np.log(scale)


def _eigen(matrices: Array) -> tuple[Array, Array]:
    """Eigenvalues, and eigenvectors as rows. They carry no gradient."""
    xp = namespace(matrices)
    if xp is np and matrices.shape[-1] <= _MAX_SIDE_ON_LANES:
        return _kernels.eigen(matrices, vectors=True)
    values, columns = xp.linalg.eigh(matrices if xp is np else matrices.detach())
    return values, columns.mT


def _not_positive(name: str) -> InputError:
    return InputError(f"{name} must be positive definite: add a small multiple of the identity")
