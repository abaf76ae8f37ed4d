"""Which of a label's calls count as detections."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

import numpy as np

from arcwise.detection.spans import merged
from arcwise.display import Result
from arcwise.progress import counted
from arcwise.signals.event import Event
from arcwise.study.bouts import Bouts, find_bouts
from arcwise.study.calls import ACCEPTED, STATES, UNJUDGED, UNSURE, Calls, Filter
from arcwise.study.daylight import Daylight, daylight
from arcwise.study.effort import Cell, Coverage, Day, Seconds, cell_at
from arcwise.study.precision import MOST, Level, Precision
from arcwise.study.recall import Recall
from arcwise.study.searches import Stretch
from arcwise.study.stretches import MarkedStretch, Stretches
from arcwise.workflows.search import THRESHOLD
from arcwise.workflows.sites import Position


@dataclass(frozen=True, repr=False)
class Tally(Result):
    """One label's part of a survey.

    Attributes
    ----------
    precision : Precision
    threshold : float or None
        The least score at which an unjudged hit counts, or None if only accepted calls do.
    basis : {"measured", "given", "unmeasured", "confirmed", "unreached"}
        Where the threshold comes from.
    detections : list of Event
    counts, seconds : dict
        The detections, and the sound that was searched for this label, by site, day and hour.
    confirmed : set
        The cells that hold an accepted call.
    verdicts : Counter
        The number of calls that are "unjudged", "POS", "NEG" and "UNK".
    to_judge : list of Event
        The next hits of the random sample, if more are wanted.
    pending : int
        How many sites and days have unjudged hits and no accepted call.
    missing : dict
        For each site and day that was recorded but gives neither a 1 nor a 0, the reason.
    bouts : Bouts
    daylight : Daylight
    recalls : list of Recall
        At each threshold, if any random stretches have been marked whole.
    """

    precision: Precision
    threshold: float | None
    basis: str
    detections: list[Event]
    counts: Counter[Cell]
    seconds: Seconds
    confirmed: set[Cell]
    verdicts: Counter[str]
    to_judge: list[Event]
    pending: int
    missing: dict[Day, str]
    bouts: Bouts
    daylight: Daylight
    recalls: list[Recall]

    @property
    def recall(self) -> Recall | None:
        """At the threshold that was used. If only accepted calls count, at the usual one."""
        threshold = THRESHOLD if self.threshold is None else self.threshold
        return next((each for each in self.recalls if each.threshold == threshold), None)

    @property
    def level(self) -> Level | None:
        """The precision at the threshold that was used, if it was measured there."""
        levels = self.precision.levels if self.precision.is_measured else []
        return next((level for level in levels if level.threshold == self.threshold), None)

    @property
    def sites(self) -> set[str]:
        """Those with a detection."""
        return {cell.site for cell in self.counts}

    @property
    def rule(self) -> str:
        """What counts as a detection."""
        if self.threshold is None:
            return "accepted calls alone"
        scoring = f" that score {self.threshold:g} or more" * bool(self.precision.hits)
        return f"accepted calls, and unjudged hits{scoring}"

    def __str__(self) -> str:
        return f"{counted(len(self.detections), 'detection')}; {self.precision}."


class Scope(NamedTuple):
    """What a survey counts for one label."""

    searched: list[Stretch]
    counted: list[Stretch]  # The same list, unless the survey is of some times alone.
    covered: Coverage  # Of the second.
    doubts: Mapping[int, str]  # The recordings whose hits are not all known, and why.
    positions: Mapping[int, Position]
    finished: Sequence[MarkedStretch]
    pause: float | None


def choose_threshold(
    measured: Precision, given: float | None, confirmed: bool, usual: float
) -> tuple[float | None, str]:
    """And its basis. Until precision is measured, every hit counts that reaches the ``usual`` score."""
    if confirmed or given is not None:
        return given, "confirmed" if confirmed else "given"
    if not measured.is_measured:
        return max(usual, measured.levels[0].threshold if measured.levels else 0), "unmeasured"
    return (measured.level.threshold, "measured") if measured.level else (None, "unreached")


def count_label(
    calls: Calls,
    label: str,
    measured: Precision,
    threshold: float | None,
    basis: str,
    scope: Scope,
) -> Tally:
    places = calls.places
    own = calls.select("time", Filter(label))
    covered = scope.covered
    doubts = scope.doubts
    own = own[np.isin(calls.file[own], places.given)]
    if is_limited := scope.counted is not scope.searched:
        own = own[_are_within(calls.file[own], calls.start[own], scope.counted)]
    lengths = np.array([content.seconds or np.inf for content in places.recordings.contents])
    own = own[calls.start[own] <= lengths[calls.file[own]]]
    is_searched, states = np.isin(calls.file[own], list(covered.files)), calls.state[own]
    is_open = is_searched & (states == UNJUDGED)

    def days(positions: np.ndarray) -> set[Day]:
        pairs = set(zip(calls.file[positions].tolist(), calls.day[positions].tolist()))
        return {(places.sites[file], date.fromordinal(day)) for file, day in pairs if day}

    def reaching(least: float) -> np.ndarray:
        return is_open & ~(calls.score[own] < least)  # A row with no score passes.

    kept = own[(states == ACCEPTED) | (False if threshold is None else reaching(threshold))].tolist()
    heard, detections, files, cells = {cell[:2] for cell in covered.seconds}, [], [], []
    for file, event in zip(calls.file[kept].tolist(), map(calls.event, kept)):
        cell = cell_at(places, file, event.clock)
        if file in covered.files or (cell.day and cell[:2] in heard):
            detections.append(event)
            files.append(file)
            cells.append(cell)
    recorded = {at: cell_at(places, at, places.clocks[at])[:2] for at in places.given}
    missing = dict.fromkeys(
        recorded.values(),
        "it was not searched for this label" + ", or not at the times asked for" * is_limited,
    )
    missing |= dict.fromkeys(covered.dead, "its recordings hold no sound")
    missing |= dict.fromkeys(heard, "only a moment of it was searched")
    missing = {day: reason for day, reason in missing.items() if day not in covered.days}
    missing |= {day: doubts[at] for at in doubts for day in covered.days_of.get(at, ())}
    if threshold is None:
        missing |= dict.fromkeys(days(own[reaching(THRESHOLD)]), "its hits have not been judged")
    missing |= dict.fromkeys(days(own[states == UNSURE]), "a call is unsure, and none is sure")
    missing |= dict.fromkeys(
        days(own[states == ACCEPTED]) - heard, "a call is accepted, but it was not searched"
    )
    present = {cell[:2] for cell in cells} & heard
    sample = calls.select("sample", Filter(label))[: measured.sampled + MOST]
    return Tally(
        measured,
        threshold,
        basis,
        detections,
        counts=Counter(cells),
        seconds=covered.seconds,
        confirmed={cell for cell, event in zip(cells, detections) if event.verdict},
        verdicts=Counter(STATES[state] for state in states[is_searched].tolist()),
        to_judge=list(map(calls.event, sample[calls.state[sample] == UNJUDGED][: measured.more].tolist())),
        pending=len(np.intersect1d(calls.select("confirm", Filter(label)), own[is_searched])),
        missing={day: reason for day, reason in missing.items() if day[1] and day not in present},
        bouts=find_bouts(detections, files, scope.counted, places, scope.pause),
        daylight=daylight(detections, files, scope.counted, places, scope.positions),
        recalls=_recalls(calls, label, scope, [*(each.threshold for each in measured.levels), threshold]),
    )


def _are_within(files: np.ndarray, times: np.ndarray, stretches: Sequence[Stretch]) -> np.ndarray:
    """On one clock, on which the recordings lie apart."""
    step = max([times.max(initial=0), *(each.end for each in stretches)]) + 1
    edges = np.ravel(
        merged((step * each.file + each.start, step * each.file + each.end) for each in stretches)
    )
    return np.searchsorted(edges, step * files + times, "right") % 2 == 1


def _recalls(calls: Calls, label: str, scope: Scope, thresholds: Sequence[float | None]) -> list[Recall]:
    if not any(each.label == label for each in scope.finished):
        return []
    stretches = Stretches(calls, label, scope.searched, scope.finished)
    return list(map(stretches.recall, sorted({THRESHOLD if each is None else each for each in thresholds})))
