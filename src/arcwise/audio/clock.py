"""When a recording began, from what its recorder wrote in it or called it."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from pathlib import Path
from zoneinfo import ZoneInfo

from arcwise.audio.metadata import read_metadata
from arcwise.errors import InputError, notify
from arcwise.files import FilePath
from arcwise.progress import counted

_DATE = r"(?P<year>(?:19|20)\d\d)[-_.:/]?(?P<month>\d\d)[-_.:/]?(?P<day>\d\d)"
_TIME = r"(?P<hour>\d\d)[-_.:h]?(?P<minute>\d\d)[-_.:m]?(?P<second>\d\d)"
_FRACTION = r"(?P<fraction>\.\d+)?"
_OFFSET = r"[+-]\d\d?(?::?\d\d)?"
_GUANO = re.compile(rf"(?m)^Timestamp:\s*{_DATE}[T ]{_TIME}{_FRACTION}(?P<zone>Z|{_OFFSET})?")
_AUDIOMOTH = re.compile(
    rf"Recorded at {_TIME}{_FRACTION} (?P<day>\d\d)/(?P<month>\d\d)/(?P<year>\d{{4}})"
    rf"(?: \((?P<zone>UTC(?:{_OFFSET})?)\))?"
)
# In a name, only ISO's own form has a zone: in 20240501_043000-0001 the last part counts files.
_STAMP = re.compile(
    rf"(?<!\d){_DATE}(?:(?P<iso>T)|[-_ $])?{_TIME}(?!\d)(?P<zone>Z|UTC|(?(iso)[+-]|\+)\d{{4}})?"
)
_SOUNDTRAP = re.compile(rf"^\d+\.(?P<year>\d\d)(?P<month>\d\d)(?P<day>\d\d){_TIME}(?!\d)")
_EARLY_AUDIOMOTH = re.compile(r"(?=.*[A-F])[56][0-9A-F]{7}")  # Seconds since 1970, in hexadecimal.


def start_time(path: FilePath) -> datetime | None:
    """The time on the recorder's own clock, with its zone if it states one, or None if nothing says.

    GUANO and an AudioMoth's comment come first, then the file's name, and last a Broadcast WAV's
    origination time, which editors overwrite.
    """
    return next(_stated_times(Path(path)), None)


def start_times(
    paths: Iterable[FilePath], zone: str | tzinfo | None = None
) -> dict[FilePath, datetime | None]:
    """Each recording's `start_time`, as `in_one_zone` gives them."""
    paths = list(paths)
    return dict(zip(paths, in_one_zone(list(map(start_time, paths)), zone)))


def in_one_zone(clocks: list[datetime | None], zone: str | tzinfo | None = None) -> list[datetime | None]:
    """In that given, or else the one that most of them state.

    A clock that states no zone is taken to be in that one.
    """
    stated = Counter(clock.utcoffset() or timedelta() for clock in clocks if clock and clock.tzinfo)
    if zone is None and not stated:
        return clocks
    common = parse_zone(zone) if zone else timezone(max(sorted(stated), key=stated.__getitem__))
    unzoned = sum(bool(clock and not clock.tzinfo) for clock in clocks)
    if zone is None and (len(stated) > 1 or unzoned):
        assumed = f", as {counted(unzoned, 'recording')} with no zone must be taken to be" * bool(unzoned)
        notify("clocks", f"all are put in {common}{assumed}; choose another with --timezone")
    return [c and (c.astimezone(common) if c.tzinfo else c.replace(tzinfo=common)) for c in clocks]


def clock_at(start: datetime | None, seconds: float) -> datetime | None:
    """The clock some seconds into a recording, allowing for a change to or from summer time."""
    if start is None or start.tzinfo is None:
        return start and start + timedelta(seconds=seconds)
    return (start.astimezone(UTC) + timedelta(seconds=seconds)).astimezone(start.tzinfo)


def timestamp_of(clock: datetime) -> float:
    """Seconds since 1970. A clock with no zone is read as UTC, and not in this computer's zone."""
    return clock.replace(tzinfo=clock.tzinfo or UTC).timestamp()


def parse_zone(zone: str | tzinfo) -> tzinfo:
    """From "UTC", "+02:00", "UTC-5" or a name such as "Europe/Prague"."""
    if isinstance(zone, tzinfo):
        return zone
    with suppress(ValueError, LookupError, OSError):
        if found := re.fullmatch(r"(?:Z|UTC)?(?:([+-])(\d\d?):?(\d\d)?)?", zone):
            offset = timedelta(hours=int(found[2] or 0), minutes=int(found[3] or 0))
            return timezone(-offset if found[1] == "-" else offset)
        return ZoneInfo(zone)
    raise InputError(f"{zone!r} is not a time zone, such as UTC, +02:00 or Europe/Prague")


def _stated_times(path: Path) -> Iterator[datetime]:
    metadata = read_metadata(path)
    yield from _times(_GUANO, metadata.guano)
    yield from _times(_AUDIOMOTH, metadata.info)
    yield from _times(_SOUNDTRAP, path.stem)
    yield from _times(_STAMP, path.stem)
    if _EARLY_AUDIOMOTH.fullmatch(path.stem):
        yield datetime.fromtimestamp(int(path.stem, 16), UTC)
    yield from _times(_STAMP, metadata.broadcast[320:338])


def _times(pattern: re.Pattern[str], text: str) -> Iterator[datetime]:
    for match in pattern.finditer(text):
        found = match.groupdict()
        year, month, day, hour, minute, second = (
            int(found[name]) for name in ("year", "month", "day", "hour", "minute", "second")
        )
        microsecond = int(float(found.get("fraction") or 0) * 1e6)
        with suppress(ValueError):
            zone = parse_zone(found["zone"]) if found.get("zone") else None
            yield datetime(year + 2000 * (year < 100), month, day, hour, minute, second, microsecond, zone)
