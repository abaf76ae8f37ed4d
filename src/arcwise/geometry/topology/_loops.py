"""Follow the loops of a Rips complex as its edges arrive.

An edge's *lune* is the set of points already joined to both its ends. Each edge closes a cycle, whose *class*
is a sum of loops. A triangle says that the classes of its three edges add to zero: the first in a lune fixes
the class of the new edge, and a later one that disagrees kills the youngest loop in the difference.

A class is a place in ``pool``, which holds a count and then that many loops, youngest first. Place 0 is the
class of no loops, which nearly every edge has; the rest are *marked*.
"""

from typing import Any

import numpy as np

from arcwise.compute.jit import inlined, kernel
from arcwise.compute.lanes import DOUBLE_LANES, lane_bits, load, store
from arcwise.geometry.topology._bits import empty_graph, flip, joined, lower_half, lowest_bit
from arcwise.geometry.topology._edges import Edges, ends
from arcwise.geometry.topology._sieve import sieve

_USED, _BORN, _ALIVE = range(3)  # Places in the tally.
_SIGN = -(2**31)
_NOTHING: Any = np.intp(0)  # A plain 0 would have numba compile `_add` a second time.
_SUMS = 4  # The most classes that one triangle adds to the pool.
_FIRST_ROOM = 16  # Places in the pool for each point, until more are needed.


class Loops:
    """The state of a sweep, which takes the edges in slices and grows as it needs to.

    ``openers`` is the graph of the edges that start a loop if their lune is empty.
    """

    def __init__(self, edges: Edges, openers: np.ndarray) -> None:
        n = edges.n_points
        self._edges, self._openers = edges, openers
        self.graph, self._marked, self._lune = (
            empty_graph(n),
            empty_graph(n),
            np.zeros(openers.shape[1], np.int64),
        )
        self._tally, self._pool = np.array([1, 0, 0], np.int64), np.zeros(_FIRST_ROOM * n, np.int32)
        self._fates, self._bars = np.zeros(n, np.int32), np.zeros((n, 2), np.int64)
        self._parity, self._forgotten = np.zeros(n // 64 + 1, np.int64), 0

    @property
    def alive(self) -> int:
        return int(self._tally[_ALIVE])

    def skip_to(self, level: np.float32) -> None:
        """Add every edge under a level at once. No loop may be alive, nor start among them."""
        self.graph = self._edges.below(level)
        self._marked.fill(0)
        self._forgotten = self._tally[_BORN]

    def sweep_to(self, level: np.float32) -> None:
        """Add the edges under a level, one by one if they could touch a loop."""
        classes, after = self._edges.levels.view(np.int32), self._edges.below(level)
        if self._tally[_BORN] - self.alive > self._forgotten:
            self._forgotten = self._tally[_BORN] - self.alive
            self._make_room()
            _forget_dead(self._marked, classes, self._pool, self._fates, self._parity, self._tally)
        waiting = self._edges.in_order(sieve(self.graph, after, self._marked))
        while len(waiting):
            self._make_room()
            graphs = self.graph, self._marked, self._openers, self._lune
            loops = self._pool, self._fates, self._parity, self._bars, self._tally
            waiting = waiting[_sweep(waiting, *graphs, classes, *loops) :]
        self.graph = after

    def _make_room(self) -> None:
        if self._tally[_BORN] == len(self._fates):
            self._fates, self._bars = _doubled(self._fates), _doubled(self._bars)
            self._parity = _doubled(self._parity)
        while self._tally[_USED] + _SUMS * (self.alive + 1) > len(self._pool):
            self._pool = _doubled(self._pool)

    def bars(self) -> np.ndarray:
        """The birth and death of each loop so far."""
        born = self._tally[_BORN]
        bars = self._edges.lengths(self._bars[:born].ravel()).reshape(-1, 2)
        bars[self._fates[:born] == 0, 1] = np.inf
        return bars


def _doubled(array: np.ndarray) -> np.ndarray:
    return np.concatenate([array, np.zeros_like(array)])


@kernel
def _add(p: int, q: int, pool: np.ndarray, fates: np.ndarray, parity: np.ndarray, tally: np.ndarray) -> int:
    """The sum of two classes, in loops that are alive. A dead loop's fate is the zero sum that it heads."""
    start = end = tally[_USED]
    word, lowest = 0, len(parity)
    while True:
        while p:
            for place in range(p + 1, p + 1 + pool[p]):
                parity[pool[place] >> 6] ^= 1 << (~pool[place] & 63)  # The youngest takes the lowest bit.
            word, lowest = max(word, pool[p + 1] >> 6), min(lowest, pool[p + pool[p]] >> 6)
            p, q = q, 0
        while word >= lowest and parity[word] == 0:
            word -= 1
        if word < lowest:
            break
        loop = 64 * word + 63 - lowest_bit(parity[word])
        p = fates[loop]
        if p == 0:
            parity[word] &= parity[word] - 1
            end += 1
            pool[end] = loop
    if end == start:
        return 0
    pool[start], tally[_USED] = end - start, end + 1
    return start


@inlined
def _is_stale(p: int, pool: np.ndarray, fates: np.ndarray) -> bool:
    dead = 0
    for place in range(p + 1, p + 1 + pool[p]):
        dead |= fates[pool[place]]
    return dead != 0


@kernel
def _forget_dead(
    marked: np.ndarray,
    classes: np.ndarray,
    pool: np.ndarray,
    fates: np.ndarray,
    parity: np.ndarray,
    tally: np.ndarray,
) -> None:
    """Unmark the edges whose classes have come to nothing."""
    used = tally[_USED]
    for a in range(len(marked)):
        for word in range((a >> 6) + 1):
            bits = lower_half(marked, a, word)
            while bits:
                b, bits = 64 * word + lowest_bit(bits), bits & bits - 1
                p = classes[a, b] ^ _SIGN
                if _is_stale(p, pool, fates) and _add(p, _NOTHING, pool, fates, parity, tally) == 0:
                    flip(marked, a, b)
                tally[_USED] = used


@kernel
def _sweep(
    edges: np.ndarray,
    graph: np.ndarray,
    marked: np.ndarray,
    openers: np.ndarray,
    lune: np.ndarray,
    classes: np.ndarray,
    pool: np.ndarray,
    fates: np.ndarray,
    parity: np.ndarray,
    bars: np.ndarray,
    tally: np.ndarray,
) -> int:
    """Add edges until they or the room run out, and return how many. A half-done edge can be done again.

    A marked edge has no more use for its level, so its class is kept there, with the sign bit set to leave it
    below every level.
    """
    words = len(lune)
    for index in range(len(edges)):
        a, b = ends(edges[index])
        filled = touched = plain = own = 0
        for word in range(0, words, DOUBLE_LANES):
            shared = load(graph, a * words + word) & load(graph, b * words + word)
            suspect = shared & (load(marked, a * words + word) | load(marked, b * words + word))
            store(lune, word, suspect)
            filled, touched = filled | lane_bits(shared), touched | lane_bits(suspect)
        if not filled and joined(openers, a, b):
            own, loop = tally[_USED], tally[_BORN]
            if own + 2 > len(pool) or loop == len(fates):
                return index
            pool[own], pool[own + 1], bars[loop, 0] = 1, loop, edges[index]
            tally[_USED], tally[_BORN], tally[_ALIVE] = own + 2, loop + 1, tally[_ALIVE] + 1
        elif touched and tally[_ALIVE]:
            for word in range(words):
                plain |= graph[a, word] & graph[b, word] ^ lune[word]
            known = plain != 0  # A triangle whose other edges are unmarked gives the class 0.
            for word in range(words):
                while lune[word]:
                    if tally[_USED] + _SUMS * (tally[_ALIVE] + 1) > len(pool):
                        return index
                    apex, found = 64 * word + lowest_bit(lune[word]), _NOTHING
                    lune[word] &= lune[word] - 1
                    for rest in range(word, words):  # The apex's neighbours in the lune would say the same.
                        lune[rest] &= ~graph[apex, rest]
                    for side in range(2):
                        end = b if side else a
                        if not joined(marked, end, apex):
                            continue
                        p = classes[end, apex] ^ _SIGN
                        if _is_stale(p, pool, fates):
                            p = _add(p, _NOTHING, pool, fates, parity, tally)
                            classes[end, apex] = classes[apex, end] = p ^ _SIGN
                            if p == 0:
                                flip(marked, end, apex)
                        found = _add(found, p, pool, fates, parity, tally) if found and p else found + p
                    if not known:
                        own, known = found, True
                    elif found != own:
                        zero = _add(max(own, found), min(own, found), pool, fates, parity, tally)
                        if zero:
                            fates[pool[zero + 1]], bars[pool[zero + 1], 1] = zero, edges[index]
                            tally[_ALIVE] -= 1
        if own:
            classes[a, b] = classes[b, a] = own ^ _SIGN
            flip(marked, a, b)
        flip(graph, a, b)
    return len(edges)
