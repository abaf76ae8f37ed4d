"""What a new finder would make of every sketch, learnt from what it made of a sample (distillation)."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from arcwise.compute.threads import thread_map
from arcwise.learning.nystrom import GaussianRidge
from arcwise.models.shortlist._describing import ROWS, Rows, log_odds
from arcwise.models.shortlist._keeping import LEAST_SCORE

FLOOR = logit(3 * LEAST_SCORE)  # Differences under these log odds are not worth learning,
_WORTH_MOVING = logit(0.02)  # and nor are the bounds of a candidate under these.
_SHARPNESS, _RIDGE, _BOUNDS_RIDGE = 0.12, 0.003, 0.1
_LEAST_WEIGHT = 0.1  # Of a sampled sketch in the regression. To it is added the root of its chance.


class Revised(NamedTuple):
    """Columns of log odds, as in `FOUND`, and the seconds by which the start and the end have moved."""

    odds: np.ndarray
    moves: np.ndarray


def distilled(
    sketches: np.ndarray,
    features: Callable[[Rows], np.ndarray],
    sample: np.ndarray,
    known: Revised,
    n_jobs: int | None,
) -> Revised:
    """Changes are learnt, so that a candidate unlike any in the sample stays about as it was."""
    odds, learnt = known.odds.clip(FLOOR), features(sample)
    changes, chances = odds - log_odds(sketches[sample]).clip(FLOOR), expit(odds[:, 0])
    change = _regression(learnt, changes, _LEAST_WEIGHT + chances**0.5, _RIDGE)
    # Bounds matter only if it is a call, so they are learnt as those that it would have if it were.
    is_taught = odds[:, 0] >= min(_WORTH_MOVING, odds[:, 0].max())
    move = _regression(learnt[is_taught], known.moves[is_taught], chances[is_taught], _BOUNDS_RIDGE)
    revised = Revised(np.empty((len(sketches), 3), np.float32), np.zeros((len(sketches), 2), np.float32))

    def revise(first: int) -> None:
        own = features(rows := slice(first, first + ROWS))
        revised.odds[rows] = log_odds(sketches[rows]).clip(np.float32(FLOOR)) + change(own)
        is_moved = revised.odds[rows, 0] >= _WORTH_MOVING
        revised.moves[rows][is_moved] = move(own[is_moved])

    thread_map(revise, range(0, len(sketches), ROWS), n_jobs)
    revised.odds[sample], revised.moves[sample] = known
    return revised


def _regression(
    features: np.ndarray, targets: np.ndarray, weights: np.ndarray, ridge: float
) -> Callable[[np.ndarray], np.ndarray]:
    usual = np.average(targets, axis=0, weights=weights).astype(np.float32)
    rest = GaussianRidge(features, targets - usual, weights, _SHARPNESS, ridge)
    return lambda own: usual + rest(own)
