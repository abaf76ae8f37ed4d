import itertools
import math

import numpy as np
import pytest

from arcwise import InputError
from arcwise.geometry import elastic, simplex
from tests import worked

GROUNDS = ["fisher_rao", "euclidean"]


def slow_shape_and_timing(w, z, max_step):
    """Every step into every node, costed from differences."""
    copies = max(len(w), len(z)) // min(len(w), len(z))
    w, z = (np.repeat(v, copies, 0) / copies**0.5 if len(v) < max(len(w), len(z)) else v for v in (w, z))
    sizes = range(1, max_step + 1)
    steps = [(1, 0), (0, 1), *((a, b) for a in sizes for b in sizes if math.gcd(a, b) == 1)]

    def cost(i, j, a, b):
        if not a * b:
            return np.sum((w[i] if a else z[j]) ** 2)
        ticks = np.arange(a * b)
        return np.sum((a**0.5 * w[i + ticks // b] - b**0.5 * z[j + ticks // a]) ** 2) / (a * b)

    best = {(0, 0): (0.0, [])}
    for i, j in list(itertools.product(range(len(w) + 1), range(len(z) + 1)))[1:]:
        ways = [(best[i - a, j - b], a, b) for a, b in steps if a <= i and b <= j]
        best[i, j] = min(
            (total + cost(i - a, j - b, a, b), [*route, (a, b)]) for (total, route), a, b in ways
        )
    total, route = best[len(w), len(z)]
    return math.sqrt(total), simplex.distance(*np.transpose(route))


def smooth(t):
    return np.exp(np.c_[np.sin(3 * t), np.cos(5 * t), t, -2 * t * t])


def length(curve):
    return simplex.distance(curve[1:], curve[:-1]).sum()


@worked.examples("elastic")
def test_worked_examples(example):
    operations = {
        "srvf": lambda P: elastic.srvf(P),
        "elastic": lambda P, Q, max_step: vars(elastic.distance(P, Q, max_step=max_step)),
    }
    worked.check(example, operations)


@pytest.mark.parametrize("ground", GROUNDS)
@pytest.mark.parametrize(("n", "m", "max_step"), [(6, 7, 4), (4, 18, 4), (17, 5, 3), (16, 17, 1), (11, 9, 7)])
def test_the_kernel_matches_its_slow_twin(n, m, max_step, ground, rng):
    a, b = rng.random((n, 3)), rng.random((m, 3))
    found = elastic.distance(a, b, ground=ground, max_step=max_step)
    right = slow_shape_and_timing(elastic.srvf(a, ground=ground), elastic.srvf(b, ground=ground), max_step)
    assert (found.shape, found.timing) == pytest.approx(right, abs=1e-12)
    assert found.warp[[0, -1]].tolist() == [[0, 0], [1, 1]]
    assert simplex.distance(*np.diff(found.warp, axis=0).T) == pytest.approx(found.timing)


def test_velocities_hold_the_length_and_are_tangent_at_the_uniform_frame(rng):
    curve = rng.random((20, 5))
    assert (elastic.srvf(curve) ** 2).sum() == pytest.approx(length(curve))
    np.testing.assert_allclose(elastic.srvf(curve).sum(axis=1), 0, atol=1e-14)


def test_equal_curves_give_zeros_even_where_they_pause(rng):
    for curve in (np.repeat(rng.random((9, 4)), rng.integers(1, 7, 9), axis=0), np.ones((6, 2)), [[1, 2]]):
        found = elastic.distance(curve, curve)
        assert (found.shape, found.timing, found.start, found.total) == (0, 0, 0, 0)


def test_laws_of_the_shape(rng):
    for n, m in rng.integers(2, 40, (10, 2)):
        a, b = rng.random((n, 4)), rng.random((m, 4))
        there, back = elastic.distance(a, b), elastic.distance(b, a)
        assert (there.shape, there.timing, there.start) == pytest.approx(
            (back.shape, back.timing, back.start)
        )
        assert there.shape <= math.sqrt(length(a) + length(b))
        assert elastic.distance(a, b[:1]).shape == pytest.approx(math.sqrt(length(a)))
        assert (np.diff([elastic.distance(a, b, max_step=k).shape for k in range(1, 7)]) < 1e-12).all()
        assert elastic.distance(a, np.repeat(a, rng.integers(1, 4, n), axis=0)).shape < 1e-14


def test_a_warped_copy_differs_in_timing_and_needs_slopes_to_show_it():
    t = np.linspace(0, 1, 50)
    curve, warped = smooth(t), smooth(np.expm1(1.5 * t) / np.expm1(1.5))
    found = elastic.distance(curve, warped)
    assert found.timing == pytest.approx(0.4245, abs=0.015)
    assert found.shape < 0.08 * math.sqrt(length(curve))
    assert elastic.distance(curve, warped, max_step=1).shape > 0.35 * math.sqrt(length(curve))


def test_moving_a_stroke_changes_only_its_start(rng):
    stroke = rng.normal(size=(30, 3))
    found = elastic.distance(stroke, stroke + np.array([3, 4, 0]), ground="euclidean")
    assert (found.shape, found.timing, found.start) == pytest.approx((0, 0, 5))


@pytest.mark.parametrize("part", ["total", "shape", "timing", "start"])
def test_a_batch_gives_each_pair_its_own_answer(part, rng):
    curves = [rng.random((n, 3)) for n in (40, 1, 7, 33, 16, 2)]
    right = np.array([[getattr(elastic.distance(a, b), part) for b in curves] for a in curves])
    np.testing.assert_allclose(elastic.pairwise(curves, part=part, n_jobs=2), right, atol=1e-12)
    np.testing.assert_allclose(elastic.pairwise(curves[2:], curves, part=part), right[2:], rtol=1e-15)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: elastic.distance([[1, 2]], [[1, -2]]), "b .*negative"),
        (lambda: elastic.distance([[1, 2]], [[1, 2, 3]]), "b has 3 columns"),
        (lambda: elastic.distance([[1]], [[2]]), "euclidean"),
        (lambda: elastic.distance([[1, 2]], [[1, 2]], max_step=0), "max_step"),
        (lambda: elastic.distance(np.ones((20_001, 2)), [[1, 2]]), "a has 20,001 frames"),
        (lambda: elastic.pairwise([[[1, 2]], [[np.nan, 1]]]), r"curves\[1\] holds NaN"),
        (lambda: elastic.pairwise([[[1, 2]]], []), "others is empty"),
        (lambda: elastic.pairwise([[[1, 2]]], part="warp"), "part"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(InputError, match=message):
        call()
