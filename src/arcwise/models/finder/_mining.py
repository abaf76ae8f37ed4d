"""Choose, from the first stage's candidates in a lesson, the sounds that teach the second what to reject."""

from typing import NamedTuple

import numpy as np

from arcwise.models.finder._examples import merged
from arcwise.models.finder._lesson import Lesson

MINED = 96  # The unmarked sounds that deceive the first stage most,
MINED_DECOYS = 40
USUAL = 128  # and a fair sample of them all.

# How like the calls an unmarked sound may be and still count against them: if it was probably heard,
# if it may not have been, and if it comes from the very recording that is being searched.
HEARD, UNHEARD, SEARCHED = 1.05, 0.85, 0.5


class Mined(NamedTuple):
    """Spans in a lesson's frames, each ``(2, n)``."""

    spans: np.ndarray  # The calls, the counter-examples, and then the unmarked sounds,
    limits: np.ndarray  # with a `Rescorer`'s limit for each of those.
    usual: np.ndarray
    clutter: float  # The first stage's mean score for the few real sounds that deceive it most.


def mine(lesson: Lesson, candidates: np.ndarray) -> Mined:
    """``candidates`` holds starts, ends and scores, in time order."""
    starts, ends, scores = candidates
    lengths = np.diff(lesson.spans, axis=0)[0]
    # A counter-example much longer than a call says that none of the sounds within it is one.
    broad = lengths > 2 * lengths[: lesson.n_positive].max()
    free = np.flatnonzero(_covered(lesson.spans[:, ~broad], starts, ends) < 0.3)
    is_real = starts < lesson.levels.shape[1]
    order = free[np.argsort(-scores[free], kind="stable")]
    mined = np.r_[order[is_real[order]][: MINED + lesson.n_positive], order[~is_real[order]][:MINED_DECOYS]]
    limits = np.where(lesson.passed_over(starts[mined]), HEARD, SEARCHED if lesson.bare else UNHEARD)
    limits[_covered(lesson.spans[:, broad], starts[mined], ends[mined]) > 0.7] = np.inf
    not_calls = is_real & (_covered(lesson.spans[:, : lesson.n_positive], starts, ends) < 0.3)
    clutter = np.sort(scores[not_calls])[-5:].sum() / 5
    usual = np.r_[free[is_real[free]], len(starts) - 1]
    usual = usual[:: -(-len(usual) // USUAL)]
    return Mined(
        np.c_[lesson.spans[:, ~broad], candidates[:2, mined]], limits, candidates[:2, usual], clutter
    )


def _covered(marks: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """The share of each span that lies within any of the marks."""
    edges = np.ravel(merged(zip(*marks)) or [(0, 0)])
    marked_by = np.cumsum(np.diff(edges, prepend=0) * (np.arange(len(edges)) % 2))
    return (np.interp(ends, edges, marked_by) - np.interp(starts, edges, marked_by)) / (ends - starts)
