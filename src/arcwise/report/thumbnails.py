"""A thumbnail of an item of any kind, with its axes, and its sound if it has one."""

from typing import NamedTuple

import numpy as np
from matplotlib.ticker import MaxNLocator

from arcwise.report import media
from arcwise.report.page import data_uri
from arcwise.report.palette import BLUE, ORANGE
from arcwise.signals.clicks import Clicks
from arcwise.signals.item import Item
from arcwise.signals.series import Series
from arcwise.signals.sound import Sound
from arcwise.signals.stroke import Stroke
from arcwise.views.filters import resized

_FRAME = np.array([media.WIDTH, media.HEIGHT])
_MOST_POINTS, _MOST_CHANNELS = 500, 4
MOST_HEARD = 30  # Seconds.


class Axis(NamedTuple):
    """A unit, and each tick's text with its place along the picture, from 0 to 1."""

    unit: str
    ticks: list[tuple[str, float]]


class Thumbnail(NamedTuple):
    picture: str
    audio: media.Audio | None = None
    across: Axis | None = None
    up: Axis | None = None


def thumbnail(item: Item, band: media.Band | None = None) -> Thumbnail:
    if isinstance(item, Sound):
        low, high = band = band or media.occupied_band(item)
        opening = Sound(item.samples[: round(MOST_HEARD * item.rate)], item.rate)
        up = _axis(low / 1000, high / 1000, "kHz") if high >= 2000 else _axis(low, high, "Hz")
        return Thumbnail(
            media.spectrogram_uri(item, band), media.audio(opening, band), _time(0, item.duration), up
        )
    if isinstance(item, Stroke):
        return Thumbnail(_stroke(item.points))
    if isinstance(item, Series):
        return Thumbnail(_series(item.evened()), across=_axis(0, item.steps, "step"))
    if isinstance(item, Clicks):
        places, length = (0.1 + 0.8 * _unit(item.times)) * media.WIDTH, float(np.ptp(item.times))
        picture = _drawing("".join(f"M{x:.1f} {media.HEIGHT / 4}v{media.HEIGHT / 2}" for x in places))
        return Thumbnail(picture, across=_time(-length / 8, length * 9 / 8))
    frames, bins = item.frames.shape
    picture = media.shaded(np.sqrt(_unit(item.frames)))
    return Thumbnail(picture, None, _axis(0, frames, "frame"), _axis(0, bins, "bin"))


def _time(start: float, end: float) -> Axis:
    return _axis(start, end, "s") if end >= 0.5 else _axis(1000 * start, 1000 * end, "ms")


def _axis(first: float, last: float, unit: str) -> Axis:
    values = MaxNLocator(5, steps=[1, 2, 5, 10]).tick_values(first, last)
    places = ((value, (value - first) / (last - first)) for value in values)
    # The unit takes the far end.
    return Axis(
        unit,
        [
            (f"{value:g}", float(place))
            for value, place in places
            if 0 <= place < 1 - 0.06 * max(len(unit), 2)
        ],
    )


def _unit(values: np.ndarray) -> np.ndarray:
    return (values - values.min()) / (np.ptp(values) or 1)


def _stroke(points: np.ndarray) -> str:
    """The first two coordinates, to one scale, or the only one against time. A dot marks the start."""
    if points.shape[1] == 1:
        points = np.column_stack([np.linspace(0, 2, len(points)), _unit(points)])
    points = points[:: len(points) // _MOST_POINTS + 1, :2] * [1, -1]
    centred = points - (points.min(axis=0) + points.max(axis=0)) / 2
    placed = _FRAME / 2 + 0.8 * centred / ((np.ptp(points, axis=0) / _FRAME).max() or 1)
    dot = f'<circle cx="{placed[0, 0]:.1f}" cy="{placed[0, 1]:.1f}" r="5" fill="{ORANGE}"/>'
    return _drawing("M" + " ".join(f"{x:.1f},{y:.1f}" for x, y in placed), dot)


def _series(values: np.ndarray) -> str:
    """The first few channels, one under another and each to its own scale."""
    rows, lines = resized(values.T[:_MOST_CHANNELS], np.clip(len(values), 2, _MOST_POINTS)), []
    for at, row in enumerate(rows):
        heights = (at + 0.9 - 0.8 * _unit(row)) * media.HEIGHT / len(rows)
        lines.append(
            "M" + " ".join(map("{:.1f},{:.1f}".format, np.linspace(0, media.WIDTH, len(row)), heights))
        )
    return _drawing("".join(lines), width=1.5)


def _drawing(path: str, extra: str = "", width: float = 3) -> str:
    line = f'<path d="{path}" fill="none" stroke="{BLUE}" stroke-width="{width}" stroke-linejoin="round"/>'
    box = f"0 0 {media.WIDTH} {media.HEIGHT}"
    return data_uri(
        "image/svg+xml",
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="{box}">{line}{extra}</svg>'.encode(),
    )
