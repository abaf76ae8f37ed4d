"""A ground with its band and pitch shifts, and curves in the form that the kernels take."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import TypedDict, Unpack

import numpy as np
from numpy.typing import ArrayLike

from arcwise.compute.checks import choice, finite_array, number, numbered_curves, real_array, whole_number
from arcwise.compute.jit import kernel
from arcwise.errors import InputError
from arcwise.geometry.warp._costs import ARC, FRACTIONS, GAPS, LIMP, PLAIN, ROOT, SQUARES, STRIP

ROOTS, SHARES, RUNNING_SUMS, VALUES, DIRECTIONS = range(5)

# How frames are stored and scaled, so that a plain sum of terms and an ending give the ground.
_RECIPES = {
    "fisher_rao": (ROOTS, 1.0, SQUARES, ARC),
    "chi2": (SHARES, 0.5, FRACTIONS, PLAIN),
    "root_chi2": (SHARES, 0.5, FRACTIONS, ROOT),
    "hellinger": (ROOTS, 0.5, SQUARES, ROOT),
    "wasserstein": (RUNNING_SUMS, 1.0, GAPS, PLAIN),
    "euclidean": (VALUES, 1.0, SQUARES, ROOT),
    "sqeuclidean": (VALUES, 1.0, SQUARES, PLAIN),
    "cosine": (DIRECTIONS, math.sqrt(0.5), SQUARES, PLAIN),
}
GROUNDS = tuple(_RECIPES)
UNBOUNDED = "euclidean", "sqeuclidean"  # The grounds that take frames as they are.
NO_BAND = 1 << 30
TIE = 4  # Each shift sums its bins in another order, so shifts tie within this many units of rounding.
_LEAST_SHARE = 1e-18  # Spares chi-squared a test for 0/0. Its square is still a normal float32.
_LARGEST = 1e150  # Its square is still a float64.


class Options(TypedDict, total=False):
    """The options of `distance`."""

    ground: str
    band: int | None
    stiffness: float | None
    max_shift: int | None
    mode: str
    per_frame: bool


@dataclass(frozen=True, eq=False)
class Measure:
    """Checked options, for frames with a known number of bins."""

    ground: str
    n_bins: int
    band: int
    stiffness: float
    cyclic: bool
    margin: int  # Bins before each stored frame, into which a shift reaches.
    width: int  # Of a stored frame.
    shifts: np.ndarray  # One for each warp that is tried.
    windows: np.ndarray  # (warps, shifts tried in each cell, 3); see `sum_block`.
    term: int
    ending: int

    def embed(self, curves: Sequence[np.ndarray], names: Sequence[str], dtype: type) -> np.ndarray:
        """Check and normalise curves, and store them end to end."""
        form, scale = _RECIPES[self.ground][:2]
        frames: np.ndarray = np.empty((sum(map(len, curves)) + STRIP - 1, self.width), dtype)
        at = 0
        for curve, name in zip(curves, names):
            if curve.shape[1] != self.n_bins:
                raise InputError(f"{name} has {curve.shape[1]} bins, but should have {self.n_bins}")
            if not _embed(curve, form, scale, self.margin, self.cyclic, frames, at):
                _embed(_tamed(curve, name, form), form, scale, self.margin, self.cyclic, frames, at)
            at += len(curve)
        return frames


def as_curve(name: str, value: ArrayLike) -> np.ndarray:
    """A float64 array of shape (frames, bins). Its values are checked as it is embedded."""
    curve = real_array(name, value)
    if curve.ndim not in (1, 2) or curve.size == 0:
        raise InputError(f"{name} must be a curve of shape (frames, bins), not of shape {curve.shape}")
    curve = curve if curve.ndim == 2 else curve[:, None]
    # Any other layout, or a read-only array, would be compiled for afresh.
    return curve if curve.flags.carray else curve.copy()


def as_curves(name: str, curves: Iterable[ArrayLike]) -> dict[str, np.ndarray]:
    """Each curve, under the name that an error would give it."""
    return {place: as_curve(place, curve) for place, curve in numbered_curves(name, curves).items()}


def make_measure(n_bins: int, **options: Unpack[Options]) -> Measure:
    """Check the options. Calls on single pairs repeat the same few, so the result is remembered."""
    try:
        return _make_measure(n_bins, **options)
    except TypeError:  # An option that cannot be remembered is wrong, and the checks say which.
        return _make_measure.__wrapped__(n_bins, **options)


@lru_cache(maxsize=64, typed=True)
def _make_measure(
    n_bins: int,
    *,
    ground: str = "fisher_rao",
    band: int | None = None,
    stiffness: float | None = None,
    max_shift: int | None = 0,
    mode: str = "cyclic",
    per_frame: bool = False,
) -> Measure:
    form, _, term, ending = _RECIPES[choice("ground", ground, GROUNDS)]
    cyclic = choice("mode", mode, ("cyclic", "zero")) == "cyclic"
    band = NO_BAND if band is None else min(whole_number("band", band), NO_BAND)
    stiffness = LIMP if stiffness is None else number("stiffness", stiffness, minimum=0, maximum=1e30)
    if n_bins == 1 and form not in (VALUES, DIRECTIONS):
        raise InputError(
            f'frames of one bin are all alike under {ground}: use ground="euclidean" for a series'
        )
    if max_shift != 0 and form not in (ROOTS, SHARES):
        raise InputError(f"max_shift needs the ground fisher_rao, hellinger, chi2 or root_chi2, not {ground}")
    margin = n_bins // 2 if cyclic else n_bins - 1
    if max_shift is not None:
        margin = min(margin, whole_number("max_shift", max_shift))

    # A downward shift moves the first curve up instead, so that swapping the curves gives the same bits.
    shifts = np.array(sorted(range(-margin, margin + 1), key=lambda shift: (abs(shift), -shift)))
    stored = n_bins + (form == DIRECTIONS)
    bins = stored + abs(shifts) * (not cyclic)
    windows = np.column_stack([margin + shifts.clip(max=0), margin - shifts.clip(min=0), bins])
    if cyclic:
        shifts[2 * shifts == -n_bins] *= -1
    shifts, windows = (shifts[:1], windows[None]) if per_frame else (shifts, windows[:, None].copy())
    width = stored + margin * (1 if cyclic else 2)
    return Measure(ground, n_bins, band, stiffness, cyclic, margin, width, shifts, windows, term, ending)


def _tamed(curve: np.ndarray, name: str, form: int) -> np.ndarray:
    """Say what is wrong with a curve that the kernel refused, or rescale it if it was only huge or tiny."""
    finite_array(name, curve, ndim=2)
    peaks = np.abs(curve).max(axis=1, keepdims=True)
    if form == VALUES:
        raise InputError(f"{name} holds values as large as {peaks.max():.3g}, which cannot be squared")
    if form != DIRECTIONS and curve.min() < 0:
        raise InputError(
            f'{name} holds negative values: give power, not decibels, or use ground="euclidean" or "cosine"'
        )
    return curve / np.where(peaks > 0, peaks, 1.0)


@kernel
def _embed(
    curve: np.ndarray, form: int, scale: float, margin: int, cyclic: bool, frames: np.ndarray, at: int
) -> bool:
    """Write a curve from row ``at``, or return False if its values need a closer look."""
    bins, width = curve.shape[1], frames.shape[1]
    for i in range(len(curve)):
        size, lowest = 0.0, 0.0
        for k in range(bins):
            size += abs(curve[i, k])
            lowest = min(lowest, curve[i, k])
        if (
            not size < _LARGEST
            or (form != VALUES and 0 < size < 1 / _LARGEST)
            or (form < VALUES and lowest < 0)
        ):
            return False
        row, offset = np.uintp(at + i), np.uintp(margin)
        gain, even = (scale / size, 0.0) if size > 0 else (0.0, scale / bins)
        if form == ROOTS:
            for k in range(bins):
                frames[row, offset + np.uintp(k)] = math.sqrt(curve[i, k] * gain + even)
        elif form == SHARES:
            for k in range(bins):
                frames[row, offset + np.uintp(k)] = max(curve[i, k] * gain + even, _LEAST_SHARE)
        elif form == RUNNING_SUMS:
            running = 0.0
            for k in range(bins):
                running += curve[i, k] * gain + even
                frames[row, k] = running if k < bins - 1 else 1.0
        else:
            gain = 1.0
            if form == DIRECTIONS:
                square = 0.0
                for k in range(bins):
                    square += curve[i, k] * curve[i, k]
                # A frame of zeros points along an axis of its own, at right angles to every other frame.
                gain, frames[row, bins] = (scale / math.sqrt(square), 0.0) if size > 0 else (0.0, scale)
            for k in range(bins):
                frames[row, k] = curve[i, k] * gain
        for k in range(margin):
            if cyclic:
                frames[row, k] = frames[row, k + bins]
            else:
                frames[row, k] = frames[row, width - 1 - k] = _LEAST_SHARE if form == SHARES else 0.0
    for i in range(at + len(curve), at + len(curve) + STRIP - 1):
        for k in range(width):
            frames[i, k] = 0.0
    return True
