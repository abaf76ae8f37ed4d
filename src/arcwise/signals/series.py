"""Signed readings over time."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from arcwise.compute.checks import within_limit
from arcwise.errors import InputError
from arcwise.signals._arrays import item_array

MAX_CHANNELS = 256
_LARGEST = 1e150  # Its square is still a float64.


@dataclass(eq=False, repr=False, init=False)
class Series:
    """Any numbers over time: an ECG, an accelerometer, a light curve, a day's traffic.

    Parameters
    ----------
    values : array of shape (steps,) or (steps, channels)
        NaN is a missing reading. Any at the end are padding.
    times : array of shape (steps,), optional
        When each reading was taken, as numbers in any one unit or as dates. By default they are evenly
        spaced. Readings are put in the order of their times.
    name : str, optional
        What results and messages call it.

    Examples
    --------
    >>> Series([0, 1, float("nan"), 5], times=[0, 1, 2, 5]).evened().ravel().round(2)
    array([0.  , 1.67, 3.33, 5.  ])
    """

    values: np.ndarray
    times: np.ndarray | None
    name: str | None

    def __init__(self, values: ArrayLike, times: ArrayLike | None = None, *, name: str | None = None) -> None:
        if isinstance(values, np.ma.MaskedArray):
            values = np.ma.filled(values.astype(float), np.nan)
        shape = "(steps,) or (steps, channels)"
        array = item_array(values, "a series' values", shape, (1, 2), np.float64, has_gaps=True)
        self.values, self.times, self.name = array.reshape(len(array), -1), None, name
        remedy = "time must be the first axis"
        within_limit("a series", self.values.shape[1], MAX_CHANNELS, "channels", remedy)
        if (np.abs(array) > _LARGEST).any():
            raise InputError(f"a series' values must be under {_LARGEST:g}: write NaN for a missing reading")
        if times is not None:
            order = (given := _as_numbers(times, len(array))).argsort(kind="stable")
            self.values, self.times = self.values[order], given[order]

    @property
    def steps(self) -> int:
        """How many readings it has, missing or not, before any padding."""
        if not np.isnan(self.values[-1]).all():
            return len(self.values)
        return int(np.flatnonzero(~np.isnan(self.values).all(axis=1)).max(initial=-1)) + 1

    def evened(self) -> np.ndarray:
        """Its ``(steps, channels)`` at even times, with straight lines across the gaps."""
        values = self.values[: self.steps]
        if self.times is None and not np.isnan(values).any():
            return values
        times = np.arange(len(values)) if self.times is None else self.times[: len(values)]
        even, is_known = np.linspace(times[0], times[-1], len(times)), ~np.isnan(values)
        return np.column_stack([np.interp(even, times[k], own[k]) for own, k in zip(values.T, is_known.T)])

    def __repr__(self) -> str:
        steps, channels = self.values.shape
        return f"<Series {self.name or 'of'} {steps} steps{f' in {channels} channels' * (channels > 1)}>"


def _as_numbers(times: ArrayLike, count: int) -> np.ndarray:
    """Dates become seconds from the earliest."""
    given = np.asarray(times)
    if given.size and given.dtype == object and hasattr(given.flat[0], "year"):
        given = (given - given.min(keepdims=True)).astype("m8[us]")
    if given.size and given.dtype.kind in "Mm":
        given = (given - given.min()) / np.timedelta64(1, "s")
    numbers = item_array(given, "a series' times", "(steps,)", (1,), np.float64)
    if len(numbers) != count:
        raise InputError(f"a series has {count} readings, but {len(numbers)} times")
    if count > 1 and numbers.min() == numbers.max():
        raise InputError("a series' times are all the same")
    return numbers
