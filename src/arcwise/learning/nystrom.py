"""Regression with a Gaussian kernel through a few landmarks (Nystrom), quick enough for millions of rows."""

import numpy as np

from arcwise.compute.sampling import evenly
from arcwise.learning.ridge import kernel_ridge

LANDMARKS = 256


class GaussianRidge:
    """Columns of targets from rows of float32 features, by the kernel ``exp(-sharpness * d**2 / 2)``."""

    def __init__(
        self, features: np.ndarray, targets: np.ndarray, weights: np.ndarray, sharpness: float, ridge: float
    ) -> None:
        every = np.arange(len(features))
        chosen = np.array(evenly(range(len(features)), LANDMARKS))
        self._centre, self._scale = features.mean(axis=0), np.float32(np.sqrt(sharpness))
        # With two more columns on each side, one product gives minus half of each squared distance.
        self._landmarks = self._extended(features[chosen]).T
        self._landmarks[-2:] = self._landmarks[:-3:-1].copy()
        gram = self._kernel(features).astype(float)
        solution, _ = kernel_ridge(gram, chosen, targets, every, ridge, weights, is_definite=True)
        self._solution = solution.astype(np.float32)

    def __call__(self, features: np.ndarray) -> np.ndarray:
        """Far from all that it has learnt, it gives 0."""
        return self._kernel(features) @ self._solution

    def _kernel(self, features: np.ndarray) -> np.ndarray:
        products = self._extended(features) @ self._landmarks
        return np.exp(products, out=products)

    def _extended(self, features: np.ndarray) -> np.ndarray:
        rows = (features - self._centre) * self._scale
        return np.column_stack([rows, np.ones(len(rows), np.float32), -np.vecdot(rows, rows) / 2])
