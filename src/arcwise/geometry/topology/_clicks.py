"""Trains of clicks as intervals, and as clouds of them.

These clouds are not standardised, which would blow the jitter of a regular train up to unit size.
"""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from arcwise.compute.checks import finite_array
from arcwise.errors import InputError
from arcwise.geometry.topology._clouds import takens


def intervals(times: ArrayLike) -> np.ndarray:
    """The gaps between increasing click times. Zeros that pad the end of a table's row are dropped."""
    clicks = finite_array("times", times, ndim=1)
    count = len(np.trim_zeros(clicks, "b"))
    if count and clicks[count - 1] < 0:  # After a negative time, the first 0 is a click.
        count += 1
    gaps = np.diff(clicks[:count])
    if (gaps <= 0).any():
        raise InputError("times must increase from each click to the next")
    return gaps


def rhythm(times: ArrayLike) -> np.ndarray:
    """The intervals divided by their sum, the tempo. This is a frame, so `simplex` can compare two."""
    gaps = intervals(times)
    return gaps / gaps.sum()


def click_cloud(times: ArrayLike, *, delay: int = 1, dim: int = 2) -> np.ndarray:
    """The delay embedding of one train's intervals. With ``dim=1`` it shows clusters of their values."""
    return takens(intervals(times), delay=delay, dim=dim)


def repertoire_cloud(codas: Iterable[ArrayLike], *, keep_tempo: bool = True) -> np.ndarray:
    """One point for each coda, whose long H0 bars count the distinct patterns.

    Parameters
    ----------
    codas : iterable of arrays
        Click times. All codas must have the same number of clicks.
    keep_tempo : bool, default=True
        Whether a point is the coda's intervals, or only its rhythm.
    """
    points = [intervals(times) if keep_tempo else rhythm(times) for times in codas]
    counts = sorted({len(point) + 1 for point in points})
    if len(counts) != 1:
        raise InputError(f"codas must all have one number of clicks, not {counts}: make a cloud for each")
    return np.array(points)
