"""Detections and effort by the time from sunrise and from sunset."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import floor
from typing import NamedTuple

from arcwise.display import Result
from arcwise.errors import notify
from arcwise.files import FilePath
from arcwise.progress import counted
from arcwise.signals.event import Event
from arcwise.study.effort import live_spans
from arcwise.study.places import Places
from arcwise.study.searches import Stretch
from arcwise.workflows.sites import Position, Sites, positions_of
from arcwise.workflows.sun import EVENTS, hours_from

STEP = 0.5  # Hours.


class Slot(NamedTuple):
    """At a site, the half hour that starts so many hours after "sunrise" or "sunset"."""

    site: str
    event: str
    hours: float


@dataclass(frozen=True, repr=False)
class Daylight(Result):
    """One label's activity against the sun, in the recordings whose position and time zone are known.

    Attributes
    ----------
    counts, seconds : dict
        The detections, and the sound that was searched, by `Slot`. Each counts once for each event.
    hours : dict
        For each event, the hours from it to each detection, or None.
    """

    counts: Counter[Slot]
    seconds: dict[Slot, float]
    hours: dict[str, list[float | None]]

    def __str__(self) -> str:
        return f"{counted(self.counts.total(), 'detection')} at known positions, by the sun."


def located(places: Places, sites: Sites, encoding: str | None) -> dict[int, Position]:
    """The recordings for which the sun can be timed."""
    dated = [at for at in places.given if places.clocks[at]]
    own: dict[FilePath, str] = {places.paths[at]: places.sites[at] for at in dated}
    positions = positions_of(own, sites, encoding)
    found = {at: positions[places.paths[at]] for at in dated if places.paths[at] in positions}
    if any(clock and not clock.tzinfo for clock in map(places.clocks.__getitem__, found)):
        notify("clocks", "state no zone, so nothing is timed by the sun: give --timezone")
        return {}
    if found and (lost := sorted({places.sites[at] for at in dated if at not in found})):
        notify(", ".join(lost[:5]), "no position is known, so nothing there is timed by the sun: see --sites")
    return found


def daylight(
    detections: Sequence[Event],
    files: Sequence[int],
    effort: Sequence[Stretch],
    places: Places,
    positions: Mapping[int, Position],
) -> Daylight:
    """``files`` are the numbers of the detections' recordings."""
    spans = live_spans((each for each in effort if each.file in positions), places)
    found = Daylight(Counter(), defaultdict(float), {})

    def hours(event: str, file: int, seconds: float) -> float:
        clock = places.clock(file, seconds)
        assert clock
        return hours_from(event, positions[file], clock)

    def slots(event: str, file: int, start: float, end: float) -> Iterator[tuple[Slot, float]]:
        while start < end:
            first = floor((now := hours(event, file, start)) / STEP) * STEP
            seconds = min(max(3600 * (first + STEP - now), 1e-3), end - start)
            yield Slot(places.sites[file], event, first), seconds
            start += seconds

    for event in EVENTS:
        own = [
            hours(event, file, each.start) if file in spans else None for each, file in zip(detections, files)
        ]
        found.hours[event] = own
        found.counts.update(
            Slot(places.sites[file], event, floor(time / STEP) * STEP)
            for time, file in zip(own, files)
            if time is not None
        )
        for file, live in spans.items():
            for slot, seconds in (part for span in live for part in slots(event, file, *span)):
                found.seconds[slot] += seconds
    return found
