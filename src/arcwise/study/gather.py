"""Gather a study from disk: its hits, the record of their search, its verdicts and its recordings."""

import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, tzinfo
from functools import cache
from pathlib import Path
from typing import Any

from arcwise.audio.clock import parse_zone, start_times
from arcwise.errors import InputError, notify, skipping_errors
from arcwise.files import AUDIO_SUFFIXES, FilePath, is_file, real_path, suffix
from arcwise.io.dataset import Dataset, Entry
from arcwise.io.listing import Inputs, list_events
from arcwise.io.options import ReadOptions
from arcwise.io.tables import Locator, read_table
from arcwise.outputs import can_write_in
from arcwise.signals.event import Event
from arcwise.study.edited import anchored, has_columns, renamed
from arcwise.study.verdicts import FOUND_COLUMNS, Verdict, VerdictTable, as_verdicts, named, overlay
from arcwise.workflows.record import Record, read_record, record_path, relocated
from arcwise.workflows.sites import Sites, sites_of

ENDING, VERDICTS_NAME = ".review", "verdicts.csv"
_ROUND = re.compile(r"hits-(\d+)\.csv")


@dataclass(frozen=True)
class Hits:
    """A search's hits, and the marks and verdicts that came with them."""

    events: list[Event]
    record: Record | None
    verdicts: list[Verdict]
    table: Path | None = None


class Places:
    """Recordings by number, each with its site and the clock at its start."""

    def __init__(
        self,
        paths: Sequence[FilePath],
        record: Record | None = None,
        sites: Sites = None,
        timezone: str | tzinfo | None = None,
        encoding: str | None = None,
    ) -> None:
        self._real: Callable[[Any], str] = cache(real_path)
        first: dict[str, str] = {}
        for path in map(str, paths):
            first.setdefault(self._real(path), path)
        self.paths = list(first.values())
        self.given = list(self.paths)  # Any after these hold only marks or examples.
        self._numbers = {real: number for number, real in enumerate(first)}
        self.sites = list(sites_of(self.paths, sites, encoding).values())
        noted = (
            {path: datetime.fromisoformat(text) for path, text in record.clocks.items() if text}
            if record
            else {}
        )
        zone = (
            timezone or (record and record.timezone) or next((each.tzinfo for each in noted.values()), None)
        )
        self.clocks = list(start_times(self.paths, zone).values())
        for path, clock in noted.items():  # The metadata of a file that is not here cannot be read.
            if (number := self.find(path)) is not None and not is_file(path):
                self.clocks[number] = clock.astimezone(parse_zone(zone)) if zone and clock.tzinfo else clock

    def find(self, path: FilePath) -> int | None:
        return self._numbers.get(self._real(path))

    def is_given(self, path: FilePath) -> bool:
        return (number := self.find(path)) is not None and number < len(self.given)

    def number(self, path: FilePath) -> int:
        """A recording that is new gets the next number."""
        if (number := self.find(path)) is None:
            number = self._numbers[self._real(path)] = len(self.paths)
            self.paths.append(str(path))
            self.sites.append(Path(path).absolute().parent.name)
            self.clocks.append(None)
        return number


def review_folder(source: FilePath, parent: FilePath | None = None) -> Path:
    """``NAME.review`` for ``NAME.txt`` or a folder: beside it, or failing that in the working folder."""
    path = Path(os.path.abspath(source))  # noqa: PTH100
    for folder in (path, path.parent):
        if folder.suffix == ENDING and folder.is_dir():
            return folder
    name = (path.name if path.is_dir() else path.stem) + ENDING
    is_usable = (path.parent / name).is_dir() or can_write_in(path.parent)
    return Path(parent or (path.parent if is_usable else "")).absolute() / name


def rounds(folder: Path) -> dict[int, Path]:
    """The tables of the searches that a review has made, by number and in order."""
    found = (_ROUND.fullmatch(path.name) for path in folder.glob("hits-*.csv"))
    return dict(sorted((int(match[1]), folder / match[0]) for match in found if match))


def is_round(table: FilePath) -> bool:
    return Path(table).absolute().parent.suffix == ENDING and bool(_ROUND.fullmatch(Path(table).name))


def is_sound(source: FilePath) -> bool:
    """Whether something is a recording or a folder of them, as against a table or a review."""
    return suffix(source) in AUDIO_SUFFIXES or (Path(source).is_dir() and Path(source).suffix != ENDING)


def latest_table(source: FilePath, folder: Path) -> Path | None:
    """The review's last search, unless the source is a later one, or itself one of the review's."""
    path, last = Path(source), next(reversed(rounds(folder).values()), None)
    if is_sound(path) or path.is_dir() or path.absolute() == folder / VERDICTS_NAME:
        return last
    return last if last and not is_round(path) and _time_of(last) >= _time_of(path) else path


def _time_of(table: Path) -> datetime:
    """When its search ended. A copy does not change what the record says."""
    record = read_record(table)[0] if is_file(record_path(table)) else None
    return (
        datetime.fromisoformat(record.time) if record else datetime.fromtimestamp(table.stat().st_mtime, UTC)
    )


def read_hits(source: Inputs, **options: Any) -> Hits:
    """From a table, a `Search`, a DataFrame or events."""
    if isinstance(source, str | os.PathLike):
        events, record = _read_with_record(source, options)
        marks = record.marks if record and not is_round(source) else []  # A review keeps its own up to date.
        return replace(hits_of(events, record, marks), table=Path(source))
    record = getattr(source, "record", None)
    return hits_of(list_events(source, **options), record, record.marks if record else ())


def paths_of(recordings: Dataset) -> list[FilePath]:
    """The files that were listed, whether or not they can be opened."""

    def path(entry: Entry) -> FilePath | InputError:
        if isinstance(entry.item, Event) and entry.item.label:
            raise InputError(
                f"{entry.item.origin}: is a mark, not a recording: give its table with --verdicts"
            )
        if isinstance(entry.item, InputError | str | os.PathLike):
            return entry.item
        return entry.path or entry.place()[0]

    return list(dict.fromkeys(skipping_errors(map(path, recordings.entries))))


def hits_of(events: Sequence[Event], record: Record | None = None, marks: Sequence[Event] = ()) -> Hits:
    """Each is `named`, and a row that repeats another is dropped."""
    distinct: dict[object, Event] = {}
    for event in events:
        key = event.path, event.start, event.end, event.label, event.channel
        if key not in distinct or event.verdict:
            distinct[key] = named(event)
    judged = [Verdict(event) for event in distinct.values() if event.verdict]
    return Hits(list(distinct.values()), record, overlay(as_verdicts(marks), judged))


def read_verdicts(sources: Inputs, **options: Any) -> list[Verdict]:
    """The rows of some tables, or events, that have a verdict or are marks. A later one overrules."""
    is_list = isinstance(sources, list | tuple) and not any(isinstance(each, Event) for each in sources)
    verdicts: list[Verdict] = []
    for source in sources if is_list else [sources]:
        verdicts = overlay(verdicts, _verdicts_in(source, options))
    return verdicts


def _verdicts_in(source: Inputs, options: dict[str, Any]) -> list[Verdict]:
    if has_columns(source, FOUND_COLUMNS):  # As a page downloads it, and a review keeps it.
        return [Verdict(row.event, row.found) for row in VerdictTable(source, ReadOptions(**options)).rows]
    events = list_events(source, **options)
    events = anchored(events, source) if isinstance(source, str | os.PathLike) else events
    return as_verdicts(event for event in events if event.verdict or event.score is None)


def _read_with_record(table: FilePath, options: dict[str, Any]) -> tuple[list[Event], Record | None]:
    if Path(table).is_dir():
        raise InputError(f"{table}: is a folder; name a table of hits")
    record, moved = read_record(table)
    among = [*options.get("among", ()), *(record.clocks if record else ())]
    events = anchored(read_table(table, **options | {"among": list(dict.fromkeys(among))}), table)
    if record is None:
        return events, None
    if not options.get("audio"):
        events = renamed(events, {path: moved(str(path)) for path in {event.path for event in events}})
    # The record's recordings are looked for just as the table's are.
    paths = list(
        dict.fromkeys([*record.clocks, *(str(e.path) for e in [*record.marks, *record.examples.values()])])
    )
    found = dict(zip(paths, Locator(table, ReadOptions(**options)).paths(paths)))
    record = relocated(record, lambda path: found.get(path, path))
    searched = set(map(real_path, record.clocks))
    if not searched.issuperset(map(real_path, {event.path for event in events if event.score is not None})):
        notify(record_path(table), "is about other recordings than the table beside it, and is passed over")
        return events, None
    return events, record
