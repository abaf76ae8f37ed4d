"""Which of a label's calls count as detections."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from arcwise.signals.event import Event
from arcwise.study.calls import ACCEPTED, STATES, UNJUDGED, Calls, Filter
from arcwise.study.effort import Cell, Seconds, cell_at
from arcwise.study.precision import Level, Precision


@dataclass(frozen=True)
class Tally:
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
    seconds: Seconds,
    files: Collection[int],
) -> Tally:
    """In the ``files`` that were searched for it."""
    own = calls.select("time", Filter(label))
    own = own[np.isin(calls.file[own], list(files))]
    states = calls.state[own]
    passes = False if threshold is None else ~(calls.score[own] < threshold)  # A row with no score passes.
    kept = own[(states == ACCEPTED) | ((states == UNJUDGED) & passes)]
    detections = list(map(calls.event, kept.tolist()))
    places = zip(calls.file[kept].tolist(), detections)
    cells = [cell_at(calls.places, file, event.clock, calls.night) for file, event in places]
    counts, confirmed = Counter(cells), {cell for cell, event in zip(cells, detections) if event.verdict}
    verdicts = Counter(STATES[state] for state in states.tolist())
    sample = calls.select("sample", Filter(label))[: measured.sampled + measured.more]
    to_judge = list(map(calls.event, sample[calls.state[sample] == UNJUDGED].tolist()))
    pending = len(np.intersect1d(calls.select("confirm", Filter(label)), own))
    return Tally(
        measured, threshold, basis, detections, counts, seconds, confirmed, verdicts, to_judge, pending
    )
