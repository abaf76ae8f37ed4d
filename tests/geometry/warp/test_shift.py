import numpy as np
import pytest

from arcwise import InputError
from arcwise.geometry import simplex, warp
from tests.geometry.warp import twins

MODES = ["cyclic", "zero"]


@pytest.mark.parametrize("per_frame", [False, True])
@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("ground", twins.SHIFTABLE)
def test_curves_agree_with_the_twin(rng, ground, mode, per_frame):
    for bins, max_shift, band in (5, None, None), (6, None, 1), (7, 2, None), (2, 9, None):
        a, b = rng.random((6, bins)) ** 3, rng.random((9, bins)) ** 3
        options = {
            "ground": ground,
            "mode": mode,
            "per_frame": per_frame,
            "max_shift": max_shift,
            "band": band,
        }
        found = warp.align(a, b, **options)
        assert (found.distance, found.shift) == pytest.approx(twins.match(a, b, **options), abs=1e-12)
        assert warp.distance(b, a, **options) == found.distance


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("ground", twins.SHIFTABLE)
def test_laws_on_frames(rng, ground, mode):
    def quotient(p, q, **options):
        return warp.shift_distance(p, q, ground=ground, mode=mode, **options).distance

    for _ in range(15):
        p, q, r = np.pad(rng.random((3, 5)) ** 3, ((0, 0), (0, 3)))
        plain = simplex.distance(p, q, ground)
        assert quotient(p, q, max_shift=0) == pytest.approx(plain, abs=1e-14)
        assert quotient(p, q) == quotient(q, p) <= plain + 1e-14
        assert warp.shift_distance(np.roll(p, 3), p, ground=ground, mode=mode) == (0, 3)
        assert quotient(np.roll(p, 2), q) == pytest.approx(quotient(p, q), abs=1e-14)
        assert ground == "chi2" or quotient(p, r) <= quotient(p, q) + quotient(q, r) + 1e-14


def test_ties_go_to_the_smaller_shift_and_then_upward():
    assert warp.shift_distance([0, 0, 1, 0, 0], [0, 1, 0, 1, 0]).shift == 1
    assert warp.shift_distance([0, 0, 1, 0, 0], [1, 0, 0, 1, 0], mode="zero").shift == -1
    assert warp.shift_distance([1, 0, 0, 0], [0, 0, 1, 0]).shift == 2


def test_a_shift_for_each_frame_erases_melody():
    rise, fall = np.eye(3)[:2], np.eye(3)[1::-1]
    assert warp.distance(rise, fall, max_shift=None, per_frame=True) == 0


@pytest.mark.parametrize("pitch", [200, 3000])
def test_an_octave_is_the_same_shift_anywhere_on_log_bins(pitch):
    hertz = np.arange(16_000.0)
    bank = warp.log_bins(hertz, lowest=100, per_octave=12, n_bins=84)
    low, high = (np.exp(-(((hertz / f - 1) / 0.02) ** 2)) @ bank for f in (pitch, 2 * pitch))
    assert warp.shift_distance(high, low, mode="zero") == (pytest.approx(0, abs=0.03), 12)
    np.testing.assert_allclose(bank[100:12_000].sum(axis=1), 1)


def test_log_bins_refuse_a_coarse_spectrum():
    with pytest.raises(InputError, match="longer window"):
        warp.log_bins(np.arange(0, 4000, 31.25), lowest=100, per_octave=12, n_bins=48)
