"""A CSV table of events that holds a person's work, and is saved whole at each change."""

import csv
import os
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from arcwise.errors import InputError
from arcwise.files import FilePath, is_file, open_binary, version_of
from arcwise.io.options import ReadOptions
from arcwise.io.output import as_text, text_output
from arcwise.io.sheets import Sheet, read_sheet, split_name
from arcwise.io.tables import Locator, settled, sheet_events
from arcwise.signals.event import VERDICTS, Event

COLUMNS = "path", "start_s", "end_s", "label", "low_hz", "high_hz", "channel", "score", "verdict"
FOLDER_ID = "arcwise_folder"  # In a page's download, what its paths start from.
_NEEDED = *COLUMNS[:4], "verdict"
_LONGEST_LABEL = 200


class EditedTable:
    """Columns that someone adds in a spreadsheet are kept. The folder above its own is the project's.

    Recordings inside the project are named relatively, so that it can be moved or copied.
    """

    def __init__(self, path: FilePath, further: Sequence[str], options: ReadOptions) -> None:
        self.path, self._options = Path(os.path.abspath(path)), options  # noqa: PTH100
        self._own = [*COLUMNS, *further]
        self.header = self._own
        self._version: object = None
        self._named = cache(self._name)
        folders = self.path.parent, self.path.parent.parent
        self._ways = [(os.path.join(folder, ""), way) for folder, way in zip(folders, ("", "../"))]  # noqa: PTH118

    def has_changed(self) -> bool:
        """Whether another program has written the file since this one last read or wrote it."""
        return is_file(self.path) and version_of(self.path) != self._version

    def read(self) -> tuple[list[Event], Sheet]:
        """Its events, and a sheet with this table's own columns first."""
        version, sheet = version_of(self.path), read_sheet(self.path, self._options.encoding)
        usual = {split_name(name): name for name in self._own}
        sheet = replace(sheet, header=[usual.get(split_name(name), name) for name in sheet.header])
        if len(sheet) and any(sheet.header.count(name) != 1 for name in _NEEDED):
            raise InputError(f"{self.path}: needs the columns {', '.join(_NEEDED)}: mend it or move it away")
        others = [at for at, name in enumerate(sheet.header) if name not in self._own and len(sheet)]
        columns = dict(zip(sheet.header, sheet.cells))

        def only(names: list[str]) -> Sheet:
            return replace(
                sheet, header=names, cells=[columns.get(name, [""] * len(sheet)) for name in names]
            )

        own = only(self._own)
        events = sheet_events(settled(only([*COLUMNS, FOLDER_ID]), None), Locator(self.path, self._options))
        if len(events) != len(sheet):
            raise InputError(f"{self.path}: has rows that are not events: mend it or move it away")
        self.header, self._version = self._own + [sheet.header[at] for at in others], version
        whole = replace(own, header=self.header, cells=own.cells + [sheet.cells[at] for at in others])
        return anchored(events, self.path), whole

    def cells(self, event: Event, *further: float | None) -> list[str]:
        """An event as a row of this table's own columns."""
        band = event.low and round(event.low, 4), event.high and round(event.high, 4)
        numbers = *band, event.channel, event.score, event.verdict, *further
        span = str(round(event.start, 9)), str(round(event.end, 9))
        path = self._named(str(event.path))
        return [path, *span, as_text(event.label), *("" if each is None else str(each) for each in numbers)]

    def write(self, rows: Sequence[Sequence[str]]) -> None:
        width = len(self.header)
        with text_output(self.path, writer=None) as file:
            writer = csv.writer(file, lineterminator="\n")
            writer.writerow(self.header)
            writer.writerows(row if len(row) == width else [*row, *[""] * width][:width] for row in rows)
        self._version = version_of(self.path)

    def _name(self, path: str) -> str:
        whole = os.path.abspath(path)  # noqa: PTH100
        for folder, way in self._ways:
            if whole.startswith(folder):
                return as_text(way + whole.removeprefix(folder).replace(os.sep, "/"))
        return as_text(whole)


def has_columns(source: object, names: Sequence[str]) -> bool:
    """Whether something is a table whose first line has these headings, in any case and encoding."""
    if not (isinstance(source, str | os.PathLike) and is_file(source)):
        return False
    with open_binary(source) as file:
        header = file.readline(1 << 16).replace(b"\0", b"").lower()
    return all(name.encode() in header for name in names)


def anchored(events: Sequence[Event], table: FilePath) -> list[Event]:
    """A recording that is not here keeps its place beside the table, whatever the working folder."""
    paths = {event.path for event in events}
    absent = {path: os.path.normpath(Path(table).parent / path) for path in paths if not is_file(path)}
    return renamed(events, absent)


def renamed(events: Sequence[Event], paths: Mapping[FilePath, str]) -> list[Event]:
    paths = {old: new for old, new in paths.items() if old != new}
    return [replace(event, path=paths[event.path]) if event.path in paths else event for event in events]


def checked_label(label: object) -> str:
    """A name that a person typed, as a table will give it back."""
    name = unicodedata.normalize("NFC", " ".join(str(label).split()))
    if not name or len(name) > _LONGEST_LABEL or any(unicodedata.category(c) in ("Cc", "Cs") for c in name):
        raise InputError(f"a label needs 1 to {_LONGEST_LABEL} printable characters")
    if name in (*VERDICTS, "nocall"):
        raise InputError(f"{name} has its own meaning in a table: choose another label")
    return name
