"""Units that no landmark is like. Vectors put them in the nearest type, so they are compared afresh."""

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from arcwise.compute.sampling import evenly
from arcwise.models.repertoire import _settings as tuned
from arcwise.models.repertoire._types import NOISE
from arcwise.models.repertoire._vectors import UnitVectors


def with_strays_sorted(labels: np.ndarray, positions: np.ndarray, space: UnitVectors) -> np.ndarray:
    """The labels of the units at these positions, with new ones for rare types, and `NOISE` for oddities."""
    remoteness, excess = space.remoteness[positions], np.full(len(labels), np.inf)
    for label in range(labels.max() + 1):
        own = np.flatnonzero(labels == label)
        over = remoteness[own] - np.quantile(remoteness[own], 0.25)
        # A type that holds most of the units sets the scale of the distances, and so cannot be judged by it.
        if 2 * len(own) > len(labels) or not _is_scattered(positions[own[over < tuned.STRAY]], space):
            excess[own] = over
    sorted_out = np.where(excess > tuned.ODD, NOISE, labels)
    strays = np.array(evenly(np.flatnonzero(excess > tuned.STRAY).tolist(), tuned.MOST_STRAYS), int)
    if len(strays) >= tuned.FEWEST:
        scale = squareform(np.minimum.outer(remoteness[strays], remoteness[strays]), checks=False)
        tree = linkage(space.between(positions[strays].tolist()) / (scale + 1e-9), "average")
        kin = fcluster(tree, tuned.KINSHIP, "distance")
        is_rare = np.bincount(kin)[kin] >= tuned.FEWEST
        sorted_out[strays[is_rare]] = labels.max() + kin[is_rare]
    return np.where(np.bincount(sorted_out + 1)[sorted_out + 1] < tuned.FEWEST, NOISE, sorted_out)


def _is_scattered(members: np.ndarray, space: UnitVectors) -> bool:
    """Whether they are alike only in being strange."""
    probes = evenly(members.tolist(), tuned.PROBED)
    return len(probes) < 2 or bool(np.median(space.between(probes)) > tuned.LOOSEST)
