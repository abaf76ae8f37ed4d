"""Telling the takes in normal sound apart, however they were filed, and how much the next may differ."""

from typing import NamedTuple

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import pdist, squareform

from arcwise.compute.sampling import evenly
from arcwise.models.monitor import _settings as settings


class Takes(NamedTuple):
    n_takes: int  # Those that sound different, and at most one for each recording.
    variance: np.ndarray  # That they lead one to expect of each column, in the next take.


def find_takes(rows: np.ndarray, follows: np.ndarray, recordings: np.ndarray, spectrum: slice) -> Takes:
    """Cluster pieces of a few windows by single linkage, so that a slow drift stays one take.

    Two takes that differ a little show that a third may differ by far more. Those that differ greatly are
    other loads or backgrounds, and show nothing of the kind.
    """
    pieces = _pieces(rows, follows)
    tree = linkage(pieces[:, spectrum], "single")
    labels = fcluster(tree, settings.TAKE_GAP * np.median(tree[:, 2]), "distance")
    # A piece on its own is a noise that passed.
    lasting = np.flatnonzero(np.bincount(labels) > 1)
    takes = np.array([pieces[labels == label].mean(axis=0) for label in lasting])
    gaps = squareform(pdist(takes[:, spectrum], "cityblock")) / takes[:, spectrum].shape[1]
    np.fill_diagonal(gaps, np.inf)
    steps = (takes - takes[gaps.argmin(axis=1)])[gaps.min(axis=1) < settings.LEVEL_STEP]
    variance = np.square(steps).sum(axis=0) / max(len(steps), 1) * settings.NEXT_TAKE / len(takes) ** 3
    return Takes(min(len(takes), len(np.unique(recordings))), variance)


def _pieces(rows: np.ndarray, follows: np.ndarray) -> np.ndarray:
    """The mean of each column's lower half in each piece, which leaves out a slow stroke."""
    runs = np.split(rows, np.flatnonzero(~follows)[1:])
    size = min(settings.PIECE, int(np.median([len(run) for run in runs])))
    pieces = [run[at : at + size] for run in runs for at in range(0, len(run) - size + 1, size)]
    return np.sort(evenly(pieces, settings.MOST_FITTED), axis=1)[:, : max(size // 2, 1)].mean(axis=1)
