import os
import pickle
import platform
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest

from arcwise import InputError
from arcwise.geometry import warp
from arcwise.geometry.warp import _references
from tests.geometry.warp import twins

SHIFTED = [
    {"max_shift": None},
    {"max_shift": 2, "mode": "zero", "band": 1},
    {"max_shift": None, "mode": "zero", "per_frame": True},
    {"max_shift": 1, "per_frame": True},
]


def exact(rows, columns, **options):
    return np.array([[warp.distance(a, b, **options) for b in columns] for a in rows])


@pytest.mark.parametrize("band", [None, 0, 3])
@pytest.mark.parametrize("ground", warp.GROUNDS)
def test_lanes_agree_with_single_pairs(rng, ground, band):
    lengths = [1, 2, 64, 65, 150, *rng.integers(1, 30, 30)]
    curves = twins.curves(rng, lengths, signed=ground in ("euclidean", "sqeuclidean", "cosine"))
    found = warp.pairwise(curves, ground=ground, band=band)
    np.testing.assert_allclose(found, exact(curves, curves, ground=ground, band=band), rtol=3e-6, atol=1e-6)
    assert (found == found.T).all()
    assert not found.diagonal().any()


@pytest.mark.parametrize("options", SHIFTED)
@pytest.mark.parametrize("ground", ["fisher_rao", "chi2"])
def test_lanes_report_the_shift(rng, ground, options):
    curves = twins.curves(rng, rng.integers(2, 12, 19), bins=6)
    references = warp.References(curves, ground=ground, **options)
    single = [[warp.align(a, b, ground=ground, **options) for b in curves] for a in curves]
    for found in references.match(), references.match(curves):
        np.testing.assert_allclose(found.distances, [[s.distance for s in row] for row in single], atol=3e-6)
        assert found.shifts.tolist() == [[s.shift for s in row] for row in single]


@pytest.mark.parametrize("options", [{}, {"ground": "chi2", "band": 2}, {"ground": "cosine"}, *SHIFTED])
def test_a_pair_has_the_same_bits_in_any_company(rng, monkeypatch, options):
    curves = twins.curves(rng, [*rng.integers(1, 40, 38), 400, 300], bins=6)
    whole = warp.pairwise(curves, n_jobs=1, **options)
    monkeypatch.setattr(_references, "_SHARE", 1)
    assert (warp.pairwise(curves, n_jobs=3, **options) == whole).all()
    assert (warp.pairwise(curves[:7], curves[20:], n_jobs=2, **options) == whole[:7, 20:]).all()
    assert (warp.pairwise(curves[20:], curves[:1], **options) == whole[20:, :1]).all()
    monkeypatch.setattr(_references, "_LONG", 100)  # The two long curves now leave the lanes.
    assert (warp.pairwise(curves, **options) == whole).all()
    assert (warp.pairwise(curves[-2:], curves, **options) == whole[-2:]).all()


@pytest.mark.parametrize(("scale", "offset"), [(1, 1e9), (1e-30, 0), (1e30, 0), (1e100, 0)])
def test_series_that_float32_cannot_hold(rng, scale, offset):
    series = [rng.normal(size=n) * scale + offset for n in (5, 9, 14)] + [rng.normal(size=7), np.zeros(3)]
    right = exact(series, series, ground="euclidean")
    np.testing.assert_allclose(warp.pairwise(series, ground="euclidean"), right, rtol=1e-5)
    np.testing.assert_allclose(warp.pairwise(series[:2], series, ground="euclidean"), right[:2], rtol=1e-5)


def test_nearest_prefers_the_lower_index_and_survives_pickling(rng):
    a, b, c = twins.curves(rng, [9, 5, 7])
    references = pickle.loads(pickle.dumps(warp.References([a, b, c, b])))
    found = references.nearest([b, np.repeat(c, 2, axis=0)], k=2)
    assert found.indices[0].tolist() == [1, 3]
    assert (found.indices[1, 0], *found.distances[0], found.distances[1, 0]) == (2, 0, 0, 0)


def test_nearest_is_not_abandoned_on_a_long_path():
    query = [[1, 0]] + [[0, 1]] * 4
    far = [[1, 0]] * 4 + [[0, 1]] * 2
    near_miss = [[0.93, 0.07]] + [[0.07, 0.93]] * 4
    assert warp.align(query, far, band=1).total > 6 * warp.distance(query, far, band=1)
    assert warp.References([near_miss, far], band=1).nearest([query]).indices.tolist() == [[1]]


def test_progress_reaches_one(rng):
    told = []
    warp.References(twins.curves(rng, [3, 4])).distances(progress=told.append)
    assert told[-1] == 1


def test_long_curves_take_linear_memory(rng):
    a, b = twins.curves(rng, [4000, 3000], bins=2)
    warp.pairwise([a[:2100], b[:2100]]), warp.distance(a[:5], b[:5])
    tracemalloc.start()
    found, right = warp.pairwise([a, b])[0, 1], warp.distance(a, b)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found == pytest.approx(right, rel=2e-3)
    assert peak < len(a) * len(b) / 10


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([],), "curves is empty"),
        ((3,), "curves must be a list"),
        (([np.ones((2, 3)), np.ones((2, 4))],), r"curves\[1\] has 4 bins"),
        (([np.ones((2, 3))], [np.ones((2, 3)), [[1, np.nan, 1]]]), r"others\[1\] holds NaN"),
        (([np.ones((1, 2))] * 50_001,), "over the limit of 50,000"),
    ],
)
def test_bad_lists_are_named(arguments, message):
    with pytest.raises(InputError, match=message):
        warp.pairwise(*arguments)


@pytest.mark.skipif(platform.machine() not in ("x86_64", "AMD64"), reason="names an x86 processor")
def test_a_processor_without_avx512_agrees(rng, tmp_path):
    curves = twins.curves(rng, [11] * 9 + [70] * 9, bins=7)
    cases = [{"ground": ground, "band": band} for ground in warp.GROUNDS for band in (None, 2)] + SHIFTED
    (tmp_path / "in").write_bytes(pickle.dumps((curves, cases)))
    script = (
        "import pickle, numpy; from arcwise.geometry import warp;"
        "curves, cases = pickle.load(open('in', 'rb'));"
        "numpy.save('out', [warp.pairwise(curves, **case) for case in cases])"
    )
    older = os.environ | {"NUMBA_CPU_NAME": "x86-64", "NUMBA_CPU_FEATURES": ""}
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=older, check=True)
    here = [warp.pairwise(curves, **case) for case in cases]
    np.testing.assert_allclose(np.load(tmp_path / "out.npy"), here, rtol=3e-6)


def slow_stiff_distance(costs, stiffness):
    totals = np.full(np.add(costs.shape, 1), np.inf)
    totals[0, 0] = 0
    for (i, j), cost in np.ndenumerate(costs):
        totals[i + 1, j + 1] = cost + min(
            totals[i, j] + cost, min(totals[i, j + 1], totals[i + 1, j]) + stiffness
        )
    return totals[-1, -1] / sum(costs.shape)


@pytest.mark.parametrize("stiffness", [0, 0.3])
def test_a_stiff_warp_matches_its_twin_on_every_path(rng, stiffness):
    curves = [rng.random((length, 5)) for length in (1, 2, 9, 14, 70)]
    right = [[slow_stiff_distance(warp.cost_matrix(a, b), stiffness) for b in curves] for a in curves]
    np.testing.assert_allclose(warp.pairwise(curves, stiffness=stiffness), right, atol=1e-5)
    aligned = warp.align(curves[2], curves[4], stiffness=stiffness)
    assert (
        aligned.distance
        == warp.distance(curves[4], curves[2], stiffness=stiffness)
        == pytest.approx(right[2][4])
    )
    diagonal = np.r_[True, np.diff(aligned.path, axis=0).all(axis=1)]
    costs = warp.cost_matrix(curves[2], curves[4])[tuple(aligned.path.T)]
    assert aligned.total == pytest.approx(np.where(diagonal, 2 * costs, costs + stiffness).sum())
