"""Permutation tests on individuals' means, corrected together by the least p (Westfall and Young, 1993)."""

from collections.abc import Sequence

import numpy as np
from scipy.special import betainc

from arcwise.compute.threads import chunks
from arcwise.models.contrasting._design import Design

RELABELLINGS, MAP_RELABELLINGS = 9999, 999
_SHRINKAGE = 0.3  # Of the mean variance along the axes that the individuals span.


def p_values(design: Design, parts: Sequence[np.ndarray], shares: Sequence[float]) -> np.ndarray:
    """Of each part, from a row for each cell. The least is that of any difference at all.

    ``shares`` are how much of the risk of a false alarm each part is given.
    """
    drawn = design.relabellings(RELABELLINGS)
    chances = np.array([_chances(drawn, design.centred(own)) / share for own, share in zip(parts, shares)])
    order = chances[:, 0].argsort(kind="stable")
    # Stepping down: each part is held against the luckiest of itself and those that stood out less.
    luckiest = np.minimum.accumulate(chances[order[::-1]])[::-1]
    found = np.empty(len(parts))
    found[order] = np.maximum.accumulate((luckiest <= chances[order, :1]).mean(axis=1))
    return found.clip(design.least_p)


def differing(design: Design, pictures: np.ndarray, level: float) -> np.ndarray:
    """The places in the cells' pictures at which the labels differ, with that risk of any false one."""
    centred = design.centred(pictures.reshape(len(pictures), -1))
    squares = np.square(centred).sum(axis=0)
    scaled = centred / np.sqrt(squares + 0.1 * squares.mean() + 1e-30)
    between = _between(design.relabellings(MAP_RELABELLINGS), scaled).round(9)
    least = np.quantile(between.max(axis=1), 1 - level, method="higher")
    return (between[0] > least).reshape(pictures.shape[1:])


def _chances(drawn: np.ndarray, centred: np.ndarray) -> np.ndarray:
    """A p-value for each relabelling, by the beta distribution with their moments.

    Their ranks would not do: with few individuals, some relabelling is the best for every part, and ties.
    """
    whitened = _whitened(centred)
    most = np.square(whitened[:, : drawn.max()]).sum()
    traces = (_between(drawn, whitened).sum(axis=1) / (most or 1)).clip(0, 1).round(9)
    if (variance := traces.var()) < 1e-12:
        return np.ones(len(traces))
    size = max(traces.mean() * (1 - traces.mean()) / variance - 1, 1e-3)
    return betainc(size * (1 - traces.mean()), size * traces.mean(), 1 - traces)


def _whitened(centred: np.ndarray) -> np.ndarray:
    """Then the sum of squares between labels is Pillai's trace, regularised. The labels play no part."""
    axes, spreads, _ = np.linalg.svd(centred, full_matrices=False)
    variances = np.square(spreads[spreads > 1e-6 * spreads.max() + 1e-9])
    usual = variances.mean() if len(variances) else 0
    return axes[:, : len(variances)] * np.sqrt(variances / (variances + _SHRINKAGE * usual))


def _between(drawn: np.ndarray, centred: np.ndarray) -> np.ndarray:
    """The sum of squares between labels, by relabelling and column."""
    sizes = np.bincount(drawn[0])
    return np.vstack(
        [
            sum(np.square((some == label) @ centred) / size for label, size in enumerate(sizes))
            for some in chunks(drawn, 1000)
        ]
    )
