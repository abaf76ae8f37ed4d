"""From scores to honest probabilities, and from distances to "unknown". Both learn from held-out groups."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax, stdtr

REJECTED = 0.02  # The share of known items that are called unknown.

# What sets with held-out groups typically show. With one example a class there is nothing else to go on.
_SHARPNESS, _KINSHIP = 14.0, 0.05
_PRIOR_SPREAD = np.array([0.3, 0.1])


@dataclass(frozen=True)
class Calibration:
    """A softmax of the scores, in which each class also gains from its relatives' scores."""

    sharpness: float = _SHARPNESS
    kinship: float = _KINSHIP

    @classmethod
    def fit(
        cls, scores: np.ndarray, codes: np.ndarray, weights: np.ndarray, kin: np.ndarray | None
    ) -> "Calibration":
        prior = np.array([np.log(_SHARPNESS), _KINSHIP])

        def loss(point: np.ndarray) -> float:
            logs = log_softmax(cls(np.exp(point[0]), point[1]).logits(scores, kin), axis=1)
            return (
                np.sum(((point - prior) / _PRIOR_SPREAD) ** 2) / 2
                - weights @ logs[np.arange(len(codes)), codes]
            )

        best = minimize(loss, prior, method="L-BFGS-B", bounds=[(-3, 6), (0, 1)]).x if len(codes) else prior
        return cls(float(np.exp(best[0])), float(best[1]))

    def logits(self, scores: np.ndarray, kin: np.ndarray | None) -> np.ndarray:
        return self.sharpness * (scores if kin is None else scores + self.kinship * scores @ kin)

    def probabilities(self, scores: np.ndarray, kin: np.ndarray | None) -> np.ndarray:
        return softmax(self.logits(scores, kin), axis=1)


def strangeness(distances: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """High for an item that is far from every example, and that no class claims."""
    return distances.min(axis=1) - 0.5 * scores.max(axis=1)


@dataclass(frozen=True)
class Familiarity:
    """Student's t for the strangeness of a known item: there are seldom examples enough for a quantile."""

    centre: float
    scale: float
    freedom: float

    @classmethod
    def fit(cls, held_out: np.ndarray) -> "Familiarity":
        if len(held_out) < 4:
            return cls(0.6, 0.22, 30.0)
        # Only the upper half says how strange a known item can be.
        centre = np.median(held_out)
        scale = np.sqrt(2 * np.mean((held_out - centre).clip(0) ** 2) * (1 + 1 / len(held_out)))
        return cls(float(centre), max(float(scale), 0.05), len(held_out) / 2)

    def rank(self, values: np.ndarray) -> np.ndarray:
        """The share of known items that are less strange."""
        return stdtr(self.freedom, (values - self.centre) / self.scale)
