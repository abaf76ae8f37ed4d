"""When a recording began, from what its recorder wrote in it or called it."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path

from arcwise.errors import InputError
from arcwise.signals._headers import riff_chunks
from arcwise.signals.event import FilePath
from arcwise.signals.folders import open_binary

_DATE = r"(?P<year>(?:19|20)\d\d)[-_.:/]?(?P<month>\d\d)[-_.:/]?(?P<day>\d\d)"
_TIME = r"(?P<hour>\d\d)[-_.:h]?(?P<minute>\d\d)[-_.:m]?(?P<second>\d\d)"
_GUANO = re.compile(rf"(?m)^Timestamp:\s*{_DATE}[T ]{_TIME}(?P<fraction>\.\d+)?")
_AUDIOMOTH = re.compile(
    rf"Recorded at {_TIME}(?P<fraction>\.\d+)? (?P<day>\d\d)/(?P<month>\d\d)/(?P<year>\d{{4}})"
)
_STAMP = re.compile(rf"(?<!\d){_DATE}[-_ T$]?{_TIME}(?!\d)")
_SOUNDTRAP = re.compile(rf"^\d+\.(?P<year>\d\d)(?P<month>\d\d)(?P<day>\d\d){_TIME}$")
_EARLY_AUDIOMOTH = re.compile(r"(?=.*[A-F])[56][0-9A-F]{7}")  # Seconds since 1970, in hexadecimal.


def start_time(path: FilePath) -> datetime | None:
    """The time on the recorder's own clock, with no zone, or None if nothing says.

    GUANO and an AudioMoth's comment come first, then the file's name, and last a Broadcast WAV's
    origination time, which editors overwrite.
    """
    return next(_stated_times(Path(path)), None)


def _stated_times(path: Path) -> Iterator[datetime]:
    chunks = _metadata(path)
    yield from _times(_GUANO, chunks[b"guan"])
    yield from _times(_AUDIOMOTH, chunks[b"LIST"])
    yield from _times(_SOUNDTRAP, path.stem)
    yield from _times(_STAMP, path.stem)
    if _EARLY_AUDIOMOTH.fullmatch(path.stem):
        yield datetime.fromtimestamp(int(path.stem, 16), UTC).replace(tzinfo=None)
    yield from _times(_STAMP, chunks[b"bext"][320:338])


def _times(pattern: re.Pattern[str], text: str) -> Iterator[datetime]:
    for match in pattern.finditer(text):
        year, month, day, hour, minute, second = map(
            int, match.group("year", "month", "day", "hour", "minute", "second")
        )
        microsecond = int(float(match.groupdict().get("fraction") or 0) * 1e6)
        with suppress(ValueError):
            yield datetime(year + 2000 * (year < 100), month, day, hour, minute, second, microsecond)


def _metadata(path: Path) -> dict[bytes, str]:
    chunks = dict.fromkeys((b"guan", b"LIST", b"bext"), "")
    with suppress(InputError), open_binary(path) as file:
        for name, _, size in islice(riff_chunks(file), 100):
            if name in chunks:
                chunks[name] += file.read(min(size, 1 << 16)).decode("latin-1")
    return chunks
