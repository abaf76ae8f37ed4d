"""Views of a train of clicks. Warping would erase its rhythm, so intervals are compared in place."""

import numpy as np

from arcwise.signals.clicks import Clicks

_MOST = 32  # Intervals compared one by one. A longer train is known by its contour.


def intervals(clicks: Clicks) -> np.ndarray:
    """The roots of the intervals, whose direction is the rhythm and whose length is the tempo."""
    roots = np.zeros(_MOST)
    roots[: len(clicks.intervals)] = np.sqrt(clicks.intervals[:_MOST])
    return roots


def count(clicks: Clicks) -> np.ndarray:
    """Few clicks are counted exactly, since one more makes another type; many are only estimated."""
    number = len(clicks.intervals)
    return np.r_[np.arange(12) == min(number, 12) - 1, 0.5 * np.log(number)]


def contour(clicks: Clicks) -> np.ndarray:
    """The log intervals stretched to one length, which an extra click changes little."""
    logs = np.log(clicks.intervals)
    return np.interp(np.linspace(0, 1, 16), np.linspace(0, 1, len(logs)), logs)
