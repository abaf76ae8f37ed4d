"""Write events as a Raven selection table, Audacity labels, CSV or a Praat TextGrid."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from os import fspath
from pathlib import Path

import numpy as np

from arcwise.audio.formats import open_audio
from arcwise.audio.metadata import read_metadata
from arcwise.compute.checks import choice
from arcwise.errors import InputError
from arcwise.files import FilePath, is_file, suffix
from arcwise.io.output import path_in, text_output, write_rows
from arcwise.io.sheets import ROLE_OF, is_frame, split_name
from arcwise.io.tables._extra import Columns, extra_columns, file_starts, renamed_beside
from arcwise.io.tables._read import frame_events
from arcwise.io.tables._roles import is_one_to_one
from arcwise.outputs import refuse_overwriting
from arcwise.signals.event import Event, tables_of

FORMATS = ("raven", "audacity", "csv", "textgrid")
_STANDARD = {"path": "path", "start_s": "start", "end_s": "end", "label": "label", "low_hz": "low"}
_STANDARD |= {"high_hz": "high", "channel": "channel"}
_OPTIONAL = "score", "example", "clock", "verdict"
_RAVEN = "Selection,View,Channel,Begin Time (s),End Time (s),Low Freq (Hz),High Freq (Hz),Annotation"
_BRIEF = 1e-3  # Seconds. Times are given to the microsecond, and in a briefer event to the nanosecond.

Rows = Iterator[Sequence[object]]


def write_table(
    events: Iterable[Event],
    path: FilePath | None,
    format: str | None = None,
    *,
    extra: Mapping[str, Sequence[object]] | None = None,
    recordings: Iterable[FilePath] = (),
    always: Sequence[str] = (),
    writer: str = "write_table",
) -> None:
    """Write events as a table, whole or not at all.

    A file of that name is kept as a backup, unless the same writer left it so and the events are not its own.

    Parameters
    ----------
    events : iterable of Event, or DataFrame
    path : str, path or None
        None is standard output.
    format : {"raven", "audacity", "csv", "textgrid"}, optional
        By default as the name ends, .csv or .TextGrid, and otherwise Raven. Audacity labels hold one
        recording's times, labels and frequencies, and nothing else; a TextGrid, no frequencies either.
    extra : mapping of str to sequence, optional
        Further columns, each with a value for every event. Those of the events' own table are kept too.
    recordings : iterable of paths, optional
        The sequence of files that Raven's begin and end times run across, if some of them hold no event.
    always : list of {"score", "example", "clock", "verdict"}, optional
        These get a column even if no event has one, so that an empty table has the columns of a full one.
    writer : str, optional
        The name of the job whose result this is.
    """
    format = choice("format", format or format_for(path), FORMATS)
    events = frame_events(events) if is_frame(events) else list(events)
    if path is not None:
        refuse_overwriting([path], (event.path for event in events))
    sources = tables_of(events) if path is not None and is_file(path) else set()
    for name, values in (extra or {}).items():
        if len(values) != len(events):
            raise InputError(f"extra column {name!r} has {len(values)} values for {len(events)} events")
    columns = event_columns(events if format == "csv" else _as_played(events))
    columns["clock"] = [clock and clock.isoformat(timespec="milliseconds") for clock in columns["clock"]]
    further = {name: columns.pop(name) for name in _OPTIONAL}
    further = {name: own for name, own in further.items() if name in always or own.count(None) < len(own)}
    added, kept = dict(extra or {}), extra_columns([event.extra for event in events])
    if format == "csv":
        kept = renamed_beside(columns | further | added, kept)
        write_rows(path, _csv(columns | further | kept | added, path), writer=writer, sources=sources)
    elif format == "raven":
        sequence = list(map(str, recordings))
        starts = None if sequence else file_starts([event.extra for event in events])
        rows = _raven(columns, further | added, kept, [*sequence, *columns["path"]], starts)
        write_rows(path, rows, writer=writer, sources=sources, tabs=True)
    elif format == "textgrid":
        _check_fits("A TextGrid", events)
        seconds = (
            _layout(file, is_followed=True)[2]
            if (file := next(map(str, [*columns["path"], *recordings]), ""))
            else 0
        )
        with text_output(path, writer, sources) as stream:
            stream.write(_textgrid(columns, seconds))
    else:
        _check_fits("Audacity labels", events)
        write_rows(path, _audacity(columns), writer=writer, sources=sources, tabs=True)


def event_columns(events: Sequence[Event]) -> Columns:
    """Every field, under its heading in a CSV table."""
    fields = _STANDARD | {name: name for name in _OPTIONAL}
    columns: Columns = {name: [getattr(event, field) for event in events] for name, field in fields.items()}
    return columns | {"path": list(map(fspath, columns["path"]))}


def format_for(path: FilePath | None) -> str:
    """The format that a file's name suggests."""
    return {".csv": "csv", ".textgrid": "textgrid"}.get(suffix(path or ""), "raven")


def _as_played(events: list[Event]) -> list[Event]:
    """In the times and frequencies that an editor shows of a time-expanded or triggered file."""
    metadata = cache(read_metadata)

    def played(event: Event) -> Event:
        if (own := metadata(str(event.path))).is_true_to_time:
            return event
        start, end = own.played_seconds(np.array([event.start, event.end]))
        low, high = (hertz and hertz / own.expansion for hertz in (event.low, event.high))
        return replace(event, start=start, end=end, low=low, high=high)

    return list(map(played, events))


def _places(start: float, end: float) -> int:
    return 9 if 0 < end - start < _BRIEF else 6


def _csv(columns: Columns, table: FilePath | None) -> Rows:
    yield list(columns)
    named = cache(lambda path: path_in(table, path))
    for path, start, end, label, low, high, *more in zip(*columns.values()):
        span = (round(seconds, _places(start, end)) for seconds in (start, end))
        yield named(path), *span, label, low and round(low, 4), high and round(high, 4), *more


def _check_fits(format: str, events: list[Event]) -> None:
    if len({fspath(event.path) for event in events}) > 1:
        raise InputError(
            f"{format} cannot name several recordings: write a table for each, or use Raven or CSV"
        )
    if any(event.verdict not in (None, "POS", event.label) for event in events):
        raise InputError(f"{format} cannot mark an event NEG or UNK: leave those out, or use Raven or CSV")


def _audacity(columns: Columns) -> Rows:
    for _, start, end, label, low, high, _ in zip(*columns.values()):
        yield *(f"{seconds:.{_places(start, end)}f}" for seconds in (start, end)), label
        if low is not None or high is not None:
            yield "\\", *(f"{-1 if limit is None else limit:.6f}" for limit in (low, high))


def _textgrid(columns: Columns, seconds: float) -> str:
    """The intervals of a tier cannot overlap, so an event that would goes into a further one."""
    from praatio.utilities.textgrid_io import getTextgridAsStr

    tiers: list[list[tuple[float, float, str]]] = [[]]
    for start, end, label in sorted(zip(columns["start_s"], columns["end_s"], map(str, columns["label"]))):
        if not (label.strip() and start < end):
            raise InputError(
                f"a TextGrid's interval needs a label and a length, as the one at {start:g} s has not"
            )
        start, end = round(start, 9), round(end, 9)
        if (tier := next((each for each in tiers if not each or each[-1][1] <= start), None)) is None:
            tiers.append(tier := [])
        tier.append((start, end, " ".join(label.splitlines())))
    span = {"xmin": 0, "xmax": max([seconds, *(tier[-1][1] for tier in tiers if tier)]) or 1}
    named = [
        {"class": "IntervalTier", "name": f"units {at + 1}" if at else "units", "entries": tier, **span}
        for at, tier in enumerate(tiers)
    ]
    return getTextgridAsStr({"tiers": named, **span}, "long_textgrid", True, minimumIntervalLength=0)


def _raven(
    columns: Columns, further: Columns, kept: Columns, sequence: list[str], starts: list[float] | None
) -> Rows:
    """Raven opens a plain table by begin and end time, and a sound selection table by path and offset."""
    ends = dict(sorted(zip(columns["path"], columns["end_s"])))
    files, elapsed, has_channels = {}, 0.0, False
    for at, file in enumerate(ordered := list(dict.fromkeys(sequence))):
        rate, channels, seconds = _layout(file, is_followed=not starts and at + 1 < len(ordered))
        files[file] = (
            elapsed,
            rate,
            channels,
            *((Path(file).name, Path(file).absolute()) if file else ("", "")),
        )
        # A file that cannot be read lasts until its last event.
        elapsed, has_channels = elapsed + (seconds or ends.get(file, 0)), has_channels or channels > 1
    if has_channels:  # Raven puts every selection in one channel, so this says which were heard in all.
        heard = zip(columns["path"], columns["channel"])
        further["Channels Mixed"] = ["no" if one or files[file][2] == 1 else "yes" for file, one in heard]
    numbers, kept = _selection_numbers(columns, kept)
    headings = [*_RAVEN.split(","), *(name[:1].upper() + name[1:] for name in further)]
    places = "Begin File", "Begin Path", "File Offset (s)"
    rivals = (cells for heading, cells in kept.items() if ROLE_OF.get(split_name(heading)[0]) == "label")
    is_clear = all(is_one_to_one(columns["label"], cells) for cells in rivals)
    is_clear &= "label" not in map(str.casefold, kept)  # That heading would be read in place of Annotation.
    own = dict.fromkeys([*_RAVEN.split(","), *places], ()) | further
    kept = renamed_beside(own, kept, ["path", *([] if is_clear else ["label"])])
    # Raven Lite shows only the first column after the standard seven, so that is the label.
    yield *headings, *kept, *places
    for at, row in enumerate(zip(*columns.values(), *further.values(), *kept.values())):
        file, start, end, label, low, high, channel, *more = row
        begin, rate, _, *names = files[file]
        begin = starts[at] if starts else begin
        times = [f"{seconds:.{_places(start, end)}f}" for seconds in (begin + start, begin + end, start)]
        band = (f"{hertz:.6f}" for hertz in (low or 0, max(rate / 2, low or 0) if high is None else high))
        yield numbers[at], "Spectrogram 1", channel or 1, *times[:2], *band, label, *more, *names, times[2]


def _selection_numbers(columns: Columns, kept: Columns) -> tuple[Sequence[object], Columns]:
    """Those that the events came with, if Raven could tell them apart; and the other columns."""
    heading = next((name for name in kept if split_name(name)[0] == "selection"), "")
    numbers, count = kept.get(heading, ()), len(columns["path"])
    is_valid = all(str(number).isdecimal() and int(number) > 0 for number in numbers)
    if is_valid and len(set(zip(numbers, columns["channel"]))) == count:
        return numbers, {name: cells for name, cells in kept.items() if name != heading}
    return range(1, count + 1), kept


def _layout(file: str, *, is_followed: bool) -> tuple[float, int, float]:
    """The rate, channels and seconds that Raven will see. Counting an MP3's seconds means decoding it."""
    with suppress(InputError), open_audio(file) as source:
        seconds, metadata = is_followed and source.exact_frames() / source.rate, read_metadata(file)
        played = seconds if metadata.is_true_to_time else float(metadata.played_seconds(np.array(seconds)))
        return source.rate / metadata.expansion, source.channels, played
    return 0, 1, 0
