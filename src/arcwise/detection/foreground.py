"""What stands out from a recording's running background, band by band."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.ndimage import maximum_filter1d

from arcwise.compute.jit import kernel
from arcwise.views.background import BLOCKS, STRIDE, running_background
from arcwise.views.resolution import Resolution

BACKGROUND_SPAN = 10  # Calls' lengths.
BACKGROUND_QUANTILE = 0.2
MASKED = 1e-4  # Sound this far under a nearby peak counts for little: a fainter copy would lose it in noise.


@dataclass(frozen=True)
class Foreground:
    """A way of looking at calls of a typical and a longest length, in seconds."""

    resolution: Resolution
    length: float
    longest: float

    @cached_property
    def call(self) -> int:
        """Frames in a typical call."""
        return round(self.length / self.resolution.hop)

    @cached_property
    def block(self) -> int:
        """Frames in one block of the background. Five times the longest call keeps it out of its own."""
        return 1 << round(
            np.log2(max(BACKGROUND_SPAN * self.length, 5 * self.longest) / BLOCKS / self.resolution.hop)
        )

    @property
    def reach(self) -> int:
        """How many frames on each side can affect a frame."""
        return (BLOCKS + STRIDE) // 2 * self.block + self.call

    def grid(self, rate: float) -> int:
        """Stretches that start at multiples of this many samples agree, beyond `reach` from their ends."""
        return self.resolution.step(rate) * self.block * STRIDE

    def levels(self, power: np.ndarray, silent: np.ndarray) -> np.ndarray:
        """``(bands, frames)`` log excess over the background, from ``(frames, bands)`` power."""
        noise = running_background(power, silent, self.block, BACKGROUND_QUANTILE, self.resolution.dof)
        peaks, ratios = np.empty(len(power), np.float32), np.empty(power.shape[::-1], np.float32)
        _peaks(power, noise, self.block * STRIDE, peaks)
        floors = np.float32(MASKED) * maximum_filter1d(peaks, 2 * self.call + 1) + np.float32(1e-20)
        _ratios(power, noise, self.block * STRIDE, floors, ratios)
        return np.log(ratios, out=ratios)


@kernel
def _peaks(power: np.ndarray, noise: np.ndarray, run: int, peaks: np.ndarray) -> None:
    for frame in range(len(power)):
        peak, row = np.float32(0), frame // run
        for band in range(power.shape[1]):
            peak = max(peak, power[frame, band] - noise[row, band])
        peaks[frame] = peak


@kernel
def _ratios(power: np.ndarray, noise: np.ndarray, run: int, floors: np.ndarray, ratios: np.ndarray) -> None:
    """1 at the background, and never under 1/2, so that the depth of a lull says nothing."""
    for row in range(len(noise)):
        for band in range(power.shape[1]):
            for frame in range(row * run, min((row + 1) * run, len(power))):
                floor = noise[row, band] + floors[frame]
                ratios[band, frame] = (power[frame, band] + floor) / (floor + floor)
