"""Which columns of a table of numbers are the signal, and which rows belong to each item."""

from datetime import datetime

import numpy as np

from arcwise.io.sheets import Sheet


def value_columns(sheet: Sheet) -> list[int]:
    """The columns of numbers that are not there to name or order the rows."""
    taken = {
        column for role in ("id", "label", "weak label", "group", "time") for column in sheet.columns(role)
    }
    # A nameless first column among named ones is the index that pandas and R write.
    index = [0] if any(sheet.header) and not sheet.header[0] else []
    taken.update(c for c in index + sheet.columns("step") + sheet.columns("channel") if _counts(sheet, c))
    return [column for column in range(len(sheet.header)) if column not in taken and sheet.is_numeric(column)]


def label_column(sheet: Sheet) -> int | None:
    return sheet.find("label" if sheet.columns("label") else "weak label")


def id_column(sheet: Sheet) -> int | None:
    """The column that tells items apart. A logger's ``time, channel, value`` has an item for each channel."""
    channel = sheet.find("channel")
    return sheet.find("id") if channel in (None, *value_columns(sheet)) or sheet.columns("id") else channel


def item_rows(sheet: Sheet) -> list[np.ndarray]:
    """Each item's rows, in step order: those that share an id, label and group, or without ids, each run."""
    id_ = id_column(sheet)
    naming = [column for column in (label_column(sheet), sheet.find("group")) if column is not None]
    if id_ is not None and not naming and len(set(sheet.text(id_))) == len(sheet):
        id_ = None  # It only numbers the rows.
    columns = naming if id_ is None else [id_, *naming]
    keys = np.array([sheet.cells[column] for column in columns], object).reshape(-1, len(sheet)).T
    # An id or label may be written on an item's first row alone.
    changes = keys[1:] != keys[:-1]
    starts = np.flatnonzero((changes & (keys[1:] != "")).any(axis=1)) + 1
    step = sheet.find("step")
    order = None if step is None or step in value_columns(sheet) else sheet.numbers(step)
    if id_ is None:
        restarts = starts[:0] if order is None else np.flatnonzero(np.diff(order) < 0) + 1
        return np.split(np.arange(len(sheet)), np.union1d(starts, restarts))
    runs: dict[tuple[str, ...], list[np.ndarray]] = {}
    for run in np.split(np.arange(len(sheet)), starts):
        runs.setdefault(tuple(keys[run[0]].tolist()), []).append(run)
    return [_in_order(np.concatenate(each), order) for each in runs.values()]


def elapsed(sheet: Sheet, column: int) -> np.ndarray:
    """Seconds from the first of a column of ISO dates."""
    stamps = np.array([datetime.fromisoformat(cell) for cell in sheet.text(column)])
    return np.array([gap.total_seconds() for gap in stamps - stamps[0]])


def _in_order(rows: np.ndarray, order: np.ndarray | None) -> np.ndarray:
    if order is None:
        return rows
    _, by_step = np.unique(order[rows], return_index=True)
    return rows[by_step] if len(by_step) == len(rows) else rows  # Steps that repeat give no order.


def _counts(sheet: Sheet, column: int) -> bool:
    """A column called sample or channel may number the rows, or hold the signal."""
    head = sheet.cells[column][:50]
    return all(cell.isdigit() for cell in head) and (sheet.names[column] != "sample" or head[0] in ("0", "1"))
