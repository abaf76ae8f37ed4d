"""Annotation tables: Raven, Audacity, warbleR, DCASE, Praat TextGrid and plain CSV."""

from arcwise.signals.tables._columns import has_spans, written_paths
from arcwise.signals.tables._locate import Locator
from arcwise.signals.tables._read import is_audacity, is_textgrid, read_table, sheet_events, textgrid_events
from arcwise.signals.tables._write import format_for, write_table

__all__ = [
    "Locator",
    "format_for",
    "has_spans",
    "is_audacity",
    "is_textgrid",
    "read_table",
    "sheet_events",
    "textgrid_events",
    "write_table",
    "written_paths",
]
