"""Distances between persistence diagrams.

Neither needs the usual square matrix padded with diagonal slots. Each bar of one diagram is matched in turn
along a shortest augmenting path, which ends at a free bar of the other or where one retires to the diagonal.
Costs are made a row at a time in SIMD lanes, so memory grows only with the number of bars.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from arcwise.compute.checks import number
from arcwise.compute.jit import inlined, kernel
from arcwise.compute.lanes import (
    DOUBLE_LANES,
    absolute,
    lane_min,
    load,
    maximum,
    minimum,
    splat,
    store,
    where,
)
from arcwise.geometry.topology._statistics import as_diagram

# The rows of the work array, which has a column for each bar of the second diagram.
_BIRTH, _DEATH, _PLACE, _PRICE, _TAKEN, _SETTLED, _REACH, _VIA, _COST = range(9)


def bottleneck(d1: ArrayLike, d2: ArrayLike) -> float:
    """The least possible largest cost of matching two diagrams.

    Matching two bars costs the larger of their differences in birth and in death, and leaving one unmatched
    costs half its lifetime. Bars that never die match each other; if their numbers differ, the distance is
    infinite.

    Parameters
    ----------
    d1, d2 : arrays of shape (n_bars, 2)

    Examples
    --------
    >>> bottleneck([[0, 4], [1, 2]], [[0.5, 3]])
    1.0
    """
    first, second, endless = _split(d1, d2)
    return _bottleneck(first, second, endless.max(initial=0))


def wasserstein(d1: ArrayLike, d2: ArrayLike, *, p: float = 1) -> float:
    """The least possible ``sum(cost ** p) ** (1 / p)`` over matchings, with the costs of `bottleneck`.

    Parameters
    ----------
    d1, d2 : arrays of shape (n_bars, 2)
    p : float, default=1
        The order, at least 1.

    Examples
    --------
    >>> wasserstein([[0, 4], [1, 2]], [[0.5, 3]])
    1.5
    """
    p = number("p", p, minimum=1)
    first, second, endless = _split(d1, d2)
    # In units of the bottleneck distance the best matching costs from 1 to the number of bars. So dearer
    # pairs can be capped, and no power overflows or drowns the others.
    unit = _bottleneck(first, second, endless.max(initial=0))
    if unit in (0, math.inf):
        return unit
    first, second = sorted((first, second), key=len)
    cap = len(first) + len(second) + len(endless) + 1.0
    if len(first) and (first[:, 0] == first[0, 0]).all() and (second[:, 0] == first[0, 0]).all():
        total = _match_in_order(first, second, unit, p, cap, np.empty((2, len(second) + 1)))
    else:
        work, partners = _work(second), np.full(len(first), -1)
        _match(first, work, np.full(work.shape[1], -1), partners, unit, p, cap)
        matched, spare = partners >= 0, np.delete(second, partners[partners >= 0], axis=0)
        gaps = np.abs(first[matched] - second[partners[matched]]).max(axis=1)
        total = ((np.concatenate([gaps, _halves(first[~matched]), _halves(spare)]) / unit) ** p).sum()
    return unit * float(total + ((endless / unit) ** p).sum()) ** (1 / p)


def _halves(bars: np.ndarray) -> np.ndarray:
    return (bars[:, 1] - bars[:, 0]) / 2


def _split(d1: ArrayLike, d2: ArrayLike) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The finite bars of each diagram, longest first, and the costs of matching the others."""
    finite, births = [], []
    for bars in as_diagram("d1", d1), as_diagram("d2", d2):
        bars = bars[(bars[:, 0] - bars[:, 1]).argsort()]
        count = np.count_nonzero(bars[:, 1] == math.inf)
        finite.append(bars[count:])
        births.append(np.sort(bars[:count, 0]))
    endless = np.abs(births[0] - births[1]) if len(births[0]) == len(births[1]) else np.array([math.inf])
    return finite[0], finite[1], endless


def _work(bars: np.ndarray) -> np.ndarray:
    """Padded to whole vectors, with bars that lie infinitely far away."""
    work = np.zeros((_COST + 1, (len(bars) // DOUBLE_LANES + 1) * DOUBLE_LANES))
    work[:_PLACE, : len(bars)], work[_PLACE] = bars.T, np.arange(work.shape[1])
    work[_PRICE, len(bars) :], work[_DEATH, len(bars) :] = -math.inf, math.inf
    return work


def _bottleneck(first: np.ndarray, second: np.ndarray, level: float) -> float:
    """If each diagram's long bars can be matched, then both can at once (Mendelsohn and Dulmage)."""
    for rows, columns in (first, second), (second, first):
        work = _work(columns)
        level = _match(rows, work, np.full(work.shape[1], -1), np.full(len(rows), -1), level, math.inf, 0.0)
    return float(level)


@inlined
def _power(cost: float, p: float, cap: float) -> float:
    return minimum(cost if p == 1 else cost * cost if p == 2 else cost**p, cap)


@kernel
def _match(
    bars: np.ndarray,
    work: np.ndarray,
    owners: np.ndarray,
    partners: np.ndarray,
    scale: float,
    p: float,
    cap: float,
) -> float:
    """Give each bar a partner, or -1 for the diagonal, by Dijkstra's search over alternating paths.

    With a finite ``p`` a path costs the sum of its steps, less the prices that keep them non-negative, in
    units of ``scale``. With an infinite one it costs its dearest step: ``scale`` is then the bottleneck
    distance so far, which is raised as need be and returned.
    """
    width, summed = work.shape[1], p < math.inf
    if summed:
        for column in range(width):  # A bar that is matched saves the cost of its own way to the diagonal.
            if work[_PRICE, column] == 0:
                work[_PRICE, column] = _power(
                    (work[_DEATH, column] - work[_BIRTH, column]) / 2 / scale, p, cap
                )
    for root in range(len(bars)):
        if not summed and (bars[root, 1] - bars[root, 0]) / 2 <= scale:
            break
        for at in range(0, width, DOUBLE_LANES):
            store(work, _REACH * width + at, splat(math.inf))
            store(work, _SETTLED * width + at, splat(-math.inf))
        row, column, retiring, retirement, spent = root, -1, root, math.inf, 0.0
        while True:
            birth, death = bars[row, 0], bars[row, 1]
            for at in range(0, width, DOUBLE_LANES):
                early, late = load(work, _BIRTH * width + at) - birth, load(work, _DEATH * width + at) - death
                store(work, _COST * width + at, maximum(absolute(early), absolute(late)))
            offset, leaving = 0.0, (death - birth) / 2
            if summed:
                _net_costs(work, scale, p, cap)
                offset = spent - work[_COST, column] if column >= 0 else 0.0
                leaving = offset + _power(leaving / scale, p, cap)
            if leaving < retirement:
                retiring, retirement = row, leaving
            least, column, least_free, free = _relax(work, row, offset)
            spent = min(least, retirement)
            if not summed:
                spent = scale = max(spent, scale)
            if retirement <= spent or least_free <= spent:
                break
            work[_SETTLED, column], row = math.inf, owners[column]
        if summed:
            for other in range(width):
                if work[_SETTLED, other] > 0:
                    work[_PRICE, other] += work[_REACH, other] - spent
        column = free
        if retirement <= spent:
            column, partners[retiring] = partners[retiring], -1
        while column >= 0:
            row = int(work[_VIA, column])
            owners[column], work[_TAKEN, column] = row, math.inf
            column, partners[row] = partners[row], column
    return scale


@inlined
def _net_costs(work: np.ndarray, unit: float, p: float, cap: float) -> None:
    """`_power` of each cost, less its price. Lanes have no general power."""
    width = work.shape[1]
    for at in range(0, width, DOUBLE_LANES):
        costs = load(work, _COST * width + at) / unit
        if p == 2:
            costs = costs * costs
        elif p != 1:
            for column in range(at, at + DOUBLE_LANES):
                work[_COST, column] = _power(work[_COST, column] / unit, p, cap)
            costs = load(work, _COST * width + at)
        store(work, _COST * width + at, minimum(costs, cap) - load(work, _PRICE * width + at))


@inlined
def _relax(work: np.ndarray, row: int, offset: float) -> tuple[float, int, float, int]:
    """Extend the paths through a row. Returns the nearest unsettled column and the nearest free one."""
    width = work.shape[1]
    least = least_free = splat(math.inf)
    place = place_free = splat(0.0)
    for at in range(0, width, DOUBLE_LANES):
        settled, reach = load(work, _SETTLED * width + at), load(work, _REACH * width + at)
        offer = maximum(load(work, _COST * width + at) + offset, settled)
        store(work, _VIA * width + at, where(offer < reach, row, load(work, _VIA * width + at)))
        reach = minimum(offer, reach)
        store(work, _REACH * width + at, reach)
        unsettled, free = maximum(reach, settled), reach + load(work, _TAKEN * width + at)
        places = load(work, _PLACE * width + at)
        place, least = where(unsettled < least, places, place), minimum(unsettled, least)
        place_free, least_free = where(free < least_free, places, place_free), minimum(free, least_free)
    best, best_free = lane_min(least), lane_min(least_free)
    column, free_column = (
        where(least == best, place, width),
        where(least_free == best_free, place_free, width),
    )
    return best, int(lane_min(column)), best_free, int(lane_min(free_column))


@kernel
def _match_in_order(
    first: np.ndarray, second: np.ndarray, unit: float, p: float, cap: float, totals: np.ndarray
) -> float:
    """Bars of one birth, as in H0, lie on a line, where the best matching keeps their order."""
    totals[0, 0] = 0
    for j in range(len(second)):
        totals[1, j] = _power((second[j, 1] - second[j, 0]) / 2 / unit, p, cap)
        totals[0, j + 1] = totals[0, j] + totals[1, j]
    for i in range(len(first)):
        leaving = _power((first[i, 1] - first[i, 0]) / 2 / unit, p, cap)
        corner = totals[0, 0]
        total = totals[0, 0] = corner + leaving
        for j in range(len(second)):
            paired = corner + _power(abs(first[i, 1] - second[j, 1]) / unit, p, cap)
            corner = totals[0, j + 1]
            total = totals[0, j + 1] = minimum(minimum(paired, corner + leaving), total + totals[1, j])
    return totals[0, len(second)]
