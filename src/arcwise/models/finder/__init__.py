"""Find a sound in long recordings from a few examples."""

from arcwise.models.finder._examples import Example, check_counts
from arcwise.models.finder._finder import Finder
from arcwise.models.finder._sections import Section

__all__ = ["Example", "Finder", "Section", "check_counts"]
