"""The one reader under every text table, however a person or a spreadsheet saved it."""

from arcwise.signals.sheets._layout import parse_sheet, read_sheet
from arcwise.signals.sheets._numbers import is_number
from arcwise.signals.sheets._sheet import Sheet
from arcwise.signals.sheets._text import read_text

__all__ = ["Sheet", "is_number", "parse_sheet", "read_sheet", "read_text"]
