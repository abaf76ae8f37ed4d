"""Which parts of the recordings count: by date, by the clock, and by the sun."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from typing import NamedTuple

from arcwise.audio.clock import timestamp_of
from arcwise.detection.spans import merged
from arcwise.errors import InputError, warn
from arcwise.files import FilePath
from arcwise.io.content import Span
from arcwise.progress import first_of
from arcwise.workflows.sites import Position, Sites, positions_of, sites_of
from arcwise.workflows.sun import sun_times

Day = date | str | None
_END = re.compile(
    r"(?P<hour>[01]?\d|2[0-3]|24(?!:(?!00)))(:(?P<minute>[0-5]\d))?"
    r"|(?P<event>sunrise|sunset)((?P<sign>[+-])(?=\d)((?P<hours>\d\d?(\.\d+)?)h)?((?P<minutes>\d{1,3})m(in)?)?)?"
)
_BETWEEN = re.compile(r"\.\.|to|[-\N{EN DASH}](?=sun|\d+(?::\d\d)?$)")


class _End(NamedTuple):
    """Of the daily period: so long after midnight, or after an event of the sun."""

    event: str | None
    after: timedelta

    def on(self, noon: datetime, position: Position | None) -> datetime:
        if self.event and position:
            return sun_times(position, noon)[self.event] + self.after
        return (noon.replace(hour=0) + self.after).astimezone(UTC)


@dataclass(frozen=True)
class Schedule:
    """The days from ``since`` to ``until``, or those nights, and a period of each."""

    since: date | None = None
    until: date | None = None
    during: str | None = None
    night: bool = False

    @classmethod
    def of(cls, since: Day, until: Day, during: str | None, night: bool = False) -> "Schedule":
        first, last = as_date(since), as_date(until)
        if first and last and first > last:
            raise InputError(f"the dates run backwards, from {first} to {last}")
        (schedule := cls(first, last, during or None, night))._ends()
        return schedule

    def __bool__(self) -> bool:
        return bool(self.since or self.until or self.during)

    def __str__(self) -> str:
        period = " to ".join(_BETWEEN.split(_tidied(self.during))) if self.during else None
        parts = {"from {} each day": period, "on or after {}": self.since, "on or before {}": self.until}
        return ", ".join(words.format(value) for words, value in parts.items() if value)

    def spans(
        self,
        clocks: Mapping[FilePath, datetime | None],
        lengths: Mapping[FilePath, float],
        sites: Sites,
        encoding: str | None,
    ) -> dict[FilePath, list[Span]]:
        """The seconds of each recording that are in it. One with no date is reported, and has none."""
        if undated := [path for path, clock in clocks.items() if not clock]:
            warn(
                f"{first_of(list(map(str, undated)))}: no date, so left out of the times that were asked for"
            )
        dated, positions = {path: clock for path, clock in clocks.items() if clock}, {}
        if any(end.event for end in self._ends()):
            if not all(clock.tzinfo for clock in dated.values()):
                raise InputError("the clocks state no zone, so the sun cannot be timed: give --timezone")
            positions = positions_of(sites_of(clocks, sites, encoding), sites, encoding)
            if lost := [str(path) for path in dated if path not in positions]:
                raise InputError(
                    f"{first_of(lost)}: has no position: give latitude and longitude with --sites"
                )
        found = {
            path: self._within(clock, lengths[path], positions.get(path)) for path, clock in dated.items()
        }
        if not any(found.values()):
            raise InputError(f"nothing was recorded {self}")
        return {path: found.get(path, []) for path in clocks}

    def _within(self, clock: datetime, seconds: float, position: Position | None) -> list[Span]:
        zone, origin = clock.tzinfo or UTC, timestamp_of(clock)

        def dawning(day: date) -> float:
            return datetime.combine(day, time(12 * self.night), zone).timestamp() - origin

        first = max(dawning(self.since), 0) if self.since else 0
        last = min(dawning(self.until + timedelta(1)), seconds) if self.until else seconds
        periods = [(first, last)]
        if ends := self._ends():
            (start, end), today = ends, datetime.combine(clock.date(), time(12), zone)
            noons = [today + timedelta(days) for days in range(-2, int(seconds // 86_400) + 3)]
            later = timedelta(_runs_into_the_next_day(start, end))
            moments = [(start.on(noon, position), end.on(noon + later, position)) for noon in noons]
            periods = [(begin.timestamp() - origin, stop.timestamp() - origin) for begin, stop in moments]
        clipped = ((max(begin, first), min(stop, last)) for begin, stop in periods)
        return [(begin, stop) for begin, stop in merged(span for span in clipped if span[0] < span[1])]

    def _ends(self) -> list[_End]:
        if not self.during:
            return []
        found = [_END.fullmatch(part) for part in _BETWEEN.split(_tidied(self.during))]
        if len(ends := [_end(match.groupdict()) for match in found if match]) != 2 or len(found) != 2:
            examples = "04:00..09:00, sunset..sunrise or sunrise-1h..sunrise+2h30m"
            raise InputError(f"{self.during!r} is not a period of the day, such as {examples}")
        return ends


def as_date(day: Day) -> date | None:
    try:
        return date.fromisoformat(str(day)) if day else None
    except ValueError:
        raise InputError(f"{day!r} is not a date, such as 2025-05-01") from None


def _tidied(during: str) -> str:
    return "".join(str(during).lower().split())


def _end(parts: Mapping[str, str | None]) -> _End:
    hours, minutes = (float(parts[name] or parts[f"{name}s"] or 0) for name in ("hour", "minute"))
    return _End(parts["event"], timedelta(hours=hours, minutes=minutes) * (-1 if parts["sign"] == "-" else 1))


def _runs_into_the_next_day(start: _End, end: _End) -> bool:
    """Settled without the sun's real times, so that 04:00..sunrise is empty when the sun is up by then."""
    if start.event == end.event:
        return end.after <= start.after
    earliest = {None: start.after, "sunrise": timedelta(0), "sunset": timedelta(hours=12)}
    latest = {None: end.after, "sunrise": timedelta(hours=12), "sunset": timedelta(hours=24)}
    return latest[end.event] <= earliest[start.event]
