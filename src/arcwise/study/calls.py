"""Hits with their verdicts, as columns, so that millions can be narrowed and ordered at once."""

import json
from bisect import bisect_left
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property

import numpy as np

from arcwise.compute.checks import choice
from arcwise.display import Result
from arcwise.files import loosely
from arcwise.progress import counted
from arcwise.signals.event import VERDICTS, Event
from arcwise.study.actions import Judgement
from arcwise.study.hits import Hits, in_sample_order
from arcwise.study.pairing import Boxes, BoxIndex, Pair, as_found, coinciding, one_to_one
from arcwise.study.places import Places
from arcwise.study.precision import MOST, WANTED, Precision, measure_precision
from arcwise.study.sampling import Strata, ranks_within, stratified

STATES = "unjudged", *VERDICTS
UNJUDGED, ACCEPTED, REJECTED, UNSURE = range(4)
ORDERS = "best", "time", "teach", "sample", "confirm"
_SPARE = 4096  # Positions that are added at a time.
_EVEN_ODDS, _MOST_DOUBTFUL = 0.5, 20_000  # So many on each side of that score are put in order.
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


class Calls(Result):
    """The hits, and after them each judged call that is not among them. A call's position never changes."""

    def __init__(self, hits: Hits, places: Places, runs: Mapping[int, int] | None = None) -> None:
        self.hits, self.places, self.n_hits, self.runs = hits, places, len(hits), runs or {}
        self.labels = {label: code for code, label in enumerate(hits.labels)}
        self.judgements: dict[int, Judgement] = {}  # By position,
        self.positions: dict[int, int] = {}  # and those by the number of the call.
        # These have room to spare after the hits, where nothing `exists` yet.
        self.file, self.label, self.start, self.end = (own.copy() for own in hits.boxes[:4])
        self.score, self.day = hits.score.copy(), places.days(hits.file, hits.start)
        self.state, self.exists = np.zeros(len(hits), np.uint8), np.ones(len(hits), bool)
        self._index = BoxIndex(hits.boxes, hits.by_time)
        self._near: dict[int, tuple[Judgement, list[Pair]]] = {}
        self._others: dict[int, int] = {}
        self._samples: dict[tuple[str, int], tuple[np.ndarray, Strata]] = {}

    def attach(self, standing: Mapping[int, Judgement]) -> None:
        """Take these as all the verdicts that there are."""
        self.places.catch_up()
        paired = self._paired(standing)
        for call in standing.keys() - paired.keys() - self._others.keys():
            self._others[call] = self.n_hits + len(self._others)
        self._make_room(self.n_hits + len(self._others))
        self.positions = {call: paired[call] if call in paired else self._others[call] for call in standing}
        before, self.judgements = self.judgements, dict(zip(self.positions.values(), standing.values()))
        changed = {at: now for at, now in self.judgements.items() if now is not before.get(at)}
        for at in before.keys() - self.judgements.keys():
            changed[at] = self.hit(at) or before[at]._replace(verdict=None)
        own, boxes = np.array(list(changed), int), Boxes.of(changed.values(), self.labels)
        self.file[own], self.label[own], self.start[own], self.end[own] = boxes[:4]
        self.state[own] = [STATES.index(each.verdict or STATES[UNJUDGED]) for each in changed.values()]
        self.exists[own] = (own < self.n_hits) | (self.state[own] != UNJUDGED)
        others = own[own >= self.n_hits]
        self.day[others] = self.places.days(self.file[others], self.start[others])

    def rename(self, hits: Hits) -> None:
        """Take the same hits under other labels. `attach` must follow."""
        before, self.labels = list(self.labels), {label: code for code, label in enumerate(hits.labels)}
        codes = np.array([self.labels.setdefault(label, len(self.labels)) for label in before], int)
        self.label[: self.n_hits], self.label[self.n_hits :] = hits.label, codes[self.label[self.n_hits :]]
        sizes = (dict(zip(own.labels, np.bincount(own.label).tolist())) for own in (self.hits, hits))
        changed = {label for label, _ in set.symmetric_difference(*(set(own.items()) for own in sizes))}
        self._near = {call: near for call, near in self._near.items() if near[0].label not in changed}
        self.hits, self._index.boxes, self._samples = hits, hits.boxes, {}
        self._forget("_sample_of_all", "_by_cell")

    def count_by(self, night: bool) -> None:
        """Make the occasions nights, or days."""
        self.places.night = night
        self.day[: self.n_hits] = self.places.days(self.hits.file, self.hits.start)
        self.day[self.n_hits :] = self.places.days(self.file[self.n_hits :], self.start[self.n_hits :])
        self._forget("_calendar", "_by_cell")

    def judgement(self, at: int) -> Judgement:
        """A call as it now stands, judged or not."""
        return self.judgements.get(at) or self.hits.judgement(at)

    def event(self, at: int) -> Event:
        """The same with this search's score, its time of day, and its other cells."""
        own, hit = self.judgement(at), self.hit(at)
        cells = (self.hits.cells(at) if hit else {}) | (json.loads(own.notes) if own.notes else {})
        return own._replace(score=hit.score if hit else None).event(
            self.places.paths[own.recording],
            example=self.hits.examples[self.hits.example[at]] if hit else None,
            clock=self.places.clock(own.recording, own.start),
            extra=cells or None,
        )

    def hit(self, at: int | None) -> Judgement | None:
        """A call as the search found it."""
        return self.hits.judgement(at) if at is not None and at < self.n_hits else None

    def within(self, file: int, start: float, end: float) -> np.ndarray:
        others = self.n_hits + np.flatnonzero((self.file[self.n_hits :] == file) & self.exists[self.n_hits :])
        own = np.r_[self._index.in_recording(file), others]
        return own[(self.start[own] <= end) & (self.end[own] >= start)]

    def find(self, call: Judgement) -> int | None:
        """The position of the call that a box marks, as that now stands or as it was found."""
        found = [at for _, _, at in self._index.coinciding(Boxes.of([call], dict(self.labels)))]
        near = sorted({*found, *self.within(call.recording, call.start, call.end).tolist()})
        pairs = coinciding([call], list(map(self.judgement, near)))
        return near[min(pairs)[2]] if pairs else None

    def renaming(self, at: int) -> int | None:
        """The call that says what a rejected one really is."""
        other = self.positions.get(self.judgements[at].instead or 0) if self.state[at] == REJECTED else None
        return other if other is not None and self.state[other] == ACCEPTED else None

    def select(self, order: str = "best", only: Filter | None = None) -> np.ndarray:
        """Positions, in one of `ORDERS`. A sample is narrowed by label alone, or it would not be random."""
        order, only = choice("order", order, ORDERS), only or Filter()
        if order == "sample":
            return self._sample_of_all if only.label is None else self._sample(only.label)
        is_kept = self._passing(only)
        if order in ("teach", "confirm"):
            is_kept &= self.state == UNJUDGED
        if order == "confirm":
            return self._unconfirmed(is_kept)
        ordered = self.hits.by_time if order == "time" else self.hits.by_score
        kept = np.r_[ordered[is_kept[ordered]], self.n_hits + np.flatnonzero(is_kept[self.n_hits :])]
        if order == "time":
            keys = self.places.ranks()[self.file[kept]] * (self.end.max(initial=0) + 1) + self.start[kept]
            return kept[np.argsort(keys, kind="stable")]
        return self._most_doubtful(kept) if order == "teach" else kept

    def precision(self, label: str, wanted: float = WANTED, *, sampled: bool = False) -> Precision:
        """With ``sampled``, every verdict is taken to come from a random sample that was drawn elsewhere."""
        order, run = self._sample(label), self._best_sampled(label, sampled)
        own, strata = self._sample_up_to(label, run)
        sample = np.flatnonzero(self.state[own] != UNJUDGED) if sampled else np.arange(len(self._head(own)))
        verdicts = [self.judgements[at].verdict for at in own[sample].tolist()]
        found = measure_precision(strata, sample, verdicts, wanted, is_planned=not sampled)
        is_open = None if sampled else self.state[order[: len(sample) + MOST]] == UNJUDGED
        return replace(found, later=len(order) - len(own), _is_open=is_open)

    def sampled(self, label: str) -> np.ndarray:
        # The positions of the hits from which a label's precision is measured, in the order of the sample.
        return self._head(self._sample_up_to(label, self._best_sampled(label, False))[0])

    def _head(self, order: np.ndarray) -> np.ndarray:
        """As much of an order as has been judged without a gap. Finding its own marks shows nothing."""
        order = order[: len(self.judgements)]
        head = order[np.logical_and.accumulate(self.state[order] != UNJUDGED)]
        return head if any(self.judgements[at].score is not None for at in head.tolist()) else head[:0]

    def _best_sampled(self, label: str, is_whole: bool) -> int:
        """New recordings put gaps in the sample. Until they are filled, that of the earlier ones stands."""
        runs = sorted({0, *self.runs.values()}, reverse=True)
        if is_whole or len(runs) == 1:
            return runs[0]
        return max(runs, key=lambda run: len(self._head(self._sample_up_to(label, run)[0])))

    def _sample_up_to(self, label: str, run: int) -> tuple[np.ndarray, Strata]:
        """Its order and its bands, in the recordings that had been searched by then."""
        if (label, run) not in self._samples:
            order = self._sample(label)
            if later := [file for file, own in self.runs.items() if own > run]:
                order = in_sample_order(
                    order[~np.isin(self.hits.file[order], later)], self.hits.score, self.hits.draw
                )
            self._samples[label, run] = order, stratified(self.hits.score[order])
        return self._samples[label, run]

    def _paired(self, standing: Mapping[int, Judgement]) -> dict[int, int]:
        """Each call's hit. Only what has changed is looked up again."""
        new = [each for call, each in standing.items() if self._near.get(call, [None])[0] is not each]
        self._near |= {each.call: (each, []) for each in new}
        asked = [*new, *(as_found(each) for each in new if each.found)]
        for mismatch, row, at in self._index.coinciding(Boxes.of(asked, self.labels)):
            self._near[asked[row].call][1].append((mismatch, asked[row].call, at))
        return one_to_one(pair for call in standing for pair in self._near[call][1])

    def _make_room(self, count: int) -> None:
        if count > len(self.state):
            for name in "file", "label", "start", "end", "score", "day", "state", "exists":
                own = getattr(self, name)
                spare = np.full(count + _SPARE - len(own), np.nan if name == "score" else 0, own.dtype)
                setattr(self, name, np.r_[own, spare])

    def _forget(self, *cached: str) -> None:
        for name in cached:
            vars(self).pop(name, None)

    def _sample(self, label: str) -> np.ndarray:
        return self.hits.sample(self.labels.get(label, -1))

    @cached_property
    def _sample_of_all(self) -> np.ndarray:
        """The labels take turns."""
        samples = [self.hits.sample(code) for code in range(len(self.hits.labels) or 1)]
        turns = np.concatenate([np.arange(len(own), dtype=np.int32) for own in samples])
        return np.concatenate(samples)[np.argsort(turns, kind="stable")]

    def _passing(self, only: Filter) -> np.ndarray:
        kept = self.exists.copy()
        if only.site is not None:
            kept &= np.array([site == only.site for site in self.places.sites], bool)[self.file]
        if part := _with_slashes(only.recording or ""):
            kept &= np.array([part in _with_slashes(path) for path in self.places.paths], bool)[self.file]
        if only.label is not None:
            kept &= self.label == self.labels.get(only.label, -1)
        if only.verdict is not None:
            kept &= self.state == STATES.index(choice("verdict", only.verdict, STATES))
        if only.since or only.until:
            kept &= self.day >= (only.since or date.min).toordinal()
            kept &= self.day <= (only.until or date.max).toordinal()
        if only.least is not None:
            kept &= self.score >= only.least
        if only.most is not None:
            kept &= self.score <= only.most
        return kept

    def _most_doubtful(self, by_score: np.ndarray) -> np.ndarray:
        """Uncertainty sampling, spread over the recordings. Far down the list, it goes by score."""
        middle = bisect_left(by_score, True, key=lambda at: not self.score[at] > _EVEN_ODDS)
        first, last = max(middle - _MOST_DOUBTFUL, 0), middle + _MOST_DOUBTFUL
        kept = np.sort(by_score[first:last])
        doubt = np.abs(self.score[kept] - _EVEN_ODDS)
        repeats = ranks_within(self.file[kept].astype(int) * len(self.labels) + self.label[kept], doubt)
        kept = kept[np.argsort(doubt + _REPEAT_COST * repeats, kind="stable")]
        return np.r_[kept, by_score[:first][::-1], by_score[last:]]

    def _unconfirmed(self, is_kept: np.ndarray) -> np.ndarray:
        """The best hit of each label, site and day in which none is accepted."""
        ordered, cells = self._by_cell
        places = np.flatnonzero(is_kept[ordered])
        best = places[np.diff(cells[places], prepend=-1) != 0]
        confirmed = self._cells(np.flatnonzero(self.state == ACCEPTED))
        return ordered[best[~np.isin(cells[best], confirmed, kind="sort")]]

    @cached_property
    def _by_cell(self) -> tuple[np.ndarray, np.ndarray]:
        """The hits by cell and then by score, and the cell of each."""
        by_score, count = self.hits.by_score, max(self.n_hits, 1)
        # One sort of plain numbers is several times as quick as a stable sort of their positions.
        keys = np.sort(self._cells(slice(self.n_hits))[by_score] * count + np.arange(self.n_hits))
        cells, ranks = np.divmod(keys, count)
        return by_score[ranks], cells

    def _cells(self, calls: np.ndarray | slice) -> np.ndarray:
        """A number for each call's label, site and day. An undated recording is a day of its own."""
        sites, n_sites, first, n_days = self._calendar
        files, days = self.file[calls], self.day[calls]
        occasions = np.where(days > 0, days - first, n_days + files)
        has_hits = (files < len(sites)) & ((days == 0) | ((days >= first) & (days < first + n_days)))
        cells = (self.label[calls].astype(int) * n_sites + sites.take(files, mode="clip")) * (
            n_days + len(sites)
        )
        return np.where(has_hits, cells + occasions, -1)

    @cached_property
    def _calendar(self) -> tuple[np.ndarray, int, int, int]:
        """Each recording's site, the number of sites, and the first day and number of days of the hits."""
        names = {site: code for code, site in enumerate(sorted(set(self.places.sites)))}
        days = self.day[: self.n_hits]
        last = int(days.max(initial=1))
        first = int(days.min(initial=last, where=days > 0))
        return np.array([names[site] for site in self.places.sites], int), len(names), first, last - first + 1

    def __str__(self) -> str:
        return f"{counted(self.n_hits, 'hit')}, and {counted(len(self.judgements), 'judged call')}."


def _with_slashes(path: str) -> str:
    return loosely(path).replace("\\", "/")
