"""The second stage: kernel ridge regression from the examples against everything that is not the call."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from arcwise.geometry.sweep import pack, products, similarities, tiled
from arcwise.models.finder._proposer import PENALTY

SHARPNESS = 1.5
RIDGE = 0.2
SAME = 0.9  # Two portraits this alike are of one sound, or of a call and its twin.
LONE = 0.6  # How alike calls are taken to be when there is only one.

# For each view, (n, frames, dimensions) to be warped, or (n, dimensions). Its squared norm is its weight.
Portraits: TypeAlias = Sequence[np.ndarray]


class Gallery:
    """Portraits, laid out to be compared with others."""

    def __init__(self, portraits: Portraits) -> None:
        self._count = len(portraits[0])
        self._views = [pack(view) if view.ndim == 3 else tiled(view.T) for view in portraits]
        self._weights = [float(np.square(view[0]).sum()) for view in portraits]

    def likeness(self, portraits: Portraits) -> np.ndarray:
        """``(portraits, own)`` similarities: 1 for the same sound, and near 0 for unrelated ones."""
        total = np.zeros((len(portraits[0]), self._count), np.float32)
        for view, own, weight in zip(portraits, self._views, self._weights):
            if view.ndim == 3:
                total += similarities(view, own, PENALTY * weight / view.shape[1])[:, : self._count]
            else:
                total += products(view, own)[:, : self._count]
        return total


class Rescorer:
    """Learns from portraits of ``n_positive`` calls, then of counter-examples, then of unmarked sounds.

    An unmarked sound may be a call. It becomes a counter-example only if its likeness to the calls is under
    its entry in ``limits``, as a share of their likeness to each other.
    """

    def __init__(self, portraits: Portraits, n_positive: int, limits: np.ndarray) -> None:
        alike = Gallery(portraits).likeness(portraits).astype(np.float64)
        self._n_positive, self._n_marked = n_positive, len(alike) - len(limits)
        among = alike[:n_positive, :n_positive]
        self.kinship = (among.sum() - among.trace() + LONE / 2) / (among.size - n_positive + 1 / 2)
        unlike = alike[self._n_marked :, :n_positive].mean(axis=1) < limits * self.kinship
        kept = np.r_[: self._n_marked, self._n_marked + np.flatnonzero(unlike)]
        self._gallery = Gallery([view[kept] for view in portraits])
        gram = _kernel(alike[np.ix_(kept, kept)])
        # Warping gives no true inner product, so the ridge must first clear any negative eigenvalue.
        ridge = RIDGE - min(np.linalg.eigvalsh(gram)[0], 0)
        inverse = np.linalg.inv(gram + ridge * np.eye(len(kept)))
        self._weights = inverse[:, :n_positive].sum(axis=1)
        unmarked = slice(self._n_marked, None)
        self._without = (
            self._weights - inverse[unmarked] * (self._weights / inverse.diagonal())[unmarked, None]
        )
        left_out = (np.arange(len(kept)) < n_positive) - self._weights / inverse.diagonal()
        self.level = left_out[:n_positive].mean()

    def __call__(self, portraits: Portraits) -> tuple[np.ndarray, np.ndarray]:
        """Each portrait's score, near 1 for an example and 0 for the rest, and its likeness to each call."""
        alike = self._gallery.likeness(portraits)
        values = _kernel(alike)
        scores = np.einsum("ij,j->i", values, self._weights)
        # A sound that was taken for a counter-example without being marked as one has no vote on itself.
        twins = alike.argmax(axis=1) - self._n_marked
        again = (twins >= 0) & (alike.max(axis=1) > SAME)
        scores[again] = np.einsum("ij,ij->i", values[again], self._without[twins[again]])
        return scores, alike[:, : self._n_positive]


def _kernel(likeness: np.ndarray) -> np.ndarray:
    return np.exp(SHARPNESS * (likeness - 1))
