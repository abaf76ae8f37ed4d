"""From scores to probabilities, by temperature scaling on held-out groups."""

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, softmax

from arcwise.learning.labels import balance
from arcwise.models.recognizer import _settings as settings
from arcwise.models.recognizer._held_out import HeldOut


def fit_sharpness(held_out: HeldOut) -> float:
    """The inverse temperature of the softmax. Few examples move it little from that of other sets."""
    fitted = held_out.terms("confidence", settings.FITTED["confidence"])
    if held_out.regime == "none":
        return float(np.exp(fitted["prior"]))
    logits, weights = _logits(held_out.scores), balance(held_out.codes)

    def loss(log_sharpness: float) -> float:
        logs = log_softmax(np.exp(log_sharpness) * logits, axis=1)
        right = logs[np.arange(len(logs)), held_out.codes]
        return ((log_sharpness - fitted["prior"]) / settings.SHARPNESS_SPREAD) ** 2 / 2 - weights @ right

    best = minimize_scalar(loss, bounds=(-3, 6), method="bounded").x
    # New items meet every example, and so fare better than the held-out ones did.
    gain = fitted["gain"] + fitted["handicap"] * held_out.lost_shares.mean()
    return float(np.exp(best + gain))


def class_probabilities(scores: np.ndarray, sharpness: float, novel: np.ndarray) -> np.ndarray:
    """``novel`` is each item's chance of being of no class, which is spread evenly over them."""
    chances = softmax(sharpness * _logits(scores), axis=1)
    return chances + novel[:, None] * (1 / scores.shape[1] - chances)


def _logits(scores: np.ndarray) -> np.ndarray:
    """All scores shrink when examples are few, by more than their ranking suffers. This makes up for it."""
    lead = scores.max(axis=1, keepdims=True).clip(0) + settings.LEAST_LEAD / scores.shape[1]
    return scores / np.sqrt(lead)
