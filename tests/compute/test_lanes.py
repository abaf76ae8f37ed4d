import numpy as np
import pytest
from numba import njit

from arcwise.compute import lanes
from arcwise.compute.jit import inlined


@inlined
def mixture(a, b):
    chosen = lanes.where((a < b) & (b > 0) | (a == b), lanes.sqrt(lanes.absolute(a)), 2.0)
    chosen += lanes.fma(a, b, 1) / (3 - lanes.minimum(a, 0.5)) * lanes.maximum(a, b)
    return chosen


@njit
def mix_vectors(a, b, out):
    lanes.store(out, 0, mixture(lanes.load(a, 0), lanes.load(b, 0)))
    return lanes.lane_sum(lanes.load(a, 0) * lanes.broadcast(b, 3) + lanes.splat(b[1]))


@njit
def fold(a):
    return lanes.lane_min(lanes.load(a, 0)), lanes.lane_bits(lanes.load(a, 0) > 0)


@njit
def mix_numbers(a, b):
    return mixture(a, b)


@pytest.mark.parametrize(("dtype", "count"), [(np.float32, lanes.LANES), (np.float64, lanes.DOUBLE_LANES)])
def test_lanes_and_numbers_agree_with_numpy(rng, dtype, count):
    a, b = rng.normal(size=(2, count)).astype(dtype)
    b[0] = a[0]
    right = np.where((a < b) & (b > 0) | (a == b), np.sqrt(np.abs(a)), 2.0)
    right += (a * b + 1) / (3 - np.minimum(a, 0.5)) * np.maximum(a, b)
    out = lanes.aligned_zeros((count,), dtype)
    assert mix_vectors(a, b, out) == pytest.approx((a * b[3] + b[1]).sum(), rel=1e-5)
    assert out.ctypes.data % 64 == 0
    np.testing.assert_allclose(out, right, rtol=1e-5)
    np.testing.assert_allclose([mix_numbers(*pair) for pair in zip(a, b)], right, rtol=1e-5)
    assert fold(a) == (a.min(), sum(1 << lane for lane in range(count) if a[lane] > 0))
