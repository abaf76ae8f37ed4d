"""Search snippets as if they were the recordings. New candidates and bounds come of it, not only scores."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from scipy.special import expit

from arcwise.compute.threads import chunks, thread_map
from arcwise.models.finder import Finder
from arcwise.models.finder._detector import Detector
from arcwise.models.finder._examples import Excerpt
from arcwise.models.finder._layout import end_to_end
from arcwise.models.shortlist._snippets import Snippet, Unpacked, unpacked
from arcwise.signals.event import Event

_BATCH = 256  # Snippets that are searched at once.


def rescored(finder: Finder, snippets: Iterable[Snippet], threshold: float) -> list[Event]:
    """The finder's hits of each snippet's label in and beside it. Two may be of one sound."""
    ordered = sorted(snippets, key=lambda each: (str(each.label), str(each.path), each.start))
    batches = thread_map(
        lambda batch: _hits(finder, batch, threshold), chunks(ordered, _BATCH), finder.n_jobs
    )
    return [hit for batch in batches for hit in batch]


def _hits(finder: Finder, batch: Sequence[Snippet], threshold: float) -> list[Event]:
    groups: dict[Any, list[tuple[Snippet, Unpacked]]] = defaultdict(list)
    for snippet in batch:
        own = unpacked(snippet.cells)
        groups[snippet.label, own.rate, own.excerpt.resolution].append((snippet, own))
    return [
        hit
        for (label, rate, _), group in groups.items()
        for detector in finder.detectors_at(rate)
        if detector.plan.label == label
        for hit in _searched(detector, threshold, *zip(*group))
    ]


def _searched(
    detector: Detector, threshold: float, snippets: Sequence[Snippet], held: Sequence[Unpacked]
) -> list[Event]:
    """All of one rate and resolution, which need not be the detector's."""
    view, (first, rate, near, _) = detector.plan.view, held[0]
    old, scale = first.resolution, first.resolution.hop / view.resolution.hop
    levels, spans = end_to_end([each.excerpt for each in held], round(view.call / scale))
    found = detector.candidates(Excerpt(levels, old, 0, 0).at(view.resolution).levels)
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
    chosen, log_odds = detector.judge(found.take(rows)._replace(spans=clock[rows]))
    rows = rows[chosen]
    scores = expit(log_odds + np.array([each.revision for each in held])[owners[rows]]).round(6)
    return [
        detector.event(snippets[owner].path, start, end, score, snippets[owner].channel, nearest)
        for owner, (start, end), score, nearest in zip(
            owners[rows], seconds[rows].round(6).tolist(), scores.tolist(), found.nearest[rows]
        )
        if score >= threshold
    ]
