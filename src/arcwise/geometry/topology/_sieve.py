"""Find the edges of a slice that could touch a loop, before any is sorted.

Late in a filtration a few loops live among outliers, while nearly all new edges fall in the solid middle of
the cloud. Those can be added afterwards, in any order.
"""

import numpy as np

from arcwise.compute.jit import inlined, kernel
from arcwise.compute.lanes import DOUBLE_LANES, lane_bits, load
from arcwise.geometry.topology._bits import flip, lower_half, lowest_bit


def sieve(before: np.ndarray, after: np.ndarray, marked: np.ndarray) -> np.ndarray:
    """The new edges that might be marked, or that share a triangle with an edge that is or might be."""
    new, needed = after ^ before, np.zeros_like(before)
    _mark_doubtful(before ^ marked, new, np.empty(new.shape[1], np.int64), needed)
    _mark_beside(marked | needed, after, new, needed)
    return needed


@inlined
def _first_shared(first: np.ndarray, a: int, second: np.ndarray, b: int) -> int:
    """A point in both row ``a`` of one graph and row ``b`` of another, or -1."""
    words = first.shape[1]
    for at in range(0, words, DOUBLE_LANES):
        found = lane_bits(load(first, a * words + at) & load(second, b * words + at))
        if found:
            word = at + lowest_bit(found)
            return 64 * word + lowest_bit(first[a, word] & second[b, word])
    return -1


@kernel
def _mark_doubtful(unmarked: np.ndarray, new: np.ndarray, pending: np.ndarray, doubtful: np.ndarray) -> None:
    """An edge will be unmarked if two unmarked ones already span it. One apex vouches for many at once."""
    for a in range(len(new)):
        words = (a >> 6) + 1
        for word in range(words):
            pending[word] = lower_half(new, a, word)
        for word in range(words):
            while pending[word]:
                b = 64 * word + lowest_bit(pending[word])
                apex = _first_shared(unmarked, a, unmarked, b)
                if apex < 0:
                    pending[word] &= pending[word] - 1
                    flip(doubtful, a, b)
                else:
                    for rest in range(word, words):
                        pending[rest] &= ~unmarked[apex, rest]


@kernel
def _mark_beside(suspects: np.ndarray, after: np.ndarray, new: np.ndarray, needed: np.ndarray) -> None:
    for a in range(len(new)):
        if _first_shared(suspects, a, suspects, a) < 0:
            continue
        for word in range(new.shape[1]):
            bits = new[a, word] & ~needed[a, word]
            while bits:
                b, bits = 64 * word + lowest_bit(bits), bits & bits - 1
                if _first_shared(suspects, a, after, b) >= 0:
                    flip(needed, a, b)
