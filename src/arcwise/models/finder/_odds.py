"""From evidence to odds, by logistic regressions whose few weights ship with arcwise."""

import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import expit

from arcwise.compute.jit import kernel
from arcwise.compute.lanes import LANES, fma, lane_sum, load, splat
from arcwise.detection.spans import non_max_suppression
from arcwise.models.finder import _settings as tuned
from arcwise.models.finder._evidence import EDGES, EVIDENCE, MatchedSpans

FITTED = Path(__file__).with_name("_fitted.json")
_RANKED = "mean warp", "best warp", "own ridge", "bounds"
# The inputs of each regression, which may be the result of an earlier one.
REGRESSIONS = {
    "kind": ("mean warp", "best warp", "own ridge", "seconds"),
    "bounds": (
        *EDGES,
        "cut ridge",
        "longer",
        "odd length",
        "deeper valley",
        "calls' valley",
        "calls' spread",
    ),
    "rank": (*_RANKED, "varied", *(f"varied {name}" for name in _RANKED)),
    "hit": ("rank", "vote", "cohort", "cut ridge", "varied", "seconds"),
}

Columns = dict[str, np.ndarray]
Weights = Mapping[str, Mapping[str, float]]


@cache
def fitted() -> dict[str, Any]:
    return json.loads(FITTED.read_text(encoding="utf-8"))["weights"]


def chosen(found: MatchedSpans, reach: float, weights: Weights) -> tuple[np.ndarray, Columns]:
    """The rows of the best of each overlapping few, and all that is known of them."""
    known = dict(zip(EVIDENCE, found.evidence.T))
    known["bounds"] = linear(weights["bounds"], known)
    known["call"] = log_odds = linear(weights["kind"], known) + known["bounds"]
    rows = np.flatnonzero((log_odds > tuned.HOPELESS) & non_max_suppression(found.spans, log_odds))
    known = {name: column[rows] for name, column in known.items()}
    known["vote"] = votes(found.spans[rows, 0], expit(log_odds[rows]), found.vectors[rows], reach)
    # Where the calls vary, a whole clean sound counts for more, and a close likeness for less.
    return rows, known | {f"varied {name}": known["varied"] * known[name] for name in _RANKED}


def votes(starts: np.ndarray, chances: np.ndarray, vectors: np.ndarray, reach: float) -> np.ndarray:
    """The mean chance of the candidates that start within reach of each, by their likeness (Nadaraya-Watson).

    Calls come in bouts, and a false hit is mostly the luckiest of its kind.
    """
    padded = np.pad(vectors.astype(np.float32, copy=False), [(0, 0), (0, -vectors.shape[1] % LANES)])
    _vote(starts, chances, padded, float(reach), shares := np.empty(len(starts)))
    return shares


def ranks(known: Columns, weights: Weights) -> np.ndarray:
    return linear(weights["rank"], known) + tuned.CONTEXT_WEIGHT * known["context"]


def final_odds(known: Columns, weights: Weights) -> np.ndarray:
    """A look-alike may yet be another animal's call, so it falls only to be doubted, and keeps its order."""
    log_odds = linear(weights["hit"], known | {"rank": ranks(known, weights)}) + tuned.PRESENCE
    log_odds = np.minimum(log_odds, tuned.CONFIDENCE * log_odds)
    against = tuned.MISMATCH_WEIGHT * known["mismatch"] + tuned.REJECTED_WEIGHT * known["rejected"]
    doubted = np.minimum(log_odds, np.polyval(tuned.LOOK_ALIKE, log_odds))
    return np.maximum(log_odds - against, doubted)


def linear(weights: Mapping[str, float], known: Columns) -> np.ndarray:
    terms = (weight * known[name].astype(float) for name, weight in weights.items() if name != "constant")
    return np.asarray(sum(terms)) + weights["constant"]


@kernel
def _vote(
    starts: np.ndarray, chances: np.ndarray, vectors: np.ndarray, reach: float, votes: np.ndarray
) -> None:
    width, totals = vectors.shape[1], np.full(len(starts), tuned.OWN_VOTE)
    votes[:] = tuned.OWN_VOTE * chances
    for one in range(len(starts)):
        for other in range(one + 1, len(starts)):
            if starts[other] > starts[one] + reach:
                break
            product = splat(np.float32(0))
            for at in range(0, width, LANES):
                product = fma(load(vectors, one * width + at), load(vectors, other * width + at), product)
            weight = max(np.float64(lane_sum(product)), 0.0) ** tuned.VOTE_POWER
            votes[one] = votes[one] + weight * chances[other]
            votes[other] = votes[other] + weight * chances[one]
            totals[one], totals[other] = totals[one] + weight, totals[other] + weight
        votes[one] /= totals[one]
