"""The rate, band and hop at which a set of sounds is best looked at."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from arcwise.errors import InputError
from arcwise.signals.sound import Sound
from arcwise.views.spectra import Spectrogram, mel_edges

SURVEYED = 64  # Sounds enough to find the band.
SURVEY_BANDS = 64
EMPTY = 1e-6  # A band this far under the strongest holds only a codec's or a resampler's residue.


@dataclass(frozen=True)
class Analysis:
    """How sounds become spectrograms. Frequencies are in Hz and times in seconds.

    Bands run from ``low`` to ``high``, spaced evenly below ``corner`` and in octaves above it.
    ``hop`` is the time between the frames of a curve.
    """

    rate: float
    low: float
    high: float
    corner: float
    hop: float

    @classmethod
    def choose(
        cls, sounds: Sequence[Sound], *, rate: float | None = None, hop: float | None = None
    ) -> "Analysis":
        """Suit the sounds: the band that they share and use, and some 45 frames to the typical one."""
        for name, value in (("rate", rate), ("hop", hop)):
            if value is not None and not 0 < value < np.inf:
                raise InputError(f"{name} must be a positive number, not {value!r}")
        slowest = min(sound.rate for sound in sounds)
        rate = rate or slowest
        picks = np.unique(np.linspace(0, len(sounds) - 1, SURVEYED).astype(int))
        high = _top_of_band([sounds[pick] for pick in picks], min(rate, slowest) / 2)
        length = float(np.median([len(sound.samples) / sound.rate for sound in sounds]))
        hop = hop or length / np.interp(length, [1.0, 2.0], [45, 100])
        return cls(rate, high / 100, high, high / 6, max(float(hop), 4 / rate))

    @property
    def window(self) -> float:
        """Long enough to resolve the band, and never so long as to blur a brief event."""
        return max(min(3.2 * self.hop, max(0.032, 128 / self.high)), 32 / self.high)

    def edges(self, bands: int) -> np.ndarray:
        """The edges of this many bands; all but the first and last are the bands' centres."""
        return mel_edges(self.low, self.high, bands, corner=self.corner)

    def power(self, sound: Sound, bands: int = 32) -> np.ndarray:
        """``(frames, bands)`` power, one frame a hop, with a peak of 1. Windows overlap, so none is missed."""
        spectrogram, windows = _spectrogram(self, bands)
        power = pooled(spectrogram.of_clip(sound.resampled(self.rate).samples), windows) + np.float32(1e-20)
        return power / power.max()

    def __str__(self) -> str:
        return f"{self.rate:g} Hz, band {self.low:.0f} to {self.high:.0f} Hz, hop {1000 * self.hop:.3g} ms"


def pooled(frames: np.ndarray, run: int) -> np.ndarray:
    """The mean of each run of frames; the last run may be shorter."""
    starts = np.arange(0, len(frames), run)
    counts = np.minimum(run, len(frames) - starts).astype(frames.dtype)
    return np.add.reduceat(frames, starts) / counts[:, None]


@lru_cache(maxsize=32)
def _spectrogram(analysis: Analysis, bands: int) -> tuple[Spectrogram, int]:
    windows = int(np.ceil(2 * analysis.hop / analysis.window))
    window, hop = (
        round(analysis.window * analysis.rate),
        max(1, round(analysis.hop * analysis.rate / windows)),
    )
    return Spectrogram.from_edges(analysis.edges(bands), analysis.rate, window, hop), windows


@lru_cache(maxsize=32)
def _survey(rate: float, limit: float) -> Spectrogram:
    window = round(2 * SURVEY_BANDS * rate / limit)
    return Spectrogram.from_edges(np.linspace(0, limit, SURVEY_BANDS + 2), rate, window, window // 2)


def _top_of_band(sounds: Sequence[Sound], limit: float) -> float:
    spectra = np.array([_survey(sound.rate, limit).of_clip(sound.samples).mean(axis=0) for sound in sounds])
    typical = (spectra / (spectra.max(axis=1, keepdims=True) + 1e-30)).mean(axis=0)
    top = np.flatnonzero(typical >= EMPTY * typical.max())[-1]
    return float(limit * (top + 2) / (SURVEY_BANDS + 1))
