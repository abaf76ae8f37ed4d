import numpy as np
from scipy.spatial.distance import cdist

from arcwise.learning.nystrom import RIDGE, SHARPNESS, predicted


def test_with_every_known_row_a_landmark_it_is_plain_kernel_ridge_regression(rng):
    features, known = rng.normal(size=(3000, 20)).astype(np.float32), np.arange(0, 3000, 30)
    targets, weights = rng.normal(size=(100, 2)), rng.uniform(0.1, 1, 100)
    kernel = np.exp(
        -SHARPNESS / 2 * cdist(features, features[known], "sqeuclidean") / features[known].var(axis=0).sum()
    )
    mean = np.average(targets, axis=0, weights=weights)
    expected = kernel @ np.linalg.solve(kernel[known] + RIDGE * np.diag(1 / weights), targets - mean) + mean
    np.testing.assert_allclose(predicted(features, known, targets, weights), expected, atol=0.05)
