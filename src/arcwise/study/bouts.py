"""Detections merged into bouts, and the intervals between them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from arcwise.audio.clock import timestamp_of
from arcwise.detection.spans import pauses
from arcwise.display import Result
from arcwise.progress import counted
from arcwise.signals.event import Event
from arcwise.study.effort import CLOCK_ERROR, live_spans
from arcwise.study.places import Places
from arcwise.study.searches import Stretch
from arcwise.workflows.transitions import usual_pause


class Bout(NamedTuple):
    """Calls with no long pause between them. It may run on into a later recording than its first call's."""

    site: str
    calls: list[Event]
    seconds: float


@dataclass(frozen=True, repr=False)
class Bouts(Result):
    """One label's detections in time.

    Attributes
    ----------
    bouts : list of Bout
        By site and time.
    pause : float
        The seconds of silence that end a bout.
    intervals : list
        For each detection, the seconds from the start of the one before. It is None for the first in an
        unbroken run of searched sound, since calls may have gone unheard before that.
    """

    bouts: list[Bout]
    pause: float
    intervals: list[float | None]

    def __str__(self) -> str:
        return f"{counted(len(self.bouts), 'bout')}, each ended by a pause of {self.pause:.3g} s."


def find_bouts(
    detections: Sequence[Event],
    files: Sequence[int],
    effort: Sequence[Stretch],
    places: Places,
    pause: float | None,
) -> Bouts:
    """``files`` are the numbers of the detections' recordings."""
    runs, by_run = _runs(effort, places), defaultdict(list)
    for at, (event, file) in enumerate(zip(detections, files)):
        held = (own for own in runs.get(file, ()) if own.start <= event.start <= own.end)
        _, _, number, offset = next(held, _Placed(0, 0, -1 - at, 0))
        by_run[places.sites[file], number].append((offset + event.start, offset + event.end, at))
    ordered = [(site, sorted(by_run[site, number])) for site, number in sorted(by_run)]
    gaps = {late[2]: round(late[0] - early[0], 6) for _, own in ordered for early, late in pairwise(own)}
    pause, bouts = usual_pause(list(gaps.values())) if pause is None else pause, []
    for site, own in ordered:
        table = np.array(own)
        for part in np.split(table, np.flatnonzero(pauses(table[:, :2]) > pause) + 1):
            calls = [detections[int(at)] for at in part[:, 2]]
            bouts.append(Bout(site, calls, round(float(part[:, 1].max() - part[0, 0]), 6)))
    return Bouts(bouts, pause, list(map(gaps.get, range(len(detections)))))


class _Placed(NamedTuple):
    """A span of a recording, its run of unbroken sound, and the recording's start on that run's clock."""

    start: float
    end: float
    run: int
    offset: float


def _runs(effort: Sequence[Stretch], places: Places) -> Mapping[int, list[_Placed]]:
    """A span goes on the run of its site that ended, in another recording, just as it began."""
    spans, runs = live_spans(effort, places), defaultdict(list)
    rows = [
        (places.sites[file], _seconds(places.clocks[file]) + start, file, start, end)
        for file, own in spans.items()
        for start, end in own
    ]
    last_site, last_file, last_end, origin, run = "", -1, np.inf, 0.0, 0
    for site, time, file, start, end in sorted(rows):
        if not (site == last_site and file != last_file and abs(time - last_end) <= CLOCK_ERROR):
            run, offset, origin = run + 1, -start, time
        else:
            offset = max(time, last_end) - origin - start
        runs[file].append(_Placed(start, end, run, offset))
        last_site, last_file, last_end = site, file, time + end - start
    return runs


def _seconds(clock: datetime | None) -> float:
    """A recording with no date follows no other."""
    return timestamp_of(clock) if clock else np.inf
