"""The entries that a file, folder or table stands for."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from arcwise.compute.checks import choice
from arcwise.errors import InputError
from arcwise.signals._decoders import NUMBER_SUFFIXES
from arcwise.signals.audio import AUDIO_SUFFIXES
from arcwise.signals.event import Event, FilePath
from arcwise.signals.folders import files_in
from arcwise.signals.inputs._entry import Entry
from arcwise.signals.inputs._signals import KINDS, names_a_signal, read_signals
from arcwise.signals.sheets import Sheet, parse_sheet, read_sheet, read_text
from arcwise.signals.tables import (
    Locator,
    has_spans,
    is_audacity,
    is_textgrid,
    sheet_events,
    textgrid_events,
    written_paths,
)

TABLE_SUFFIXES = NUMBER_SUFFIXES | {".txt", ".tab", ".dat", ".textgrid"}
_LIKE_A_START = re.compile(r"start|begin(?!file|path)|onset|offset|from$")
_LIKE_AN_END = re.compile(r"end|stop|duration|to$")


@dataclass(frozen=True)
class Options:
    kind: str | None = None
    rate: float | None = None
    audio: FilePath | None = None

    def __post_init__(self) -> None:
        if self.kind is not None:
            choice("kind", self.kind, KINDS)

    def applied(self, entries: list[Entry]) -> list[Entry]:
        """Asked for clicks, audio gives the clicks detected in it."""
        return [replace(entry, as_clicks=True) for entry in entries] if self.kind == "clicks" else entries


def list_inputs(
    arguments: Iterable[FilePath],
    *,
    kind: str | None = None,
    rate: float | None = None,
    audio: FilePath | None = None,
) -> list[Entry]:
    """Audio files, folders, lists of files, tables of events, and tables of numbers, in the order given."""
    options = Options(kind, rate, audio)
    entries = []
    for argument in arguments:
        try:
            entries += [entry for file in _expand(argument) for entry in file_entries(file, options)]
        except InputError as error:
            entries.append(Entry(str(argument), error))
    return options.applied(entries)


def list_recordings(arguments: Iterable[FilePath], *, rate: float | None = None) -> list[Entry]:
    """Audio files as paths, each once, and every channel of a table of samples as a `Sound` of its own."""
    entries: list[Entry] = []
    seen: set[Path] = set()
    for argument in arguments:
        try:
            files = _expand(argument)
        except InputError as error:
            entries.append(Entry(str(argument), error))
            continue
        for file in files:
            if (real := Path(file).resolve()) not in seen:
                seen.add(real)
                entries += file_entries(file, Options("sound", rate), apart=True)
    return entries


def holds_marks(file: FilePath) -> bool:
    """Whether a file is a table of events, rather than a recording or a list of recordings."""
    if Path(file).suffix.lower() not in TABLE_SUFFIXES:
        return False
    if is_textgrid(text := read_text(file)):
        return True
    sheet = parse_sheet(text, file)
    return has_spans(sheet) or is_audacity(sheet, surely=False) or not len(sheet)


def _expand(argument: FilePath) -> list[FilePath]:
    """A folder stands for its audio files or, if it has none, its tables of numbers."""
    if not Path(argument).is_dir():
        return [argument]
    files = files_in(argument, AUDIO_SUFFIXES) or files_in(argument, NUMBER_SUFFIXES)
    if not files:
        raise InputError(f"{argument}: holds no audio or CSV files")
    return list(files)


def file_entries(file: FilePath, options: Options, *, apart: bool = False) -> list[Entry]:
    if Path(file).suffix.lower() not in TABLE_SUFFIXES:
        return [Entry(str(file), str(file), files=(file,))]
    try:
        if not apart:
            return table_entries(file, options)
        sheet = read_sheet(file)
        return (
            _listed(sheet, options, apart=True)
            if _lists_files(sheet)
            else _signals(sheet, options, apart=True)
        )
    except InputError as error:
        return [Entry(str(file), error, files=(file,))]


def table_entries(file: FilePath, options: Options) -> list[Entry]:
    text = read_text(file)
    locator = Locator(file, options.audio)
    if is_textgrid(text):
        return [_marked(event, file) for event in textgrid_events(text, locator)]
    sheet = parse_sheet(text, file)
    if _lists_files(sheet):
        return _listed(sheet, options)
    if is_audacity(sheet, surely=bool(options.kind or options.rate)) or (
        has_spans(sheet) and not names_a_signal(sheet)
    ):
        return _events(sheet, locator)
    return _signals(sheet, options)


def _lists_files(sheet: Sheet) -> bool:
    return bool(sheet.columns("path")) and not names_a_signal(sheet) and any(written_paths(sheet))


def _marked(event: Event, table: FilePath, group: str = "") -> Entry:
    return Entry(event.name, event, event.label or None, group or str(event.path), (table, event.path))


def _events(sheet: Sheet, locator: Locator) -> list[Entry]:
    groups = dict(zip(map(sheet.where, range(len(sheet))), sheet.text(sheet.find("group"))))
    return [_marked(event, sheet.path, groups[event.origin or ""]) for event in sheet_events(sheet, locator)]


def _signals(sheet: Sheet, options: Options, *, apart: bool = False) -> list[Entry]:
    if has_spans(sheet) and not names_a_signal(sheet):
        raise InputError(f"{sheet.path}: is a table of events, not a signal")
    return [
        Entry(found.name, found.item, found.label or None, found.group or None, (sheet.path,), found.channel)
        for found in read_signals(sheet, options.kind, options.rate, apart=apart)
    ]


def _check_lists_whole_files(sheet: Sheet) -> None:
    """Refuse what looks like marks whose times cannot be read, rather than take each row's whole file."""
    starts, ends = (any(map(pattern.match, sheet.names)) for pattern in (_LIKE_A_START, _LIKE_AN_END))
    repeats = len(set(written_paths(sheet))) < len(sheet)
    if (starts and (ends or repeats)) or sheet.columns("selection"):
        raise InputError(f"{sheet.path}: seems to mark parts of files: head their times start_s and end_s")


def _listed(sheet: Sheet, options: Options, *, apart: bool = False) -> list[Entry]:
    """A row is a whole file unless it has a span. A start alone only records where a clip was cut from."""
    locator = Locator(sheet.path, options.audio)
    is_span = np.zeros(len(sheet), bool)
    if has_spans(sheet):
        is_span = (sheet.cells[:, sheet.columns("start") + sheet.columns("end")] != "").any(axis=1)
    else:
        _check_lists_whole_files(sheet)
    spans = _events(sheet.take(is_span), locator) if is_span.any() else []
    whole = sheet.take(~is_span)
    labels, groups = whole.text(whole.find("label")), whole.text(whole.find("group"))
    entries = []
    for file, label, group in zip(locator.paths(written_paths(whole)), labels, groups):
        listed = [Entry(file, file, files=(file,))]
        if Path(file).suffix.lower() in TABLE_SUFFIXES:
            try:
                listed = _signals(read_sheet(file), options, apart=apart)
            except InputError as error:
                listed = [Entry(file, error, files=(file,))]
        entries += [
            replace(entry, label=label or entry.label, group=group or entry.group, files=(sheet.path, file))
            for entry in listed
        ]
    # A file that is listed whole is its own source recording.
    return spans + [replace(entry, group=entry.group or entry.name) if spans else entry for entry in entries]
