"""A spectrogram as a curve on the simplex. What goes into a frame matters more than the distance."""

import numpy as np
from scipy.ndimage import gaussian_filter1d


def loud_span(power: np.ndarray, decibels: float = 35) -> slice:
    """The frames from the first to the last that come within this much of the loudest."""
    energy = power.sum(axis=1)
    loud = np.flatnonzero(energy >= energy.max() * 10 ** (-decibels / 10))
    return slice(loud[0], loud[-1] + 1)


def levels(power: np.ndarray, *, whitening: float = 0.5, blur: float = 1, floor: float = 1e-4) -> np.ndarray:
    """Compressed, partly whitened bands with a peak of 1: a frame's spectrum, with no further buckets."""
    power = gaussian_filter1d(power, blur, axis=1, mode="nearest") if blur else power
    power = power + floor * power.max()
    power = power / power.mean(axis=0) ** whitening
    return (power / power.max()) ** 0.25


def curve(power: np.ndarray) -> np.ndarray:
    """Frames of the spectrum and of its rises, falls, loudness and lateness, over ``loud_span(power)``."""
    level = levels(power[loud_span(power)])
    logs = gaussian_filter1d(np.log(level), 1, axis=0, mode="nearest")
    slope = (np.gradient(logs, axis=0) if len(logs) > 1 else 0 * logs).reshape(len(level), -1, 2).mean(axis=2)
    slope /= np.abs(slope).mean() + 1e-9
    motion = (np.c_[np.maximum(slope, 0), np.maximum(-slope, 0)] + 0.5) / level.shape[1]
    loud, late = level.sum(axis=1, keepdims=True), np.linspace(0, 1, len(level))
    spectrum, loud = level / loud, loud / loud.max()
    masses = np.c_[
        spectrum, 0.1 * motion, 0.03 * loud, 0.03 * (1.05 - loud), 0.01 * (late + 0.1), 0.01 * (1.1 - late)
    ]
    return masses / masses.sum(axis=1, keepdims=True)
