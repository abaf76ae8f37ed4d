"""Kernel ridge regression onto the classes, with what it would say of each group had it never met it."""

import numpy as np

DECAY = 0.35  # So low that the kernel is nearly linear in the distance, which needs no cure for hubs.
RIDGE = 0.04


def similarity(distances: np.ndarray) -> np.ndarray:
    """The kernel, of fused distances whose mean among the examples is 1."""
    return np.exp(-DECAY * distances, dtype=float)


def balance(codes: np.ndarray) -> np.ndarray:
    """Weights with a mean of 1 that make classes equal: a rare example is not a sign of a rare call."""
    counts = np.bincount(codes)
    return len(codes) / (np.count_nonzero(counts) * counts[codes])


def regress(
    kernel: np.ndarray, landmarks: np.ndarray, codes: np.ndarray, groups: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Coefficients on the landmarks, and each example's scores with its group held out.

    ``kernel`` is examples by landmarks. Warping does not give a positive definite kernel, so the negative
    directions are dropped, and the ridge is raised by their size, which is that of the noise in the rest.
    """
    values, vectors = np.linalg.eigh(kernel[landmarks])
    kept = values > 1e-3 * RIDGE
    axes = vectors[:, kept] / np.sqrt(values[kept])
    roots = np.sqrt(balance(codes))[:, None]
    features = kernel @ axes * roots
    targets = (np.equal.outer(codes, np.arange(codes.max() + 1)) - 1 / (codes.max() + 1)) * roots
    gram = features.T @ features + (RIDGE - min(values[0], 0)) * np.eye(axes.shape[1])
    inverse, moments = np.linalg.inv(gram), features.T @ targets
    solution = inverse @ moments

    held_out = np.empty_like(targets)
    order = groups.argsort(kind="stable")
    residuals, whitened = targets - features @ solution, features @ inverse
    for members in np.split(order, np.flatnonzero(np.diff(groups[order])) + 1):
        own = features[members]
        if len(members) > len(gram):  # Both branches give the same answer; each solves the smaller system.
            held_out[members] = own @ np.linalg.solve(gram - own.T @ own, moments - own.T @ targets[members])
        else:
            influence = np.eye(len(members)) - whitened[members] @ own.T
            held_out[members] = targets[members] - np.linalg.solve(influence, residuals[members])
    return axes @ solution, held_out / roots
