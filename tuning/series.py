"""Fit the starting weights of a series' views, and its limits, and write ``_fitted_series.json``.

python -m tuning.series [--output FILE] [--left-out FILE] [SET...]

The weights are the mean, over families of sets, of those that a recogniser learns when it starts from equal
ones. With --left-out, one file holds what is fitted without each third of the families.
"""

import argparse
import json
from collections import defaultdict
from pathlib import Path
from unittest.mock import patch

import numpy as np

from arcwise import Recognizer, Series
from arcwise.models.recognizer._choosing import choose_views
from arcwise.models.recognizer._fusion import Scorer, TrainingSet
from arcwise.models.recognizer._novelty import Novelty
from arcwise.models.recognizer._settings import SERIES, SERIES_FILE
from arcwise.models.recognizer._space import Space
from arcwise.models.recognizer.views.defaults import TOTAL
from benchmarks.accuracy import ucr
from tuning.recognizer_limits import Outcome, fit_confidence, fit_terms
from tuning.recognizer_tasks import LEFT_OUT

SHOTS = 3, 5, 5, 20, ucr.MOST
TERMS = {  # Where each term of novelty starts, and its bounds. A few series show less than a few sounds do.
    "handicap": (0, -0.6, 0.6),
    "own class": (0.5, 0, 1.5),
    "shift": (0, -0.6, 0.6),
    "spread": (0.6, 0.02, 1),
    "stretch": (1, 0.3, 2),
}


def learnt_weights(split):
    with patch.dict(SERIES["weights"], dict.fromkeys(SERIES["weights"], 1)):
        return Recognizer().fit(split.train, split.labels).weights_


def mean_weights(by_set):
    by_family = defaultdict(list)
    for name, weights in by_set.items():
        by_family[ucr.family(name)].append(list(weights.values()))
    means = np.mean([np.mean(own, axis=0) for own in by_family.values()], axis=0)
    return dict(zip(weights, TOTAL * means))


def outcome(name, shots, seed, other):
    """Seven classes in ten are learnt. Where that leaves no strangers, they are of the other set."""
    split, rng = ucr.splits(name)[-1], np.random.default_rng(seed)
    classes = rng.permutation(np.unique(split.labels))
    classes = np.sort(classes[: max(round(0.7 * len(classes)), 2)])
    train = [at for at in ucr.draw(split.labels, shots, seed) if split.labels[at] in classes]
    test, truth = (
        split.test,
        np.where(np.isin(split.truth, classes), classes.searchsorted(split.truth), LEFT_OUT),
    )
    if LEFT_OUT not in truth:
        strangers = ucr.splits(other)[-1].test[:50]
        test, truth = test + strangers, np.r_[truth, [LEFT_OUT] * len(strangers)]
    examples, codes = [Series(split.train[at]) for at in train], classes.searchsorted(split.labels[train])
    space = Space(choose_views(examples, None, None), examples, None)
    views = space.starting_weights(None), [], space.linear_views
    scorer, held_out = Scorer.fit(TrainingSet(space.among(None), [], codes, None, Series, *views))
    tested = space.measure(list(map(Series, test)), None)
    fused = scorer.fuse(tested)
    scores = scorer.scores(tested, fused)
    evidence = scorer.evidence(tested, fused, scores)
    return Outcome(held_out, scores, evidence, truth, ucr.family(name), True)


def fit(learnt):
    """From the weights that were learnt on each set. Each part is fitted with those before it in place."""
    SERIES["weights"], names = mean_weights(learnt), list(learnt)
    outcomes = [
        outcome(name, shots, seed, names[at - len(names) // 2])
        for at, name in enumerate(names)
        for seed, shots in enumerate(SHOTS)
    ]
    outcomes = [one for one in outcomes if one.held_out.regime == "series"]
    SERIES.update(fit_terms(outcomes, TERMS, ["relative", "distance"], []))
    deviations = [Novelty.fit(one.held_out).deviations(one.evidence, one.scores) for one in outcomes]
    fit_confidence(SERIES["confidence"], outcomes, deviations)
    return json.loads(json.dumps(SERIES), parse_float=lambda text: round(float(text), 3))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sets", nargs="*")
    parser.add_argument("--output", type=Path, default=SERIES_FILE)
    parser.add_argument("--left-out", type=Path)
    arguments = parser.parse_args()
    learnt = {name: learnt_weights(ucr.splits(name)[-1]) for name in arguments.sets or ucr.names()}
    about = {"script": "tuning/series.py", "data": list(learnt), "fitted": fit(learnt)}
    arguments.output.write_text(json.dumps(about, indent=1) + "\n", encoding="utf-8")
    if arguments.left_out:
        without = [
            fit({name: own for name, own in learnt.items() if ucr.third(name) != out}) for out in range(3)
        ]
        arguments.left_out.write_text(json.dumps(without), encoding="utf-8")


if __name__ == "__main__":
    main()
