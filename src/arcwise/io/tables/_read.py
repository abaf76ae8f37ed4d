"""From a table's rows to events."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from itertools import chain
from typing import Any

import numpy as np

from arcwise.audio.metadata import read_metadata
from arcwise.errors import InputError
from arcwise.files import FilePath
from arcwise.io.options import ReadOptions
from arcwise.io.sheets import Sheet, frame_sheet, parse_sheet, read_text, read_text_in_parts
from arcwise.io.tables import _roles as roles
from arcwise.io.tables._classes import with_classes
from arcwise.io.tables._extra import extra_rows
from arcwise.io.tables._formats import NO_CALL, Format, format_of
from arcwise.io.tables._locate import Locator
from arcwise.io.tables._paths import written_paths
from arcwise.io.tables._verdicts import verdicts, with_verdicts
from arcwise.signals.event import Event

_STATED_INTERVALS = re.compile(r'"IntervalTier"\n.*\n.*\n.*\n[^\d\n]*(\d+)')
_HELD = "path", "file offset", "folder id", "channel", "mixed", "verdict", "example", "view"
_HIGHEST_INFRASOUND, _FEWEST_CYCLES = 20, 3  # Hz; and in an event, at the top of its band.
_OWN = b"path,start_s,end_s,label,"
_MOST_KILOHERTZ = 500  # A larger number is in Hz, whatever its program usually writes.


def read_table(path: FilePath, **options: Any) -> list[Event]:
    """Read a table of events, as Raven, Audacity, BirdNET, Kaleidoscope, Praat and others write them.

    Parameters
    ----------
    path : str or path
        The table. Its format, separator and decimal mark are found from its contents.
    **options
        ``audio``, ``encoding`` and ``columns``, as in `ReadOptions`.

    Returns
    -------
    list of Event
        In the table's order, with times in seconds from the start of each file and frequencies in Hz.
        Rows marked NEG or UNK are included, and say so in ``verdict``. The audio need not exist.
    """
    return list(chain.from_iterable(read_parts(path, is_limited=True, **options)))


def read_parts(path: FilePath, *, is_limited: bool = True, **options: Any) -> Iterator[list[Event]]:
    """`read_table` in parts, if the table is long and its headings alone say what its columns are."""
    given = ReadOptions(**options)
    locator = Locator(path, given)
    # A part alone could not show whether one recording stands for all that the table names.
    is_whole = locator.audio and locator.audio.is_file()
    parts = read_text_in_parts(path, given.encoding, _OWN, is_limited)
    for text, skipped in [(read_text(path, given.encoding), 0)] if is_whole else parts:
        if is_textgrid(text):
            yield textgrid_events(text, locator)
        else:
            sheet = roles.with_header(parse_sheet(text, path, skipped), surely=False)
            yield sheet_events(roles.settled(sheet, given.columns), locator)


def frame_events(frame: Any) -> list[Event]:
    sheet = frame_sheet(frame)
    return sheet_events(roles.settled(sheet, None), Locator(sheet.path, ReadOptions()))


def is_textgrid(text: str) -> bool:
    return "ooTextFile" in text[:200]


def textgrid_events(text: str, locator: Locator) -> list[Event]:
    """The labelled intervals of every tier. Points have no duration, and are left out."""
    from praatio.utilities.errors import PraatioException
    from praatio.utilities.textgrid_io import parseTextgridStr

    # praatio counts lines, and drops a last one that has no end.
    lines = [line.strip() for line in text.split("\n") if line.strip()]
    tidy = "\n".join([*lines[:2], "", *lines[2:], ""])
    rows = []
    try:
        tiers = parseTextgridStr(tidy, includeEmptyIntervals=True)["tiers"]
        tiers = [tier for tier in tiers if tier["class"] == "IntervalTier"]
        if [len(tier["entries"]) for tier in tiers] != list(map(int, _STATED_INTERVALS.findall(tidy))):
            raise ValueError("a tier has not as many intervals as it states")
        for tier in tiers:
            for number, (start, end, label) in enumerate(tier["entries"], 1):
                origin = f"{locator.table}, tier {tier['name']}, interval {number}"
                extra = {"tier": tier["name"]} if tiers[1:] else None
                rows += [(origin, float(start), float(end), label, extra)] if label else []
    except (PraatioException, ValueError, LookupError) as error:
        raise InputError(f"{locator.table}: is not a whole TextGrid ({str(error)[:80]!r})") from None
    origins, starts, ends, labels, extras = zip(*rows) if rows else [()] * 5
    columns = {"path": locator.paths([""] * len(rows)), "start": starts, "end": ends, "label": labels}
    return _in_true_time(
        Event.from_columns(**columns, verdict=verdicts(labels), origin=origins, extra=extras)
    )


def sheet_events(sheet: Sheet, locator: Locator) -> list[Event]:
    if not len(sheet) and not any(sheet.header):
        return []
    if not roles.has_spans(sheet):
        has = repr(", ".join(sheet.header)[:120]) if any(sheet.header) else "no header"
        raise InputError(
            f"{sheet.path}: needs columns for start and end, such as start_s and end_s, but has {has}"
        )
    format = format_of(sheet)
    sheet = _one_view(_without_placeholders(sheet, format))
    sheet = roles.with_labels(with_classes(with_verdicts(sheet)))
    written, labels = written_paths(sheet), roles.labels_of(sheet)
    first, last, low, high = (roles.only_column(sheet, role) for role in ("start", "end", "low", "high"))
    length = roles.only_column(sheet, "duration") if last is None else None
    start, end, file_starts = _spans(sheet, written, first or 0, last, length)
    scores, clocks = _scores(sheet), _clocks(sheet)
    held = {first, last, length, low, high, *_held(sheet, format)}
    if scores is not None:
        held.add(sheet.find("score"))
    if clocks.count(None) == sheet.text(sheet.find("clock")).count(""):
        held.add(sheet.find("clock"))
    events = Event.from_columns(
        path=locator.paths(written),
        start=start,
        end=end,
        label=labels,
        **_band(sheet, format, [low, high], end - start),
        score=scores,
        channel=_channels(sheet, format),
        verdict=verdicts(labels, sheet.text(sheet.find("verdict")), sheet),
        example=[name or None for name in sheet.text(sheet.find("example"))],
        clock=clocks,
        origin=[f"{sheet.path}, line {line}" for line in sheet.lines],
        extra=extra_rows(sheet, held, file_starts),
    )
    return _in_true_time(events) if format.played_time else events


def _held(sheet: Sheet, format: Format) -> list[int | None]:
    """The columns that say no more than an event's fields do. Each of several labels says more."""
    labels = sheet.settled["label"]
    places = sheet.named(f"beginfile beginpath {format.folders}")
    classes = sheet.settled.get("classes", [])
    return [*map(sheet.find, _HELD), *places, *classes, *([] if labels[1:] else labels)]


def _without_placeholders(sheet: Sheet, format: Format) -> Sheet:
    """BirdNET writes a row for a file with no call, and DAS one with no times for a label with no event."""
    columns = [sheet.cells[at] for at in sheet.columns("label") if NO_CALL in sheet.cells[at]]
    if format.name == "DAS":
        return sheet.take(
            [at for at, cell in enumerate(sheet.text(sheet.find("start"))) if cell not in ("", "nan")]
        )
    return sheet.take([at for at, cell in enumerate(columns[0]) if cell != NO_CALL]) if columns else sheet


def _one_view(sheet: Sheet) -> Sheet:
    """Raven lists a selection once for each view. Only a spectrogram's row has its true frequencies."""
    views = sheet.text(sheet.find("view"))
    if len(set(views)) < 2 or sheet.find("selection") is None:
        return sheet
    keys = zip(*(sheet.text(sheet.find(role)) for role in ("selection", "channel", "path", "start")))
    kept: dict[tuple[str, ...], int] = {}
    is_spectrogram = [view.casefold().startswith("spectrogram") for view in views]
    labels = sheet.text(sheet.find("label"))
    cells = [list(column) for column in sheet.cells]
    for row, key in enumerate(keys):
        first = kept.setdefault(key, row)
        if labels[row] and labels[first] and labels[row] != labels[first]:
            kept[*key, labels[row]] = row  # From two tables joined, each numbered from 1.
        elif row != first:
            best, other = (row, first) if is_spectrogram[row] > is_spectrogram[first] else (first, row)
            kept[key] = best
            for column in cells:  # Some measurements are made in one view alone.
                column[best] = column[best] or column[other]
    return replace(sheet, cells=cells).take(list(kept.values()))


def _spans(
    sheet: Sheet, written: list[str], first: int, last: int | None, length: int | None
) -> tuple[np.ndarray, np.ndarray, list[float] | None]:
    """Starts and ends within each row's own file, and when that begins if the times run across several."""
    start, offset = sheet.seconds(first), sheet.find("file offset")
    end = (start + sheet.seconds(length or 0)).round(9) if last is None else sheet.seconds(last)
    if offset is None:
        if {"beginfile", "beginpath"} & set(sheet.names) and len(set(written)) > 1:
            raise InputError(
                f"{sheet.path}: its times run across several files, but it has no File Offset (s) column: "
                "add that measurement in Raven"
            )
        return start, end, None
    within = sheet.seconds(offset)
    # Raven rounds offsets to 0.1 ms, so in a sequence's first file its begin times are the more exact.
    is_first_file = np.abs(start - within) < 1e-4
    end = np.where(is_first_file, end, (within + end - start).round(9))
    file_starts = np.where(is_first_file, 0, start - within)
    return np.where(is_first_file, start, within), end, file_starts.tolist()


def _scores(sheet: Sheet) -> np.ndarray | None:
    """None where there are none, or they are words."""
    if (column := sheet.find("score")) is None:
        return None
    filled = list(filter(None, sheet.cells[column]))
    if sheet.unit(column) == "%" or (filled and all(cell.endswith("%") for cell in filled)):
        cells = [cell.rstrip("% ") for cell in sheet.cells[column]]
        return (sheet.with_column("score", cells).numbers(len(sheet.header), optional=True) / 100).round(12)
    return sheet.numbers(column, optional=True) if sheet.is_numeric(column) or not filled else None


def _band(sheet: Sheet, format: Format, columns: list[int | None], seconds: np.ndarray) -> dict[str, Any]:
    if None in columns:
        roles.mention_unused_band(sheet)
    low, high = (np.full(len(sheet), np.nan) if at is None else sheet.hertz(at, "hz") for at in columns)
    has_unit = any(sheet.unit(at) for at in columns if at is not None)
    is_kilohertz = format.kilohertz or "bottomfreq" in sheet.names
    scale = 1000 if is_kilohertz and not has_unit and not (np.fmax(low, high) > _MOST_KILOHERTZ).any() else 1
    if not (has_unit or is_kilohertz or format.played_time or format.name == "Kaleidoscope"):
        _check_in_hertz(sheet, columns[1], high, seconds)
    unset = (low == 0) & (high == 0)
    return {"low": np.where(unset, np.nan, scale * low), "high": np.where(unset, np.nan, scale * high)}


def _check_in_hertz(sheet: Sheet, column: int | None, high: np.ndarray, seconds: np.ndarray) -> None:
    """Refuse a band with no unit that, as Hz, nobody could hear or the events are too brief to have."""
    is_boxed = (high > 0) & (seconds > 0)
    if column is None or not is_boxed.any() or (top := high[is_boxed].max()) > _MOST_KILOHERTZ:
        return
    if top <= _HIGHEST_INFRASOUND or np.median((high * seconds)[is_boxed]) < _FEWEST_CYCLES:
        raise InputError(
            f"{sheet.path}: {sheet.title(column)} is at most {top:g}, which may be kHz: "
            "put the unit in the headings, as in low_khz and high_khz, or low_hz and high_hz"
        )


def _channels(sheet: Sheet, format: Format) -> list[int | None] | None:
    if (column := sheet.find("channel")) is None:
        return None
    numbers = sheet.numbers(column, optional=True) + 1 - format.first_channel
    for row in np.flatnonzero((numbers % 1 > 0) | (numbers < format.first_channel)).tolist():
        raise InputError(f"{sheet.where(row)}: channels are counted from 1, so none is {numbers[row]:g}")
    if (mixed := sheet.find("mixed")) is not None:
        numbers[[text.casefold() == "yes" for text in sheet.text(mixed)]] = 0
    return [number or None for number in np.nan_to_num(numbers).clip(0, 1 << 20).astype(int).tolist()]


def _clocks(sheet: Sheet) -> list[datetime | None]:
    return [_clock(text) if text else None for text in sheet.text(sheet.find("clock"))]


def _clock(text: str) -> datetime | None:
    """None where a spreadsheet has rewritten the date in its own order. The cell is then kept as it is."""
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    return None


def _in_true_time(events: list[Event]) -> list[Event]:
    """From the times and frequencies that an editor shows of a time-expanded or triggered file."""
    rows = defaultdict(list)
    for row, event in enumerate(events):
        rows[event.path].append(row)
    for path, own in rows.items():
        if not (metadata := read_metadata(path)).is_true_to_time:
            spans = metadata.true_seconds(np.array([(events[at].start, events[at].end) for at in own]))
            for at, (start, end) in zip(own, spans.round(9).tolist()):
                low, high = (
                    hertz and hertz * metadata.expansion for hertz in (events[at].low, events[at].high)
                )
                events[at] = replace(events[at], start=start, end=end, low=low, high=high)
    return events
