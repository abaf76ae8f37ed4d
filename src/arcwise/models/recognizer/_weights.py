"""Learn the weight of each view by neighbourhood components analysis.

The weights move from where they start to where a soft nearest neighbour from another group is most often
right. Neighbours from the same group would reward a view for knowing a recording's background.
"""

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax

from arcwise.learning.groups import recurring
from arcwise.models.recognizer import _settings as settings
from arcwise.models.recognizer._settings import MISLABELLED


def learn_weights(
    distances: np.ndarray, start: np.ndarray, codes: np.ndarray, groups: np.ndarray, pull: float
) -> np.ndarray:
    """Weights that sum to 1, for ``distances`` by view, example and example."""
    few = _few_of_each(codes)
    distances, codes, groups = distances[:, few[:, None], few], codes[few], groups[few]
    rows = recurring(codes, groups)
    if len(start) == 1 or rows.sum() < settings.FEWEST_TO_WEIGH:
        return start
    apart, same = np.not_equal.outer(groups[rows], groups), np.equal.outer(codes, codes)
    # Each class gets one vote in all, however many of its examples are left once the group is out.
    log_votes = np.where(apart, -np.log((apart @ same.astype(float)).clip(1)), -np.inf)
    prior = np.log(np.r_[start, settings.NEIGHBOUR_SHARPNESS])
    arguments = prior, distances[:, rows].astype(float), log_votes, same[rows], pull
    found = minimize(
        neighbour_loss,
        prior,
        arguments,
        jac=True,
        method="L-BFGS-B",
        options={"maxfun": settings.WEIGHING_STEPS},
    )
    return softmax(found.x[:-1])


def neighbour_loss(
    logs: np.ndarray,
    prior: np.ndarray,
    distances: np.ndarray,
    log_votes: np.ndarray,
    same: np.ndarray,
    pull: float = settings.PULL,
) -> tuple[float, np.ndarray]:
    """The penalised log loss and its gradient. ``logs`` are of the weights, and then of a sharpness."""
    weights, sharpness = softmax(logs[:-1]), np.exp(logs[-1])
    chances = softmax(log_votes - sharpness * np.tensordot(weights, distances, 1), axis=1)
    right = (chances * same).sum(axis=1, keepdims=True)
    by_weight = np.tensordot(distances, sharpness * chances * (same - right) / (right + MISLABELLED), 2)
    gradient = np.r_[weights * (by_weight - weights @ by_weight), weights @ by_weight]
    tension = np.r_[np.full(len(weights), pull), 1] * (logs - prior)
    return tension @ (logs - prior) / 2 - np.log(right + MISLABELLED).sum(), gradient + tension


def _few_of_each(codes: np.ndarray) -> np.ndarray:
    """Of very many classes only some are taken, so that each keeps a few examples."""
    rng = np.random.default_rng(0)
    classes = rng.permutation(np.unique(codes))[: settings.WEIGHING // settings.FEWEST_OF_EACH]
    share = settings.WEIGHING // len(classes)
    return np.concatenate([rng.permutation(np.flatnonzero(codes == code))[:share] for code in classes])
