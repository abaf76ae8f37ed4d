"""Sets of points as rows of bits, and the two steps that take lanes back to plain numbers."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import intrinsic

from arcwise.compute.jit import inlined
from arcwise.compute.lanes import BYTES, aligned_zeros


@intrinsic
def lane_bits(_: Any, vector: Any) -> Any:
    """An integer whose bit k says whether lane k of a comparison, or of a vector of integers, is set."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        mask = builder.icmp_unsigned("!=", values[0], values[0].type(None))
        return builder.zext(builder.bitcast(mask, ir.IntType(vector.count)), ir.IntType(64))

    return types.int64(vector), generate


@intrinsic
def lane_min(_: Any, vector: Any) -> Any:
    """The least of the lanes."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        (value,) = values
        while (half := value.type.count // 2) > 0:
            picks = (ir.VectorType(ir.IntType(32), half)(list(range(at, at + half))) for at in (0, half))
            low, high = (builder.shuffle_vector(value, value, pick) for pick in picks)
            value = builder.select(builder.fcmp_ordered("<", low, high), low, high)
        return builder.extract_element(value, ir.IntType(32)(0))

    return vector.element(vector), generate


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
