"""Remarks on what moved in a sound's timing: a burst, impacts or pulsing."""

import numpy as np

from arcwise.models.monitor import _settings as settings
from arcwise.models.monitor._change import FeatureChange, Reason, bounds, in_hertz, rounded


def burst_reason(change: FeatureChange) -> Reason:
    rise, scores = change.of("fluctuation")
    first, last = _around(rise, int(scores.argmax()))
    band = bounds(change.features.wide_edges, first, last)
    if last - first > len(rise) / 2:
        return Reason(scores.max(), "knock or click")
    return Reason(scores.max(), f"brief sound at {in_hertz(*band)}", band)


def impacts_reasons(change: FeatureChange) -> tuple[Reason, Reason]:
    """Impacts that have come or grown, and those that have gone or weakened."""
    features, at = change.features, change.features.views["fluctuation"]
    offsets, scores = change.of("fluctuation")
    excess = change.normal[at] - features.noise_fluctuation
    # A sound that buries impacts lowers the fluctuation too, but not the peaks.
    peak_scores = change.of("peaks")[1]
    lost = np.where((excess > settings.IMPULSIVE) & (peak_scores < -1), np.maximum(-scores, -peak_scores), 0)
    lost = np.where(offsets < 0, lost, 0) if -scores.min() >= 1 else 0 * lost
    is_gone = (excess + offsets).max() < settings.GONE * excess.max()
    loss = Reason(lost.max(), "impacts gone" if is_gone else "impacts weaker")
    # Noise that buries a tone is no impact. Nor is a swell, which lacks an impact's fast harmonics.
    rates = len(features.modulation_rates)
    fast = np.median(change.of("modulation")[1].reshape(-1, rates)[:, rates // 2 :], axis=1)
    fast = fast[np.arange(len(scores)) * len(fast) // len(scores)]
    is_sharp = (excess + offsets > settings.IMPULSIVE) & (np.minimum(fast, scores) > 0)
    scores = is_sharp * (scores + fast) / 2**0.5
    first, last = _around(offsets, int(scores.argmax()))
    band = bounds(features.wide_edges, first, last)
    text = "impacts stronger" if excess[scores.argmax()] > settings.IMPULSIVE else "new impacts"
    if last - first < len(offsets):
        text += f" at {in_hertz(*band)}"
    return Reason(scores.max(), text, band), loss


def pulsing_reasons(change: FeatureChange) -> tuple[Reason, Reason]:
    """The rate at which the sound pulses more, and that at which it pulses less."""
    rates = change.features.modulation_rates
    offsets, scores = (each.reshape(-1, len(rates)) for each in change.of("modulation"))
    less = Reason(-scores.min(), f"less pulsing near {rounded(rates[scores.min(axis=0).argmin()], 2):g} Hz")
    # The fundamental is the first peak that stands out, though a harmonic may be higher.
    rises = offsets[group := scores.max(axis=1).argmax()]
    peak = int(np.argmax((rises >= rises.max() / 2) & (rises >= np.r_[rises[1:], -np.inf])))
    near = slice(max(peak - 1, 0), peak + 2)
    normal = change.normal[change.features.views["modulation"]].reshape(offsets.shape)[group]
    added = 10 ** (normal / 10) * np.maximum(10 ** (rises / 10) - 1, 1e-6)
    rate = np.average(rates[near], weights=added[near])
    return Reason(scores.max(), f"pulsing near {rounded(rate, 2):g} Hz"), less


def _around(values: np.ndarray, peak: int) -> tuple[int, int]:
    """The run about ``peak`` that stays above half of it, as a range."""
    low = np.flatnonzero(values < values[peak] / 2)
    return int(np.max(low[low < peak], initial=-1)) + 1, int(np.min(low[low > peak], initial=len(values)))
