"""Name, merge and split the types of a repertoire: what the map in ``arcwise review`` does."""

import threading
from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import count
from typing import Any

import numpy as np

from arcwise.errors import InputError, collecting_problems, notify, warn
from arcwise.files import FilePath, is_file
from arcwise.io.options import ReadOptions
from arcwise.io.output import as_text
from arcwise.io.sheets import read_sheet, split_name
from arcwise.io.tables import Locator, extra_columns, renamed_beside, settled, sheet_events
from arcwise.models.repertoire import MAP_COLUMNS, NOISE
from arcwise.signals.event import Event
from arcwise.study.edited import COLUMNS, EditedTable, anchored, checked_label, has_columns
from arcwise.study.folder import review_folder

_LABEL, _VERDICT = COLUMNS.index("label"), COLUMNS.index("verdict")


def has_map(source: FilePath) -> bool:
    """Whether a table's header has the columns that `discover` adds."""
    return has_columns(source, MAP_COLUMNS)


def verdict_of(name: str) -> str | None:
    """Units that are set apart may yet be calls, so no model should learn from them either way."""
    return "UNK" if name == NOISE else None


class Naming:
    """The types of the units in a table that has a map. Each change is on disk when it returns.

    The table is never written. ``NAME.review/types.csv`` beside it gets every unit with its present type,
    as examples for any model. Units of the type "noise" are marked UNK there.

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
    path : Path
    """

    def __init__(self, table: FilePath, *, output: FilePath | None = None, **options: Any) -> None:
        given = ReadOptions(**options)
        self.lock, self.revision = threading.RLock(), 0
        self.names: list[str]
        self._rows: list[list[str]]
        self._table: EditedTable
        with collecting_problems() as self.problems:
            sheet = settled(read_sheet(table, given.encoding), given.columns)
            self.units = anchored(sheet_events(sheet, Locator(table, given)), table)
            columns = sheet.named("mapx mapy")
            if len(columns) != 2 or len(sheet) != len(self.units) or not self.units:
                raise InputError(
                    f"{table}: a map needs one row for each unit, with {' and '.join(MAP_COLUMNS)}"
                )
            self.map = np.column_stack([sheet.numbers(column) for column in columns])
            for path in dict.fromkeys(unit.path for unit in self.units):
                if not is_file(path):
                    warn(f"{path}: no such file")
            self.folder = review_folder(table, output)
            self._open(given)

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
        """Assign several types at once, as to undo what `assign` or `rename` did."""
        with self.lock:
            self.refresh()
            names, rows, before = list(self.names), list(self._rows), dict[str, list[int]]()
            for name, units in types.items():
                if units and not 0 <= min(units) <= max(units) < len(names):
                    raise InputError(f"units are numbered from 0 to {len(names) - 1}")
                cells = as_text(name), verdict_of(name) or ""
                for at in units:
                    before.setdefault(self.names[at], []).append(at)
                    names[at], rows[at] = name, list(rows[at])
                    rows[at][_LABEL], rows[at][_VERDICT] = cells
            self._table.write(rows)
            self.names, self._rows, self.revision = names, rows, self.revision + 1
            return before

    def events(self) -> list[Event]:
        """The units with their present types."""
        return [
            replace(unit, label=name, verdict=verdict_of(name)) for unit, name in zip(self.units, self.names)
        ]

    def refresh(self) -> None:
        """Take in what another program has written."""
        if self._table.has_changed() and not self._take_up():
            raise InputError(f"{self.path}: its rows are no longer these units: open the map again")

    def _open(self, options: ReadOptions) -> None:
        """Take up the table of an earlier visit. One about other units is someone's work, and stays."""
        self.names = [unit.label for unit in self.units]
        for number in count(1):
            self._table = EditedTable(
                self.folder / f"types{f'-{number}' * (number > 1)}.csv", MAP_COLUMNS, options
            )
            self.path = self._table.path
            if not self.path.exists():
                break
            if self._take_up():
                return
            notify(self.path, "is about another map, and is left as it is")
        self._rows = [self._table.cells(unit, *place) for unit, place in zip(self.units, self.map.tolist())]
        kept = extra_columns([unit.extra for unit in self.units])
        kept = {name: cells for name, cells in kept.items() if split_name(name)[0] not in ("mapx", "mapy")}
        kept = renamed_beside(dict.fromkeys(self._table.header, ()), kept)
        self._table.header = [*self._table.header, *map(as_text, kept)]
        for row, name, *cells in zip(self._rows, self.names, *kept.values()):
            row[_VERDICT] = verdict_of(name) or row[_VERDICT]
            row += map(as_text, cells)

    def _take_up(self) -> bool:
        """Its rows may have been sorted, so units are matched by their time and their place on the map."""
        events, sheet = self._table.read()
        if len(events) != len(self.units):
            return False
        theirs = np.c_[
            [event.start for event in events], *(sheet.numbers(len(COLUMNS) + at) for at in (0, 1))
        ]
        ours = np.c_[[unit.start for unit in self.units], self.map]
        order = np.empty(len(events), int)
        order[np.lexsort(ours.round(6).T)] = np.lexsort(theirs.round(6).T)
        if not np.allclose(theirs[order], ours, rtol=0, atol=1e-6):
            return False
        rows = list(zip(*sheet.cells))
        self.names, self._rows = [events[at].label for at in order], [list(rows[at]) for at in order]
        self.revision += 1
        return True
