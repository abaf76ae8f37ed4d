"""The cells of a table that an event has no field for. They go with it into any table that is written."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import chain, repeat
from typing import Any

from arcwise.io.sheets import ROLE_OF, Sheet, split_name

Columns = dict[str, Sequence[Any]]


class Row(Mapping[str, str]):
    """One row of some columns, which a million events share where they could not each afford a dict."""

    __slots__ = ("_at", "_columns", "file_start")

    def __init__(self, columns: Mapping[str, list[str]], at: int, file_start: float | None) -> None:
        self._columns, self._at = columns, at
        self.file_start = file_start  # Seconds into the sequence of files that Raven's times run across.

    def __getitem__(self, heading: str) -> str:
        return self._columns[heading][self._at]

    def __iter__(self) -> Iterator[str]:
        return iter(self._columns)

    def __len__(self) -> int:
        return len(self._columns)

    def __repr__(self) -> str:
        return repr(dict(self))

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy leaves the other rows behind."""
        return dict, (dict(self),)


def extra_rows(
    sheet: Sheet, held: Collection[int | None], file_starts: Iterable[float] | None = None
) -> Sequence[Row | None]:
    """The columns that are not ``held``. A nameless first column has only R's or pandas' row numbers."""
    columns: dict[str, list[str]] = {}
    for at in range(len(sheet.header)):
        if at not in held and (at or sheet.header[at]):
            heading = sheet.title(at)
            columns[f"{heading} {at + 1}" if heading in columns else heading] = sheet.text(at)
    if not columns:
        return [None] * len(sheet)
    starts = repeat(None) if file_starts is None else file_starts
    return list(map(Row, repeat(columns), range(len(sheet)), starts))


def extra_columns(rows: Sequence[Mapping[str, Any] | None]) -> Columns:
    """Every column that any row has, with None where a row lacks it."""
    headings = dict.fromkeys(chain.from_iterable(filter(None, rows)))
    return {heading: [row and row.get(heading) for row in rows] for heading in headings}


def file_starts(rows: Sequence[Mapping[str, Any] | None]) -> list[float] | None:
    """Where each row's file began in Raven's sequence, if they are all of one table that said so."""
    own = [row for row in rows if isinstance(row, Row) and row._columns is getattr(rows[0], "_columns", None)]
    starts = [row.file_start for row in own if row.file_start is not None]
    return starts if len(starts) == len(rows) and any(starts) else None


def renamed_beside(own: Mapping[str, Sequence[Any]], extra: Columns, roles: Collection[str] = ()) -> Columns:
    """The extra columns, under headings that no reader will take for the table's own.

    One that would be, by its name or by one of these ``roles``, is headed ``original_NAME``.
    """
    taken, kept = {split_name(heading): cells for heading, cells in own.items()}, Columns()
    for heading, cells in extra.items():
        name = split_name(heading)
        if name in taken and list(map(_text, cells)) == list(map(_text, taken[name])):
            continue
        while name in taken or ROLE_OF.get(name[0]) in roles:
            heading = f"original_{heading}"
            name = split_name(heading)
        kept[heading] = cells
        taken[name] = cells
    return kept


def _text(cell: object) -> str:
    return "" if cell is None else str(cell)
