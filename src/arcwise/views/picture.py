"""The spectrogram that the views of a sound or a curve share."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from arcwise.signals.curve import Curve
from arcwise.signals.sound import Sound
from arcwise.views.analysis import Analysis
from arcwise.views.curves import loud_span
from arcwise.views.filters import pooled, regrouped

BANDS = 96
_MOST_FRAMES = 600  # Warping is quadratic, so a clip that is far longer than the rest gets longer frames.


@dataclass(frozen=True)
class Picture:
    """Power at two scales."""

    detail: np.ndarray  # (windows, 96), the whole clip, with a peak of 1.
    outline: np.ndarray  # (frames, 32), the call alone.

    @classmethod
    def of(cls, detail: np.ndarray, run: int) -> "Picture":
        outline = regrouped(pooled(detail, run), 32, skip=0.04) + np.float32(1e-20)
        outline = outline[loud_span(outline)]
        return cls(detail, pooled(outline, -(-len(outline) // _MOST_FRAMES)))


def of_sounds(analysis: Analysis, sounds: Sequence[Sound]) -> list[Picture]:
    return [Picture.of(analysis.detail(sound, BANDS), analysis.run) for sound in sounds]


def of_curves(run: int, curves: Sequence[Curve]) -> list[Picture]:
    scaled = (curve.frames / (curve.frames.max() or 1) + 1e-20 for curve in curves)
    return [Picture.of(regrouped(frames.astype(np.float32), BANDS), run) for frames in scaled]
