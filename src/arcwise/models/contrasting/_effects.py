"""How large a difference is, with an interval from leaving out each individual in turn (the jackknife)."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.stats import t as student

from arcwise.models.contrasting._design import Design, means_by

_MOST_LEFT_OUT = 100  # With more individuals, they are left out in so many sets.


class Estimate(NamedTuple):
    """A value and its 95% interval, which is NaN if a label has under three individuals."""

    value: float
    low: float
    high: float


def label_means(design: Design, means: np.ndarray, kept: np.ndarray | slice = slice(None)) -> np.ndarray:
    """From a row for each cell. Where individuals are paired, each label is judged by the same ones."""
    labels, blocks = design.labels[kept], np.unique(design.blocks[kept], return_inverse=True)[1]
    marks = np.eye(design.labels.max() + 1)[labels]
    within = np.linalg.pinv(marks - means_by(blocks, marks)[blocks], 1e-8) @ means[kept]
    return within + (means[kept] - within[labels]).mean(axis=0)


def effect_sizes(design: Design, parts: Sequence[np.ndarray]) -> list[Estimate]:
    """Of each part, from a row for each cell, and then of all those whose effects are finite."""

    def squares_and_roots(kept: np.ndarray) -> np.ndarray:
        squares = np.array([squared_effect(design, means, kept) for means in parts])
        squares = np.r_[squares, squares[np.isfinite(squares)].sum()]
        return np.r_[squares, np.sqrt(squares)]

    squares, roots = np.split(np.array(jackknifed(design, squares_and_roots)), 2)
    # The bias is a square's, but a square hardly varies near zero, so the interval is as wide as its root's.
    values, seen = np.sqrt(squares[:, 0].clip(0)), squares_and_roots(np.ones(len(design.labels), bool))
    with np.errstate(invalid="ignore"):
        reach = roots[:, 2] - roots[:, 0]
        lows, highs = (values - reach).clip(0), seen[len(roots) :] + reach
    return [Estimate(*each) for each in np.c_[values, lows, highs].tolist()]


def squared_effect(design: Design, means: np.ndarray, kept: np.ndarray) -> float:
    """Cohen's d squared: the labels' mean squared distance, over the variance of individuals within them."""
    centres, labels = label_means(design, means, kept), design.labels[kept]
    within = np.square(means[kept] - means_by(labels, means[kept])[labels]).sum()
    within /= max(len(labels) - len(centres), 1)
    between = 2 * centres.var(axis=0, ddof=1).sum()
    return between / within if within > 1e-12 else np.inf if between > 1e-12 else 0.0


def jackknifed(design: Design, statistic: Callable[[np.ndarray], ArrayLike]) -> list[Estimate]:
    """Of each number that the statistic gives for a mask of the cells, with its bias taken away."""
    whole = np.asarray(statistic(np.ones(len(design.labels), bool)), float)
    if np.bincount(design.labels).min() < 3:
        return [Estimate(value, np.nan, np.nan) for value in whole.tolist()]
    # Dealt round in the order of their labels, so that no set holds the whole of one.
    firsts = np.unique(design.individuals, return_index=True)[1]
    turns, count = design.labels[firsts].argsort(kind="stable").argsort(), min(len(firsts), _MOST_LEFT_OUT)
    rest = np.array([statistic(turns[design.individuals] % count != out) for out in range(count)])
    with np.errstate(invalid="ignore"):
        unbiased = count * whole - (count - 1) * rest.mean(axis=0)
        reach = student.ppf(0.975, count - 1) * rest.std(axis=0) * np.sqrt(count - 1)
    values = np.where(np.isfinite(unbiased), unbiased, whole)
    return [Estimate(*each) for each in np.c_[values, values - reach, values + reach].tolist()]
