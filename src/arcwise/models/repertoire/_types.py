"""Types among vectors: density peaks that persist, merged until each pair is clearly apart."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from sklearn.neighbors import NearestNeighbors

from arcwise.compute.jit import kernel
from arcwise.models.repertoire import _settings as tuned

NOISE = -1


class Types(NamedTuple):
    labels: np.ndarray  # From 0, in no order, or `NOISE`.
    fewer: int  # How many fewer types a stricter rule would give,
    more: int  # and how many more a looser one.
    graded: list[tuple[int, int]]
    mixed: Sequence[int] = ()  # Those that may hold several.


def nearest(
    vectors: np.ndarray, count: int, others: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The distances and positions of the nearest vectors to each of the others, or to each of themselves."""
    index = NearestNeighbors(n_neighbors=min(count, len(vectors) - (others is None)), algorithm="brute")
    return index.fit(vectors).kneighbors(others)


def find_types(vectors: np.ndarray, distances: np.ndarray, neighbours: np.ndarray) -> Types:
    """From each vector's `nearest`."""
    count = int(np.clip(len(vectors) // 12, 2, tuned.NEIGHBOURS))
    distances, neighbours = distances[:, :count], np.ascontiguousarray(neighbours[:, :count])
    return types_from(vectors, density_peaks(distances, neighbours), neighbours)


def density_peaks(distances: np.ndarray, neighbours: np.ndarray) -> np.ndarray:
    """ToMATo (Chazal and others, 2013): climb the density, and merge the peaks that do not persist."""
    density = -np.log(np.square(distances, dtype=float).mean(axis=1) + 1e-12) / 2
    peaks = np.full(len(density), -1)
    _climb(density, np.argsort(-density, kind="stable"), neighbours, tuned.PERSISTENCE, peaks)
    return np.unique(peaks, return_inverse=True)[1]


def types_from(vectors: np.ndarray, parts: np.ndarray, neighbours: np.ndarray) -> Types:
    groups = _Groups(vectors.astype(float), parts)
    most, count = groups.merge_under(1 / tuned.DOUBT), groups.merge_under(1)
    labels, is_type = groups.owners[parts], groups.are_types()
    labels[~is_type[labels]] = NOISE
    pairs = np.unique(np.sort(np.c_[labels.repeat(neighbours.shape[1]), labels[neighbours].ravel()]), axis=0)
    graded = [
        (a, b) for a, b in pairs if NOISE < a < b and groups.separation(a, np.array([b]))[0] < tuned.GRADED
    ]
    ranks = np.r_[np.cumsum(is_type) - 1, NOISE]
    fewer, more = max(count - groups.merge_under(tuned.DOUBT), 0), max(most - count, 0)
    return Types(ranks[labels], fewer, more, [(int(ranks[a]), int(ranks[b])) for a, b in graded])


def separation(one: np.ndarray, other: np.ndarray) -> float:
    """Between two groups of vectors, as a share of what two types need."""
    return _Groups(np.r_[one, other].astype(float), np.repeat([0, 1], [len(one), len(other)])).least_level


def merged_to(vectors: np.ndarray, labels: np.ndarray, count: int) -> np.ndarray:
    """So many groups, by merging the least separated pair again and again."""
    kinds, parts = np.unique(labels, return_inverse=True)
    groups = _Groups(vectors.astype(float), parts)
    for _ in range(len(kinds) - count):
        groups.merge_closest()
    return kinds[groups.owners[parts]]


class _Groups:
    """Agglomeration on each group's size, mean and scatter, so that no matrix over the units is needed."""

    def __init__(self, vectors: np.ndarray, parts: np.ndarray) -> None:
        self.sizes = np.bincount(parts)
        members = np.split(vectors[parts.argsort(kind="stable")], np.cumsum(self.sizes)[:-1])
        self.means = np.array([each.mean(axis=0) for each in members])
        self._scatters = np.array(
            [(each - mean).T @ (each - mean) for each, mean in zip(members, self.means)]
        )
        self.owners = np.arange(len(members))
        self._best, self._partners = np.full(len(members), np.inf), self.owners.copy()
        for group in range(len(members)):
            self._compare(group)

    @property
    def least_level(self) -> float:
        return float(self._best.min())

    def merge_under(self, level: float) -> int:
        """Merge pairs until none has under this share of the separation that types need. Count the types."""
        while self.least_level < level:
            self.merge_closest()
        return int(self.are_types().sum())

    def merge_closest(self) -> None:
        kept = int(self._best.argmin())
        pair = [kept, gone := self._partners[kept]]
        step, sizes = self.means[kept] - self.means[gone], self.sizes[pair]
        self._scatters[kept] += self._scatters[gone] + np.outer(step, step) * sizes.prod() / sizes.sum()
        self.means[kept], self.sizes[pair] = sizes @ self.means[pair] / sizes.sum(), (sizes.sum(), 0)
        self.owners[self.owners == gone], self._best[gone] = kept, np.inf
        for group in np.flatnonzero(np.isin(self._partners, pair) & (self.sizes > 0)).tolist():
            self._compare(group)

    def are_types(self) -> np.ndarray:
        return self.sizes >= tuned.FEWEST

    def separation(self, group: int, others: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """d' along the line between the means, and their distance less what chance adds to it."""
        steps, pairs = self.means[others] - self.means[group], np.c_[np.full(len(others), group), others]
        squares = np.square(steps).sum(axis=1) + 1e-12
        scatters, sizes = self._scatters[pairs], self.sizes[pairs]
        chance = (np.einsum("ijkk->ij", scatters) / np.maximum(sizes - 1, 1) / sizes).sum(axis=1)
        along = np.einsum("ijk,ik->ij", (scatters @ steps[:, None, :, None])[..., 0], steps) / sizes
        distances = np.sqrt(np.maximum(squares - chance, 0))
        return distances / np.sqrt(along.mean(axis=1) / squares + 1e-9), distances

    def _compare(self, group: int) -> None:
        apart = np.where(self.sizes > 0, np.square(self.means - self.means[group]).sum(axis=1), np.inf)
        apart[group], self._best[group] = np.inf, np.inf
        others = np.argsort(apart, kind="stable")[: tuned.RIVALS]
        if len(others := others[apart[others] < np.inf]):
            clarity, distances = self.separation(group, others)
            levels = clarity * np.minimum(1 / tuned.CLEAR, distances / tuned.APART)
            self._best[group], self._partners[group] = levels.min(), others[levels.argmin()]


@kernel
def _climb(
    density: np.ndarray, order: np.ndarray, neighbours: np.ndarray, least: float, peaks: np.ndarray
) -> None:
    """Union-find from the densest point down. A peak that has not persisted dies on meeting a higher one."""
    for point in order:
        peaks[point] = own = point
        for other in neighbours[point]:
            if peaks[other] < 0:
                continue
            while peaks[other] != other:
                other = peaks[other]
            lower, higher = (other, own) if density[other] < density[own] else (own, other)
            if own == point or density[lower] - density[point] < least:
                peaks[lower] = own = higher
    for point in order:
        peak = point
        while peaks[peak] != peak:
            peak = peaks[peak]
        peaks[point] = peak
