"""How often a survey names a threshold whose true precision is under that wanted, over simulated reviews.

python -m benchmarks.accuracy.claims_of_precision [--reviews N]

One reviewer judges the random sample until no more is asked for. An eager one looks after every fifth
verdict, up to the most that is ever asked for, and stops at the first threshold that is named.
"""

import argparse

import numpy as np
from scipy.special import expit, logit

from arcwise.study.precision import FEWEST, MOST, WANTED, measure_precision
from arcwise.study.sampling import sample_order, stratified
from benchmarks.accuracy.coverage import CASES, HITS


def flat(chance):
    return (1, 1), lambda score: np.full(len(score), chance)


DETECTORS = {
    **{f"Right {chance:.0%} of the time at every score": flat(chance) for chance in (0.8, 0.87, 0.89, 0.98)},
    "Right and wrong hits score far apart": ((0.5, 0.4), lambda score: expit(3 * logit(score) + 1.5)),
    **CASES,
}


def review(detector, rng, n_hits=HITS, *, is_eager=False):
    """Whether a false threshold is named, the verdicts given, and the share kept of the best one's calls."""
    shape, chance = detector
    scores = (0.1 + 0.899 * rng.beta(*shape, n_hits)).round(6)
    is_right = rng.random(n_hits) < chance(scores)
    order, strata = sample_order(scores, rng.permutation(n_hits)), stratified(scores)
    said, count = np.where(is_right, "POS", "NEG")[order], FEWEST
    while True:
        found = measure_precision(strata, order[:count], said[:count])
        if not (more := 5 * (count < MOST and not found.level) if is_eager else found.more):
            break
        count += more
    kept = {level: is_right[scores >= level.threshold] for level in found.levels}
    best = max((own.sum() for own in kept.values() if own.mean() >= WANTED), default=np.nan)
    if not found.level:
        return False, count, 0 / best
    return kept[found.level].mean() < WANTED, count, kept[found.level].sum() / best


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--reviews", type=int, default=200)
    reviews, rng = range(parser.parse_args().reviews), np.random.default_rng(0)
    print("| Hits | False claims | If eager | Median verdicts | Calls kept |\n|---|--:|--:|--:|--:|")
    for name, detector in DETECTORS.items():
        false, counts, kept = np.transpose([review(detector, rng) for _ in reviews])
        eager = np.mean([review(detector, rng, is_eager=True)[0] for _ in reviews])
        share = f"{np.nanmean(kept):.0%}" if np.isfinite(kept).mean() > 0.9 else ""
        print(
            f"| {name} | {false.mean():.1%} | {eager:.1%} | {np.median(counts):.0f} | {share} |", flush=True
        )
