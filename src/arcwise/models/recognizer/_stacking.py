"""Linear ridge regressions on single views, mixed with the fused scores (stacked generalisation).

Some classes differ in a direction in which the examples hardly vary. No distance shows that, and a linear
model does. The mix is the one under which the held-out scores were most often right.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax

from arcwise.learning.labels import balance, centred_indicators
from arcwise.learning.ridge import dual_ridge
from arcwise.models.recognizer import _settings as settings
from arcwise.models.recognizer._settings import MISLABELLED


class Linear(NamedTuple):
    """Scores that are linear in some views' vectors, and so in their squared distances to the landmarks."""

    views: list[int]
    coefficients: np.ndarray  # (views, landmarks, classes)
    intercepts: np.ndarray  # (views, classes)

    @classmethod
    def none(cls, landmarks: int, classes: int) -> "Linear":
        return cls([], np.zeros((0, landmarks, classes)), np.zeros((0, classes)))

    def __call__(self, distances: np.ndarray) -> np.ndarray:
        """By view, item and class, from distances by view, item and landmark."""
        return np.square(distances[self.views], dtype=float) @ self.coefficients + self.intercepts[:, None]


class Stack(NamedTuple):
    """The weights of the fused ridge and of nearness, and the linear scores with theirs folded in."""

    ridge: float
    nearness: float
    linear: Linear
    held_out: np.ndarray  # The mixed scores.


def unstacked(held_out: np.ndarray, landmarks: int) -> Stack:
    """With no linear views, the mix is fixed."""
    scores = held_out[0] + settings.NEARNESS * held_out[1]
    return Stack(1, settings.NEARNESS, Linear.none(landmarks, scores.shape[1]), scores)


def stacked(
    among: np.ndarray,
    starts: Mapping[int, float],
    held_out: np.ndarray,
    codes: np.ndarray,
    groups: np.ndarray,
) -> Stack:
    """``starts`` are the linear views' weights, and ``held_out`` the scores of the ridge and of nearness."""
    count, classes = held_out.shape[1:]
    coefficients, intercepts = np.zeros((len(starts), count, classes)), np.zeros((len(starts), classes))
    scores = np.concatenate([held_out, np.zeros_like(coefficients)])
    for at, view in enumerate(starts):
        coefficients[at], intercepts[at], scores[2 + at] = _linear_ridge(among[view], codes, groups)
    weights = learn_mix(scores, np.array([1, settings.STACKED_NEARNESS, *starts.values()]), codes)
    weights *= (1 + settings.NEARNESS) / weights.sum()  # The scale of scores that are not stacked.
    linear = Linear(list(starts), weights[2:, None, None] * coefficients, weights[2:, None] * intercepts)
    return Stack(weights[0], float(weights[1]), linear, np.tensordot(weights, scores, 1))


def learn_mix(scores: np.ndarray, start: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """Positive weights for scores by member, example and class."""
    prior, bounds = np.log(start), [(-15, 5)] * len(start)  # A line search could otherwise overflow.
    return np.exp(minimize(mix_loss, prior, (prior, scores, codes), jac=True, bounds=bounds, tol=1e-4).x)


def mix_loss(
    logs: np.ndarray, prior: np.ndarray, scores: np.ndarray, codes: np.ndarray
) -> tuple[float, np.ndarray]:
    """The penalised log loss of a softmax, in which every class counts the same, and its gradient."""
    weights, rows = settings.STACKED_SHARPNESS * np.exp(logs), np.arange(len(codes))
    chances, shares = softmax(np.einsum("m,mic->ic", weights, scores), axis=1), balance(codes)
    right, tension = chances[rows, codes], settings.STACKED_PULL * (logs - prior)
    chances[rows, codes] -= 1
    by_weight = np.einsum("mic,ic->m", scores, chances * (shares * right / (right + MISLABELLED))[:, None])
    return tension @ (logs - prior) / 2 - shares @ np.log(right + MISLABELLED), weights * by_weight + tension


def _linear_ridge(distances: np.ndarray, codes: np.ndarray, groups: np.ndarray) -> tuple[np.ndarray, ...]:
    """Its coefficients, intercepts and held-out scores. Double centring gives the vectors' inner products."""
    squares = np.square(distances, dtype=float)
    usual = squares.sum() / (len(squares) * (len(squares) - 1))
    squares *= (scale := 1 / usual if usual > 1e-12 else 0)
    means = squares.mean(axis=0)
    gram = 1 + means + means[:, None] - means.mean() - squares
    duals, held_out = dual_ridge(
        gram, centred_indicators(codes), groups, settings.LINEAR_RIDGE / balance(codes)
    )
    return scale * (duals.mean(axis=0) - duals), (1 + means - means.mean()) @ duals, held_out
