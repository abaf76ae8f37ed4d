"""Write text tables, in which users' text stays text in a spreadsheet or on a terminal."""

import csv
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any, TextIO

from arcwise.files import FilePath, real_path
from arcwise.outputs import as_source, replacing
from arcwise.progress import printable

# What a spreadsheet would evaluate or unquote. A signed number is harmless, and is left for scripts to read.
_ACTIVE = re.compile(r"""'*\s*(?:[=@"]|[+-](?!\d+\.?\d*(?:[eE][+-]?\d+)?\Z))""")
_BREAKS = re.compile(r"[\t\r\n]")


@contextmanager
def text_output(
    path: FilePath | None, writer: str | None, sources: Iterable[FilePath] = ()
) -> Iterator[TextIO]:
    """A UTF-8 file that is written as `replacing` says, or standard output for None."""
    if path is None:
        yield sys.stdout
        return
    with (
        replacing(path, writer, keep=as_source(path, sources)) as scratch,
        scratch.open("w", encoding="utf-8", errors="replace", newline="") as file,
    ):
        yield file


def write_rows(
    path: FilePath | None,
    rows: Iterable[Iterable[object]],
    *,
    writer: str = "table",
    sources: Iterable[FilePath] = (),
    tabs: bool = False,
) -> None:
    """Write CSV, or with ``tabs`` the unquoted kind that Raven and Audacity read. None is an empty cell."""
    shown = printable if path is None and sys.stdout.isatty() else str
    if shown is printable:
        rows = list(rows)  # Or they would be mixed with a progress bar.
    with text_output(path, writer, sources) as file:
        table = csv.writer(file, lineterminator="\n")
        for row in rows:
            cells = [c if isinstance(c, float) else "" if c is None else shown(as_text(c)) for c in row]
            if tabs:
                file.write("\t".join(_BREAKS.sub(" ", str(cell)) for cell in cells) + "\n")
            else:
                table.writerow(cells)


def write_matrix(path: FilePath | None, names: list[str], table: Any) -> None:
    """A square CSV with names on both sides. Seven places are all that float32 sums can vouch for."""
    rows = ([name, *row.round(7).tolist()] for name, row in zip(names, table))
    write_rows(path, chain([["name", *names]], rows), writer="matrix")


def as_text(value: object) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula. `from_text` undoes it."""
    text = str(value).replace("\r\n", "\n").replace("\r", "\n")
    return f"'{text}" if _ACTIVE.match(text) else text


def from_text(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _ACTIVE.match(cell) else cell


def path_in(table: FilePath | None, path: FilePath) -> str:
    """How a table names a file: as given if it lies in the working folder, and otherwise absolutely."""
    is_here = table is None or Path(real_path(table)).parent == Path.cwd()
    return str(path if is_here or not path else Path(path).absolute())
