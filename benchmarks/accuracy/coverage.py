"""How often the 95% interval of a survey covers the true precision, over simulated reviews.

python -m benchmarks.accuracy.coverage [--reviews N]

Each review has its own hits. Its reviewer first judges the best, as people do, and then the random sample.
"""

import argparse

import numpy as np
from scipy.special import expit, logit

from arcwise import Event
from arcwise.study.settings import StudySettings
from arcwise.study.study import Study
from arcwise.study.tables import table_of

HITS, BEST_FIRST = 2000, 100
# The shape of the scores' beta distribution, and the chance that a hit of each score is right.
CASES = {
    "Scores are true probabilities": ((0.6, 0.6), lambda score: score),
    "Scores run too high": ((1, 1), lambda score: expit(logit(score) - 1.5)),
    "Scores run too low": ((0.7, 2), lambda score: expit(1.5 * logit(score) + 2)),
    "Most hits are faint and false": ((0.4, 5), lambda score: expit(2 * logit(score) + 1)),
    "Another sound takes the top scores": (
        (1, 1),
        lambda score: np.where(score > 0.95, 0.6, expit(9 * score - 3)),
    ),
}


def calls_of(hits):
    (study := Study()).take(table_of(hits))
    return study.calls(StudySettings())


def judge(calls, positions, is_right):
    said = {at + 1: calls.hit(at)._replace(verdict="POS" if is_right[at] else "NEG") for at in positions}
    calls.attach({call: each._replace(call=call) for call, each in said.items()})


def review(case, n_sampled, rng, n_hits=HITS):
    """The precision that it measures, and the true one at each of its thresholds."""
    shape, chance = case
    scores = (0.1 + 0.899 * rng.beta(*shape, n_hits)).round(6)
    is_right = rng.random(n_hits) < chance(scores)
    hits = [Event("a.wav", at, at + 0.5, "call", score=score) for at, score in enumerate(scores.tolist())]
    calls = calls_of(hits)
    judged = {*calls.select("best")[:BEST_FIRST].tolist(), *calls.select("sample")[:n_sampled].tolist()}
    judge(calls, judged, is_right)
    measured = calls.precision("call")
    return measured, {level: is_right[scores >= level.threshold].mean() for level in measured.levels}


def covers(level, truth):
    return level.low - 1e-9 <= truth[level] <= level.high + 1e-9


def figures(case, n_sampled, n_reviews, **options):
    """Coverage at 0.5, at every threshold and at the one chosen; and the error and width at 0.5."""
    rng = np.random.default_rng(0)
    reviews = [review(case, n_sampled, rng, **options) for _ in range(n_reviews)]
    middles = [(next(level for level in truth if level.threshold >= 0.5), truth) for _, truth in reviews]
    chosen = [covers(measured.level, truth) for measured, truth in reviews if measured.level]
    return (
        np.mean([covers(*each) for each in middles]),
        np.mean([covers(level, truth) for _, truth in reviews for level in truth]),
        np.mean(chosen) if chosen else np.nan,
        np.mean([level.precision - truth[level] for level, truth in middles]),
        np.mean([level.high - level.low for level, _ in middles]),
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--reviews", type=int, default=200)
    n_reviews = parser.parse_args().reviews
    print(
        "| Hits | Sampled | Covered at 0.5 | At any threshold | At the one chosen | Mean error | Mean width |"
    )
    print("|---|--:|--:|--:|--:|--:|--:|")
    for name, case in CASES.items():
        for n_sampled in (50, 150):
            *shares, error, width = figures(case, n_sampled, n_reviews)
            covered = " | ".join(f"{share:.1%}".replace("nan%", "none chosen") for share in shares)
            print(f"| {name} | {n_sampled} | {covered} | {error:+.3f} | {width:.2f} |", flush=True)
