"""Find the table in a text: its separator, its header, and where its rows begin."""

import csv
import re
from collections.abc import Iterator
from itertools import islice, repeat

import numpy as np
from numpy.dtypes import StringDType

from arcwise.errors import InputError
from arcwise.signals.event import FilePath
from arcwise.signals.sheets._header import JUDGED_COLUMNS, find_header, roles
from arcwise.signals.sheets._numbers import is_number
from arcwise.signals.sheets._sheet import Sheet
from arcwise.signals.sheets._text import TOO_LARGE, read_text

Row = tuple[int, list[str]]  # The line on which it starts, and its cells.

_SAMPLE = 80  # Rows that the layout is judged from.
_BATCH_CELLS = 30_000
_MAX_CELLS = 200_000_000
_LONE_NUMBER = re.compile(r"[+-]?\d+(,\d+)?([eE][+-]?\d+)?")
_TOTAL = re.compile(r"(?i)(grand )?(totals?|sum):?")


def read_sheet(path: FilePath) -> Sheet:
    """Read a text table with any separator, encoding and line end, and with or without a title."""
    return parse_sheet(read_text(path), path)


def parse_sheet(text: str, path: FilePath) -> Sheet:
    """`read_sheet` for text that is already in hand."""
    lines = text.rstrip("\n").split("\n")
    separator = _choose_separator(list(islice(filter(str.strip, lines), _SAMPLE)), path)
    if separator == " ":
        lines = [line.strip("# ") for line in lines]  # NumPy writes its header as a comment.
    try:
        return _parse(lines, separator, path, csv.QUOTE_MINIMAL)
    except InputError:
        if separator != "\t":
            raise
        # Raven and Audacity quote nothing, so a label of theirs may open a quote and never close it.
        return _parse(lines, separator, path, csv.QUOTE_NONE)


def _choose_separator(lines: list[str], path: FilePath) -> str:
    """The one that best parts the lines into cells and numbers. Rarer characters win ties."""

    def merit(separator: str) -> int:
        rows = [line.split(separator)[:JUDGED_COLUMNS] for line in lines if separator in line]
        return sum(1 + sum(is_number(cell.strip(' "')) for cell in row) + len(roles(row)) for row in rows)

    best = max("\t;|,", key=merit)
    if not lines or sum(best in line for line in lines) * 2 < len(lines):
        spaced = sum(
            len(words) > 1 and all(map(is_number, words[:JUDGED_COLUMNS])) for words in map(str.split, lines)
        )
        if spaced * 2 > len(lines):
            return " "
    numbers = [bool(_LONE_NUMBER.fullmatch(line.strip())) for line in lines]
    if best == "," and any(numbers) and all(numbers[(first := numbers.index(True)) :]):
        if first and "," not in lines[first - 1]:
            return ";"  # One named column, with decimal commas.
        if not first and merit(","):
            raise InputError(f"{path}: the commas could be decimal marks or separators: add a header row")
    return best


def _rows(lines: list[str], separator: str, path: FilePath, quoting: int) -> Iterator[Row]:
    def closing() -> Iterator[str]:
        yield from (line + "\n" for line in lines)
        yield "\0"  # Comes out as a row of its own unless a quote is still open.

    reader = csv.reader(closing(), delimiter=separator, skipinitialspace=True, quoting=quoting)  # type: ignore[arg-type]
    line = 1
    try:
        for cells in reader:
            last = reader.line_num
            # Two stray quotes would swallow the rows between them.
            if last > line and (last > len(lines) or any("\n" in cell and "\t" in cell for cell in cells)):
                raise InputError(f"{path}, line {line}: a quote is opened and never closed")
            if "".join(cells).strip(" \t\0") and not cells[0].startswith("```"):
                yield line, cells
            line = last + 1
    except csv.Error:
        raise InputError(f"{path}, line {line}: a cell is too long, or a quote is never closed") from None


def _parse(lines: list[str], separator: str, path: FilePath, quoting: int) -> Sheet:
    rows = _rows(lines, separator, path, quoting)
    sample = [(line, [cell.strip() for cell in cells]) for line, cells in islice(rows, _SAMPLE)]
    if not sample:
        return Sheet(path, [""], np.empty((0, 1), StringDType()), np.empty(0, int), separator)
    header, first = find_header([cells for _, cells in sample])
    body = sample[first:]
    width = len(header) or max(3, *(len(cells) for _, cells in body))
    # R names its rows, and leaves their column out of the header.
    if (
        header
        and body
        and all(len(row) == width + 1 and re.match(r'"\d+"', lines[at - 1]) for at, row in body)
    ):
        header, width = ["", *header], width + 1
    if separator == " " and body and len(header) > len(body[0][1]):
        raise InputError(
            f"{path}: spaces part both the columns and the words of the header: use commas or tabs"
        )
    if len(lines) * width > _MAX_CELLS:
        raise InputError(f"{path}: has more than the limit of {_MAX_CELLS:,} cells: {TOO_LARGE}")
    blocks = [_block(body, width, path)]
    size, done = 1 + _BATCH_CELLS // width, sample[-1][0]
    if separator != " " and not any('"' in line for line in lines[done - 1 :]):
        for at in range(done, len(lines), size):
            blocks.append(_unquoted_block(lines[at : at + size], at, separator, width, path))
    else:
        while batch := list(islice(rows, size)):
            blocks.append(_block(batch, width, path))
    cells, numbered = (np.concatenate(parts) for parts in zip(*blocks))
    header = header or [""] * width
    used = [column for column in range(width) if header[column] or (cells[:, column] != "").any()] or [0]
    sheet = Sheet(
        path, [header[i] for i in used], cells if len(used) == width else cells[:, used], numbered, separator
    )
    return _without_summaries(sheet)


def _unquoted_block(
    lines: list[str], skipped: int, separator: str, width: int, path: FilePath
) -> tuple[np.ndarray, np.ndarray]:
    """Most of a long table is regular, and can be split at once with no list for each row."""
    if set(map(str.count, lines, repeat(separator))) != {width - 1} or lines[-1].startswith("```"):
        rows = _rows(lines, separator, path, csv.QUOTE_NONE)
        return _block([(skipped + line, cells) for line, cells in rows], width, path)
    cells = np.strings.strip(np.array(separator.join(lines).split(separator), StringDType())).reshape(
        -1, width
    )
    filled = np.flatnonzero((cells != "").any(axis=1))
    return cells if len(filled) == len(cells) else cells[filled], skipped + 1 + filled


def _block(rows: list[Row], width: int, path: FilePath) -> tuple[np.ndarray, np.ndarray]:
    for line, cells in rows:
        if len(cells) != width:
            if "".join(cells[width:]).strip():
                raise InputError(
                    f"{path}, line {line}: has {len(cells)} cells where the table has {width} columns: "
                    "put quotes round any cell that holds the separator"
                )
            cells[:] = (cells + [""] * width)[:width]
    block = np.array([cells for _, cells in rows], StringDType()).reshape(len(rows), width)
    return np.strings.strip(block), np.array([line for line, _ in rows], int)


def _without_summaries(sheet: Sheet) -> Sheet:
    """Drop the headers that joining tables leaves among the rows, and refuse a row of totals."""
    if len(sheet.header) > 1 and (sheet.cells[:, 0] == sheet.header[0]).any():
        sheet = sheet.take((sheet.cells != np.array(sheet.header, StringDType())).any(axis=1))
    if len(sheet) > 1:
        word, *rest = [cell for cell in sheet.cells[-1].tolist() if cell] or [""]
        if _TOTAL.fullmatch(word) and all(map(is_number, rest)) and (sheet.cells == word).sum() == 1:
            raise InputError(f"{sheet.where(-1)}: looks like a row of totals: delete it")
    return sheet
