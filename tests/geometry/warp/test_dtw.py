import numpy as np
import pytest

from arcwise import InputError
from arcwise.geometry import warp
from tests.geometry.warp import twins


@pytest.mark.parametrize("ground", warp.GROUNDS)
@pytest.mark.parametrize("lengths", [(1, 1), (1, 6), (7, 1), (12, 9), (70, 33), (20, 67)])
def test_agrees_with_its_twin(rng, ground, lengths):
    a, b = twins.curves(rng, lengths, signed=ground in ("euclidean", "sqeuclidean", "cosine"))
    costs = warp.cost_matrix(a, b, ground=ground)
    np.testing.assert_allclose(costs, twins.costs(a, b, ground), rtol=0, atol=1e-13)
    for band in (None, 0, 4):
        total, length, path = twins.dtw(costs, band)
        for found in warp.align(a, b, ground=ground, band=band), warp.align(costs, band=band):
            assert (found.total, found.length) == (total, length)
            assert found.path.tolist() == [list(cell) for cell in path]
        assert warp.distance(a, b, ground=ground, band=band) == total / length
        assert warp.distance(b, a, ground=ground, band=band) == total / length


def test_the_squared_ground_gives_the_usual_dtw():
    """The figure is that of tslearn and of dtaidistance."""
    a, b = np.sin(np.arange(40) / 3), np.cos(np.arange(55) / 5) * 1.2
    assert warp.align(a, b, ground="sqeuclidean").total ** 0.5 == pytest.approx(1.881641931371605, rel=1e-14)


def test_ties_go_to_the_shortest_path_and_then_the_diagonal(rng):
    for _ in range(60):
        costs = rng.integers(0, 2, rng.integers(1, 6, 2)).astype(float)
        found = warp.align(costs)
        ways = [(sum(costs[cell] for cell in path), len(path)) for path in twins.every_path(*costs.shape)]
        assert (found.total, found.length) == min(ways)
        assert tuple(map(tuple, found.path)) == twins.dtw(costs)[2]


@pytest.mark.parametrize("ground", warp.GROUNDS)
def test_laws(rng, ground):
    for _ in range(10):
        a, b = twins.curves(rng, rng.integers(1, 25, 2))
        totals = [warp.align(a, b, ground=ground, band=band).total for band in (0, 1, 3, 8, None)]
        assert totals == sorted(totals, reverse=True)
        assert warp.align(a[::-1], b[::-1], ground=ground).total == pytest.approx(totals[-1])
        assert warp.distance(a, np.repeat(a, rng.integers(1, 4, len(a)), axis=0), ground=ground) == 0
        assert warp.lockstep(a, b, ground=ground) == pytest.approx(
            warp.cost_matrix(a, b, ground=ground).diagonal().mean()
        )
        assert warp.subsequence(a, b, ground=ground).total <= totals[-1]


def test_a_tiny_distance_keeps_its_digits():
    assert warp.distance([[0.5, 0.5]], [[0.5 + 1e-9, 0.5 - 1e-9]]) == pytest.approx(2e-9, rel=1e-6)


@pytest.mark.parametrize("ground", ["fisher_rao", "chi2", "wasserstein", "cosine"])
@pytest.mark.parametrize("gain", [1e-310, 1e-200, 1e200, 1e308])
def test_loudness_plays_no_part(rng, ground, gain):
    a, b = twins.curves(rng, [6, 8])
    assert warp.distance(a * gain, b, ground=ground) == pytest.approx(warp.distance(a, b, ground=ground))


def test_a_frame_of_zeros():
    assert warp.distance([[0, 0]], [[3, 3]]) == 0
    np.testing.assert_allclose(warp.cost_matrix([[0, 0]], [[0, 0], [3, -4]], ground="cosine"), [[0, 1]])


def test_a_plain_series_and_any_layout():
    assert warp.distance([0, 1, 1, -2], [0, 1, -3], ground="euclidean") == 0.25
    frames = np.asfortranarray([[1, 2], [3, 4], [5, 0]], dtype=np.float32)
    assert warp.distance(frames[::-1], np.broadcast_to([1.0, 1.0], (2, 2))) == warp.distance(
        frames[::-1].tolist(), [[1, 1]] * 2
    )


def test_options_are_checked_for_a_matrix_of_costs_too():
    for name, value in ("ground", "manhattan"), ("max_shift", 2):
        with pytest.raises(InputError, match=name):
            warp.align(np.eye(3), **{name: value})
    with pytest.raises(TypeError, match="width"):
        warp.align(np.eye(3), width=2)


def test_padding_is_the_excess_length():
    assert warp.align([[0, 0, 9], [9, 9, 0], [9, 9, 0]]).padding == pytest.approx(1 / 3)


GOOD = np.ones((3, 4))


@pytest.mark.parametrize(
    ("a", "b", "options", "message"),
    [
        (GOOD, -GOOD, {}, "b holds negative values"),
        (GOOD * np.nan, GOOD, {}, "a holds NaN"),
        (GOOD, GOOD * np.inf, {"ground": "euclidean"}, "b holds NaN or infinity"),
        (GOOD, GOOD * 1e200, {"ground": "euclidean"}, "b holds values as large"),
        (GOOD, GOOD[:, :3], {}, "b has 3 bins"),
        (GOOD[:0], GOOD, {}, "a must be a curve"),
        (GOOD, None, {}, "b must be"),
        ([[1, 2], [3]], GOOD, {}, "a must be an array"),
        ([1, 2, 3], [1, 2], {}, "euclidean"),
        (GOOD, GOOD, {"ground": "l2"}, "ground must be one of"),
        (GOOD, GOOD, {"band": -1}, "band must be"),
        (GOOD, GOOD, {"band": 0.1}, "band must be"),
        (GOOD, GOOD, {"band": [1]}, "band must be"),
        (GOOD, GOOD, {"mode": "wrap"}, "mode must be"),
        (GOOD, GOOD, {"max_shift": -1}, "max_shift must be"),
        (GOOD, GOOD, {"max_shift": 1, "ground": "wasserstein"}, "not wasserstein"),
    ],
)
def test_bad_arguments_are_named(a, b, options, message):
    with pytest.raises(InputError, match=message):
        warp.distance(a, b, **options)


@pytest.mark.parametrize("function", [warp.align, warp.cost_matrix, warp.soft_dtw, warp.subsequence])
def test_a_table_past_the_limit_is_refused(function):
    with pytest.raises(InputError, match="over the limit"):
        function(np.ones((70_000, 2)), np.ones((70_000, 2)))


def test_subsequences_equal_forbidding_the_used_columns(rng):
    for _ in range(10):
        query, curve = (np.eye(3)[rng.integers(0, 3, size)] for size in (4, 40))
        costs, found = warp.cost_matrix(query, curve), warp.subsequences(query, curve, 100)
        for match in found:
            ways = twins.accumulate(costs, open_start=True)
            total, length, path = min((ways[3, j] for j in range(40)), key=lambda way: way[:2])
            assert (match.total, match.length, tuple(map(tuple, match.path))) == (total, length, path)
            costs[:, match.start : match.stop] = np.inf
        assert np.isinf(costs).all()
