import itertools
import math

import numpy as np
import pytest
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import cdist
from scipy.stats import ortho_group

from arcwise import InputError
from arcwise.geometry import topology
from arcwise.geometry.topology import _edges, _loops, _rips


def column_reduction(distances, threshold=math.inf):
    """The textbook algorithm, with each column of the boundary matrix as the bits of an integer."""
    n = len(distances)

    def entering(size):
        simplices = itertools.combinations(range(n), size)
        valued = ((max(distances[pair] for pair in itertools.combinations(s, 2)), s) for s in simplices)
        return sorted((value, simplex) for value, simplex in valued if value <= threshold)

    cells = [(0.0, (point,)) for point in range(n)] + entering(2) + entering(3)
    place = {simplex: index for index, (_, simplex) in enumerate(cells)}
    owners, deaths = {}, {}
    for index, (value, simplex) in enumerate(cells):
        faces = itertools.combinations(simplex, len(simplex) - 1)
        column = sum(1 << place[face] for face in faces if face)
        while column and column.bit_length() in owners:
            column ^= owners[column.bit_length()]
        if column:
            owners[column.bit_length()], deaths[column.bit_length() - 1] = column, value
        else:
            deaths[index] = math.inf
    bars = [(len(cells[i][1]), cells[i][0], death) for i, death in deaths.items() if death > cells[i][0]]
    return [np.reshape(sorted(bar[1:] for bar in bars if bar[0] == size), (-1, 2)) for size in (1, 2)]


def assert_same(found, right, tolerance=0):
    for ours, theirs in zip(found, right, strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=tolerance, atol=0, strict=True)


def circle(n):
    angles = 2 * np.pi * np.arange(n) / n
    return np.c_[np.cos(angles), np.sin(angles)]


CLOUDS = {
    "plane": lambda rng: rng.normal(size=(30, 2)),
    "many dimensions": lambda rng: rng.normal(size=(26, 7)),
    "repeated points": lambda rng: rng.integers(0, 3, (34, 3)).astype(float),
    "grid": lambda rng: rng.permutation(np.indices((5, 6)).reshape(2, -1).T * 0.1),
    "grid that float32 cannot resolve": lambda rng: (
        np.indices((5, 5)).reshape(2, -1).T + rng.random((25, 2)) * 1e-9
    ),
    "corners of a cube": lambda rng: rng.integers(0, 2, (28, 6)).astype(float),
    "pure tone": lambda rng: topology.takens(np.sin(np.arange(36) * np.pi / 6 + rng.random()), delay=2),
    "two scales": lambda rng: np.r_[circle(11) * 1e-30, circle(12) + rng.normal(size=2)],
}


@pytest.fixture(params=["whole", "in small steps"])
def _pace(request, monkeypatch):
    """Small clouds must meet the slices, and the cap on witnesses, that large ones do."""
    if request.param != "whole":
        monkeypatch.setattr(_rips, "_SLICE_EDGES", (1, 5))
        monkeypatch.setattr(_edges, "_MOST_WITNESSES", 2)


@pytest.mark.usefixtures("_pace")
@pytest.mark.parametrize("kind", CLOUDS)
def test_points_match_the_column_reduction_bit_for_bit(kind, rng):
    for _ in range(2):
        points = CLOUDS[kind](rng)
        distances = np.sqrt(sum((axis[:, None] - axis) ** 2 for axis in points.T))
        for threshold in (math.inf, rng.choice(distances.ravel())):
            right = column_reduction(distances, threshold)
            assert_same(topology.persistence(points, threshold=threshold), right)
            assert_same(topology.persistence(distances, metric="precomputed", threshold=threshold), right)


@pytest.mark.usefixtures("_pace")
@pytest.mark.parametrize("values", [2, 4, 10**6])
def test_matrices_that_are_no_metric_match_it_too(values, rng):
    for n in range(1, 24):
        half = np.triu(rng.integers(0, values, (n, n)), 1).astype(float)
        assert_same(
            topology.persistence(half + half.T, metric="precomputed"), column_reduction(half + half.T)
        )


def test_room_grows_for_as_many_loops_as_a_graph_can_hold(rng):
    side = np.arange(140) % 2
    half = np.triu(np.where(side[:, None] == side, 3, 1) + rng.random((140, 140)), 1)
    loops = topology.persistence(half + half.T, metric="precomputed", threshold=2.5)[1]
    assert np.isinf(loops[:, 1]).sum() == len(loops) == 69 * 69
    assert np.isfinite(topology.persistence(half + half.T, metric="precomputed")[1]).sum() == 2 * 69 * 69


def test_running_out_of_room_at_any_edge_changes_nothing(rng, monkeypatch):
    points = rng.normal(size=(150, 8))
    right = topology.persistence(points)
    monkeypatch.setattr(_loops, "_FIRST_ROOM", 1)
    monkeypatch.setattr(_loops, "_doubled", lambda array: np.concatenate([array, np.zeros_like(array[:2])]))
    assert_same(topology.persistence(points), right)


def test_a_large_grid_has_a_loop_in_every_square():
    components, loops = topology.persistence(np.indices((25, 24)).reshape(2, -1).T)
    assert components.tolist() == [[0, 1]] * 599 + [[0, math.inf]]
    assert loops.tolist() == [[1, math.sqrt(2)]] * (24 * 23)


@pytest.mark.parametrize("n", [63, 66, 513, 600])
def test_a_circle_dies_at_its_inscribed_triangle(n):
    np.testing.assert_allclose(
        topology.persistence(circle(n))[1], [[2 * math.sin(math.pi / n), math.sqrt(3)]]
    )


def test_diagrams_ignore_order_motion_and_repeats_and_scale_with_the_cloud(rng):
    points = rng.normal(size=(700, 3))
    right = topology.persistence(points)
    assert np.isfinite(right[1]).all()
    assert_same(topology.persistence(rng.permutation(np.r_[points, points[:99]])), right)
    assert_same(topology.persistence(points @ ortho_group.rvs(3, random_state=0) + 5), right, 1e-11)
    for scale in (2.0**-700, 2.0**700):
        assert_same(topology.persistence(points * scale), [bars * scale for bars in right])


def test_components_merge_at_the_single_linkage_heights(rng):
    points = rng.normal(size=(300, 4))
    (components,) = topology.persistence(points, max_dim=0)
    np.testing.assert_allclose(components[:-1, 1], linkage(points)[:, 2], rtol=1e-14)


def test_diagrams_move_by_at_most_twice_the_hausdorff_distance(rng):
    for noise in (0.001, 0.03, 0.3):
        points = rng.normal(size=(120, 2))
        moved = points + noise * rng.normal(size=points.shape)
        gaps = cdist(points, moved)
        for pair in zip(topology.persistence(points), topology.persistence(moved)):
            assert 0 < topology.bottleneck(*pair) <= 2 * max(gaps.min(0).max(), gaps.min(1).max())


@pytest.mark.parametrize("points", [[], np.empty((0, 3))])
def test_an_empty_cloud_has_no_bars(points):
    assert [bars.shape for bars in topology.persistence(points)] == [(0, 2), (0, 2)]


def test_a_matrix_may_carry_rounding_and_is_left_untouched(rng):
    points = rng.normal(size=(40, 2))
    distances = np.asfortranarray(cdist(points, points) * (1 + 1e-15 * rng.normal(size=(40, 40))))
    distances.flags.writeable = False
    assert_same(topology.persistence(distances, metric="precomputed"), topology.persistence(points), 1e-13)


@pytest.mark.parametrize(
    ("points", "options", "message"),
    [
        ([[0, np.nan]], {}, "points holds NaN"),
        ([1, 2, 3], {}, "points must be 2-D"),
        (3, {}, "points must be 2-D"),
        ([[], []], {}, "points is empty"),
        (np.broadcast_to(np.int8(0), (10**6, 10**6)), {}, "limit of 10,000.*subsample"),
        ([[0]], {"max_dim": 2}, "max_dim"),
        ([[0]], {"threshold": -1}, "threshold"),
        ([[0]], {"metric": "cosine"}, "metric"),
        ([[0, 1]], {"metric": "precomputed"}, "square"),
        ([[0, 1], [2, 0]], {"metric": "precomputed"}, "symmetric"),
        ([[0, -1], [-1, 0]], {"metric": "precomputed"}, "negative"),
        ([[1, 1], [1, 1]], {"metric": "precomputed"}, "diagonal"),
    ],
)
def test_bad_arguments_are_named(points, options, message):
    with pytest.raises(InputError, match=message):
        topology.persistence(points, **options)
