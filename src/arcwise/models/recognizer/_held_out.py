"""How the examples fared when their groups were held out: all that confidence and novelty learn from."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from arcwise.learning.groups import held_out_fractions
from arcwise.models.recognizer._settings import CLASS_PRIOR, FEWEST_HELD_OUT, SERIES

# What was held out: groups that were known, clusters in their place, or nothing that left its class behind.
# Series hold out groups too, but their scores are stacked, so their limits are fitted apart.
Regime = Literal["groups", "clusters", "none", "series"]


@dataclass(frozen=True, eq=False)
class HeldOut:
    """A row for each example whose class is in another group too. If those are too few, for every example."""

    regime: Regime
    codes: np.ndarray
    cells: np.ndarray  # A number for each pair of a class and a group.
    scores: np.ndarray
    evidence: np.ndarray  # See `_novelty.evidence`.
    lost_shares: np.ndarray  # The share of an example's class that went out with it. New items have none.

    @classmethod
    def of(
        cls, regime: Regime, codes: np.ndarray, groups: np.ndarray, scores: np.ndarray, evidence: np.ndarray
    ) -> "HeldOut":
        fractions = held_out_fractions(codes, groups)
        if (rows := fractions < 1).sum() < FEWEST_HELD_OUT:
            regime, rows, fractions = "none", np.ones_like(rows), 0 * fractions
        cells = np.unique((codes * (groups.max() + 1) + groups)[rows], return_inverse=True)[1]
        return cls(regime, codes[rows], cells, scores[rows], evidence[rows], fractions[rows])

    @property
    def n_groups(self) -> int:
        """Counting a group once for each of its classes."""
        return 0 if self.regime == "none" else self.cells.max() + 1

    def terms(self, name: str, by_regime: dict[str, Any]) -> dict[str, float]:
        """What was fitted for its regime, of confidence or of a measure of novelty."""
        return SERIES[name] if self.regime == "series" else by_regime[self.regime]

    def class_means(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each class's shrunk mean over its groups; and each row's likeliest class's, without its group."""
        shares, count, best = (
            1 / np.bincount(self.cells)[self.cells],
            self.scores.shape[1],
            self.scores.argmax(axis=1),
        )
        sums, sizes = (
            np.bincount(self.codes, shares * values, count),
            np.bincount(self.codes, shares, count) + CLASS_PRIOR,
        )
        is_own = best == self.codes
        return sums / sizes, (sums[best] - is_own * np.bincount(self.cells, shares * values)[self.cells]) / (
            sizes[best] - is_own
        )
