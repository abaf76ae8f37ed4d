"""The one reader under every text table, however a person or a spreadsheet saved it."""

from arcwise.io.sheets._layout import frame_sheet, is_frame, parse_sheet, read_sheet
from arcwise.io.sheets._names import ROLE_OF, ROLES, SECONDS, split_name
from arcwise.io.sheets._numbers import is_number
from arcwise.io.sheets._sheet import Sheet
from arcwise.io.sheets._text import read_text, read_text_in_parts

__all__ = [
    "ROLES",
    "ROLE_OF",
    "SECONDS",
    "Sheet",
    "frame_sheet",
    "is_frame",
    "is_number",
    "parse_sheet",
    "read_sheet",
    "read_text",
    "read_text_in_parts",
    "split_name",
]
