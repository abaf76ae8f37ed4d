"""Candidates that a search keeps, so that a later finder can score them again without their recordings."""

from arcwise.models.shortlist._keeping import Limits, Shortlist, with_snippets
from arcwise.models.shortlist._rescoring import rescored
from arcwise.models.shortlist._snippets import Snippet, as_example

__all__ = ["Limits", "Shortlist", "Snippet", "as_example", "rescored", "with_snippets"]
