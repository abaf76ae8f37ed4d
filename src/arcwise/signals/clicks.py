"""A train of clicks."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from arcwise.errors import InputError
from arcwise.signals._arrays import item_array


@dataclass(eq=False, repr=False, init=False)
class Clicks:
    """The times of a train of clicks, such as a sperm whale's coda.

    Parameters
    ----------
    times : array of shape (n,)
        Seconds, increasing. For the gaps between clicks, see `from_intervals`.
    name : str, optional
        What results and messages call it.
    """

    times: np.ndarray
    name: str | None

    def __init__(self, times: ArrayLike, *, name: str | None = None) -> None:
        self.times = item_array(times, "click times", "(n,)", (1,), np.float64)
        self.name = name
        backwards = self.times[1:] <= self.times[:-1]
        if backwards.any():
            before, after = self.times[backwards.argmax() :][:2]
            raise InputError(f"click times must increase, but {after:g} s follows {before:g} s")

    @classmethod
    def from_intervals(cls, intervals: ArrayLike, *, name: str | None = None) -> "Clicks":
        """Clicks from the seconds between them. Zeros at the end are padding."""
        gaps = item_array(intervals, "click intervals", "(n,)", (1,), np.float64)
        return cls(np.cumsum([0.0, *np.trim_zeros(gaps, "b")]), name=name)

    @property
    def intervals(self) -> np.ndarray:
        """The seconds between each click and the next."""
        return np.diff(self.times)

    def __repr__(self) -> str:
        return f"<Clicks {self.name or 'of'} {len(self.times)} in {np.ptp(self.times):.3g} s>"
