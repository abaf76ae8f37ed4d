"""What a new finder would make of every sketch, learnt from what it made of a sample (distillation)."""

from collections.abc import Callable

import numpy as np
from scipy.special import expit, logit

from arcwise.compute.sampling import evenly
from arcwise.compute.threads import chunks, thread_map
from arcwise.learning.nystrom import GaussianRidge
from arcwise.models.finder import _settings as tuned
from arcwise.models.shortlist._keeping import LEAST_SCORE
from arcwise.models.shortlist._sketches import directions

FLOOR = logit(3 * LEAST_SCORE)  # Differences under these log odds are not worth learning.
_SHARPNESS, _RIDGE = 0.7, 0.003
_LEAST_WEIGHT = 0.1  # Of a sampled sketch in the regression. To it is added the root of its chance.
_MOST_JUDGED = 64  # Calls that each sketch is compared with, and as many counter-examples.
_ROWS = 2048  # Scored at a time, which keeps their kernels in the cache.


def distilled(
    sketches: np.ndarray,
    sample: np.ndarray,
    odds: np.ndarray,
    calls: np.ndarray,
    denied: np.ndarray,
    n_jobs: int | None,
) -> np.ndarray:
    """Columns of log odds, from those of a sample. That, the calls and the counter-examples are sketches."""
    likeness = _likeness(calls, denied)

    def described(own: np.ndarray) -> list[np.ndarray]:
        return [own["looks"], likeness(own), own["evidence"], _log_odds(own), own["revision"]]

    scales = _scales(*described(sample))

    def features(own: np.ndarray) -> np.ndarray:
        return np.column_stack(described(own)) * scales

    # The change is learnt, so that a candidate unlike any in the sample stays about as it was.
    odds = odds.clip(FLOOR)
    changes, weights = odds - _log_odds(sample).clip(FLOOR), _LEAST_WEIGHT + expit(odds[:, 0]) ** 0.5
    usual = np.average(changes, axis=0, weights=weights).astype(np.float32)
    change = GaussianRidge(features(sample), changes - usual, weights, _SHARPNESS, _RIDGE)

    def predicted(own: np.ndarray) -> np.ndarray:
        return _log_odds(own).clip(np.float32(FLOOR)) + usual + change(features(own))

    return np.concatenate(thread_map(predicted, chunks(sketches, _ROWS), n_jobs))


def _log_odds(sketches: np.ndarray) -> np.ndarray:
    return logit(sketches["score"].clip(max=1 - 1e-6))[:, None]


def _likeness(calls: np.ndarray, denied: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    """How like the judged sounds a sketch is. A sample holds too few of their kind to show that."""
    if not len(calls):
        return lambda own: np.empty((len(own), 0), np.float32)
    calls, denied = (directions(each[evenly(range(len(each)), _MOST_JUDGED)]) for each in (calls, denied))
    is_call = np.arange(len(calls) + len(denied)) < len(calls)
    ridge = GaussianRidge(
        np.r_[calls, denied], np.c_[is_call] * 1.0, np.ones(len(is_call)), tuned.SHARPNESS, tuned.RIDGE
    )

    def likeness(own: np.ndarray) -> np.ndarray:
        looks = directions(own)
        call, other = (np.log(1.02 - (each @ looks.T).max(axis=0, initial=-1)) for each in (calls, denied))
        return np.column_stack([ridge(looks), call, call - other])

    return likeness


def _scales(looks: np.ndarray, likeness: np.ndarray, *rest: np.ndarray) -> np.ndarray:
    """The looks, the likeness and the rest count alike, and the total variance is 1."""
    spreads = [np.full(looks.shape[1], np.sqrt(looks.var(axis=0).sum()))]
    for columns in likeness, np.column_stack(rest):
        own = columns.std(axis=0, dtype=float)
        spreads.append(own * np.sqrt(np.count_nonzero(own)))
    joined = np.concatenate(spreads) * np.sqrt(len(spreads))
    return np.divide(1, joined, out=np.zeros(len(joined), np.float32), where=joined > 0)
