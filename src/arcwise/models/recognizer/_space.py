"""All that is learnt without labels: views that suit some items, and landmarks to measure others against."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from arcwise.compute.sampling import evenly
from arcwise.compute.threads import thread_map
from arcwise.models.recognizer import _settings as settings
from arcwise.models.recognizer._choosing import Chosen, unpadded
from arcwise.models.recognizer._decoys import decoys
from arcwise.models.recognizer._embedding import JointEmbedding
from arcwise.models.recognizer._robustness import altered, robustness
from arcwise.models.recognizer._view_set import Descriptors, ReferenceSet, ViewSet
from arcwise.signals.series import Series


class Distances(NamedTuple):
    """From some items, in each view."""

    landmarks: np.ndarray  # (views, items, landmarks)
    decoys: np.ndarray  # (decoy views, items), to the nearest decoy.

    def take(self, rows: np.ndarray, columns: np.ndarray) -> "Distances":
        return Distances(self.landmarks[:, rows[:, None], columns], self.decoys[:, rows])


class Space:
    """The landmarks, described and packed. ``decoy_views`` is empty unless it has all that decoys need."""

    def __init__(
        self, chosen: Chosen, landmarks: Sequence[Any], n_jobs: int | None, *, with_decoys: bool = True
    ) -> None:
        self.views, self.landmarks, self._chosen = chosen.views, landmarks, chosen
        self.view_set = ViewSet(self.views)
        self.described = self.view_set.adapt(landmarks, n_jobs)
        self._references = ReferenceSet(self.views, self.described)
        self._embeddings: dict[bytes, JointEmbedding] = {}
        places = {self.views[at].name: at for at in chosen.built_in}
        self.decoy_views: list[int] = []
        if with_decoys and chosen.analysis and places.keys() >= set(settings.DECOY_VIEWS):
            self.decoy_views = [places[name] for name in settings.DECOY_VIEWS]
            few = self.view_set.only(self.decoy_views)
            self._decoys = ReferenceSet(
                few.views, few.describe(decoys(chosen.sample, chosen.analysis), n_jobs)
            )

    @property
    def linear_views(self) -> dict[int, float]:
        """Each vector of a series also gets a linear regression. These are their starting weights."""
        return {
            at: settings.LINEAR_WEIGHTS.get(view.name, settings.OTHER_LINEAR_WEIGHT)
            for at, (view, description) in enumerate(zip(self.views, self.described[0]))
            if description.ndim == 1 and isinstance(self.landmarks[0], Series)
        }

    def among(self, n_jobs: int | None) -> Distances:
        return Distances(self._references.distances(None, n_jobs), self.to_decoys(self.described, n_jobs))

    def measure(self, items: Sequence[Any], n_jobs: int | None) -> Distances:
        """One thread describes while another warps."""

        def measure_some(some: Sequence[Any]) -> Distances:
            described = self.view_set.describe(some, 1)
            return Distances(self._references.distances(described, n_jobs), self.to_decoys(described, 1))

        parts = thread_map(measure_some, self.view_set.tasks(items), n_jobs)
        return Distances(*(np.concatenate(part, axis=1) for part in zip(*parts)))

    def to_decoys(self, described: Sequence[Descriptors], n_jobs: int | None) -> np.ndarray:
        if not self.decoy_views or not described:
            return np.zeros((len(self.decoy_views), len(described)), np.float32)
        parts = [[descriptors[at] for at in self.decoy_views] for descriptors in described]
        return self._decoys.distances(parts, n_jobs).min(axis=2)

    def embedding(self, factors: np.ndarray, n_jobs: int | None) -> JointEmbedding:
        """Of the views, weighted by these factors. It takes all the landmarks' distances, so it is kept."""
        if (key := factors.tobytes()) not in self._embeddings:
            self._embeddings[key] = JointEmbedding.fit(factors, self._references.distances(None, n_jobs))
        return self._embeddings[key]

    def starting_weights(self, n_jobs: int | None) -> np.ndarray:
        """They sum to 1. Those of most encoders' views depend on their `robustness`."""
        weights = np.array([view.weight for view in self.views], float)
        for at, value in self.robustness(n_jobs).items():
            weights[at] = self._chosen.encoded[at].weight({**self._chosen.traits, "robustness": value})
        return weights / weights.sum()

    def robustness(self, n_jobs: int | None) -> dict[int, float]:
        """Of each view that has to be tried on altered copies, by its position."""
        tried, own = (
            [at for at, role in self._chosen.encoded.items() if role.is_tried],
            self._chosen.built_in,
        )
        if not tried or not own or len(self.landmarks) < 2:
            return {}
        originals = np.resize(evenly(range(len(self.landmarks)), settings.COPIES), settings.COPIES)
        rng = np.random.default_rng(0)
        copies = [altered(unpadded(self.landmarks[at]), rng) for at in originals]
        distances = self.measure(copies, n_jobs).landmarks
        factors = [self.views[at].weight / (distances[at].mean() + 1e-30) for at in own]
        built_in = fuse(np.array(factors), distances[own])
        return {at: robustness(distances[at], built_in, originals) for at in tried}


def mean_distances(among: np.ndarray) -> np.ndarray:
    """Of each view. One in which all the items look alike gets so large a mean that it counts for nothing."""
    count = among.shape[1]
    means = among.sum(axis=(1, 2), dtype=float) / max(count * (count - 1), 1)
    return np.where(means < 1e-6, 1e30, means)


def fuse(factors: np.ndarray, distances: np.ndarray) -> np.ndarray:
    """The views' weighted sum."""
    return np.einsum("v,vij->ij", factors.astype(np.float32), distances)
