"""The second stage: kernel ridge regression from the examples against everything that is not the call."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from arcwise.geometry.sweep import pack, products, similarities, tiled
from arcwise.models.finder._proposer import PENALTY

SHARPNESS = 1.5
RIDGE = 0.2
VARIANT = 0.7  # The score that a call is taught to have at a slightly different pitch.
LINKED = 0.65  # An unmarked sound is spared if a chain of steps this alike joins it to the calls,
LINK = 0.9  # and of this share of a call's likeness to its nearest fellow.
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
    its entry in ``limits``, as a share of their likeness to each other. ``variants`` are altered calls.
    """

    def __init__(
        self, portraits: Portraits, n_positive: int, limits: np.ndarray, variants: Portraits
    ) -> None:
        n_marked, n_real = len(portraits[0]) - len(limits), len(portraits[0])
        portraits = [np.concatenate(views) for views in zip(portraits, variants)]
        alike = Gallery(portraits).likeness(portraits).astype(np.float64)
        among = alike[:n_positive, :n_positive]
        self.kinship = (among.sum() - among.trace() + LONE / 2) / (among.size - n_positive + 1 / 2)
        unlike = alike[n_marked:n_real, :n_positive].mean(axis=1) < limits * self.kinship
        unlike &= ~_linked(alike, n_positive, slice(n_marked, n_real))
        unlike |= np.isinf(limits)
        real = np.r_[:n_marked, n_marked + np.flatnonzero(unlike)]
        kept = np.r_[real, n_real : len(alike)]
        self._gallery = Gallery([view[kept] for view in portraits])
        gram = _kernel(alike[np.ix_(kept, kept)])
        # Warping gives no true inner product, so the ridge must first clear any negative eigenvalue.
        gram += (RIDGE - min(np.linalg.eigvalsh(gram)[0], 0)) * np.eye(len(kept))
        inverse = np.linalg.inv(gram)
        self._weights = inverse @ np.select([kept < n_positive, kept >= n_real], [1, VARIANT])
        self._n_positive, self._unmarked = n_positive, slice(n_marked, len(real))
        pulls = (self._weights / inverse.diagonal())[self._unmarked, None]
        self._without = self._weights - inverse[self._unmarked] * pulls
        # A call's own variants would give it away, so it is left out of a fit that has none.
        inverse = np.linalg.inv(gram[: len(real), : len(real)])[:n_positive, :n_positive]
        self.level = 1 - np.mean(inverse.sum(axis=1) / inverse.diagonal())

    def __call__(self, portraits: Portraits) -> tuple[np.ndarray, np.ndarray]:
        """Each portrait's score, near 1 for an example and 0 for the rest, and its likeness to each call."""
        alike = self._gallery.likeness(portraits)
        values = _kernel(alike)
        scores = np.einsum("ij,j->i", values, self._weights)
        # A sound that was taken for a counter-example without being marked as one has no vote on itself.
        twins = alike.argmax(axis=1) - self._unmarked.start
        again = (twins >= 0) & (twins < len(self._without)) & (alike.max(axis=1) > SAME)
        scores[again] = np.einsum("ij,ij->i", values[again], self._without[twins[again]])
        return scores, alike[:, : self._n_positive]


def _linked(alike: np.ndarray, n_positive: int, unmarked: slice) -> np.ndarray:
    """Which unmarked sounds are joined to the calls, by steps about as short as those among the calls."""
    neighbours = (alike[:n_positive, :n_positive] - np.eye(n_positive)).max(axis=1)
    close = alike[unmarked] > max(LINK * np.median(neighbours), LINKED)
    linked = np.asarray(np.delete(close, np.s_[n_positive : unmarked.stop], axis=1).any(axis=1))
    while (more := ~linked & close[:, unmarked][:, linked].any(axis=1)).any():
        linked |= more
    return linked


def _kernel(likeness: np.ndarray) -> np.ndarray:
    return np.exp(SHARPNESS * (likeness - 1))
