from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from arcwise import Event, read_table, write_table
from arcwise.study.betting import RISK, is_shown
from arcwise.study.precision import FEWEST, measure_precision
from arcwise.study.sampling import stratified
from benchmarks.accuracy.claims_of_precision import DETECTORS, flat, review
from benchmarks.accuracy.coverage import CASES, calls_of, figures, judge


def hits_scoring(scores):
    return [Event("a.wav", at / 16_000 + at, at + 0.5, "x", score=round(s, 6)) for at, s in enumerate(scores)]


def reviewed(hits, is_right, *chosen):
    calls = calls_of(hits)
    judge(calls, {at for order, count in chosen for at in calls.select(order)[:count].tolist()}, is_right)
    return calls


def test_each_band_counts_by_its_hits_and_not_by_its_verdicts():
    scores = np.r_[np.full(900, 0.55), np.full(100, 0.92)]
    sampled, verdicts = np.r_[0:30, 900:930], ["POS"] * 15 + ["NEG"] * 15 + ["POS"] * 30
    low, high = measure_precision(stratified(scores), sampled, verdicts).levels
    assert low[:5] == pytest.approx((0.5, 1000, 60, 45, (900 * 0.5 + 100) / 1000))
    # Clopper-Pearson for the 70 unseen, with 21 effective verdicts all right, rounded down to whole hits.
    assert high == pytest.approx((0.9, 100, 30, 30, 1, (30 + np.floor(70 * 0.025 ** (1 / 21))) / 100, 1))


def test_a_census_is_exact_and_leaves_out_the_unsure():
    found = measure_precision(
        stratified(np.array([0.6, 0.6, 0.8, 0.8])), np.arange(4), ["NEG", "UNK", "POS", "POS"]
    )
    assert [level[-3:] for level in found.levels] == [(2 / 3,) * 3, (1, 1, 1)]
    assert (found.level.threshold, found.more, found.unsure) == (0.8, 0, 1)


@pytest.mark.parametrize("case", ["Scores run too high", "Another sound takes the top scores"])
def test_the_interval_covers_and_the_estimate_is_unbiased(case):
    _, covered, _, error, width = figures(CASES[case], 60, 60, n_hits=500)
    assert covered >= 0.95
    assert abs(error) < 0.025
    assert width < 0.4


def test_verdicts_chosen_by_score_or_by_outcome_measure_nothing(rng):
    hits = hits_scoring(scores := rng.uniform(0.1, 1, 1000))
    is_right = rng.random(1000) < scores
    found = (calls := reviewed(hits, is_right, ("best", 300))).precision("x")
    assert (found.level, found.sampled) == (None, 0)
    assert found.more == sum(at not in calls.judgements for at in calls.select("sample")[:FEWEST].tolist())
    assert f"at least {found.more} more" in str(found)
    judge(calls := calls_of(hits), np.flatnonzero(is_right).tolist(), is_right)
    assert not calls.precision("x").is_measured
    alone, mixed = (reviewed(hits, is_right, ("sample", 80), ("best", n)).precision("x") for n in (0, 300))
    assert mixed.sampled - alone.sampled < 5
    assert mixed.levels[0].precision == pytest.approx(alone.levels[0].precision, abs=0.03)


def test_judging_as_many_more_as_are_asked_for_narrows_the_interval(rng):
    hits = hits_scoring(scores := rng.uniform(0.1, 1, 3000))
    is_right, count = rng.random(3000) < scores, 0
    while (found := reviewed(hits, is_right, ("sample", count)).precision("x", 0.8)).more:
        count += found.more
    assert FEWEST < count < 300
    assert 0.8 <= found.level.precision <= found.level.low + 0.1


@pytest.mark.parametrize("scale", [1, 40])
def test_the_sample_starts_with_every_band_and_is_the_same_from_any_table(rng, tmp_path, scale):
    hits = hits_scoring(scale * rng.beta(0.5, 3, 400))
    order = [hits[at].score for at in calls_of(hits).select("sample")]
    first = measure_precision(stratified(np.array(order)), np.arange(12), ["POS"] * 12).levels
    assert all(one.sampled > above.sampled for one, above in zip(first, first[1:]))  # noqa: RUF007
    write_table([replace(hit, path=tmp_path / "moved" / "a.wav") for hit in hits[::-1]], tmp_path / "h.txt")
    again = read_table(tmp_path / "h.txt")
    assert [again[at].score for at in calls_of(again).select("sample")] == order


def chance_of_ever_claiming(sizes, errors, turns, wanted):
    """Exactly, by following every way in which the bands' hits can be drawn in these turns."""
    sizes, shares, claimed = np.array(sizes), np.bincount(turns), 0.0
    judged, chances = np.zeros(len(sizes), int), {(0,) * len(sizes): 1.0}
    for band in turns:
        following = Counter()
        for wrong, chance in chances.items():
            share = (errors[band] - wrong[band]) / (sizes[band] - judged[band])
            following[wrong] += chance * (1 - share)
            following[tuple(count + (at == band) for at, count in enumerate(wrong))] += chance * share
        judged[band] += 1
        chances = {}
        for wrong, chance in (+following).items():
            if is_shown(sizes, judged - wrong, np.array(wrong), shares, wanted):
                claimed += chance
            else:
                chances[wrong] = chance
    return claimed


def test_the_risk_of_a_false_claim_holds_for_one_who_looks_after_every_verdict():
    turns = [0, 1] * 25 + [0] * 20
    risks = [chance_of_ever_claiming((70, 30), (21 - some, some), turns, 0.8) for some in (0, 6, 11, 21)]
    assert 0 < max(risks) <= RISK


def test_a_true_claim_is_made():
    assert chance_of_ever_claiming((70, 30), (3, 1), [0, 1] * 25 + [0] * 20, 0.8) > 0.9


def test_poor_detectors_get_no_false_threshold_and_a_good_one_keeps_its_calls(rng):
    assert not any(review(flat(0.8), rng, 500)[0] for _ in range(20))
    good = DETECTORS["Right and wrong hits score far apart"]
    _, counts, kept = np.transpose([review(good, rng) for _ in range(10)])
    assert (np.median(counts) <= 150, kept.mean() > 0.8) == (True, True)
