from dataclasses import asdict

import numpy as np
import pytest
from numpy.linalg import inv, slogdet
from numpy.testing import assert_allclose, assert_array_equal
from scipy.linalg import logm

from arcwise.errors import InputError
from arcwise.geometry import spd
from arcwise.geometry.spd import _kernels
from tests.worked import check, examples

pytestmark = pytest.mark.filterwarnings("error")
both_metrics = pytest.mark.parametrize("metric", spd.METRICS)

OPERATIONS = {
    "band_covariance": lambda X, **options: spd.band_covariance(X, **options),
    "distance": lambda A, B, metric: spd.distance(A, B, metric),
    "frobenius": lambda A, B: np.linalg.norm(np.subtract(A, B)),
    "geodesic": lambda A, B, t, metric: spd.geodesic(A, B, t, metric),
    "mean": spd.mean,
    "n_steps": lambda n_frames: [spd.spectral_trajectory(np.zeros((128, n))).n_steps for n in n_frames],
    "spectral_trajectory": lambda X, **options: asdict(spd.spectral_trajectory(X, **options)),
    "trajectory_statistics": lambda matrices: asdict(spd.trajectory(matrices)),
    "vector_length": lambda n_bands: len(spd.vectorise(np.eye(n_bands))),
    "vectorise": lambda S: spd.vectorise(S),
}


@examples("spd")
def test_worked_examples(example):
    check(example, OPERATIONS)


def rotations(rng, *shape):
    return np.linalg.qr(rng.normal(size=(*shape, shape[-1]))).Q


def covariances(rng, *shape, decades=2):
    """Matrices of side ``shape[-1]``, whose eigenvalues spread over so many decades."""
    axes = rotations(rng, *shape)
    return axes * 10 ** rng.uniform(-decades / 2, decades / 2, shape)[..., None, :] @ axes.mT


def slow_affine_distance(a, b):
    relative = np.linalg.solve(np.linalg.cholesky(a), np.linalg.cholesky(b))
    return 2 * np.linalg.norm(np.log(np.linalg.svdvals(relative)), axis=-1)


def awkward_matrices(rng, n):
    """Symmetric matrices that split, repeat eigenvalues, or span many magnitudes."""
    noise, axes, grades = rng.normal(size=(n, n)), rotations(rng, n), 10.0 ** -np.linspace(0, 100, n)
    plain, chain, halves = noise + noise.T, np.eye(n, k=1) + np.eye(n, k=-1), np.arange(n) < n / 2
    return np.stack(
        [
            *(plain * scale for scale in (0, 1, 1e-290, 1e290)),
            *(plain * np.outer(order, order) for order in (grades, grades[::-1], rng.permutation(grades))),
            np.eye(n),
            np.ones((n, n)),
            np.diag(noise[0]),
            np.eye(n) + 1e-17 * plain,
            np.eye(n) + 1e-160 * plain,
            chain,
            chain + np.diag(np.abs(np.arange(n) - (n - 1) / 2)),
            plain * (halves[:, None] == halves),
            plain * (halves[:, None] != halves),
            axes * (1 + halves) @ axes.T,
        ]
    )


@pytest.mark.parametrize("n", [1, 2, 3, 7, 16, 21, 32, 64])
def test_the_eigensolver_agrees_with_lapack(rng, n):
    matrices = awkward_matrices(rng, n)
    values, rows = _kernels.eigen(matrices, vectors=True)
    scale = np.abs(matrices).max(axis=(1, 2))[:, None] + 1e-300
    assert_allclose(np.sort(values) / scale, np.linalg.eigvalsh(matrices) / scale, atol=1e-13 * n)
    assert_allclose((rows.mT * values[:, None] @ rows - matrices) / scale[..., None], 0, atol=1e-13)
    assert_allclose(rows @ rows.mT - np.eye(n), 0, atol=1e-13)
    assert_array_equal(_kernels.eigen(matrices, vectors=False)[0], values)
    for matrix, own_values, own_rows in zip(matrices, values, rows):
        alone = _kernels.eigen(matrix, vectors=True)
        assert_array_equal(np.vstack(alone), np.vstack([own_values, own_rows]))


@pytest.mark.parametrize("n", [1, 2, 5, 32])
def test_cholesky_agrees_with_lapack(rng, n):
    matrices = covariances(rng, 11, n)
    factors, inverses = _kernels.cholesky(matrices)
    assert_allclose(factors, np.linalg.cholesky(matrices), atol=1e-13)
    assert_allclose(inverses, inv(factors), atol=1e-13)


@pytest.mark.parametrize("n", [1, 4, 16, 70])
def test_functions_agree_with_their_definitions(rng, n):
    a, b = covariances(rng, 2, n)
    assert_allclose(spd.log(a), logm(a), atol=1e-12)
    assert_allclose(spd.exp(spd.log(a)), a, atol=1e-12)
    assert_allclose(spd.unvectorise(spd.vectorise(a)), a, atol=1e-12)
    assert_allclose(spd.distance(a, b), np.linalg.norm(spd.log(a) - spd.log(b)))
    assert_allclose(spd.distance(a, b, "affine_invariant"), slow_affine_distance(a, b))
    middle = spd.geodesic(a, b, 0.5, "affine_invariant")
    assert_allclose(middle @ inv(a) @ middle, b, atol=1e-11)


@both_metrics
def test_distances_are_metrics_with_their_invariances(rng, metric):
    a, b, c = covariances(rng, 3, 40, 5)
    ab, turn, mix = spd.distance(a, b, metric), rotations(rng, 5), rng.normal(size=(5, 5))
    assert (ab <= spd.distance(a, c, metric) + spd.distance(c, b, metric)).all()
    assert_allclose(spd.distance(a, a, metric), 0, atol=1e-13)
    for pair in (b, a), (inv(a), inv(b)), (1e200 * a, 1e200 * b), (turn @ a @ turn.T, turn @ b @ turn.T):
        assert_allclose(spd.distance(*pair, metric), ab)
    mixed = spd.distance(mix @ a @ mix.T, mix @ b @ mix.T, metric)
    assert np.allclose(mixed, ab) == (metric == "affine_invariant")
    assert_allclose(spd.distance(1e-200 * a, 1e200 * a, metric), np.sqrt(5) * 400 * np.log(10))


def test_log_euclidean_is_the_smaller_unless_matrices_commute(rng):
    a, b = covariances(rng, 2, 40, 5)
    assert (spd.distance(a, b) < spd.distance(a, b, "affine_invariant")).all()
    assert_allclose(spd.distance(a, a @ a), spd.distance(a, a @ a, "affine_invariant"))


@both_metrics
def test_geodesics_keep_one_speed(rng, metric):
    a, b = covariances(rng, 2, 10, 6)
    t = np.array([-0.5, 0, 0.2, 1, 1.5])[:, None]
    along = spd.distance(a, spd.geodesic(a, b, t, metric), metric)
    assert_allclose(along, np.abs(t) * spd.distance(a, b, metric), atol=1e-10)


@both_metrics
def test_means_do_not_swell(rng, metric):
    matrices, weights = covariances(rng, 3, 9, 6), rng.dirichlet(np.ones(9), 3)
    determinants = slogdet(spd.mean(matrices, weights, metric=metric)).logabsdet
    assert_allclose(determinants, np.vecdot(weights, slogdet(matrices).logabsdet), atol=1e-9)
    two = matrices[0, :2]
    assert_allclose(spd.mean(two, [3, 1], metric=metric), spd.geodesic(*two, 0.25, metric), atol=1e-9)


def test_the_affine_invariant_mean_settles_where_whole_steps_diverge(rng):
    matrices, mix = covariances(rng, 6, 4, decades=6), rng.normal(size=(4, 4))
    mean = spd.mean(matrices, metric="affine_invariant")
    whiten = inv(np.linalg.cholesky(mean))
    assert np.linalg.norm(spd.log(whiten @ matrices @ whiten.T).mean(axis=0)) < 1e-9
    assert_allclose(
        spd.mean(mix @ matrices @ mix.T, metric="affine_invariant"), mix @ mean @ mix.T, rtol=1e-7
    )


def test_clips_with_fewer_frames_than_bands_keep_their_digits(rng):
    """The eigenvalues of one such matrix against another span 18 decades."""
    matrices = spd.band_covariance(100 * rng.normal(size=(12, 16, 6)))
    a, b, metric = matrices[:6], matrices[6:], "affine_invariant"
    distances = spd.distance(a, b, metric)
    assert_allclose(distances, slow_affine_distance(a, b), rtol=1e-7)
    assert_allclose(spd.distance(a, spd.geodesic(a, b, 0.3, metric), metric), 0.3 * distances, rtol=1e-6)
    assert slogdet(spd.mean(matrices, metric=metric))[1] == pytest.approx(
        slogdet(matrices)[1].mean(), abs=1e-5
    )


@both_metrics
def test_tables_match_single_distances(rng, metric):
    matrices = covariances(rng, 19, 4)
    table, expected = spd.pairwise(matrices, metric=metric), spd.distance(matrices[:, None], matrices, metric)
    assert_allclose(table, expected, atol=1e-13)
    assert_array_equal(table, table.T)
    assert not table.diagonal().any()
    assert_allclose(spd.pairwise(matrices[:5], matrices, metric=metric), expected[:5], atol=1e-13)
    assert spd.pairwise(matrices[:1], metric=metric).tolist() == [[0]]


@both_metrics
def test_no_result_depends_on_the_rest_of_the_batch(rng, metric):
    a, b = covariances(rng, 2, 150, 16)
    a[::3] = covariances(rng, 50, 16, decades=9)
    for function in (spd.distance, lambda a, b, metric: spd.geodesic(a, b, 0.4, metric)):
        together = function(a, b, metric)
        for i in 0, 1, 77, 149:
            assert_array_equal(function(a[i], b[i], metric), together[i])
    assert_array_equal(
        spd.mean(a.reshape(15, 10, 16, 16), metric=metric)[3], spd.mean(a[30:40], metric=metric)
    )
    assert_array_equal(*(spd.pairwise(a[:50], metric=metric, n_jobs=n_jobs) for n_jobs in (1, 2)))


def test_broadcasting_decomposes_each_matrix_once(rng, monkeypatch):
    counts, eigen = [], _kernels.eigen
    monkeypatch.setattr(_kernels, "eigen", lambda m, **options: counts.append(m.size) or eigen(m, **options))
    matrices = covariances(rng, 60, 8)
    spd.distance(matrices[:, None], matrices)
    assert sum(counts) == 2 * matrices.size


def test_fingerprints_are_class_means(rng):
    matrices = covariances(rng, 4, 3)
    prints = spd.fingerprints(matrices, np.array(["b", "a", "b", "b"]))
    assert list(prints) == ["b", "a"]
    assert_allclose(prints["a"], matrices[1])
    assert_allclose(prints["b"], spd.mean(matrices[[0, 2, 3]]))


def test_band_covariance_uses_even_bands(rng):
    levels = rng.normal(size=(40, 30))
    bands = [levels[i * 40 // 16 : (i + 1) * 40 // 16].mean(axis=0) for i in range(16)]
    expected = np.cov(bands) + 1e-4 * np.eye(16)
    shuffled_and_offset = rng.permutation(levels, axis=1) + 50 * rng.normal(size=(40, 1))
    assert_allclose(spd.band_covariance([levels, shuffled_and_offset]), [expected, expected], atol=1e-13)


@pytest.mark.parametrize("levels", [np.full((128, 200), -80.0), np.arange(128.0)[:, None]])
def test_silence_and_single_frames_leave_the_floor(levels):
    assert_allclose(spd.band_covariance(levels), 1e-4 * np.eye(16), atol=1e-20)
    assert spd.spectral_trajectory(levels).path_length == pytest.approx(0, abs=1e-12)


def test_the_floor_rescues_what_rounding_made_singular(rng):
    matrix = spd.band_covariance(1e9 * rng.normal(size=(16, 3)))
    with pytest.raises(InputError, match="positive definite"):
        spd.log(matrix)
    assert np.linalg.eigvalsh(spd.log(matrix, floor=1e-4)).min() == pytest.approx(np.log(1e-4))


def test_a_trajectory_passes_through_each_window(rng):
    levels = rng.normal(size=(2, 32, 170))
    route = spd.spectral_trajectory(levels)
    windows = np.stack([levels[..., start : start + 64] for start in (0, 32, 64, 96)], axis=1)
    assert_allclose(route.vectors, spd.vectorise(spd.band_covariance(windows)), atol=1e-12)
    assert_array_equal(route.path_length[1], spd.spectral_trajectory(levels[1]).path_length)
    too_short = spd.spectral_trajectory(levels[0], window=171)
    assert (too_short.path_length, too_short.geodesic_distance, too_short.n_steps) == (0, 0, 1)


def test_a_geodesic_does_not_deviate(rng):
    ends = covariances(rng, 2, 5)
    assert spd.trajectory(ends).deviation == 0
    assert spd.trajectory(spd.geodesic(*ends, np.linspace(0, 1, 9))).deviation < 1e-12


@both_metrics
@pytest.mark.parametrize("n", [2, 70])
@pytest.mark.parametrize(
    ("entry", "value", "message"),
    [
        ((0, 1), 1e-6, "b must be symmetric"),
        ((0, 0), 0, "b must be positive definite"),
        ((0, 0), -1, "b must be positive definite"),
        ((-1, -1), 0, "b must be positive definite"),
        ((0, 1), np.nan, "b holds NaN"),
        ((0, 0), np.inf, "b holds NaN, infinity"),
    ],
)
def test_one_bad_matrix_in_a_batch_is_refused(metric, n, entry, value, message):
    matrices = np.tile(np.eye(n), (10, 1, 1))
    matrices[9][entry] = value
    with pytest.raises(InputError, match=message):
        spd.distance(np.eye(n), matrices, metric)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: spd.distance(np.eye(2), np.eye(3)), "shapes of a and b"),
        (lambda: spd.distance(np.eye(2), np.eye(2), "riemann"), "metric must be one of"),
        (lambda: spd.log(np.ones((2, 3))), "matrices must hold square"),
        (lambda: spd.log(np.eye(2), floor=0), "floor must be a finite number above 0"),
        (lambda: spd.log(np.broadcast_to(1.0, (5000, 5000))), "over the limit of 4,096"),
        (lambda: spd.exp(1000 * np.eye(2)), "matrices is too large"),
        (lambda: spd.geodesic(np.eye(2), np.eye(2), np.nan), "t must be finite"),
        (lambda: spd.mean(np.eye(2)), "matrices must be at least 3-D"),
        (lambda: spd.mean(np.empty((0, 2, 2))), "matrices must be.*not empty"),
        (lambda: spd.pairwise(np.ones((50_001, 1, 1))), "over the limit"),
        (lambda: spd.pairwise(np.ones((2, 2, 1, 1))), "matrices must be 3-D"),
        (lambda: spd.unvectorise([1, 2]), "vectors must have a length"),
        (lambda: spd.fingerprints([np.eye(2)], "ab"), "labels has 2 entries"),
        (lambda: spd.band_covariance(np.ones((8, 50))), "8 bins, fewer than n_bands=16"),
        (lambda: spd.band_covariance(np.full((16, 5), -np.inf)), "spectrogram holds NaN, infinity"),
        (lambda: spd.band_covariance(np.ones((16, 5)), eps=0), "eps must be"),
        (lambda: spd.spectral_trajectory(np.ones((16, 5)), window=2.5), "window must be a whole number"),
        (
            lambda: spd.spectral_trajectory(np.ones((16, 5)), hop=0),
            "hop must be a whole number of at least 1",
        ),
        (lambda: spd.spectral_trajectory(np.ones((16, 20_000)), window=10_000, hop=1), "longer hop"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(InputError, match=message):
        call()
