"""``types.csv``: each unit of a map with its present type, for other commands and for a spreadsheet.

The heading of its last column says which version of the names it shows, as in ``verdicts.csv``.
"""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from arcwise.io.options import ReadOptions
from arcwise.io.output import as_text
from arcwise.io.sheets import split_name
from arcwise.io.tables import extra_columns, renamed_beside
from arcwise.models.repertoire import MAP_COLUMNS, NOISE
from arcwise.signals.event import Event
from arcwise.study.actions import Judgement
from arcwise.study.edited import COLUMNS, EditedTable, csv_text
from arcwise.study.maps import same_units
from arcwise.study.pairing import Boxes
from arcwise.study.recordings import Recordings

HEADER = *COLUMNS, *MAP_COLUMNS
_LABEL, _VERDICT = COLUMNS.index("label"), COLUMNS.index("verdict")
_VERSION = re.compile(r"(?i)arcwise_unit_(\w+)_(\d+)")


class Saved(NamedTuple):
    """The table as someone left it."""

    boxes: Boxes
    names: list[str]
    rows: dict[int, int]  # Of the map's units that it holds.
    has_these_places: bool  # Whether those lie where they do on this map.
    map: str | None  # The name of the map that wrote it,
    version: int  # and the number of its last change.


def verdict_of(name: str) -> str | None:
    """Units that are set apart may yet be calls, so no model should learn from them either way."""
    return "UNK" if name == NOISE else None


def boxes_of(units: Sequence[Event], recordings: Recordings) -> Boxes:
    paths = list(dict.fromkeys(unit.path for unit in units))
    numbers = dict(zip(paths, recordings.add(paths)))
    return Boxes.of((Judgement.of(unit, numbers[unit.path])._replace(label="") for unit in units), {})


def other_columns(units: Sequence[Event]) -> dict[str, Sequence[str]]:
    """The cells of their table that are neither an event's nor the map's."""
    columns = extra_columns([unit.extra for unit in units])
    others = {name: cells for name, cells in columns.items() if not _is_own(name)}
    return renamed_beside(dict.fromkeys(HEADER, ()), others)


class TypesSheet:
    """It keeps the cells that someone has added or changed."""

    def __init__(self, path: Path, units: Sequence[Event], places: np.ndarray, options: ReadOptions) -> None:
        self._table, self._places = EditedTable(path, MAP_COLUMNS, options), places
        self._rows = [self._table.cells(unit, *place) for unit, place in zip(units, places.tolist())]
        self._added = {as_text(name): list(map(as_text, own)) for name, own in other_columns(units).items()}

    def read(self, path: Path, boxes: Boxes, recordings: Recordings) -> Saved:
        """Its rows may have been sorted, or be about an earlier map, so they are known by where they lie."""
        events, sheet = EditedTable(path, MAP_COLUMNS, self._table.options).read()
        theirs = boxes_of(events, recordings)
        pairs, rows = same_units(boxes, theirs), list(zip(*sheet.cells[: len(HEADER)]))
        places = np.column_stack([sheet.numbers(len(COLUMNS) + at, optional=True) for at in (0, 1)])
        is_this_map = bool(pairs) and np.allclose(
            places[list(pairs.values())], self._places[list(pairs)], rtol=1e-5
        )
        for at, row in pairs.items() if is_this_map else ():
            cells = list(rows[row])
            cells[_VERDICT] = "" if events[row].label == NOISE else cells[_VERDICT]
            self._rows[at][1 : len(COLUMNS)] = cells[1 : len(COLUMNS)]
        added = dict(zip(sheet.header[len(HEADER) :], sheet.cells[len(HEADER) :]))
        for name, cells in added.items():
            if not _is_own(name) and (is_this_map or name not in self._added):
                own = self._added.setdefault(name, [""] * len(self._rows))
                for at, row in pairs.items():
                    own[at] = cells[row]
        version = next(filter(None, map(_VERSION.fullmatch, added)), None)
        written = (version[1].lower(), int(version[2])) if version else (None, 0)
        return Saved(theirs, [event.label for event in events], pairs, is_this_map, *written)

    def text(self, names: Sequence[str], map: str, version: int) -> str:
        rows = [[*HEADER, *self._added, f"arcwise_unit_{map}_{version}"]]
        cells = {name: (as_text(name), verdict_of(name)) for name in set(names)}
        for number, (own, name, *added) in enumerate(zip(self._rows, names, *self._added.values()), 1):
            rows.append(row := [*own, *added, str(number)])
            row[_LABEL], row[_VERDICT] = cells[name][0], cells[name][1] or row[_VERDICT]
        return csv_text(rows)


def _is_own(heading: str) -> bool:
    return split_name(heading)[0] in ("mapx", "mapy") or heading.lower().startswith("arcwise_")
