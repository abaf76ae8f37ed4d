"""Signals written out as numbers in a table: waveforms, series, strokes, clicks and curves."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from arcwise.audio.source import checked_rate
from arcwise.errors import InputError, error_context, warn
from arcwise.files import FilePath
from arcwise.io.numbers._rows import elapsed, id_column, item_rows, label_column, value_columns
from arcwise.io.numbers._sampling import evenly_sampled
from arcwise.io.numbers._series import has_series_in_rows, series_builder
from arcwise.io.sheets import ROLE_OF, SECONDS, Sheet, read_sheet, split_name
from arcwise.io.tables import has_spans
from arcwise.signals.clicks import Clicks
from arcwise.signals.curve import Curve
from arcwise.signals.item import Item
from arcwise.signals.sound import Sound
from arcwise.signals.stroke import Stroke

_INTERVALS = re.compile(r"(?:ici|interval)(\d{1,4})")
_TIMES = re.compile(r"(?:t|time|click)(\d{1,4})")
_BINS = re.compile(r"(?:bin|band)(\d{1,9})")
_FREQUENCY = re.compile(r"\d+(?:nm|hz|khz)?")
_FEWEST_BINS = 8  # Fewer columns than this, if their names do not say, are as likely channels or coordinates.
_SLOW = 1 / 500  # Seconds between samples.
_LONGEST_STROKE = 10_000  # Rows. More than this under x and y are as likely an accelerometer's.


class Signal(NamedTuple):
    """One signal of a table, or why its rows make none."""

    name: str
    item: Item | InputError
    label: str
    group: str
    channel: str | None = None


# Builds an item from its rows of the table and its name.
Builder = Callable[[np.ndarray, str], Item]


def names_a_signal(sheet: Sheet) -> bool:
    """Whether the columns are those of clicks or strokes, whatever else the table says about each."""
    has_axes = len(_axes(sheet, "")) > 1 or len(_axes(sheet, "v")) > 1
    is_marked = sheet.columns("start") and sheet.columns("end")  # Then x and y say where a call was heard.
    return bool(_numbered(sheet, _INTERVALS) or (has_axes and not is_marked))


def are_familiar(headings: list[str]) -> bool:
    """Whether any says what its table holds, or how the rows are named or ordered."""
    names = [split_name(heading)[0] for heading in headings]
    return any(name in ROLE_OF or _INTERVALS.fullmatch(name) or _TIMES.fullmatch(name) for name in names)


def read_signals(
    sheet: Sheet, kind: str | None, rate: float | None, *, apart: bool = False
) -> Iterator[Signal]:
    """Every signal in a table. ``apart`` gives each channel of a waveform alone, rather than their mix."""
    if not len(sheet):
        raise InputError(f"{sheet.path}: has no rows")
    is_told, kind = kind or rate, kind or _guess_kind(sheet, rate)
    if kind == "sound" and not is_told and _seems_readings(sheet):
        warn(f"{sheet.path}: is read as sound; for readings such as an ECG's, give --kind series")
    builders = _builders(sheet, kind, rate, apart)
    is_wide = kind == "clicks" and bool(_numbered(sheet, _INTERVALS) or _numbered(sheet, _TIMES))
    is_wide |= kind == "series" and has_series_in_rows(sheet)
    parts = list(np.arange(len(sheet))[:, None]) if is_wide else item_rows(sheet)
    firsts = sheet.take([rows[0] for rows in parts])
    ids, labels, groups = map(firsts.text, (id_column(sheet), label_column(sheet), sheet.find("group")))
    tags = [f"#{id_}" for id_ in ids] if len(set(ids) - {""}) == len(ids) else [f":{n}" for n in firsts.lines]
    for rows, tag, label, group in zip(parts, tags, labels, groups):
        for channel, build in builders.items():
            name = f"{sheet.path}{tag if parts[1:2] else ''}{f' [{channel}]' if channel else ''}"
            try:
                if len(rows) == 1 and not is_wide:
                    raise InputError(
                        "one row is no signal: are its id and label those of the rows beside it?"
                    )
                yield Signal(name, build(rows, name), label, group, channel)
            except InputError as error:
                yield Signal(name, InputError(f"{sheet.where(rows[0])}: {error}"), label, group, channel)


def read_waveform(path: FilePath, encoding: str | None) -> tuple[np.ndarray, float]:
    """The (frames, channels) and rate of a table that is to stand in for an audio file."""
    sheet = read_sheet(path, encoding)
    if has_spans(sheet):
        raise InputError(f"{path}: is a table of events, not a recording")
    times = _sample_times(sheet, None, "add a column of seconds headed time (s), or save it as a WAV file")
    assert times is not None
    values = _matrix(sheet, _values(sheet))
    with error_context(path):
        values, rate = evenly_sampled(values, times, sheet.lines)
        return values.astype(np.float32), checked_rate(rate)


def _builders(sheet: Sheet, kind: str, rate: float | None, apart: bool) -> dict[str | None, Builder]:
    """By channel, where channels are wanted apart."""
    if kind != "sound":
        builders = {
            "series": series_builder,
            "stroke": _stroke_builder,
            "clicks": _clicks_builder,
            "curve": _curve_builder,
        }
        return {None: builders[kind](sheet)}
    columns, times = (
        _values(sheet),
        _sample_times(sheet, rate, "add a column headed time (s), or give the sample rate with --rate"),
    )
    if apart and len(columns) > 1:
        return {sheet.title(column): _sound_builder(sheet, [column], times, rate) for column in columns}
    return {None: _sound_builder(sheet, columns, times, rate)}


def _guess_kind(sheet: Sheet, rate: float | None) -> str:
    timed = sheet.find("time") is not None
    if _numbered(sheet, _INTERVALS) or _numbered(sheet, _TIMES) or sheet.columns("interval"):
        return "clicks"
    if len(_axes(sheet, "v")) > 1:
        return "stroke"
    axes = _axes(sheet, "")
    if len(axes) > 1 and not rate:
        if (
            sheet.columns("id")
            or sheet.columns("label")
            or (len(axes) == 2 and len(sheet) <= _LONGEST_STROKE)
        ):
            return "stroke"
        raise InputError(
            f"{sheet.path}: could be a stroke or a sensor's channels: give --kind stroke or --kind sound, "
            "or --kind series"
        )
    if timed and not value_columns(sheet):
        return "clicks"
    columns = _values(sheet)
    if len(columns) > 1 and not any((sheet.numbers(column, optional=True) < 0).any() for column in columns):
        if (
            _numbered(sheet, _BINS)
            or all(_FREQUENCY.fullmatch(sheet.names[c]) for c in columns)
            or (len(columns) >= _FEWEST_BINS and not rate)
        ):
            return "curve"
    elif timed or rate:
        return "sound"
    elif sheet.columns("id") or sheet.columns("label"):
        return "series"
    raise InputError(
        f"{sheet.path}: its columns do not say what it holds: give --kind (series, stroke, clicks or curve), "
        "or for a waveform --kind sound, with --rate if it has no time column"
    )


def _seems_readings(sheet: Sheet) -> bool:
    """Labelled items that are sampled too slowly to be heard are mostly better recognised as series."""
    column = sheet.find("time")
    if column is None or label_column(sheet) is None:
        return False
    if not sheet.is_numeric(column) or (sheet.unit(column) or "s") not in SECONDS:
        return True
    return np.abs(np.diff(sheet.seconds(column)[:3])).max(initial=0) >= _SLOW


def _numbered(sheet: Sheet, pattern: re.Pattern[str]) -> list[int]:
    matches = {column: match for column, name in enumerate(sheet.names) if (match := pattern.fullmatch(name))}
    return sorted(matches, key=lambda column: int(matches[column][1]))


def _axes(sheet: Sheet, prefix: str) -> list[int]:
    return [column for axis in "xyz" if (column := sheet.find(prefix + axis)) is not None]


def _values(sheet: Sheet) -> list[int]:
    columns = value_columns(sheet)
    if not columns:
        raise InputError(f"{sheet.path}: has no column of numbers, paths or start and end times")
    return columns


def _matrix(sheet: Sheet, columns: list[int]) -> np.ndarray:
    return np.column_stack([sheet.numbers(column) for column in columns])


def _sound_builder(sheet: Sheet, columns: list[int], times: np.ndarray | None, rate: float | None) -> Builder:
    values, lines = _matrix(sheet, columns), np.array(sheet.lines)

    def build(rows: np.ndarray, name: str) -> Item:
        if times is None:
            return Sound(values[rows], rate or 0, name=name)
        return Sound(*evenly_sampled(values[rows], times[rows], lines[rows].tolist()), name=name)

    return build


def _sample_times(sheet: Sheet, rate: float | None, remedy: str) -> np.ndarray | None:
    """Seconds for each row, or None where the given rate must serve."""
    column = sheet.find("time")
    problem = "has no time column"
    if column is not None and sheet.is_numeric(column):
        times = sheet.seconds(column)
        if sheet.unit(column) or (times % 1).any():
            return times
        problem = f"its {sheet.title(column)} column is whole numbers of no stated unit, such as (s) or (ms)"
    elif column is not None:
        try:
            return elapsed(sheet, column)
        except (ValueError, TypeError):
            problem = f"its {sheet.title(column)} column is neither seconds nor ISO dates"
    if not rate:
        raise InputError(f"{sheet.path}: {problem}: {remedy}")
    return None


def _stroke_builder(sheet: Sheet) -> Builder:
    positions, velocities = _axes(sheet, ""), _axes(sheet, "v")
    make = Stroke.from_velocities if len(velocities) > len(positions) else Stroke
    values = _matrix(sheet, max(positions, velocities, key=len) or _values(sheet))
    return lambda rows, name: make(values[rows], name=name)


def _curve_builder(sheet: Sheet) -> Builder:
    values = _matrix(sheet, _numbered(sheet, _BINS) or _values(sheet))
    return lambda rows, name: Curve(values[rows], name=name)


def _clicks_builder(sheet: Sheet) -> Builder:
    intervals = _numbered(sheet, _INTERVALS) or sheet.columns("interval")[:1]
    columns = intervals or _numbered(sheet, _TIMES) or sheet.columns("time")[:1] or _values(sheet)
    if columns[1:] and not (intervals or _numbered(sheet, _TIMES)):
        raise InputError(f"{sheet.path}: name the clicks' columns: time, or ICI1, ICI2..., or t1, t2...")
    values = np.column_stack([sheet.seconds(column, optional=len(columns) > 1) for column in columns])

    def build(rows: np.ndarray, name: str) -> Item:
        numbers = values[rows].ravel()
        filled = np.flatnonzero(np.nan_to_num(numbers))  # Zeros and empty cells pad a row.
        numbers = numbers[: 1 + filled.max(initial=0)]
        return Clicks.from_intervals(numbers, name=name) if intervals else Clicks(numbers, name=name)

    return build
