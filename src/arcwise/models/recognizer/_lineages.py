"""What a taxonomy adds: broader answers when unsure."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from arcwise.errors import InputError
from arcwise.geometry import poincare
from arcwise.models.recognizer._settings import SURE

Taxonomy = Mapping[Any, Sequence[str]]


class Lineages:
    """The ancestors of each class, broadest first."""

    def __init__(self, taxonomy: Taxonomy, classes: np.ndarray) -> None:
        if not isinstance(taxonomy, Mapping):
            raise InputError("taxonomy must map each label to its ancestors, broadest first")
        if missing := [label for label in classes.tolist() if label not in taxonomy]:
            more = f", nor are {len(missing) - 1} more" if len(missing) > 1 else ""
            raise InputError(f"the label {missing[0]!r} is not in the taxonomy{more}")
        given = (taxonomy[label] for label in classes.tolist())
        self._lineages = [(lineage,) if isinstance(lineage, str) else tuple(lineage) for lineage in given]
        poincare.taxonomy_tree(self._lineages)  # It refuses lineages that make no tree.

    @classmethod
    def of(cls, taxonomy: Taxonomy | None, classes: np.ndarray) -> "Lineages | None":
        return None if taxonomy is None else cls(taxonomy, classes)

    @property
    def taxa(self) -> set[str]:
        return {taxon for lineage in self._lineages for taxon in lineage}

    def back_off(self, chances: np.ndarray, labels: np.ndarray, confidence: np.ndarray) -> None:
        """Replace each unsure label by the narrowest taxon that is sure, or else by the broadest."""
        for depth in range(len(self._lineages[0]), 0, -1):
            taxa = list(dict.fromkeys(lineage[:depth] for lineage in self._lineages))
            sums = chances @ np.array([[own[:depth] == taxon for taxon in taxa] for own in self._lineages])
            # A taxon of one class would be a vaguer name for the same answer.
            better = (confidence < SURE) & (sums.max(axis=1) > confidence + 1e-9)
            labels[better] = [taxa[best][-1] for best in sums[better].argmax(axis=1)]
            confidence[better] = sums[better].max(axis=1)
