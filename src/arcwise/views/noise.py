"""The steady noise behind a call, and the call as it would be in more of it.

Taking noise away would still show more of a near call than of a far one. Adding it makes the two alike.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.fft import irfft, next_fast_len, rfft, rfftfreq

from arcwise.signals.event import Event
from arcwise.signals.sound import Sound
from arcwise.views.analysis import Analysis
from arcwise.views.background import RUNNING, clip_background, quiet_level
from arcwise.views.resolution import Resolution

BANDS = 64
_SIDE_LENGTHS, _SIDE_SECONDS = 3, (0.1, 5.0)
_FEWEST_AROUND = 16  # Windows outside a call, from which its background is judged.


class Surrounded(NamedTuple):
    """A call, as the samples from ``first`` to ``stop`` of the sound around it."""

    around: Sound
    first: int
    stop: int

    @classmethod
    def of(cls, event: Event, around: Sound) -> "Surrounded":
        """From an event, and the sound of that event `widened`."""
        origin, count = round(widened(event).start * around.rate), len(around.samples)
        first, stop = (min(round(t * around.rate) - origin, count) for t in (event.start, event.end))
        return cls(around, first, stop)

    @property
    def call(self) -> Sound:
        return self.around.cut(self.first, self.stop)


def widened(event: Event) -> Event:
    """With enough on each side to show its background."""
    side = min(max(_SIDE_LENGTHS * event.duration, _SIDE_SECONDS[0]), _SIDE_SECONDS[1])
    return replace(event, start=max(event.start - side, 0), end=event.end + side, origin=None)


def noise_behind(analysis: Analysis, surrounded: Surrounded) -> np.ndarray:
    """Its power in each of `BANDS` bands, as a share of the call's peak."""
    power, noise = power_and_noise(analysis.resolution(BANDS), analysis.rate, surrounded)
    return noise / power.max()


def power_and_noise(resolution: Resolution, rate: float, surrounded: Surrounded) -> tuple[np.ndarray, ...]:
    """The call's ``(windows, bands)``, and the mean power of the noise in each band."""
    (around, first, stop), dof = surrounded, replace(resolution, run=1).dof
    power = resolution.at(rate).of_clip(around.resampled(rate).channels) + np.float32(1e-20)
    step = resolution.at(rate).hop * around.rate / rate
    own = slice(min(int(first / step), len(power) - 1), int(stop / step) + 1)
    if len(sides := np.delete(power, own, axis=0)) >= _FEWEST_AROUND:
        return power[own], quiet_level(sides, dof) / RUNNING
    return power[own], clip_background(power, dof) / RUNNING


def with_noise(analysis: Analysis, call: Sound, shares: np.ndarray, rng: np.random.Generator) -> Sound:
    """At the analysis' rate, with Gaussian noise of these shares of its peak in each band."""
    channels, resolution = call.resampled(analysis.rate).channels, analysis.resolution(BANDS)
    channels = channels - channels.mean(axis=1, keepdims=True)
    channels /= np.abs(channels).max() or 1
    peak, size = (
        resolution.at(analysis.rate).of_clip(channels).max(),
        next_fast_len(channels.shape[1], real=True),
    )
    gains = np.sqrt(shares.clip(0) * peak)
    gains = np.interp(rfftfreq(size, 1 / analysis.rate), resolution.edges[1:-1], gains)
    noise = irfft(rfft(rng.normal(size=(len(channels), size))) * gains, size)[:, : channels.shape[1]]
    return Sound((channels + noise).T, analysis.rate, name=call.name)
