"""A marked stretch of a recording."""

import math
import re
from collections import deque
from collections.abc import Iterable, Mapping
from dataclasses import KW_ONLY, dataclass, field, fields
from datetime import datetime
from itertools import repeat
from typing import Any

import numpy as np

from arcwise.audio.source import channel_slice
from arcwise.errors import InputError, error_context
from arcwise.files import FilePath

VERDICTS = ("POS", "NEG", "UNK")
_PLACE_IN_TABLE = re.compile(r", (line|tier .*, interval) \d+$")
_NUMBERS = "start", "end", "low", "high", "score"


@dataclass(frozen=True, slots=True)
class Event:
    """A labelled stretch of a recording: a row of an annotation table, a hit or an alarm.

    Parameters
    ----------
    path : str or path
        The recording, kept as given.
    start, end : float
        Seconds from the start of that file. They are equal for a point label.
    label : str, default ""
        What the sound is. Any other type is kept as it is.
    low, high : float, optional
        The frequency limits in Hz.
    score : float, optional
        How sure a model is.
    channel : int, optional
        Counted from 1, as in Raven. None means all channels.
    verdict : {"POS", "NEG", "UNK"}, optional
        Whether a reviewer says that this is the label's sound, is not, or cannot tell.
    example : str, optional
        The name of the example that a hit matched.
    clock : datetime, optional
        The time of day at ``start``.
    origin : str, optional
        The table and line that the event was read from, for messages. Equality ignores it.
    extra : mapping, optional
        That row's other cells, by heading, such as notes and a selection number. `write_table` keeps them.
        Equality ignores them.
    """

    path: FilePath
    start: float
    end: float
    label: Any = ""
    low: float | None = None
    high: float | None = None
    score: float | None = None
    channel: int | None = None
    _: KW_ONLY
    verdict: str | None = None
    example: str | None = None
    clock: datetime | None = None
    origin: str | None = field(default=None, compare=False, repr=False)
    extra: Mapping[str, str] | None = field(default=None, compare=False, repr=False)

    def __post_init__(self) -> None:
        for name in _NUMBERS:
            value = getattr(self, name)
            if value is None and name not in ("start", "end"):
                continue
            try:
                finite = math.isfinite(value)
            except (TypeError, OverflowError):
                finite = False
            if not finite:
                raise InputError(f"an event's {name} must be a finite number, not {value!r}")
            if type(value) is not float:
                object.__setattr__(self, name, float(value))
        if self.start < 0:
            raise InputError(f"the event starts at {self.start:g} s, before its recording does")
        if self.end < self.start:
            raise InputError(f"the event ends at {self.end:g} s, before it starts at {self.start:g} s")
        if self.low is not None and self.low < 0:
            raise InputError(f"the low frequency, {self.low:g} Hz, is negative")
        if self.high is not None and self.high < (self.low or 0):
            raise InputError(f"the high frequency, {self.high:g} Hz, is below the low, {self.low or 0:g} Hz")
        channel_slice(self.channel)
        if self.verdict is not None and self.verdict not in VERDICTS:
            raise InputError(f"a verdict is POS, NEG or UNK, not {self.verdict!r}")

    @classmethod
    def from_columns(cls, **columns: Any) -> "list[Event]":
        """Many events at once, from a sequence or None for each field. NaN is a number left out."""
        count = len(columns["start"])
        numbers = {name: np.full(count, columns.get(name), float) for name in _NUMBERS}
        for name, values in numbers.items():
            is_unset = np.isnan(values) & (name not in ("start", "end"))
            columns[name] = (
                np.where(is_unset, np.array(None), values) if is_unset.any() else values
            ).tolist()
        # Filling the slots column by column is ten times as fast as checking each event apart.
        events = [object.__new__(cls) for _ in range(count)]
        for each in fields(cls):
            given = repeat(each.default) if columns.get(each.name) is None else columns[each.name]
            deque(map(getattr(cls, each.name).__set__, events, given), 0)
        start, end, low, high, score = numbers.values()
        is_sound = (start >= 0) & (end >= start) & ~(low < 0) & ~(high < np.fmax(low, 0))
        for row in np.flatnonzero(~is_sound | np.isinf([end, low, high, score]).any(axis=0)):
            with error_context(events[row].origin):
                events[row].__post_init__()
        return events

    @property
    def duration(self) -> float:
        """Seconds from start to end."""
        return self.end - self.start

    @property
    def name(self) -> str:
        """The file and span, as messages and results show them."""
        return span_name(self.path, self.start, self.end)


def tables_of(events: Iterable[Event | None]) -> set[str]:
    """The files that some events were read from."""
    return {_PLACE_IN_TABLE.sub("", event.origin) for event in events if event and event.origin}


def span_name(path: FilePath, start: float, end: float) -> str:
    """Such as ``dawn.wav@12.25-12.91s``."""
    return f"{path}@{round(start, 6):.12g}-{round(end, 6):.12g}s"
