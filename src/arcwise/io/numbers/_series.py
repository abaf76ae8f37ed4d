"""Series in a table: a row for each, or a row for each step and a column for each channel."""

import re
from collections.abc import Callable

import numpy as np

from arcwise.errors import InputError
from arcwise.io.numbers._rows import elapsed, id_column, value_columns
from arcwise.io.sheets import SECONDS, Sheet
from arcwise.signals.series import Series

_NUMBERED = re.compile(r"(\D*)\d+")
_CHANNEL = re.compile(r"ch|chan|channel|lead|sensor|axis|dim|dimension|band|bin")
_FEWEST_STEPS = 4


def has_series_in_rows(sheet: Sheet) -> bool:
    """Whether its columns are numbered steps, as in ``V1,V2,V3``, and nothing orders its rows."""
    ids, columns = sheet.text(id_column(sheet)), _numeric_or_empty(sheet)
    if sheet.columns("time") or sheet.columns("step") or (any(ids) and len(set(ids)) < len(ids)):
        return False
    stems = {(match := _NUMBERED.fullmatch(sheet.names[column])) and match[1] for column in columns}
    stem = stems.pop() if len(stems) == 1 else None
    return len(columns) >= _FEWEST_STEPS and stem is not None and not _CHANNEL.fullmatch(stem)


def series_builder(sheet: Sheet) -> Callable[[np.ndarray, str], Series]:
    """An empty cell is a missing reading."""
    if not (columns := _numeric_or_empty(sheet)):
        raise InputError(f"{sheet.path}: has no column of numbers")
    if is_wide := has_series_in_rows(sheet):  # Sorted as text, V10 would come before V2.
        columns.sort(key=lambda column: int(re.sub(r"\D", "", sheet.names[column])))
    values = np.column_stack([sheet.numbers(column, optional=True) for column in columns])
    if is_wide:
        return lambda rows, name: Series(values[rows[0]], name=name)
    if (column := sheet.find("time")) is not None:
        times = _times(sheet, column)
        return lambda rows, name: Series(values[rows], times[rows], name=name)
    # A date that is the same in all its rows only says when a series was taken.
    dated = [column for column in sheet.named("date datetime day clock") if column not in columns]
    times = _times(sheet, dated[0]) if dated else np.zeros(len(sheet))
    return lambda rows, name: Series(values[rows], times[rows] if np.ptp(times[rows]) else None, name=name)


def _numeric_or_empty(sheet: Sheet) -> list[int]:
    """A step that only later series reach has no number in the first rows, by which a column is judged."""
    columns = value_columns(sheet)
    stems = {match[1] for column in columns if (match := _NUMBERED.fullmatch(sheet.names[column]))}
    numbered = (
        at for at, name in enumerate(sheet.names) if (m := _NUMBERED.fullmatch(name)) and m[1] in stems
    )
    return sorted({*columns, *numbered})


def _times(sheet: Sheet, column: int) -> np.ndarray:
    if sheet.is_numeric(column):  # Any unit will do, so long as every table has the same.
        return sheet.seconds(column) if sheet.unit(column) in SECONDS else sheet.numbers(column)
    try:
        return elapsed(sheet, column)
    except (ValueError, TypeError):
        raise InputError(
            f"{sheet.path}: its {sheet.title(column)} column is neither numbers nor ISO dates"
        ) from None
