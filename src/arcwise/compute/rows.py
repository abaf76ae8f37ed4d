"""Arithmetic on short rows, where numpy would start its inner loop afresh for each."""

import numpy as np

from arcwise.compute.jit import kernel


@kernel
def combine_rows(a: np.ndarray, x: np.ndarray, b: np.ndarray, y: np.ndarray) -> np.ndarray:
    """``a * x + b * y`` for columns ``a`` and ``b``, with numpy's own bits."""
    out = np.empty_like(x)
    for row in range(len(x)):
        left, right = a[row, 0], b[row, 0]
        for k in range(x.shape[1]):
            out[row, k] = left * x[row, k] + right * y[row, k]
    return out
