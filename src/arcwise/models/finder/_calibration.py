"""From a candidate's evidence to the odds that it is a call.

The coefficients are a logistic regression's, over searches for birds, words, everyday sounds and
synthesised calls, from one example to twenty, with recordings that lack the call among them. The offset
was then lowered a little, to keep false hits under five an hour.
"""

from typing import NamedTuple

import numpy as np


class Evidence(NamedTuple):
    """What speaks for each candidate, and how well the examples themselves hold together."""

    rescored: np.ndarray
    warped: np.ndarray
    context: np.ndarray
    kinship: float  # The examples' mean likeness to each other.
    level: float  # Their mean score when each is left out of the rescorer.
    count: int
    length: float  # Seconds. An hour holds more chances to be wrong about a brief call.

    def log_odds(self) -> np.ndarray:
        """A level that kinship does not explain comes from poor counter-examples, and flatters any sound."""
        support = self.rescored + 0.3 * self.warped + 0.03 * self.context
        trust = 5.5 * self.kinship - 4.4 * self.level - 1.7 / self.count
        return 12 * support + trust + 0.7 * np.log(min(self.length, 1)) - 6.1

    def with_opinion(self, chosen: np.ndarray, scores: np.ndarray) -> "Evidence":
        """Give an encoder's scores, which run lower than the rescorer's own, half the say on some."""
        rescored = self.rescored.copy()
        rescored[chosen] = (rescored[chosen] + scores + 0.16) / 2
        return self._replace(rescored=rescored)
