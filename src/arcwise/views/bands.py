"""A stretch of sound without what lies outside a band."""

import numpy as np
from scipy.fft import irfft, next_fast_len, rfft, rfftfreq
from scipy.signal.windows import tukey

from arcwise.signals.sound import Sound

_SKIRT, _SKIRT_CYCLES = 0.1, 4  # Of the filter: a share of its band, and the least, in cycles in the stretch.


def within_band(channels: np.ndarray, first: int, stop: int, low: float, high: float) -> np.ndarray:
    """The samples from ``first`` to ``stop``, filtered before the cut. The band is in cycles a sample.

    A loud sound outside the band would otherwise be cut into two clicks, which have every frequency.
    """
    if low == 0 and high == 0.5:
        return channels[:, first:stop]
    count = stop - first
    before, after = min(first, count), min(channels.shape[1] - stop, count)
    sides = [(0, 0), (count - before, count - after)]
    wider = np.pad(channels[:, first - before : stop + after], sides, "reflect", reflect_type="odd")
    cycles = rfftfreq(size := next_fast_len(3 * count, real=True))
    outside = np.maximum(low - cycles, cycles - high).clip(0)
    skirt = max(_SKIRT_CYCLES / count, _SKIRT * min(high - low, low or 1))
    spectra = rfft(wider * tukey(3 * count, 2 / 3), size) * np.exp(-((outside / skirt) ** 4))
    return irfft(spectra, size)[:, count : 2 * count]


def in_band(sound: Sound, low: float | None, high: float | None) -> Sound:
    """The whole of it, between limits in Hz."""
    band = (low or 0) / sound.rate, min((high or sound.rate) / sound.rate, 0.5)
    return Sound(within_band(sound.channels, 0, len(sound.samples), *band).T, sound.rate, name=sound.name)
