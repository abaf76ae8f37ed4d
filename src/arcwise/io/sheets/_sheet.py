"""A parsed table, whose columns are found by role and read as text or numbers."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from arcwise.errors import InputError
from arcwise.files import FilePath
from arcwise.io.output import from_text
from arcwise.io.sheets._names import HERTZ, ROLE_OF, ROLES, SECONDS, split_name
from arcwise.io.sheets._numbers import clock_seconds, is_number, marks_shown, readings

_MISSING = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "none"})
_NOTE = re.compile(r"note|comment|remark|date|time|file|path|dir$|folder|observer|annotator|site|^original")
_SAMPLED_CELLS = 100
_SWAP = str.maketrans(",.", ".?")


@dataclass(frozen=True)
class Sheet:
    """The cells under a table's header, stripped, without empty rows or nameless empty columns."""

    path: FilePath
    header: list[str]  # All empty if the table has none.
    cells: list[list[str]]  # By column.
    lines: Sequence[int]  # The line of the file on which each row starts.
    separator: str
    settled: Mapping[str, list[int]] = field(default_factory=dict)  # Roles that a format or the user fixed.

    def __len__(self) -> int:
        return len(self.lines)

    @cached_property
    def names(self) -> list[str]:
        """The headings without case, spaces, punctuation or unit."""
        return [split_name(heading)[0] for heading in self.header]

    def unit(self, column: int) -> str:
        return split_name(self.header[column])[1]

    def title(self, column: int) -> str:
        return self.header[column] or f"column {column + 1}"

    def titles(self, columns: Sequence[int] | None = None) -> str:
        return ", ".join(map(self.title, columns or range(len(self.header))))[:160]

    def ambiguity(self, role: str, *columns: int) -> InputError:
        one, other = map(self.title, columns)
        return InputError(
            f'{self.path}: the {role} could be {one} or {other}: choose, as with --column "{role}={one}"'
        )

    def where(self, row: int) -> str:
        return f"{self.path}, line {self.lines[row]}"

    def take(self, rows: Sequence[int]) -> "Sheet":
        cells = [[column[row] for row in rows] for column in self.cells]
        return replace(self, cells=cells, lines=[self.lines[row] for row in rows])

    def with_column(self, role: str, cells: list[str]) -> "Sheet":
        """With a further column, on which a role is settled."""
        settled = {**self.settled, role: [len(self.header)]}
        return replace(self, header=[*self.header, role], cells=[*self.cells, cells], settled=settled)

    def named(self, names: str) -> list[int]:
        """The columns that have any of these names, in the order of the names."""
        return [at for wanted in names.split() for at, name in enumerate(self.names) if name == wanted]

    def columns(self, role: str) -> list[int]:
        """Every column that could play a role, best first."""
        return self.settled[role] if role in self.settled else self.named(ROLES[role])

    def find(self, role: str) -> int | None:
        """The best column for a role, preferring one that is not empty."""
        candidates = self.columns(role)
        filled = [column for column in candidates if any(self.cells[column])] or candidates
        for other in filled[1:]:
            is_twin = self.header[other].casefold() == self.header[filled[0]].casefold()
            if is_twin and self.cells[other] != self.cells[filled[0]]:
                raise InputError(f"{self.path}: two columns are called {self.header[other]!r}: rename one")
        return filled[0] if filled else None

    def unused(self) -> list[int]:
        """The filled columns whose headings mean nothing here."""
        taken = {at for columns in self.settled.values() for at in columns}
        unknown = (at for at, name in enumerate(self.names) if name and name not in ROLE_OF)
        return [at for at in unknown if at not in taken and any(self.cells[at])]

    def is_note(self, column: int) -> bool:
        """Whether a heading is of the kind that says who, when or where, and never what the sound is."""
        return bool(_NOTE.search(self.names[column]))

    def text(self, column: int | None) -> list[str]:
        """A column as text; all empty for None."""
        cells = [""] * len(self) if column is None else self.cells[column]
        return list(map(from_text, cells)) if "'" in "".join(cells) else cells

    def is_numeric(self, column: int) -> bool:
        """Whether a column is meant as numbers, so that a stray word in it is an error to report."""
        sample = [cell for cell in self.cells[column][:20] if cell.casefold() not in _MISSING]
        return 0 < len(sample) <= 2 * sum(map(is_number, sample))

    def numbers(self, column: int, *, optional: bool = False) -> np.ndarray:
        """A column as finite floats. If ``optional``, an empty or NA cell is NaN rather than an error."""
        cells = self.cells[column]
        if optional and not any(cells):
            return np.full(len(cells), np.nan)
        with suppress(ValueError):  # The usual column, all plain numbers with one mark, is read at once.
            plain = [cell.translate(_SWAP) for cell in cells] if self._marks == {","} else cells
            values = np.fromiter(map(float, plain), float, len(plain))
            if np.isfinite(values).all() and "_" not in "".join(plain):  # Python reads 1_0 as 10.
                return values
        marks = self._marks or marks_shown(cells)
        return np.array([self._number(cell, row, column, marks, optional) for row, cell in enumerate(cells)])

    def seconds(self, column: int, *, optional: bool = False) -> np.ndarray:
        """A column of times, in any unit or as hours, minutes and seconds."""
        if ":" in "".join(self.cells[column][:1]):
            cells = [list(map(clock_seconds, self.cells[column]))]
            return Sheet(self.path, [self.header[column]], cells, self.lines, ",").numbers(
                0, optional=optional
            )
        return self.numbers(column, optional=optional) * self._scale(column, SECONDS, "s")

    def hertz(self, column: int, default_unit: str) -> np.ndarray:
        return self.numbers(column, optional=True) * self._scale(column, HERTZ, default_unit)

    @cached_property
    def _marks(self) -> set[str]:
        return marks_shown(
            {cell for cells in self.cells for cell in cells[: 1 + _SAMPLED_CELLS // len(self.cells)]}
        )

    def _number(self, cell: str, row: int, column: int, marks: set[str], optional: bool) -> float:
        if optional and cell.casefold() in _MISSING:
            return np.nan
        values = readings(cell)
        if len(set(values.values())) > 1:  # Such as 1,234 or 1.234: the rest of the table may settle it.
            written = "," if "," in cell else "."
            usual = {","} if self.separator == ";" and written == "," else {"."} & {written}
            if written in (marks or usual) and (written == "." or "." not in marks):
                return values[written]
            if marks == {"."} and self.separator == ",":
                return values["."]
            problem = (
                f"{cell!r} could be {values['.']:g} or {values[',']:g}: write it without a thousands mark"
            )
        elif values and np.isfinite(value := next(iter(values.values()))):
            return value
        else:
            problem = f"{cell[:40]!r} is not a finite number" if cell else "the cell is empty"
        raise InputError(f"{self.where(row)}, {self.title(column)}: {problem}")

    def _scale(self, column: int, units: Mapping[str, float], default: str) -> float:
        unit = self.unit(column) or default
        if unit not in units:
            raise InputError(
                f"{self.path}: the unit of {self.title(column)} must be one of {', '.join(units)}"
            )
        return units[unit]
