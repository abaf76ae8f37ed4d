"""Logistic regression by Newton's method, with an offset of its own for each group if there are any."""

import numpy as np
from scipy.special import expit

NEGATIVES = 200_000  # The most rows with a target of 0. More are thinned.
PENALTY = 1e-5  # On the squares of the weights, where the rows' own weights sum to 1.
OFFSET_PENALTY = 0.02  # Likewise on a group's offset, for each of its positives.


def fit_logistic(columns, targets, weights, groups=None):
    """The weight of each column by name, and a constant. Targets run from 0 to 1, and NaN teaches nothing."""
    is_known = ~np.isnan(targets) & (weights > 0)
    chances = is_known * np.where(
        targets > 0, 1, min(NEGATIVES / max((is_known & (targets == 0)).sum(), 1), 1)
    )
    rows = np.flatnonzero(np.random.default_rng(0).random(len(chances)) < chances)
    inputs = np.column_stack([*(column[rows] for column in columns.values()), np.ones(len(rows))])
    targets, weights = targets[rows], weights[rows] / chances[rows]
    weights = weights / weights.sum()
    members = np.zeros(len(rows), int) if groups is None else groups[rows]
    prior = (
        np.array([1e9])
        if groups is None
        else OFFSET_PENALTY * np.bincount(members, weights * (targets + 0.02)) + 1e-9
    )
    fitted, offsets = np.zeros(inputs.shape[1]), np.zeros(len(prior))
    for _ in range(12):
        chances = expit(inputs @ fitted + offsets[members])
        errors, curvature = weights * (chances - targets), weights * chances * (1 - chances)
        # The offsets' block of the Hessian is diagonal, so they are eliminated first (the Schur complement).
        own = np.bincount(members, curvature) + prior
        cross = np.array([np.bincount(members, curvature * column) for column in inputs.T])
        slopes = np.bincount(members, errors) + prior * offsets
        hessian = (inputs.T * curvature) @ inputs - cross / own @ cross.T + PENALTY * np.eye(len(fitted))
        step = np.linalg.solve(hessian, errors @ inputs + PENALTY * fitted - cross / own @ slopes)
        fitted, offsets = fitted - step, offsets - (slopes - step @ cross) / own
    return dict(zip([*columns, "constant"], fitted.round(3).tolist()))
