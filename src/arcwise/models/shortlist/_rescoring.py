"""Score a shortlist again. Its snippets are searched, and its other candidates follow by distillation."""

from collections.abc import Sequence
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from arcwise.detection.spans import LEAST_OVERLAP, overlap
from arcwise.models.finder import Detector, Finder
from arcwise.models.shortlist._describing import describer, likeness_of, log_odds, neighbours_of
from arcwise.models.shortlist._distilling import FLOOR, Revised, distilled
from arcwise.models.shortlist._keeping import Listed
from arcwise.models.shortlist._searching import affordable, found_in
from arcwise.models.shortlist._snippets import Snippet
from arcwise.models.shortlist._voting import calibration, shares_of_vote, with_vote

_WITHIN = 0.5  # A new candidate takes the place of an old one that shares this much of the shorter.
_SHORTEST = 0.3  # Of a sketch's old length.


class Ranked(NamedTuple):
    """Hits as columns. Their files are among their shortlist's paths, and two may be of one sound."""

    file: np.ndarray
    start: np.ndarray
    end: np.ndarray
    low: np.ndarray
    high: np.ndarray
    score: np.ndarray
    example: list[str] | None


def rescored(
    finder: Finder, label: Any, listed: Listed, calls: np.ndarray, denied: np.ndarray, threshold: float
) -> list[Ranked]:
    """The finder's hits of a label among the candidates of a shortlist that has snippets.

    ``calls`` and ``denied`` are what it learnt from, as rows of a file, a start and an end.
    """
    numbers, sketches = {path: at for at, path in enumerate(listed.paths)}, listed.sketches
    detectors = [each for each in finder.detectors_at(np.inf) if each.plan.label == label]
    reach = max(each.bout * each.plan.view.resolution.hop for each in detectors)
    apart = sketches["start"].max() + 2 * reach  # One clock serves all the recordings.
    starts = sketches["start"] + apart * sketches["file"]

    def rows_of(own: np.ndarray) -> np.ndarray:
        return _coinciding(starts, sketches["seconds"], own[:, 1:] + apart * own[:, :1])

    def places_of(own: Sequence[Snippet]) -> np.ndarray:
        return np.reshape([(numbers[each.path], each.start, each.end) for each in own], (-1, 3))

    snippets = list(compress(listed.snippets, rows_of(places_of(listed.snippets)) >= 0))
    snippets = sorted(affordable(detectors, snippets), key=lambda each: (numbers[each.path], each.start))
    sample, found = rows_of(places := places_of(snippets)), found_in(finder, label, snippets)
    if len(sample):
        accepted, rejected = (sketches[own[own >= 0]] for own in map(rows_of, (calls, denied)))
        likeness = likeness_of(sketches, accepted, rejected, finder.n_jobs)
        usual = np.median(sketches["seconds"][sample])
        neighbours = neighbours_of(starts, sketches["seconds"], likeness, usual, reach)
        features = describer(sketches, likeness, neighbours, sample)
        odds, moves = distilled(sketches, features, sample, _revised(found, places), finder.n_jobs)
    else:
        odds, moves = log_odds(sketches).repeat(3, axis=1), np.zeros((len(sketches), 2), np.float32)
    seconds = np.maximum(sketches["seconds"] + moves[:, 1] - moves[:, 0], _SHORTEST * sketches["seconds"])
    share = shares_of_vote(sketches, starts, seconds, odds, reach, finder.n_jobs)

    # What was found in a snippet takes the place of its sketch, and has that sketch's share of the vote.
    found_odds = with_vote(found["odds"], share[sample[found["snippet"]]])
    calibrated = calibration(found_odds, found["odds"][:, -1])
    scores, found_scores = calibrated(with_vote(odds, share)), calibrated(found_odds)
    scores[sample] = -1
    kept, is_hit = np.flatnonzero(scores >= threshold), found_scores >= threshold
    firsts = (sketches["start"][kept] + moves[kept, 0]).clip(0)
    hits = found[is_hit]
    (begins, ends), (lows, highs) = hits["span"].round(6).T, hits["band"].T
    files = places[hits["snippet"], 0].astype(int)
    return [
        _as_sketched(sketches["file"][kept], firsts, seconds[kept], scores[kept], detectors),
        Ranked(files, begins, ends, lows, highs, found_scores[is_hit], hits["example"].tolist()),
    ]


def _as_sketched(
    files: np.ndarray,
    starts: np.ndarray,
    seconds: np.ndarray,
    scores: np.ndarray,
    detectors: Sequence[Detector],
) -> Ranked:
    """Each has the band of the detector whose calls are nearest in length."""
    lengths = np.log([each.plan.view.length for each in detectors])
    nearest = np.abs(np.log(seconds)[:, None] - lengths).argmin(axis=1)
    lows, highs = np.array([each.plan.band for each in detectors]).T[:, nearest]
    return Ranked(files, starts.round(6), (starts + seconds).round(6), lows, highs, scores, None)


def _coinciding(starts: np.ndarray, seconds: np.ndarray, spans: np.ndarray) -> np.ndarray:
    """For each span, the one in time order that it overlaps most, or -1 if none coincides with it."""
    near = (np.searchsorted(starts, spans[:, :1]) + np.arange(-2, 2)).clip(0, len(starts) - 1)
    shared = overlap(spans[:, None], np.stack([starts[near], starts[near] + seconds[near]], axis=-1))
    best = near[np.arange(len(spans)), shared.argmax(axis=1)]
    return np.where(shared.max(axis=1) > LEAST_OVERLAP, best, -1)


def _revised(found: np.ndarray, places: np.ndarray) -> Revised:
    """For each snippet, by the best candidate in the place of the one that it was kept for."""
    new, old = found["span"], places[found["snippet"], 1:]
    shared = np.minimum(new[:, 1], old[:, 1]) - np.maximum(new[:, 0], old[:, 0])
    own = found[shared > _WITHIN * np.minimum(np.diff(new), np.diff(old))[:, 0]]
    own = own[np.argsort(-own["odds"][:, -1], kind="stable")]
    snippets, best = np.unique(own["snippet"], return_index=True)
    odds, moves = np.full((len(places), 3), FLOOR), np.zeros((len(places), 2))
    odds[snippets], moves[snippets] = own["odds"][best, :3], own["span"][best] - places[snippets, 1:]
    return Revised(odds, moves)
