"""From scores to probabilities, by temperature scaling on held-out groups."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from arcwise.learning.labels import balance
from arcwise.models.recognizer import _settings as settings
from arcwise.models.recognizer._held_out import HeldOut


@dataclass(frozen=True)
class Calibration:
    """A softmax of the scores, in which each class also gains from its relatives' scores."""

    sharpness: float
    relatives_weight: float = settings.RELATIVES_WEIGHT

    @classmethod
    def fit(cls, held_out: HeldOut, relatives: np.ndarray | None) -> "Calibration":
        """``relatives`` is the similarity of each two classes in a taxonomy."""
        fitted = held_out.terms("confidence", settings.FITTED["confidence"])
        if held_out.regime == "none":
            return cls(float(np.exp(fitted["prior"])))
        prior, weights = np.array([fitted["prior"], settings.RELATIVES_WEIGHT]), balance(held_out.codes)

        def loss(point: np.ndarray) -> float:
            logs = log_softmax(cls(np.exp(point[0]), point[1]).logits(held_out.scores, relatives), axis=1)
            right = logs[np.arange(len(logs)), held_out.codes]
            return np.sum(((point - prior) / settings.PRIOR_SPREADS) ** 2) / 2 - weights @ right

        best = minimize(loss, prior, method="L-BFGS-B", bounds=[(-3, 6), (0, 1)]).x
        # New items meet every example, and so fare better than the held-out ones did.
        gain = fitted["gain"] + fitted["handicap"] * held_out.handicaps.mean()
        return cls(float(np.exp(best[0] + gain)), float(best[1]))

    def logits(self, scores: np.ndarray, relatives: np.ndarray | None) -> np.ndarray:
        # All scores shrink when examples are few, by more than their ranking suffers. This makes up for it.
        lead = np.sqrt(scores.max(axis=1, keepdims=True).clip(0) + settings.LEAST_LEAD / scores.shape[1])
        shared = scores if relatives is None else scores + self.relatives_weight * scores @ relatives
        return self.sharpness / lead * shared

    def probabilities(
        self, scores: np.ndarray, relatives: np.ndarray | None, novel: np.ndarray
    ) -> np.ndarray:
        """``novel`` is each item's chance of being of no class, which is spread evenly over them."""
        chances = softmax(self.logits(scores, relatives), axis=1)
        return chances + novel[:, None] * (1 / scores.shape[1] - chances)
