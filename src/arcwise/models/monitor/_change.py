"""A change in a machine's features, and a remark on it."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from arcwise.models.monitor import _settings as settings
from arcwise.models.monitor._features import WindowFeatures
from arcwise.signals.sound import Sound


class Reason(NamedTuple):
    strength: float  # In standard deviations.
    text: str
    band: tuple[float, float] | None = None


@dataclass
class FeatureChange:
    """Features beside those that were expected, and the spread that chance would give their difference.

    ``sound`` is a few seconds of the change.
    """

    features: WindowFeatures
    now: np.ndarray
    normal: np.ndarray
    spreads: np.ndarray
    sound: Sound

    def of(self, view: str) -> tuple[np.ndarray, np.ndarray]:
        """One view's change, in dB and in standard deviations. An empty band has none."""
        at = self.features.views[view]
        offsets = np.subtract(*self.spectra) if view == "spectrum" else self.now[at] - self.normal[at]
        if view in ("peaks", "fluctuation", "modulation"):
            offsets = offsets * self._is_filled(view)
        return offsets, offsets / self.spreads[at]

    @cached_property
    def spectra(self) -> np.ndarray:
        """Now and as expected. Each has a floor, since in an empty band any click is a great rise."""
        spectra = np.array([self.now, self.normal])[:, self.features.views["spectrum"]]
        return np.maximum(spectra, spectra.max(axis=1, keepdims=True) - settings.ABSENT)

    @cached_property
    def is_filled(self) -> np.ndarray:
        """Now and as expected, whether each narrow band lies over the floor."""
        return self.spectra > self.spectra.max(axis=1, keepdims=True) - settings.ABSENT

    def _is_filled(self, view: str) -> np.ndarray:
        """Whether each column's wide band, or group of them, is mostly over the floor now."""
        columns = len(self.now[self.features.views[view]])
        count = columns // len(self.features.modulation_rates) if view == "modulation" else columns
        shares = [part.mean() for part in np.array_split(self.is_filled[0], count)]
        return np.repeat(np.array(shares) >= 0.5, columns // count)


def bounds(edges: np.ndarray, first: int, last: int) -> tuple[float, float]:
    """Where a range of triangular bands gives way to its neighbours."""
    crossings = np.r_[edges[0], (edges[1:-2] + edges[2:-1]) / 2, edges[-1]]
    return float(crossings[first]), float(crossings[last])


def rounded(value: float, digits: int) -> float:
    return float(f"{value:.{digits}g}")


def in_hertz(low: float, high: float) -> str:
    """Such as "2.9 to 3.4 kHz", with a third digit only for a narrow band."""
    scale, unit = (1000, "kHz") if high >= 1000 else (1, "Hz")
    digits = 2 if high - low > 0.12 * high else 3
    return f"{rounded(low / scale, digits):g} to {rounded(high / scale, digits):g} {unit}"


def moved(offset: float) -> str:
    return f"{'up' if offset > 0 else 'down'} {abs(offset):.{0 if abs(offset) >= 2.95 else 1}f} dB"
