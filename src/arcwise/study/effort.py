"""How much sound a survey searched, by site, day and hour."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import date, datetime
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from arcwise.errors import InputError, attempt, notify, skipping_errors, warn
from arcwise.files import FilePath
from arcwise.io.recordings import open_source
from arcwise.signals.event import Event
from arcwise.study.gather import Places
from arcwise.workflows.record import Record
from arcwise.workflows.sites import day_of
from arcwise.workflows.summary import Effort, by_hour

_LONGEST_GAP = (
    366  # Days with no sound that still get columns. A longer gap is likely a clock that was reset.
)


class Cell(NamedTuple):
    """An hour at a site; or, with no day or hour, a whole recording that has no date."""

    site: str
    day: date | None
    hour: int | None
    undated: str | None = None


Seconds = dict[Cell, float]


def cell_at(places: Places, file: int, clock: datetime | None, night: bool) -> Cell:
    if clock is None:
        return Cell(places.sites[file], None, None, places.paths[file])
    return Cell(places.sites[file], day_of(clock, night), clock.hour)


def recorded_effort(record: Record, places: Places) -> list[Effort]:
    """What a search says that it covered of these recordings."""
    for problem in record.problems:
        warn(problem)
    if record.top:
        notify("hits", f"are only the best {record.top:,} of their search, so a 0 may hide a call")
    if not (effort := [each for each in record.effort if places.is_given(each.path)]):
        raise InputError("the search covered none of these recordings")
    searched = {places.find(each.path) for each in effort}
    if others := [path for at, path in enumerate(places.given) if at not in searched]:
        warn(f"{first_of(others)}: not searched, so no effort is counted")
    return effort


def presumed_effort(hits: Iterable[Event], places: Places) -> list[Effort]:
    """With no record: all that can be read, for each label whose band a recording's rate can hold."""
    bands = defaultdict(list)
    for hit in hits:
        bands[hit.label].append(hit.low or 0)
    lows = {label: np.median(own) for label, own in bands.items() if label not in ("NEG", "UNK")}

    def whole(path: str) -> Effort:
        seconds, rate = _measured(path)
        return Effort(path, 0, seconds, tuple(label for label, low in lows.items() if low < rate / 2))

    return list(skipping_errors(attempt(whole, path) for path in places.given))


def _measured(path: FilePath) -> tuple[float, float]:
    """Seconds and rate. A file that was cut short keeps the length in its header, so its end is tried."""
    with open_source(path) as source:
        if source.seekable and any(map(len, source.blocks(source.frames - 1))):
            return source.frames / source.rate, source.rate
    with open_source(path) as source:
        return sum(map(len, source.chunks(0))) / source.rate, source.rate


def seconds_by_cell(
    effort: Iterable[Effort], places: Places, night: bool
) -> tuple[dict[str, Seconds], Seconds]:
    """For each label, and for any."""
    by_label: dict[str, Seconds] = defaultdict(dict)
    in_all: Seconds = {}
    for path, start, end, labels in effort:
        origin = places.clocks[file := places.number(path)]
        parts: Iterable[tuple[datetime | None, float]] = by_hour(origin, start, end)
        for clock, seconds in parts if origin else [(None, end - start)]:
            cell = cell_at(places, file, clock, night)
            for sums in (in_all, *(by_label[label] for label in labels)):
                sums[cell] = sums.get(cell, 0) + seconds
    return by_label, in_all


def days_spanned(cells: Iterable[Cell]) -> list[date]:
    """Every day from the first with sound to the last."""
    ordinals = sorted({cell.day.toordinal() for cell in cells if cell.day})
    days = ordinals[:1]
    for before, after in pairwise(ordinals):
        if is_gap := after - before > _LONGEST_GAP:
            gap = " and ".join(str(date.fromordinal(day)) for day in (before, after))
            notify("dates", f"nothing was recorded between {gap}, so those get no columns; is a clock wrong?")
        days += range(after if is_gap else before + 1, after + 1)
    return list(map(date.fromordinal, days))


def first_of(paths: Sequence[FilePath]) -> str:
    return f"{paths[0]}{f' and {len(paths) - 1:,} more' * (len(paths) > 1)}"
