"""Count hits by file, day and hour, beside the time that was searched, so that a count can become a rate."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from arcwise.signals.event import Event, FilePath

_HOUR = timedelta(hours=1)


class Count(NamedTuple):
    by: str  # "file", "day" or "hour".
    of: str
    label: Any
    hits: int
    hours_searched: float


def _periods(clock: datetime) -> list[tuple[str, str]]:
    """The day and the hour, on the recorder's own clock."""
    return [("day", f"{clock:%Y-%m-%d}"), ("hour", f"{clock:%Y-%m-%d %H:00}")]


def _by_hour(start: datetime, end: datetime) -> Iterator[tuple[datetime, timedelta]]:
    while start < end:
        stop = min(end, start.replace(minute=0, second=0, microsecond=0) + _HOUR)
        yield start, stop - start
        start = stop


def summarise(
    hits: Iterable[Event],
    labels: Sequence[Any],
    searched: Iterable[tuple[FilePath, float, float]],
    clocks: Mapping[FilePath, datetime | None],
) -> list[Count]:
    """A count for each label in every period that was searched, zeros included.

    ``searched`` holds (path, start, end), and ``clocks`` the time at which each file starts, where known.
    """
    effort: dict[tuple[str, str], timedelta] = defaultdict(timedelta)
    for path, start, end in searched:
        effort["file", str(path)] += timedelta(seconds=end - start)
        if origin := clocks[path]:
            for clock, length in _by_hour(origin + timedelta(seconds=start), origin + timedelta(seconds=end)):
                for period in _periods(clock):
                    effort[period] += length
    counts = Counter(
        (period, hit.label)
        for hit in hits
        for period in [("file", str(hit.path)), *(_periods(hit.clock) if hit.clock else [])]
    )
    # A hit may begin a moment before the section that answers for it.
    periods = dict.fromkeys([*effort, *(period for period, _ in counts)])
    files = [period for period in periods if period[0] == "file"]
    return [
        Count(*period, label, counts[period, label], round(effort[period] / _HOUR, 6))
        for period in files + sorted(period for period in periods if period[0] != "file")
        for label in labels
    ]
