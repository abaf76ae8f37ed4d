import numpy as np
from scipy.spatial.distance import cdist

from arcwise.learning.nystrom import GaussianRidge


def test_with_every_known_row_a_landmark_it_is_plain_kernel_ridge_regression(rng):
    features, known = rng.normal(size=(3000, 20)).astype(np.float32), np.arange(0, 3000, 30)
    targets, weights = rng.normal(size=(100, 2)), rng.uniform(0.1, 1, 100)
    kernel = np.exp(-0.035 / 2 * cdist(features, features[known], "sqeuclidean"))
    expected = kernel @ np.linalg.solve(kernel[known] + 0.003 * np.diag(1 / weights), targets)
    found = GaussianRidge(features[known], targets, weights, 0.035, 0.003)(features)
    np.testing.assert_allclose(found, expected, atol=0.05)
