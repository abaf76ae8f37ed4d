"""What a recogniser says of items."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from arcwise.display import Result, TableResult, some_of
from arcwise.geometry.warp import Alignment
from arcwise.models.recognizer._fusion import Scored
from arcwise.models.recognizer._lineages import Lineages
from arcwise.progress import counted

UNKNOWN = "unknown"


@dataclass(frozen=True, eq=False, repr=False)
class Verdicts(TableResult):
    """Everything about a batch of items, from one pass over them.

    Attributes
    ----------
    labels : ndarray of objects, of shape (n_items,)
        What `Recognizer.decide` answers.
    confidence : ndarray of shape (n_items,)
        The chance that the label is right. "unknown" is right for an item that is of none of the classes.
    nearest : ndarray of shape (n_items,)
        The position in ``examples_`` of the nearest example.
    probabilities : ndarray of shape (n_items, n_classes)
    novelty : ndarray of shape (n_items,)
        As from `Recognizer.novelty`.
    rejected : ndarray of bool, of shape (n_items,)
        Whether it was called unknown.
    runners_up : ndarray of objects, of shape (n_items,)
        The likeliest class other than the label. For an item that was called unknown, that is the best guess.
    nearest_in_class : ndarray of shape (n_items,)
        The position in ``examples_`` of the nearest example of the likeliest class.
    """

    labels: np.ndarray
    confidence: np.ndarray
    nearest: np.ndarray
    probabilities: np.ndarray
    novelty: np.ndarray
    rejected: np.ndarray
    runners_up: np.ndarray
    nearest_in_class: np.ndarray

    def columns(self) -> dict[str, Any]:
        """What `to_frame` shows."""
        first = {"label": self.labels, "confidence": self.confidence, "nearest": self.nearest}
        return first | {"novelty": self.novelty, "runner_up": self.runners_up, "rejected": self.rejected}

    def __str__(self) -> str:
        return f"{counted(len(self.labels), 'answer')}, of which {self.rejected.sum():,} unknown."


def decide(
    scored: Scored,
    classes: np.ndarray,
    lineages: Lineages | None,
    landmarks: np.ndarray,
    rejection_rate: float,
) -> Verdicts:
    chances, names = scored.probabilities, classes.astype(object)
    best, second = (-chances).argsort(axis=1, kind="stable")[:, :2].T
    labels, confidence = names[best], chances.max(axis=1)
    if lineages:
        lineages.back_off(chances, labels, confidence)
    rejected = scored.novelty > 1 - rejection_rate
    runners_up = names[np.where(rejected | (confidence > chances.max(axis=1)), best, second)]
    labels[rejected], confidence[rejected] = unknown_label(classes, lineages), scored.novel[rejected]
    nearest, in_class = landmarks[scored.nearest], landmarks[scored.nearest_in_class]
    return Verdicts(labels, confidence, nearest, chances, scored.novelty, rejected, runners_up, in_class)


def unknown_label(classes: np.ndarray, lineages: Lineages | None) -> str:
    """In brackets, if a class or an ancestor has that name."""
    label, taken = UNKNOWN, {*classes.tolist(), *(lineages.taxa if lineages else ())}
    while label in taken:
        label = f"({label})"
    return label


@dataclass(frozen=True)
class Neighbour:
    """An example near an item. Two examples are typically at a ``distance`` of 1."""

    index: int
    name: str | None
    label: Any
    distance: float


@dataclass(frozen=True, eq=False, repr=False)
class Explanation(Result):
    """Why an item got its label.

    Attributes
    ----------
    label, confidence, novelty
        As in `Verdicts`.
    nearest : list of Neighbour
        Nearest first.
    shares : dict
        Each view's part in favouring the likeliest class over the next. They add up to 1, and a view that
        favoured the other class has none.
    alignment : warp.Alignment or None
        The item's frames against the nearest example's, in the first view that warps.
    """

    label: Any
    confidence: float
    nearest: list[Neighbour]
    shares: dict[str, float]
    alignment: Alignment | None
    novelty: float

    def __str__(self) -> str:
        nearest = some_of(example.name or f"example {example.index}" for example in self.nearest)
        return f"{self.label}, with a confidence of {self.confidence:.2f}. The nearest are {nearest}."
