"""The CSV tables that show what a study holds, and that a person may edit in a spreadsheet."""

import csv
import hashlib
import io
import os
import shutil
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from pathlib import Path

from arcwise.errors import InputError, notify, warn
from arcwise.files import FilePath, digest_of, is_file, open_binary
from arcwise.io.options import ReadOptions
from arcwise.io.output import as_text, text_output
from arcwise.io.sheets import Sheet, read_sheet, split_name
from arcwise.io.tables import Locator, settled, sheet_events
from arcwise.outputs import backup_path
from arcwise.signals.event import VERDICTS, Event
from arcwise.study.database import Database

COLUMNS = "path", "start_s", "end_s", "label", "low_hz", "high_hz", "channel", "score", "verdict"
FOLDER_ID = "arcwise_folder"  # In a page's download, what its paths start from.
_NEEDED = *COLUMNS[:4], "verdict"
_LONGEST_LABEL = 200


class EditedTable:
    """Columns that someone adds in a spreadsheet are kept. The folder above its own is the project's.

    Recordings inside the project are named relatively, so that it can be moved or copied.
    """

    def __init__(self, path: FilePath, further: Sequence[str], options: ReadOptions) -> None:
        self.path, self.options = Path(os.path.abspath(path)), options  # noqa: PTH100
        self._own = [*COLUMNS, *further]
        self._named = cache(self._name)
        folders = self.path.parent, self.path.parent.parent
        self._ways = [(os.path.join(folder, ""), way) for folder, way in zip(folders, ("", "../"))]  # noqa: PTH118

    def read(self) -> tuple[list[Event], Sheet]:
        """Its events, and a sheet with this table's own columns first."""
        sheet = read_sheet(self.path, self.options.encoding)
        usual = {split_name(name): name for name in self._own}
        sheet = replace(sheet, header=[usual.get(split_name(name), name) for name in sheet.header])
        is_own = all(sheet.header.count(name) == 1 for name in _NEEDED)
        if len(sheet) and not is_own:
            raise InputError(f"{self.path}: needs the columns {', '.join(_NEEDED)}: mend it or move it away")
        others = [at for at, name in enumerate(sheet.header) if name not in self._own and is_own]
        columns = dict(zip(sheet.header, sheet.cells))

        def only(names: list[str]) -> Sheet:
            return replace(
                sheet, header=names, cells=[columns.get(name, [""] * len(sheet)) for name in names]
            )

        own = only(self._own)
        events = sheet_events(settled(only([*COLUMNS, FOLDER_ID]), None), Locator(self.path, self.options))
        if len(events) != len(sheet):
            raise InputError(f"{self.path}: has rows that are not events: mend it or move it away")
        header = self._own + [sheet.header[at] for at in others]
        whole = replace(own, header=header, cells=own.cells + [sheet.cells[at] for at in others])
        return anchored(events, self.path), whole

    def cells(self, event: Event, *further: float | None) -> list[str]:
        """An event as a row of this table's own columns."""
        band = event.low and round(event.low, 4), event.high and round(event.high, 4)
        numbers = *band, event.channel, event.score, event.verdict, *further
        span = str(round(event.start, 9)), str(round(event.end, 9))
        path = self._named(str(event.path))
        return [path, *span, as_text(event.label), *("" if each is None else str(each) for each in numbers)]

    def _name(self, path: str) -> str:
        whole = os.path.abspath(path)  # noqa: PTH100
        for folder, way in self._ways:
            if whole.startswith(folder):
                return as_text(way + whole.removeprefix(folder).replace(os.sep, "/"))
        return as_text(whole)


def csv_text(rows: Iterable[Sequence[object]]) -> str:
    csv.writer(text := io.StringIO(), lineterminator="\n").writerows(rows)
    return text.getvalue()


def export(path: Path, text: str, database: Database, setting: str) -> bool:
    """Write a table over the version that was last taken in, whose digest is that setting.

    One that has been edited since is left. It gives whether the file now has this text.
    """
    digest = hashlib.sha256(text.encode(errors="replace")).hexdigest()
    present = digest_of(path) if is_file(path) else None
    if present not in (None, database.setting(setting)):
        return False
    if present != digest:
        with text_output(path, writer=None) as file:
            file.write(text)
        database.set(**{setting: digest})
    return True


@contextmanager
def exporting() -> Iterator[None]:
    """The database already holds it all, so a table that a spreadsheet has locked can wait."""
    try:
        yield
    except InputError as error:
        warn(f"{error}. Nothing is lost, and it is written at the next chance")


def back_up(path: Path) -> None:
    try:
        shutil.copy2(path, backup := backup_path(path))
    except OSError as error:
        raise InputError(f"{path}: cannot be backed up ({error.strerror})") from error
    notify(path, f"is taken into the study, and kept as it was in {backup.name}")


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
