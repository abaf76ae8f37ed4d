"""Find clicks in a waveform, taking every time scale from the sound itself.

A click may be several pulses, each weaker than the last. So from any pulse, the next one that is about as
loud belongs to the next click. That gives the pace of the clicks, and pulses far closer than it are one.
"""

import numpy as np
from scipy.ndimage import uniform_filter1d
from scipy.signal import find_peaks

_OVER_NOISE_DB = 15.0  # Gaussian noise passes its median power by this much once in 2^32 tries.
_PROMINENCE_DB = 6.0
_AS_LOUD_DB = 2.0
_PACE_SHARE = 1 / 6  # Pulses within this share of the pace are one click.
_PULSES_FOR_PACE = 2000


def click_samples(samples: np.ndarray, within_db: float, reach: float | None) -> np.ndarray:
    """Each click's strongest sample. Peaks within ``reach`` samples of a stronger one join it."""
    power = np.square(_whitened(samples))
    width = _pulse_width(power)
    # Smoothing twice leaves no ripple at the pulse's own frequency. The padding lets an end be a peak.
    envelope = uniform_filter1d(uniform_filter1d(power, width), width)
    floor = max(np.median(envelope), envelope.max() * 1e-9, np.finfo(float).tiny)
    decibels = 10 * np.log10(np.pad(np.maximum(envelope / floor, 1), 1, constant_values=1))
    peaks, _ = find_peaks(
        decibels, _OVER_NOISE_DB, distance=width, prominence=_PROMINENCE_DB, wlen=200 * width
    )
    if not len(peaks):
        return peaks
    levels = decibels[peaks]
    if reach is None:
        reach = np.clip(_PACE_SHARE * _pace(peaks, levels), 4 * width, 500 * width)
    firsts, lasts = np.searchsorted(peaks, peaks - reach), np.searchsorted(peaks, peaks + reach, "right")
    leads = [first + levels[first:last].argmax() == i for i, (first, last) in enumerate(zip(firsts, lasts))]
    peaks, levels = peaks[leads], levels[leads]
    loud = np.sort(levels)[-3:][0]  # The third loudest, so that a knock on the microphone hides nothing.
    starts = np.maximum(peaks[levels >= loud - within_db] - 1 - width, 0)
    return np.unique([start + power[start : start + 2 * width + 1].argmax() for start in starts])


def _whitened(samples: np.ndarray) -> np.ndarray:
    """Take out rumble. Signs give the background's correlation, however loud the clicks are."""
    centred = samples.astype(np.float64) - np.median(samples)
    signs = np.sign(centred)
    correlation = np.sin(np.pi / 2 * (signs[1:] @ signs[:-1]) / len(signs))
    centred[1:] -= correlation * centred[:-1]
    return centred


def _pulse_width(power: np.ndarray) -> int:
    """The window, in samples, past which doubling gathers little more of the strongest pulse's energy."""
    sums, width = power[: len(power) // 2 * 2].reshape(-1, 2).sum(axis=1), 2
    best, best_merit = 4, 0.0
    while len(sums) >= 32:
        pairs, width = sums[:-1] + sums[1:], 2 * width
        merit = (pairs.max() - np.median(pairs[:: 1 + len(pairs) // 10_000])) / np.cbrt(width)
        if merit > best_merit:
            best, best_merit = width, merit
        sums = pairs[::2]
    return best


def _pace(peaks: np.ndarray, levels: np.ndarray) -> float:
    """A shortish wait, in samples, from a loud pulse to the next as loud; infinite if none follows."""
    loudest = np.sort(np.argsort(levels)[-_PULSES_FOR_PACE:])
    peaks, levels = peaks[loudest], levels[loudest]
    follows = np.triu(levels >= levels[:, None] - _AS_LOUD_DB, 1)
    followed = follows.any(axis=1)
    if not followed.any():
        return np.inf
    waits = (peaks[follows.argmax(axis=1)] - peaks)[followed]
    return float(np.quantile(waits, 1 / 3, weights=10 ** (levels[followed] / 20), method="inverted_cdf"))
