"""Acoustic measurements of one marked sound, as Raven defines them where it does."""

from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.fft import rfft, rfftfreq
from scipy.signal.windows import hann
from scipy.special import entr, gammaincinv

from arcwise.errors import InputError
from arcwise.signals.sound import Sound
from arcwise.views.background import background
from arcwise.views.bands import within_band
from arcwise.views.fundamental import fundamental

WINDOW = 512  # Samples: Raven's default, with a Hann taper.
PITCHES = "pitch_start_hz", "pitch_end_hz", "pitch_min_hz", "pitch_max_hz", "pitch_median_hz"
COLUMNS = (
    *("duration_s", "peak_freq_hz", "freq_5_hz", "freq_95_hz", "bandwidth_90_hz"),
    *("agg_entropy_bits", "avg_entropy_bits", "level_dbfs", "snr_db", *PITCHES, "window_samples"),
)
_FEWEST_BINS = 8
_NOISE_FRAMES, _NOISE_QUANTILE = 4, 0.1
_SILENT = 1e-12  # Of the strongest frame's power.


def window_for(channels: np.ndarray, band: float) -> int:
    """Raven's, unless that leaves too few bins to a narrow band or a low sound, and the sound is long enough.

    The band's width is in cycles a sample.
    """
    energy, samples = np.square(np.abs(rfft(channels))).sum(axis=0).cumsum(), channels.shape[1]
    window, band = WINDOW, min(band, np.searchsorted(energy, 0.95 * energy[-1]) / samples or band)
    while band * window < _FEWEST_BINS and 2 * window <= samples:
        window *= 2
    return window


def measurements(
    around: Sound, first: int, stop: int, low: float | None, high: float | None, window: int | None = None
) -> dict[str, float]:
    """Of the samples from ``first`` to ``stop``, within a band. What cannot be measured is NaN."""
    rate, channels = around.rate, around.channels.astype(float)
    low, high = low or 0, min(high or rate, rate / 2)
    if low >= rate / 2:
        raise InputError(f"the band starts above {rate / 2:g} Hz, the most that its audio holds")
    channels -= channels.mean(axis=1, keepdims=True)
    own = within_band(channels, first, stop, low / rate, high / rate)
    size = window or window_for(own, (high - low) / rate)
    hertz, step = rfftfreq(size, 1 / rate), rate / size
    # A bin on the band's edge counts by the share of it that is inside.
    shares = (np.minimum(hertz + step / 2, high) - np.maximum(hertz - step / 2, low)).clip(0) / step
    shares[[0, -1]] *= 2, 2 - size % 2  # Those at 0 and at half the rate are half as wide.
    # Hann windows that overlap by three quarters, and run past both ends, weigh every sample the same.
    power = _power(np.pad(own, [(0, 0), (size, size)]), size, hop := size // 4) * shares
    found: dict[str, Any] = dict.fromkeys(COLUMNS, np.nan)
    found |= {"duration_s": (stop - first) / rate, "window_samples": size}
    if not power.any() or not np.ptp(around.channels[:, first:stop], axis=1).any():
        return found
    spectrum, hertz = power.sum(axis=0) * hop / (stop - first), hertz.clip(low, high)
    lower, upper = hertz[np.searchsorted(np.cumsum(spectrum) / spectrum.sum(), [0.05, 0.95])]
    peak, noise = hertz[power.max(axis=0).argmax()], _noise(channels, first, stop, size, shares)
    found |= {
        "peak_freq_hz": peak,
        "freq_5_hz": lower,
        "freq_95_hz": upper,
        "bandwidth_90_hz": upper - lower,
        "agg_entropy_bits": _entropy(spectrum),
        "avg_entropy_bits": _entropy(_filled(power, size, hop, stop - first)).mean(),
        "level_dbfs": 10 * np.log10(spectrum.sum()),
        "snr_db": 10 * np.log10(spectrum.sum() / noise - 1) if spectrum.sum() > noise > 0 else np.nan,
    }
    if len(track := fundamental(own[own.var(axis=1).argmax()], rate, low, high, upper + 2 * step)):
        found |= dict(zip(PITCHES, (track[0], track[-1], track.min(), track.max(), np.median(track))))
    return found


def _power(channels: np.ndarray, size: int, hop: int) -> np.ndarray:
    """``(frames, bins)``, whose bins add up to the mean square."""
    frames, taper = sliding_window_view(channels, size, axis=1)[:, ::hop], hann(size, sym=False)
    power = np.mean(np.abs(rfft(frames * taper)) ** 2, axis=0) / (size * np.square(taper).sum())
    power[:, 1 : (size + 1) // 2] *= 2
    return power


def _filled(power: np.ndarray, size: int, hop: int, count: int) -> np.ndarray:
    """The frames that hold sound and lie wholly in so many samples, or else the strongest."""
    starts, totals = hop * np.arange(len(power)) - size, power.sum(axis=1)
    is_filled = (starts >= 0) & (starts + size <= count) & (totals > _SILENT * totals.max())
    return power[is_filled] if is_filled.any() else power[[totals.argmax()]]


def _entropy(power: np.ndarray) -> np.ndarray:
    return entr(power / power.sum(axis=-1, keepdims=True)).sum(axis=-1) / np.log(2)


def _noise(channels: np.ndarray, first: int, stop: int, size: int, shares: np.ndarray) -> float:
    """The band's power at the quiet moments before and after, less the bias of that choice."""
    sides = [side for side in (channels[:, :first], channels[:, stop:]) if side.shape[1] >= size]
    frames = np.vstack([_power(side, size, size // 2) * shares for side in sides] or [np.empty((0, 1))])
    count = len(frames) // _NOISE_FRAMES
    if count < 2:
        return np.nan
    means = frames[: count * _NOISE_FRAMES].reshape(count, _NOISE_FRAMES, -1).mean(axis=1)
    dof = 0.96 * _NOISE_FRAMES * len(channels)  # Hann windows that overlap by half are nearly independent.
    rank = (int(_NOISE_QUANTILE * count) + 1) / (count + 1)
    return float(background(means, _NOISE_QUANTILE).sum() * dof / gammaincinv(dof, rank))
