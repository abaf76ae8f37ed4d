"""A record of each minute, in which a drift shows long before it is an alarm."""

import time
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from typing import NamedTuple

import numpy as np

from arcwise.display import tagged
from arcwise.files import FilePath
from arcwise.models.monitor._features import WindowFeatures
from arcwise.models.monitor._scorer import ScoredWindow

_SECONDS = 60.0
_PROMPTLY = 3.0  # Seconds on the wall clock, after which a minute is told as far as it has got.


class Score(NamedTuple):
    """Up to a minute of one sensor's sound, beside normal sound.

    It has the mean ``surprise`` and its ``peak``, and the mean change in dB of the ``level`` and of the
    ``spectrum`` at each of some ``frequencies``. The changes are NaN if the sensor was dead.
    """

    start: float
    seconds: float
    surprise: float
    peak: float
    threshold: float
    level: float
    spectrum: np.ndarray
    frequencies: np.ndarray
    path: FilePath = ""
    clock: datetime | None = None
    sensor: str = ""

    def __repr__(self) -> str:
        return tagged(
            self, f"a surprise of {self.surprise:.2f} in the {self.seconds:.0f} s from {self.start:.0f} s"
        )


def scored(
    steps: Iterable[ScoredWindow], features: WindowFeatures, threshold: float, tell: Callable[[Score], None]
) -> Iterator[ScoredWindow]:
    """Pass on the steps, and tell each minute's score. One that is told again replaces the earlier."""
    minute: list[ScoredWindow] = []
    told = time.monotonic()
    try:
        for step in steps:
            if minute and step.start - minute[0].start >= _SECONDS:
                tell(_score(minute, features, threshold))
                minute, told = [], time.monotonic()
            minute.append(step)
            if time.monotonic() - told >= _PROMPTLY:
                tell(_score(minute, features, threshold))
                told = time.monotonic()
            yield step
    finally:
        if minute:
            tell(_score(minute, features, threshold))


def _score(steps: list[ScoredWindow], features: WindowFeatures, threshold: float) -> Score:
    alive = [step.residual for step in steps if not step.is_dead]
    change = np.mean(alive, axis=0) if alive else np.full(len(steps[0].residual), np.nan)
    surprises = [step.lasting or step.alone for step in steps]
    return Score(
        start=steps[0].start,
        seconds=steps[-1].end - steps[0].start,
        surprise=sum(surprises) / len(steps),
        peak=max(surprises),
        threshold=threshold,
        level=float(change[features.views["level"]][0]),
        spectrum=change[features.views["spectrum"]].astype(np.float16),
        frequencies=features.centres,
    )
