"""Kernel ridge regression, with closed-form leave-one-group-out predictions."""

import numpy as np
from scipy.linalg import lapack


def kernel_ridge(
    kernel: np.ndarray,
    landmarks: np.ndarray,
    targets: np.ndarray,
    groups: np.ndarray,
    ridge: float,
    weights: np.ndarray | None = None,
    *,
    is_definite: bool = False,
) -> tuple[np.ndarray, np.ndarray]:
    """Coefficients on the landmarks, and each example's prediction with its group held out.

    ``kernel`` is examples by landmarks (the Nystrom method), and ``targets`` is examples by outputs.
    """
    axes = _reliable_axes(kernel[landmarks], ridge, is_definite)
    roots = np.sqrt(np.ones(len(targets)) if weights is None else weights)[:, None]
    features, targets = kernel @ axes * roots, targets * roots
    gram = features.T @ features + ridge * np.eye(axes.shape[1])
    inverse, moments = np.linalg.inv(gram), features.T @ targets
    solution = inverse @ moments

    residuals, whitened = targets - features @ solution, features @ inverse
    held_out = targets - residuals / (1 - np.vecdot(whitened, features))[:, None]  # Leave-one-out.
    for members in _shared(groups):
        own = features[members]
        if len(members) > len(gram):  # Both branches give the same answer; each solves the smaller system.
            held_out[members] = own @ np.linalg.solve(gram - own.T @ own, moments - own.T @ targets[members])
        else:
            influence = np.eye(len(members)) - whitened[members] @ own.T
            held_out[members] = targets[members] - np.linalg.solve(influence, residuals[members])
    return axes @ solution, held_out / roots


def dual_ridge(
    gram: np.ndarray, targets: np.ndarray, groups: np.ndarray, ridges: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The same where every example is a landmark and the kernel is definite, from one Cholesky factor."""
    factor = np.linalg.cholesky(gram + np.diag(ridges))
    roots = lapack.dtrtri(factor.T)[0]  # Their inner products are the inverse.
    duals = roots @ (roots.T @ targets)
    residuals = duals / np.vecdot(roots, roots)[:, None]
    for members in _shared(groups):
        residuals[members] = np.linalg.solve(roots[members] @ roots[members].T, duals[members])
    return duals, targets - residuals


def _shared(groups: np.ndarray) -> list[np.ndarray]:
    """The members of each group that has more than one."""
    order = groups.argsort(kind="stable")
    _, firsts, sizes = np.unique(groups[order], return_index=True, return_counts=True)
    return [order[first : first + size] for first, size in zip(firsts[sizes > 1], sizes[sizes > 1])]


def _reliable_axes(kernel: np.ndarray, ridge: float, is_definite: bool) -> np.ndarray:
    """Whitened principal axes, with the spectrum clipped to repair an indefinite kernel.

    Warping gives no positive definite kernel. Its negative directions hide among the smallest eigenvalues,
    lifted by each example's perfect match with itself, which no new item shares. They grow with the examples.
    """
    values, vectors = np.linalg.eigh(kernel)
    doubtful = 0 if is_definite else np.interp(len(values), [50, 200], [0, 0.6]) * np.median(values)
    kept = values > max(doubtful, 1e-3 * ridge)
    return vectors[:, kept] / np.sqrt(values[kept])
