"""Kernel ridge regression through a few landmarks (Nystrom), quick enough to predict a million rows."""

import numpy as np

from arcwise.compute.sampling import evenly
from arcwise.compute.threads import thread_map

LANDMARKS, SHARPNESS, RIDGE = 512, 0.7, 0.003
_ROWS = 1024  # Predicted at a time, which keeps their kernel in the cache.


def predicted(
    features: np.ndarray,
    known: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
    n_jobs: int | None = None,
) -> np.ndarray:
    """Columns of targets for every row of float32 features, from the weighted rows that are ``known``."""
    centre = features[known].mean(axis=0)
    scale = np.float32(np.sqrt(SHARPNESS / (features[known].var(axis=0).sum() + 1e-9)))
    chosen = known[evenly(range(len(known)), LANDMARKS)]
    landmarks = (features[chosen] - centre) * scale
    # With two more columns, one product gives minus half of each squared distance.
    extended = np.c_[landmarks, -np.square(landmarks).sum(axis=1) / 2, np.ones(len(chosen), np.float32)].T

    def kernel(rows: np.ndarray) -> np.ndarray:
        own = (rows - centre) * scale
        products = np.c_[own, np.ones(len(own), np.float32), -np.square(own).sum(axis=1) / 2] @ extended
        return np.exp(products, out=products)

    gram, mean = kernel(features[known]).astype(float), np.average(targets, axis=0, weights=weights)
    normal = (
        gram.T @ (gram * weights[:, None]) + RIDGE * kernel(features[chosen]) + 1e-7 * np.eye(len(chosen))
    )
    solution = np.linalg.solve(normal, gram.T @ ((targets - mean) * weights[:, None])).astype(np.float32)
    blocks = np.split(features, range(_ROWS, len(features), _ROWS))
    return np.concatenate(thread_map(lambda rows: kernel(rows) @ solution, blocks, n_jobs)) + mean
