"""The share of the calls that a search finds, from random stretches in which every call was marked."""

from dataclasses import dataclass

import numpy as np

from arcwise.progress import counted

_DRAWS, _TAIL = 4000, 0.025
WIDEST = 0.3  # More stretches are asked for while the interval is wider.


@dataclass(frozen=True)
class Recall:
    """One label's recall at a threshold, with a 95% interval.

    Attributes
    ----------
    threshold : float
    stretches : int
        How many of the random stretches count.
    seconds : float
        Their length together.
    calls, found : int
        The calls that were marked in them, and those of them that have a hit which reaches the threshold.
    recall, low, high : float
        With no calls, the first is NaN.
    is_partial : bool
        Whether it leaves out recordings that came after the stretches were marked.
    """

    threshold: float
    stretches: int
    seconds: float
    calls: int
    found: int
    recall: float
    low: float
    high: float
    is_partial: bool = False

    def __str__(self) -> str:
        sample = f"{self.stretches:,} random stretch{'es' * (self.stretches != 1)}"
        sample += " of the earlier recordings" * self.is_partial
        if not self.calls:
            return f"recall is not measured: no call is marked in {sample}"
        return (
            f"recall {self.recall:.2f} (95% interval {self.low:.2f} to {self.high:.2f}) at scores of "
            f"{self.threshold:g} or more: {self.found:,} of {counted(self.calls, 'call')} in {sample}"
        )


def recall_interval(found: np.ndarray, calls: np.ndarray, unseen: int) -> tuple[float, float, float]:
    """The estimate and its bounds, from each marked stretch's counts and the number of other stretches.

    Calls of one bout are found or missed together, so the stretch is the unit. The unseen ones are drawn like
    those seen (the Bayesian bootstrap), or like one more whose calls are all missed, for the lower bound, or
    all found, for the upper. With one call to a stretch and very many unseen, that is Clopper-Pearson.
    """
    if not calls.any():
        return np.nan, 0.0, 1.0
    kinds, counts = np.unique(np.c_[found, calls], axis=0, return_counts=True)
    rng, typical = np.random.default_rng(0), np.square(calls).sum() / calls.sum()
    drawn = rng.multinomial(unseen, rng.dirichlet([*counts, 1], _DRAWS))
    (hits, every), extra = ((counts + drawn[:, :-1]) @ kinds).T, typical * drawn[:, -1]
    low = np.quantile(hits / (every + extra), _TAIL)
    high = np.quantile((hits + extra) / (every + extra), 1 - _TAIL)
    return float(found.sum() / calls.sum()), float(low), float(high)
