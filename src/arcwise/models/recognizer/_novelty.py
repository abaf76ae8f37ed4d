"""How strange an item is, beside the examples when their groups were held out.

There are two measures, and the stranger counts. A close relative of the classes, such as a new word, shows as
no class claims it firmly. A foreign sound shows as it is far from the examples, and no farther from a decoy.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit, logit

from arcwise.models.recognizer import _settings as settings
from arcwise.models.recognizer._held_out import HeldOut

# The columns of the evidence. A measure's weights are those of the first so many.
EVIDENCE = (
    "nearest example",
    "best score",
    *(f"nearest example in {view}" for view in settings.DECOY_VIEWS),
    *(f"nearest decoy in {view}" for view in settings.DECOY_VIEWS),
)
NEAREST, CLAIM = range(2)


def evidence(nearest: np.ndarray, scores: np.ndarray, by_view: np.ndarray, decoys: np.ndarray) -> np.ndarray:
    """By item: its fused distance, its best score, and its distances to examples and decoys in some views."""
    return np.column_stack([nearest, scores.max(axis=1), by_view.T, decoys.T])


def measures_for(evidence: np.ndarray) -> dict[str, dict[str, Any]]:
    names = "relative", "decoy" if evidence.shape[1] > CLAIM + 1 else "distance"
    return {name: settings.FITTED["novelty"][name] for name in names}


def measured(evidence: np.ndarray, measure: dict[str, Any]) -> np.ndarray:
    return evidence[:, : len(measure["weights"])] @ measure["weights"]


def centres_and_spread(
    held_out: HeldOut, values: np.ndarray, terms: dict[str, float]
) -> tuple[np.ndarray, float]:
    """What new items of each class will measure, from what the held-out ones did."""
    values = values - terms.get("handicap", 0) * held_out.lost_shares
    centre = values.mean()
    # Some classes vary far less than others, and a stranger that is taken for one of those should show.
    by_class, by_row = (terms.get("own class", 0) * means for means in held_out.class_means(values - centre))
    variance = 2 * np.mean((values - centre - by_row).clip(0) ** 2)  # Only the upper half matters.
    trust = held_out.n_groups / (held_out.n_groups + settings.SPREAD_PRIOR)
    spread = np.sqrt(trust * terms.get("stretch", 1) ** 2 * variance + (1 - trust) * terms["spread"] ** 2)
    # With one example a class, the only guide is how far apart the classes are.
    centre += terms["shift"] + terms.get("apart", 0) * held_out.evidence[:, NEAREST].mean()
    return centre + terms.get("few classes", 0) / len(by_class) + by_class, max(spread, settings.LEAST_SPREAD)


@dataclass(frozen=True, eq=False)
class Novelty:
    """The usual value of each measure in each class, and its spread."""

    centres: np.ndarray
    spreads: np.ndarray

    @classmethod
    def fit(cls, held_out: HeldOut) -> "Novelty":
        rows = [
            centres_and_spread(held_out, measured(held_out.evidence, measure), held_out.terms(name, measure))
            for name, measure in measures_for(held_out.evidence).items()
        ]
        novelty = cls(*map(np.array, zip(*rows)))
        return cls(novelty.centres, novelty.spreads * novelty._excess(held_out))

    def _excess(self, held_out: HeldOut) -> float:
        """Conformal calibration, where many examples were held out singly and so fared as new items will.

        It is how much too strange they seem, at the default rate less its standard error.
        """
        count, rate = len(held_out.codes), settings.REJECTION_RATE
        if held_out.n_groups < max(count, 2 / rate) or held_out.lost_shares.mean() > settings.SLIGHT_HANDICAP:
            return 1.0
        usual = settings.FITTED["novelty"]["ranks"]
        found = np.quantile(
            self.deviations(held_out.evidence, held_out.scores), 1 - rate + (rate / count) ** 0.5
        )
        return max(found / np.interp(1 - rate, usual["shares"], usual["scores"]), 1.0)

    def deviations(self, evidence: np.ndarray, scores: np.ndarray) -> np.ndarray:
        """The larger of each item's standard scores, for its likeliest class."""
        values = np.array([measured(evidence, measure) for measure in measures_for(evidence).values()])
        return ((values - self.centres[:, scores.argmax(axis=1)]) / self.spreads[:, None]).max(axis=0)


def ranks(deviations: np.ndarray) -> np.ndarray:
    """The share of known items that are less strange, as real sets showed it. The tails are logistic."""
    fitted = settings.FITTED["novelty"]["ranks"]
    scores, odds = np.array(fitted["scores"]), logit(fitted["shares"])
    beyond = (deviations - deviations.clip(scores[0], scores[-1])) * np.ptp(odds) / np.ptp(scores)
    return expit(np.interp(deviations, scores, odds) + beyond)


def chance_of_no_class(deviations: np.ndarray) -> np.ndarray:
    fitted = settings.FITTED["novelty"]["chance"]
    return expit(fitted["slope"] * (deviations - fitted["even"]))
