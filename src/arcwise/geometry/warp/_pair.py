"""One warp. Costs are found with neighbouring frames in the lanes; the recurrence goes cell by cell."""

import numpy as np

from arcwise.compute.jit import inlined, kernel
from arcwise.compute.lanes import BYTES
from arcwise.geometry.warp._costs import (
    ARC_DOUBLE,
    ARC_SINGLE,
    BLOCK,
    GIVEN,
    STRIP,
    Cell,
    finish,
    least,
    load_four,
    offers,
    scratch,
    step,
    store_four,
    sum_block,
)

DIAGONAL, UP, LEFT = range(3)


@inlined
def _move(offered: tuple[Cell, Cell, Cell]) -> int:
    """Which predecessor `step` extends. A full tie goes to the diagonal, and then upward."""
    diagonal, up, left = offered
    best = least(diagonal, up, left)
    not_diagonal = (diagonal[0] != best[0]) | (diagonal[1] != best[1])
    not_up = (up[0] != best[0]) | (up[1] != best[1])
    return not_diagonal + (not_diagonal & not_up)


@kernel
def warp_pair(
    frames: np.ndarray,
    n_rows: int,
    first_column: int,
    n_columns: int,
    term: int,
    ending: int,
    band: int,
    stiffness: float,
    windows: np.ndarray,
    costs: np.ndarray,
    moves: np.ndarray,
    last_row: np.ndarray,
) -> tuple[float, float]:
    """Return the total and the length. Memory is linear, but for the outputs that are asked for.

    The rows are the first of ``frames``, and the columns start at ``first_column``. If the term is GIVEN,
    ``frames`` holds the costs. An output that is not wanted is empty: ``costs`` alone skips the recurrence,
    ``moves`` takes each cell's predecessor, and ``last_row`` takes the totals and lengths at the bottom
    of paths that may start in any column.
    """
    lanes, width = BYTES // frames.itemsize, frames.shape[1]
    span, penalty = STRIP * lanes, frames.dtype.type(stiffness)
    strip, sums = scratch(frames, 0 if term == GIVEN else width * span), scratch(frames, BLOCK * span)
    totals, lengths = np.empty(span, frames.dtype), np.empty(span)
    edge_totals, edge_lengths = np.empty(n_rows + 1, frames.dtype), np.empty(n_rows + 1)
    for row in range(n_rows + 1):
        edge_totals[row], edge_lengths[row] = np.inf if row else 0.0, 0.0
    low, high = -band - max(0, n_rows - n_columns), band + max(0, n_columns - n_rows)
    for column in range(0, n_columns, span):
        filled = min(span, n_columns - column)
        for j in range(span):
            totals[j], lengths[j] = 0.0 if last_row.size else np.inf, 0.0
            source = np.uintp(first_column + column + min(j, filled - 1))
            for k in range(0 if term == GIVEN else width):
                strip[np.uintp(k * span + j)] = frames[source, k]
        top, stop = max(0, column - high), min(n_rows, column + filled - low)
        corner = edge_totals[top], edge_lengths[top]
        edge_totals[0] = np.inf
        for block in range(top, stop, BLOCK):
            count = min(BLOCK, stop - block)
            if term != GIVEN:
                sum_block(frames, block, count, strip, 0, lanes, term, windows, sums)
                for at in range(0, count * span, span):
                    four = load_four(sums, at, lanes)
                    four = (
                        finish(four, ending, ARC_DOUBLE) if lanes == 8 else finish(four, ending, ARC_SINGLE)
                    )
                    store_four(sums, at, lanes, four)
            for row in range(block, block + count):
                i, base, offset = np.uintp(row), np.uintp((row - block) * span), np.uintp(column)
                if term == GIVEN:
                    for j in range(filled):
                        sums[base + np.uintp(j)] = frames[i, offset + np.uintp(j)]
                if costs.size:
                    for j in range(filled):
                        costs[i, offset + np.uintp(j)] = sums[base + np.uintp(j)]
                    continue
                if column - row < low or column + filled - 1 - row > high:
                    for j in range(filled):
                        if not low <= column + j - row <= high:
                            sums[base + np.uintp(j)] = np.inf
                diagonal, left = corner, (edge_totals[row + 1], edge_lengths[row + 1])
                corner = left
                for j in range(filled):
                    up = totals[j], lengths[j]
                    cost = sums[base + np.uintp(j)]
                    cell = step(cost, diagonal, up, left, penalty)
                    if moves.size:
                        moves[i, offset + np.uintp(j)] = _move(offers(cost, diagonal, up, left, penalty))
                    totals[j], lengths[j] = cell
                    diagonal, left = up, cell
                edge_totals[row + 1], edge_lengths[row + 1] = left
        if last_row.size:
            for j in range(filled):
                last_row[0, column + j], last_row[1, column + j] = totals[j], lengths[j]
    return edge_totals[n_rows], edge_lengths[n_rows]


@kernel
def trace(moves: np.ndarray, column: int, length: int) -> np.ndarray:
    """The path of this length that ends in the last row, at this column."""
    path, row = np.empty((length, 2), np.intp), len(moves) - 1
    for at in range(length - 1, -1, -1):
        path[at, 0], path[at, 1] = row, column
        move = moves[row, column]
        row, column = row - (move != LEFT), column - (move != UP)
    return path
