"""Series brought to the examples' unit and length."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from arcwise.compute.jit import kernel
from arcwise.models.recognizer import _settings as settings
from arcwise.models.recognizer._settings import FARTHEST
from arcwise.signals.series import Series
from arcwise.views.filters import resize


class Joined(NamedTuple):
    """Series of any lengths, end to end."""

    steps: np.ndarray  # (channels, all their steps)
    starts: np.ndarray  # Of each, and then the end.

    @classmethod
    def of(cls, series: np.ndarray) -> "Joined":
        """From (series, channels, steps)."""
        return cls(np.concatenate(series, axis=1), np.arange(len(series) + 1) * series.shape[2])


class Prepared(NamedTuple):
    """Some series in the examples' unit."""

    native: Joined  # At the examples' step, and so each of its own length.
    values: np.ndarray  # (series, channels, steps), stretched to the examples' length,
    shapes: np.ndarray  # and then without their own level and scale.
    levels: np.ndarray  # What a shape leaves out: where it lies, how far it moves, and how long it lasts.


@dataclass(frozen=True, eq=False)
class Scale:
    """What is usual among some series: each channel's level and movement, their length, and their step."""

    centre: np.ndarray
    unit: np.ndarray
    steps: int
    step: float | None

    @classmethod
    def of(cls, sample: Sequence[Series]) -> "Scale":
        evened = [each.evened() for each in sample]
        means = np.array([each.mean(axis=0) for each in evened])
        unit = np.mean([(each - each[0]).std(axis=0) for each in evened], axis=0)
        unit = np.where(unit > 0, unit, (means - means[0]).std(axis=0))
        steps = np.clip(np.median(list(map(len, evened))), *settings.SERIES_STEPS)
        timed = list(filter(None, map(_step, sample)))
        step = float(np.median(timed)) if timed else None
        return cls(means.mean(axis=0), np.where(unit > 0, unit, 1), int(steps), step)

    def __call__(self, batch: Sequence[Series]) -> Prepared:
        evened, channels = [each.evened() for each in batch], len(self.unit)
        readings = ((np.concatenate(evened) - self.centre) / self.unit).clip(-FARTHEST, FARTHEST)
        lengths = np.array(list(map(len, evened)))
        paces = [step / self.step if self.step and (step := _step(each)) else 1 for each in batch]
        counts = (((lengths - 1) * paces).round() + 1).clip(max=settings.MOST_NATIVE_STEPS).astype(int)
        values, levels = np.empty((len(batch), channels, self.steps)), np.empty((len(batch), channels, 4))
        native = Joined(np.empty((channels, counts.sum()), np.float32), np.r_[0, counts.cumsum()])
        _stretch(np.ascontiguousarray(readings.T), np.r_[0, lengths.cumsum()], *native, values, levels)
        shapes = values - values.mean(axis=2, keepdims=True)
        shapes /= np.sqrt(np.vecdot(shapes, shapes) / self.steps)[..., None] + 1e-6
        levels = np.column_stack([levels.reshape(len(batch), -1), np.log(counts)])
        return Prepared(native, values.astype(np.float32), shapes.astype(np.float32), levels)


def _step(series: Series) -> float | None:
    last = series.steps - 1
    return float(series.times[last] - series.times[0]) / last if series.times is not None and last else None


@kernel
def _stretch(
    readings: np.ndarray,
    firsts: np.ndarray,
    native: np.ndarray,
    starts: np.ndarray,
    values: np.ndarray,
    levels: np.ndarray,
) -> None:
    for at in range(len(values)):
        for channel in range(len(readings)):
            own, level = readings[channel, firsts[at] : firsts[at + 1]], levels[at, channel]
            resize(own, native[channel, starts[at] : starts[at + 1]])
            resize(own, values[at, channel])
            level[0], level[1], level[2], level[3] = (
                own.mean(),
                own.min(),
                own.max(),
                np.log(own.std() + 1e-3),
            )
