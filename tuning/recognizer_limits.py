"""The measures of novelty, their limits, and the sharpness of the probabilities."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize, minimize_scalar
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from arcwise.models.recognizer import _settings as settings
from arcwise.models.recognizer._confidence import class_probabilities, fit_sharpness
from arcwise.models.recognizer._fusion import Scorer, TrainingSet
from arcwise.models.recognizer._held_out import HeldOut
from arcwise.models.recognizer._novelty import Novelty, centres_and_spread, chance_of_no_class, measured
from arcwise.models.recognizer._settings import FITTED
from tuning.recognizer_tasks import FOREIGN, LEFT_OUT
from tuning.recognizer_weights import starting_weights

_HELD_OUT_TERMS = {
    "handicap": (0.1, 0, 0.6),
    "own class": (0.7, 0, 1.5),
    "shift": (0, -0.6, 0.6),
    "spread": (0.12, 0.02, 0.4),
    "stretch": (1, 0.3, 2),
}
TERMS = {  # Where each starts, and its bounds.
    "groups": _HELD_OUT_TERMS,
    "clusters": _HELD_OUT_TERMS | {"apart": (0, -1, 1)},
    "none": {
        "apart": (0, -1, 1),
        "few classes": (0, -1, 1),
        "shift": (-0.15, -1, 1),
        "spread": (0.15, 0.02, 0.4),
    },
}
LIMIT = 2.0  # The standard score at which the terms are fitted to reject, at the default rate.
PULL = 0.01  # Towards 0, of a measure's further weights and of the gain in sharpness.
FOREIGN_COST = 2  # Of a foreign sound that gets a label, in close relatives that do.
UNEVEN_COST = 5  # Of the squared excess of one task's rejections over the rate.
ATYPICAL = 0.3  # The part of that cost that a task bears if its examples are of too few sources.
RANKS = np.array([0.01, 0.05, 0.2, 0.4, 0.6, 0.7, 0.8, 0.9, 0.95, 0.97, 0.98, 0.99])


@dataclass
class Outcome:
    """A task once it is learnt."""

    held_out: HeldOut
    scores: np.ndarray
    evidence: np.ndarray
    truth: np.ndarray
    set: str
    is_typical: bool

    @property
    def known(self):
        return self.truth >= 0


def fit_limits(tasks, without):
    outcomes = [_outcome(task, without) for task in tasks if (task.truth == LEFT_OUT).any()]
    grouped = [one for one in outcomes if one.held_out.regime == "groups" and one.is_typical]
    sounds = [one for one in outcomes if (one.truth == FOREIGN).any()]
    width = sounds[0].evidence.shape[1]
    weights = {
        "relative": _measure(grouped, LEFT_OUT, 2),
        "distance": [1.0],
        "decoy": _measure([one for one in sounds if one.held_out.regime == "groups"], FOREIGN, width),
    }
    FITTED["novelty"] = fitted = {name: {"weights": own} for name, own in weights.items()}
    for regime in TERMS:
        some = [one for one in sounds if one.held_out.regime == regime]
        every = [one for one in outcomes if one.held_out.regime == regime]
        for own, free, fixed in (some, ["relative", "decoy"], []), (every, ["distance"], ["relative"]):
            for name, terms in fit_terms(own, TERMS[regime], free, fixed).items():
                fitted[name][regime] = terms
    deviations = [Novelty.fit(one.held_out).deviations(one.evidence, one.scores) for one in outcomes]
    fitted["ranks"] = _ranks(
        grouped, [Novelty.fit(one.held_out).deviations(one.evidence, one.scores) for one in grouped]
    )
    fitted["chance"] = _chance(outcomes, deviations)
    FITTED["confidence"] = {regime: {} for regime in TERMS}
    for regime in TERMS:
        some = [pair for pair in zip(outcomes, deviations) if pair[0].held_out.regime == regime]
        fit_confidence(FITTED["confidence"][regime], *zip(*some))


def _outcome(task, without):
    start = starting_weights(task)
    training = TrainingSet(
        task.among, [], task.codes, task.groups, task.kind, start / start.sum(), task.decoy_views
    )
    scorer, held_out = Scorer.fit(training)
    fused = scorer.fuse(task.tested)
    scores = scorer.scores(task.tested, fused)
    rows = ~np.isin(task.sources, without)
    return Outcome(
        held_out,
        scores[rows],
        scorer.evidence(task.tested, fused, scores)[rows],
        task.truth[rows],
        task.set,
        task.is_typical,
    )


def _shares(outcomes):
    """Every set counts the same."""
    counts = Counter(one.set for one in outcomes)
    return np.array([1 / (counts[one.set] * len(counts)) for one in outcomes])


def _rows(outcome, kind):
    """Of the known items, or of a kind of stranger, repeated to 100."""
    return np.resize(np.flatnonzero(outcome.truth.clip(max=0) == kind), 100)


def _evenly(outcomes, kind, width):
    return np.array([one.evidence[_rows(one, kind), :width] for one in outcomes])


def _measure(outcomes, kind, width):
    """Weights under which fewest strangers measure less than the strangest few of the known items."""
    outcomes = [one for one in outcomes if (one.truth == kind).any()]
    known, strange = _evenly(outcomes, 0, width), _evenly(outcomes, kind, width)
    shares = _shares(outcomes)

    def missed(rest):
        own, other = known @ np.r_[1, rest], strange @ np.r_[1, rest]
        limit = np.sort(own)[:, -8:].mean(axis=1, keepdims=True)
        margins = (limit - other) / (limit - own.mean(axis=1, keepdims=True))
        return shares @ expit(5 * margins).mean(axis=1) + PULL * rest @ rest

    return [1.0, *minimize(missed, np.zeros(width - 1), method="L-BFGS-B").x.tolist()]


def fit_terms(outcomes, terms, free, fixed):
    """Terms that catch the most strangers at the default rate, and that centre new known items on 0."""
    fitted, shares, rate = FITTED["novelty"], _shares(outcomes), settings.REJECTION_RATE
    kinds, regime = [0, LEFT_OUT, *[FOREIGN] * ("decoy" in free)], outcomes[0].held_out.regime
    typical, own, new = shares * [one.is_typical for one in outcomes], {}, {}
    typical /= typical.sum()
    best = [one.scores.argmax(axis=1)[[_rows(one, kind) for kind in kinds]] for one in outcomes]
    for name in free + fixed:
        weights = fitted[name]["weights"]
        own[name] = [measured(one.held_out.evidence, fitted[name]) for one in outcomes]
        new[name] = np.array([_evenly(outcomes, kind, len(weights)) @ weights for kind in kinds])

    def named(point):
        return {name: dict(zip(terms, row)) for name, row in zip(free, point.reshape(len(free), -1).tolist())}

    def loss(point):
        passes, off_centre = 1, 0
        for name, tried in (named(point) | {name: fitted[name][regime] for name in fixed}).items():
            rows = [
                centres_and_spread(one.held_out, values, tried) for one, values in zip(outcomes, own[name])
            ]
            centres = np.stack([by_class[classes] for (by_class, _), classes in zip(rows, best)], axis=1)
            limits = centres + LIMIT * np.array([spread for _, spread in rows])[:, None]
            passes = passes * expit((limits - new[name]) / 0.015)
            off_centre += typical @ np.hypot(np.mean(new[name][0] - centres[0], axis=1), 0.02)
        known, *strangers = 1 - passes.mean(axis=2)
        missed = sum(cost * typical @ (1 - caught) for cost, caught in zip([1, FOREIGN_COST], strangers))
        uneven = UNEVEN_COST * np.where(typical > 0, shares, ATYPICAL * shares) @ (known - rate).clip(0) ** 2
        return missed + uneven + off_centre + 1e4 * (typical @ known - rate) ** 2

    start, *bounds = np.tile(np.transpose(list(terms.values())), len(free))
    return named(minimize(loss, start, method="SLSQP", bounds=list(zip(*bounds)), tol=1e-5).x)


def _ranks(outcomes, deviations):
    """The standard scores of new known items at some quantiles."""
    known = [each[one.known] for one, each in zip(outcomes, deviations)]
    weights = np.concatenate(
        [np.full(len(each), share / len(each)) for each, share in zip(known, _shares(outcomes))]
    )
    scores = np.quantile(np.concatenate(known), RANKS, weights=weights, method="inverted_cdf")
    return {"shares": RANKS.tolist(), "scores": scores.tolist()}


def _chance(outcomes, deviations):
    """Logistic regression, with the novel items half close relatives and half foreign."""
    truth = np.concatenate([one.truth.clip(max=0) for one in outcomes])
    priors = np.where(truth == 0, 1 - settings.NOVEL_SHARE, settings.NOVEL_SHARE / 2)
    weights = len(truth) * priors / np.bincount(-truth)[-truth]
    model = LogisticRegression().fit(np.concatenate(deviations)[:, None], truth < 0, weights)
    return {"slope": model.coef_.item(), "even": -model.intercept_.item() / model.coef_.item()}


def fit_confidence(fitted, outcomes, deviations):
    """Fill in the usual sharpness, and how much sharper new items can be than held-out ones, by log loss."""
    shares, novel = (
        _shares(outcomes),
        [chance_of_no_class(each[one.known]) for one, each in zip(outcomes, deviations)],
    )

    def log_loss(sharpnesses):
        losses = []
        for one, sharpness, chance in zip(outcomes, sharpnesses, novel):
            chances = class_probabilities(one.scores[one.known], sharpness, chance)
            losses.append(-np.log(chances[np.arange(len(chances)), one.truth[one.known]]).mean())
        return shares @ losses

    fitted["prior"] = minimize_scalar(
        lambda log: log_loss(np.full(len(outcomes), np.exp(log))), bounds=(0, 5)
    ).x
    if outcomes[0].held_out.regime != "none":
        fitted |= {"gain": 0.0, "handicap": 0.0}
        found = np.array([fit_sharpness(one.held_out) for one in outcomes])
        lost_shares = np.array([one.held_out.lost_shares.mean() for one in outcomes])

        def penalised(point):
            return log_loss(found * np.exp(point[0] + point[1] * lost_shares)) + PULL * point @ point

        fitted["gain"], fitted["handicap"] = minimize(penalised, [0, 0], tol=1e-4).x.tolist()
