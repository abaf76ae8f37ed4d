"""Non-negative readings over time."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from arcwise.errors import InputError
from arcwise.signals._arrays import item_array


@dataclass(eq=False, repr=False, init=False)
class Curve:
    """Non-negative readings in several bins over time: light, sonar, your own spectrogram.

    Parameters
    ----------
    frames : array of shape (n, bins)
        One row a step, as power or counts rather than decibels.
    name : str, optional
        What results and messages call it.
    """

    frames: np.ndarray
    name: str | None

    def __init__(self, frames: ArrayLike, *, name: str | None = None) -> None:
        self.frames = item_array(frames, "a curve's frames", "(n, bins)", (2,), np.float64)
        self.name = name
        if self.frames.min() < 0:
            raise InputError(
                f"a curve's readings cannot be negative, but one is {self.frames.min():g}: "
                "turn decibels into power, or use a stroke for signed values"
            )

    def __repr__(self) -> str:
        return f"<Curve {self.name or 'of'} {len(self.frames)} frames, {self.frames.shape[1]} bins>"
