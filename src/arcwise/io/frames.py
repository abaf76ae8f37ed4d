"""Results as pandas DataFrames."""

from typing import Any

from arcwise.errors import needing_extra
from arcwise.io.tables import event_columns, extra_columns, renamed_beside
from arcwise.signals.event import Event

_NUMBERS = "start_s", "end_s", "low_hz", "high_hz", "score"


def to_frame(result: Any) -> Any:
    """Any result as a pandas DataFrame. One of events is accepted wherever events are.

    Parameters
    ----------
    result : events, rows, or any result that has a ``columns`` method
        Events get the columns of a CSV table.
    """
    with needing_extra("pandas", "to_frame"):
        import pandas

    if callable(getattr(result, "columns", None)):
        return pandas.DataFrame(result.columns())
    result = list(result)
    if not all(isinstance(row, Event) for row in result):
        return pandas.DataFrame(result)
    columns = event_columns(result)
    columns |= renamed_beside(columns, extra_columns([event.extra for event in result]))
    return pandas.DataFrame(columns).astype(dict.fromkeys(_NUMBERS, float) | {"channel": "Int64"})
