"""The pitch of one marked sound, of any length and in any band, without YIN's errors of an octave."""

import numpy as np
from scipy.fft import irfft, rfft, rfftfreq
from scipy.signal.windows import hann

from arcwise.signals.sound import Sound
from arcwise.views.contours import pitch

_FRAMES, _LEAST_VOICED = 100, 0.2
_RANGE = 30  # The ratio of the highest pitch that is tried to the lowest.
_LEAP = 0.4  # Octaves.
_FEWEST_FRAMES = 3  # Of a run between leaps.
_HARMONIC = 0.1  # How near a ratio of pitches is to a whole number, as a share of it, if it may be an error.
_PURE = 0.9  # The share of a tone's energy that is at its pitch.


def fundamental(samples: np.ndarray, rate: float, low: float, high: float, upper: float) -> np.ndarray:
    """In Hz at each voiced moment, from the band alone. Nearly all the energy is under ``upper``."""
    hertz = rfftfreq(2 * len(samples), 1 / rate)
    inside = irfft(rfft(samples, 2 * len(samples)) * (low <= hertz) * (hertz <= high))[: len(samples)]
    highest = min(2 * upper, rate / 2)
    lowest = max(highest / _RANGE, 6 * rate / len(samples))
    if not len(rough := _track(inside, rate, lowest, highest, high)) or np.median(rough) > upper:
        return np.empty(0)
    # A frame is as long as the lowest pitch needs, so a narrower range follows a quick change better.
    closer = _track(inside, rate, max(lowest, min(np.median(rough), 2 * rough.min()) / 2.5), highest, high)
    return closer if len(closer) else rough


def _track(inside: np.ndarray, rate: float, lowest: float, highest: float, high: float) -> np.ndarray:
    """Pitches from ``lowest`` to ``highest`` are tried, and those over the band's top are left out."""
    if highest < 1.1 * lowest:
        return np.empty(0)
    found = pitch(Sound(inside, rate), low=lowest, high=highest, hop=max(len(inside) / _FRAMES, 1) / rate)
    voiced = np.flatnonzero(found.values <= high)
    if len(voiced) < max(_LEAST_VOICED * len(found.values), _FEWEST_FRAMES):
        return np.empty(0)
    runs = np.split(voiced, np.flatnonzero(np.abs(np.diff(np.log2(found.values[voiced]))) > _LEAP) + 1)
    longest = max(runs, key=len)

    def is_real(run: np.ndarray) -> bool:
        """A brief run at a multiple or a fraction of the pitch is an error, unless it is a pure tone."""
        if run is longest or len(run) >= len(voiced) / 4:
            return True
        own, usual = np.median(found.values[run]), np.median(found.values[longest])
        ratio, (first, last) = max(own / usual, usual / own), (found.times[run[[0, -1]]] * rate).astype(int)
        is_clear = abs(ratio / round(ratio) - 1) > _HARMONIC and len(run) >= len(voiced) / 10
        is_pure = _share_at(inside[first : last + 1], found.values[run] / rate) > _PURE
        return len(run) >= _FEWEST_FRAMES and (is_clear or is_pure)

    return found.values[np.concatenate(list(filter(is_real, runs)))]


def _share_at(samples: np.ndarray, pitches: np.ndarray) -> float:
    """Of their energy, that which is near some pitches, in cycles a sample."""
    power, cycles = np.abs(rfft(samples * hann(len(samples)))) ** 2, rfftfreq(len(samples))
    return power[(0.8 * pitches.min() < cycles) & (cycles < 1.25 * pitches.max())].sum() / (
        power.sum() + 1e-30
    )
