"""From marks and the sound around them to examples that hold all that a detector needs.

The surroundings may be minutes long, and hold anyone's voice. What is kept of them is the coarse levels of
some snippets, each about as long as a call, in no order: those most like the calls (hard-negative mining),
and a sample of the rest.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from scipy.ndimage import uniform_filter1d

from arcwise.compute.sampling import evenly
from arcwise.detection.foreground import Foreground
from arcwise.detection.spans import covered, merged
from arcwise.models.finder._examples import Excerpt
from arcwise.models.finder._marks import Mark, surroundings
from arcwise.models.finder._settings import CONTEXT, HARD_NEGATIVES, TYPICAL_NEGATIVES
from arcwise.models.finder._templates import Templates
from arcwise.models.finder._training_set import TrainingSet
from arcwise.views.power import band_powers

_NEAR = 0.6  # Calls' lengths on each side of a sound that keep their detail.


def excerpts(
    view: Foreground, calls: Sequence[Mark], others: Sequence[Mark]
) -> dict[Mark, tuple[Excerpt, list[Excerpt]]]:
    """For each call and counter-example that has a scene: itself, and its share of unmarked sounds."""
    side = surroundings(view.length, len(calls))
    sides = dict.fromkeys(others, 0.0) | dict.fromkeys(calls, side)
    stretches = list(_stretches(view, {mark: side for mark, side in sides.items() if mark.scene is not None}))
    found: dict[Mark, tuple[Excerpt, list[Excerpt]]] = {
        mark: (_cut(view, whole, *span, CONTEXT * bool(sides[mark])), [])
        for whole, spans in stretches
        for mark, span in spans.items()
    }
    searched = [
        (whole, spans) for whole, spans in stretches if any(sides[m] and not m.is_clip for m in spans)
    ]
    if not searched:
        return found
    own = [found[mark][0] if mark in found else mark.example.excerpt_at(view.resolution) for mark in calls]
    joined = TrainingSet.of(view, own, [], [Excerpt(whole, view.resolution, 0, 0) for whole, _ in searched])
    templates = Templates(joined.levels, joined.calls, view.call)
    proposed, _ = templates.propose(templates.frames)
    rows = []
    for (whole, spans), offset in zip(searched, joined.firsts[len(own) :]):
        starts, ends, scores = proposed[0] - offset, proposed[1] - offset, proposed[2] + proposed[3]
        marked = np.array(list(spans.values())).T
        is_free = (starts >= 0) & (ends < whole.shape[1]) & (covered(np.c_[starts, ends], marked.T) < 0.3)
        owner = next(mark for mark in spans if sides[mark])
        # A hit or an automatic cut says nothing of the sounds before it.
        drawn = [
            end for m, (_, end) in spans.items() if m.example.event is None or m.example.event.score is None
        ]
        rows += [
            (*row, whole, owner, max(drawn, default=0))
            for row in zip(scores[is_free], starts[is_free], ends[is_free])
        ]
    rows.sort(key=lambda row: -row[0])
    for _, start, end, whole, owner, last in rows[:HARD_NEGATIVES] + evenly(
        rows[HARD_NEGATIVES:], TYPICAL_NEGATIVES
    ):
        found[owner][1].append(replace(_cut(view, whole, start, end, 0), was_heard=bool(start < last)))
    return found


def _stretches(
    view: Foreground, sides: dict[Mark, float]
) -> Iterator[tuple[np.ndarray, dict[Mark, tuple[float, float]]]]:
    """The levels of each stretch of sound around some marks, and their spans in its frames."""
    scenes, least = defaultdict(list), view.reach * view.resolution.hop
    for mark in sides:
        scenes[mark.scene].append(mark)
    for scene, marks in scenes.items():
        assert scene is not None
        wanted = ((max(m.start - max(sides[m], least), 0), m.end + max(sides[m], least)) for m in marks)
        step = view.resolution.step(scene.rate)
        for start, end in merged(wanted):
            first = round(start * scene.rate)
            samples = scene.samples[first : round(end * scene.rate)]
            (heard,) = band_powers(samples, scene.rate, [view.resolution]).values()
            inside = (mark for mark in marks if start <= mark.start < end)
            yield (
                view.levels(*heard),
                {
                    m: ((m.start * scene.rate - first) / step, (m.end * scene.rate - first) / step)
                    for m in inside
                },
            )


def _cut(view: Foreground, levels: np.ndarray, start: float, end: float, context: int) -> Excerpt:
    """A span with ``context`` calls' lengths on each side, blurred in time past recognising words."""
    near = round(_NEAR * view.call) + 1
    first = max(int(start) - max(context * view.call + 2, near), 0)
    cut = levels[:, first : int(end) + max(context * view.call + 2, near) + 1]
    is_near = np.abs(np.arange(cut.shape[1]) + first - (start + end) / 2) <= (end - start) / 2 + near
    kept = np.where(is_near, cut, uniform_filter1d(cut, view.call // 3 | 1)) if context else cut
    return Excerpt(kept.astype(np.float16), view.resolution, float(start - first), float(end - first))
