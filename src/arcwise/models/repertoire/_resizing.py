"""More or fewer types than were found, and the types that may hold several."""

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage

from arcwise.compute.sampling import evenly
from arcwise.models.repertoire import _settings as tuned
from arcwise.models.repertoire._types import NOISE, merged_to, nearest, separation


def best_split(vectors: np.ndarray) -> tuple[float, np.ndarray]:
    """The `separation` of the halves of Ward's first split, and which vectors are in the second."""
    if len(vectors) < 2 * tuned.FEWEST:
        return -np.inf, np.zeros(len(vectors), bool)
    sample = vectors[evenly(range(len(vectors)), tuned.MOST_SPLIT)]
    is_second = (fcluster(linkage(sample, "ward"), 2, "maxclust") == 2)[nearest(sample, 1, vectors)[1][:, 0]]
    if not is_second.any():
        return -np.inf, is_second
    is_enough = min(is_second.sum(), (~is_second).sum()) > tuned.FEWEST
    return separation(vectors[~is_second], vectors[is_second]) * is_enough, is_second


def mixed_types(vectors: np.ndarray, labels: np.ndarray) -> list[int]:
    kinds = np.flatnonzero(np.bincount(labels[labels != NOISE]) >= tuned.FEWEST_MIXED).tolist()
    return [kind for kind in kinds if best_split(vectors[labels == kind])[0] > tuned.MIXED]


def resized(vectors: np.ndarray, labels: np.ndarray, count: int) -> np.ndarray:
    """With the least distinct types merged, or the most divided ones split, as far as their members allow."""
    labels, is_typed = labels.copy(), labels != NOISE
    if len(kinds := np.unique(labels[is_typed]).tolist()) > count:
        labels[is_typed] = merged_to(vectors[is_typed], labels[is_typed], count)
        return labels
    splits = {kind: best_split(vectors[labels == kind]) for kind in kinds}
    while 0 < len(splits) < count and splits[kind := max(splits, key=lambda own: splits[own][0])][0] >= 0:
        labels[np.flatnonzero(labels == kind)[splits[kind][1]]] = new = labels.max() + 1
        splits |= {own: best_split(vectors[labels == own]) for own in (kind, new)}
    return labels
