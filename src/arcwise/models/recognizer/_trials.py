"""Fit and test on many splits of the same items, describing each item once."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from arcwise.compute.threads import chunks
from arcwise.learning.groups import group_codes
from arcwise.learning.labels import coded, column
from arcwise.models.recognizer._choosing import choose_views
from arcwise.models.recognizer._estimator import Recognizer, checked_rate
from arcwise.models.recognizer._fusion import Fusion, Scored, TrainingSet, landmarks_first
from arcwise.models.recognizer._lineages import Lineages
from arcwise.models.recognizer._results import Verdicts, decide
from arcwise.models.recognizer._space import Distances, Space
from arcwise.models.recognizer._view_set import BATCH, ReferenceSet
from arcwise.signals.item import Item
from arcwise.views.encoder import open_encoder

_MOST_TABULATED = 4000  # Up to this many items, all their distances are worked out once and kept.


@dataclass(frozen=True, eq=False)
class Trial:
    """What one split gave. The verdicts' positions are among all the items."""

    classes: np.ndarray
    verdicts: Verdicts
    weights: dict[str, float]

    @property
    def guesses(self) -> np.ndarray:
        return self.classes[self.verdicts.probabilities.argmax(axis=1)]


class Trials:
    """The band, hop and views are chosen once from all the items, but never from their labels.

    The items must be in their `fixed_order`.
    """

    def __init__(
        self,
        recognizer: Recognizer,
        items: Sequence[Item],
        labels: Sequence[Any],
        groups: Sequence[Hashable] | None = None,
    ) -> None:
        self._taxonomy, self._items, self._n_jobs = recognizer.taxonomy, items, recognizer.n_jobs
        self._rejection_rate = checked_rate(recognizer.rejection_rate)
        self._labels = column("y", labels, len(items))
        self._groups = None if groups is None else column("groups", groups, len(items))
        # A gap in the taxonomy is refused before the work.
        Lineages.of(self._taxonomy, coded(self._labels)[0])
        encoder = None if recognizer.encoder is None else open_encoder(recognizer.encoder)
        self._space = Space(choose_views(items, recognizer.views, encoder), items, self._n_jobs)
        self.views, self._start = self._space.views, self._space.starting_weights(self._n_jobs)
        self._table = self._space.among(self._n_jobs) if len(items) <= _MOST_TABULATED else None

    def run(self, train: np.ndarray, test: np.ndarray) -> Trial:
        order, count = landmarks_first(coded(self._labels[train])[1])
        train, space = train[order], self._space
        (classes, codes), columns = coded(self._labels[train]), train[:count]
        groups = group_codes(
            [self._items[at] for at in train], None if self._groups is None else self._groups[train]
        )
        lineages = Lineages.of(self._taxonomy, classes)
        references = self._table or ReferenceSet(self.views, [space.described[at] for at in columns])

        def measure(rows: np.ndarray) -> Distances:
            if isinstance(references, Distances):
                return references.take(rows, columns)
            described = [space.described[at] for at in rows]
            return Distances(
                references.distances(described, self._n_jobs), space.to_decoys(described, self._n_jobs)
            )

        beyond, kind = map(measure, chunks(train[count:], BATCH)), type(self._items[0])
        views = self._start, space.decoy_views, space.linear_views
        training = TrainingSet(measure(columns), beyond, codes, groups, kind, *views)
        fusion = Fusion.learn(training)
        parts = [fusion(measure(rows)) for rows in chunks(test, BATCH)]
        verdicts = decide(
            Scored(*map(np.concatenate, zip(*parts))), classes, lineages, columns, self._rejection_rate
        )
        return Trial(classes, verdicts, {view.name: float(w) for view, w in zip(self.views, fusion.weights)})
