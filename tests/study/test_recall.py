"""The interval of a recall."""

import numpy as np
import pytest
from scipy.stats import binomtest

from arcwise.study.recall import recall_interval


@pytest.mark.parametrize("found", [0, 7, 19, 20])
def test_with_one_call_to_a_stretch_it_is_clopper_pearson(found):
    calls = np.r_[np.ones(20, int), np.zeros(30, int)]
    exact = binomtest(found, 20).proportion_ci()
    expected = pytest.approx((found / 20, exact.low, exact.high), abs=0.02)
    assert recall_interval((np.arange(50) < found).astype(int), calls, 10**7) == expected


def test_it_covers_the_truth_when_whole_bouts_are_found_or_missed(rng):
    calls = rng.geometric(0.15, 2000) * (rng.random(2000) < 0.4)
    found = rng.binomial(calls, rng.beta(0.4, 0.1, 2000))
    samples = (rng.choice(2000, 40, replace=False) for _ in range(100))
    lows, highs = np.transpose([recall_interval(found[own], calls[own], 1960)[1:] for own in samples])
    true = found.sum() / calls.sum()
    assert np.mean((lows <= true) & (true <= highs)) >= 0.95
    assert np.mean(highs - lows) < 0.6
