"""Eigenvectors and Cholesky factors of many small matrices at once.

LAPACK spends most of its time on a small matrix waiting for one square root or division after another. Here:

- Each of 8 SIMD lanes holds its own matrix, so the waiting is shared.
- Householder reflections make the matrices tridiagonal, and implicit QL sweeps make them diagonal.
- In a sweep each lane works on its own block, so a slow lane does not hold the others at one eigenvalue.
- Outside its block a lane rotates by exactly nothing: its bits do not depend on its neighbours.

In a work array, the vector of entry ``(i, j)`` starts at ``(i * n + j) * W``.
"""

import math

import numpy as np

from arcwise.compute.jit import inlined, kernel
from arcwise.compute.lanes import DOUBLE_LANES as W
from arcwise.compute.lanes import (
    absolute,
    aligned_zeros,
    fma,
    load,
    maximum,
    splat,
    sqrt,
    store,
    transpose,
    where,
)

_VECTOR_STARTS = W * np.arange(W, dtype=np.intp)
_EPSILON = 2.0**-53
_TINY_SQUARE = 1e-280
_MAX_SWEEPS = 30  # For each eigenvalue, as in LAPACK; two are usual.


def eigen(matrices: np.ndarray, *, vectors: bool) -> tuple[np.ndarray, np.ndarray]:
    """Eigenvalues, in no order, and eigenvectors as rows (or no rows). Reads the lower triangles."""
    stack, n = _stack(matrices), matrices.shape[-1]
    values, rows = np.empty((len(stack), n)), np.empty((len(stack), n * n * vectors))
    if not _eigen(stack, values, rows, _work_array(n)):
        raise np.linalg.LinAlgError("the eigenvalues did not converge")
    return values.reshape(matrices.shape[:-1]), rows.reshape(*matrices.shape[:-2], n * vectors, n)


def cholesky(matrices: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Lower factors and their inverses. A matrix that is not positive definite ends in NaN or infinity."""
    stack, n = _stack(matrices), matrices.shape[-1]
    factors, inverses = np.empty(stack.shape), np.empty(stack.shape)
    _cholesky(stack, n, factors, inverses, _work_array(n))
    return factors.reshape(matrices.shape), inverses.reshape(matrices.shape)


def _stack(matrices: np.ndarray) -> np.ndarray:
    return np.require(matrices, requirements=["C", "W"]).reshape(-1, matrices.shape[-1] ** 2)


def _work_array(n: int) -> np.ndarray:
    """A matrix, its diagonal and subdiagonal, its scale, and spare room."""
    return aligned_zeros(((n * n + 2 * n + 1 + max(n, W)) * W,), np.float64)


@inlined
def _gather(stack: np.ndarray, first: int, a: np.ndarray) -> None:
    """Put eight matrices into the lanes. Spare lanes repeat the last matrix."""
    size, starts = stack.shape[1], np.empty(W, np.intp)
    for lane in range(W):
        starts[lane] = min(first + lane, len(stack) - 1) * size
    for k in range(0, size - size % W, W):
        transpose(stack, starts, k, a, k * W)
    for k in range(size - size % W, size):
        for lane in range(W):
            a[k * W + lane] = stack[min(first + lane, len(stack) - 1), k]


@inlined
def _scatter(a: np.ndarray, source: int, stack: np.ndarray, first: int) -> None:
    """Take each lane's numbers out, by way of a square of spare room at the end of the work array."""
    size, spare, count = stack.shape[1], len(a) - W * W, min(W, len(stack) - first)
    for k in range(0, size - size % W, W):
        transpose(a, _VECTOR_STARTS, source + k * W, a, spare)
        for lane in range(count):
            store(stack, (first + lane) * size + k, load(a, spare + lane * W))
    for k in range(size - size % W, size):
        for lane in range(count):
            stack[first + lane, k] = a[source + k * W + lane]


@inlined
def _rescale(a: np.ndarray, n: int, scales: int) -> None:
    """Bring the largest entry near 1, exactly, so that squares neither overflow nor vanish."""
    peak = splat(1e-300)
    for i in range(n):
        for j in range(i + 1):
            peak = maximum(peak, absolute(load(a, (i * n + j) * W)))
    store(a, scales, peak)
    for lane in range(W):
        a[scales + lane] = math.ldexp(1.0, -math.frexp(a[scales + lane])[1])
    for i in range(n):
        for j in range(i + 1):
            store(a, (i * n + j) * W, load(a, (i * n + j) * W) * load(a, scales))


@inlined
def _tridiagonalise(a: np.ndarray, n: int, d: int, e: int, p: int) -> None:
    """Leave the diagonal at ``d``, the subdiagonal at ``e``, and in row i the u of reflection I - u u'."""
    for i in range(n - 1, 0, -1):
        u, end = i * n * W, (i - 1) * W
        tail, last = splat(0.0), load(a, u + end)
        for k in range(0, end, W):
            tail = fma(load(a, u + k), load(a, u + k), tail)
        square, needed = fma(last, last, tail), tail > _TINY_SQUARE
        image = where(last < 0.0, sqrt(square), 0.0 - sqrt(square))
        store(a, d + i * W, load(a, u + i * W))
        store(a, e + end, where(needed, image, last))
        store(a, u + end, last - image)
        scale = where(needed, 1.0 / sqrt(square - last * image), 0.0)
        for k in range(0, i * W, W):
            store(a, u + k, load(a, u + k) * scale)
        # p = A u, from the lower triangle alone.
        for j in range(0, i * W, W):
            u_j = load(a, u + j)
            total = load(a, j * n + j) * u_j
            for k in range(0, j, W):
                entry = load(a, j * n + k)
                total = fma(entry, load(a, u + k), total)
                store(a, p + k, fma(entry, u_j, load(a, p + k)))
            store(a, p + j, total)
        along = splat(0.0)
        for k in range(0, i * W, W):
            along = fma(load(a, p + k), load(a, u + k), along)
        # With p = (p'u / 2) u - p, the reflected matrix is A + u p' + p u'.
        for j in range(0, i * W, W):
            u_j = load(a, u + j)
            p_j = 0.5 * along * u_j - load(a, p + j)
            store(a, p + j, p_j)
            for k in range(0, j + W, W):
                store(a, j * n + k, fma(u_j, load(a, p + k), fma(p_j, load(a, u + k), load(a, j * n + k))))
    store(a, d, load(a, 0))
    store(a, e + (n - 1) * W, splat(0.0))


@inlined
def _multiply_reflections(a: np.ndarray, n: int) -> None:
    """Replace the stored reflections with their product, growing it from the top left corner."""
    for i in range(n):
        u = i * n * W
        for row in range(0, u, n * W):
            along = splat(0.0)
            for k in range(0, i * W, W):
                along = fma(load(a, row + k), load(a, u + k), along)
            along = 0.0 - along
            for k in range(0, i * W, W):
                store(a, row + k, fma(along, load(a, u + k), load(a, row + k)))
            store(a, row + i * W, splat(0.0))
        for k in range(0, i * W, W):
            store(a, u + k, splat(0.0))
        store(a, u + i * W, splat(1.0))


@inlined
def _sweep(a: np.ndarray, n: int, d: int, e: int, spare: int, low: int, vectors: bool) -> int:
    """One QL sweep of each lane's first block that is not yet diagonal. Returns the lowest start, or n."""
    start, stop, edge = splat(float(n)), splat(0.0), splat(n - 1.0)
    d_start, d_next, e_start = splat(0.0), splat(0.0), splat(1.0)
    d_edge = d_stop = load(a, d + (n - 1) * W)
    for i in range(n - 2, low - 1, -1):
        here, below, link = load(a, d + i * W), load(a, d + (i + 1) * W), load(a, e + i * W)
        joined = absolute(link) > _EPSILON * (absolute(here) + absolute(below) + _EPSILON)
        store(a, e + i * W, where(joined, link, 0.0))
        start, stop, d_stop = (
            where(joined, splat(float(i)), start),
            where(joined, edge, stop),
            where(joined, d_edge, d_stop),
        )
        d_start, d_next, e_start = (
            where(joined, here, d_start),
            where(joined, below, d_next),
            where(joined, link, e_start),
        )
        edge, d_edge = where(joined, edge, float(i)), where(joined, d_edge, here)
    store(a, spare, start)
    store(a, spare + W, stop)
    low, high = n, 0
    for lane in range(W):
        low, high = min(low, int(a[spare + lane])), max(high, int(a[spare + W + lane]))
    if low == n:
        return n

    # Wilkinson's shift: the eigenvalue of the block's first two rows that is nearer its first entry.
    slope = (d_next - d_start) / (2.0 * e_start)
    radius = sqrt(fma(slope, slope, 1.0))
    shifted = d_stop - d_start + e_start / where(slope < 0.0, slope - radius, slope + radius)
    sine, cosine, moved, g = splat(0.0), splat(1.0), splat(0.0), load(a, e + high * W)
    for i in range(high - 1, low - 1, -1):
        entering, link = stop == i + 1.0, load(a, e + i * W)
        g, bulge, rest = where(entering, shifted, g), where(entering, link, sine * link), cosine * link
        square = fma(g, g, bulge * bulge)
        turning = (start <= float(i)) & (stop > float(i)) & (square > _TINY_SQUARE)
        length = sqrt(square)
        inverse = length * (1.0 / square)  # The root and the division can then run side by side.
        sine, cosine = where(turning, bulge * inverse, 0.0), where(turning, g * inverse, 1.0)
        store(a, e + (i + 1) * W, where(entering, 0.0, where(turning, length, g)))
        below = load(a, d + (i + 1) * W) - moved
        mixed = fma(load(a, d + i * W) - below, sine, 2.0 * rest * cosine)
        moved, g = sine * mixed, fma(cosine, mixed, 0.0 - rest)
        store(a, d + (i + 1) * W, below + moved)
        if vectors:
            minus_sine = 0.0 - sine
            for k in range(i * n * W, (i + 1) * n * W, W):
                upper, lower = load(a, k), load(a, k + n * W)
                store(a, k, fma(minus_sine, lower, cosine * upper))
                store(a, k + n * W, fma(sine, upper, cosine * lower))
    store(a, d + low * W, load(a, d + low * W) - moved)
    store(a, e + low * W, g)
    return low


@kernel
def _eigen(stack: np.ndarray, values: np.ndarray, rows: np.ndarray, a: np.ndarray) -> bool:
    n, vectors = values.shape[1], rows.shape[1] > 0
    d, e, scales, spare = n * n * W, (n + 1) * n * W, (n + 2) * n * W, ((n + 2) * n + 1) * W
    for first in range(0, len(stack), W):
        _gather(stack, first, a)
        _rescale(a, n, scales)
        _tridiagonalise(a, n, d, e, spare)
        if vectors:
            _multiply_reflections(a, n)
        low, sweeps = int(np.intp(0)), 0  # With a literal 0, numba would compile the sweep twice.
        while low < n:
            low, sweeps = _sweep(a, n, d, e, spare, low, vectors), sweeps + 1
            if sweeps > _MAX_SWEEPS * n:
                return False
        for k in range(d, e, W):
            store(a, k, load(a, k) / load(a, scales))
        _scatter(a, d, values, first)
        _scatter(a, 0, rows, first)
    return True


@kernel
def _cholesky(stack: np.ndarray, n: int, factors: np.ndarray, inverses: np.ndarray, a: np.ndarray) -> None:
    for first in range(0, len(stack), W):
        _gather(stack, first, a)
        for j in range(0, n * W, W):
            pivot = splat(1.0)
            for i in range(j, n * W, W):
                known = splat(0.0)
                for k in range(0, j, W):
                    known = fma(load(a, i * n + k), load(a, j * n + k), known)
                rest = load(a, i * n + j) - known
                if i == j:
                    pivot = sqrt(rest)
                store(a, j * n + i, splat(0.0))
                store(a, i * n + j, rest / pivot)
        _scatter(a, 0, factors, first)
        # Each row of the inverse overwrites the factor's, from the left, using the finished rows above.
        for i in range(0, n * W, W):
            reciprocal = 1.0 / load(a, i * n + i)
            for j in range(0, i, W):
                known = splat(0.0)
                for k in range(j, i, W):
                    known = fma(load(a, i * n + k), load(a, k * n + j), known)
                store(a, i * n + j, 0.0 - known * reciprocal)
            store(a, i * n + i, reciprocal)
        _scatter(a, 0, inverses, first)
