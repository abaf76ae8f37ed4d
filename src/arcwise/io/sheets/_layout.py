"""Find the table in a text: its separator, its header, and where its rows begin."""

import csv
import re
from collections.abc import Iterator
from itertools import islice, repeat
from typing import Any

from arcwise.errors import InputError
from arcwise.files import FilePath
from arcwise.io.sheets._header import JUDGED_COLUMNS, find_header, roles
from arcwise.io.sheets._numbers import is_number
from arcwise.io.sheets._sheet import Sheet
from arcwise.io.sheets._text import TOO_LARGE, read_text

Row = tuple[int, list[str]]  # The line on which it starts, and its cells.

_SAMPLE = 80  # Rows that the layout is judged from.
_MAX_CELLS = 200_000_000
_LONE_NUMBER = re.compile(r"[+-]?\d+(,\d+)?([eE][+-]?\d+)?")
_TOTAL = re.compile(r"(?i)(grand )?(totals?|sum):?")


def read_sheet(path: FilePath, encoding: str | None = None) -> Sheet:
    """Read a text table with any separator and line end, and with or without a title."""
    return parse_sheet(read_text(path, encoding), path)


def is_frame(given: object) -> bool:
    return hasattr(given, "columns") and hasattr(given, "to_csv")


def frame_sheet(frame: Any) -> Sheet:
    """A DataFrame as the table that it would write."""
    return parse_sheet(frame.to_csv(index=frame.index.names[0] is not None, lineterminator="\n"), "DataFrame")


def parse_sheet(text: str, path: FilePath, skipped: int = 0) -> Sheet:
    """`read_sheet` for text that is already in hand. So many lines of its file came before it."""
    lines = text.rstrip("\n").split("\n")
    separator = _choose_separator(list(islice(filter(str.strip, lines), _SAMPLE)), path)
    if separator == " ":
        lines = [line.strip("# ") for line in lines]  # NumPy writes its header as a comment.
    try:
        return _parse(lines, separator, path, csv.QUOTE_MINIMAL, skipped)
    except InputError:
        if separator != "\t":
            raise
        # Raven and Audacity quote nothing, so a label of theirs may open a quote and never close it.
        return _parse(lines, separator, path, csv.QUOTE_NONE, skipped)


def _choose_separator(lines: list[str], path: FilePath) -> str:
    """The one that best parts the lines into cells and numbers. Rarer characters win ties.

    ``csv.Sniffer`` gives up on a table with a title or empty rows.
    """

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


def _rows(lines: list[str], separator: str, path: FilePath, quoting: int, skipped: int) -> Iterator[Row]:
    def closing() -> Iterator[str]:
        yield from (line + "\n" for line in lines)
        yield "\0"  # Comes out as a row of its own unless a quote is still open.

    reader = csv.reader(closing(), delimiter=separator, skipinitialspace=True, quoting=quoting)  # type: ignore[arg-type]
    line = 1 + skipped
    try:
        for cells in reader:
            last = skipped + reader.line_num
            # Two stray quotes would swallow the rows between them.
            is_open = reader.line_num > len(lines)
            if last > line and (is_open or any("\n" in cell and "\t" in cell for cell in cells)):
                raise InputError(f"{path}, line {line}: a quote is opened and never closed")
            if "".join(cells).strip(" \t\0") and not cells[0].startswith("```"):
                yield line, cells
            line = last + 1
    except csv.Error:
        raise InputError(f"{path}, line {line}: a cell is too long, or a quote is never closed") from None


def _parse(lines: list[str], separator: str, path: FilePath, quoting: int, skipped: int) -> Sheet:
    rows = _rows(lines, separator, path, quoting, skipped)
    sample = [(line, [cell.strip() for cell in cells]) for line, cells in islice(rows, _SAMPLE)]
    if not sample:
        return Sheet(path, [""], [[]], [], separator)
    header, first = find_header([cells for _, cells in sample])
    body = sample[first:]
    width = len(header) or max(3, *(len(cells) for _, cells in body))
    # R names its rows, and leaves their column out of the header.
    if (
        header
        and body
        and all(len(row) == width + 1 and re.match(r'"\d+"', lines[at - skipped - 1]) for at, row in body)
    ):
        header, width = ["", *header], width + 1
    if separator == " " and body and len(header) > len(body[0][1]):
        raise InputError(
            f"{path}: spaces part both the columns and the words of the header: use commas or tabs"
        )
    if len(lines) * width > _MAX_CELLS:
        raise InputError(f"{path}: has more than the limit of {_MAX_CELLS:,} cells: {TOO_LARGE}")
    rest = lines[(sampled := sample[-1][0] - skipped) :]
    joined = separator.join(rest)
    # Most of a long table is regular, and is split at once, several times as fast as row by row.
    is_regular = '"' not in joined + lines[sampled - 1] and "```" not in joined and separator != " "
    if is_regular and set(map(str.count, rest, repeat(separator))) == {width - 1}:
        cells = _padded(body, width, path) + joined.split(separator)
        numbers = [*(line for line, _ in body), *range(sample[-1][0] + 1, skipped + len(lines) + 1)]
    else:
        body += rows
        cells, numbers = _padded(body, width, path), [line for line, _ in body]
    header = header or [""] * width
    columns = [list(map(str.strip, cells[at::width])) for at in range(width)]
    used = [at for at in range(width) if header[at] or any(columns[at])] or [0]
    return _data_rows(
        Sheet(path, [header[at] for at in used], [columns[at] for at in used], numbers, separator)
    )


def _padded(rows: list[Row], width: int, path: FilePath) -> list[str]:
    """The cells of all the rows, ``width`` to each."""
    for line, cells in rows:
        if len(cells) != width:
            if "".join(cells[width:]).strip():
                raise InputError(
                    f"{path}, line {line}: has {len(cells)} cells where the table has {width} columns: "
                    "put quotes round any cell that holds the separator"
                )
            cells[:] = (cells + [""] * width)[:width]
    return [cell for _, cells in rows for cell in cells]


def _data_rows(sheet: Sheet) -> Sheet:
    """Drop empty rows and the headers that joining tables leaves among them, and refuse a row of totals."""
    if "" in sheet.cells[0] or sheet.header[0] in sheet.cells[0]:
        header = tuple(sheet.header) if len(sheet.header) > 1 else None
        sheet = sheet.take([at for at, row in enumerate(zip(*sheet.cells)) if any(row) and row != header])
    if len(sheet) > 1:
        word, *rest = [column[-1] for column in sheet.cells if column[-1]]
        is_total = _TOTAL.fullmatch(word) and all(map(is_number, rest))
        if is_total and sum(column.count(word) for column in sheet.cells) == 1:
            raise InputError(f"{sheet.where(-1)}: looks like a row of totals: delete it")
    return sheet
