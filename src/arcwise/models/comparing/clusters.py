"""Groups among unlabelled items, each with a typical member."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Unpack

import numpy as np
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import pdist, squareform

from arcwise.compute.checks import whole_number
from arcwise.compute.sampling import evenly
from arcwise.display import PlottedResult
from arcwise.io.dataset import Dataset
from arcwise.io.listing import Inputs
from arcwise.models.comparing.distances import LoadedItems, survey
from arcwise.models.comparing.yardstick import Settings, Yardstick
from arcwise.models.recognizer import FusedViews
from arcwise.progress import counted

_LANDMARKS = 100  # The items to which the views adapt.
_PLAIN = 0.6  # A silhouette that needs no test.
_TESTED = range(10, 101)  # Items. Fewer cannot beat chance, and among more the test overlooks a rare kind.
_DRAWS = 20
_BEYOND_CHANCE = 2  # Standard deviations.


@dataclass(frozen=True, eq=False, repr=False)
class Clusters(PlottedResult):
    """Items in groups, which are numbered from 0, largest first.

    Attributes
    ----------
    labels : ndarray of shape (n_items,)
        Each item's group.
    typical : ndarray of shape (n_groups,)
        The index of each group's medoid: the member that is nearest to the others.
    to_typical : ndarray of shape (n_items,)
        Each item's distance from the typical member of its group.
    silhouette : float
        How well apart the groups stand, from about 0 for an arbitrary split to 1.
    tree : ndarray of shape (n_items - 1, 4)
        The merges, as `scipy.cluster.hierarchy.linkage` gives them.
    """

    labels: np.ndarray
    typical: np.ndarray
    to_typical: np.ndarray
    silhouette: float
    tree: np.ndarray

    def __str__(self) -> str:
        return f"{counted(len(self.labels), 'item')} in {counted(len(self.typical), 'group')}."


def cluster(
    items: Inputs,
    *,
    n_clusters: int | None = None,
    n_jobs: int | None = None,
    **settings: Unpack[Settings],
) -> Clusters:
    """Group items by their distances in the views of a `Recognizer`, fused. Their order plays no part.

    Parameters
    ----------
    items : list of items
    n_clusters : int, optional
        By default it is chosen by the silhouette, up to twice the square root of the number of items. It is 1
        if from 10 to 100 items split no better than chance.
    n_jobs : int, optional
        Threads. By default, one for each core.
    **settings
        As for `distance`. With any of them, it is the `pairwise` distances that are grouped.
    """
    return cluster_survey(survey(items, n_jobs=n_jobs, **settings), n_clusters, n_jobs, settings)[0]


def cluster_survey(
    surveyed: LoadedItems, n_clusters: int | None, n_jobs: int | None, settings: Mapping[str, object]
) -> tuple[Clusters, Yardstick]:
    """The items are grouped in their canonical order, which settles every tie."""
    order, yardstick = np.array(surveyed.order), surveyed.yardstick
    data = surveyed.sides[0].take(surveyed.order)
    if any(settings.values()):
        distances = surveyed._replace(sides=[data]).matrix(n_jobs).distances
    else:
        sample = evenly(data.entries, _LANDMARKS)
        sample += [surveyed.slowest] * all(entry is not surveyed.slowest for entry in sample)
        views = FusedViews(Dataset(sample).loaded(strict=True, n_jobs=n_jobs).items, n_jobs=n_jobs)
        distances = views.between(entry.item for entry in data.read(strict=True, n_jobs=n_jobs))
        yardstick = replace(yardstick, analysis=views.analysis)
    found, places = cluster_distances(distances, n_clusters), order.argsort()
    nodes = np.r_[order, len(order) : 2 * len(order)]
    tree = np.c_[nodes[found.tree[:, :2].astype(int)], found.tree[:, 2:]]
    labels, to_typical = found.labels[places], found.to_typical[places]
    return Clusters(labels, order[found.typical], to_typical, found.silhouette, tree), yardstick


def cluster_distances(distances: np.ndarray, n_clusters: int | None = None) -> Clusters:
    """Group the items of a symmetric matrix.

    Each distance is divided by how remote its two items are on the whole, or else outliers would use up the
    groups. Merging then follows Ward's criterion, which needs only the distances, and no centres.
    """
    count = len(distances)
    if n_clusters is not None:
        n_clusters = whole_number("n_clusters", n_clusters, minimum=1, maximum=count)
    tree, cuts, scores = _split(distances, n_clusters)
    # The silhouette favours a few coarse groups, which this offsets.
    best = 0 if n_clusters else int(np.argmax(scores * np.sqrt([1 - 1 / (cut.max() + 1) for cut in cuts])))
    labels, silhouette = cuts[best], float(scores[best])
    if not n_clusters and silhouette < _PLAIN and count in _TESTED and not _beats_chance(distances):
        labels, silhouette = np.zeros_like(labels), 0.0

    groups = sorted(
        (np.flatnonzero(labels == label) for label in range(labels.max() + 1)), key=lambda g: (-len(g), g[0])
    )
    typical = np.array([group[np.argmin([distances[at, group].sum() for at in group])] for group in groups])
    for label, group in enumerate(groups):
        labels[group] = label
    return Clusters(labels, typical, distances[np.arange(count), typical[labels]], silhouette, tree)


def _split(
    distances: np.ndarray, n_clusters: int | None = None
) -> tuple[np.ndarray, list[np.ndarray], np.ndarray]:
    """The tree, the labels of the cuts worth trying from finest to coarsest, and their silhouettes."""
    count = len(distances)
    remoteness = distances.sum(axis=1) / max(1, count - 1)
    scale = np.where(remoteness > 0, remoteness, 1) ** -0.5
    condensed = np.concatenate(
        [row[at + 1 :] * scale[at + 1 :] * scale[at] for at, row in enumerate(distances)]
    )
    tree = linkage(condensed, "ward") if count > 1 else np.empty((0, 4))
    distinct = 1 + int(np.count_nonzero(tree[:, 2]))
    finest = n_clusters or max(1, min(count - 1, distinct, math.floor(2 * math.sqrt(count))))
    cuts = _cuts(tree, finest)[: 1 if n_clusters else max(1, finest - 1)]
    # Each item's summed distance to each of the finest groups gives the silhouette of every coarser cut too.
    members = cuts[0][:, None] == np.arange(finest)
    sums = scale[:, None] * (distances @ (members * scale[:, None]))
    return tree, cuts, np.array([_silhouette(sums, members.argmax(axis=0), labels) for labels in cuts])


def _beats_chance(distances: np.ndarray) -> bool:
    """Whether some cut is clearly better than it is in single clouds that have the same spread on every axis.

    Classical scaling gives the spreads. A random set of orthonormal axes then deals them out among the items.
    """
    rng, count = np.random.default_rng(0), len(distances)
    centring = np.eye(count) - 1 / count
    spreads = np.sqrt(np.linalg.eigvalsh(-centring @ distances**2 @ centring / 2)[1:].clip(0))
    if not spreads.any():
        return False
    clouds = np.linalg.qr(centring @ rng.normal(size=(_DRAWS, count, count - 1))).Q * spreads
    found = _split(distances)[2]
    chance = np.array([_split(squareform(pdist(cloud)))[2][-len(found) :] for cloud in clouds])
    return bool((found > chance.mean(axis=0) + _BEYOND_CHANCE * chance.std(axis=0)).any())


def _cuts(tree: np.ndarray, finest: int) -> list[np.ndarray]:
    """The labels with ``finest`` groups, then one fewer, and so on. Unlike a cut by height, ties split."""
    count = len(tree) + 1
    merges = tree[:, :2].astype(int)
    nodes = np.arange(2 * count - finest)
    for at in reversed(range(count - finest)):
        nodes[merges[at]] = nodes[count + at]
    cuts = [nodes[:count]]
    for at in range(count - finest, count - 1):
        cuts.append(np.where(np.isin(cuts[-1], merges[at]), count + at, cuts[-1]))
    return [np.unique(cut, return_inverse=True)[1] for cut in cuts]


def _silhouette(sums: np.ndarray, representatives: np.ndarray, labels: np.ndarray) -> float:
    sizes, own = np.bincount(labels), (np.arange(len(labels)), labels)
    if len(sizes) == 1:
        return 0.0
    totals = sums @ (labels[representatives, None] == np.arange(len(sizes)))
    within = totals[own] / np.maximum(sizes[labels] - 1, 1)
    totals[own] = np.inf
    between = (totals / sizes).min(axis=1)
    widths = (between - within) / np.maximum(np.maximum(between, within), np.finfo(float).tiny)
    return float((widths * (sizes[labels] > 1)).mean())
