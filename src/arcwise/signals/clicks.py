"""A train of clicks."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from arcwise.compute.checks import number
from arcwise.errors import InputError
from arcwise.signals._arrays import item_array
from arcwise.signals.sound import Sound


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
        """Clicks from the seconds between them. Zeros pad a table or repeat a click, and are dropped."""
        gaps = item_array(intervals, "click intervals", "(n,)", (1,), np.float64)
        return cls(np.cumsum([0.0, *gaps[gaps != 0]]), name=name)

    @classmethod
    def detect(cls, sound: Sound, *, within_db: float = 25.0, min_interval: float | None = None) -> "Clicks":
        """Find the clicks in a sound, counting a click's several pulses and near echoes once.

        Parameters
        ----------
        sound : Sound
            At any rate and time scale.
        within_db : float, default 25
            Leave out clicks this much fainter than the loud ones, such as a distant animal's.
        min_interval : float, optional
            Seconds within which pulses are one click. By default a sixth of the clicks' own pace.

        Returns
        -------
        Clicks
            The time of each click's strongest pulse.
        """
        from arcwise.signals._detection import click_samples  # scipy.signal is slow to import.

        if not isinstance(sound, Sound):
            raise InputError(f"clicks are detected in a Sound, not a {type(sound).__name__}: use Sound.read")
        reach = None if min_interval is None else number("min_interval", min_interval, above=0) * sound.rate
        samples = click_samples(sound.samples, number("within_db", within_db, above=0), reach)
        if not len(samples):
            raise InputError(f"{sound.name or 'the sound'}: no click stands out from the background")
        return cls(samples / sound.rate, name=sound.name)

    @property
    def intervals(self) -> np.ndarray:
        """The seconds between each click and the next."""
        return np.diff(self.times)

    def __repr__(self) -> str:
        return f"<Clicks {self.name or 'of'} {len(self.times)} in {np.ptp(self.times):.3g} s>"
