"""Whether a sample shows that precision is as wanted, by a test that holds whenever the reviewer stops.

It is a test by betting (Waudby-Smith and Ramdas, 2024). Each sampled hit that is wrong loses a fixed part
of the stake, and each that is right wins what makes the bet fair for its band's true number of errors. By
Ville's inequality, a fair game ever multiplies the stake by 1 / risk with a chance of at most that risk.
Those numbers are not known, so the winnings are the least over all that would leave precision too low.
"""

import numpy as np
from scipy.special import digamma, logsumexp

RISK = 0.05
_BETS = np.array([0.4, 1, 2.5])[:, None, None]  # The log of what an error costs. Each has an equal stake.
_MULTIPLIERS = np.geomspace(1e-7, 1e2, 200)[:, None]  # Lagrange's. Any gives a bound, and the best is taken.


def is_shown(
    sizes: np.ndarray, right: np.ndarray, wrong: np.ndarray, shares: np.ndarray, wanted: float
) -> bool:
    """For some bands together, from the hits, sampled verdicts and planned share of the sample of each."""
    judged = right + wrong
    unseen = sizes - judged
    too_many = np.floor((1 - wanted) * sizes.sum() + 1e-9) + 1 - wrong.sum()  # Errors among the unseen.
    if not judged.any() or (unseen * wrong / np.maximum(judged, 1)).sum() >= too_many:
        return False  # Even the estimate falls short.
    if too_many > unseen.sum():
        return True
    # A band whose verdicts each stand for more hits takes a larger bet.
    weights = sizes / np.maximum(shares, 1e-9)
    losses = np.minimum(_BETS * weights / np.average(weights, weights=sizes * (judged > 0)), 20)
    # A draw without replacement meets an unseen error with a chance of one over the hits that are left.
    chance = (digamma(sizes + 1) - digamma(unseen + 1)) / np.maximum(judged, 1)
    odds = np.maximum(-np.expm1(-losses) * chance, 1e-300)
    errors = np.clip(1 / odds - judged / _MULTIPLIERS, 0, unseen)
    winnings = -judged * np.log1p(-odds * errors) - losses * wrong
    least = ((winnings - _MULTIPLIERS * errors).sum(axis=-1) + _MULTIPLIERS.T * too_many).max(axis=-1)
    return bool(logsumexp(least, b=1 / len(least)) >= -np.log(RISK))
