"""What a finder keeps of its examples. Only the calls themselves can be played."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from arcwise.detection.foreground import Foreground
from arcwise.models.finder._settings import CONTEXT
from arcwise.signals.event import Event
from arcwise.signals.item import digest
from arcwise.views.resolution import Resolution


@dataclass(frozen=True, eq=False)
class Excerpt:
    """Some frames of a coarse spectrogram, as levels over the background, and the span of a sound in them."""

    levels: np.ndarray  # (bands, frames), in half precision.
    resolution: Resolution
    start: float  # In frames.
    end: float

    def at(self, resolution: Resolution) -> "Excerpt":
        """Interpolated onto other bands and frames. Outside its own bands there is only background."""
        if resolution == self.resolution:
            return self
        old, new, scale = self.resolution.edges, resolution.edges[1:-1], self.resolution.hop / resolution.hop
        rows = np.interp(new, old, np.arange(len(old)) - 1.0)
        columns = np.arange(max(round(self.levels.shape[1] * scale), 1)) / scale
        across = (1 - np.abs(rows[:, None] - np.arange(len(self.levels)))).clip(0).astype(np.float32)
        bands, (shares, frames) = np.pad(across @ self.levels, [(0, 0), (0, 1)]), np.modf(columns)
        early, late = (bands.take(frames.astype(int) + step, axis=1) for step in (0, 1))
        levels = (early + shares.astype(np.float32) * (late - early)).astype(self.levels.dtype)
        return replace(
            self, levels=levels, resolution=resolution, start=self.start * scale, end=self.end * scale
        )


def with_context(view: Foreground, levels: np.ndarray, start: float, end: float) -> Excerpt:
    """A span of some levels, with the frames around it."""
    first, stop = max(int(start) - CONTEXT * view.call - 2, 0), int(end) + CONTEXT * view.call + 3
    return Excerpt(levels[:, first:stop], view.resolution, float(start - first), float(end - first))


@dataclass(frozen=True, eq=False)
class Example:
    """A call that a finder learnt from, or a counter-example.

    Attributes
    ----------
    name : str
        What a hit's ``example`` repeats.
    label : object
        As it was given.
    sound : Sound or None
        The call alone. A counter-example keeps none.
    duration : float
        In seconds.
    low, high : float or None
        The frequency limits in Hz, if it was marked with any.
    positive : bool
        False for a counter-example.
    event : Event or None
        Where it lies in a file, if it came from one.
    automatic : bool
        Whether the finder cut it from an unmarked recording.
    """

    name: str
    label: Any
    sound: Any
    duration: float
    rate: float
    low: float | None = None
    high: float | None = None
    positive: bool = True
    event: Event | None = None
    automatic: bool = False
    occupied: tuple[float, float] | None = field(default=None, repr=False)  # Its band, if it has no box.
    excerpts: tuple[Excerpt, ...] = field(default=(), repr=False)  # Itself, for each detector that it serves.
    unmarked: tuple[Excerpt, ...] = field(default=(), repr=False)  # Sounds passed over before it, unordered.
    scene_classes: Any = field(default=None, repr=False)  # What a classifier heard around it.

    @property
    def is_drawn(self) -> bool:
        """Whether someone chose it, as against a hit that they accepted or an automatic cut."""
        return self.event is None or self.event.score is None

    def excerpt_at(self, resolution: Resolution) -> Excerpt:
        def mismatch(excerpt: Excerpt) -> float:
            own = excerpt.resolution
            return float(np.abs(np.log([own.high / resolution.high, own.hop / resolution.hop])).sum()) + (
                own != resolution
            )

        return min(self.excerpts, key=mismatch).at(resolution)


def canonical(example: Example) -> tuple[float, bytes, str]:
    """An order of examples that owes nothing to the one in which they came."""
    place = f"{example.event.start:.6f}" if example.event else ""
    return round(example.duration, 7), digest(example.sound) if example.sound else b"", place
