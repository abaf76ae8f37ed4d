"""Write files whole or not at all, and keep users' text as text in a spreadsheet."""

import csv
import os
import re
import secrets
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO

from arcwise.errors import InputError
from arcwise.signals.event import FilePath

# What a spreadsheet would evaluate or unquote. A signed number is harmless, and is left for scripts to read.
_ACTIVE = re.compile(r"""'*\s*(?:[=@"]|[+-](?!\d+\.?\d*(?:[eE][+-]?\d+)?\Z))""")
_BREAKS = re.compile(r"[\t\r\n]")


@contextmanager
def replacing(path: FilePath) -> Iterator[Path]:
    """Yield a scratch path with the same suffix, which becomes ``path`` only if the block succeeds.

    Close the file inside the block, as Windows cannot rename an open one. Missing folders are made.
    """
    try:
        if Path(path).is_dir():
            raise InputError(f"{path}: is a folder; name a file to write")
        if Path(path).exists() and not Path(path).is_file():  # A pipe or device must not be replaced.
            yield Path(path)
            return
        target = Path(path).resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        scratch = target.with_name(f".arcwise-{secrets.token_hex(6)}{target.suffix}")
        try:
            yield scratch
            with scratch.open("rb+") as file:
                os.fsync(file.fileno())
            if target.exists():
                scratch.chmod(target.stat().st_mode)
            scratch.replace(target)
        finally:
            with suppress(OSError):
                scratch.unlink()
    except OSError as error:
        raise InputError(f"{path}: cannot be written ({error.strerror or error})") from error


@contextmanager
def text_output(path: FilePath | None) -> Iterator[TextIO]:
    """A UTF-8 file that appears whole or not at all, or standard output for None."""
    if path is None:
        yield sys.stdout
        return
    with (
        replacing(path) as scratch,
        scratch.open("w", encoding="utf-8", errors="replace", newline="") as file,
    ):
        yield file


def refuse_overwriting(output: FilePath | None, inputs: Iterable[FilePath]) -> None:
    """Raise if ``output`` is one of ``inputs``, under any spelling or link."""
    if output is None or not Path(output).exists():
        return
    for path in set(inputs):
        with suppress(OSError):
            if Path(output).samefile(path):
                raise InputError(f"{output}: is also an input, and would be overwritten: choose another name")


def write_rows(path: FilePath | None, rows: Iterable[Iterable[object]], *, tabs: bool = False) -> None:
    """Write CSV, or with ``tabs`` the unquoted kind that Raven and Audacity read. None is an empty cell."""
    with text_output(path) as file:
        writer = csv.writer(file, lineterminator="\n")
        for row in rows:
            cells = [
                "" if cell is None else cell if isinstance(cell, float) else as_text(cell) for cell in row
            ]
            if tabs:
                file.write("\t".join(_BREAKS.sub(" ", str(cell)) for cell in cells) + "\n")
            else:
                writer.writerow(cells)


def as_text(value: object) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula. `from_text` undoes it."""
    text = str(value).replace("\r\n", "\n").replace("\r", "\n")
    return f"'{text}" if _ACTIVE.match(text) else text


def from_text(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _ACTIVE.match(cell) else cell
