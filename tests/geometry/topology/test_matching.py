import math

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

from arcwise import InputError
from arcwise.geometry.topology import bottleneck, wasserstein


def padded_costs(a, b):
    """Every bar against every bar or a slot on the diagonal."""
    costs = np.zeros((len(a) + len(b),) * 2)
    costs[: len(a), : len(b)] = np.abs(a[:, None] - b).max(axis=2)
    costs[: len(a), len(b) :], costs[len(a) :, : len(b)] = np.diff(a) / 2, np.diff(b).T / 2
    return costs


def least_sum(costs):
    return costs[linear_sum_assignment(costs)].sum()


def least_largest(costs):
    levels = np.unique(np.r_[0, costs.ravel()])
    low, high = 0, len(levels) - 1
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if least_sum(costs > levels[middle]) else (low, middle)
    return levels[low]


DIAGRAMS = {
    "scattered": lambda rng, n: rng.random((n, 2)).cumsum(axis=1),
    "far from the diagonal": lambda rng, n: rng.random((n, 2)) + np.array([-1, 5]),
    "tied": lambda rng, n: rng.integers(0, 4, (n, 2)).cumsum(axis=1).astype(float),
    "born together": lambda rng, n: np.c_[np.zeros(n), rng.exponential(size=n)],
}


@pytest.mark.parametrize("kind", DIAGRAMS)
def test_distances_match_an_assignment_solver(kind, rng):
    for sizes in [(0, 0), (0, 3), (8, 8), (90, 70), *rng.integers(0, 25, (40, 2))]:
        a, b = (DIAGRAMS[kind](rng, size) for size in sizes)
        costs = padded_costs(a, b)
        assert bottleneck(a, b) == least_largest(costs)
        for p in (1, 2, 3.5):
            assert wasserstein(a, b, p=p) == pytest.approx(least_sum(costs**p) ** (1 / p), rel=1e-12)


@pytest.mark.parametrize("distance", [bottleneck, wasserstein])
def test_both_are_metrics(distance, rng):
    for _ in range(20):
        a, b, c = (DIAGRAMS["scattered"](rng, size) for size in rng.integers(1, 20, 3))
        assert distance(a, rng.permutation(a)) == 0
        assert distance(a, b) == pytest.approx(distance(b, a))
        assert bottleneck(a, c) <= distance(a, c) <= distance(a, b) + distance(b, c) + 1e-12


def test_long_bars_do_not_drown_small_differences_at_a_high_order(rng):
    a = DIAGRAMS["far from the diagonal"](rng, 30) * 1e3
    assert wasserstein(a, rng.permutation(a) + 1e-3, p=200) == pytest.approx(1e-3 * 30 ** (1 / 200))


def test_endless_bars_match_in_order_of_birth():
    a, b = [[3, math.inf], [0, math.inf], [0, 1]], [[1, math.inf], [5, math.inf]]
    assert (bottleneck(a, b), wasserstein(a, b)) == (2, 3.5)
    assert bottleneck(a, b[:1]) == wasserstein(a, b[:1]) == math.inf


@pytest.mark.parametrize("bad", [[[2, 1]], [[0, math.nan]], [[math.inf, math.inf]], [1, 2], [[1, 2, 3]]])
def test_a_bad_diagram_is_named(bad):
    with pytest.raises(InputError, match="d2"):
        bottleneck([], bad)


def test_an_order_under_one_is_refused():
    with pytest.raises(InputError, match="p must"):
        wasserstein([], [], p=0.5)
