"""From a candidate's evidence to the odds that it is a call.

The coefficients are rounded from a logistic regression over searches for birds, words, everyday sounds and
synthesised calls, with one to twenty-five examples, and with recordings that lack the call among them.
"""

from typing import NamedTuple

import numpy as np


class Standing(NamedTuple):
    """How far a matcher's scores can be trusted, judged from its lesson alone."""

    kinship: float  # The calls' mean likeness to each other.
    level: float  # Their mean score when each is left out of the rescorer.
    clutter: float  # The first stage's score for the real sounds that deceive it most.
    loudness: float  # The calls' level over their background.
    length: float  # Seconds.
    context: float  # The strength of their context, which lifts some false hits along with the true.

    def offset(self) -> float:
        """Calls that score high when left out set a high bar. Brief ones give more chances to err."""
        # Having met nothing like the calls, a matcher flatters any sound, unless theirs is so loud that
        # ordinary calls score low too.
        untested = max(0.15 - self.clutter, 0) * np.clip(18 * (5.9 - self.loudness), 0, 25)
        chances = 0.7 * np.log(min(self.length, 1))
        vague = np.interp(self.kinship, [0, 0.25, 0.4], [2.6, 0.6, 0])
        return chances - 2.8 * self.level - 0.2 * self.context - untested - vague - 3.7


class Evidence(NamedTuple):
    """What speaks for each candidate: the second stage, the first, and the sound around it."""

    rescored: np.ndarray
    warped: np.ndarray
    context: np.ndarray

    def log_odds(self, standing: Standing) -> np.ndarray:
        return 9.6 * self.rescored + 5.8 * self.warped + 0.3 * self.context + standing.offset()

    def with_opinion(self, chosen: np.ndarray, scores: np.ndarray) -> "Evidence":
        """Give an encoder's scores, which run lower than the rescorer's own, most of its say on some."""
        rescored = self.rescored.copy()
        rescored[chosen] += 0.6 * (scores + 0.16 - rescored[chosen])
        return self._replace(rescored=rescored)
