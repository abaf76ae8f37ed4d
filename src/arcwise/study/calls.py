"""Hits with their verdicts, as columns, so that hundreds of thousands can be narrowed and ordered at once."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime

import numpy as np

from arcwise.audio.clock import clock_at
from arcwise.compute.checks import choice
from arcwise.files import loosely
from arcwise.signals.event import VERDICTS, Event
from arcwise.signals.overlap import EventIndex
from arcwise.study.gather import Places
from arcwise.study.precision import WANTED, Precision, measure_precision
from arcwise.study.sampling import ranks_within, sample_order
from arcwise.study.verdicts import Pairing, Verdict, mismatch, named
from arcwise.workflows.sites import day_of

STATES = "unjudged", *VERDICTS
UNJUDGED, ACCEPTED, REJECTED, UNSURE = range(4)
ORDERS = "best", "time", "teach", "sample", "confirm"
_EVEN_ODDS = 0.5
_REPEAT_COST = 0.02  # In score, for each hit already taken from a recording, so that no bout fills a round.


@dataclass(frozen=True)
class Filter:
    """Which calls to show. What is None does not narrow them.

    Attributes
    ----------
    label, site : str, optional
    recording : str, optional
        A part of its path.
    since, until : date, optional
    least, most : float, optional
        Limits to the score.
    verdict : {"unjudged", "POS", "NEG", "UNK"}, optional
    """

    label: str | None = None
    site: str | None = None
    recording: str | None = None
    since: date | None = None
    until: date | None = None
    least: float | None = None
    most: float | None = None
    verdict: str | None = None


class Calls:
    """The hits, and after them each judged call that is not among them. A call's position never changes."""

    def __init__(self, hits: Sequence[Event], places: Places, night: bool = False) -> None:
        self.places, self.night, self.n_hits = places, night, len(hits)
        self.labels: dict[str, int] = {}
        self._events: list[Event] = []
        self.file, self.label, self.day = np.zeros((3, 0), int)
        self.score, self._start, self._end = np.zeros((3, 0))
        self._append(hits)
        self._pair, self._others = Pairing(hits), dict[object, int]()
        self._samples: dict[str, tuple[np.ndarray, np.ndarray]] = {}
        self.attach([])

    def attach(self, verdicts: Sequence[Verdict]) -> None:
        """Take these as all the verdicts that there are."""
        self.verdicts = self._pair(verdicts)
        paired, new = set(self.verdicts.values()), list[Event]()
        for verdict in (each for each in verdicts if each not in paired):
            event = verdict.event
            key = self.places.number(event.path), event.label, event.start, event.end, event.channel
            if key not in self._others:
                self._others[key] = len(self._events) + len(new)
                new.append(replace(event, score=None))  # Its score was another search's.
            self.verdicts[self._others[key]] = verdict
        self._append(new)
        judged, events = list(self.verdicts), [verdict.event for verdict in self.verdicts.values()]
        self.state, self.start, self.end = (
            np.zeros(len(self._events), np.uint8),
            self._start.copy(),
            self._end.copy(),
        )
        self.state[judged] = [STATES.index(event.verdict or "POS") for event in events]
        self.start[judged], self.end[judged] = [e.start for e in events], [e.end for e in events]
        self.exists = (np.arange(len(self._events)) < self.n_hits) | (self.state != UNJUDGED)

    def event(self, at: int) -> Event:
        """A call as it now stands: with its verdict's bounds, this search's score, and its time of day."""
        hit, verdict = self._events[at], self.verdicts.get(at)
        own, file = verdict.event if verdict else hit, self.file[at]
        return replace(
            own,
            path=self.places.paths[file],
            score=hit.score,
            verdict=own.verdict if verdict else None,
            example=hit.example,
            clock=self._clock(file, own.start),
        )

    def hit(self, at: int | None) -> Event | None:
        """A call as the search found it."""
        return self._events[at] if at is not None and at < self.n_hits else None

    def within(self, file: int | None, start: float, end: float) -> np.ndarray:
        return np.flatnonzero(self.exists & (self.file == file) & (self.start <= end) & (self.end >= start))

    def find(self, event: Event) -> int | None:
        """The call of its label that an event marks."""
        event = named(event)
        near = self.within(self.places.find(event.path), event.start, event.end)
        near = near[self.label[near] == self.labels.get(event.label)].tolist()
        events = list(map(self.event, near))
        found = EventIndex(events).coinciding(event)
        return near[min(found, key=lambda at: mismatch(event, events[at]))] if found else None

    def renaming(self, at: int) -> int | None:
        """The call that says what a rejected one really is: accepted, with its bounds and another label."""
        if self.state[at] != REJECTED:
            return None
        near = self.within(self.file[at], self.start[at], self.end[at])
        is_same = (abs(self.start[near] - self.start[at]) < 1e-8) & (
            abs(self.end[near] - self.end[at]) < 1e-8
        )
        near = near[is_same & (self.state[near] == ACCEPTED)].tolist()
        return next((other for other in near if self.verdicts[other].event.score is None), None)

    def select(self, order: str = "best", only: Filter | None = None) -> np.ndarray:
        """Positions, in one of `ORDERS`. A sample is narrowed by label alone, or it would not be random."""
        order, only = choice("order", order, ORDERS), only or Filter()
        if order == "sample":
            labels = [label for label in self.labels if only.label in (None, label)]
            orders = [scored[places] for scored, places in map(self._sample, labels)]
            turns = _joined(np.arange(len(each)) for each in orders)
            return _joined(orders)[np.argsort(turns, kind="stable")]
        kept = np.flatnonzero(self._passing(only))
        if order == "time":
            return kept[np.lexsort((self.start[kept], self.file[kept]))]
        if order == "best":
            return kept[np.argsort(-self.score[kept], kind="stable")]
        kept = kept[self.state[kept] == UNJUDGED]
        return self._most_doubtful(kept) if order == "teach" else self._unconfirmed(kept)

    def precision(self, label: str, wanted: float = WANTED, *, sampled: bool = False) -> Precision:
        """With ``sampled``, every verdict is taken to come from a random sample that was drawn elsewhere."""
        scored, order = self._sample(label)
        is_judged = self.state[scored[order]] != UNJUDGED
        sample = order[is_judged if sampled else np.logical_and.accumulate(is_judged)]
        verdicts = [STATES[state] for state in self.state[scored[sample]].tolist()]
        return measure_precision(self.score[scored], sample, verdicts, wanted, is_planned=not sampled)

    def _sample(self, label: str) -> tuple[np.ndarray, np.ndarray]:
        """The positions of a label's scored hits, and the order of those in its sample."""
        if label not in self._samples:
            scored = np.flatnonzero((self.label == self.labels.get(label)) & ~np.isnan(self.score))
            self._samples[label] = scored, sample_order([self._events[at] for at in scored.tolist()])
        return self._samples[label]

    def _passing(self, only: Filter) -> np.ndarray:
        part = _with_slashes(only.recording or "")
        files = [
            only.site in (None, site) and (not part or part in _with_slashes(path))
            for path, site in zip(self.places.paths, self.places.sites)
        ]
        kept = self.exists & np.array(files, bool)[self.file]
        if only.label is not None:
            kept &= self.label == self.labels.get(only.label)
        if only.verdict is not None:
            kept &= self.state == STATES.index(choice("verdict", only.verdict, STATES))
        if only.since or only.until:
            kept &= (self.day >= (only.since or date.min).toordinal()) & (
                self.day <= (only.until or date.max).toordinal()
            )
        if only.least is not None:
            kept &= self.score >= only.least
        if only.most is not None:
            kept &= self.score <= only.most
        return kept

    def _most_doubtful(self, kept: np.ndarray) -> np.ndarray:
        """Uncertainty sampling, spread over the recordings."""
        doubt = np.abs(self.score[kept] - _EVEN_ODDS)
        repeats = ranks_within(self.file[kept] * len(self.labels) + self.label[kept], doubt)
        return kept[np.argsort(doubt + _REPEAT_COST * repeats, kind="stable")]

    def _unconfirmed(self, kept: np.ndarray) -> np.ndarray:
        """The best hit of each label, site and day in which none is accepted."""
        cells = self.cells()
        kept = kept[~np.isin(cells[kept], cells[self.state == ACCEPTED])]
        kept = kept[np.argsort(-self.score[kept], kind="stable")]
        return kept[np.unique(cells[kept], return_index=True)[1]]

    def cells(self) -> np.ndarray:
        """A number for each call's label, site and day. An undated recording is a day of its own."""
        sites = np.unique(np.array(self.places.sites, str), return_inverse=True)[1]
        last = date.max.toordinal() + 1
        days = np.where(self.day > 0, self.day, last + self.file)
        return (self.label * len(sites) + sites[self.file]) * (last + len(sites)) + days

    def _append(self, events: Sequence[Event]) -> None:
        if not events:
            return
        self._events += events
        numbers = {path: self.places.number(path) for path in dict.fromkeys(event.path for event in events)}
        file = np.array([numbers[event.path] for event in events])
        label = [self.labels.setdefault(event.label, len(self.labels)) for event in events]
        start, end, score = np.array([(event.start, event.end, event.score) for event in events], float).T
        self.file, self.label = np.r_[self.file, file], np.r_[self.label, label]
        self._start, self._end, self.score = (
            np.r_[self._start, start],
            np.r_[self._end, end],
            np.r_[self.score, score],
        )
        self.day = np.r_[self.day, self._days(file, start)]

    def _days(self, files: np.ndarray, starts: np.ndarray) -> np.ndarray:
        """Ordinals, or 0 if undated. Most recordings lie within one day, and need only two looks."""

        def day(file: int, seconds: float) -> int:
            return day_of(clock, self.night).toordinal() if (clock := self._clock(file, seconds)) else 0

        days, order = np.zeros(len(files), int), np.lexsort((starts, files))
        for own in np.split(order, np.flatnonzero(np.diff(files[order])) + 1):
            file, times = files[own[0]], starts[own].tolist()
            first = day(file, times[0])
            days[own] = first if first == day(file, times[-1]) else [day(file, time) for time in times]
        return days

    def _clock(self, file: int, seconds: float) -> datetime | None:
        return clock_at(self.places.clocks[file], seconds)


def _joined(arrays: Iterable[np.ndarray]) -> np.ndarray:
    return np.concatenate([np.zeros(0, int), *arrays])


def _with_slashes(path: str) -> str:
    return loosely(path).replace("\\", "/")
