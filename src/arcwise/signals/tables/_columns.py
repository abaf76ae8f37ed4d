"""Tables with a header. Raven, warbleR, DCASE and plain CSV differ only in which columns they have."""

import re
from collections.abc import Iterable
from datetime import datetime
from typing import Any

import numpy as np

from arcwise.errors import InputError
from arcwise.signals.event import VERDICTS, Event
from arcwise.signals.sheets import Sheet
from arcwise.signals.sheets._names import ROLE_OF
from arcwise.signals.tables._locate import Locator

_IN_KILOHERTZ = ("bottomfreq", "topfreq")  # warbleR's columns.
_NOT_A_LABEL = re.compile(r"note|comment|remark|date|time|file|path|^$")


def has_spans(sheet: Sheet) -> bool:
    return bool(sheet.columns("start") and (sheet.columns("end") or sheet.columns("duration")))


def headed_events(sheet: Sheet, locator: Locator) -> list[Event]:
    if not has_spans(sheet):
        raise InputError(
            f"{sheet.path}: needs columns for start and end, such as start_s and end_s, "
            f"but has {', '.join(sheet.header)[:120]!r}"
        )
    sheet = _one_view(sheet)
    written = written_paths(sheet)
    start, end = _spans(sheet, written)
    low, high = _band(sheet)
    score = sheet.find("score")
    columns: dict[str, list] = {
        "path": locator.paths(written),
        "start": start.tolist(),
        "end": end.tolist(),
        "low": or_none(low),
        "high": or_none(high),
        "channel": channels(sheet),
        "example": [name or None for name in sheet.text(sheet.find("example"))],
        "clock": [_clock(text) if text else None for text in sheet.text(sheet.find("clock"))],
    }
    if score is not None and sheet.is_numeric(score):
        columns["score"] = or_none(sheet.numbers(score, optional=True))
    marks = _labels_and_verdicts(sheet)
    rows = [row for row, _, _ in marks]
    return make_events(
        map(sheet.where, rows),
        label=[label for _, label, _ in marks],
        verdict=[verdict for _, _, verdict in marks],
        **{name: [values[row] for row in rows] for name, values in columns.items()},
    )


def make_events(origins: Iterable[str], **columns: Iterable[Any]) -> list[Event]:
    """One event for each origin, which a bad row's message starts with."""
    events = []
    for origin, *values in zip(origins, *columns.values()):
        fields = dict(zip(columns, values))
        if fields["label"] in VERDICTS and not fields.get("verdict"):
            fields["verdict"] = fields["label"]
        try:
            events.append(Event(**fields, origin=origin))
        except InputError as error:
            raise InputError(f"{origin}: {error}") from None
    return events


def or_none(values: np.ndarray) -> list[float | None]:
    return np.where(np.isnan(values), np.array(None), values).tolist()


def written_paths(sheet: Sheet) -> list[str]:
    """Each row's file as the table gives it; all empty if it names none."""
    written = sheet.text(sheet.find("path"))
    if any(written) and not all(written):
        raise InputError(f"{sheet.where(written.index(''))}: names no file, though other rows do")
    return written


def channels(sheet: Sheet) -> list[int | None]:
    column = sheet.find("channel")
    if column is None:
        return [None] * len(sheet)
    numbers = sheet.numbers(column, optional=True)
    for row in np.flatnonzero((numbers % 1 > 0) | (numbers < 1)).tolist():
        raise InputError(f"{sheet.where(row)}: channels are counted from 1, so none is {numbers[row]:g}")
    is_mixed = [text.casefold() == "yes" for text in sheet.text(sheet.find("mixed"))]
    return [None if mixed or not number else int(number) for number, mixed in zip(or_none(numbers), is_mixed)]


def _one_view(sheet: Sheet) -> Sheet:
    """Raven lists a selection once for each view. Only a spectrogram's row has its true frequencies."""
    if sheet.find("view") is None or sheet.find("selection") is None:
        return sheet
    keys = zip(*(sheet.text(sheet.find(role)) for role in ("selection", "channel", "path", "start")))
    kept: dict[tuple[str, ...], int] = {}
    is_spectrogram = [view.casefold().startswith("spectrogram") for view in sheet.text(sheet.find("view"))]
    labels = sheet.text(sheet.find("label"))
    for row, key in enumerate(keys):
        first = kept.setdefault(key, row)
        if labels[row] and labels[first] and labels[row] != labels[first]:
            kept[*key, labels[row]] = row  # From two tables joined, each numbered from 1.
        elif is_spectrogram[row] > is_spectrogram[first]:
            kept[key] = row
    return sheet.take(np.array(list(kept.values()), int))


def _spans(sheet: Sheet, written: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """Seconds within each row's own file."""
    start = sheet.seconds(sheet.columns("start")[0])
    last, offset = sheet.find("end"), sheet.find("file offset")
    end = start + sheet.seconds(sheet.columns("duration")[0]) if last is None else sheet.seconds(last)
    if offset is None:
        if {"beginfile", "beginpath"} & set(sheet.names) and len(set(written)) > 1:
            raise InputError(
                f"{sheet.path}: its times run across several files, but it has no File Offset (s) column: "
                "add that measurement in Raven"
            )
        return start, end
    within = sheet.seconds(offset)
    # Raven rounds offsets to 0.1 ms, so in a sequence's first file its begin times are the more exact.
    is_first_file = np.abs(start - within) < 1e-4
    return np.where(is_first_file, start, within), np.where(is_first_file, end, within + (end - start))


def _band(sheet: Sheet) -> tuple[np.ndarray, np.ndarray]:
    low, high = (
        np.full(len(sheet), np.nan)
        if column is None
        else sheet.hertz(column, "khz" if sheet.names[column] in _IN_KILOHERTZ else "hz")
        for column in (sheet.find("low"), sheet.find("high"))
    )
    unset = (low == 0) & (high == 0)
    return np.where(unset, np.nan, low), np.where(unset, np.nan, high)


def _labels_and_verdicts(sheet: Sheet) -> list[tuple[int, str, str | None]]:
    """(row, label, verdict). A DCASE row counts once for each class that it marks POS, and at least once."""
    label, verdict = sheet.find("label"), sheet.find("verdict")
    others = [column for column, name in enumerate(sheet.names) if name not in ROLE_OF]
    classes = [column for column in others if _holds_verdicts(sheet, column)]
    if label is None and verdict is None and classes:
        names = [sheet.header[column] for column in classes]
        marks: list[tuple[int, str, str | None]] = []
        for row, said in enumerate(zip(*(_verdicts(sheet, column) for column in classes))):
            overall = "NEG" if set(said) == {"NEG"} else "UNK"
            present = [(row, name, "POS") for name, each in zip(names, said) if each == "POS"]
            marks += present or [(row, names[0] if len(names) == 1 else overall, overall)]
        return marks
    if label is None and sheet.find("view") is not None:  # In Raven, users name the label's column.
        free = (column for column in others if not _NOT_A_LABEL.search(sheet.names[column]))
        label = next(
            (column for column in free if not sheet.unit(column) and not sheet.is_numeric(column)), None
        )
    if verdict is None and len(classes) == 1:
        verdict = classes[0]
    return list(zip(range(len(sheet)), sheet.text(label), _verdicts(sheet, verdict)))


def _holds_verdicts(sheet: Sheet, column: int) -> bool:
    sample = [cell.upper() for cell in sheet.cells[:50, column].tolist() if cell]
    return 0 < len(sample) <= 2 * sum(cell in VERDICTS for cell in sample)


def _verdicts(sheet: Sheet, column: int | None) -> list[str | None]:
    said = [text.upper() or None for text in sheet.text(column)]
    for row, verdict in enumerate(said):
        if verdict and verdict not in VERDICTS:
            raise InputError(f"{sheet.where(row)}: a verdict is POS, NEG or UNK, not {verdict[:40]!r}")
    return said


def _clock(text: str) -> datetime | None:
    """None where a spreadsheet has rewritten the date in its own order: no result depends on it."""
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        return None
