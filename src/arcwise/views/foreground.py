"""What stands out from a recording's running background, as frames that a search can warp."""

import os
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import maximum_filter1d

from arcwise.compute.jit import kernel
from arcwise.geometry.sweep import products, tiled
from arcwise.views.spectra import Spectrogram, mel_edges

BANDS = 32
SPAN = 10  # The background is judged over this many calls' lengths,
BLOCKS = 32  # cut into this many blocks,
STRIDE = 4  # afresh after every few of them.
QUANTILE = 0.4
MASKED = 1e-3  # Sound this far under a nearby peak counts for little: a fainter copy would lose it in noise.
FRAMES=16
CORNER=12
CENTRE=0.5
DELTA=0.35
PEDESTAL=0.0
WINDOW=2.5


@dataclass(frozen=True)
class Foreground:
    """The band, in Hz, and the typical and longest lengths, in seconds, of the calls to be seen.

    Everything is set in real units, so a recording is analysed at its own rate and never resampled.
    """

    low: float
    high: float
    length: float
    longest: float

    @property
    def hop(self) -> float:
        """Seconds between frames: 16 to a brief call, and up to 64 to a long one."""
        return float(np.clip(self.length / FRAMES, None, max(0.016, 32 / (self.high - self.low), self.length / 64)))

    @property
    def window(self) -> float:
        """Seconds: enough to resolve the band, if that leaves a call several windows long."""
        resolving = 128 / (self.high - self.low)
        return max(min(WINDOW * self.hop, max(0.04, resolving)), min(self.length / 4, resolving))

    @property
    def bands(self) -> int:
        """As many as the window can tell apart."""
        return int(np.clip((self.high - self.low) * self.window / 2, 8, BANDS))

    @property
    def span(self) -> float:
        """The seconds over which the background is judged."""
        return max(SPAN * self.length, 5 * self.longest)

    def step(self, rate: float) -> int:
        """Samples between frames."""
        spectrogram, run = _spectrogram(self, rate)
        return spectrogram.hop * run

    def grid(self, rate: float) -> int:
        """Stretches that start at multiples of this many samples agree wherever they overlap enough."""
        return self.step(rate) * self._block * STRIDE

    def levels(self, samples: np.ndarray, rate: float) -> np.ndarray:
        """``(bands, frames)`` log excess over the background. Frame ``k`` is centred on ``k * step``."""
        spectrogram, run = _spectrogram(self, rate)
        count = len(samples) // self.step(rate) + 1
        lead = (spectrogram.window + (run - 1) * spectrogram.hop) // 2
        # A power of two changes no rounding, and keeps any recording's power within float32.
        gain = np.float32(2.0 ** -np.clip(np.frexp(max(samples.max(), -samples.min()))[1], -120, 120))
        padded = np.empty((count * run - 1) * spectrogram.hop + spectrogram.window, np.float32)
        body = padded[lead : lead + len(samples)]
        np.multiply(samples[: len(body)], gain, out=body)
        body -= body[:4096].mean()
        padded[:lead], padded[lead + len(body) :] = body[0], body[-1]
        power = spectrogram(padded)
        if run > 1:
            power = power.reshape(count, run, -1).mean(axis=1)
        return _excess(power, self._block, round(self.length / self.hop))

    @property
    def _block(self) -> int:
        return max(1, round(self.span / BLOCKS / self.hop))


def background(power: np.ndarray, block: int, call: int) -> np.ndarray:
    """A low quantile of each band's block means: one row for each `STRIDE` blocks of ``(frames, bands)``."""
    count = max(len(power) // block, 1)
    means = np.einsum("ijk->ki", power[: count * block].reshape(count, -1, power.shape[1])) / min(block, len(power))
    width = min(BLOCKS, count)
    firsts = np.arange(-(-len(power) // (block * STRIDE))) * STRIDE + (STRIDE - width) // 2
    windows = sliding_window_view(means, width, axis=1)[:, firsts.clip(0, count - width)]
    # In a file hardly longer than a call, only the quietest blocks can be background.
    rank = int(QUANTILE * max(width - call / block, 0))
    return np.ascontiguousarray(np.sort(windows)[..., rank].T)


def with_changes(levels: np.ndarray) -> np.ndarray:
    """Levels, partly rid of their mean over the bands, above their rise and fall: a `tiled` scene."""
    bands, count = levels.shape
    scene = tiled(2 * bands, count)
    centred, changes = scene[:bands, :count], scene[bands:, :count]
    np.subtract(levels, np.float32(CENTRE) * levels.mean(axis=0), out=centred)
    pairs = centred[:, 1:] + centred[:, :-1]
    pairs *= np.float32(DELTA)
    np.subtract(pairs[:, 3:], pairs[:, :-3], out=changes[:, 2:-2])
    return scene


def on_sphere(scene: np.ndarray, whitening: np.ndarray, nothing: float, centre: np.ndarray) -> np.ndarray:
    """Whitened frames, scaled to unit length with one more coordinate, ``nothing``, which is then dropped.

    That coordinate gives silence a place: loud frames count by their direction, and faint ones hardly.
    """
    frames = products(whitening, scene)
    frames /= np.sqrt(np.einsum("ij,ij->j", frames, frames) + np.float32(nothing**2))
    frames -= centre[:, None]
    return frames


def patches(frames: np.ndarray, starts: np.ndarray, ends: np.ndarray, size: int) -> np.ndarray:
    """``(n, size, dimensions)``: stretches of ``(frames, dimensions)``, each resampled to one length."""
    result = np.zeros((len(starts), size, frames.shape[1]), np.float32)
    _resample(np.ascontiguousarray(frames, np.float32), starts.astype(float), ends.astype(float), result)
    return result


def _excess(power: np.ndarray, block: int, call: int) -> np.ndarray:
    noise = background(power, block, call)
    peaks = np.empty(len(power), np.float32)
    _peaks(power, noise, block * STRIDE, peaks)
    floors = np.float32(MASKED) * maximum_filter1d(peaks, 2 * call + 1) + np.float32(1e-20)
    ratios = np.empty(power.shape[::-1], np.float32)
    _ratios(power, noise, block * STRIDE, floors, ratios, np.float32(PEDESTAL))
    return np.log(ratios, out=ratios)


@kernel
def _peaks(power: np.ndarray, noise: np.ndarray, run: int, peaks: np.ndarray) -> None:
    for frame in range(len(power)):
        peak, row = np.float32(0), frame // run
        for band in range(power.shape[1]):
            peak = max(peak, power[frame, band] - noise[row, band])
        peaks[frame] = peak


@kernel
def _ratios(power: np.ndarray, noise: np.ndarray, run: int, floors: np.ndarray, ratios: np.ndarray, ped: float) -> None:
    for frame in range(len(power)):
        row = frame // run
        for band in range(power.shape[1]):
            floor = noise[row, band] + floors[frame]
            ratios[band, frame] = (power[frame, band] + floor) / (noise[row, band] + ped*floors[frame] + floor)


@kernel
def _resample(frames: np.ndarray, starts: np.ndarray, ends: np.ndarray, result: np.ndarray) -> None:
    """A triangle as wide as the step, so that no frame is skipped. Beyond the ends there is nothing."""
    count, size, dimensions = result.shape
    for patch in range(count):
        step = (ends[patch] - starts[patch]) / (size - 1)
        width = max(step, 1.0)
        for row in range(size):
            middle = starts[patch] + row * step
            for frame in range(max(int(middle - width) , 0), min(int(middle + width) + 1, len(frames))):
                weight = np.float32(max(1 - abs(frame - middle) / width, 0) / width)
                for dimension in range(dimensions):
                    result[patch, row, dimension] += weight * frames[frame, dimension]


@lru_cache(maxsize=256)
def _spectrogram(view: Foreground, rate: float) -> tuple[Spectrogram, int]:
    """The transform, and how many of its frames are averaged into one."""
    edges = mel_edges(view.low, view.high, view.bands, corner=view.high / CORNER)
    run = max(1, int(np.ceil(2 * view.hop / view.window)))
    window, hop = max(8, round(view.window * rate)), max(1, round(view.hop * rate / run))
    return Spectrogram.from_edges(edges, rate, window, hop), run
