"""Annotation tables: Raven, Audacity, warbleR, DCASE, Praat TextGrid and plain CSV."""

from arcwise.signals.tables._read import read_table
from arcwise.signals.tables._write import FORMATS, format_for, write_table

__all__ = ["FORMATS", "format_for", "read_table", "write_table"]
