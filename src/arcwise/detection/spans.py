"""The arithmetic of spans of time: overlap, merging, suppression and scheduling.

A span is a start and an end, along the last axis of an array.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from arcwise.compute.jit import inlined, kernel

LEAST_OVERLAP = 0.3  # The intersection over union above which two spans coincide.
SHARED = 0.4  # Two spans of one label are one event if this much of the shorter lies in the other;
SHARED_ACROSS = 0.5  # of two labels, if they share a band and this much of their union.


def overlap(spans: ArrayLike, others: ArrayLike) -> np.ndarray:
    """Intersection over union, pair by pair; negative if they are apart."""
    one, other = np.asarray(spans), np.asarray(others)
    shared = np.minimum(one[..., 1], other[..., 1]) - np.maximum(one[..., 0], other[..., 0])
    union = np.maximum(one[..., 1], other[..., 1]) - np.minimum(one[..., 0], other[..., 0])
    return shared / np.maximum(union, 1e-12)


def overlaps(spans: np.ndarray, others: np.ndarray) -> np.ndarray:
    """The `overlap` of each span with each of the others."""
    return overlap(spans[:, None], others)


@inlined
def overlap_at(spans: np.ndarray, one: int, other: int) -> float:
    """The `overlap` of two rows, for kernels."""
    shared = min(spans[one, 1], spans[other, 1]) - max(spans[one, 0], spans[other, 0])
    return shared / (max(spans[one, 1], spans[other, 1]) - min(spans[one, 0], spans[other, 0]))


def coincide(spans: ArrayLike, others: np.ndarray) -> np.ndarray:
    """Pair by pair. A point among the others coincides with whatever holds it."""
    shared = overlap(spans, others)
    return (shared > LEAST_OVERLAP) | ((others[..., 0] == others[..., 1]) & (shared == 0))


def are_one(span: tuple[float, float], other: tuple[float, float]) -> bool:
    """Whether two spans share more than half of the longer."""
    return 2 * (min(span[1], other[1]) - max(span[0], other[0])) > max(span[1] - span[0], other[1] - other[0])


def merged(spans: Iterable[Any]) -> list[tuple[Any, Any]]:
    """The union of some spans, in order."""
    union: list[tuple[Any, Any]] = []
    for start, end in sorted(map(tuple, spans)):
        if union and start <= union[-1][1]:
            union[-1] = union[-1][0], max(end, union[-1][1])
        else:
            union.append((start, end))
    return union


def pauses(spans: ArrayLike) -> np.ndarray:
    """The silence before each span but the first, in order of their starts. It is negative in an overlap."""
    starts, ends = np.reshape(spans, (-1, 2)).T
    return starts[1:] - np.maximum.accumulate(ends)[:-1]


def covered(spans: np.ndarray, others: np.ndarray) -> np.ndarray:
    """The share of each span that lies within any of the others."""
    edges = np.ravel(merged(others) or [(0, 0)])
    covered_by = np.cumsum(np.diff(edges, prepend=0) * (np.arange(len(edges)) % 2))
    return np.diff(np.interp(spans, edges, covered_by))[:, 0] / np.diff(spans)[:, 0]


def nearly_among(spans: np.ndarray, others: np.ndarray, least: float) -> np.ndarray:
    """Which spans have an `overlap` above ``least`` with any of the others, without comparing every pair."""
    others = others[np.argsort(others[:, 0], kind="stable")]
    play = np.diff(spans) * (1 / least - 1)
    firsts, stops = np.searchsorted(others[:, 0], spans[:, :1] + play * [-1, 1]).T
    rows = np.repeat(np.arange(len(spans)), stops - firsts)
    columns = np.arange(len(rows)) + (stops - np.cumsum(stops - firsts))[rows]
    return np.bincount(rows[overlap(spans[rows], others[columns]) > least], minlength=len(spans)) > 0


def kept_apart(moved: np.ndarray, spans: np.ndarray) -> np.ndarray:
    """Moved spans, each stopped half way to where its neighbour was, unless the two overlapped before."""
    ends, starts = np.r_[-np.inf, spans[:, 1]], np.r_[spans[:, 0], np.finfo(float).max]
    between = np.where(ends <= starts, (ends + starts) / 2, np.nan)
    return np.fmin(np.fmax(moved, between[:-1, None]), between[1:, None])


def best_set(spans: np.ndarray, gains: np.ndarray) -> np.ndarray:
    """Weighted interval scheduling: the disjoint spans with the greatest total gain, in time order."""
    order = np.flatnonzero(gains > 0)
    order = order[np.lexsort((spans[order, 0], spans[order, 1]))]
    before = np.searchsorted(spans[order, 1], spans[order, 0], "right")
    is_chosen = np.zeros(len(order), bool)
    _schedule(before, gains[order].astype(float), is_chosen)
    return order[is_chosen]


def non_max_suppression(
    spans: np.ndarray,
    scores: np.ndarray,
    labels: np.ndarray | None = None,
    competing: np.ndarray | None = None,
) -> np.ndarray:
    """Which spans remain when each in turn, best first, removes those that are the same event.

    The spans are in order of their starts. ``competing`` says which pairs of labels share a band.
    """
    starts, ends = np.ascontiguousarray(spans.T, float)
    if labels is None or competing is None:
        labels, competing = np.zeros(len(starts), np.int64), np.ones((1, 1), bool)
    kept, longest = np.zeros(len(starts), bool), float((ends - starts).max(initial=0))
    _suppress(starts, ends, labels, competing, np.argsort(-scores, kind="stable"), longest, kept)
    return kept


def sharing_a_band(labels: np.ndarray, bands: np.ndarray) -> np.ndarray:
    """Which pairs of different labels compete, from some numbers of labels and a band in Hz for each."""
    count = labels.max(initial=-1) + 1
    lows, highs = np.full(count, np.inf), np.zeros(count)
    np.minimum.at(lows, labels, bands[:, 0])
    np.maximum.at(highs, labels, bands[:, 1])
    return (lows[:, None] < highs) & (lows < highs[:, None]) & ~np.eye(count, dtype=bool)


@kernel
def _suppress(
    starts: np.ndarray,
    ends: np.ndarray,
    labels: np.ndarray,
    competing: np.ndarray,
    order: np.ndarray,
    longest: float,
    kept: np.ndarray,
) -> None:
    for one in order:
        other = one
        while other > 0 and starts[other - 1] > starts[one] - longest:
            other -= 1
        free = True
        while free and other < len(starts) and starts[other] < ends[one]:
            if kept[other] and competing[labels[one], labels[other]]:
                shared = min(ends[one], ends[other]) - max(starts[one], starts[other])
                own, its = ends[one] - starts[one], ends[other] - starts[other]
                alike = labels[one] == labels[other]
                free = shared <= (SHARED * min(own, its) if alike else SHARED_ACROSS * (own + its - shared))
            other += 1
        kept[one] = free


@kernel
def _schedule(before: np.ndarray, gains: np.ndarray, is_chosen: np.ndarray) -> None:
    totals = np.zeros(len(gains) + 1)
    for at in range(len(gains)):
        totals[at + 1] = max(totals[at], totals[before[at]] + gains[at])
    at = len(gains)
    while at:
        is_chosen[at - 1] = totals[at] > totals[at - 1]
        at = before[at - 1] if is_chosen[at - 1] else at - 1
