"""The pitch and the energy of a voice as slow series, whose delay embeddings show melody and stress."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from arcwise.errors import InputError
from arcwise.geometry._checks import number
from arcwise.signals.event import Event, FilePath
from arcwise.signals.items import as_item
from arcwise.signals.sound import Sound

_SAMPLES_A_PERIOD = 16  # At the highest pitch. More would cost time and add nothing.
_CLEAR, _VOICED = 0.1, 0.3  # The share of a frame's power that fails to repeat.
_QUIET = 1e-4  # A frame with less than this share of the loudest one's power has no pitch.
_FLOOR = 1e-6
_FRAMES_AT_ONCE = 512


@dataclass(frozen=True, eq=False)
class Contour:
    """A value for each frame of a sound.

    Attributes
    ----------
    times : array of shape (n_frames,)
        The middle of each frame, in seconds.
    values : array of shape (n_frames,)
        Pitch in Hz, with NaN where there is none; or energy in decibels below the peak.
    series : array
        The same without gaps, for `topology`. Pitch is in semitones from its median, runs from the first
        voiced frame to the last, and crosses each gap in a straight line. It is empty if no frame is voiced.
    """

    times: np.ndarray
    values: np.ndarray
    series: np.ndarray


def pitch(
    sound: Sound | Event | FilePath, *, low: float = 60, high: float = 500, hop: float = 0.01
) -> Contour:
    """Track the fundamental frequency by YIN (de Cheveigné and Kawahara, 2002).

    Parameters
    ----------
    sound : Sound, Event or path
    low, high : float, default=60 and 500
        The range to search, in Hz. The defaults suit adult speech.
    hop : float, default=0.01
        Seconds between frames.
    """
    clip = _sound(sound)
    high = number("high", high, above=0, maximum=clip.rate / 2)
    low = number("low", low, minimum=high / 100, maximum=high / 1.1)
    rate = _SAMPLES_A_PERIOD * high
    longest = math.ceil(rate / low) + 1
    times, starts = _grid(clip, hop, rate)
    samples = Sound(clip.samples - clip.samples.mean(dtype=float), clip.rate).resampled(rate).samples
    frames = sliding_window_view(np.pad(samples.astype(float), (longest, 3 * longest)), 3 * longest)
    batches = (frames[starts[at : at + _FRAMES_AT_ONCE]] for at in range(0, len(starts), _FRAMES_AT_ONCE))
    periods, power = np.concatenate([_periods(batch, longest) for batch in batches], axis=1)
    hertz = np.where(power > _QUIET * power.max(), rate / periods, np.nan)

    voiced = np.flatnonzero(~np.isnan(hertz))
    if len(voiced) == 0:
        return Contour(times, hertz, np.empty(0))
    semitones = 12 * np.log2(hertz[voiced] / np.median(hertz[voiced]))
    return Contour(times, hertz, np.interp(np.arange(voiced[0], voiced[-1] + 1), voiced, semitones))


def energy(sound: Sound | Event | FilePath, *, hop: float = 0.01) -> Contour:
    """The power in decibels below its peak, down to -60.

    Parameters
    ----------
    sound : Sound, Event or path
    hop : float, default=0.01
        Seconds between frames. Each frame tapers over four hops, so that a voice's pulses leave no ripple.
    """
    clip = _sound(sound)
    times, starts = _grid(clip, hop, clip.rate)
    reach = min(round(2 * hop * clip.rate), len(clip.samples))
    squares = np.pad((clip.samples - clip.samples.mean(dtype=float)) ** 2, reach + 1)
    taper = np.hanning(2 * reach + 3)
    power = np.array([squares[start : start + len(taper)] @ taper for start in starts])
    decibels = 10 * np.log10(np.maximum(power / (power.max() or 1), _FLOOR))
    return Contour(times, decibels, decibels)


def _sound(given: Sound | Event | FilePath) -> Sound:
    if not isinstance(item := as_item(given), Sound):
        raise InputError(f"sound must be a Sound, an Event or a path, not a {type(item).__name__}")
    return item


def _grid(sound: Sound, hop: float, rate: float) -> tuple[np.ndarray, np.ndarray]:
    """The times of the frames, and their places among samples at ``rate``."""
    hop = number("hop", hop, minimum=1 / sound.rate)
    times = hop * np.arange(int((len(sound.samples) - 1) / sound.rate / hop) + 1)
    return times, (times * rate).round().astype(np.intp)


def _periods(frames: np.ndarray, longest: int) -> tuple[np.ndarray, np.ndarray]:
    """Each frame's period in samples, or NaN, and its power. Its first two thirds are slid along the rest."""
    span, size = 2 * longest, 1 << (3 * longest).bit_length()
    spectra = np.fft.rfft(frames, size) * np.fft.rfft(frames[:, :span], size).conj()
    running = np.pad(np.cumsum(frames**2, axis=1), [(0, 0), (1, 0)])
    power = running[:, span:] - running[:, : longest + 1]
    change = np.maximum(power[:, :1] + power - 2 * np.fft.irfft(spectra)[:, : longest + 1], 0)
    so_far = np.cumsum(change, axis=1)
    misfit = np.divide(change * np.arange(longest + 1), so_far, out=np.ones_like(change), where=so_far > 0)

    # Every multiple of the period fits, so take the first dip that is nearly as deep as any.
    before, here, after = (misfit[:, _SAMPLES_A_PERIOD + k : longest + k] for k in (-1, 0, 1))
    dips = np.where((here <= before) & (here < after), here, np.inf)
    deepest = dips.min(axis=1, keepdims=True)
    lags = _SAMPLES_A_PERIOD + np.argmax(dips <= deepest + _CLEAR, axis=1)
    left, middle, right = (change[np.arange(len(lags)), lags + k] for k in (-1, 0, 1))
    bend = left - 2 * middle + right
    vertex = np.divide(left - right, 2 * bend, out=np.zeros_like(bend), where=bend > 0).clip(-1, 1)
    return np.where(deepest[:, 0] < _VOICED, lags + vertex, np.nan), power[:, 0]
