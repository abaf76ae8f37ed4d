"""Name, merge and split the types of a repertoire: what the map in ``arcwise review`` does."""

import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from arcwise.display import Result
from arcwise.errors import InputError, collecting_problems, notify, warn
from arcwise.files import FilePath, digest_of, is_file, version_of
from arcwise.io.options import ReadOptions
from arcwise.io.sheets import read_sheet
from arcwise.io.tables import Locator, settled, sheet_events
from arcwise.models.repertoire import MAP_COLUMNS, NOISE
from arcwise.progress import counted
from arcwise.signals.event import Event
from arcwise.study import maps
from arcwise.study.database import Database
from arcwise.study.edited import anchored, back_up, checked_label, export, exporting, has_columns, renamed
from arcwise.study.folder import review_folder
from arcwise.study.recordings import GONE, Recordings
from arcwise.study.types_sheet import Saved, TypesSheet, boxes_of, verdict_of


def has_map(source: FilePath) -> bool:
    """Whether a table's header has the columns that `discover` adds."""
    return has_columns(source, MAP_COLUMNS)


class Naming(Result):
    """The types of the units in a table that has a map. Each change is on disk when it returns.

    The table is never written. Beside it, ``NAME.review/study.sqlite`` keeps the changes, and ``types.csv``
    there gets every unit with its present type, as examples for any model. Units of the type "noise" are
    marked UNK there. If the table is made again, the names carry over, as one change that can be undone.

    Parameters
    ----------
    table : path
        Events, with the columns ``map_x`` and ``map_y``.
    output : path, optional
        The folder in which to keep ``NAME.review``.
    **options
        As in `ReadOptions`.

    Attributes
    ----------
    units : list of Event
        With the labels that they came with.
    map : array of shape (n, 2)
    names : list of str
        Each unit's type as it now stands.
    changes : dict
        By number, each change that stands: the positions of the units that it gave each name.
    path : Path
    """

    def __init__(self, table: FilePath, *, output: FilePath | None = None, **options: Any) -> None:
        given = ReadOptions(**options)
        self.lock, self.revision, self._seen = threading.RLock(), -1, object()
        self.names: list[str]
        self.changes: dict[int, maps.Types]
        with collecting_problems() as self.problems:
            self.units, self.map = _read_map(table, given)
            self.folder = review_folder(table, output)
            self.path, self._database = self.folder / "types.csv", Database(self.folder)
            with self._database.transaction():
                self._open(given)
            self._export()

    def assign(self, units: Iterable[int], name: str) -> dict[str, list[int]]:
        """Give the units at these positions a type, new or old, and return which had which before."""
        name = checked_label(name)
        return self.restore({NOISE if name.casefold() == NOISE else name: list(units)})

    def rename(self, old: str, new: str) -> dict[str, list[int]]:
        """Give a type another name. If that is already a type's, the two merge."""
        with self.lock:
            self.refresh()
            if old not in self.names:
                raise InputError(f"there is no type {old!r}")
            return self.assign([at for at, name in enumerate(self.names) if name == old], new)

    def restore(self, types: Mapping[str, list[int]]) -> dict[str, list[int]]:
        """Assign several types at once, such as those that `assign` or `rename` returned."""
        types = {name: list(map(int, units)) for name, units in types.items() if len(units)}
        if any(not 0 <= min(units) <= max(units) < len(self.units) for units in types.values()):
            raise InputError(f"units are numbered from 0 to {len(self.units) - 1}")
        with self._changing():
            maps.add_change(self._database, self._stored, types)
            return maps.grouped((at, self.names[at]) for units in types.values() for at in units)

    def undo(self, change: int | None = None) -> None:
        """Take back the last change, even from an earlier run. If its number is given, it must be that."""
        with self._changing():
            if not self.changes:
                raise InputError("there is nothing to undo")
            if change not in (None, last := max(self.changes)):
                raise InputError("the map has been changed since")
            maps.add_change(self._database, self._stored, {}, undoes=last)

    def events(self) -> list[Event]:
        """The units with their present types."""
        return [
            replace(unit, label=name, verdict=verdict_of(name)) for unit, name in zip(self.units, self.names)
        ]

    def refresh(self) -> None:
        """Take in what another program has written."""
        with self.lock:
            if self._database.has_changed or self._is_sheet_new():
                with self._changing():
                    pass

    @contextmanager
    def _changing(self) -> Iterator[None]:
        with self.lock:
            seen = self._seen
            try:
                with self._transaction():
                    self._read_sheet()
                    yield
                seen = self._seen
            finally:
                self._seen = seen  # An edit that was rolled back is read again.
                self._read_changes()
            self._export()

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        with self._database.transaction():
            if self._database.rows("SELECT max(id) FROM maps")[0][0] != self._stored.id:
                raise InputError("a later map of these units has been opened: open this one again")
            self._read_changes()
            yield

    def _open(self, options: ReadOptions) -> None:
        database = self._database
        self._recordings = Recordings(database, self.folder.parent)
        boxes, labels = boxes_of(self.units, self._recordings), [unit.label for unit in self.units]
        self.units = _followed(self.units, boxes.file.astype(int).tolist(), self._recordings)
        self._sheet = TypesSheet(self.path, self.units, self.map, options)
        is_first = not database.rows("SELECT 1 FROM maps LIMIT 1")
        self._stored = maps.open_map(database, boxes, labels)
        self._name = f"{database.setting('name')}{self._stored.id}"
        self._read_changes()
        # Release 0.2.0 had no database, and numbered the table of each later map.
        numbered = sorted(self.folder.glob("types-[0-9]*.csv"), key=lambda path: (len(path.name), path))
        self._read_sheet(numbered if is_first else [])

    def _read_changes(self) -> None:
        last = self._database.rows("SELECT max(id) FROM namings WHERE map = ?", self._stored.id)[0][0] or 0
        if last != self.revision:
            self.changes, self.revision = maps.standing_changes(self._database, self._stored), last
            self.names = maps.names_after(self._stored.labels, self.changes.values())

    def _is_sheet_new(self) -> bool:
        return is_file(self.path) and version_of(self.path) != self._seen

    def _read_sheet(self, others: Sequence[Path] = ()) -> None:
        if not self._is_sheet_new():
            return
        seen, digest = version_of(self.path), digest_of(self.path)
        every = [
            self._sheet.read(path, self._stored.boxes, self._recordings) for path in (self.path, *others)
        ]
        saved = next((each for each in every if each.has_these_places), every[-1])
        is_own = saved.map == self._name and saved.version <= self.revision
        if digest != self._database.setting("types"):
            maps.add_change(
                self._database,
                self._stored,
                self._edits(saved, is_own),
                sheet=saved.version if is_own else None,
            )
            self._database.set(types=digest)
            self._read_changes()
        if strays := len(saved.names) - len(saved.rows):
            notify(self.path, f"{counted(strays, 'row')} not among the units of this map")
        if strays or not is_own:
            back_up(self.path)
        self._seen = seen

    def _edits(self, saved: Saved, is_own: bool) -> maps.Types:
        """Against the version that the table came from. A row that was deleted is noise."""
        if not is_own:
            other = maps.Named(saved.boxes, saved.names, range(len(saved.names)))
            return maps.carried_over([other], self._stored.boxes, self.names)
        then = maps.standing_changes(self._database, self._stored, saved.version)
        edited = (
            (at, saved.names[saved.rows[at]] if at in saved.rows else NOISE, before)
            for at, before in enumerate(maps.names_after(self._stored.labels, then.values()))
        )
        return maps.grouped((at, name) for at, name, before in edited if name != before)

    def _export(self) -> None:
        if self.revision or is_file(self.path):
            with exporting(), self._transaction():
                text = self._sheet.text(self.names, self._name, self.revision)
                if export(self.path, text, self._database, "types"):
                    self._seen = version_of(self.path)

    def __str__(self) -> str:
        return f"{counted(len(self.units), 'unit')}, with their types in {self.path}."


def _read_map(table: FilePath, options: ReadOptions) -> tuple[list[Event], np.ndarray]:
    sheet = settled(read_sheet(table, options.encoding), options.columns)
    units, columns = anchored(sheet_events(sheet, Locator(table, options)), table), sheet.named("mapx mapy")
    if len(columns) != 2 or len(sheet) != len(units) or not units:
        raise InputError(f"{table}: a map needs one row for each unit, with {' and '.join(MAP_COLUMNS)}")
    return units, np.column_stack([sheet.numbers(column) for column in columns])


def _followed(units: list[Event], numbers: list[int], recordings: Recordings) -> list[Event]:
    """With the present paths of recordings that have moved."""
    known = dict(zip((unit.path for unit in units), numbers))
    recordings.seek(list(known.values()))
    moved = {path: recordings.path(number) for path, number in known.items() if not is_file(path)}
    for path in moved.values():
        if not is_file(path):
            warn(f"{path}: {GONE}")
    return renamed(units, moved)
