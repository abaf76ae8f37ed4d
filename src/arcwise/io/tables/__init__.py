"""Tables of events, as other programs write them and as arcwise does."""

from arcwise.io.tables._extra import Columns, extra_columns, extra_rows, renamed_beside
from arcwise.io.tables._locate import Locator
from arcwise.io.tables._paths import written_paths
from arcwise.io.tables._read import is_textgrid, read_parts, read_table, sheet_events, textgrid_events
from arcwise.io.tables._roles import (
    has_spans,
    labels_of,
    listing_whole_files,
    settled,
    with_header,
    with_labels,
)
from arcwise.io.tables._verdicts import verdicts, with_verdicts
from arcwise.io.tables._write import FORMATS, event_columns, format_for, write_table

__all__ = [
    "FORMATS",
    "Columns",
    "Locator",
    "event_columns",
    "extra_columns",
    "extra_rows",
    "format_for",
    "has_spans",
    "is_textgrid",
    "labels_of",
    "listing_whole_files",
    "read_parts",
    "read_table",
    "renamed_beside",
    "settled",
    "sheet_events",
    "textgrid_events",
    "verdicts",
    "with_header",
    "with_labels",
    "with_verdicts",
    "write_table",
    "written_paths",
]
