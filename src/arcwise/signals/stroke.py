"""A path through space."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from arcwise.signals._arrays import item_array


@dataclass(eq=False, repr=False, init=False)
class Stroke:
    """Signed positions over time: a pen stroke, a gesture, a tracked motion.

    Parameters
    ----------
    points : array of shape (n, d)
        One position a step. A flat array is one coordinate. For velocities, see `from_velocities`.
    name : str, optional
        What results and messages call it.
    """

    points: np.ndarray
    name: str | None

    def __init__(self, points: ArrayLike, *, name: str | None = None) -> None:
        array = item_array(points, "a stroke's points", "(n, d)", (1, 2), np.float64)
        self.points = array.reshape(len(array), -1)
        self.name = name

    @classmethod
    def from_velocities(cls, velocities: ArrayLike, *, name: str | None = None) -> "Stroke":
        """The stroke that evenly spaced velocities of shape (n, d) trace out."""
        return cls(np.cumsum(cls(velocities).points, axis=0), name=name)

    def __repr__(self) -> str:
        return f"<Stroke {self.name or 'of'} {len(self.points)} points in {self.points.shape[1]}D>"
