"""Small pictures and playable sound, quick enough to make thousands of for one page."""

import io
from typing import NamedTuple

import numpy as np
import soundfile
import soxr
from numpy.typing import NDArray
from PIL import Image, ImageColor
from scipy import fft
from scipy.ndimage import percentile_filter, uniform_filter1d

from arcwise.report.page import data_uri
from arcwise.report.palette import RAMP
from arcwise.signals.sound import Sound

Band = tuple[float, float]
Size = tuple[int, int]  # Pixels across, and up.

WIDTH, HEIGHT = 320, 160
_AUDIBLE = 300, 11_000  # Hz that small loudspeakers and older ears can both manage.
_SHORTEST_HEARD = 0.1  # Seconds.
_SILENT = -300  # Decibels.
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
    return data_uri("image/jpeg", _jpeg(levels, (WIDTH, HEIGHT)))


def spectrogram_uri(sound: Sound, band: Band | None = None) -> str:
    """A thumbnail of the whole of a sound, in which frequency rises evenly across the band."""
    decibels = _decibels(sound, band or occupied_band(sound), (WIDTH, HEIGHT))
    peak = decibels.max()
    floor = np.clip(np.median(decibels[::4]), peak - 60, peak - 20)
    return shaded((decibels - floor) / (peak - floor) if peak > _SILENT else np.zeros((1, 1)))


def scene(sound: Sound, band: Band, size: Size) -> bytes:
    """A JPEG of a stretch of a recording. The noise's tilt is taken out, so that faint calls show."""
    decibels = _decibels(sound, band, size)
    is_heard = decibels > _SILENT
    if not is_heard.any():
        return _jpeg(np.zeros((1, 1)), size)
    rows = is_heard.any(axis=0)
    sample = decibels[is_heard.any(axis=1)][::2, rows]
    steady = np.quantile(sample, 0.3, axis=0)
    # Only what is broad counts as tilt, so that a steady tone stays in sight, and an empty band stays blank.
    noise = np.maximum(
        percentile_filter(steady, 25, len(steady) // 3 | 1, mode="nearest"), np.median(steady) - 10
    )
    noise = np.maximum(uniform_filter1d(noise, len(noise) // 8 | 1, mode="nearest"), decibels.max() - 70)
    decibels[:, rows] -= noise
    # What comes and goes sets the contrast, so that hum and rumble do not make a call pale.
    levels = decibels / np.clip(np.quantile(sample - np.maximum(steady, noise), 0.9995) + 3, 26, 55)
    return _jpeg(levels.clip(0, 1) ** 1.5, size)  # The power keeps the noise's speckle pale.


def speed_for(band: Band) -> float:
    """How many times its own speed a sound must play at for a band to be heard: a power of two."""
    (low, high), speed = band, 1.0
    while 0 < (low + high) / 2 * speed < _AUDIBLE[0]:
        speed *= 2
    while (low + high) / 2 * speed > _AUDIBLE[1] or high * speed > 2 * _AUDIBLE[1]:
        speed /= 2
    return speed


def audio(sound: Sound, band: Band | None = None, *, filtered: bool = False) -> Audio:
    """A sound at a steady loudness, slowed or sped by octaves if its band could not otherwise be heard."""
    band = band or occupied_band(sound)
    return Audio(data_uri("audio/mpeg", playable(sound, band, "MP3", filtered=filtered)), speed_for(band))


def playable(sound: Sound, band: Band, format: str, *, filtered: bool = False) -> bytes:
    """The same as a file. If ``filtered``, all outside the band is faded, so wind cannot drown a call."""
    speed = speed_for(band)
    rate = next((rate for rate in (16_000, 24_000, 32_000) if rate >= 2 * band[1] * speed), 48_000)
    samples = soxr.resample(sound.samples - sound.samples.mean(), sound.rate * speed, rate)
    samples = np.pad(samples, (0, max(0, round(_SHORTEST_HEARD * rate) - len(samples))))
    if filtered:
        size = fft.next_fast_len(len(samples), real=True)
        edges = speed * np.array([band[0] / 2, band[0], band[1], 1.5 * band[1]])
        gains = np.interp(fft.rfftfreq(size, 1 / rate), edges, [0, 1, 1, 0]).astype(np.float32)
        samples = fft.irfft(fft.rfft(samples, size) * gains, size)[: len(samples)]
    samples *= 0.7 / (np.abs(samples).max() or 1)
    quality = 0.7 if format == "MP3" else None
    soundfile.write(file := io.BytesIO(), samples, rate, format=format, compression_level=quality)
    return file.getvalue()


def _decibels(sound: Sound, band: Band, size: Size) -> np.ndarray:
    """``(width, frequencies)``, evenly across the band. What the sound's rate cannot hold is silent."""
    (low, high), (width, height) = band, size
    if sound.rate > 4 * high and len(sound.samples) > width * sound.rate / high:
        sound = sound.resampled(2.5 * high)
    centred = sound.channels - sound.channels.mean(axis=1, keepdims=True)
    channels = np.where(sound.channels.any(axis=0), centred, 0)  # Digital silence stays silent.
    count = channels.shape[1]
    # This length blurs time and frequency by about the same number of pixels.
    length = max(16, min(round(1.5 * np.sqrt(count * sound.rate / (high - low) * height / width)), 1 << 14))
    run = -(-2 * count // (length * width))  # Frames to a column: enough that no click falls between them.
    centres = ((np.arange(width * run) + 0.5) * count / (width * run)).astype(int)
    points = fft.next_fast_len(length * (2 if run < 4 else 1), real=True)
    bins = np.linspace(low, high, 2 * height + 1)[1::2] * points / sound.rate
    first, last = int(min(bins[0], points // 2)), int(bins[-1]) + 2
    power = np.float32(0)
    for samples in channels:
        frames = np.lib.stride_tricks.sliding_window_view(np.pad(samples, (length // 2, length)), length)
        spectra = fft.rfft(frames[centres] * np.hanning(length).astype(np.float32), points)[:, first:last]
        power = power + (spectra.real**2 + spectra.imag**2).reshape(width, run, -1).mean(axis=1)
    decibels = 10 * np.log10(power + np.float32(1e-36))
    places = np.minimum(bins - first, decibels.shape[1] - 1)
    below, above, share = (
        np.floor(places).astype(int),
        np.ceil(places).astype(int),
        (places % 1).astype(np.float32),
    )
    return np.where(
        bins <= points / 2, decibels[:, below] * (1 - share) + decibels[:, above] * share, 2 * _SILENT
    )


def _jpeg(levels: NDArray[np.floating], size: Size) -> bytes:
    grey = Image.fromarray((255 * levels.T[::-1].clip(0, 1)).astype(np.uint8))
    picture = grey.resize(size, Image.Resampling.BILINEAR)
    picture.putpalette(_SHADES.astype(np.uint8).tobytes())
    picture.convert("RGB").save(file := io.BytesIO(), "JPEG", quality=70)
    return file.getvalue()
