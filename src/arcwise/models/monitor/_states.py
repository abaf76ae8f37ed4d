"""Sorting normal windows into the machine's states, such as its loads or speeds."""

from itertools import combinations

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import pdist

from arcwise.models.monitor._settings import (
    LEVEL_STEP,
    MOST_FITTED,
    MOST_STATES,
    SMALLEST_STATE,
    STATE_GAP,
)


def find_states(spectra: np.ndarray, follows: np.ndarray) -> np.ndarray:
    """Number each window's state from 0.

    The windows are cut into too many clusters, and these are joined again unless a clear gap lies between
    them. So a drift stays one state, and a state that lasts only moments, such as the windows that hold a
    slow thump, joins the one that it interrupts. ``follows`` marks the windows that continue a recording.
    """
    sample = spectra[:: -(-len(spectra) // MOST_FITTED)]
    labels = fcluster(linkage(sample, "ward"), min(MOST_STATES, len(sample) // 3), "maxclust")
    centres = np.array([sample[labels == label].mean(axis=0) for label in np.unique(labels)])
    labels = np.argmax(spectra @ centres.T - np.square(centres).sum(axis=1) / 2, axis=1)
    while pair := _pair_to_join(spectra, labels, follows):
        labels[labels == pair[1]] = pair[0]
    return np.unique(labels, return_inverse=True)[1]


def _pair_to_join(spectra: np.ndarray, labels: np.ndarray, follows: np.ndarray) -> tuple[int, int] | None:
    members = {label: spectra[labels == label] for label in np.unique(labels)}
    pairs = list(combinations(members, 2))
    pairs = [
        pairs[at] for at in pdist([rows.mean(axis=0) for rows in members.values()]).argsort(kind="stable")
    ]
    moves = np.zeros((labels.max() + 1,) * 2)
    np.add.at(moves, (np.roll(labels, 1)[follows], labels[follows]), 1)

    def fewer(a: int, b: int) -> int:
        return min(len(members[a]), len(members[b]))

    tests = (
        lambda a, b: fewer(a, b) < SMALLEST_STATE * min(moves[a, b], moves[b, a]),
        lambda a, b: fewer(a, b) < SMALLEST_STATE or not _apart(members[a], members[b]),
    )
    return next((pair for belong_together in tests for pair in pairs if belong_together(*pair)), None)


def _apart(a: np.ndarray, b: np.ndarray) -> bool:
    level_a, level_b = a.mean(axis=1, keepdims=True), b.mean(axis=1, keepdims=True)
    if abs(level_a.mean() - level_b.mean()) >= LEVEL_STEP and _gap(level_a, level_b) >= STATE_GAP:
        return True
    return _gap(a - level_a, b - level_b) >= STATE_GAP


def _gap(a: np.ndarray, b: np.ndarray) -> float:
    """How many standard deviations apart two clusters lie, on the line between their centres.

    Each row is placed on a line drawn without it: in many dimensions a few rows would fit their own noise.
    """
    centre_a, centre_b = a.mean(axis=0), b.mean(axis=0)
    medians, spreads = [], []
    for rows, own, other, sign in ((a, centre_a, centre_b, 1), (b, centre_b, centre_a, -1)):
        rest = own + (own - rows) / (len(rows) - 1)
        places = sign * np.einsum("wd,wd->w", rows - (rest + other) / 2, rest - other)
        medians.append(np.median(places))
        spreads.append(1.25 * np.abs(places - medians[-1]).mean())
    return (medians[0] - medians[1]) / max(np.average(spreads, weights=[len(a), len(b)]), 1e-9)
