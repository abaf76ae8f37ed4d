"""Slow, obvious versions of the warping kernels."""

import math

import numpy as np

from arcwise.geometry import simplex

SHIFTABLE = ("fisher_rao", "chi2", "root_chi2", "hellinger")


def curves(rng, lengths, bins=5, signed=False):
    """Random curves, with some empty bins."""
    if signed:
        return [rng.normal(size=(length, bins)) for length in lengths]
    return [rng.random((length, bins)) ** 2 * (rng.random((length, bins)) > 0.15) for length in lengths]


def costs(a, b, ground="fisher_rao", shift=0, mode="cyclic"):
    a, b = np.asarray(a, float), np.asarray(b, float)
    if ground == "euclidean":
        return np.linalg.norm(a[:, None] - b, axis=-1)
    if ground == "sqeuclidean":
        return np.square(a[:, None] - b).sum(axis=-1)
    if ground == "cosine":
        return 1 - a @ b.T / np.outer(np.linalg.norm(a, axis=1), np.linalg.norm(b, axis=1))
    room = ((0, 0), (abs(shift),) * 2 if mode == "zero" else (0, 0))
    a, b = np.pad(simplex.normalise(a), room), np.pad(simplex.normalise(b), room)
    return simplex.distance(a[:, None], np.roll(b, shift, axis=1)[None], ground)


def accumulate(costs, band=None, open_start=False):
    """The (total, length, path) of the best way to each cell."""
    n, m = costs.shape
    best = {}
    for i in range(n):
        for j in range(m):
            if band is None or -band - max(0, n - m) <= j - i <= band + max(0, m - n):
                before = [best[at] for at in ((i - 1, j - 1), (i - 1, j), (i, j - 1)) if at in best]
                fresh = i == 0 and (j == 0 or open_start)
                total, length, path = (0, 0, ()) if fresh else min(before, key=lambda way: way[:2])
                best[i, j] = total + costs[i, j], length + 1, (*path, (i, j))
    return best


def dtw(costs, band=None):
    return accumulate(costs, band)[len(costs) - 1, costs.shape[1] - 1]


def match(a, b, ground="fisher_rao", band=None, max_shift=0, mode="cyclic", per_frame=False):
    """The distance and the shift."""
    bins = np.shape(a)[1]
    allowed = range(-((bins - 1) // 2), bins // 2 + 1) if mode == "cyclic" else range(1 - bins, bins)
    shifts = [s for s in allowed if max_shift is None or abs(s) <= max_shift]
    tables = {s: costs(a, b, ground, s, mode) for s in sorted(shifts, key=lambda s: (abs(s), -s))}
    if per_frame:
        tables = {0: np.min(list(tables.values()), axis=0)}
    ways = {s: dtw(table, band) for s, table in tables.items()}
    return min(((total / length, s) for s, (total, length, _) in ways.items()), key=lambda found: found[0])


def every_path(n, m):
    if (n, m) == (1, 1):
        return [[(0, 0)]]
    before = [(i, j) for i, j in ((n - 1, m - 1), (n - 1, m), (n, m - 1)) if i and j]
    return [[*path, (n - 1, m - 1)] for size in before for path in every_path(*size)]


def soft(costs, gamma):
    table = np.full(np.add(costs.shape, 1), math.inf)
    table[0, 0] = 0
    for (i, j), cost in np.ndenumerate(costs):
        before = np.array([table[i, j], table[i, j + 1], table[i + 1, j]])
        table[i + 1, j + 1] = cost - gamma * np.logaddexp.reduce(-before / gamma)
    return table[-1, -1]
