"""Folds for cross-validation, such that the sound in each is as new to the rest as another take would be."""

import numpy as np
from scipy.cluster.hierarchy import linkage

from arcwise.models.monitor import _settings as settings


def find_folds(spectra: np.ndarray, recordings: np.ndarray) -> np.ndarray:
    """Number each window's fold from 0. A recording's windows are together and in order.

    Recordings stay whole if there are enough, and are otherwise cut into pieces. The most alike are then
    joined into takes, since one take may be filed as many clips, or many takes as one file.
    """
    count = len(spectra)
    take = max(min(settings.TAKE, count / (settings.FEWEST_RECORDINGS + 1)), count / settings.MOST_TAKES)
    _, first, owner, sizes = np.unique(recordings, return_index=True, return_inverse=True, return_counts=True)
    stays_whole = (2 * sizes <= count) & (len(sizes) >= settings.FEWEST_RECORDINGS)
    within = (np.arange(count) - first[owner]) // np.ceil(take / settings.PIECE).astype(int)
    pieces = np.unique(first[owner] + np.where(stays_whole[owner], 0, within), return_inverse=True)[1]
    pieces = pieces // (pieces.max() // settings.MOST_FITTED + 1)
    lengths = np.bincount(pieces)
    means = np.zeros((len(lengths), spectra.shape[1]))
    np.add.at(means, pieces, spectra / lengths[pieces, None])
    takes = _largest_clusters(means, lengths, take * (1 + 1 / settings.PIECE))
    return _dealt(takes[pieces])


def _largest_clusters(points: np.ndarray, sizes: np.ndarray, most: float) -> np.ndarray:
    """Each point's largest cluster in Ward's tree whose sizes sum to no more than ``most``."""
    merges = linkage(points, "ward")[:, :2].astype(int)
    totals = sizes.tolist()
    for left, right in merges:
        totals.append(totals[left] + totals[right])
    labels = np.arange(len(totals))
    for node in range(len(totals) - 1, len(points) - 1, -1):
        if totals[node] <= most:
            labels[merges[node - len(points)]] = labels[node]
    return labels[: len(points)]


def _dealt(takes: np.ndarray) -> np.ndarray:
    """Deal the takes into a few folds, longest first, so that the folds are of much the same length."""
    _, takes, sizes = np.unique(takes, return_inverse=True, return_counts=True)
    return np.argsort(np.argsort(-sizes, kind="stable"))[takes] % settings.MOST_FOLDS
