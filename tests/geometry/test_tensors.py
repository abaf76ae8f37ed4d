"""The geometry on torch tensors: the same values as on arrays, and right or at least finite gradients."""

import subprocess
import sys
from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose

from arcwise.errors import InputError
from arcwise.geometry import poincare, simplex, spd

torch = pytest.importorskip("torch")
pytestmark = pytest.mark.filterwarnings("error")

# Each function takes two stacks of three items.
ON_FRAMES = {
    **{ground: partial(simplex.distance, ground=ground) for ground in simplex.GROUNDS},
    "bhattacharyya": simplex.bhattacharyya,
    "slerp": lambda p, q: simplex.slerp(p, q, [0, 0.3, 1]),
    "log": simplex.log,
    "exp": lambda p, q: simplex.exp(p, simplex.log(p, q) / 2),
    "karcher_mean": lambda p, q: simplex.karcher_mean(p, 1 + q[:, 0]),
    "pool": lambda p, q: simplex.pool(p + q),
}
ON_POINTS = {
    **{name: getattr(poincare, name) for name in ("distance", "pairwise", "mobius_add", "exp", "log")},
    "log0": lambda x, y: poincare.log0(x, 0.5) + poincare.exp0(y),
    "project": lambda x, y: poincare.project(3 * x + y),
    "geodesic": lambda x, y: poincare.geodesic(x, y, [0, 0.3, 0.9]),
    "transport": lambda x, y: poincare.transport(x, y, x + 1),
    "frechet_mean": lambda x, y: poincare.frechet_mean(x, 2 + y[:, 0]),
    "prototype_logits": lambda x, y: poincare.prototype_logits(x, y, y[:, 0]),
    "attention_bias": lambda x, y: poincare.attention_bias((x + y) / 2, known=[True, True, False]),
}
ON_MATRICES = {
    "log": lambda a, b: spd.log(a) + spd.exp(b),
    "floor": lambda a, b: spd.log(a + b, floor=3),
    "vectorise": lambda a, b: spd.unvectorise(spd.vectorise(a) - spd.vectorise(b)),
    "band_covariance": lambda a, b: spd.band_covariance(a + b, 2),
    "trajectory": lambda a, b: spd.spectral_trajectory((a + b).reshape(3, 9), 2, window=4, eps=0.1).deviation,
}
for metric in spd.METRICS:
    ON_MATRICES |= {
        f"distance {metric}": partial(spd.distance, metric=metric),
        f"pairwise {metric}": lambda a, b, metric=metric: spd.pairwise(a + b, metric=metric),
        f"geodesic {metric}": lambda a, b, metric=metric: spd.geodesic(a, b, a[:, 0, 1] / 9 + 0.3, metric),
        f"mean {metric}": lambda a, b, metric=metric: spd.mean(a, b[:, 0, 0], metric=metric),
    }

RANDOM = np.random.default_rng(0).normal(size=(2, 3, 3, 3))
SKEWED = np.diag([1.0, 4, 9])
# A way into each space from unconstrained numbers, a plain input, and inputs where formulas are singular.
SPACES = {
    "simplex": (ON_FRAMES, lambda x: x * x, RANDOM[..., 0], [np.eye(3), np.zeros((3, 3)), 1 - np.eye(3)]),
    "poincare": (
        ON_POINTS,
        poincare.exp0,
        RANDOM[..., 0] / 2,
        [np.zeros((3, 3)), 100 * np.eye(3), -100 * np.eye(3)],
    ),
    "spd": (
        ON_MATRICES,
        lambda x: x @ x.mT,
        RANDOM / 4 + np.eye(3),
        [[np.eye(3)] * 3, [np.diag([1, 1, 2])] * 3],
    ),
}
every_function = pytest.mark.parametrize(
    ("function", "enter", "plain", "singular"),
    [
        pytest.param(function, *inputs, id=f"{space} {name}")
        for space, (functions, *inputs) in SPACES.items()
        for name, function in functions.items()
    ],
)


def leaf(array, dtype=torch.float64):
    return torch.tensor(np.array(array), dtype=dtype, requires_grad=True)


def gradients_match(function, *arrays):
    return torch.autograd.gradcheck(function, [*map(leaf, arrays)], atol=1e-5, rtol=1e-4, fast_mode=True)


@every_function
def test_tensors_give_the_values_of_arrays(function, enter, plain, singular):
    a, b = enter(plain)
    for dtype, tolerance in (torch.float64, 1e-9), (torch.float32, 2e-4):
        result = function(leaf(a, dtype), leaf(b, dtype))
        assert result.dtype == dtype
        assert_allclose(result.detach(), function(a, b), rtol=tolerance, atol=tolerance)


@every_function
def test_gradients_match_finite_differences(function, enter, plain, singular):
    assert gradients_match(lambda both: function(*enter(both)), plain)


@every_function
@pytest.mark.parametrize("dtype", [torch.float64, torch.float32, torch.float16, torch.bfloat16], ids=str)
def test_gradients_are_finite_at_singular_inputs(function, enter, plain, singular, dtype):
    for pair in [(one, one) for one in singular] + [singular[:2], singular[-2:]]:
        # A point is made from a tangent vector, but frames and matrices are leaves in their own right.
        leaves = [leaf(side if enter is poincare.exp0 else enter(np.array(side)), dtype) for side in pair]
        result = function(*(map(enter, leaves) if enter is poincare.exp0 else leaves))
        result.sum().backward()
        assert all(tensor.isfinite().all() for tensor in [result, *(side.grad for side in leaves)])


@pytest.mark.parametrize(
    ("function", "start"),
    [
        (lambda x: spd.log(x @ x.mT), np.eye(3)),
        (lambda x: spd.exp(x + x.mT), np.diag([1, 1 + 1e-9, 0])),
        (lambda x: spd.geodesic(x @ x.mT, np.eye(3), 0.3, "affine_invariant"), np.eye(3)),
        (lambda x: spd.geodesic(x @ x.mT, np.eye(3), 0.5, "affine_invariant"), np.diag([0.03, 1, 30])),
        (lambda x: spd.mean(x @ x.mT, metric="affine_invariant"), [SKEWED, np.eye(3)]),
        (lambda x: poincare.log(*x), [[0.3, 0.2], [0.3, 0.2]]),
        (lambda x: poincare.log0(poincare.exp0(x)), [0, 0]),
        (poincare.frechet_mean, [[0.9, 0], [-0.9, 0]]),
        (lambda x: simplex.log(*x), [[1, 2, 3], [1, 2, 3]]),
        (simplex.karcher_mean, [[1, 2, 9], [2, 9, 1], [9, 1, 2]]),
    ],
)
def test_gradients_are_right_at_equal_points_repeated_eigenvalues_and_symmetric_means(function, start):
    assert gradients_match(function, start)


def test_second_derivatives_of_the_logarithm_are_right():
    assert torch.autograd.gradgradcheck(lambda x: spd.log(x @ x.mT), [leaf(RANDOM[0, 0])], fast_mode=True)


def test_float32_keeps_its_digits_near_the_boundary():
    ends = torch.tensor([[0.999, 0], [-0.999, 0]])
    assert poincare.distance(*ends).item() == pytest.approx(15.2008, abs=1e-3)
    assert poincare.project(10 * ends[0]).norm().item() == pytest.approx(1 - 1e-5, abs=2e-7)


def test_half_precision_computes_in_float32():
    assert poincare.exp0(torch.ones(3, dtype=torch.float16)).dtype == torch.float32


@every_function
def test_autocast_changes_nothing(function, enter, plain, singular):
    a, b = (leaf(side, torch.float32) for side in enter(plain))
    with torch.autocast("cpu"):
        result = function(a, b)
    assert torch.equal(result, function(a, b))


@every_function
def test_every_tensor_is_made_on_the_inputs_device(function, enter, plain, singular):
    a, b = map(leaf, enter(plain))
    with torch.device("meta"):
        assert function(a, b).device == a.device


def test_lists_and_integer_tensors_join_in():
    assert simplex.distance(torch.tensor([5, 3, 2]), [4, 4, 2]).item() == pytest.approx(0.225974, abs=1e-6)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: simplex.distance(torch.ones(2), -torch.ones(2)), "q holds negative"),
        (lambda: poincare.log0(torch.ones(2)), "y must lie inside"),
        (lambda: poincare.exp0(torch.ones(2, dtype=torch.complex64)), "v must be real"),
        (lambda: poincare.distance(torch.zeros(2), torch.zeros(2, device="meta")), "on one device"),
        (lambda: spd.log(-torch.eye(2)), "matrices must be positive definite"),
        (
            lambda: spd.distance(torch.eye(2), -torch.eye(2), "affine_invariant"),
            "b must be positive definite",
        ),
    ],
)
def test_bad_tensors_are_named(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_arrays_never_import_torch():
    script = (
        "import sys; from arcwise.geometry import poincare, simplex, spd;"
        "simplex.karcher_mean([[1, 2]]); poincare.frechet_mean([[0, 0]]); spd.band_covariance([[1, 2]], 1);"
        "assert 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
