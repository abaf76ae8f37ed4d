"""From marks and the sound around them to examples that hold all that a detector needs.

The surroundings may be minutes long, and hold anyone's voice. What is kept of them is the coarse levels of
some snippets, each about as long as a call, in no order: those most like the calls (hard-negative mining),
and a sample of the rest. Around each there is only how loud it was.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from scipy.ndimage import uniform_filter1d

from arcwise.compute.sampling import evenly
from arcwise.compute.threads import thread_map
from arcwise.detection.foreground import Foreground
from arcwise.detection.spans import covered, merged, non_max_suppression
from arcwise.models.finder._band import box_of, occupied
from arcwise.models.finder._encoder import scene_classes
from arcwise.models.finder._examples import Example, Excerpt, canonical, with_context
from arcwise.models.finder._layout import laid_out
from arcwise.models.finder._marks import Mark, surroundings
from arcwise.models.finder._plan import Plan, Resolutions, call_types
from arcwise.models.finder._propose import Proposer, band_weights, envelope_of
from arcwise.models.finder._settings import HARD_NEGATIVES, MOST_CALLS, NEAR, TYPICAL_NEGATIVES
from arcwise.views.encoder import Encoder
from arcwise.views.power import band_powers


class _Stretch(NamedTuple):
    """The levels around some marks, and their spans in its frames."""

    levels: np.ndarray
    spans: dict[Mark, tuple[float, float]]


def taught(
    marks: Sequence[Mark], encoder: Encoder | None, n_jobs: int | None, earlier: Resolutions
) -> tuple[list[Example], list[Plan]]:
    """The marks' examples, with what they need of the sound around them, and a plan for each detector."""
    mark_of, groups = _with_bands(marks)
    plans = [Plan.of(group, list(mark_of), earlier=earlier.get(group[0].label, ())) for group in groups]

    def cut(plan: Plan) -> dict[Mark, tuple[Excerpt, list[Excerpt]]]:
        calls, denied = ([mark_of[each] for each in own] for own in (plan.calls, plan.denied))
        kin = [mark_of[call] for group in groups for call in group if call.label == plan.label]
        return _excerpts(plan.view, calls, denied, kin)

    kept: dict[Mark, dict[str, Any]] = defaultdict(lambda: {"excerpts": (), "unmarked": ()})
    ordered = sorted(plans, key=lambda plan: canonical(plan.calls[0]))
    for plan, found in zip(ordered, thread_map(cut, ordered, n_jobs)):
        for mark, (excerpt, unmarked) in found.items():
            kept[mark]["excerpts"] += (excerpt,)
            kept[mark]["unmarked"] += tuple(unmarked)
        listened = [mark_of[each] for each in evenly(plan.calls, MOST_CALLS)]
        for mark, classes in scene_classes(encoder, listened).items():
            kept[mark]["scene_classes"] = classes
    new = {old: replace(old, **kept[mark]) if mark in kept else old for old, mark in mark_of.items()}
    plans = [
        replace(plan, calls=[new[each] for each in plan.calls], denied=[new[each] for each in plan.denied])
        for plan in plans
    ]
    # Only now, so that the examples are interpolated just as the levels that were kept will be.
    return list(new.values()), [plan.refined() for plan in plans]


def _with_bands(marks: Sequence[Mark]) -> tuple[dict[Example, Mark], list[list[Example]]]:
    """The marks and the types of call, with each new call that has no box given the band of its type."""
    mark_of, new = {mark.example: mark for mark in marks}, dict[Example, Example]()
    for group in (groups := call_types(list(mark_of))):
        if bare := [call for call in group if not (box_of(call) or call.occupied)]:
            band = occupied([mark_of[call] for call in bare])
            new |= {call: replace(call, occupied=band) for call in bare}
    marks = [replace(mark, example=new.get(mark.example, mark.example)) for mark in marks]
    return {mark.example: mark for mark in marks}, [[new.get(call, call) for call in own] for own in groups]


def _excerpts(
    view: Foreground, calls: Sequence[Mark], denied: Sequence[Mark], kin: Sequence[Mark]
) -> dict[Mark, tuple[Excerpt, list[Excerpt]]]:
    """For each call and counter-example that has a scene: itself, and its share of unmarked sounds.

    ``kin`` are all the calls of the label, of whatever type.
    """
    side, own = surroundings(view.length, len(calls)), {*calls, *denied}
    sides = dict.fromkeys([*kin, *denied], 0.0) | {call: side for call in calls if call.example.is_drawn}
    stretches = list(_stretches(view, {mark: side for mark, side in sides.items() if mark.scene}, own))
    cuts = {
        m: with_context(view, each.levels, *span)
        for each in stretches
        for m, span in each.spans.items()
        if m in own
    }
    shown = [cuts.get(m) or m.example.excerpt_at(view.resolution) for m in evenly(calls, MOST_CALLS)]
    weights = band_weights(each.levels[:, int(each.start) : int(each.end) + 1] for each in shown)
    found: dict[Mark, tuple[Excerpt, list[Excerpt]]] = {
        mark: (_kept(view, cuts[mark], weights), []) for mark in denied if mark in cuts
    }
    found |= {mark: (_kept(view, cuts[mark]), []) for mark in calls if mark in cuts}
    drawn = {mark for mark in calls if sides[mark] and not mark.is_clip}
    for owner, sound in _passed_over(view, shown, stretches, drawn):
        found[owner][1].append(_kept(view, sound, weights))
    return found


def _passed_over(
    view: Foreground, calls: Sequence[Excerpt], stretches: Sequence[_Stretch], drawn: set[Mark]
) -> list[tuple[Mark, Excerpt]]:
    """Sounds that come before a mark, and so were probably heard and left unmarked; each with that mark."""
    heard = []
    for stretch in stretches:
        if ends := {mark: end for mark, (_, end) in stretch.spans.items() if mark in drawn}:
            last = max(ends, key=ends.__getitem__)
            heard.append(
                (stretch, last, Excerpt(stretch.levels[:, : int(ends[last]) + 1], view.resolution, 0, 0))
            )
    if not heard:
        return []
    layout, rows = laid_out([*calls, *(whole for _, _, whole in heard)], view.call), []
    found = Proposer(layout.levels, layout.spans[: len(calls)], view.call)(layout.levels)
    is_best = non_max_suppression(found.spans, scores := found.warps.sum(axis=1))
    for (stretch, owner, whole), offset in zip(heard, layout.spans[len(calls) :, 0]):
        spans, marked = found.spans - offset, np.array(list(stretch.spans.values()))
        is_free = is_best & (spans[:, 0] >= 0) & (spans[:, 1] < whole.levels.shape[1])
        is_free[is_free] = covered(spans[is_free], marked) < 0.3
        rows += [(score, owner, stretch.levels, span) for score, span in zip(scores[is_free], spans[is_free])]
    rows.sort(key=lambda row: -row[0])
    hard = HARD_NEGATIVES + len(calls)
    chosen = rows[:hard] + evenly(rows[hard:], TYPICAL_NEGATIVES)
    return [(owner, with_context(view, levels, *span)) for _, owner, levels, span in chosen]


def _stretches(view: Foreground, sides: dict[Mark, float], wanted: set[Mark]) -> Iterator[_Stretch]:
    """Each wanted mark has so many seconds before it, and on both sides enough to show its background."""
    scenes, least = defaultdict(list), view.reach * view.resolution.hop
    for mark in sides:
        scenes[mark.scene].append(mark)
    for scene, marks in scenes.items():
        assert scene is not None
        step = view.resolution.step(scene.rate)
        around = ((max(m.start - max(sides[m], least), 0), m.end + least) for m in marks if m in wanted)
        for start, end in merged(around):
            first = round(start * scene.rate)
            samples = scene.samples[first : round(end * scene.rate)]
            (heard,) = band_powers(samples, scene.rate, [view.resolution]).values()
            spans = {
                mark: ((mark.start * scene.rate - first) / step, (mark.end * scene.rate - first) / step)
                for mark in marks
                if start < mark.end and mark.start < end
            }
            yield _Stretch(view.levels(*heard), spans)


def _kept(view: Foreground, excerpt: Excerpt, weights: np.ndarray | None = None) -> Excerpt:
    """With its context blurred in time past recognising words; and given weights, only its envelope left."""
    levels, near = excerpt.levels, round(NEAR * view.call) + 1
    context = uniform_filter1d(levels, view.call // 3 | 1)
    frames = np.arange(levels.shape[1])
    is_near = (excerpt.start - near <= frames) & (frames <= excerpt.end + near)
    kept = np.where(is_near, levels, context if weights is None else envelope_of(context, weights))
    return replace(excerpt, levels=kept.astype(np.float16))
