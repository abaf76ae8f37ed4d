"""Turn INPUT, EXAMPLES and RECORDING arguments into named items that are read only when wanted.

A file that cannot be read becomes an entry that holds its error, so that it never costs the rest.
"""

import unicodedata
import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from arcwise.errors import InputError, InputWarning
from arcwise.geometry._checks import choice
from arcwise.signals.audio import AUDIO_SUFFIXES
from arcwise.signals.csv_items import KINDS, names_a_signal, read_signals
from arcwise.signals.event import Event, FilePath
from arcwise.signals.folders import files_in, is_file
from arcwise.signals.items import LONGEST_CLIP, Item, ItemLike, try_items
from arcwise.signals.sheets import Sheet, parse_sheet, read_sheet, read_text
from arcwise.signals.tables._columns import has_spans, written_paths
from arcwise.signals.tables._locate import Locator
from arcwise.signals.tables._read import is_audacity, is_textgrid, sheet_events, textgrid_events

NUMBER_SUFFIXES = frozenset({".csv", ".tsv"})
TABLE_SUFFIXES = NUMBER_SUFFIXES | {".txt", ".tab", ".dat", ".textgrid"}
UNNAMED_LABEL = "event"  # For a table in which no mark has a label.
_BATCH = 32  # Files read at a time.
_BATCH_SECONDS = 600.0  # Of events cut at a time.


@dataclass(frozen=True)
class Entry:
    """An item that an argument stands for."""

    name: str  # The path as the user would type it, with the span, row or channel where a file has several.
    item: ItemLike | InputError  # A path or an event until `load_entries` reads it.
    label: str | None = None
    group: str | None = None
    files: tuple[FilePath, ...] = ()  # All that it is read from, which no output may overwrite.
    channel: str | None = None  # The column, for one channel of a table of samples.


@dataclass(frozen=True)
class _Options:
    kind: str | None = None
    rate: float | None = None
    audio: FilePath | None = None


def list_inputs(
    arguments: Iterable[FilePath],
    *,
    kind: str | None = None,
    rate: float | None = None,
    audio: FilePath | None = None,
) -> list[Entry]:
    """Audio files, folders, lists of files, tables of events, and tables of numbers, in the order given."""
    options = _Options(kind and choice("kind", kind, KINDS), rate, audio)
    entries = []
    for argument in arguments:
        try:
            entries += [entry for file in _expand(argument) for entry in _try_file(file, options)]
        except InputError as error:
            entries.append(Entry(str(argument), error))
    return entries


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
                entries += _try_file(file, _Options("sound", rate), apart=True)
    return entries


def list_examples(
    argument: FilePath,
    *,
    kind: str | None = None,
    rate: float | None = None,
    audio: FilePath | None = None,
    negatives: bool = False,
) -> list[Entry]:
    """Labelled entries from a table, a folder of tables, or a folder with one subfolder a label.

    Rows marked UNK are left out. So are those marked NEG, unless ``negatives`` is set or that is their label.
    """
    options = _Options(kind and choice("kind", kind, KINDS), rate, audio)
    if Path(argument).is_dir():
        entries = _folder_examples(Path(argument), options)
    elif Path(argument).suffix.lower() in AUDIO_SUFFIXES and is_file(argument):
        raise InputError(
            f"{argument}: examples need labels: give a folder with one subfolder a label, or a table"
        )
    else:
        entries = _table(argument, options)
    entries = [entry for entry in entries if _is_wanted(entry.item, negatives)]
    if not entries:
        raise InputError(f"{argument}: holds no examples")
    marks = [entry.item for entry in entries if isinstance(entry.item, Event)]
    if marks and not any(map(is_file, {mark.path for mark in marks})):
        raise InputError(
            f"{argument}: its recording {marks[0].path} was not found: say where it is with --audio"
        )
    return _labelled(entries, argument)


def load_entries(
    entries: Sequence[Entry], *, n_jobs: int | None = None, longest: float | None = LONGEST_CLIP
) -> Iterator[Item | InputError]:
    """Each entry's item, or its error, in order. Only a batch is held at a time."""
    for batch in _batches(entries):
        readable = [entry.item for entry in batch if not isinstance(entry.item, InputError)]
        loaded = iter(try_items(readable, n_jobs=n_jobs, longest=longest))
        yield from (entry.item if isinstance(entry.item, InputError) else next(loaded) for entry in batch)


def _batches(entries: Sequence[Entry]) -> Iterator[list[Entry]]:
    """Events are batched by their length, so that an MP3 is decoded once for hundreds of them."""
    batch: list[Entry] = []
    share = 0.0
    for entry in entries:
        batch.append(entry)
        share += entry.item.duration / _BATCH_SECONDS if isinstance(entry.item, Event) else 1 / _BATCH
        if share >= 1:
            yield batch
            batch, share = [], 0.0
    yield batch


def _expand(argument: FilePath) -> list[FilePath]:
    """A folder stands for its audio files or, if it has none, its tables of numbers."""
    if not Path(argument).is_dir():
        return [argument]
    files = files_in(argument, AUDIO_SUFFIXES) or files_in(argument, NUMBER_SUFFIXES)
    if not files:
        raise InputError(f"{argument}: holds no audio or CSV files")
    return list(files)


def _try_file(file: FilePath, options: _Options, *, apart: bool = False) -> list[Entry]:
    if Path(file).suffix.lower() not in TABLE_SUFFIXES:
        return [Entry(str(file), str(file), files=(file,))]
    try:
        if not apart:
            return _table(file, options)
        sheet = read_sheet(file)
        if has_spans(sheet) and not names_a_signal(sheet):
            raise InputError(f"{file}: is a table of events, not a recording")
        return (
            _listed(sheet, options, apart=True)
            if _lists_files(sheet)
            else _signals(sheet, options, apart=True)
        )
    except InputError as error:
        return [Entry(str(file), error, files=(file,))]


def _table(file: FilePath, options: _Options) -> list[Entry]:
    text = read_text(file)
    locator = Locator(file, options.audio)
    if is_textgrid(text):
        return [_marked(event, file) for event in textgrid_events(text, locator)]
    sheet = parse_sheet(text, file)
    if _lists_files(sheet):
        return _listed(sheet, options)
    is_labels = is_audacity(sheet) and not options.kind
    if is_labels or (has_spans(sheet) and not names_a_signal(sheet)):
        return _events(sheet, locator)
    return _signals(sheet, options)


def _lists_files(sheet: Sheet) -> bool:
    return bool(sheet.columns("path")) and not names_a_signal(sheet) and any(written_paths(sheet))


def _marked(event: Event, table: FilePath, group: str = "") -> Entry:
    return Entry(event.name, event, event.label or None, group or str(event.path), (table, event.path))


def _events(sheet: Sheet, locator: Locator) -> list[Entry]:
    groups = dict(zip(map(sheet.where, range(len(sheet))), sheet.text(sheet.find("group"))))
    return [_marked(event, sheet.path, groups[event.origin or ""]) for event in sheet_events(sheet, locator)]


def _signals(sheet: Sheet, options: _Options, *, apart: bool = False) -> list[Entry]:
    return [
        Entry(found.name, found.item, found.label or None, found.group or None, (sheet.path,), found.channel)
        for found in read_signals(sheet, options.kind, options.rate, apart=apart)
    ]


def _listed(sheet: Sheet, options: _Options, *, apart: bool = False) -> list[Entry]:
    """A row is a whole file unless it has a span. A start alone only records where a clip was cut from."""
    locator = Locator(sheet.path, options.audio)
    is_span = np.zeros(len(sheet), bool)
    if has_spans(sheet):
        is_span = (sheet.cells[:, sheet.columns("start") + sheet.columns("end")] != "").any(axis=1)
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


def _folder_examples(folder: Path, options: _Options) -> list[Entry]:
    """The first level of subfolders gives labels, and a second level, if there is one, gives groups."""
    files = files_in(folder, AUDIO_SUFFIXES) or files_in(folder, NUMBER_SUFFIXES)
    places = {
        file: [unicodedata.normalize("NFC", part) for part in file.relative_to(folder).parts[:-1]]
        for file in files
    }
    if not any(places.values()):
        tables = files_in(folder, TABLE_SUFFIXES, deep=False)
        if not tables:
            raise InputError(f"{folder}: holds no examples: put them in one subfolder for each label")
        return [entry for table in tables for entry in _try_file(table, options)]
    return [
        replace(entry, label=place[0] if place else None, group=place[1] if place[1:] else entry.group)
        for file, place in places.items()
        if place or file.suffix.lower() in AUDIO_SUFFIXES
        for entry in _try_file(file, options)
    ]


def _is_wanted(item: object, negatives: bool) -> bool:
    if not isinstance(item, Event):
        return True
    return item.verdict != "UNK" and (item.verdict != "NEG" or negatives or item.label == "NEG")


def _labelled(entries: list[Entry], argument: FilePath) -> list[Entry]:
    """Leave out what has no label, unless the entries are marks that all lack one, and so are of one kind."""
    bare = [entry for entry in entries if entry.label is None and not isinstance(entry.item, InputError)]
    if bare and all(entry.label in (None, "NEG") for entry in entries):
        if not all(isinstance(entry.item, Event) for entry in bare):
            raise InputError(f"{argument}: has no column of labels: add one, headed label")
        return [
            replace(entry, label=UNNAMED_LABEL, item=replace(entry.item, label=UNNAMED_LABEL))
            if entry.label is None and isinstance(entry.item, Event)
            else entry
            for entry in entries
        ]
    if bare:
        first = getattr(bare[0].item, "origin", bare[0].name)
        more = f", as are {len(bare) - 1} more" * (len(bare) > 1)
        warnings.warn(f"{first}: has no label, and is left out{more}", InputWarning, stacklevel=3)
    return [entry for entry in entries if entry.label is not None or isinstance(entry.item, InputError)]
