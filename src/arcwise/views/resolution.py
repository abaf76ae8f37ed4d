"""The settings of every spectrogram: its bands, window and hop, and the rules that choose them."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from arcwise.views.spectra import Spectrogram, mel_edges

USABLE = 0.97  # Of half the sample rate: anti-aliasing filters bend the rest.
_CALL_BANDS, _FEWEST_CALL_BANDS = 32, 8
_CALL_FRAMES = 16  # To a brief call. A long one gets up to four times as many.
_LADDER = 1 / 48  # Seconds. Its halves and doubles nearly fill an FFT at all the usual rates.
_NARROWEST = 0.055  # A band's width as a share of its frequency, since a call's pitch varies by that much.


@dataclass(frozen=True)
class Resolution:
    """In Hz and seconds, so that a recording is analysed at its own rate.

    Bands are spaced evenly below ``corner`` and in octaves above. A frame is the mean of ``run`` windows.
    """

    low: float
    high: float
    corner: float
    bands: int
    window: float
    hop: float
    run: int = 1

    @property
    def edges(self) -> np.ndarray:
        """All but the first and last are the bands' centres."""
        return mel_edges(self.low, self.high, self.bands, corner=self.corner)

    @property
    def dof(self) -> np.ndarray:
        """Degrees of freedom: about how many independent samples of noise make one frame of each band."""
        bins = (self.edges[2:] - self.edges[:-2]) / 2 * self.window
        return np.sqrt(1 + (0.75 * bins) ** 2) * max(min(self.run, 2 * self.hop / self.window), 1)

    @lru_cache(maxsize=256)  # noqa: B019
    def at(self, rate: float) -> Spectrogram:
        """The transform of single windows."""
        window, step = max(8, round(self.window * rate)), max(1, round(self.hop * rate / self.run))
        return Spectrogram.from_edges(self.edges, rate, window, step)

    def step(self, rate: float) -> int:
        """Samples between frames."""
        return self.at(rate).hop * self.run


def for_clips(low: float, high: float, corner: float, bands: int, hop: float) -> Resolution:
    """A window long enough to resolve the band, and never so long as to blur a brief call.

    The windows of a hop overlap by half or more, so that no sound falls between them.
    """
    window = max(min(4 * hop, max(0.024, 16 / corner)), 32 / high)
    run = max(math.ceil(2 * hop / window), min(4, round(6 * hop / window)))
    return Resolution(low, high, corner, bands, window, hop, run)


def for_flutter(clips: Resolution, rate: float) -> Resolution:
    """A few bands, in windows a twelfth as long as those of the clips."""
    hop = max(8, round(clips.window * rate / 24)) / rate
    return Resolution(clips.low, clips.high, clips.corner, 12, 2 * hop, hop)


def for_survey(high: float, bands: int) -> Resolution:
    """Even bands from 0 Hz, to find which of them some sounds use."""
    return Resolution(0, high, 1e9 * high, bands, bands / high, bands / high / 2)


def for_band_survey(high: float, length: float) -> Resolution:
    """To find the band of calls of this length, from the lowest pitch that they could show."""
    return Resolution(min(4 / length, high / 50), high, 100 / length, 64, length / 5, length / 10)


def for_calls(low: float, high: float, length: float, lowest: float = math.inf) -> Resolution:
    """For calls of this band and typical length, in a recording. Bands narrow towards the ``lowest`` pitch.

    The window resolves the band if that leaves a call several windows long. Hop and window are powers of two,
    so that the labels of a search can share their Fourier transforms.
    """
    resolving, corner = 4 * _CALL_BANDS / (high - low), min(high / 6, max(4 * lowest, 32 / length))
    hop = min(length / _CALL_FRAMES, max(0.016, resolving / 4, length / (4 * _CALL_FRAMES)))
    window = max(min(2.5 * hop, max(0.04, resolving)), min(length / 4, resolving))
    hop, window = (_LADDER * 2.0 ** round(math.log2(seconds / _LADDER)) for seconds in (hop, window))
    by_pitch = max(math.log((high + corner) / (low + corner)) / _NARROWEST, 12)
    bands = int(min(max((high - low) * window / 2, _FEWEST_CALL_BANDS), by_pitch, _CALL_BANDS))
    return Resolution(low, high, corner, bands, window, hop, math.ceil(2 * hop / window))


def for_units(low: float, high: float, hop: float, most: int) -> Resolution | None:
    """The part of a band that windows of four hops show well, for sounds of no known kind; or None."""
    window = 4 * hop
    low, high = max(low, 2.5 / window), min(high, 512 / window)
    bands = min(int((high - low) * window / 1.5), most)
    return Resolution(low, high, 16 / window, bands, window, hop) if bands >= 2 else None


def for_machines(high: float, most: int, window: float, hop: float) -> Resolution:
    """Up to ``most`` bands, widening with frequency, as a change of speed moves high harmonics most."""
    bands = int(np.clip(high * window / 1.5, 2, most))
    corners = high * np.geomspace(0.02, 20, 40)
    narrowest = corners * np.expm1(np.log1p(high / corners) / (bands + 1))
    return Resolution(0, high, float(corners[np.argmax(narrowest * window >= 1.3)]), bands, window, hop)
