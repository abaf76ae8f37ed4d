"""Sixteen warps at once.

The recurrence is serial within a pair, so each lane holds a different curve. A pack is sixteen curves of similar
length, stored as strips of four frames each. No lane reads another, so a pair's bits do not depend on its company.
"""

import numpy as np

from arcwise.compute.jit import inlined, kernel
from arcwise.compute.lanes import LANES, Lanes, load, maximum, splat, store, where
from arcwise.geometry.warp._costs import (
    ARC_SINGLE,
    BLOCK,
    STRIP,
    Cell,
    finish,
    load_four,
    scratch,
    step,
    sum_block,
)
from arcwise.geometry.warp._measure import NO_BAND

SPAN = STRIP * LANES


@kernel
def fill_packs(
    frames: np.ndarray, starts: np.ndarray, members: np.ndarray, first_strips: np.ndarray, strips: np.ndarray
) -> None:
    """Copy each member's frames into its lane. ``strips`` is (strips, bins, 4, 16), and -1 is an empty lane."""
    for pack in range(len(members)):
        for strip in range(first_strips[pack], first_strips[pack + 1]):
            column = (strip - first_strips[pack]) * STRIP
            for lane in range(LANES):
                member = members[pack, lane]
                if member >= 0:
                    first = starts[member] + column
                    for j in range(min(STRIP, starts[member + 1] - first)):
                        for k in range(frames.shape[1]):
                            strips[strip, k, j, lane] = frames[first + j, k]


@inlined
def _within(cost: Lanes, offset: int, low: Lanes, high: Lanes) -> Lanes:
    return where((low <= offset) & (high >= offset), cost, np.inf)


@inlined
def _pick(mask: Lanes, cell: Cell, other: Cell) -> Cell:
    return where(mask, cell[0], other[0]), where(mask, cell[1], other[1])


@inlined
def _warp_pack(
    frames: np.ndarray,
    first: int,
    n_rows: int,
    strips: np.ndarray,
    first_strip: int,
    lengths: Lanes,
    shortest: int,
    longest: int,
    term: int,
    ending: int,
    band: int,
    windows: np.ndarray,
    sums: np.ndarray,
    edge: np.ndarray,
) -> Cell:
    """One query against one pack. ``edge`` carries the last column of each strip to the next."""
    zero, far = splat(np.float32(0)), splat(np.float32(np.inf))
    low, high = -band - maximum(n_rows - lengths, 0.0), band + maximum(lengths - n_rows, 0.0)
    for row in range(n_rows + 1):
        store(edge, 2 * LANES * row, far if row else zero)
        store(edge, 2 * LANES * row + LANES, zero)
    result = (far, zero)
    for column in range(0, longest, STRIP):
        strip_at = (first_strip * STRIP + column) * frames.shape[1] * LANES
        top = max(0, column - band - max(0, longest - n_rows))
        stop = min(n_rows, column + STRIP + band + max(0, n_rows - shortest))
        a = b = c = d = (far, zero)
        corner = load(edge, 2 * LANES * top), load(edge, 2 * LANES * top + LANES)
        store(edge, 0, far)
        for block in range(top, stop, BLOCK):
            count = min(BLOCK, stop - block)
            sum_block(frames, first + block, count, strips, strip_at, LANES, term, windows, sums)
            for row in range(count):
                w, x, y, z = finish(load_four(sums, row * SPAN, LANES), ending, ARC_SINGLE)
                if band < NO_BAND:
                    offset = column - block - row
                    w, x = _within(w, offset, low, high), _within(x, offset + 1, low, high)
                    y, z = _within(y, offset + 2, low, high), _within(z, offset + 3, low, high)
                at = 2 * LANES * (block + row + 1)
                left = load(edge, at), load(edge, at + LANES)
                a, corner = step(w, corner, a, left), a
                b, corner = step(x, corner, b, a), b
                c, corner = step(y, corner, c, b), c
                d, corner = step(z, corner, d, c), left
                store(edge, at, d[0])
                store(edge, at + LANES, d[1])
        if column + STRIP >= shortest:
            result = _pick(lengths == column + 1, a, _pick(lengths == column + 2, b, result))
            result = _pick(lengths == column + 3, c, _pick(lengths == column + 4, d, result))
    return result


@kernel
def warp_share(
    frames: np.ndarray,
    starts: np.ndarray,
    queries: np.ndarray,
    strips: np.ndarray,
    first_strips: np.ndarray,
    members: np.ndarray,
    lengths: np.ndarray,
    term: int,
    ending: int,
    band: int,
    windows: np.ndarray,
    shifts: np.ndarray,
    mirrored: bool,
    share: int,
    n_shares: int,
    distances: np.ndarray,
    best_shifts: np.ndarray,
) -> None:
    """Warp every ``n_shares``-th query against each pack. Dealt round like cards, the shares are equal work.

    When ``mirrored``, the queries are the members in the order of their lanes, and each pair is warped once.
    """
    most_rows = 0
    for query in queries:
        most_rows = max(most_rows, starts[query + 1] - starts[query])
    sums, edge = scratch(frames, BLOCK * SPAN), scratch(frames, 2 * LANES * (most_rows + 1))
    vacant = members.size - len(queries)
    for pack in range(len(members)):
        shortest, longest = int(lengths[pack, 0]), int(lengths[pack, LANES - 1])
        stop = (pack + 1) * LANES - vacant - 1 if mirrored else len(queries)
        for place in range((share + pack) % n_shares, stop, n_shares):
            query = queries[place]
            first, n_rows = starts[query], starts[query + 1] - starts[query]
            for trial in range(len(windows)):
                total, length = _warp_pack(
                    frames,
                    first,
                    n_rows,
                    strips,
                    first_strips[pack],
                    load(lengths, pack * LANES),
                    shortest,
                    longest,
                    term,
                    ending,
                    band,
                    windows[trial],
                    sums,
                    edge,
                )
                store(sums, 0, total)
                store(sums, LANES, length)
                for lane in range(max(0, place + vacant + 1 - pack * LANES) if mirrored else 0, LANES):
                    member, found = members[pack, lane], np.float64(sums[lane]) / sums[LANES + lane]
                    if member >= 0 and (trial == 0 or found < distances[query, member]):
                        distances[query, member] = found
                        if mirrored:
                            distances[member, query] = found
                        if best_shifts.size:
                            best_shifts[query, member] = shifts[trial]
                            if mirrored:
                                best_shifts[member, query] = -shifts[trial]
