"""From each view's distances to one answer."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from arcwise.io.storage import stored_array
from arcwise.learning.groups import cluster_groups, recurring
from arcwise.learning.labels import balance, centred_indicators
from arcwise.learning.ridge import kernel_ridge
from arcwise.models.recognizer import _settings as settings
from arcwise.models.recognizer._confidence import class_probabilities, fit_sharpness
from arcwise.models.recognizer._held_out import HeldOut, Regime
from arcwise.models.recognizer._novelty import Novelty, chance_of_no_class, evidence, ranks
from arcwise.models.recognizer._space import Distances, Space, fuse, mean_distances
from arcwise.models.recognizer._stacking import Linear, stacked, unstacked
from arcwise.models.recognizer._weights import learn_weights
from arcwise.signals.clicks import Clicks
from arcwise.signals.series import Series


def landmarks_first(codes: np.ndarray) -> tuple[np.ndarray, int]:
    """An order of the examples, and how many are landmarks: all of a few, or an even share of each class."""
    order = np.random.default_rng(0).permutation(len(codes))
    by_class = order[codes[order].argsort(kind="stable")]
    turns = np.arange(len(codes)) - np.searchsorted(codes[by_class], codes[by_class])
    count = min(settings.MOST_LANDMARKS, max(settings.MOST_PAIRS // len(codes), settings.LANDMARKS_OF_MANY))
    chosen = np.sort(by_class[turns.argsort(kind="stable")[: max(count, codes.max() + 1)]])
    return np.r_[chosen, np.delete(np.arange(len(codes)), chosen)], len(chosen)


class TrainingSet(NamedTuple):
    """The examples as numbers, with the landmarks first."""

    among: Distances  # The landmarks'.
    beyond: Iterable[Distances]  # The other examples', in blocks.
    codes: np.ndarray
    groups: np.ndarray | None
    kind: type  # Of the items.
    start: np.ndarray  # The views' weights.
    decoy_views: Sequence[int]
    linear_views: Mapping[int, float] = {}  # Those that get a regression of their own, with its weight.

    @property
    def may_cluster(self) -> bool:
        """Whether takes of one source lie together, so that clusters can stand in for groups.

        A few intervals carry no voice and no background. The clusters of a class of series are mostly its own
        variety, so holding them out would be too severe.
        """
        return not issubclass(self.kind, Clicks | Series)

    @property
    def pull(self) -> float:
        """Of the weights, towards where they start."""
        return settings.SERIES_PULL if issubclass(self.kind, Series) else settings.PULL


@dataclass(frozen=True, eq=False)
class Scorer:
    """Kernel ridge regression on the views' weighted distance."""

    weights: np.ndarray  # Of the views; they sum to 1.
    scales: np.ndarray  # Each view's mean distance among the landmarks.
    coefficients: np.ndarray  # (landmarks, classes)
    codes: np.ndarray  # The class of each landmark.
    decoy_views: Sequence[int]
    nearness: float  # The weight of the distance to each class's nearest landmark.
    linear: Linear

    @classmethod
    def fit(cls, training: TrainingSet) -> tuple["Scorer", HeldOut]:
        among, codes, views = training.among.landmarks, training.codes, list(training.decoy_views)
        count, scales = among.shape[1], mean_distances(among)
        groups = np.arange(len(codes)) if training.groups is None else training.groups.copy()
        scaled = among / scales[:, None, None].astype(np.float32)
        weights = learn_weights(scaled, training.start, codes[:count], groups[:count], training.pull)
        is_known = training.groups is not None and recurring(codes, groups).mean() >= settings.LEAST_RECURRING
        is_clustered = training.may_cluster and not is_known
        if is_clustered:
            groups[:count] = cluster_groups(fuse(weights, scaled), codes[:count], settings.CLUSTERS)

        fused, by_view, decoys, done = np.empty((len(codes), count), np.float32), [], [], 0
        for block in chain([training.among], training.beyond):
            rows = slice(done, done := done + block.decoys.shape[1])
            fused[rows] = fuse(weights / scales, block.landmarks)
            if is_clustered and rows.start:  # Each joins the cluster of its class's nearest landmark.
                groups[rows] = groups[
                    np.where(codes[rows, None] == codes[:count], fused[rows], np.inf).argmin(axis=1)
                ]
            by_view.append(
                block.landmarks[views].min(axis=2, where=groups[rows, None] != groups[:count], initial=np.inf)
            )
            decoys.append(block.decoys)
        coefficients, scores = regress(similarity(fused), codes, groups)
        fused[groups[:, None] == groups[:count]] = np.inf
        held_out = np.array([scores, _nearness(fused, codes[:count])])
        if training.linear_views:  # Their regressions learn from the landmarks alone.
            stack = stacked(among, training.linear_views, held_out[:, :count], codes[:count], groups[:count])
        else:
            stack = unstacked(held_out, count)
        scorer = cls(weights, scales, stack.ridge * coefficients, codes[:count], views, *stack[1:3])

        rows = slice(len(scores := stack.held_out))
        found = scorer._evidence(fused[rows], scores, np.hstack(by_view)[:, rows], np.hstack(decoys)[:, rows])
        found[~np.isfinite(found)] = 1  # Every landmark is in this example's group.
        regime: Regime = "series" if training.linear_views else "clusters" if is_clustered else "groups"
        return scorer, HeldOut.of(regime, codes[rows], groups[rows], scores, found)

    def fuse(self, distances: Distances) -> np.ndarray:
        """One distance from each item to each landmark, from those of the views."""
        return fuse(self.weights / self.scales, distances.landmarks)

    def scores(self, distances: Distances, fused: np.ndarray) -> np.ndarray:
        linear = self.linear(distances.landmarks).sum(axis=0)
        return similarity(fused) @ self.coefficients + self.nearness * _nearness(fused, self.codes) + linear

    def evidence(self, distances: Distances, fused: np.ndarray, scores: np.ndarray) -> np.ndarray:
        by_view = distances.landmarks[list(self.decoy_views)].min(axis=2)
        return self._evidence(fused, scores, by_view, distances.decoys)

    def shares(self, distances: np.ndarray, best: int, rival: int) -> np.ndarray:
        """Each view's part in one item's margin between two classes, to first order in its distances."""
        parts = (self.weights / self.scales)[:, None] * distances
        leverage = (self.coefficients[:, best] - self.coefficients[:, rival]) * similarity(parts.sum(axis=0))
        support = (parts.mean(axis=1, keepdims=True) - parts) @ leverage
        support[self.linear.views] += self.linear(distances[:, None])[:, 0, [best, rival]] @ [1, -1]
        support = support.clip(0)
        return support / support.sum() if support.any() else self.weights

    def _evidence(self, fused: np.ndarray, scores: np.ndarray, *views: np.ndarray) -> np.ndarray:
        scales = self.scales[list(self.decoy_views), None]
        return evidence(fused.min(axis=1), scores, *(distances / scales for distances in views))


class Scored(NamedTuple):
    """What a `Fusion` makes of some items. Positions are among the landmarks."""

    probabilities: np.ndarray
    novelty: np.ndarray  # The share of known items that are less strange.
    novel: np.ndarray  # The chance of being of no class.
    nearest: np.ndarray
    nearest_in_class: np.ndarray  # Of the likeliest class.


@dataclass(frozen=True, eq=False)
class Fusion(Scorer):
    """Everything that is learnt from the labels."""

    sharpness: float  # Of the softmax that turns scores into probabilities.
    novelty: Novelty

    @classmethod
    def learn(cls, training: TrainingSet) -> "Fusion":
        scorer, held_out = Scorer.fit(training)
        return cls(**vars(scorer), sharpness=fit_sharpness(held_out), novelty=Novelty.fit(held_out))

    def __call__(self, distances: Distances) -> Scored:
        fused = self.fuse(distances)
        scores = self.scores(distances, fused)
        deviations = self.novelty.deviations(self.evidence(distances, fused, scores), scores)
        novel = chance_of_no_class(deviations)
        probabilities = class_probabilities(scores, self.sharpness, novel)
        in_class = np.where(self.codes == probabilities.argmax(axis=1)[:, None], fused, np.inf)
        return Scored(
            probabilities,
            ranks(deviations),
            novel,
            fused.argmin(axis=1),
            in_class.argmin(axis=1),
        )

    def stored(self) -> list[Any]:
        return [
            self.weights,
            self.scales,
            self.coefficients,
            self.sharpness,
            *vars(self.novelty).values(),
            *([self.nearness, *self.linear[1:]] if self.linear.views else []),
        ]

    @classmethod
    def restore(cls, stored: Any, space: Space, codes: np.ndarray) -> "Fusion":
        n_views, shape, views = len(space.views), (len(codes), codes.max() + 1), list(space.linear_views)
        weights, scales, coefficients, sharpness, centres, spreads, *stack = stored
        nearness, *linear = stack or (settings.NEARNESS, *Linear.none(*shape)[1:])

        def checked(value: Any, *shape: int, positive: bool = True) -> np.ndarray:
            array = stored_array(np.array(value), float, shape)
            if positive and array.min() <= 0:
                raise ValueError("a weight or scale is not positive")
            return array

        return cls(
            checked(weights, n_views),
            checked(scales, n_views),
            checked(coefficients, *shape, positive=False),
            codes,
            space.decoy_views,
            float(checked(nearness)),
            Linear(
                views,
                checked(linear[0], len(views), *shape, positive=False),
                checked(linear[1], len(views), shape[1], positive=False),
            ),
            float(checked(sharpness)),
            Novelty(checked(centres, 2, shape[1], positive=False), checked(spreads, 2)),
        )


def similarity(distances: np.ndarray) -> np.ndarray:
    """The kernel, of fused distances whose mean among the examples is 1."""
    return np.exp(-settings.DECAY * distances, dtype=float)


def regress(kernel: np.ndarray, codes: np.ndarray, groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Kernel ridge regression onto centred class indicators, with every class weighing the same."""
    targets = centred_indicators(codes)
    return kernel_ridge(kernel, np.arange(kernel.shape[1]), targets, groups, settings.RIDGE, balance(codes))


def _nearness(fused: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """A score for each class, with a mean of 0, from the distance to its nearest landmark."""
    order = codes.argsort(kind="stable")
    nearest = np.minimum.reduceat(fused[:, order], np.unique(codes[order], return_index=True)[1], axis=1)
    nearest = np.where(nearest < np.inf, nearest, 1)  # A class that is all held out is at the usual distance.
    return nearest.mean(axis=1, keepdims=True) - nearest
