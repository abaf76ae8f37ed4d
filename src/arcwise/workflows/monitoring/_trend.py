"""Scores and alarms over any length of time."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

import numpy as np

from arcwise.display import PlottedResult, TableResult
from arcwise.files import FilePath
from arcwise.io.output import write_rows
from arcwise.io.tables import write_table
from arcwise.models.monitor import Score
from arcwise.progress import counted, duration_in_words
from arcwise.signals.event import Event


class Logged(NamedTuple):
    """An alarm. In a log, its event is the part of its own sound file that holds the change."""

    number: int
    event: Event
    sensor: str
    seconds: float  # That it lasted, which may be more than was kept of it.
    state: str = "ended"  # Or "raised", or "dismissed".


@dataclass(frozen=True, repr=False)
class Trend(TableResult, PlottedResult):
    """What a monitor has heard, in time order.

    Attributes
    ----------
    scores : list of Score
        One for each minute of each sensor.
    alarms : list of Logged
        Each has its ``number``, ``event``, ``sensor``, ``seconds`` and ``state``.
    """

    scores: list[Score] = field(repr=False)
    alarms: list[Logged] = field(repr=False)

    @property
    def seconds(self) -> float:
        """How much sound has been watched, by the sensor that has most."""
        totals: defaultdict[str, float] = defaultdict(float)
        for score in self.scores:
            totals[score.sensor] += score.seconds
        return max(totals.values(), default=0)

    def columns(self) -> dict[str, list[Any]]:
        """The scores, as `to_frame` shows them. ``band_hz`` is the band that has moved most."""
        scores = self.scores
        moved = [(own, np.abs(own.spectrum).argmax()) for own in scores]
        return {
            "clock": [own.clock for own in scores],
            "path": [str(own.path) for own in scores],
            "start_s": [round(own.start, 3) for own in scores],
            "sensor": [own.sensor for own in scores],
            "seconds": [round(own.seconds, 1) for own in scores],
            "surprise": [round(own.surprise, 3) for own in scores],
            "peak_surprise": [round(own.peak, 3) for own in scores],
            "level_db": [_measured(own, own.level) for own in scores],
            "band_hz": [_measured(own, own.frequencies[at]) for own, at in moved],
            "band_db": [_measured(own, own.spectrum[at]) for own, at in moved],
        }

    def write_scores(self, output: FilePath) -> None:
        """As CSV."""
        columns = self.columns()
        columns["clock"] = [
            clock and datetime.isoformat(clock, timespec="seconds") for clock in columns["clock"]
        ]
        write_rows(output, [list(columns), *zip(*columns.values())], writer="scores")

    def write_alarms(self, output: FilePath) -> None:
        """As a table with an empty column of verdicts, so that adding it to a monitor dismisses nothing."""
        extra: dict[str, list[Any]] = {
            "number": [alarm.number for alarm in self.alarms],
            "lasted_s": [round(alarm.seconds, 1) for alarm in self.alarms],
            "state": [alarm.state for alarm in self.alarms],
        }
        if any(alarm.sensor for alarm in self.alarms):
            extra["sensor"] = [alarm.sensor for alarm in self.alarms]
        events = [alarm.event for alarm in self.alarms]
        write_table(events, output, extra=extra, always=("score", "clock", "verdict"), writer="trend")

    def of_sensor(self, sensor: str) -> tuple[list[Score], list[Logged]]:
        """One sensor's scores that have a clock, and its alarms."""
        scores = [score for score in self.scores if score.clock and score.sensor == sensor]
        return scores, [alarm for alarm in self.alarms if alarm.sensor.casefold() == sensor.casefold()]

    def __str__(self) -> str:
        return f"{counted(len(self.alarms), 'alarm')} in {duration_in_words(self.seconds / 3600)} of sound."


def _measured(score: Score, value: Any) -> float | None:
    """None where the sensor was dead."""
    return None if np.isnan(score.level) else round(float(value), 2)
