import math
from fractions import Fraction

import numpy as np
import pytest
from numpy.linalg import norm
from numpy.testing import assert_allclose, assert_array_equal
from scipy.integrate import quad
from scipy.sparse.csgraph import shortest_path
from scipy.special import softmax

from arcwise.errors import InputError, InputWarning
from arcwise.geometry import poincare
from arcwise.geometry._descent import descend
from arcwise.geometry.poincare import distance, exp, exp0, log, log0, mobius_add
from tests.worked import check, examples

pytestmark = pytest.mark.filterwarnings("error")


def taxonomy_embedding(D, **options):
    points = poincare.taxonomy_embedding(D, **options)
    return {"norms": norm(points, axis=1), "distances": poincare.pairwise(points)}


def mlr(**inputs):
    logits = poincare.prototype_logits(**inputs)
    return {"logits": logits, "probabilities": softmax(logits)}


OPERATIONS = {name: getattr(poincare, name) for name in poincare.__all__} | {
    "mlr": mlr,
    "taxonomy_embedding": taxonomy_embedding,
}


@examples("poincare")
def test_worked_examples(example):
    check(example, OPERATIONS)


@pytest.fixture(params=[0.01, 1, 3])
def c(request):
    return request.param


@pytest.fixture
def points(rng, c):
    """Three batches of points, out to 0.99 of the radius."""
    directions = rng.normal(size=(3, 200, 5))
    return directions / norm(directions, axis=-1, keepdims=True) * rng.uniform(0, 0.99, (3, 200, 1)) / c**0.5


def exact_add(x, y):
    """The textbook formula, on fractions."""
    return ((1 + 2 * x @ y + y @ y) * x + (1 - x @ x) * y) / (1 + 2 * x @ y + (x @ x) * (y @ y))


def test_addition_is_a_gyrogroup(points, c):
    x, y, _ = points
    assert_allclose(mobius_add(np.zeros(5), y, c), y)
    assert_allclose(mobius_add(-x, mobius_add(x, y, c), c), y, atol=1e-10)
    assert_allclose(poincare.gyration(x, y, mobius_add(y, x, c), c), mobius_add(x, y, c), atol=1e-12)
    assert not np.allclose(mobius_add(x, y, c), mobius_add(y, x, c))


def test_a_nearly_flat_ball_is_euclidean(rng):
    x, y = rng.normal(size=(2, 20, 3))
    assert_allclose(mobius_add(x, y, 1e-14), x + y, atol=1e-10)
    assert_allclose(distance(x, y, 1e-14), 2 * norm(x - y, axis=1))


def test_distance_is_a_metric_kept_by_isometries(points, c, rng):
    x, y, z = points
    apart, turn = distance(x, y, c), np.linalg.qr(rng.normal(size=(5, 5))).Q
    assert not distance(x, x, c).any()
    assert_array_equal(distance(y, x, c), apart)
    assert (apart <= distance(x, z, c) + distance(z, y, c)).all()
    assert_allclose(2 * np.arctanh(c**0.5 * norm(mobius_add(-x, y, c), axis=1)) / c**0.5, apart)
    assert_allclose(distance(mobius_add(z, x, c), mobius_add(z, y, c), c), apart)
    assert_allclose(distance(x @ turn, y @ turn, c), apart)
    assert_allclose(distance(c**0.5 * x, c**0.5 * y) / c**0.5, apart)


def test_exp_and_log_are_inverses(points, c):
    x, y, _ = points
    assert_allclose(exp0(log0(y, c), c), y)
    assert_allclose(distance(np.zeros(5), y, c), 2 * norm(log0(y, c), axis=1))
    assert_allclose(exp(x, log(x, y, c), c), y, atol=1e-10)
    assert_allclose(poincare.conformal_factor(x, c) * norm(log(x, y, c), axis=1), distance(x, y, c))
    assert not log(x, x, c).any()


def test_geodesics_keep_one_speed(points, c):
    x, y, _ = points
    t = np.array([-0.2, 0, 0.3, 0.5, 0.8, 1, 1.2])[:, None]
    assert_allclose(poincare.geodesic(x, y, t, c), exp(x, t[..., None] * log(x, y, c), c), atol=1e-9)
    assert_allclose(distance(x, poincare.geodesic(x, y, t, c), c), np.abs(t) * distance(x, y, c), atol=1e-9)


def test_transport_keeps_lengths_and_follows_the_geodesic(points, c):
    x, y, v = points
    carried = poincare.conformal_factor(y, c) * norm(poincare.transport(x, y, v, c), axis=1)
    assert_allclose(carried, poincare.conformal_factor(x, c) * norm(v, axis=1))
    assert_allclose(poincare.transport(x, y, log(x, y, c), c), -log(y, x, c), atol=1e-10)


def test_neighbours_at_the_boundary_keep_their_digits(rng):
    x = np.array([0.6, 0.8]) * (1 - 1e-8)
    y, v = x + 3e-9 * rng.normal(size=2), np.array([0.3, -0.1])
    exact_x, exact_y, exact_v = (np.array([*map(Fraction, point)]) for point in (x, y, v))
    assert_allclose(mobius_add(-x, y), exact_add(-exact_x, exact_y).astype(float), atol=1e-7)
    turned = exact_add(-exact_add(exact_y, -exact_x), exact_add(exact_y, exact_add(-exact_x, exact_v)))
    assert_allclose(poincare.gyration(y, -x, v), turned.astype(float), atol=1e-7)


def test_a_geodesic_may_be_longer_than_the_way_to_the_margin():
    x, y = np.array([[1 - 1e-9, 0], [0, 1 - 1e-9]])
    assert_allclose(distance(x, poincare.geodesic(x, y, [0.1, 0.9, 1])), [0.1, 0.9, 1] * distance(x, y)[None])


def test_every_point_returned_is_inside(rng, c):
    v = rng.normal(size=(2, 300, 32)) * 10 ** rng.uniform(0, 100, (2, 300, 1))
    x, y = exp0(v, c)
    for result in x, poincare.project(v[0], c), mobius_add(x, y, c), exp(x, v[1], c), exp(x, -v[0], c):
        assert distance(np.zeros(32), result, c).max() < 23.72 / c**0.5


def test_the_mean_is_a_midpoint_and_commutes_with_isometries(points, c):
    x, y, z = points
    assert_allclose(
        poincare.frechet_mean(np.stack([x, y], 1), c=c), poincare.geodesic(x, y, 0.5, c), atol=1e-9
    )
    weights = np.arange(200)
    moved = poincare.frechet_mean(mobius_add(z[0], x, c), weights, c)
    assert_allclose(moved, mobius_add(z[0], poincare.frechet_mean(x, weights, c), c), atol=1e-9)


@pytest.mark.parametrize("centre", [0, 1 - 1e-7])
def test_the_mean_settles_at_the_boundary(rng, centre):
    cloud = mobius_add([centre, 0, 0], exp0((100 if centre == 0 else 1) * rng.normal(size=(7, 3))))
    mean = poincare.frechet_mean(cloud)
    assert poincare.conformal_factor(mean) * norm(log(mean, cloud).mean(axis=0)) < 1e-6


def test_the_mean_of_a_few_scattered_points_settles(rng):
    """Far from the mean, steps chosen from the curvature just met would overshoot for ever."""
    clouds, weights = exp0(3 * rng.normal(size=(200, 4, 3))), rng.dirichlet(np.ones(4), (200, 1))
    means = poincare.frechet_mean(clouds, weights[:, 0])
    pulls = (weights @ log(means[:, None], clouds))[:, 0]
    assert (poincare.conformal_factor(means) * norm(pulls, axis=1)).max() < 1e-7


def test_a_search_that_reaches_its_cap_warns_and_returns_its_last_point():
    with pytest.warns(RuntimeWarning, match="not settled after 3 steps"):
        point = descend(np.zeros(1), lambda _: np.ones((2, 1)), np.add, tolerance=1e-9, max_steps=3)
    assert point == 3


@pytest.mark.parametrize(("n_rows", "n_columns", "dim"), [(1, 1, 1), (4, 16, 2), (7, 37, 5), (150, 200, 33)])
def test_tables_match_single_distances(rng, n_rows, n_columns, dim):
    x, y = (exp0(0.3 * rng.normal(size=(count, dim)), 2) for count in (n_rows, n_columns))
    table = poincare.pairwise(x, y, 2)
    assert_allclose(table, distance(x[:, None], y, 2), rtol=1e-12)
    assert_array_equal(table, poincare.pairwise(y, x, 2).T)
    assert table[-1, -1] == poincare.pairwise(x[-1:], y[-1:], 2).item()
    assert not poincare.pairwise(y, c=2).diagonal().any()


def test_large_batches_match_their_rows(rng):
    x, y = exp0(rng.normal(size=(2, 3, 700, 32)) / 4)
    for function in distance, mobius_add, exp, log:
        assert_array_equal(function(x, y[0])[2, 699], function(x[2, 699], y[0, 699]))


def test_the_attention_bias_favours_near_tokens_and_skips_unknown_ones(rng):
    tokens, known = exp0(rng.normal(size=(2, 6, 3))), rng.random((2, 6)) > 0.3
    expected = -2 * distance(tokens[:, :, None], tokens[:, None]) * (known[:, :, None] & known[:, None])
    tokens[~known] = np.nan
    assert_allclose(poincare.attention_bias(tokens, 2, known=known), expected)


@pytest.fixture
def ranks_apart(rng):
    return poincare.taxonomy_distance(rng.integers(3, size=(40, 3)))


def test_names_may_recur_under_other_parents():
    assert poincare.taxonomy_distance([("5", "regular"), ("4", "regular")])[0, 1] == 3
    assert poincare.taxonomy_distance(["tits", "tits", "crows"])[0].tolist() == [0, 1, 2]


def test_taxonomy_distance_is_an_ultrametric(ranks_apart):
    assert (ranks_apart[:, None] <= np.maximum(ranks_apart[:, :, None], ranks_apart)).all()


def test_a_full_embedding_keeps_the_order_of_kinship(ranks_apart, c):
    points = poincare.taxonomy_embedding(ranks_apart, 45, c)
    table = poincare.pairwise(points, c=c)
    assert points.shape == (40, 45)
    assert_allclose(norm(points, axis=1), 0.7 / c**0.5)
    assert all(table[ranks_apart == rank].max() < table[ranks_apart > rank].min() for rank in range(4))


def test_too_few_dimensions_warn(ranks_apart):
    with pytest.warns(InputWarning, match="pairs of classes coincide at dim=4: use dim=40"):
        poincare.taxonomy_embedding(ranks_apart, 4)


def test_a_tree_has_even_edges_and_less_distortion_with_longer_ones(c):
    parents = np.array([3, 3, 3, -1, 0, 0, 1, 4, 4, 4, 6])
    children, edges = np.flatnonzero(parents >= 0), np.zeros((11, 11))
    edges[children, parents[children]] = 1
    hops, distortions = shortest_path(edges, directed=False), []
    for tau in np.array([1, 3, 6]) / c**0.5:
        table = poincare.pairwise(poincare.tree_in_disc(parents, tau, c), c=c)
        assert_allclose(table[children, parents[children]], tau)
        distortions.append((tau * hops[hops > 0] / table[hops > 0]).max())
    assert distortions[0] > distortions[1] > distortions[2] < 1.2


def test_a_chain_runs_straight_and_a_lone_root_stays_at_the_centre():
    assert_allclose(
        poincare.tree_in_disc([-1, 0, 1], 2), [[0, 0], [np.tanh(1), 0], [np.tanh(2), 0]], atol=1e-12
    )
    assert poincare.tree_in_disc([-1]).tolist() == [[0, 0]]


@pytest.mark.parametrize(("dim", "r"), [(1, 3), (2, 0), (2, 1e-6), (2, 60), (3, 1), (32, 0.1), (32, 8)])
def test_ball_volume_matches_its_integral(dim, r, c):
    integral = quad(lambda t: (np.sinh(c**0.5 * t) / c**0.5) ** (dim - 1), 0, r, epsabs=0)[0]
    sphere = 2 * np.pi ** (dim / 2) / math.gamma(dim / 2)
    assert_allclose(poincare.ball_volume(dim, r, c), sphere * integral, rtol=1e-9)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: distance([0, 0], [1, 0]), "y must lie inside the ball of radius 1"),
        (lambda: distance([0.6, 0], [0, 0], 4), "x must lie inside the ball of radius 0.5"),
        (lambda: distance([np.nan, 0], [0, 0]), "x holds NaN"),
        (lambda: distance([0, 0], [0, 0], 0), "c must be a finite number above 0"),
        (lambda: distance([0, 0], [0]), "shapes of x and y"),
        (lambda: exp0([np.inf, 0]), "v holds NaN, infinity"),
        (lambda: exp([0, 0], [np.nan, 0]), "v holds NaN"),
        (lambda: poincare.project([np.nan]), "x holds NaN"),
        (lambda: poincare.transport([0, 0], [0, 0], [np.nan, 0]), "v holds NaN"),
        (lambda: poincare.frechet_mean([[0, 2]]), "points must lie inside"),
        (lambda: poincare.pairwise([[0, 0]], [[0, 2]]), "others must lie inside"),
        (lambda: poincare.pairwise(np.zeros((50_001, 1))), "over the limit"),
        (lambda: poincare.prototype_logits([0], [[1], [2]], [0]), "log_scales must hold one"),
        (lambda: poincare.attention_bias([[0]], -1), "beta must be"),
        (lambda: poincare.attention_bias([[0]], known=[True, False]), "known must have shape"),
        (lambda: poincare.taxonomy_distance([("a", "b"), ("a",)]), "same number of ranks"),
        (lambda: poincare.taxonomy_distance({"rook": ["crows"]}), "mapping's values"),
        (lambda: poincare.taxonomy_distance([1, 2]), "lineages must hold a sequence"),
        (lambda: poincare.taxonomy_distance([]), "lineages is empty"),
        (lambda: poincare.taxonomy_distance([()] * 10_001), "over the limit"),
        (lambda: poincare.taxonomy_embedding([[0, 1], [2, 0]]), "distances must be a square, symmetric"),
        (lambda: poincare.taxonomy_embedding(np.ones((2, 2))), "diagonal of 0"),
        (lambda: poincare.tree_in_disc([-1, 0, 1], 11), "tau must be at most 10"),
        (lambda: poincare.tree_in_disc([-1, 2, 1]), "parents must describe one tree"),
        (lambda: poincare.tree_in_disc([-1, -1]), "parents must describe one tree"),
        (lambda: poincare.tree_in_disc([-1, 0.5]), "parents must describe one tree"),
        (lambda: poincare.curvature_heuristic(1, 3), "branching must be"),
        (lambda: poincare.ball_volume(2, -1), "r must be"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(InputError, match=message):
        call()
