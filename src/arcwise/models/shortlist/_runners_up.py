"""Candidates that lost to a far longer one. A finder that has learnt more may find calls among them."""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit

from arcwise.detection.sections import Section
from arcwise.detection.spans import covered
from arcwise.models.finder._search import Hit

_FAR_LONGER = 1.5  # Than the longest call.
_HIDDEN = 0.5  # The share of a runner-up that lies under a long hit.


def runners_up(hits: Sequence[Hit], section: Section) -> list[Hit]:
    """Under the hits of one detector's pass over one channel. They are scored as if those were not there."""
    (detector, _, found, first), recording = (heard := hits[0].heard), section.recording
    view = detector.plan.view
    spans = recording.offset + (first + found.spans * view.resolution.step(recording.rate)) / recording.rate
    is_long = np.diff(spans)[:, 0] > _FAR_LONGER * view.longest
    winners = spans[[hit.row for hit in hits if is_long[hit.row]]]
    hidden = np.flatnonzero(~is_long & (covered(spans, winners) > _HIDDEN))
    best, log_odds = detector.judge(found.take(hidden))
    rows, scores = hidden[best], expit(log_odds).round(6)
    return [
        Hit(max(start, recording.offset), end, score, 0, row, heard)
        for (start, end), score, row in zip(spans[rows], scores, rows)
    ]
