"""Calls without their noise (spectral subtraction), and above one floor that hides the rest (masking)."""

from collections.abc import Sequence

import numpy as np

from arcwise.models.contrasting._design import Design

POWER = 0.3  # A level is power raised to this.
_DEEPEST = 10**-4.5  # Of a call's peak. A codec's own noise lies under this.
_OVER_NOISE, _STANDS_OUT, _CLEAR = 2.0, 4.0, 8.0  # Times the noise: a floor, a call's mean, and its peak.
_QUIETEST = 0.1  # A quantile of the individuals.


def peak_over(noise: np.ndarray, power: np.ndarray) -> float:
    """Of the call alone. A rumble may be stronger, but does not rise clear of its own mean."""
    clear = power / (1 + (_CLEAR * noise / power).clip(0, 1e4) ** 4)
    frame, band = np.unravel_index(clear.argmax(), power.shape)
    return max(power[frame, band] - noise[band], power[frame, band] / 2)


def levels_over(floor: np.ndarray, power: np.ndarray, noise: np.ndarray) -> np.ndarray:
    return np.maximum(power - noise, floor) ** POWER - floor**POWER


def floor_over(noise: np.ndarray) -> np.ndarray:
    return (_OVER_NOISE * noise).clip(_DEEPEST)


def common_floor(design: Design, noise: np.ndarray) -> np.ndarray:
    """Over the noisiest label's median individual, from each call's noise by band."""
    usual = _usual(design, noise)
    loud = [np.median(usual[design.labels == own], axis=0) for own in np.unique(design.labels)]
    return floor_over(np.max(loud, axis=0))


def noise_in_clips(design: Design, noise: np.ndarray, powers: Sequence[np.ndarray]) -> np.ndarray:
    """Of what seems noise in closely cut clips, the part that is unlikely to be the calls' own.

    That is what some individuals have more of than others, or none if no band stands out from it.
    """
    if np.median([(power.mean(axis=0) / own).max() for power, own in zip(powers, noise)]) < _STANDS_OUT:
        return np.zeros_like(noise)
    return (noise - np.quantile(_usual(design, noise), _QUIETEST, axis=0)).clip(0)


def noise_gap(design: Design, noise: np.ndarray, powers: Sequence[np.ndarray]) -> float:
    """The decibels between the labels' noise, in the quarter of the bands where they are furthest apart.

    Where a band holds the call, it is measured beside that, so that a difference of spectrum is none.
    """
    spectra = np.array([own.mean(axis=0) for own in powers])
    steady, whole = (design.by_label(np.log(own + _DEEPEST / 30)) for own in (noise, spectra))
    is_empty = (whole - steady).min(axis=0) < np.log(_OVER_NOISE)
    gap = np.quantile(np.ptp(np.where(is_empty, steady, steady - whole), axis=0), 0.75)
    return float(10 * gap / np.log(10))


def _usual(design: Design, noise: np.ndarray) -> np.ndarray:
    """Each cell's, as a mean of levels, which one loud moment hardly moves."""
    return design.means(noise**POWER) ** (1 / POWER)
