"""How much live sound a survey searched, by site, day and hour."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, KeysView, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from arcwise.audio.clock import timestamp_of
from arcwise.detection.spans import merged
from arcwise.errors import InputError, attempt, notify, warn
from arcwise.files import FilePath
from arcwise.io.content import Span
from arcwise.io.recordings import open_source
from arcwise.progress import first_of
from arcwise.study.places import Places
from arcwise.study.searches import Searched, Stretch
from arcwise.workflows.schedule import Schedule
from arcwise.workflows.sites import Sites, day_of
from arcwise.workflows.summary import by_hour

_LONGEST_GAP = 366  # Days with no sound that still get columns. A longer gap is likely a reset clock.
CLOCK_ERROR = 2  # Seconds by which one recording may seem to run into the next.
# A recording's run into another day is no search of that day, if under so many seconds or both of the others.
_MOMENT, _BRIEF, _SMALL_SHARE = 1, 60, 0.01


class Cell(NamedTuple):
    """An hour at a site; or, with no day or hour, a whole recording that has no date."""

    site: str
    day: date | None
    hour: int | None
    undated: str | None = None


Seconds = dict[Cell, float]
Day = tuple[str, date | None]  # At a site.


@dataclass(frozen=True)
class Coverage:
    """What was searched for one label, or for any."""

    seconds: Seconds
    days_of: dict[int, list[Day]]  # For each recording, those of which more than a moment was searched.
    dead: set[Day]  # Those on which some of it held no sound.

    @property
    def files(self) -> KeysView[int]:
        return self.days_of.keys()

    @cached_property
    def days(self) -> set[Day]:
        return {day for days in self.days_of.values() for day in days}


def cell_at(places: Places, file: int, clock: datetime | None) -> Cell:
    if clock is None:
        return Cell(places.sites[file], None, None, places.paths[file])
    return Cell(places.sites[file], day_of(clock, places.night), clock.hour)


def stretches_of(search: Searched, places: Places, label_now: Callable[[str], str]) -> list[Stretch]:
    """What its record says that it covered; and for labels with none, all that can be read."""
    given = set(places.given)
    stretches = [each for each in search.effort() if each.file in given]
    if search.about["presumed"] or not search.about["records"]:
        covered = given if search.about["covered"] is None else set(search.about["covered"])
        stretches += _whole(search.about["presumed"], [at for at in places.given if at in covered], places)
    if not stretches:
        raise InputError("the search covered none of these recordings")
    searched = {each.file for each in stretches}
    if any(own.get("schedule") for own in search.about["records"]):  # The rest were made at other times.
        searched.update(search.about["planned"])
    contents = places.recordings.contents
    if others := [places.paths[at] for at in places.given if at not in searched and contents[at].digest]:
        warn(f"{first_of(others)}: not searched, so no effort is counted")
    names = {own: tuple(map(label_now, own)) for own in {each.labels for each in stretches}}
    return [each._replace(labels=names[each.labels]) for each in stretches]


def within(
    schedule: Schedule, stretches: Sequence[Stretch], places: Places, sites: Sites, encoding: str | None
) -> list[Stretch]:
    """Their parts that a schedule asks for."""
    lengths: dict[FilePath, float] = {places.paths[at]: 0 for at in places.given}
    for file, _, end, *_ in stretches:
        lengths[places.paths[file]] = max(lengths[places.paths[file]], end)
    spans = schedule.spans(
        {places.paths[at]: places.clocks[at] for at in places.given}, lengths, sites, encoding
    )
    return [
        each._replace(start=max(each.start, first), end=min(each.end, last))
        for each in stretches
        for first, last in spans[places.paths[each.file]]
        if first < each.end and each.start < last
    ]


def live_spans(stretches: Iterable[Stretch], places: Places) -> dict[int, list[Span]]:
    """For each recording, the sound in them, in order and once each."""
    spans: dict[int, list[Span]] = defaultdict(list)
    for file, start, end, _, channel in stretches:
        spans[file] += places.recordings.contents[file].live(start, end, channel)
    return {file: merged(own) for file, own in spans.items()}


def coverage(stretches: Iterable[Stretch], places: Places) -> Coverage:
    """A stretch that two searches both covered counts once."""
    by_file: dict[int, list[Span]] = defaultdict(list)
    found = Coverage({}, {}, set())
    for file, start, end, _, channel in stretches:
        live = list(places.recordings.contents[file].live(start, end, channel))
        by_file[file] += live
        if live != [(start, end)]:
            found.dead.update(cell[:2] for cell, _ in _parts(places, file, start, end))
    for file, spans in by_file.items():
        by_day: dict[Day, float] = defaultdict(float)
        for cell, seconds in (part for span in merged(spans) for part in _parts(places, file, *span)):
            found.seconds[cell] = found.seconds.get(cell, 0) + seconds
            by_day[cell[:2]] += seconds
        least = min(
            max(_MOMENT, min(_BRIEF, _SMALL_SHARE * sum(by_day.values()))), max(by_day.values(), default=0)
        )
        if spans:
            found.days_of[file] = [day for day, seconds in by_day.items() if seconds >= least]
    return found


def report_sound(stretches: Sequence[Stretch], places: Places) -> None:
    """Recordings that are dead, and those that overlap in time at one site."""
    dead, ends, by_site = set(), dict[int, float](), defaultdict(list)
    for file, start, end, _, channel in stretches:
        ends[file] = max(ends.get(file, 0), end)
        if list(places.recordings.contents[file].live(start, end, channel)) != [(start, end)]:
            dead.add(places.paths[file])
    if dead:
        warn(f"{first_of(sorted(dead))}: holds no sound, in whole or in part, which is no effort")
    for file, length in ends.items():
        if clock := places.clocks[file]:
            by_site[places.sites[file]].append((timestamp_of(clock), length, places.paths[file]))
    for site, own in sorted(by_site.items()):
        pairs = [
            f"{path} and {other}"
            for (start, length, path), (later, its_length, other) in pairwise(sorted(own))
            if start + length - later > min(CLOCK_ERROR, length / 2, its_length / 2)
        ]
        if pairs:
            warn(f"{first_of(pairs)}: overlap in time at {site}, and both count: is that right?")


def days_spanned(days: Iterable[date | None]) -> list[date]:
    """Every day from the first to the last."""
    ordinals = sorted({day.toordinal() for day in days if day})
    spanned = ordinals[:1]
    for before, after in pairwise(ordinals):
        if is_gap := after - before > _LONGEST_GAP:
            gap = " and ".join(str(date.fromordinal(day)) for day in (before, after))
            notify("dates", f"nothing was recorded between {gap}, so those get no columns; is a clock wrong?")
        spanned += range(after if is_gap else before + 1, after + 1)
    return list(map(date.fromordinal, spanned))


def _whole(lows: dict[str, float], files: Iterable[int], places: Places) -> Iterator[Stretch]:
    """For each label whose band a recording's rate can hold."""
    for file in files:
        content = places.recordings.contents[file]
        seconds = (
            content.seconds if content.digest and content.seconds else attempt(_decoded, places.paths[file])
        )
        if isinstance(seconds, InputError):
            warn(seconds)
        else:
            yield Stretch(
                file, 0, seconds, tuple(label for label, low in lows.items() if low < content.rate / 2)
            )


def _decoded(path: str) -> float:
    with open_source(path) as source:
        if not (frames := sum(map(len, source.blocks()))):
            raise source.ends_before(0)
        return frames / source.rate


def _parts(places: Places, file: int, start: float, end: float) -> Iterator[tuple[Cell, float]]:
    origin = places.clocks[file]
    parts: Iterable[tuple[datetime | None, float]] = by_hour(origin, start, end)
    return (
        (cell_at(places, file, clock), seconds)
        for clock, seconds in (parts if origin else [(None, end - start)])
    )
