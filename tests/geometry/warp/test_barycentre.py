import numpy as np
import pytest

from arcwise import InputError
from arcwise.geometry import simplex, warp
from tests.geometry.warp import twins


@pytest.mark.parametrize("ground", warp.GROUNDS)
def test_never_worse_than_the_medoid(rng, ground):
    for _ in range(5):
        curves, weights = twins.curves(rng, rng.integers(3, 12, 5)), rng.dirichlet(np.ones(5))
        spreads = [weights @ [warp.distance(a, b, ground=ground) for b in curves] for a in curves]
        found = warp.barycentre(curves, weights=weights, ground=ground)
        assert found.spread <= min(spreads) + 1e-12
        assert len(found.curve) == len(curves[np.argmin(spreads)])
        assert found.spread == pytest.approx(
            weights @ [warp.distance(found.curve, b, ground=ground) for b in curves]
        )


@pytest.mark.parametrize(("bins", "sharpness"), [(5, 1), (16, 1), (19, 12)])
def test_a_round_agrees_with_its_twin(rng, bins, sharpness):
    start, *curves = (curve**sharpness for curve in twins.curves(rng, [6, 5, 9, 60], bins))
    curves[2][10:50] = start[3]  # One frame then matches far more than the others.
    paths = [warp.align(start, curve).path for curve in curves]
    right = []
    for row in range(len(start)):
        matched = [
            (curve[j], 1 / len(path)) for curve, path in zip(curves, paths) for i, j in path if i == row
        ]
        right.append(simplex.karcher_mean(*map(np.array, zip(*matched))))
    found = warp.barycentre(curves, start=start, max_rounds=1)
    assert found.n_rounds == 1
    np.testing.assert_allclose(found.curve, right, atol=1e-10)


@pytest.mark.parametrize("ground", ["fisher_rao", "euclidean", "cosine"])
def test_averaging_removes_noise(rng, ground):
    clean = simplex.normalise(np.eye(6) + 0.2)
    takes = [np.repeat(clean, rng.integers(1, 4, 6), axis=0) for _ in range(20)]
    takes = [simplex.normalise(take * rng.lognormal(0, 0.3, take.shape)) for take in takes]
    found = warp.barycentre(takes, ground=ground).curve
    assert warp.distance(found, clean) < 0.7 * min(warp.distance(take, clean) for take in takes)


def test_bad_arguments_are_named():
    with pytest.raises(InputError, match="weights"):
        warp.barycentre([np.ones((2, 2))], weights=[1, 2])
    with pytest.raises(InputError, match="start has 3 bins"):
        warp.barycentre([np.ones((2, 2))], start=np.ones((2, 3)))


@pytest.mark.parametrize("ground", ["fisher_rao", "hellinger", "euclidean"])
def test_single_frames_give_their_mean(ground):
    frames, weights = np.eye(9), np.arange(1, 10) / 45
    start = np.full((1, 9), 3.0) if ground == "euclidean" else np.eye(9)[:1]
    found = warp.barycentre(frames[:, None], weights=weights, start=start, ground=ground, max_rounds=1)
    right = weights if ground == "euclidean" else simplex.karcher_mean(frames, weights)
    np.testing.assert_allclose(found.curve[0], right, atol=1e-11)
