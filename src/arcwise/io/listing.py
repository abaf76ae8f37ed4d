"""What a file, folder, table, DataFrame or list stands for. No audio is read here."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import takewhile
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

from arcwise.errors import InputError, attempt
from arcwise.files import AUDIO_SUFFIXES, FilePath, files_in, real_path, suffix
from arcwise.io import archives, arrays, tables
from arcwise.io.dataset import Dataset, Entry
from arcwise.io.numbers import names_a_signal, read_signals
from arcwise.io.options import ReadOptions
from arcwise.io.recordings import NUMBER_SUFFIXES
from arcwise.io.sheets import Sheet, frame_sheet, is_frame, parse_sheet, read_text
from arcwise.outputs import refuse_overwriting
from arcwise.signals.event import Event

TABLE_SUFFIXES = NUMBER_SUFFIXES | {".txt", ".tab", ".dat", ".textgrid", ".ts"}

# Items, events, audio files, folders or tables, alone or in a list; a DataFrame; or a Dataset.
Inputs: TypeAlias = Any


def list_inputs(inputs: Inputs, **options: Any) -> Dataset:
    """An entry for each item, in the order given. ``options`` are those of `ReadOptions`."""
    source = inputs if isinstance(inputs, str | PathLike) else getattr(inputs, "source", None)
    return Dataset(
        list_entries(inputs, ReadOptions(**options)),
        source=source if isinstance(source, str | PathLike) else None,
    )


def list_recordings(inputs: Inputs, *, apart: bool = False, **options: Any) -> Dataset:
    """The same with each file once. With ``apart``, each channel of a table of samples is an entry."""
    entries = list_entries(inputs, ReadOptions(kind="sound", **options), apart=apart)
    files = {real_path(e.item) if isinstance(e.item, str | PathLike) else id(e): e for e in reversed(entries)}
    kept = set(map(id, files.values()))
    return Dataset([entry for entry in entries if id(entry) in kept])


def list_events(inputs: Inputs, **options: Any) -> list[Event]:
    """Events as they are, or those of a table or a DataFrame."""
    items = list_inputs(inputs, **options).items
    for item in (item for item in items if not isinstance(item, Event)):
        raise (
            item
            if isinstance(item, InputError)
            else InputError(f"{item}: is not an event, with a start and an end")
        )
    return items


def list_entries(given: Any, options: ReadOptions, *, apart: bool = False) -> list[Entry]:
    if isinstance(given, Dataset):
        return given.entries
    if is_frame(given):
        entries = _frame_entries(given, options)
    else:
        given = arrays.rows_of(given) if arrays.is_plain(given) else given
        is_single = isinstance(given, str | PathLike) or not isinstance(given, Iterable)
        entries = [
            entry
            for at, each in enumerate([given] if is_single else given)
            for entry in ([_series_entry(each, at)] if _is_numbers(each) else _one(each, options, apart))
        ]
    refuse_overwriting(options.outputs, (entry.file for entry in entries))
    return [replace(entry, as_clicks=True) for entry in entries] if options.kind == "clicks" else entries


def named_paths(inputs: Inputs) -> list[FilePath]:
    """The paths that are given themselves, alone or in a list."""
    given = inputs if isinstance(inputs, list | tuple) else [inputs]
    return [each for each in given if isinstance(each, str | PathLike)]


def leading_tables(files: Iterable[str], encoding: str | None, columns: Mapping[str, str]) -> list[str]:
    """The tables of events with which some files begin, as against recordings and lists of recordings."""

    def holds_marks(file: str) -> bool:
        if suffix(file) not in TABLE_SUFFIXES:
            return False
        if tables.is_textgrid(text := read_text(file, encoding)):
            return True
        sheet = tables.with_header(parse_sheet(text, file), surely=False)
        return not len(sheet) or tables.has_spans(tables.settled(sheet, columns))

    return list(takewhile(holds_marks, files))


def signal_files(folder: FilePath) -> list[Path]:
    """A folder stands for its audio files or, if it has none, its tables of numbers."""
    return files_in(folder, AUDIO_SUFFIXES) or files_in(folder, NUMBER_SUFFIXES)


def table_entries(file: FilePath, options: ReadOptions, *, apart: bool = False) -> list[Entry]:
    refuse_overwriting(options.outputs, [file])
    text = read_text(file, options.encoding)
    if archives.is_archived(file, text):
        return _archived(file, text)
    if tables.is_textgrid(text):
        return list(map(Entry.of, tables.textgrid_events(text, tables.Locator(file, options))))
    sheet = tables.with_header(parse_sheet(text, file), surely=bool(options.kind or options.rate))
    return _sheet_entries(sheet, options, apart)


def has_verdict_column(given: Any, encoding: str | None) -> bool:
    """Whether this is a table with one, even if nobody has filled it in."""
    if is_frame(given):
        return frame_sheet(given).find("verdict") is not None
    if not (isinstance(given, str | PathLike) and suffix(given) in TABLE_SUFFIXES and Path(given).is_file()):
        return False
    sheet = attempt(lambda: tables.with_header(parse_sheet(read_text(given, encoding), given), surely=False))
    return not isinstance(sheet, InputError) and sheet.find("verdict") is not None


def _archived(file: FilePath, text: str) -> list[Entry]:
    return [Entry(*each, path=file) for each in archives.read_archived(file, text)]


def _is_numbers(given: Any) -> bool:
    """An array, or lists of numbers, which may be a list for each channel."""
    is_nested = isinstance(given, list | tuple) and bool(given) and arrays.is_plain(given[0])
    return is_nested or arrays.is_plain(given)


def _series_entry(numbers: Any, at: int) -> Entry:
    series = attempt(arrays.as_series, numbers)
    return Entry("", InputError(f"series {at}: {series}") if isinstance(series, InputError) else series)


def _one(given: Any, options: ReadOptions, apart: bool) -> list[Entry]:
    if not isinstance(given, str | PathLike) or suffix(given) in AUDIO_SUFFIXES:
        return [given if isinstance(given, Entry) else Entry.of(given)]
    found = attempt(_expanded, given, options, apart)
    return [Entry(str(given), found)] if isinstance(found, InputError) else found


def _expanded(path: FilePath, options: ReadOptions, apart: bool) -> list[Entry]:
    if not Path(path).is_dir():
        return (
            table_entries(path, options, apart=apart) if suffix(path) in TABLE_SUFFIXES else [Entry.of(path)]
        )
    if not (files := signal_files(path)):
        raise InputError(f"{path}: holds no audio or CSV files")
    return [entry for file in files for entry in _one(str(file), options, apart)]


def _frame_entries(frame: Any, options: ReadOptions) -> list[Entry]:
    """A DataFrame is read as the table that it would write, but its labels keep their type."""
    if "item" in frame.columns:
        columns = frame.reindex(columns=["item", "label", "group"]).astype(object)
        rows = columns.where(columns.notna(), None).itertuples(index=False)
        return [replace(Entry.of(item), label=label, group=group) for item, label, group in rows]
    entries = _sheet_entries(frame_sheet(frame), options, False)
    typed = {str(label): label for label in frame["label"].dropna().tolist()} if "label" in frame else {}
    return [entry.labelled(typed.get(entry.label, entry.label)) for entry in entries]


def _sheet_entries(sheet: Sheet, options: ReadOptions, apart: bool) -> list[Entry]:
    sheet = tables.settled(sheet, options.columns)
    if not len(sheet) and not any(sheet.header):
        return []  # Audacity's labels for a recording with none.
    if names_a_signal(sheet) or not (tables.has_spans(sheet) or any(tables.written_paths(sheet))):
        return [
            Entry(name, item, label or None, group or None, sensor=sensor, path=sheet.path)
            for name, item, label, group, sensor in read_signals(
                sheet, options.kind, options.rate, apart=apart
            )
        ]
    # A row is a whole file unless it has a span. A start alone only records where a clip was cut from.
    locator, times = tables.Locator(sheet.path, options), sheet.columns("start") + sheet.columns("end")
    if not tables.has_spans(sheet):
        return _listed_files(tables.listing_whole_files(sheet), locator, options, apart)
    bare = [row for row, cells in enumerate(zip(*map(sheet.text, times))) if not any(cells)]
    bare = bare if any(tables.written_paths(sheet)) else []
    marked = sheet.take(sorted(set(range(len(sheet))) - set(bare))) if bare else sheet
    groups = dict(zip(map(marked.where, range(len(marked))), marked.text(marked.find("group"))))
    entries = [Entry.of(event, groups[event.origin or ""]) for event in tables.sheet_events(marked, locator)]
    # A file that is listed whole is its own source recording.
    whole = _listed_files(sheet.take(bare), locator, options, apart) if bare else []
    return entries + [replace(entry, group=entry.group or entry.name) for entry in whole]


def _listed_files(sheet: Sheet, locator: tables.Locator, options: ReadOptions, apart: bool) -> list[Entry]:
    sheet = tables.with_labels(tables.with_verdicts(sheet))
    labels, groups = tables.labels_of(sheet), sheet.text(sheet.find("group"))
    verdicts = tables.verdicts(labels, sheet.text(sheet.find("verdict")), sheet)
    extras = tables.extra_rows(sheet, list(map(sheet.find, ("path", "label", "verdict"))))
    files, entries = locator.paths(tables.written_paths(sheet)), []
    for file, label, group, verdict, extra in zip(files, labels, groups, verdicts, extras):
        listed = [Entry.of(file)]
        if suffix(file) in TABLE_SUFFIXES:
            found = attempt(_signals_of, file, options, apart)
            listed = [Entry(file, found)] if isinstance(found, InputError) else found
        entries += [
            replace(e, label=label or e.label, group=group or e.group, verdict=verdict, extra=extra)
            for e in listed
        ]
    return entries


def _signals_of(file: str, options: ReadOptions, apart: bool) -> list[Entry]:
    """A list may name tables of numbers, but not further lists, which could lead back to it."""
    refuse_overwriting(options.outputs, [file])
    if archives.is_archived(file, text := read_text(file, options.encoding)):
        return _archived(file, text)
    sheet = parse_sheet(text, file)
    if not names_a_signal(sheet) and (tables.has_spans(sheet) or any(tables.written_paths(sheet))):
        raise InputError(f"{file}: is a table of events or files, not a signal")
    return _sheet_entries(sheet, replace(options, columns=None), apart)
