"""Search snippets as if they were the recordings. New bounds come of it, and not only scores."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from arcwise.compute.threads import chunks, thread_map
from arcwise.models.finder import Detector, Finder
from arcwise.models.finder._examples import Excerpt
from arcwise.models.finder._layout import end_to_end
from arcwise.models.finder._odds import chosen, final_odds, fitted
from arcwise.models.finder._settings import CONTEXT
from arcwise.models.shortlist._keeping import priority_of
from arcwise.models.shortlist._snippets import Snippet, Unpacked, unpacked

# ``odds`` are the log odds that a candidate is the call: in itself, then as a hit with none of its bout's
# vote, with all of it, and with the share that the other snippets give it.
FOUND = np.dtype(
    [("snippet", int), ("span", float, 2), ("band", float, 2), ("odds", float, 4), ("example", object)]
)
_BATCH = 256  # Snippets that are searched at once.
MOST_FRAMES = 3_500_000  # That a round searches, which takes a second or two.


def affordable(detectors: Sequence[Detector], snippets: Sequence[Snippet]) -> list[Snippet]:
    """Long calls have more frames, so fewer are searched. The first by priority are still a fair sample."""
    ranked = sorted(snippets, key=priority_of)
    seconds = np.array([each.end - each.start for each in ranked])
    views = [each.plan.view for each in detectors]
    frames = sum(seconds / view.resolution.hop + 2 * CONTEXT * view.call for view in views)
    return ranked[: max(int((np.cumsum(frames) <= MOST_FRAMES).sum()), 1)]


def found_in(finder: Finder, label: Any, snippets: Sequence[Snippet]) -> np.ndarray:
    """A label's candidates in and beside snippets that are by recording and time. Two may be of one sound."""

    def found(batch: Sequence[int]) -> list[np.ndarray]:
        groups = defaultdict(list)
        for at in batch:
            own = unpacked(snippets[at].cells)
            groups[own.rate, own.excerpt.resolution].append((at, snippets[at], own))
        return [
            _searched(detector, *zip(*group))
            for (rate, _), group in groups.items()
            for detector in finder.detectors_at(rate)
            if detector.plan.label == label
        ]

    batches = thread_map(found, chunks(range(len(snippets)), _BATCH), finder.n_jobs)
    return np.concatenate([np.empty(0, FOUND), *(each for batch in batches for each in batch)])


def _searched(
    detector: Detector, numbers: Sequence[int], snippets: Sequence[Snippet], held: Sequence[Unpacked]
) -> np.ndarray:
    """All of one rate and resolution, which need not be the detector's."""
    view, (first, rate, near, _) = detector.plan.view, held[0]
    old, scale = first.resolution, first.resolution.hop / view.resolution.hop
    levels, spans = end_to_end([each.excerpt for each in held], round(view.call / scale))
    levels = Excerpt(levels, old, 0, 0).at(view.resolution).levels
    searched, side = np.zeros(levels.shape[1], bool), (near + 1) * scale + 2  # The rest are blurred.
    for start, end in spans * scale:
        searched[max(int(start - side), 0) : int(end + side) + 1] = True
    found = detector.candidates(levels, searched)
    frames = found.spans / scale
    owners = (np.searchsorted(spans[:, 0] - near - 1, frames[:, 0]) - 1).clip(0)
    is_detailed = (spans[owners, 0] - near - 1 < frames[:, 0]) & (frames[:, 1] < spans[owners, 1] + near + 1)
    starts, step = np.array([each.start for each in snippets]), old.step(rate) / rate
    seconds = (starts[owners, None] + (frames - spans[owners, :1]) * step).clip(0)
    # One clock serves all the recordings, which lie further apart on it than a bout is long.
    files = np.unique([str(each.path) for each in snippets], return_inverse=True)[1][owners]
    clock = seconds / view.resolution.hop
    clock += files[:, None] * (clock.max(initial=0) + 2 * detector.bout)
    rows = np.flatnonzero(is_detailed)[np.argsort(clock[is_detailed, 0], kind="stable")]
    best, known = chosen(found.take(rows)._replace(spans=clock[rows]), detector.bout, fitted())
    rows, table = rows[best], np.empty(len(best), FOUND)
    votes = np.zeros(len(rows)), np.ones(len(rows)), known["vote"]
    odds = np.transpose([final_odds(known | {"vote": each}, fitted()) for each in votes])
    table["odds"] = np.c_[
        known["call"], odds + np.array([each.revision for each in held])[owners[rows], None]
    ]
    table["snippet"] = np.take(numbers, owners[rows])
    table["span"] = seconds[rows]
    table["band"] = detector.plan.band
    table["example"] = [detector.calls[at].name for at in found.nearest[rows]]
    return table
