import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import wasserstein_distance

from arcwise.errors import InputError
from arcwise.geometry import simplex, warp
from tests.worked import check, examples

METRICS = [ground for ground in simplex.GROUNDS if ground != "chi2"]


def angle(p, q):
    radians = simplex.distance(p, q) / 2
    return {"radians": radians, "degrees": np.degrees(radians)}


def chi2_approximation(p, q):
    square = simplex.distance(p, q) ** 2
    return {"fr_squared": square, "quarter": square / 4, "ratio": 4 * simplex.distance(p, q, "chi2") / square}


def triangle(a, b, c, ground):
    ab, bc, ac = simplex.distance([a, b, a], [b, c, c], ground)
    return {"ab": ab, "bc": bc, "detour": ab + bc, "ac": ac}


def pooling_gain(base, burst, n_frames, n_burst, ground):
    steady, changed = np.tile(base, (2, n_frames, 1))
    changed[n_frames // 2 :][:n_burst] = burst
    curves = warp.distance(steady, changed, ground=ground)
    pooled = simplex.distance(simplex.pool(steady), simplex.pool(changed), ground)
    return {"curves": curves, "pooled": pooled, "ratio": curves / pooled}


OPERATIONS = {name: getattr(simplex, name) for name in simplex.__all__} | {
    "angle": angle,
    "chi2_approximation": chi2_approximation,
    "ground": simplex.distance,
    "l1": lambda p, q: np.abs(simplex.normalise(p) - simplex.normalise(q)).sum(),
    "pooling_gain": pooling_gain,
    "relative_drop": lambda before, after: 1 - after / before,
    "triangle": triangle,
}


@examples("simplex")
def test_worked_examples(example):
    check(example, OPERATIONS)


@pytest.fixture
def frames(rng):
    """Three batches of frames, with about a fifth of their bins empty."""
    return simplex.normalise(rng.exponential(size=(3, 400, 8)) * (rng.random((3, 400, 8)) > 0.2))


@pytest.mark.parametrize("ground", simplex.GROUNDS)
def test_grounds_separate_frames_symmetrically(frames, ground):
    p, q, _ = frames
    assert (simplex.distance(p, q, ground) > 0).all()
    assert not simplex.distance(p, p, ground).any()
    assert_array_equal(simplex.distance(p, q, ground), simplex.distance(q, p, ground))


def test_equal_frames_give_zero_whatever_their_layout(rng):
    p = rng.random((50, 40))
    assert not simplex.distance(p, np.asfortranarray(p)).any()


@pytest.mark.parametrize("ground", simplex.GROUNDS)
@pytest.mark.parametrize("gain", [1e-300, 7, 1e308])
def test_loudness_plays_no_part(frames, ground, gain):
    p, q, _ = frames
    assert_allclose(
        simplex.distance(p / p.max(1, keepdims=True) * gain, q, ground), simplex.distance(p, q, ground)
    )


@pytest.mark.parametrize("ground", simplex.GROUNDS)
def test_all_but_chi2_obey_the_triangle_inequality(frames, ground):
    sides = triangle(*frames, ground)
    assert (sides["ac"] <= sides["detour"] + 1e-12).all() == (ground in METRICS)


@pytest.mark.parametrize("ground", simplex.GROUNDS)
def test_all_but_wasserstein_ignore_the_order_of_bins(frames, ground, rng):
    shuffled = simplex.distance(*frames[:2, :, rng.permutation(8)], ground)
    assert np.allclose(shuffled, simplex.distance(*frames[:2], ground)) == (ground != "wasserstein")


@pytest.mark.parametrize("ground", ["hellinger", "chi2", "wasserstein"])
def test_only_hellinger_ranks_pairs_as_fisher_rao_does(frames, ground):
    orders = [np.argsort(simplex.distance(*frames[:2], name)) for name in ("fisher_rao", ground)]
    assert np.array_equal(*orders) == (ground == "hellinger")


def test_grounds_bound_each_other(frames):
    fisher_rao, chi2, _, hellinger, _ = (simplex.distance(*frames[:2], ground) for ground in simplex.GROUNDS)
    assert_allclose(fisher_rao, 4 * np.arcsin(hellinger / np.sqrt(2)))
    assert ((hellinger**2 <= chi2 + 1e-15) & (chi2 <= 2 * hellinger**2)).all()


def test_chi2_is_a_quarter_of_fisher_rao_squared_only_nearby(rng):
    p = rng.uniform(1, 2, (50, 8))
    assert_allclose(chi2_approximation(p, p + 1e-4 * rng.random((50, 8)))["ratio"], 1, atol=1e-6)
    assert chi2_approximation([1, 0], [0, 1])["ratio"] == pytest.approx(4 / np.pi**2)


def test_wasserstein_agrees_with_scipy(frames):
    p, q = frames[:2, :20]
    expected = [wasserstein_distance(range(8), range(8), *pair) for pair in zip(p, q)]
    assert_allclose(simplex.distance(p, q, "wasserstein"), expected)


def test_slerp_moves_at_one_speed(frames):
    p, q, _ = frames
    t = np.linspace(0, 1, 7)[:, None]
    assert_allclose(simplex.distance(p, simplex.slerp(p, q, t)), t * simplex.distance(p, q), atol=1e-14)
    assert_allclose(simplex.slerp(p, p, 0.3), p)


def test_exp_undoes_log(frames):
    p, q, _ = frames
    v = simplex.log(p, q)
    assert_allclose(simplex.exp(p, v), q, atol=1e-14)
    assert_allclose(np.linalg.norm(v, axis=1), simplex.distance(p, q))
    assert_allclose(np.vecdot(v, simplex.root(p)), 0, atol=1e-14)
    assert not simplex.log(p, p).any()


def test_a_step_out_of_the_orthant_is_still_a_frame(frames):
    beyond = simplex.exp(frames[0], 5 * simplex.log(*frames[:2]))
    assert beyond.min() >= 0
    assert_allclose(beyond.sum(axis=1), 1)


def test_the_mean_of_two_frames_lies_on_their_arc(frames, rng):
    t = rng.random(400)
    mean = simplex.karcher_mean(frames[:2].swapaxes(0, 1), np.c_[1 - t, t])
    assert_allclose(mean, simplex.slerp(*frames[:2], t), atol=1e-11)


@pytest.mark.filterwarnings("error")
def test_the_mean_of_pure_tones_settles(rng):
    weights = rng.random(128)
    pull = weights @ simplex.log(simplex.karcher_mean(np.eye(128), weights), np.eye(128))
    assert np.linalg.norm(pull) / weights.sum() < 1e-11


@pytest.mark.parametrize("method", ["arithmetic", "karcher"])
def test_pooling_ignores_order(frames, method):
    assert_allclose(simplex.pool(frames[:, ::-1], method), simplex.pool(frames, method), atol=1e-11)


def test_no_result_depends_on_the_rest_of_the_batch(rng):
    p = rng.random((3000, 32))
    p[5], p[6] = 0, 1e308
    table, means = simplex.distance(p[:9, None], p), simplex.karcher_mean(p.reshape(100, 30, 32))
    for i, j in (0, 5), (5, 2999), (8, 6), (6, 1), (1, 1500):
        assert table[i, j] == simplex.distance(p[i], p[j])
    assert_array_equal(means[7], simplex.karcher_mean(p[210:240]))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: simplex.distance([1, 2], [-3, -40]), "q holds negative values.*decibels"),
        (lambda: simplex.distance([1, np.nan], [1, 2]), "p holds NaN"),
        (lambda: simplex.distance([1, 2], [np.inf, 2]), "q holds infinity"),
        (lambda: simplex.distance([1, 2], [1, 2, 3]), "shapes of p and q"),
        (lambda: simplex.distance([1, 2], [1]), "shapes of p and q"),
        (lambda: simplex.distance(np.ones((2, 3)), np.ones((4, 3))), "shapes of p and q"),
        (lambda: simplex.distance([1], [2]), "one bin.*euclidean"),
        (lambda: simplex.distance([1, 2], [1, 2], "cosine"), "ground must be one of fisher_rao"),
        (lambda: simplex.normalise([]), "x must be.*not empty"),
        (lambda: simplex.normalise(3), "x must be at least 1-D"),
        (lambda: simplex.normalise([[1, 2], [3]]), "x must be an array of real numbers"),
        (lambda: simplex.normalise([1j, 2]), "x must be an array of real numbers"),
        (lambda: simplex.normalise(["1", "2"]), "x must be an array of real numbers"),
        (lambda: simplex.slerp([1, 2], [2, 1], 1.5), "t must lie between 0 and 1"),
        (lambda: simplex.slerp(np.ones((3, 2)), [2, 1], [0, 1]), "t has shape"),
        (lambda: simplex.exp([1, 2], [0, np.nan]), "v holds NaN"),
        (lambda: simplex.karcher_mean([1, 2]), "frames must be at least 2-D"),
        (
            lambda: simplex.karcher_mean(np.eye(2), [1, 2, 3]),
            "weights must hold one number for each of the 2",
        ),
        (lambda: simplex.karcher_mean(np.eye(2), [0, 0]), "weights must be.*positive sum"),
        (lambda: simplex.karcher_mean(np.eye(2), [2, -1]), "weights must be.*non-negative"),
        (lambda: simplex.karcher_mean(np.ones((3, 2, 2)), np.ones((4, 2))), "weights has shape"),
        (lambda: simplex.pool(np.eye(2), "median"), "method must be one of"),
        (lambda: simplex.distance(np.ones((60_000, 1, 2)), np.ones((60_000, 2))), "over the limit"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(InputError, match=message):
        call()
