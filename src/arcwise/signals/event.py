"""A marked stretch of a recording."""

import math
from dataclasses import KW_ONLY, dataclass, field
from datetime import datetime
from numbers import Integral
from os import PathLike
from typing import Any, TypeAlias

from arcwise.errors import InputError

FilePath: TypeAlias = str | PathLike[str]
VERDICTS = ("POS", "NEG", "UNK")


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
        Counted from 1, as in Raven. None means all channels, mixed.
    verdict : {"POS", "NEG", "UNK"}, optional
        Whether a reviewer says that this is the label's sound, is not, or cannot tell.
    example : str, optional
        The name of the example that a hit matched.
    clock : datetime, optional
        The time of day at ``start``.
    origin : str, optional
        The table and line that the event was read from, for messages. Equality ignores it.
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

    def __post_init__(self) -> None:
        for name in ("start", "end", "low", "high", "score"):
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
        check_channel(self.channel)
        if self.verdict is not None and self.verdict not in VERDICTS:
            raise InputError(f"a verdict is POS, NEG or UNK, not {self.verdict!r}")

    @property
    def duration(self) -> float:
        """Seconds from start to end."""
        return self.end - self.start

    @property
    def name(self) -> str:
        """The file and span, as messages and results show them."""
        return span_name(self.path, self.start, self.end)


def span_name(path: FilePath, start: float, end: float) -> str:
    """Such as ``dawn.wav@12.25-12.91s``."""
    return f"{path}@{round(start, 6):.12g}-{round(end, 6):.12g}s"


def check_channel(channel: int | None) -> None:
    if channel is not None and not (isinstance(channel, Integral) and channel >= 1):
        raise InputError(f"channels are counted from 1, so there is no channel {channel!r}")
