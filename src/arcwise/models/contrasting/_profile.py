"""Calls of any kind as a few parts, each of which a difference may lie in."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.fft import dct, rfft

from arcwise.models.contrasting._registering import BENDS, Moves, moved, registered
from arcwise.signals.clicks import Clicks
from arcwise.signals.item import numbers_of
from arcwise.signals.series import Series
from arcwise.signals.stroke import Stroke
from arcwise.views.filters import resized
from arcwise.views.view import unit

_BEATS = 9
_STEPS, _BANDS = (16, 128), 8  # The fewest and most of a series' picture, and the bands of its spectrum.


class Profile(NamedTuple):
    """A row for each call in every array."""

    parts: dict[str, np.ndarray]
    simple: dict[str, np.ndarray]  # A part's commonest change, which a test of its own finds sooner.
    pictures: np.ndarray  # (calls, steps, rows), each over its own length.
    moves: Moves  # That bring each into line with the rest.
    durations: np.ndarray
    unit: str  # Of those.
    hertz: np.ndarray | None = None  # Of the rows, for sounds.
    power: float = 1.0  # To which their pictures raise their power.
    noise_gap: float = 0.0  # The decibels between the labels' backgrounds.
    least: Mapping[str, float] = {}  # The distance between labels, by part, that a recorder could make.
    leaks: Mapping[str, float] = {}  # And that which comes with each unit of distance in pitch.

    def points(self, names: Iterable[str]) -> np.ndarray:
        """Some parts side by side, each with a variance of 1."""
        centred = (self.parts[name] - self.parts[name].mean(axis=0) for name in names)
        return np.hstack([rows / (np.sqrt(np.square(rows).sum(axis=1).mean()) + 1e-9) for rows in centred])


def varies(part: np.ndarray) -> bool:
    """By more than rounding. Parts have no units."""
    return bool(np.ptp(part, axis=0).max() > 1e-5)


def principal_axes(centred: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The sum of squares along each axis that the rows span, from the greatest, and those axes as columns.

    By the smaller Gram matrix. That is quicker than the SVD, which also fails on some of deficient rank.
    """
    is_wide = len(centred) < centred.shape[1]
    squares, axes = np.linalg.eigh(centred @ centred.T if is_wide else centred.T @ centred)
    kept = np.flatnonzero(squares > 1e-12 * squares[-1] + 1e-18)[::-1]
    squares, axes = squares[kept], axes[:, kept]
    return squares, centred.T @ axes / np.sqrt(squares) if is_wide else axes


def of_clicks(trains: Sequence[Clicks]) -> Profile:
    """A picture is when each share of a train's clicks has passed, as a share of its length."""
    durations = np.array([np.ptp(each.times) for each in trains])
    beats = np.array([_beats(each.times - each.times[0]) for each in trains]) / durations[:, None]
    parts = {
        "duration": np.log(durations)[:, None],
        "timing": np.sqrt(np.diff(beats).clip(0)),
        "count": np.log([[len(each.times)] for each in trains]),
    }
    still = Moves(np.zeros((len(trains), BENDS)), np.zeros(len(trains)))
    return Profile(parts, {}, beats[:, :, None], still, durations, "s")


def _beats(times: np.ndarray) -> np.ndarray:
    return np.interp(np.linspace(0, len(times) - 1, _BEATS), np.arange(len(times)), times)


def of_readings(items: Sequence[Any]) -> Profile:
    """Series, strokes and curves. Where a stroke was drawn plays no part."""
    readings = [each.evened() if isinstance(each, Series) else numbers_of(each) for each in items]
    is_timed = all(getattr(each, "times", None) is not None for each in items)
    lengths = np.array(list(map(len, readings)), float)
    durations = np.array([np.ptp(each.times[: each.steps]) for each in items]) if is_timed else lengths
    levels = np.array([rows.mean(axis=0) for rows in readings])
    spreads = np.array([rows.std(axis=0) for rows in readings])
    # A series' channels may be in any units. A stroke's axes are in one.
    usual = spreads.mean(axis=0) if isinstance(items[0], Series) else np.full(levels.shape[1], spreads.mean())
    usual = np.where(usual > 0, usual, 1)
    steps = int(np.clip(np.median(lengths), *_STEPS))
    pictures = np.array([resized(rows.T, steps).T for rows in readings])
    shapes = unit(((pictures - levels[:, None]) / usual).reshape(len(items), -1)).reshape(pictures.shape)
    moves = registered(shapes, 0)
    parts = {
        "duration": np.log(durations.clip(1e-30))[:, None],
        "timing": moves.bends,
        "shape": dct(moved(shapes, moves), axis=1, norm="ortho")[:, : steps // 4].reshape(len(items), -1),
        "size": np.log(np.linalg.norm(spreads / usual, axis=1, keepdims=True) + 1e-6),
    }
    if isinstance(items[0], Stroke):
        return Profile(parts, {}, pictures - levels[:, None], moves, durations, "steps")
    parts |= {"level": levels / usual, "spectrum": np.array([_spectrum(rows / usual) for rows in readings])}
    return Profile(parts, {}, pictures, moves, durations, "" if is_timed else "steps")


def _spectrum(rows: np.ndarray) -> np.ndarray:
    """A root of its share of the variance, in bands of cycles a step."""
    power = np.square(np.abs(rfft((rows - rows.mean(axis=0)).T * np.hanning(len(rows))))).sum(axis=0)
    edges = np.r_[0, np.geomspace(1 / 64, 0.5, _BANDS)]
    passed = np.interp(edges, np.linspace(0, 0.5, len(power) + 1), np.r_[0, power.cumsum()])
    return unit(np.diff(passed).clip(0) ** 0.25)
