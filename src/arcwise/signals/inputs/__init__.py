"""Turn INPUT, EXAMPLES and RECORDING arguments into named items that are read only when wanted.

A file that cannot be read becomes an entry that holds its error, so that it never costs the rest.
"""

from arcwise.signals.inputs._entry import Entry, load_entries
from arcwise.signals.inputs._examples import list_examples
from arcwise.signals.inputs._listing import (
    NUMBER_SUFFIXES,
    TABLE_SUFFIXES,
    holds_marks,
    list_inputs,
    list_recordings,
)
from arcwise.signals.inputs._signals import KINDS

__all__ = [
    "KINDS",
    "NUMBER_SUFFIXES",
    "TABLE_SUFFIXES",
    "Entry",
    "holds_marks",
    "list_examples",
    "list_inputs",
    "list_recordings",
    "load_entries",
]
