"""How items of one kind become curves that can be compared, chosen once for a whole set of them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypedDict

import numpy as np

from arcwise.compute.checks import number
from arcwise.errors import InputError
from arcwise.geometry.warp import Options
from arcwise.signals.clicks import Clicks
from arcwise.signals.curve import Curve
from arcwise.signals.item import Item, kind_of
from arcwise.signals.series import Series
from arcwise.signals.sound import Sound
from arcwise.signals.stroke import Stroke
from arcwise.views.analysis import Analysis
from arcwise.views.curves import curve, levels, steadied
from arcwise.views.directions import COMPASS, STEPS, directions

MAX_PITCH_RANGE = 48
MAX_RATE = 1e7  # Of a rate that is asked for; sounds keep their own at any rate.


class Settings(TypedDict, total=False):
    """The options of `arcwise.distance`."""

    rate: float | None
    hop: float | None
    pitch_range: float | None
    rotation_range: float | None


@dataclass(frozen=True)
class Yardstick:
    """What a set of items is measured by.

    Attributes
    ----------
    kind : type
        Sound, Series, Stroke, Clicks or Curve.
    analysis : Analysis or None
        The rate, band and hop, for sounds.
    max_shift : int
        In bins: semitones for sounds, points of the compass for strokes.
    """

    kind: type
    analysis: Analysis | None = None
    max_shift: int = 0

    @classmethod
    def choose(
        cls,
        items: Sequence[Item],
        slowest: float | None = None,
        *,
        rate: float | None = None,
        hop: float | None = None,
        pitch_range: float | None = None,
        rotation_range: float | None = None,
    ) -> "Yardstick":
        """Suit items of one kind. If they are a sample, ``slowest`` is the lowest rate among all."""
        rate = None if rate is None else number("rate", rate, above=0, maximum=MAX_RATE)
        hop = None if hop is None else number("hop", hop, above=0)
        semitones = number("pitch_range", pitch_range or 0, minimum=0, maximum=MAX_PITCH_RANGE)
        degrees = number("rotation_range", rotation_range or 0, minimum=0, maximum=360)
        first, sounds = items[0], [item for item in items if isinstance(item, Sound)]
        for name, value in ("rate", rate), ("hop", hop), ("pitch_range", semitones):
            if value and not sounds:
                raise InputError(f"{name} is for sounds, not {kind_of(first)}")
        if degrees and not (isinstance(first, Stroke) and first.points.shape[1] == 2):
            raise InputError(f"rotation_range is for strokes in 2D, not {kind_of(first)}")
        if not sounds:
            return cls(type(first), None, math.ceil(min(degrees, 180) * COMPASS / 360))
        # Either would leave nothing to compare, and comes of giving kHz or milliseconds.
        slowest = slowest or min(sound.rate for sound in sounds)
        if rate and rate < slowest / 500:
            raise InputError(f"rate is in Hz, and {rate:g} is too low for sounds recorded at {slowest:g} Hz")
        if hop and hop > (longest := max(sound.duration for sound in sounds)):
            raise InputError(f"hop is in seconds, and {hop:g} is too long for sounds of {longest:.3g} s")
        analysis = Analysis.choose(sounds, rate=rate, hop=hop, slowest=slowest)
        return cls(Sound, _in_semitones(analysis) if semitones else analysis, math.ceil(semitones))

    @property
    def options(self) -> Options:
        """What `warp` is told. A free warp would hide the proportions of a stroke."""
        if self.kind is Series:
            return {"ground": "euclidean"}
        return {"max_shift": self.max_shift, "band": STEPS // 12 if self.kind is Stroke else None}

    @property
    def shift_step(self) -> float:
        """The semitones or degrees in a shift of one bin."""
        return 360 / COMPASS if self.kind is Stroke else 1.0

    @cached_property
    def n_bands(self) -> int:
        """The bands of a sound's spectrogram."""
        if self.analysis is None or not self.max_shift:
            return 32
        return round(12 * math.log2(self.analysis.high / self.analysis.low)) - 1

    def curve(self, item: Item) -> np.ndarray:
        """The item's frames. For clicks it is one frame, which holds the intervals."""
        if isinstance(item, Stroke):
            return directions(item.points)
        if isinstance(item, Clicks):
            return item.intervals[None]
        if isinstance(item, Series):
            return item.evened()
        if isinstance(item, Curve):
            return item.frames
        assert self.analysis is not None
        power = self.analysis.power(item, self.n_bands)
        if not self.max_shift:
            return curve(power)
        # Background noise does not move with the pitch. Sliding it over empty bins would count against every
        # shift, so the spectrum is closed into a ring, by a ramp too long for a call to slide across.
        level = levels(steadied(power), whitening=0.75)
        return np.c_[level, np.linspace(level[:, -1], level[:, 0], self.max_shift + 2, axis=1)[:, 1:-1]]

    def described(self) -> dict[str, Any]:
        """What was chosen, in plain values."""
        chosen = {"kind": self.kind.__name__.lower()}
        if (analysis := self.analysis) is None:
            return chosen
        return chosen | {"rate": analysis.rate, "band": [analysis.low, analysis.high], "hop": analysis.hop}

    def in_words(self, shift: float) -> str:
        """Such as "lowered by 3 semitones"."""
        if self.kind is Stroke:
            return f"turned {abs(shift):g}° {'anti' * (shift > 0)}clockwise" if shift else "not turned"
        amount = f"{abs(shift):g} semitone{'s' * (abs(shift) != 1)}"
        return f"{'raised' if shift > 0 else 'lowered'} by {amount}" if shift else "at its own pitch"

    def __str__(self) -> str:
        reach = f"{self.max_shift * self.shift_step:g}"
        if self.kind is Sound:
            return f"sounds at {self.analysis}" + f", pitch within {reach} semitones" * bool(self.max_shift)
        if self.kind is Stroke:
            return "strokes by direction" + f", rotation within {reach} degrees" * bool(self.max_shift)
        if self.kind is Series:
            return "series in their own units"
        return "clicks by rhythm and tempo" if self.kind is Clicks else "curves as they are"


def _in_semitones(analysis: Analysis) -> Analysis:
    """The same analysis on bands a semitone apart, down to where the window no longer tells pitches apart."""
    steps = math.floor(12 * math.log2(analysis.high / max(analysis.low, 3 / analysis.resolution().window)))
    return replace(analysis, low=analysis.high * 2 ** (-steps / 12), corner=analysis.high * 1e-9)
