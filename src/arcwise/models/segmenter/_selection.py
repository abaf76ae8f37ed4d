"""From candidates to units: what rivals and neighbours say of each, and the best set."""

import numpy as np
from scipy.special import expit

from arcwise.compute.jit import inlined, kernel
from arcwise.detection.spans import best_set, kept_apart, overlap_at
from arcwise.learning.network import Perceptron
from arcwise.models.segmenter._candidates import EVIDENCE, Candidates
from arcwise.models.segmenter._settings import (
    APART,
    BLUR,
    LOUD_LEVEL,
    LOUD_PEAK,
    LOUD_SCORE,
    NEIGHBOURHOOD,
    NEIGHBOURS,
    PROVISIONAL,
    SHORTLIST,
    THRESHOLD,
    TOGETHER,
    TWIN,
)

_COMPARED = [EVIDENCE.index(name) for name in ("seconds", "pitch", "whitened peak", "width")]
# Within which two units are alike in each of those, and in level, which comes third.
_TOLERANCES = np.array([0.3, 0.15, 1.0, 0.4, 0.2])
CONTEXT = (
    *("own", "twin", "twins", "parts", "whole", "whole size", "clash", "mass", "gap", "alike", "most alike"),
    *("loudest", "longer", "higher", "louder", "clearer", "wider", "lengths"),
    *("level far", "seconds far", "pitch far"),
)


def units_among(
    found: Candidates, evidence: np.ndarray, scores: np.ndarray, threshold: float = THRESHOLD
) -> tuple[Candidates, np.ndarray]:
    """The best set of the likely candidates, and their scores. A very loud sound between them is kept too.

    The best disjoint set is taken, and then again of those that are left in other bands. Each one's bounds
    are a mean over its twins and its outermost parts, in which the likelier and the finer count most.
    """
    peaks, levels = evidence[:, EVIDENCE.index("whitened peak")] ** 2, evidence[:, -3]
    is_loud = (scores > LOUD_SCORE) & (peaks > LOUD_PEAK) & (levels > LOUD_LEVEL)
    gains = np.maximum(scores - threshold, 1e-3 * scores * is_loud)
    spans, bands = np.ascontiguousarray(found.spans), np.ascontiguousarray(found.bands)
    steps = np.diff(spans)[:, 0] / np.exp(evidence[:, EVIDENCE.index("frames")])
    weights = scores.astype(float) ** 4 / steps**2
    units, fused = np.empty(0, np.intp), np.empty((0, 2))
    while len(chosen := _best_disjoint(spans, gains)):
        nearby = np.searchsorted(spans[:, 0], spans[chosen] @ [[2, 0], [-1, 1]])
        _fuse(spans, bands, weights, BLUR * steps, chosen, nearby, moved := np.empty((len(chosen), 2)))
        units, fused = np.r_[units, chosen], np.r_[fused, kept_apart(moved, spans[chosen])]
        gains[scores <= max(threshold, THRESHOLD)] = 0
        _exclude(spans, bands, chosen, np.searchsorted(spans[chosen, 1], spans[:, 0], "right"), gains)
    order = np.argsort(fused[:, 0], kind="stable")
    return found.take(units[order])._replace(spans=fused[order]), scores[units[order]]


def _best_disjoint(spans: np.ndarray, gains: np.ndarray) -> np.ndarray:
    """A longer span gains more, or the parts of a call would outweigh it by their number."""
    return best_set(spans, gains * np.sqrt(np.diff(spans)[:, 0]))


def in_context(found: Candidates, alone: Perceptron) -> tuple[Candidates, np.ndarray]:
    """The likelier candidates by their starts, and their evidence with that of those around them."""
    log_odds = alone(found.evidence)
    order = np.lexsort(found.spans.T[::-1])
    order = order[log_odds[order] > SHORTLIST]
    found, log_odds = found.take(order), log_odds[order].astype(float)
    traits = np.ascontiguousarray(
        np.insert(found.evidence[:, _COMPARED], 2, found.levels, axis=1) / _TOLERANCES
    )
    chances, (starts, ends) = expit(log_odds), np.ascontiguousarray(found.spans.T)
    context = np.zeros((len(order), len(CONTEXT)), np.float32)
    context[:, 0] = log_odds
    _rivals(starts, ends, found.bands, chances, context[:, 1:7])
    units = _best_disjoint(found.spans, chances**2 - PROVISIONAL**2)
    places = np.asarray(np.searchsorted(ends[units], starts, "right"))
    _neighbours(starts, ends, chances, traits, units, places, context)
    context[:, -3:] = _unlike_the_loud(starts, traits, units, chances[units])
    return found, np.hstack([found.evidence, context])


def _unlike_the_loud(
    starts: np.ndarray, traits: np.ndarray, units: np.ndarray, chances: np.ndarray
) -> np.ndarray:
    """How each candidate differs from the loudest units of its neighbourhood, in level, length and pitch."""
    if not len(units):
        return np.zeros((len(starts), 3))
    own, (blocks, places) = (
        traits[:, [2, 0, 1]],
        np.unique(starts // (NEIGHBOURHOOD // 4), return_inverse=True),
    )
    usual = own[np.unique(places, return_index=True)[1]]
    for at, (first, stop) in enumerate(np.searchsorted(blocks[places[units]], blocks[:, None] + [-3, 4])):
        if stop > first:
            near = own[units[first:stop]]
            weights = chances[first:stop] ** 2 * 10 ** ((near[:, 0] - near[:, 0].max()) / 2)
            usual[at] = weights @ near / weights.sum()
    return own - usual[places]


@inlined
def _are_apart(bands: np.ndarray, one: int, other: int) -> bool:
    return bands[one, 0] > APART * bands[other, 1] or bands[other, 0] > APART * bands[one, 1]


@kernel
def _fuse(
    spans: np.ndarray,
    bands: np.ndarray,
    weights: np.ndarray,
    blurs: np.ndarray,
    units: np.ndarray,
    nearby: np.ndarray,
    fused: np.ndarray,
) -> None:
    for at, unit in enumerate(units):
        for side, inward in (0, 1), (1, -1):
            moment = total = 0.0
            for other in range(nearby[at, 0], nearby[at, 1]):
                shared = overlap_at(spans, unit, other)
                is_outermost = (
                    shared > 0 and 0 <= inward * (spans[other, side] - spans[unit, side]) < blurs[unit]
                )
                if (shared > TWIN or is_outermost) and not _are_apart(bands, unit, other):
                    moment += weights[other] * spans[other, side]
                    total += weights[other]
            fused[at, side] = moment / total


@kernel
def _exclude(
    spans: np.ndarray, bands: np.ndarray, units: np.ndarray, firsts: np.ndarray, gains: np.ndarray
) -> None:
    """Clear the gain of each candidate that is part of one of the disjoint units, from its first one on."""
    for one in range(len(spans)):
        for unit in units[firsts[one] :]:
            if spans[unit, 0] >= spans[one, 1]:
                break
            if not _are_apart(bands, one, unit) or overlap_at(spans, one, unit) > TOGETHER:
                gains[one] = 0


@kernel
def _rivals(
    starts: np.ndarray, ends: np.ndarray, bands: np.ndarray, chances: np.ndarray, rows: np.ndarray
) -> None:
    """The best of those that are nearly the same span, that lie inside it, hold it, and cross it."""
    for early in range(len(starts)):
        for late in range(early + 1, len(starts)):
            if starts[late] >= ends[early]:
                break
            if _are_apart(bands, early, late):
                continue
            shared = min(ends[early], ends[late]) - starts[late]
            for one, other in (early, late), (late, early):
                own, its, chance = ends[one] - starts[one], ends[other] - starts[other], chances[other]
                if shared > 0.65 * (own + its - shared):
                    rows[one, 0], rows[one, 1] = max(rows[one, 0], chance), rows[one, 1] + chance
                elif shared > 0.8 * its:
                    rows[one, 2] = max(rows[one, 2], chance)
                elif shared > 0.8 * own:
                    if chance > rows[one, 3]:
                        rows[one, 3], rows[one, 4] = chance, chance * np.log(its / own)
                else:
                    rows[one, 5] = max(rows[one, 5], chance)


@kernel
def _neighbours(
    starts: np.ndarray,
    ends: np.ndarray,
    chances: np.ndarray,
    traits: np.ndarray,
    units: np.ndarray,
    places: np.ndarray,
    context: np.ndarray,
) -> None:
    """How each candidate differs from the provisional ``units`` before and after it."""
    for one in range(len(starts)):
        row, after, length = context[one], places[one], ends[one] - starts[one]
        while after < len(units) and starts[units[after]] < ends[one]:
            after += 1
        mass, nearest = 0.2, 20.0
        for step in range(-NEIGHBOURS, NEIGHBOURS):
            at = places[one] + step if step < 0 else after + step
            if not 0 <= at < len(units) or abs(starts[units[at]] - starts[one]) > NEIGHBOURHOOD:
                continue
            other, distance = units[at], 0.0
            weight = chances[other] ** 2
            for trait in range(traits.shape[1]):
                difference = traits[one, trait] - traits[other, trait]
                row[12 + trait] += weight * difference
                distance += difference**2
            alike, gap = (
                weight * np.exp(-distance / 4),
                max(starts[other] - ends[one], starts[one] - ends[other]),
            )
            mass, nearest = mass + weight, min(nearest, (gap / length + 0.02) / chances[other])
            row[9], row[10] = row[9] + alike, max(row[10], alike)
            row[11] = max(row[11], chances[other] * (traits[other, 2] - traits[one, 2]))
            row[17] += weight * np.exp(-((traits[one, 0] - traits[other, 0]) ** 2) / 2)
        for column in range(12, 18):
            row[column] /= mass
        row[7], row[8], row[9] = np.log(mass), np.log(nearest), np.log(row[9] + 0.1)
