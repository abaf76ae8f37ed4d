"""Mark every sound in a recording, with no examples."""

from arcwise.models.segmenter._candidates import EVIDENCE
from arcwise.models.segmenter._correction import Correction
from arcwise.models.segmenter._segmenter import Segmenter, as_events, segment, starting_in
from arcwise.models.segmenter._selection import units_among

__all__ = [
    "EVIDENCE",
    "Correction",
    "Segmenter",
    "as_events",
    "segment",
    "starting_in",
    "units_among",
]
