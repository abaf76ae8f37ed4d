"""The dynamic programme behind `elastic`: the best route through a grid of square-root velocities."""

import math
from functools import cache

import numpy as np

from arcwise.compute.jit import inlined, kernel
from arcwise.compute.lanes import DOUBLE_LANES, aligned_zeros, fma, load, maximum, splat, store, where

_BLOCK = 2 * DOUBLE_LANES  # Two vectors of nodes share each step's bookkeeping.
_PAUSE_ACROSS, _PAUSE_DOWN = 0, 1  # The first two steps.
# Even timing earns this share of the curves' length a step: over the rounding of a gain, and no more.
_EVENNESS = 1e-14


def best_routes(
    own: np.ndarray, others: np.ndarray, bounds: np.ndarray, max_step: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Align one curve's velocities with each ``others[bounds[k] : bounds[k + 1]]``.

    Returns the shapes, the chords between the roots of the two timings, and the nodes of the last route.
    """
    counts = np.diff(bounds)
    longest, bins = max(len(own), int(counts.max())), own.shape[1]
    width = _BLOCK + (longest // _BLOCK + 1) * _BLOCK
    rows, columns = np.empty((longest, bins)), aligned_zeros((bins, width), float)
    table, choices = aligned_zeros((4 * max_step + 5, width), float), np.empty((longest + 1, width), np.int8)
    nodes, results = np.empty((2 * longest + 1, 2), np.intp), np.empty((2, len(counts)))
    count = _align_all(own, others, bounds, *_steps(max_step), rows, columns, table, choices, nodes, results)
    return results[0], results[1], nodes[:count][::-1]


@cache
def _steps(max_step: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each step as (down, across, first term, last term + 1), and the terms that its cost adds up.

    A term is a pair of segments that overlap during the step, counted back from its end. Its three shares
    are its weight in the cost, its weight in the gain, and how even its step is.
    """
    sizes = range(1, max_step + 1)
    steps, shares = [(0, 1, 0, 0), (1, 0, 0, 0)], []
    terms: list[tuple[int, int]] = []
    for down, across in ((a, b) for a in sizes for b in sizes if math.gcd(a, b) == 1):
        first, evenness = len(terms), math.sqrt(down * across)
        for i, j in np.ndindex(down, across):
            if (overlap := min((i + 1) * across, (j + 1) * down) - max(i * across, j * down)) > 0:
                terms.append((i, j))
                shares.append((overlap / (down * across), overlap / evenness, evenness))
        steps.append((down, across, first, len(terms)))
    return np.array(steps, np.intp), np.array(terms, np.intp), np.array(shares)


@inlined
def _refine(velocities: np.ndarray, first: int, count: int, copies: int, out: np.ndarray) -> float:
    """Write the same function on a grid that is ``copies`` times finer, and return the curve's length."""
    length, scale = 0.0, 1 / math.sqrt(copies)
    for i in range(count * copies):
        source = first + i // copies
        for k in range(velocities.shape[1]):
            out[i, k] = value = velocities[source, k] * scale
            length += value * value
    return length


@kernel
def _align_all(
    own: np.ndarray,
    others: np.ndarray,
    bounds: np.ndarray,
    steps: np.ndarray,
    terms: np.ndarray,
    shares: np.ndarray,
    rows: np.ndarray,
    columns: np.ndarray,
    table: np.ndarray,
    choices: np.ndarray,
    nodes: np.ndarray,
    results: np.ndarray,
) -> int:
    """Segment ``j`` of the other curve, which ends at node ``j + 1``, lies in column ``_BLOCK + j + 1``."""
    count, own_length, own_copies, segments = 0, 0.0, 0, columns.T[_BLOCK + 1 :]
    for pair in range(len(bounds) - 1):
        n, m = len(own), bounds[pair + 1] - bounds[pair]
        if own_copies != max(1, m // n):
            own_copies = max(1, m // n)
            own_length = _refine(own, 0, n, own_copies, rows)
        length = _refine(others, bounds[pair], m, max(1, n // m), segments)
        n, m = n * own_copies, m * max(1, n // m)
        scale = math.sqrt(own_length) * math.sqrt(length)
        _fill(rows, n, columns, m, steps, terms, shares, _EVENNESS * scale if scale else 1.0, table, choices)

        # Walk back, and cost the route from differences: equal curves must give exactly 0.
        i, j, cost, chord, count = n, m, 0.0, 0.0, 1
        nodes[0, 0], nodes[0, 1] = n, m
        while i or j:
            step = choices[i, _BLOCK + j] if i else _PAUSE_ACROSS
            down, across = steps[step, 0], steps[step, 1]
            if step <= _PAUSE_DOWN:
                for k in range(len(columns)):
                    cost += (rows[i - 1, k] if down else segments[j - 1, k]) ** 2
            slow, fast = math.sqrt(down), math.sqrt(across)
            for term in range(steps[step, 2], steps[step, 3]):
                row, column, square = i - 1 - terms[term, 0], j - 1 - terms[term, 1], 0.0
                for k in range(len(columns)):
                    square += (slow * rows[row, k] - fast * segments[column, k]) ** 2
                cost += shares[term, 0] * square
            chord += (math.sqrt(down / n) - math.sqrt(across / m)) ** 2
            i, j = i - down, j - across
            nodes[count, 0], nodes[count, 1] = i, j
            count += 1
        results[0, pair], results[1, pair] = math.sqrt(cost), math.sqrt(chord)
    return count


@inlined
def _fill(
    rows: np.ndarray,
    n: int,
    columns: np.ndarray,
    m: int,
    steps: np.ndarray,
    terms: np.ndarray,
    shares: np.ndarray,
    bonus: float,
    table: np.ndarray,
    choices: np.ndarray,
) -> None:
    """Choose the best step into each node.

    ``table`` holds a ring of rows of gains, a ring of dot products, and one row of choices. Each row is
    written twice, a ring apart, so that the rows before it lie directly above its second copy.
    """
    ring, width = len(table) // 4, table.shape[1]
    dots, picks, stop = 2 * ring * width, 4 * ring * width, _BLOCK + m + 1
    for row in range(2 * ring):
        for at in range(0, stop, DOUBLE_LANES):
            store(table, row * width + at, splat(0.0 if row % ring == 0 and at >= _BLOCK else -math.inf))
    for i in range(1, n + 1):
        slot = i % ring
        here = (slot + ring) * width
        for at in range(_BLOCK, stop, DOUBLE_LANES):
            dot = splat(0.0)
            for k in range(len(columns)):
                dot = fma(load(columns, k * width + at), rows[i - 1, k], dot)
            store(table, dots + here + at, dot)
            store(table, dots + slot * width + at, dot)
        for at in range(_BLOCK, stop, _BLOCK):
            left, right = load(table, here - width + at), load(table, here - width + at + DOUBLE_LANES)
            left_pick = right_pick = splat(float(_PAUSE_DOWN))
            for step in range(_PAUSE_DOWN + 1, len(steps)):
                first = second = splat(bonus * shares[steps[step, 2], 2])
                for term in range(steps[step, 2], steps[step, 3]):
                    place = dots + here + at - terms[term, 0] * width - terms[term, 1]
                    first = fma(load(table, place), shares[term, 1], first)
                    second = fma(load(table, place + DOUBLE_LANES), shares[term, 1], second)
                origin = here + at - steps[step, 0] * width - steps[step, 1]
                first, second = first + load(table, origin), second + load(table, origin + DOUBLE_LANES)
                left_pick, left = where(first > left, step, left_pick), maximum(first, left)
                right_pick, right = where(second > right, step, right_pick), maximum(second, right)
            store(table, here + at, left)
            store(table, here + at + DOUBLE_LANES, right)
            store(table, picks + at, left_pick)
            store(table, picks + at + DOUBLE_LANES, right_pick)
        best = -math.inf
        for at in range(_BLOCK, stop):  # A pause across is the one step that depends on this same row.
            gain = table[slot + ring, at]
            choices[i, at] = int(table[4 * ring, at]) * (gain >= best)
            table[slot, at] = table[slot + ring, at] = best = maximum(gain, best)
