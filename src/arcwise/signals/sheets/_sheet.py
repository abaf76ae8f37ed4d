"""A parsed table, whose columns are found by role and read as text or numbers."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from arcwise.errors import InputError
from arcwise.signals.event import FilePath
from arcwise.signals.output import from_text
from arcwise.signals.sheets._names import HERTZ, ROLES, SECONDS, split_name
from arcwise.signals.sheets._numbers import is_number, marks_shown, readings

_MISSING = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "none"})
_SAMPLED_CELLS = 500


@dataclass(frozen=True)
class Sheet:
    """The cells under a table's header, stripped, without empty rows or nameless empty columns."""

    path: FilePath
    header: list[str]  # All empty if the table has none.
    cells: np.ndarray  # Strings, (rows, columns).
    lines: np.ndarray  # The line of the file on which each row starts.
    separator: str

    def __len__(self) -> int:
        return len(self.cells)

    @cached_property
    def names(self) -> list[str]:
        """The headings without case, spaces, punctuation or unit."""
        return [split_name(heading)[0] for heading in self.header]

    def unit(self, column: int) -> str:
        return split_name(self.header[column])[1]

    def title(self, column: int) -> str:
        return self.header[column] or f"column {column + 1}"

    def where(self, row: int) -> str:
        return f"{self.path}, line {self.lines[row]}"

    def take(self, rows: np.ndarray) -> "Sheet":
        return replace(self, cells=self.cells[rows], lines=self.lines[rows])

    def columns(self, role: str) -> list[int]:
        """Every column that could play a role, best first."""
        return [i for wanted in ROLES[role].split() for i, name in enumerate(self.names) if name == wanted]

    def find(self, role: str) -> int | None:
        """The best column for a role, preferring one that is not empty."""
        candidates = self.columns(role)
        filled = [column for column in candidates if (self.cells[:, column] != "").any()] or candidates
        for other in filled[1:]:
            is_twin = self.header[other].casefold() == self.header[filled[0]].casefold()
            if is_twin and (self.cells[:, other] != self.cells[:, filled[0]]).any():
                raise InputError(f"{self.path}: two columns are called {self.header[other]!r}: rename one")
        return filled[0] if filled else None

    def text(self, column: int | None) -> list[str]:
        """A column as text; all empty for None."""
        return [""] * len(self) if column is None else list(map(from_text, self.cells[:, column].tolist()))

    def is_numeric(self, column: int) -> bool:
        """Whether a column is meant as numbers, so that a stray word in it is an error to report."""
        sample = [cell for cell in self.cells[:50, column].tolist() if cell.casefold() not in _MISSING]
        return 0 < len(sample) <= 2 * sum(map(is_number, sample))

    def numbers(self, column: int, *, optional: bool = False) -> np.ndarray:
        """A column as finite floats. If ``optional``, an empty or NA cell is NaN rather than an error."""
        cells = self.cells[:, column]
        with suppress(ValueError):  # The usual column, all plain numbers with one mark, is read at once.
            plain = cells
            if self._marks == {","}:
                plain = np.strings.replace(np.strings.replace(cells, ".", "?"), ",", ".")
            values = plain.astype(np.float64)
            if np.isfinite(values).all():
                return values
        written = cells.tolist()
        marks = self._marks or marks_shown(written)
        return np.array(
            [self._number(cell, row, column, marks, optional) for row, cell in enumerate(written)]
        )

    def seconds(self, column: int, *, optional: bool = False) -> np.ndarray:
        return self.numbers(column, optional=optional) * self._scale(column, SECONDS, "s")

    def hertz(self, column: int, default_unit: str) -> np.ndarray:
        return self.numbers(column, optional=True) * self._scale(column, HERTZ, default_unit)

    @cached_property
    def _marks(self) -> set[str]:
        return marks_shown(self.cells[: 1 + _SAMPLED_CELLS // len(self.header)].ravel().tolist())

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
