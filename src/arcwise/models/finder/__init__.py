"""Find a sound in long recordings from a few examples."""

from arcwise.detection.sections import Section
from arcwise.models.finder._examples import Example
from arcwise.models.finder._finder import Finder
from arcwise.models.finder._reading import as_entry

__all__ = ["Example", "Finder", "Section", "as_entry"]
