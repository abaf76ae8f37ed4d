"""Which frequencies a label's calls occupy, and which are searched."""

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import uniform_filter1d

from arcwise.compute.sampling import evenly
from arcwise.models.finder._examples import Example
from arcwise.models.finder._marks import Mark
from arcwise.models.finder._settings import ABOVE, BAND_MARGIN, BELOW, CHANCE_RISE, STEADY
from arcwise.views.background import clip_background, quiet_level
from arcwise.views.resolution import USABLE, for_band_survey

_SURVEYED, _MOMENTS = 16, 12  # Marks, and times in each.

Band = tuple[float, float]


def choose_bands(calls: Sequence[Example], ceiling: float) -> tuple[Band, Band]:
    """The calls' limits, and the limits of the search, in Hz.

    Where most calls are boxed, both are the boxes' limits. Otherwise the search takes in plenty on each
    side, since the lack of sound there tells a call from a broader one.
    """
    ceiling = min(ceiling, *(call.rate / 2 for call in calls))
    top, length = USABLE * ceiling, float(np.median([call.duration for call in calls]))
    boxes = np.array([box for call in calls if (box := box_of(call))])
    is_boxed = 2 * len(boxes) > len(calls)
    limits = boxes if is_boxed else np.array([call.occupied or box_of(call) for call in calls])
    low, high = float(np.quantile(limits[:, 0], 0.1)), float(np.quantile(limits[:, 1], 0.9))
    spare = max(BAND_MARGIN * (high - low), 4 / length)
    lowest, highest = (
        (low - spare, min(high + spare, top)) if is_boxed else (low / BELOW, min(ABOVE * high, top))
    )
    return (low, min(high, ceiling)), (
        float(np.clip(lowest, min(highest / 100, max(lowest, 2 / length)), 0.9 * highest)),
        highest,
    )


def box_of(call: Example) -> Band | None:
    """A box as tall as the whole spectrogram says nothing of the call."""
    low, high = call.low or 0, call.high or 0
    return (low, high) if low < high and (low or high < USABLE * call.rate / 2) else None


def occupied(marks: Sequence[Mark]) -> Band:
    """Where the marks rise furthest above the sound beside them."""
    length = float(np.median([mark.example.duration for mark in marks]))
    resolution = for_band_survey(USABLE * min(mark.example.rate for mark in marks) / 2, length)
    rises = []
    for mark in evenly(marks, _SURVEYED):
        assert mark.scene is not None
        rate, side = mark.scene.rate, 2 * mark.example.duration
        transform, first = resolution.at(rate), round(max(mark.start - side, 0) * rate)
        power = transform.of_clip(mark.scene.samples[first : round((mark.end + side) * rate)])
        start, end = ((np.array([mark.start, mark.end]) * rate - first) / transform.hop).astype(int)
        call = power[np.linspace(start, end, _MOMENTS).round().astype(int).clip(max=len(power) - 1)]
        backgrounds = quiet_level(power, resolution.dof), clip_background(power, resolution.dof)
        passing, steady = (np.log10(1 + call / (each + 1e-4 * call.max() + 1e-30)) for each in backgrounds)
        rises.append(uniform_filter1d(passing + STEADY * (steady - passing), 2, axis=0))
    # What the marks share at any one moment, less what chance would give a band.
    rise = (np.mean(rises, axis=0) - np.std(rises, axis=0) / len(rises) ** 0.5).max(axis=0)
    rise -= CHANCE_RISE / np.sqrt(resolution.dof)
    rise -= min(np.median(rise), 0.5)
    inside = np.flatnonzero(rise >= max(rise.max() - 0.6 * abs(rise.max()), rise.max() - 2.5))
    low, high = resolution.edges[[inside[0], inside[-1] + 2]]
    return float(f"{low:.3g}"), float(f"{high:.3g}")
