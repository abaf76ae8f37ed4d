"""A persistence diagram as eight numbers."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from arcwise.compute.checks import number, real_array
from arcwise.errors import InputError


class Statistics(NamedTuple):
    """A summary of the finite bars of a diagram. All are 0 if it has none.

    ``total_persistence`` is the sum of the squared lifetimes, and ``normalised_persistence`` is its square
    root divided by ``count``.
    """

    count: int = 0  # type: ignore[assignment]  # It hides the method of a tuple.
    mean_lifetime: float = 0.0
    std_lifetime: float = 0.0
    max_lifetime: float = 0.0
    p75_lifetime: float = 0.0
    mean_birth: float = 0.0
    total_persistence: float = 0.0
    normalised_persistence: float = 0.0


def as_diagram(name: str, value: ArrayLike) -> np.ndarray:
    """A checked ``(n_bars, 2)`` array. Deaths may be infinite."""
    bars = real_array(name, value)
    if bars.shape == (0,):
        return bars.reshape(0, 2)
    if bars.shape[1:] != (2,):
        raise InputError(f"{name} must be one diagram, of shape (n_bars, 2), not {bars.shape}")
    if not (np.isfinite(bars[:, 0]) & (bars[:, 1] >= bars[:, 0])).all():
        raise InputError(f"{name} must hold finite births, each with a death that is no earlier")
    return np.ascontiguousarray(bars)


def statistics(diagram: ArrayLike, *, min_lifetime: float = 0) -> Statistics:
    """Summarise the finite bars that live longer than ``min_lifetime``.

    Parameters
    ----------
    diagram : array of shape (n_bars, 2)
    min_lifetime : float, default=0

    Examples
    --------
    >>> statistics([[0, 1], [1, 3], [2, 6]]).total_persistence
    21.0
    """
    births, deaths = as_diagram("diagram", diagram).T
    lifetimes = deaths - births
    kept = (lifetimes > number("min_lifetime", min_lifetime, minimum=0)) & (deaths < math.inf)
    lifetimes = np.sort(lifetimes[kept])
    if not (count := len(lifetimes)):
        return Statistics()
    mean, total = float(lifetimes.sum()) / count, float(lifetimes @ lifetimes)
    spread = lifetimes - mean
    return Statistics(
        count=count,
        mean_lifetime=mean,
        std_lifetime=math.sqrt(spread @ spread / count),
        max_lifetime=float(lifetimes[-1]),
        p75_lifetime=float(np.interp(0.75 * (count - 1), np.arange(count), lifetimes)),
        mean_birth=float(births[kept].sum()) / count,
        total_persistence=total,
        normalised_persistence=math.sqrt(total) / count,
    )
