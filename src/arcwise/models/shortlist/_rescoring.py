"""Score a shortlist again. Its snippets are searched, and its other candidates are scored by distillation.

The snippets show what the new finder makes of a sample. A regression learns that from their sketches, and
says it of the rest. The sounds of each bout then vote, as in a search.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit, logit

from arcwise.detection.spans import LEAST_OVERLAP, overlap
from arcwise.learning.nystrom import predicted
from arcwise.models.finder import Finder
from arcwise.models.finder._odds import votes
from arcwise.models.finder._patches import scaled
from arcwise.models.shortlist._keeping import LEAST_SCORE, Listed
from arcwise.models.shortlist._searching import FOUND, found_in

_FLOOR = logit(3 * LEAST_SCORE)  # Differences under these log odds are not worth learning.
_LEAST_WEIGHT = 0.1  # Of a snippet in the regression. To it is added the root of its chance.


class Ranked(NamedTuple):
    """Hits as columns. Their files are among their shortlist's paths, and two may be of one sound."""

    file: np.ndarray
    start: np.ndarray
    end: np.ndarray
    low: np.ndarray
    high: np.ndarray
    score: np.ndarray
    example: np.ndarray


def rescored(finder: Finder, label: Any, listed: Listed, threshold: float) -> Ranked:
    """The finder's hits of a label among the candidates of a shortlist that has snippets."""
    numbers = {path: at for at, path in enumerate(listed.paths)}
    snippets = sorted(listed.snippets, key=lambda each: (numbers[each.path], each.start))
    places = np.reshape([(numbers[each.path], each.start, each.end) for each in snippets], (-1, 3))
    files, found, odds = _distilled(finder, label, listed.sketches, places, found_in(finder, label, snippets))
    is_hit = (scores := expit(odds).round(6)) >= threshold
    (starts, ends), (lows, highs) = found["span"][is_hit].round(6).T, found["band"][is_hit].T
    return Ranked(files[is_hit], starts, ends, lows, highs, scores[is_hit], found["example"][is_hit])


def _distilled(
    finder: Finder, label: Any, sketches: np.ndarray, places: np.ndarray, found: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each sketch, and each other candidate that was found: its file, its row, and its log odds."""
    detectors = [each for each in finder.detectors_at(np.inf) if each.plan.label == label]
    reach = max(each.bout * each.plan.view.resolution.hop for each in detectors)
    apart = sketches["start"].max() + 2 * reach  # One clock serves all the recordings.
    clock, sought = sketches["start"] + apart * sketches["file"], places[:, 1] + apart * places[:, 0]
    rows = np.searchsorted(clock, sought).clip(max=len(clock) - 1)
    is_sketched = clock[rows] == sought
    table, lengths = np.empty(len(sketches), FOUND), np.log([each.plan.view.length for each in detectors])
    table["span"] = sketches["start"][:, None] + sketches["seconds"][:, None] * [0, 1]
    kinds = np.abs(np.log(sketches["seconds"])[:, None] - lengths).argmin(axis=1)
    table["band"], table["odds"] = np.array([each.plan.band for each in detectors])[kinds], _FLOOR
    # Each snippet's own candidate becomes the best of those that coincide with it.
    found = found[is_sketched[found["snippet"]]]
    found = found[np.argsort(-found["odds"][:, -1], kind="stable")]
    owners, is_own = (
        rows[found["snippet"]],
        overlap(found["span"], places[found["snippet"], 1:]) > LEAST_OVERLAP,
    )
    best = np.flatnonzero(is_own)[np.unique(owners[is_own], return_index=True)[1]]
    table[owners[best]], rows = found[best], rows[is_sketched]
    if not len(rows):
        return sketches["file"], table, logit(sketches["score"].astype(float))
    known, before = table["odds"][rows, :3].clip(_FLOOR), logit(sketches["score"].clip(max=1 - 1e-6))
    # The change is learnt, so that a candidate unlike any in the sample stays about as it was.
    prior, weights = before.clip(_FLOOR)[:, None], _LEAST_WEIGHT + expit(known[:, 0]) ** 0.5
    odds = prior + predicted(
        _features(sketches, before, rows), rows, known - prior[rows], weights, finder.n_jobs
    )
    odds[rows] = known
    share = votes(clock, expit(odds[:, 0].astype(float)), scaled(sketches["looks"].astype(np.float32)), reach)
    # The other candidates are new. Each takes the vote of the one whose snippet it was found in.
    every, others = np.r_[np.arange(len(table)), np.delete(owners, best)], np.delete(found, best)
    _, alone, backed = np.r_[odds, others["odds"][:, :3]].T
    return sketches["file"][every], np.r_[table, others], alone + share[every] * (backed - alone)


def _features(sketches: np.ndarray, odds: np.ndarray, sample: np.ndarray) -> np.ndarray:
    """The looks count as much as all the rest, of which each counts alike."""
    looks = sketches["looks"].astype(np.float32)
    rest = np.c_[sketches["evidence"], odds, sketches["revision"]].astype(np.float32, copy=False)
    spreads = rest[sample].std(axis=0, dtype=float)
    weights = np.divide(
        1, spreads * np.sqrt(np.count_nonzero(spreads)), out=np.zeros_like(spreads), where=spreads > 0
    )
    return np.hstack(
        [looks / (np.sqrt(looks[sample].var(axis=0).sum()) + 1), rest * weights.astype(np.float32)]
    )
