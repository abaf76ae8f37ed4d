"""Sets of points as rows of bits."""

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from arcwise.compute.jit import inlined
from arcwise.compute.lanes import BYTES, aligned_zeros


def empty_graph(n_points: int) -> np.ndarray:
    """One row of bits for each point, padded to whole vectors."""
    return aligned_zeros((n_points, -(-n_points // (8 * BYTES)) * BYTES // 8), np.int64)


@inlined
def lowest_bit(word: int) -> int:
    return trailing_zeros(word)


@inlined
def lower_half(graph: np.ndarray, a: int, word: int) -> int:
    """A word of a point's row, without the points from itself on, so that each edge is met once."""
    return graph[a, word] & (-1 if word < a >> 6 else (1 << (a & 63)) - 1)


@inlined
def joined(graph: np.ndarray, a: int, b: int) -> bool:
    return graph[a, b >> 6] >> (b & 63) & 1 == 1


@inlined
def flip(graph: np.ndarray, a: int, b: int) -> None:
    """Add or remove an edge, at both its ends."""
    graph[a, b >> 6] ^= 1 << (b & 63)
    graph[b, a >> 6] ^= 1 << (a & 63)
