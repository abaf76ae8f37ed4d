"""From log odds to scores. The like sounds of each bout vote, as in a search, but by their sketches."""

from collections.abc import Callable

import numpy as np
from scipy.special import expit

from arcwise.compute.threads import thread_map
from arcwise.models.finder._odds import votes
from arcwise.models.finder._patches import scaled
from arcwise.models.shortlist._sketches import directions

_BLOCK = 16384  # Sketches that are voted on at a time.
_KNOTS = 24


def shares_of_vote(
    sketches: np.ndarray,
    starts: np.ndarray,
    seconds: np.ndarray,
    odds: np.ndarray,
    reach: float,
    n_jobs: int | None,
) -> np.ndarray:
    """Their starts are in order. Voters count as they are alike in their looks and in their new lengths."""

    def shares(first: int) -> np.ndarray:
        own = starts[first : first + _BLOCK]
        rows = slice(
            np.searchsorted(starts, own[0] - reach), np.searchsorted(starts, own[-1] + reach, "right")
        )
        angles = np.log(seconds[rows], dtype=np.float32)
        vectors = scaled(np.column_stack([directions(sketches[rows]), np.cos(angles), np.sin(angles)]))
        found = votes(starts[rows], expit(odds[rows, 0], dtype=float), vectors, reach)
        return found[first - rows.start :][: len(own)]

    return np.concatenate(thread_map(shares, range(0, len(starts), _BLOCK), n_jobs))


def with_vote(odds: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """From columns of log odds, as in `FOUND`."""
    alone, backed = odds[:, 1], odds[:, 2]
    return alone + shares * (backed - alone)


def calibration(odds: np.ndarray, wanted: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    """Gives scores that keep the order of log odds, and spread these like the wanted (quantile mapping).

    Sketches tell sounds apart less well than a search does, so their vote is diluted and their odds run low.
    """
    if not len(odds):
        return lambda own: expit(own).round(6)
    ranks = np.unique(np.geomspace(1, len(odds), _KNOTS).astype(int))[::-1]
    knots, targets = np.sort(odds)[-ranks], np.sort(wanted)[-ranks]
    return lambda own: expit(own + np.interp(own, knots, targets - knots)).round(6)
