"""The one interface through which a recogniser sees items."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

Describer = Callable[[Any], np.ndarray]


@dataclass(frozen=True)
class View:
    """One way of seeing an item, for a `Recognizer` to weigh against the others.

    Parameters
    ----------
    name : str
        What ``weights_`` and explanations call it.
    describe : callable
        From an item to a vector, which is compared by Euclidean distance, or to a curve of shape
        ``(frames, bins)``, which is compared by warping. Its scale does not matter. It may also give a
        stack of variants of a curve, in order from low to high, say: each is compared with the opposite
        variant of the other item, and the closest pair counts.
    weight : float
        Its share before the labels move it. The built-in views of an item add up to about 10.
    ground : str
        The cost between two frames of a curve, as in `warp.distance`.
    stiffness : float
        What each step off the diagonal adds to a warp, in the units of the ground.
    source : callable, optional
        From a batch of items to what ``describe`` takes in place of each. Views with the same source share
        one call of it.
    adapt : callable, optional
        From the descriptions of some examples to a function that every description then goes through, such
        as a projection on their principal axes.
    """

    name: str
    describe: Describer
    _: KW_ONLY
    weight: float = 1.0
    ground: str = "euclidean"
    stiffness: float = 0.0
    source: Callable[[Sequence[Any]], Sequence[Any]] | None = None
    adapt: Callable[[Sequence[np.ndarray]], Describer] | None = None


class BatchView(View):
    """Its source gives one array, with a description for each item, and its adapter takes such an array."""


@dataclass(frozen=True)
class Derived:
    """A source that goes on from another, whose one call it shares with that source's own views."""

    source: Callable[[Sequence[Any]], Sequence[Any]]
    derive: Callable[[Sequence[Any]], Sequence[Any]]

    def __call__(self, items: Sequence[Any]) -> Sequence[Any]:
        return self.derive(self.source(items))


def unit(values: np.ndarray) -> np.ndarray:
    """Scale the last axis to length 1. Zeros stay zeros."""
    return values / np.sqrt(np.vecdot(values, values) + 1e-30)[..., None]
