"""Labelled examples, from whatever holds them."""

import unicodedata
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from arcwise.errors import InputError, warn
from arcwise.files import AUDIO_SUFFIXES, files_in, is_file, suffix
from arcwise.io.dataset import Dataset, Entry
from arcwise.io.listing import TABLE_SUFFIXES, Inputs, list_entries, list_inputs, signal_files, table_entries
from arcwise.io.options import ReadOptions
from arcwise.signals.event import VERDICTS, Event, tables_of

UNNAMED_LABEL = "event"  # For a table in which no mark has a label.


def list_examples(source: Inputs, *, judged: bool = False, **options: Any) -> Dataset:
    """From a table, a DataFrame, events, a folder of tables, or a folder with one subfolder a label.

    Unless ``judged``, what is marked UNK is left out, and so is what is marked NEG but has another label.
    """
    given, name = ReadOptions(**options), source if isinstance(source, str | PathLike) else "the examples"
    if name is source and Path(source).is_dir():
        source = _folder_examples(Path(source), given)
    elif name is source and suffix(source) in AUDIO_SUFFIXES and is_file(source):
        raise InputError(
            f"{name}: examples need labels: give a folder with one subfolder a label, or a table"
        )
    elif name is source:
        source = table_entries(source, given)
    entries = list_entries(source, given)
    if not judged:
        entries = [e for e in entries if e.verdict != "UNK" and (e.verdict != "NEG" or e.label == "NEG")]
    if not entries:
        raise InputError(f"{name}: holds no examples")
    return Dataset(_labelled(entries, name))


def training_set(X: Inputs, y: Any, *, judged: bool = False) -> tuple[Dataset, bool]:
    """What a model is asked to fit on, and whether every item must be usable, as when they come in a list."""
    if y is not None:
        return list_inputs(X), True
    data = list_examples(X, judged=judged)
    if isinstance(X, str | PathLike):
        check_located(data)
    return data, not isinstance(X, str | PathLike | Dataset)


def check_located(data: Dataset) -> None:
    """Refuse marks none of whose recordings is here, with the remedy."""
    marks = [item for item in data.items if isinstance(item, Event)]
    if len(marks) == len(data) > 0 and not any(map(is_file, {mark.path for mark in marks})):
        table = min(tables_of(marks[:1]), default="the examples")
        raise InputError(
            f"{table}: its recording {marks[0].path} was not found: say where it is with --audio"
        )


def _folder_examples(folder: Path, options: ReadOptions) -> list[Entry]:
    """The first level of subfolders gives labels, and a second level, if there is one, gives groups."""
    places = {
        file: [unicodedata.normalize("NFC", part) for part in file.relative_to(folder).parts[:-1]]
        for file in signal_files(folder)
    }
    if not any(places.values()):
        if not (tables := files_in(folder, TABLE_SUFFIXES, deep=False)):
            raise InputError(f"{folder}: holds no examples: put them in one subfolder for each label")
        return list_entries(tables, options)
    return [
        replace(entry, label=label, group=group or entry.group, verdict=label if label in VERDICTS else None)
        for file, place in places.items()
        if place or suffix(file) in AUDIO_SUFFIXES
        for label, group in [[*place, None, None][:2]]
        for entry in list_entries(str(file), options)
    ]


def _labelled(entries: list[Entry], source: object) -> list[Entry]:
    """Leave out what has no label, unless the entries are marks that all lack one, and so are of one kind."""
    bare = [entry for entry in entries if entry.label is None and not isinstance(entry.item, InputError)]
    if bare and all(entry.label in (None, "NEG", "UNK") for entry in entries):
        if not all(isinstance(entry.item, Event) for entry in bare):
            raise InputError(
                f"{source}: has no column of labels, and clips need labels: add one, headed label"
            )
        return [entry.labelled(UNNAMED_LABEL) if entry.label is None else entry for entry in entries]
    if bare:
        more = f", as are {len(bare) - 1} more" * (len(bare) > 1)
        warn(f"{getattr(bare[0].item, 'origin', None) or bare[0].name}: has no label, and is left out{more}")
    return [entry for entry in entries if entry.label is not None or isinstance(entry.item, InputError)]
