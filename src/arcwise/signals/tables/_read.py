"""Tell the formats apart by what they hold, and read the two that have no header."""

import re
from dataclasses import replace

import numpy as np

from arcwise.errors import InputError
from arcwise.signals.event import Event, FilePath
from arcwise.signals.sheets import Sheet, is_number, parse_sheet, read_text
from arcwise.signals.tables._columns import headed_events, make_events, or_none
from arcwise.signals.tables._locate import Locator

_STATED_INTERVALS = re.compile(r'"IntervalTier"\n.*\n.*\n.*\n[^\d\n]*(\d+)')


def read_table(path: FilePath, *, audio: FilePath | None = None) -> list[Event]:
    """Read a Raven, Audacity, warbleR, DCASE, Praat TextGrid or plain CSV table of annotations.

    Parameters
    ----------
    path : str or path
        The table. Its format, separator, decimal mark and encoding are found from its contents.
    audio : str or path, optional
        The recording, or a folder that holds the recordings, if they are not beside the table.

    Returns
    -------
    list of Event
        In the table's order, with times in seconds from the start of each file and frequencies in Hz.
        Rows marked NEG or UNK are included, and say so in ``verdict``. The audio need not exist.
    """
    text = read_text(path)
    locator = Locator(path, audio)
    if is_textgrid(text):
        return textgrid_events(text, locator)
    return sheet_events(parse_sheet(text, path), locator)


def sheet_events(sheet: Sheet, locator: Locator) -> list[Event]:
    return headed_events(sheet, locator) if any(sheet.header) else _audacity_events(sheet, locator)


def is_audacity(sheet: Sheet, *, surely: bool) -> bool:
    """Whether a table with no header holds labels rather than a signal's numbers.

    Tabbed numbers whose second is never below their first are likely to be labels, but not ``surely``.
    """
    if any(sheet.header) or len(sheet.header) not in (2, 3) or not len(sheet):
        return False
    if not all(sheet.is_numeric(column) for column in range(len(sheet.header))) or "\\" in sheet.cells[:, 0]:
        return True
    return not surely and sheet.separator == "\t" and bool((sheet.numbers(0) <= sheet.numbers(1)).all())


def is_textgrid(text: str) -> bool:
    return "ooTextFile" in text[:200]


def textgrid_events(text: str, locator: Locator) -> list[Event]:
    """The labelled intervals of every tier. Points have no duration, and are left out."""
    from praatio.utilities.errors import PraatioException
    from praatio.utilities.textgrid_io import parseTextgridStr

    # praatio counts lines, and drops a last one that has no end.
    lines = [line.strip() for line in text.split("\n") if line.strip()]
    tidy = "\n".join([*lines[:2], "", *lines[2:], ""])
    rows = []
    try:
        tiers = parseTextgridStr(tidy, includeEmptyIntervals=True)["tiers"]
        tiers = [tier for tier in tiers if tier["class"] == "IntervalTier"]
        if [len(tier["entries"]) for tier in tiers] != list(map(int, _STATED_INTERVALS.findall(tidy))):
            raise ValueError("a tier has not as many intervals as it states")
        for tier in tiers:
            for number, (start, end, label) in enumerate(tier["entries"], 1):
                origin = f"{locator.table}, tier {tier['name']}, interval {number}"
                rows += [(origin, float(start), float(end), label)] if label else []
    except (PraatioException, ValueError, LookupError) as error:
        raise InputError(f"{locator.table}: is not a whole TextGrid ({str(error)[:80]!r})") from None
    if not rows:
        return []
    origins, starts, ends, labels = zip(*rows)
    return make_events(origins, path=locator.paths([""] * len(rows)), start=starts, end=ends, label=labels)


def _audacity_events(sheet: Sheet, locator: Locator) -> list[Event]:
    """``start, end, text``, each perhaps followed by a line of ``\\, low, high``."""
    if not len(sheet):
        return []
    is_band = sheet.cells[:, 0] == "\\"
    if is_band[0]:
        raise InputError(f"{sheet.where(0)}: a line of frequencies has no label above it")
    if len(sheet.header) > 3 or (sheet.separator != "\t" and len(sheet.header) < 2):
        raise InputError(
            f"{sheet.path}: has no header, and is not Audacity labels (start, end and text, with tabs)"
        )
    cells = np.full((len(sheet), 3), "", sheet.cells.dtype)
    cells[:, : len(sheet.header)] = sheet.cells
    sheet = replace(sheet, header=["start", "end", "label"], cells=cells)
    labels = sheet.take(~is_band)
    # A point label may leave out its end, so that its text comes second.
    for row in np.flatnonzero(labels.cells[:, 2] == ""):
        if not is_number(labels.cells[row, 1]):
            labels.cells[row, 1:] = labels.cells[row, :2].copy()
    limits = np.full((2, len(labels)), np.nan)
    firsts = np.flatnonzero(is_band[1:] & ~is_band[:-1]) + 1
    bands = replace(sheet.take(firsts), header=["", "low", "high"])
    limits[:, np.cumsum(~is_band)[firsts] - 1] = bands.numbers(1), bands.numbers(2)
    limits[limits < 0] = np.nan  # Audacity writes -1 for a limit that is not set.
    return make_events(
        map(labels.where, range(len(labels))),
        path=locator.paths([""] * len(labels)),
        start=labels.numbers(0).tolist(),
        end=labels.numbers(1).tolist(),
        label=labels.text(2),
        low=or_none(limits[0]),
        high=or_none(limits[1]),
    )
