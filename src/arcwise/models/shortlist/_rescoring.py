"""Score a shortlist again. Its snippets are searched, and its other candidates are scored by distillation.

The sounds of each bout then vote, as in a search.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit, logit

from arcwise.detection.spans import LEAST_OVERLAP, overlap
from arcwise.models.finder import Detector, Finder
from arcwise.models.finder._odds import votes
from arcwise.models.shortlist._distilling import FLOOR, distilled
from arcwise.models.shortlist._keeping import Listed
from arcwise.models.shortlist._searching import found_in
from arcwise.models.shortlist._sketches import directions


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
    snippets = sorted(listed.snippets, key=lambda each: (numbers[each.path], each.start))
    places = np.array([(numbers[each.path], each.start, each.end) for each in snippets])
    detectors = [each for each in finder.detectors_at(np.inf) if each.plan.label == label]
    reach = max(each.bout * each.plan.view.resolution.hop for each in detectors)
    apart = sketches["start"].max() + 2 * reach  # One clock serves all the recordings.
    clock = sketches["start"] + apart * sketches["file"]

    def rows_of(own: np.ndarray) -> np.ndarray:
        return _coinciding(clock, sketches["seconds"], own[:, 1:] + apart * own[:, :1])

    rows, found = rows_of(places), found_in(finder, label, snippets)
    found = found[rows[found["snippet"]] >= 0]
    sample = rows[rows >= 0]
    if len(sample):
        accepted, rejected = (sketches[own[own >= 0]] for own in map(rows_of, (calls, denied)))
        known = _own_odds(found, places)[rows >= 0]
        odds = distilled(sketches, sketches[sample], known, accepted, rejected, finder.n_jobs)
        odds[sample] = known
    else:
        odds = logit(sketches["score"].astype(float))[:, None].repeat(3, axis=1)
    share = votes(clock, expit(odds[:, 0], dtype=float), directions(sketches), reach)

    # What was found in a snippet takes the place of its sketch, and has that sketch's share of the vote.
    scores, owners = _scores(odds, share), rows[found["snippet"]]
    scores[sample] = -1
    found_scores = _scores(found["odds"], share[owners])
    is_kept, is_hit = scores >= threshold, found_scores >= threshold
    hits = found[is_hit]
    (starts, ends), (lows, highs) = hits["span"].round(6).T, hits["band"].T
    files = places[hits["snippet"], 0].astype(int)
    return [
        _as_sketched(sketches[is_kept], scores[is_kept], detectors),
        Ranked(files, starts, ends, lows, highs, found_scores[is_hit], hits["example"].tolist()),
    ]


def _as_sketched(sketches: np.ndarray, scores: np.ndarray, detectors: Sequence[Detector]) -> Ranked:
    """Each has its old bounds in time, and the band of the detector whose calls are nearest in length."""
    lengths = np.log([each.plan.view.length for each in detectors])
    nearest = np.abs(np.log(sketches["seconds"])[:, None] - lengths).argmin(axis=1)
    lows, highs = np.array([each.plan.band for each in detectors])[nearest].T
    starts, ends = sketches["start"].round(6), (sketches["start"] + sketches["seconds"]).round(6)
    return Ranked(sketches["file"], starts, ends, lows, highs, scores, None)


def _coinciding(starts: np.ndarray, seconds: np.ndarray, spans: np.ndarray) -> np.ndarray:
    """For each span, the one in time order that it overlaps most, or -1 if none coincides with it."""
    near = (np.searchsorted(starts, spans[:, :1]) + np.arange(-2, 2)).clip(0, len(starts) - 1)
    shared = overlap(spans[:, None], np.stack([starts[near], starts[near] + seconds[near]], axis=-1))
    best = near[np.arange(len(spans)), shared.argmax(axis=1)]
    return np.where(shared.max(axis=1) > LEAST_OVERLAP, best, -1)


def _own_odds(found: np.ndarray, places: np.ndarray) -> np.ndarray:
    """For each snippet, those of the best candidate that coincides with the one that it was kept for."""
    own = found[overlap(found["span"], places[found["snippet"], 1:]) > LEAST_OVERLAP]
    own = own[np.argsort(-own["odds"][:, -1], kind="stable")]
    snippets, best = np.unique(own["snippet"], return_index=True)
    odds = np.full((len(places), 3), FLOOR)
    odds[snippets] = own["odds"][best, :3]
    return odds


def _scores(odds: np.ndarray, share: np.ndarray) -> np.ndarray:
    alone, backed = odds[:, 1], odds[:, 2]
    return expit(alone + share * (backed - alone)).round(6)
