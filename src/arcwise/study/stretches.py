"""The searched sound cut into equal stretches, in a random order in which to mark them whole.

The order is fixed by the recordings, so it outlasts any search. As with the sample of hits, only an unbroken
run from its start counts, so that passing over a hard stretch cannot flatter the recall.
"""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from itertools import takewhile
from statistics import median
from typing import NamedTuple

import numpy as np

from arcwise.study.calls import Calls
from arcwise.study.effort import live_spans
from arcwise.study.recall import Recall, recall_interval
from arcwise.study.searches import Stretch
from arcwise.study.study import Study

_LENGTHS = 1, 2, 5, 10, 15, 30, 60  # Seconds. A label takes the first
_CALLS_LONG = 100  # that is so many calls long.


class MarkedStretch(NamedTuple):
    """A stretch to mark, cut from a grid of this ``length``."""

    file: int
    start: float
    end: float
    length: float
    label: str


def finished_stretches(study: Study) -> list[MarkedStretch]:
    """Those that were marked whole, under the labels that they now have."""
    states = {}
    for *place, label, change, is_finished in study.database.rows("SELECT * FROM stretches ORDER BY rowid"):
        states[MarkedStretch._make([*place, study.store.log.label_now(label, change)])] = is_finished
    return [stretch for stretch, is_finished in states.items() if is_finished]


def set_finished(study: Study, stretch: MarkedStretch, is_finished: bool) -> None:
    """Rows are only added, as with actions."""
    with study.changing():
        study.database.put("stretches", [(*stretch, study.store.log.last_change, is_finished)])
        study.revision += 1


class Stretches:
    """One label's, in all that was searched for it."""

    def __init__(
        self, calls: Calls, label: str, effort: Sequence[Stretch], finished: Sequence[MarkedStretch]
    ) -> None:
        self._calls, self._label = calls, label
        self._finished = {each for each in finished if each.label == label}
        self._accepted = {
            at: said for at, said in calls.judgements.items() if (said.label, said.verdict) == (label, "POS")
        }
        usual = _CALLS_LONG * median([said.end - said.start for said in self._accepted.values()] or [1])
        fitting = next((each for each in _LENGTHS if each >= usual), _LENGTHS[-1])
        self._length = max((each.length for each in self._finished), default=fitting)
        self._order = _shuffled(calls, [each for each in effort if label in each.labels], self._length)

    def waiting(self, count: int) -> list[MarkedStretch]:
        """The next to mark."""
        first = map(self._marked, self._order[: count + len(self._finished)])
        return [each for each in first if each not in self._finished][:count]

    def at(self, file: int, start: float) -> MarkedStretch | None:
        own = self._order[(self._order[:, 0] == file) & (abs(self._order[:, 1] - start) < 1e-3)]
        return next(map(self._marked, own), None)

    def recall(self, threshold: float) -> Recall:
        (head, total), scores = self._sample, self._scores
        counts = np.array([[sum(not score < threshold for score in own), len(own)] for own in scores], int)
        found, calls = counts.reshape(-1, 2).T
        return Recall(
            threshold,
            len(head),
            sum(each.end - each.start for each in head),
            int(calls.sum()),
            int(found.sum()),
            *recall_interval(found, calls, total - len(head)),
            is_partial=total < len(self._order),
        )

    @cached_property
    def _sample(self) -> tuple[list[MarkedStretch], int]:
        """And how many it was drawn from. New recordings leave that of the earlier ones standing."""
        runs, samples = self._calls.runs, []
        for run in sorted({0, *runs.values()}, reverse=True):
            order = self._order[~np.isin(self._order[:, 0], [file for file in runs if runs[file] > run])]
            samples.append(
                (list(takewhile(self._finished.__contains__, map(self._marked, order))), len(order))
            )
        return max(samples, key=lambda sample: len(sample[0]))

    @cached_property
    def _scores(self) -> list[list[float]]:
        """Of the hits of the calls that start in each stretch. A call with none scores least of all."""
        by_file = defaultdict(list)
        for at, said in self._accepted.items():
            by_file[said.recording].append(
                (said.start, self._calls.score[at] if at < self._calls.n_hits else -np.inf)
            )
        return [
            [score for start, score in by_file[each.file] if each.start <= start < each.end]
            for each in self._sample[0]
        ]

    def _marked(self, row: np.ndarray) -> MarkedStretch:
        return MarkedStretch(int(row[0]), float(row[1]), float(row[2]), self._length, self._label)


def _shuffled(calls: Calls, effort: Sequence[Stretch], length: float) -> np.ndarray:
    """A row of recording, start and end for each stretch."""
    contents, spans = calls.places.recordings.contents, live_spans(effort, calls.places)
    table = np.reshape([(file, *span) for file, own in spans.items() for span in own], (-1, 3))
    firsts = (table[:, 1] // length).astype(int)
    counts = np.ceil(table[:, 2] / length).astype(int) - firsts
    steps = np.arange(counts.sum()) + (firsts - np.cumsum(counts) + counts).repeat(counts)
    files, starts, ends = table.repeat(counts, axis=0).T
    rows = np.c_[files, np.maximum(starts, steps * length), np.minimum(ends, (steps + 1) * length)].round(6)
    seeds = np.array([int((each.digest or "0")[:16], 16) for each in contents], np.uint64)
    return rows[np.argsort(_mixed(seeds[files.astype(int)], steps.astype(np.uint64)), kind="stable")]


def _mixed(seeds: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """The number that SplitMix64 gives so many steps after each seed."""
    bits = seeds + (steps + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in (30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1):
        bits = (bits ^ (bits >> np.uint64(shift))) * np.uint64(factor)
    return bits
