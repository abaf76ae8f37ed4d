"""The labelled entries of an EXAMPLES argument."""

import unicodedata
import warnings
from dataclasses import replace
from pathlib import Path

from arcwise.errors import InputError, InputWarning
from arcwise.signals.audio import AUDIO_SUFFIXES
from arcwise.signals.event import Event, FilePath
from arcwise.signals.folders import files_in, is_file
from arcwise.signals.inputs._entry import Entry
from arcwise.signals.inputs._listing import (
    NUMBER_SUFFIXES,
    TABLE_SUFFIXES,
    Options,
    file_entries,
    table_entries,
)

UNNAMED_LABEL = "event"  # For a table in which no mark has a label.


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
    options = Options(kind, rate, audio)
    if Path(argument).is_dir():
        entries = _folder_examples(Path(argument), options)
    elif Path(argument).suffix.lower() in AUDIO_SUFFIXES and is_file(argument):
        raise InputError(
            f"{argument}: examples need labels: give a folder with one subfolder a label, or a table"
        )
    else:
        entries = table_entries(argument, options)
    entries = [entry for entry in entries if _is_wanted(entry.item, negatives)]
    if not entries:
        raise InputError(f"{argument}: holds no examples")
    marks = [entry.item for entry in entries if isinstance(entry.item, Event)]
    if marks and not any(map(is_file, {mark.path for mark in marks})):
        raise InputError(
            f"{argument}: its recording {marks[0].path} was not found: say where it is with --audio"
        )
    return options.applied(_labelled(entries, argument))


def _folder_examples(folder: Path, options: Options) -> list[Entry]:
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
        return [entry for table in tables for entry in file_entries(table, options)]
    return [
        replace(entry, label=place[0] if place else None, group=place[1] if place[1:] else entry.group)
        for file, place in places.items()
        if place or file.suffix.lower() in AUDIO_SUFFIXES
        for entry in file_entries(file, options)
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
