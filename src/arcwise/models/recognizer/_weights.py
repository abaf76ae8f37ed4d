"""Learn how far to trust each view.

The weights move from where the views start to where the regression does best on held-out groups. Holding out
single examples would reward a view for knowing a recording's background.
"""

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax

from arcwise.models.recognizer._ridge import DECAY, RIDGE, similarity

MOST_EXAMPLES = 240  # Each step inverts a matrix of this side.
_FEWEST = 6
_PULL = 7.0  # Towards the starting weights, in logarithms. A few examples should move them little.
_MISLABELLED = 0.02  # No one example may cost more than this chance would.


def recurring(codes: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Which examples' classes are also in another group, so that they can be recognised when held out."""
    classes_of_pairs = np.unique(np.c_[codes, groups], axis=0)[:, 0]
    return np.bincount(classes_of_pairs)[codes] > 1


def learn_weights(
    distances: np.ndarray, start: np.ndarray, codes: np.ndarray, groups: np.ndarray
) -> np.ndarray:
    """Weights that sum to 1, for ``distances`` by view, example and example."""
    if len(start) == 1 or recurring(codes, groups).sum() < _FEWEST:
        return start
    prior = np.log(np.r_[start, 18])
    arguments = prior, distances.astype(float), codes, groups
    found = minimize(held_out_loss, prior, arguments, jac=True, method="L-BFGS-B", options={"maxfun": 8})
    return softmax(found.x[:-1])


def held_out_loss(
    logs: np.ndarray, prior: np.ndarray, distances: np.ndarray, codes: np.ndarray, groups: np.ndarray
) -> tuple[float, np.ndarray]:
    """The penalised log loss and its gradient. ``logs`` are of the weights and then of a sharpness."""
    weights, sharpness = softmax(logs[:-1]), np.exp(logs[-1])
    truth, together = np.equal.outer(codes, np.unique(codes)), np.equal.outer(groups, groups)
    counted = recurring(codes, groups)

    kernel = similarity(np.tensordot(weights, distances, 1))
    inverse = np.linalg.inv(kernel + RIDGE * np.eye(len(codes)))
    within = np.linalg.inv(inverse * together)
    coefficients = inverse @ (truth - 1 / truth.shape[1])
    residuals = within @ coefficients
    scores = truth - residuals
    chances = softmax(sharpness * scores, axis=1)
    right = chances[truth]

    by_logit = (chances - truth) * (counted * right / (right + _MISLABELLED))[:, None]
    by_coefficient = within @ (-sharpness * by_logit)
    by_kernel = inverse @ (
        together * (by_coefficient @ residuals.T) @ inverse - by_coefficient @ coefficients.T
    )
    by_weight = np.tensordot(distances, -DECAY * kernel * by_kernel, 2)
    gradient = np.r_[weights * (by_weight - weights @ by_weight), sharpness * np.vdot(by_logit, scores)]
    moved = logs - prior
    return _PULL * moved @ moved / 2 - np.log(right[counted] + _MISLABELLED).sum(), gradient + _PULL * moved
