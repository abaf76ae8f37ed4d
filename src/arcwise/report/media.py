"""Small pictures and playable sound, quick enough to make thousands of for one page."""

import io
from typing import NamedTuple

import numpy as np
import soundfile
import soxr
from numpy.typing import NDArray
from PIL import Image, ImageColor
from scipy import fft

from arcwise.report.page import data_uri
from arcwise.report.palette import RAMP
from arcwise.signals.sound import Sound

Band = tuple[float, float]

WIDTH, HEIGHT = 320, 160
_AUDIBLE = 300, 11_000  # Hz that small loudspeakers and older ears can both manage.
_SHORTEST_HEARD = 0.1  # Seconds.
_ANCHORS = np.array([ImageColor.getrgb(colour) for colour in RAMP])
_SHADES = np.stack(
    [np.interp(np.linspace(0, len(RAMP) - 1, 256), range(len(RAMP)), one) for one in _ANCHORS.T], 1
)


class Audio(NamedTuple):
    """A sound for a page, and how many times its own speed it plays at."""

    uri: str
    speed: float


def occupied_band(sound: Sound) -> Band:
    """From 0 Hz to a little above nearly all of a sound's energy."""
    energy = np.cumsum(np.abs(fft.rfft(sound.samples - sound.samples.mean())) ** 2, dtype=float)
    top = (np.searchsorted(energy, 0.99 * energy[-1]) + 1) / len(energy)
    return 0, sound.rate / 2 * min(1, 1.5 * float(top))


def shaded(levels: NDArray[np.floating]) -> str:
    """A picture of (time, height) levels between 0 and 1."""
    grey = Image.fromarray((255 * levels.T[::-1].clip(0, 1)).astype(np.uint8))
    picture = grey.resize((WIDTH, HEIGHT), Image.Resampling.BILINEAR)
    picture.putpalette(_SHADES.astype(np.uint8).tobytes())
    picture.convert("RGB").save(file := io.BytesIO(), "JPEG", quality=70)
    return data_uri("image/jpeg", file.getvalue())


def spectrogram_uri(sound: Sound, band: Band | None = None) -> str:
    """A thumbnail of the whole of a sound, in which frequency rises evenly across the band."""
    low, high = band or occupied_band(sound)
    samples = sound.samples - sound.samples.mean()
    # This length blurs time and frequency by about the same number of pixels.
    length = max(16, round(1.5 * np.sqrt(len(samples) * sound.rate / (high - low) * HEIGHT / WIDTH)))
    frames = np.lib.stride_tricks.sliding_window_view(np.pad(samples, (length // 2, length)), length)
    columns = max(WIDTH, 2 * len(samples) // length)  # Enough that no click falls between frames.
    frames = frames[((np.arange(columns) + 0.5) * len(samples) / columns).astype(int)]
    size = fft.next_fast_len(2 * length, real=True)
    spectra = fft.rfft(frames * np.hanning(length).astype(np.float32), size)
    first, last = (round(hertz / sound.rate * size) for hertz in (low, high))
    decibels = 20 * np.log10(np.abs(spectra[:, min(first, size // 2) : last + 1]) + 1e-20)
    peak = decibels.max()
    floor = np.clip(np.median(decibels[::4]), peak - 60, peak - 20)
    return shaded((decibels - floor) / (peak - floor) if samples.any() else np.zeros((1, 1)))


def audio(sound: Sound, band: Band | None = None) -> Audio:
    """A sound at a steady loudness, slowed or sped by octaves if its band could not otherwise be heard."""
    low, high = band or occupied_band(sound)
    speed = 1.0
    while high * speed < _AUDIBLE[0]:
        speed *= 2
    while (low + high) / 2 * speed > _AUDIBLE[1] or high * speed > 2 * _AUDIBLE[1]:
        speed /= 2
    rate = next((rate for rate in (16_000, 24_000, 32_000) if rate >= 2 * high * speed), 48_000)
    samples = soxr.resample(sound.samples - sound.samples.mean(), sound.rate * speed, rate)
    samples = np.pad(samples, (0, max(0, round(_SHORTEST_HEARD * rate) - len(samples))))
    samples *= 0.7 / (np.abs(samples).max() or 1)
    soundfile.write(file := io.BytesIO(), samples, rate, format="MP3", compression_level=0.7)
    return Audio(data_uri("audio/mpeg", file.getvalue()), speed)
