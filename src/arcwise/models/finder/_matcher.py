"""From foreground levels to scored candidates, through both stages."""

from typing import NamedTuple

import numpy as np

from arcwise.models.finder._calibration import Evidence
from arcwise.models.finder._context import Context
from arcwise.models.finder._lesson import Lesson
from arcwise.models.finder._proposer import cut_templates, propose
from arcwise.models.finder._rescorer import Gallery, Portraits, Rescorer
from arcwise.views.patches import outlines, patches, scaled, textures
from arcwise.views.whitening import Whitening, with_changes

WEIGHTS = (0.57, 0.34, 0.09)  # Of the warped detail, the outline and the texture.
PROMISING = 0.03  # The first stage's score under which a candidate is not worth the second.
MINED = 96  # The unmarked sounds that deceive the first stage most, and so teach the second,
MINED_DECOYS = 32
USUAL = 128  # and a fair sample of them.
# How like the calls an unmarked sound may be and still count against them, if it was probably heard,
# if it may not have been, and if it comes from the very recording that is being searched.
HEARD, UNHEARD, SEARCHED = 1.05, 0.85, 0.65


class Candidates(NamedTuple):
    """Spans in frames, the example nearest to each, and the evidence that it is a call."""

    starts: np.ndarray
    ends: np.ndarray
    nearest: np.ndarray
    evidence: Evidence


class _Seen(NamedTuple):
    """Whitened frames laid out for a sweep, the same as rows, and the levels as rows."""

    scene: np.ndarray
    frames: np.ndarray
    levels: np.ndarray


class Matcher:
    """Learns a whitening, templates, a rescorer and a context from a lesson."""

    def __init__(self, lesson: Lesson) -> None:
        self._call, self._size = lesson.call, int(np.clip(0.7 * lesson.call, 16, 40))
        calls, real = lesson.spans[:, : lesson.n_positive], lesson.levels.shape[1]
        levels = np.hstack([lesson.levels, lesson.decoys])
        scene = with_changes(levels)
        in_calls = np.concatenate([np.arange(int(start), int(end) + 1) for start, end in calls.T])
        self._whitening = Whitening.learn(scene, real, in_calls)
        seen = self._see(scene, levels.shape)
        details = [self._details(seen, *calls)]
        self._templates = cut_templates(seen.frames, calls, Gallery(details).likeness(details))

        starts, ends, scores = propose(self._templates, seen.scene, len(seen.frames), self._call)
        shares = np.minimum(ends[:, None], lesson.spans[1]) - np.maximum(starts[:, None], lesson.spans[0])
        shares /= (ends - starts)[:, None]
        # A counter-example much longer than a call says that none of the sounds within it is one.
        broad = np.diff(lesson.spans, axis=0)[0] > 2 * np.diff(calls, axis=0).max()
        order = np.argsort(-scores, kind="stable")
        order = order[(shares[order][:, ~broad] < 0.3).all(axis=1)]
        usual = np.r_[np.sort(order[starts[order] < real]), len(starts) - 1]
        usual = usual[:: -(-len(usual) // USUAL)]
        usual = np.array([starts[usual], ends[usual]])
        self._usual = [np.median(view(seen.levels, *usual), axis=0) for view in (outlines, textures)]
        self._context = Context(seen.frames, calls, usual, self._call)

        mined = np.r_[order[starts[order] < real][:MINED], order[starts[order] >= real][:MINED_DECOYS]]
        limits = np.where(lesson.passed_over(starts[mined]), HEARD, SEARCHED if lesson.bare else UNHEARD)
        limits[(shares[mined][:, broad] > 0.7).any(axis=1)] = np.inf
        self.taught = np.c_[lesson.spans[:, ~broad], [starts[mined], ends[mined]]]
        self.limits = limits
        self._rescorer = Rescorer(self._portraits(seen, *self.taught), lesson.n_positive, limits)

    def __call__(self, levels: np.ndarray) -> Candidates:
        seen = self._see(with_changes(levels), levels.shape)
        found = propose(self._templates, seen.scene, len(seen.frames), self._call)
        sounding = np.r_[0, np.cumsum(levels.max(axis=0) > 0)]
        first, last = sounding[(found[:2] + np.c_[0:2]).clip(0, len(seen.frames)).astype(int)]
        starts, ends, warped = found[:, (found[2] > PROMISING) & (last > first)]
        rescored, alike = self._rescorer(self._portraits(seen, starts, ends))
        context = self._context(seen.frames, starts, ends)
        kinship, level = self._rescorer.kinship, self._rescorer.level
        evidence = Evidence(rescored, warped, context, kinship, level, alike.shape[1])
        return Candidates(starts, ends, alike.argmax(axis=1), evidence)

    def _see(self, scene: np.ndarray, shape: tuple[int, ...]) -> _Seen:
        (bands, count), whitened = shape, self._whitening(scene)
        return _Seen(
            whitened, *(np.ascontiguousarray(each[:, :count].T) for each in (whitened, scene[:bands]))
        )

    def _details(self, seen: _Seen, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        return scaled(patches(seen.frames, starts - 1, ends + 1, self._size), WEIGHTS[0])

    def _portraits(self, seen: _Seen, starts: np.ndarray, ends: np.ndarray) -> Portraits:
        coarse = zip((outlines, textures), self._usual, WEIGHTS[1:])
        return [
            self._details(seen, starts, ends),
            *(scaled(view(seen.levels, starts, ends) - usual, weight) for view, usual, weight in coarse),
        ]
