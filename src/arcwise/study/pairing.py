"""Which call a verdict is about, though their bounds differ."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from arcwise.detection.spans import LEAST_OVERLAP, coincide
from arcwise.study.actions import Judgement

SAME = 1e-3  # A smaller mismatch is the rounding of a table.
ROUNDING = 0.005  # Of a score that a spreadsheet has saved as it showed it.
Pair = tuple[float, int, int]  # A mismatch, and the two positions.


class Boxes(NamedTuple):
    """Calls as columns. A band that is not given is NaN, and a channel 0."""

    file: np.ndarray
    label: np.ndarray
    start: np.ndarray
    end: np.ndarray
    low: np.ndarray
    high: np.ndarray
    channel: np.ndarray

    @classmethod
    def of(cls, calls: Iterable[Judgement], labels: dict[str, int]) -> "Boxes":
        """A label that is new gets the next code."""
        rows = [
            (
                c.recording,
                labels.setdefault(c.label, len(labels)),
                c.start,
                c.end,
                c.low,
                c.high,
                c.channel or 0,
            )
            for c in calls
        ]
        return cls._make(np.array(rows, float).reshape(-1, len(cls._fields)).T)

    def take(self, positions: np.ndarray) -> "Boxes":
        return Boxes._make(column[positions] for column in self)


class BoxIndex:
    """Boxes in the order of recording and time, so that a look-up is a bisection."""

    def __init__(self, boxes: Boxes, by_time: np.ndarray | None = None) -> None:
        self.boxes = boxes
        self._order = np.lexsort((boxes.start, boxes.file)) if by_time is None else by_time
        self._keys = _keys(boxes.file[self._order], boxes.start[self._order])

    def in_recording(self, file: int) -> np.ndarray:
        first, last = np.searchsorted(self._keys, _keys(np.full(2, file), np.array([0, np.inf])))
        return self._order[first:last]

    def coinciding(self, asked: Boxes) -> list[Pair]:
        """As `EventIndex.coinciding`, for many at once, and only if their bands touch."""
        earliest = asked.end - (asked.end - asked.start) / LEAST_OVERLAP
        firsts = np.searchsorted(self._keys, _keys(asked.file, earliest))
        counts = np.searchsorted(self._keys, _keys(asked.file, asked.end), "right") - firsts
        rows = np.repeat(np.arange(len(counts)), counts)
        found = self._order[np.arange(len(rows)) + (firsts - np.cumsum(counts) + counts)[rows]]
        one, other = asked.take(rows), self.boxes.take(found)
        union = np.maximum(np.maximum(one.end, other.end) - np.minimum(one.start, other.start), 1e-12)
        is_near = coincide(np.c_[one.start, one.end], np.c_[other.start, other.end])
        is_near &= (one.label == other.label) & ~(one.low > other.high) & ~(other.low > one.high)
        is_near &= (one.channel == other.channel) | (one.channel == 0) | (other.channel == 0)
        mismatch = (abs(one.start - other.start) + abs(one.end - other.end)) / union
        mismatch += SAME * (one.channel != other.channel) + SAME / 10 * (abs(one.high - other.high) > 1)
        return list(zip(mismatch[is_near].tolist(), rows[is_near].tolist(), found[is_near].tolist()))


def as_found(call: Judgement) -> Judgement:
    """Where a call lay before its bounds were moved, in any band."""
    return call._replace(start=call.found[0], end=call.found[1], low=None, high=None) if call.found else call


def coinciding(calls: Sequence[Judgement], others: Sequence[Judgement]) -> list[Pair]:
    """By their present bounds, or by those with which they were found."""
    labels: dict[str, int] = {}
    index = BoxIndex(Boxes.of([*others, *map(as_found, others)], labels))
    pairs = index.coinciding(Boxes.of([*calls, *map(as_found, calls)], labels))
    return [(mismatch, at % len(calls), other % len(others)) for mismatch, at, other in pairs]


def one_to_one(pairs: Iterable[Pair]) -> dict[int, int]:
    """The closest first."""
    paired: dict[int, int] = {}
    taken = set()
    for _, one, other in sorted(pairs):
        if one not in paired and other not in taken:
            paired[one] = other
            taken.add(other)
    return paired


def _keys(files: np.ndarray, times: np.ndarray) -> np.ndarray:
    """numpy orders complex numbers by their real part, and then by their imaginary part."""
    keys = np.empty(len(files), complex)
    keys.real, keys.imag = files, times
    return keys
