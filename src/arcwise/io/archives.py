"""Labelled series in the formats of the UCR archive, and in the ``.ts`` format of aeon and sktime."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from arcwise.errors import InputError, attempt, error_context
from arcwise.files import FilePath, suffix
from arcwise.signals.series import Series

_UCR_NAME = re.compile(r"(?i).*_(train|test)")
_NUMBER = r"[-+]?[\d.]+(e[-+]?\d+)?"
_UCR_ROW = re.compile(rf'(?i)[\s"]*{_NUMBER}([\s,;"]+({_NUMBER}|nan|na|n/a)){{8}}')
_MISSING = frozenset(["", "?", "NA", "N/A", "na", "n/a"])
_PAIR = re.compile(r"\(([^(),]*),([^(),]*)\)")


class Archived(NamedTuple):
    name: str
    item: Series | InputError
    label: str | None


def is_archived(path: FilePath, text: str) -> bool:
    """A UCR file is named like ``Coffee_TRAIN.tsv``, and has a label and then the readings on each line."""
    return suffix(path) == ".ts" or bool(_UCR_NAME.fullmatch(Path(path).stem) and _UCR_ROW.match(text))


def read_archived(path: FilePath, text: str) -> Iterator[Archived]:
    """A line that makes no series holds its error, so that it never costs the rest."""
    lines = [(at, line) for at, each in enumerate(text.split("\n"), 1) if (line := each.strip())]
    return _read_ts(path, lines) if suffix(path) == ".ts" else _read_ucr(path, lines)


def _read_ucr(path: FilePath, lines: list[tuple[int, str]]) -> Iterator[Archived]:
    for at, line in lines:
        line = line.replace('"', "")
        if separator := next((each for each in "\t;" if each in line), None):
            label, *cells = map(str.strip, line.replace(",", ".").split(separator))  # Decimal commas.
        else:
            label, *cells = map(str.strip, line.split("," if "," in line else None))
        # The archive's older files write the label 1 as 1.0000000e+00.
        label = f"{float(label):g}" if re.fullmatch(r"-?\d\.\d+e[-+]\d+", label) else label
        yield Archived(f"{path}:{at}", attempt(_series, path, at, [cells]), label)


def _read_ts(path: FilePath, lines: list[tuple[int, str]]) -> Iterator[Archived]:
    """Channels are parted by colons, and the label comes last."""
    lines = [(at, line) for at, line in lines if line[0] not in "#%"]
    tags = [line.lower().split() for _, line in lines if line[0] == "@"]
    if ["@data"] not in tags:
        raise InputError(f"{path}: has no line @data, so it is not a .ts file of series")
    stated = {tag for tag, *values in tags if values[:1] == ["true"]}
    for at, line in lines[tags.index(["@data"]) + 1 :]:
        label = None
        if stated & {"@classlabel", "@targetlabel"}:
            line, _, label = (part.strip() for part in line.rpartition(":"))
        if "@timestamps" in stated:
            channels = [_PAIR.findall(each) for each in re.split(r"(?<=\))\s*:", line)]
            item = attempt(_timed_series, path, at, channels)
        else:
            item = attempt(_series, path, at, [each.split(",") for each in line.split(":")])
        yield Archived(f"{path}:{at}", item, label or None)


def _series(path: FilePath, at: int, channels: list[list[str]]) -> Series:
    values = np.full((max(map(len, channels)), len(channels)), np.nan)
    with error_context(f"{path}, line {at}"):
        for column, cells in zip(values.T, channels):
            column[: len(cells)] = _numbers(cells)
        return Series(values, name=f"{path}:{at}")


def _timed_series(path: FilePath, at: int, channels: list[list[tuple[str, str]]]) -> Series:
    """Each channel has its own times, and is missing at those of the others."""
    stamps = {stamp.strip(): None for pairs in channels for stamp, _ in pairs}
    rows, values = dict(zip(stamps, range(len(stamps)))), np.full((len(stamps), len(channels)), np.nan)
    with error_context(f"{path}, line {at}"):
        for column, pairs in zip(values.T, channels):
            column[[rows[stamp.strip()] for stamp, _ in pairs]] = _numbers([cell for _, cell in pairs])
        is_dated = any(re.match(r"\d{4}-", stamp) for stamp in stamps)
        return Series(values, _numbers(list(stamps), "M8[us]" if is_dated else float), name=f"{path}:{at}")


def _numbers(cells: list[str], dtype: type | str = float) -> np.ndarray:
    try:
        return np.array(["nan" if cell.strip() in _MISSING else cell for cell in cells], dtype)
    except ValueError as error:
        raise InputError(str(error)[:120]) from None
