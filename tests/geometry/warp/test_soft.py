import numpy as np
import pytest

from arcwise import InputError
from arcwise.geometry import warp
from tests.geometry.warp import twins


@pytest.mark.parametrize("gamma", [1e-4, 0.1, 1, 30])
@pytest.mark.parametrize("lengths", [(1, 1), (1, 11), (11, 1), (8, 9), (26, 17)])
def test_agrees_with_its_twin_and_obeys_its_laws(rng, gamma, lengths):
    a, b = twins.curves(rng, lengths)
    value, total = warp.soft_dtw(a, b, gamma=gamma), warp.align(a, b).total
    assert value == pytest.approx(twins.soft(twins.costs(a, b), gamma), rel=1e-12, abs=1e-12)
    assert total - gamma * (sum(lengths) - 2) * np.log(3) - 1e-12 <= value <= total + 1e-12
    assert warp.soft_divergence(a, b, gamma=gamma) == warp.soft_divergence(b, a, gamma=gamma)
    assert warp.soft_divergence(a, a, gamma=gamma) == 0
    expected = warp.soft_alignment(a, b, gamma=gamma)
    assert 0 <= expected.min() <= expected.max() <= 1
    assert (expected[0, 0], expected[-1, -1]) == pytest.approx((1, 1))


def test_the_alignment_is_the_gradient(rng):
    costs = rng.random((4, 6))
    nudges = 1e-6 * np.eye(24).reshape(24, 4, 6)
    slopes = [(warp.soft_dtw(costs + nudge) - warp.soft_dtw(costs - nudge)) / 2e-6 for nudge in nudges]
    np.testing.assert_allclose(warp.soft_alignment(costs).ravel(), slopes, atol=1e-7)


def test_the_value_is_no_distance():
    curve = [[0.9, 0.1], [0.5, 0.5], [0.1, 0.9]]
    assert warp.soft_dtw(curve, curve, gamma=1) == pytest.approx(-1.27, abs=0.005)


@pytest.mark.parametrize("gamma", [0, -1, np.nan, "1"])
def test_gamma_must_be_positive(gamma):
    with pytest.raises(InputError, match="gamma"):
        warp.soft_dtw(np.ones((2, 2)), gamma=gamma)
