"""Candidates that a search keeps, so that a later finder can score them again without their recordings."""

from arcwise.models.shortlist._keeping import Limits, Listed, Shortlist, resolutions_in, shortlisted
from arcwise.models.shortlist._rescoring import Ranked, rescored
from arcwise.models.shortlist._sketches import SKETCH
from arcwise.models.shortlist._snippets import Snippet, as_example

__all__ = [
    "SKETCH",
    "Limits",
    "Listed",
    "Ranked",
    "Shortlist",
    "Snippet",
    "as_example",
    "rescored",
    "resolutions_in",
    "shortlisted",
]
