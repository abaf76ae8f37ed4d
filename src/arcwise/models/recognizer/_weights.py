"""Learn how far to trust each view.

The weights move from where the views start to where a soft nearest neighbour from another group is most often
right. Neighbours from the same group would reward a view for knowing a recording's background.
"""

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax

MOST_EXAMPLES = 300
_FEWEST = 6
_PULL = 5.0  # Towards the starting weights, in logarithms. A few examples should move them little.
_SHARPNESS = 25.0
_MISLABELLED = 0.02  # No one example may cost more than this chance would.


def recurring(codes: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Which examples' classes are also in another group, so that they can be recognised when held out."""
    classes_of_pairs = np.unique(np.c_[codes, groups], axis=0)[:, 0]
    return np.bincount(classes_of_pairs)[codes] > 1


def learn_weights(
    distances: np.ndarray, start: np.ndarray, codes: np.ndarray, groups: np.ndarray
) -> np.ndarray:
    """Weights that sum to 1, for ``distances`` by view, example and example."""
    rows = recurring(codes, groups)
    if len(start) == 1 or rows.sum() < _FEWEST:
        return start
    apart, same = np.not_equal.outer(groups[rows], groups), np.equal.outer(codes, codes)
    # Each class gets one vote in all, however many of its examples are left once the group is out.
    log_votes = np.where(apart, -np.log((apart @ same.astype(float)).clip(1)), -np.inf)
    prior = np.log(np.r_[start, _SHARPNESS])
    arguments = prior, distances[:, rows].astype(float), log_votes, same[rows]
    found = minimize(neighbour_loss, prior, arguments, jac=True, method="L-BFGS-B", options={"maxfun": 15})
    return softmax(found.x[:-1])


def neighbour_loss(
    logs: np.ndarray, prior: np.ndarray, distances: np.ndarray, log_votes: np.ndarray, same: np.ndarray
) -> tuple[float, np.ndarray]:
    """The penalised log loss and its gradient. ``logs`` are of the weights, and then of a sharpness."""
    weights, sharpness = softmax(logs[:-1]), np.exp(logs[-1])
    chances = softmax(log_votes - sharpness * np.tensordot(weights, distances, 1), axis=1)
    right = (chances * same).sum(axis=1, keepdims=True)
    by_weight = np.tensordot(distances, sharpness * chances * (same - right) / (right + _MISLABELLED), 2)
    gradient = np.r_[weights * (by_weight - weights @ by_weight), weights @ by_weight]
    pull = np.r_[np.full(len(weights), _PULL), 1] * (logs - prior)
    return pull @ (logs - prior) / 2 - np.log(right + _MISLABELLED).sum(), gradient + pull
