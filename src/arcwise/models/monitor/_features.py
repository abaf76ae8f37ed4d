"""What is measured in each window of sound."""

from dataclasses import replace
from functools import cached_property, reduce
from itertools import accumulate

import numpy as np
from scipy import fft
from scipy.ndimage import uniform_filter1d

from arcwise.compute.jit import kernel
from arcwise.models.monitor import _settings as settings
from arcwise.views.resolution import for_machines
from arcwise.views.spectra import Spectrogram, fft_size, mel_edges

_SILENCE = 1e-30
_SPACED = slice(None, None, settings.SMOOTHING // 2)  # Smoothed bands that overlap by half.


def decibels(power: np.ndarray) -> np.ndarray:
    return 10 * np.log10(power)


def resized(windows: np.ndarray, size: int) -> np.ndarray:
    """Resample each window alone, so that faults can still be read from the samples as they were recorded."""
    if windows.shape[-1] == size:
        return windows
    centred = windows - windows.mean(axis=-1, keepdims=True)
    return fft.idct(fft.dct(centred, norm="forward"), n=size, norm="forward")


class WindowFeatures:
    """Turns windows of ``size`` samples into rows of features in dB. A row depends on its own window alone.

    The bands reach up to ``high`` Hz. ``views`` names the columns:

    level
        The power.
    spectrum
        In each narrow band, the power of the strongest of a few lines.
    peaks
        In each wide band, the power of the loudest frame. These frames last about 4 ms.
    fluctuation
        In each wide band, the variance of the envelope over its squared mean, which impacts raise.
    modulation
        The spectrum of the envelope in a few wider bands: how deeply each pulses, at each rate.
    bands
        The spectrum's mean over each few neighbouring bands, which is steadier.
    """

    def __init__(self, rate: float, size: int, high: float) -> None:
        self.rate, self.size, self.high, self.seconds = rate, size, high, size / rate
        # Both hops divide the stride, so that many windows, end to end, are transformed in one call.
        hop = max(size // settings.ENVELOPE_FRAMES, 4)
        is_long = 2 * size >= (settings.SPECTRUM_FRAMES + 1) * settings.SHORTEST_SPECTRUM_FRAME
        cells = (settings.SPECTRUM_FRAMES + 1) // (1 if is_long else 2)
        long_hop = hop * -(-size // (cells * hop))
        self._stride, long = cells * long_hop, size - (cells - 2) * long_hop
        narrow = for_machines(high, settings.SPECTRUM_BANDS, long / rate, long_hop / rate)
        wide = for_machines(high, settings.ENVELOPE_BANDS, 2 * hop / rate, hop / rate)
        self.narrow_edges, self.wide_edges = narrow.edges, wide.edges
        lines = replace(narrow, bands=(narrow.bands + 1) * settings.LINES - 1).edges[settings.LINES // 2 :]
        self._narrow = Spectrogram.from_edges(
            lines[: narrow.bands * settings.LINES + 2], rate, long, long_hop
        )
        self._wide = wide.at(rate)
        self.centres = self.narrow_edges[1:-1]
        self.shortest = long  # Samples that can be measured.

        frames = min(size // hop - 1, settings.ENVELOPE_FRAMES)
        count = min(settings.MODULATION_RATES, fft_size(frames) // 4)
        rates = mel_edges(0, rate / hop / 2, count, corner=settings.MODULATION_CORNER / self.seconds)
        self.modulation_rates = rates[1:-1]
        self._modulation = Spectrogram.from_edges(rates, rate / hop, frames, frames)
        self._groups = min(settings.MODULATION_BANDS, wide.bands)

        widths = {"level": 1, "spectrum": narrow.bands, "peaks": wide.bands, "fluctuation": wide.bands}
        widths |= {"modulation": self._groups * count, "bands": len(self.centres[_SPACED])}
        ends = accumulate(widths.values())
        self.views = {name: slice(end - n, end) for (name, n), end in zip(widths.items(), ends)}

    def __call__(self, windows: np.ndarray) -> np.ndarray:
        """Of ``(windows, channels, samples)``. The power of the live channels is averaged.

        Windows of under ``size`` samples are measured on the frames that they have.
        """
        count, _, length = windows.shape
        laid, power = self._end_to_end(windows)
        narrow, wide = (
            each(laid)[: count * self._stride // each.hop].reshape(count, self._stride // each.hop, -1)
            for each in (self._narrow, self._wide)
        )
        spectrum = narrow[:, : (length - self._narrow.window) // self._narrow.hop + 1].mean(axis=1)
        spectrum = reduce(np.maximum, (spectrum[:, line :: settings.LINES] for line in range(settings.LINES)))
        peaks, fluctuation = np.empty((2, count, wide.shape[2]), np.float32)
        envelopes = np.zeros((count, self._groups, self._modulation.window), np.float32)
        envelope_statistics(wide, length // self._wide.hop - 1, peaks, fluctuation, envelopes)
        modulation = self._modulation(envelopes.ravel()).reshape(count, -1)
        floor, least = settings.DYNAMIC_RANGE, settings.LEAST_FLUCTUATION
        powers = power, (spectrum + floor) * power, peaks * power
        rows = decibels(np.hstack([*powers, fluctuation + least, modulation + least])).astype(np.float32)
        bands = uniform_filter1d(rows[:, self.views["spectrum"]], settings.SMOOTHING)
        return np.hstack([rows, bands[:, _SPACED]])

    @cached_property
    def noise_fluctuation(self) -> np.ndarray:
        """Each wide band's fluctuation in white noise, which has no impacts."""
        noise = np.random.default_rng(0).standard_normal((settings.LONGEST_SPAN, 1, self.size), np.float32)
        return self(noise)[:, self.views["fluctuation"]].mean(axis=0)

    def _end_to_end(self, windows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """``(channels, samples)`` of the windows, each rid of its offset and gain, and each one's power."""
        count, channels, length = windows.shape
        laid = np.zeros((channels, count * self._stride + self._narrow.window), np.float32)
        rows = laid[:, : count * self._stride].reshape(channels, count, -1)[..., :length].swapaxes(0, 1)
        np.subtract(windows, windows.mean(axis=2, keepdims=True), out=rows)
        each = np.vecdot(rows, rows).astype(np.float64) / length
        power = np.maximum(each.mean(axis=1, keepdims=True), _SILENCE)
        rows *= (power[..., None] ** -0.5).astype(np.float32)
        live = np.sum(each >= settings.DEAD_CHANNEL * each.max(axis=1, keepdims=True), axis=1, keepdims=True)
        return laid, power * channels / live


@kernel
def envelope_statistics(
    power: np.ndarray, frames: int, peaks: np.ndarray, fluctuation: np.ndarray, envelopes: np.ndarray
) -> None:
    """From the first ``frames`` of ``(windows, frames, bands)`` power, fill the other three.

    A band's envelope is its amplitude over the mean, less 1. Neighbouring bands' are averaged in groups.
    """
    bands, (_, groups, length) = power.shape[2], envelopes.shape
    amplitude = np.empty((frames, bands), np.float32)
    for window in range(len(power)):
        flat, roots = power[window].ravel(), amplitude.ravel()
        for at in range(len(roots)):
            roots[at] = np.sqrt(flat[at] + np.float32(settings.DYNAMIC_RANGE))
        for band in range(bands):
            total, squares, peak = 0.0, 0.0, np.float32(0)
            for frame in range(frames):
                value = amplitude[frame, band]
                total, squares, peak = total + value, squares + value * value, max(peak, value)
            peaks[window, band], fluctuation[window, band] = peak * peak, squares * frames / total**2 - 1
            envelope, share = envelopes[window, band * groups // bands], np.float32(groups / bands)
            gain = np.float32(share * frames / total)
            for frame in range(min(frames, length)):
                envelope[frame] += gain * amplitude[frame, band] - share
