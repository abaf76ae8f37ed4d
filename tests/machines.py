"""Synthesised machines, and changes to plant in any sound."""

import io
from dataclasses import dataclass

import numpy as np
from scipy import signal


@dataclass(frozen=True)
class Machine:
    """Harmonics of a shaft over resonant noise, with the impacts of a worn part if ``knock`` is not 0."""

    seed: int = 0
    rate: int = 16000
    shaft: float = 49.0  # Turns a second.
    hum: float = 1.0  # The harmonics' RMS over the noise's.
    knock: float = 0.0  # The same for the impacts.
    knocks_per_turn: float = 0.37

    def run(self, seconds, rng, *, speed=1.0, gain=0.0, tilt=0.0, turned=None):
        """``speed`` is a factor; ``gain`` and ``tilt`` (of the hiss) are in dB. Each may be an array."""
        build, count = np.random.default_rng(self.seed), round(seconds * self.rate)
        turned = rng.uniform(0, 1000) if turned is None else turned
        turns = turned + np.cumsum(np.broadcast_to(speed * self.shaft / self.rate, count))
        orders = np.arange(1, min(25, int(0.4 * self.rate / self.shaft)))
        weights = build.lognormal(0, 0.8, len(orders)) / orders**0.7
        cycle = np.fft.irfft(
            np.r_[0, weights * np.exp(2j * np.pi * build.uniform(size=len(orders)))], 1 << 16
        )
        hum = (cycle / cycle.std())[(turns * len(cycle)).astype(int) % len(cycle)]

        white = rng.standard_normal(count + 2000)
        rumble = signal.lfilter([0.3], [1, -0.9], white)
        for peak in build.uniform(0.05, 0.8, 3):
            rumble += 1.5 * signal.lfilter(*signal.iirpeak(peak, build.uniform(3, 12)), white)
        hiss = 0.15 * np.diff(rng.standard_normal(count + 1)) * 10 ** (tilt / 20)
        sound = self.hum * hum + rumble[2000:] + hiss
        if self.knock:
            strikes = np.diff(np.floor(turns * self.knocks_per_turn), prepend=np.nan) > 0
            ring = _ring(build.uniform(0.3, 0.7)) * (self.rate / self.shaft / self.knocks_per_turn) ** 0.5
            sound += self.knock * np.convolve(strikes * rng.uniform(0.8, 1.2, count), ring)[:count]
        return (0.03 * 10 ** (gain / 20) * sound).astype(np.float32)

    def drifting(self, seconds, rng, *, periods, since=0):
        """Speed swings by 2%, level by 1.5 dB and hiss by 2 dB, each with its own period in seconds."""
        times = since + np.arange(round(seconds * self.rate)) / self.rate
        speed, gain, tilt = (np.sin(np.float32(times / period % 1 * 2 * np.pi)) for period in periods)
        # The shaft takes up where a piece that ended at `since` left it.
        swing = 2 * np.pi / periods[0]
        turned = self.shaft * (since + 0.02 * (1 - np.cos(swing * since)) / swing)
        return self.run(
            seconds, rng, speed=1 + 0.02 * speed.astype(float), gain=1.5 * gain, tilt=2 * tilt, turned=turned
        )


class Pipe(io.BufferedReader):
    """Hands over pieces of bytes no sooner than they are asked for, and counts them in ``raw.given``."""

    def __init__(self, pieces):
        super().__init__(_Pieces(pieces))


class _Pieces(io.RawIOBase):
    def __init__(self, pieces):
        self.pieces, self.piece, self.given = iter(pieces), b"", 0

    def readable(self):
        return True

    def readinto(self, buffer):
        self.piece = self.piece or memoryview(next(self.pieces, b""))
        count = min(len(buffer), len(self.piece))
        buffer[:count], self.piece = self.piece[:count], self.piece[count:]
        self.given += count
        return count


def _ring(pitch):
    ring = np.sin(np.pi * pitch * np.arange(64)) * np.exp(-np.arange(64) / 12)
    return ring / np.linalg.norm(ring)


def louder(x, decibels):
    return x * 10 ** (decibels / 20)


def with_tone(x, rate, hertz, decibels):
    """A steady tone, at a level relative to the sound's."""
    return x + louder(x.std() * 2**0.5 * np.sin(2 * np.pi * hertz * np.arange(len(x)) / rate), decibels)


def with_burst(x, rate, hertz, strength, at, seconds=0.025):
    """A tone burst whose RMS is ``strength`` times the sound's."""
    span, changed = slice(round(at * rate), round(at * rate) + round(seconds * rate)), x.copy()
    changed[span] += strength * x.std() * 2**0.5 * np.sin(2 * np.pi * hertz * np.arange(len(x[span])) / rate)
    return changed


def with_band(x, rate, low, high, decibels):
    hertz, spectrum = np.fft.rfftfreq(len(x), 1 / rate), np.fft.rfft(x)
    return np.fft.irfft(
        np.where((hertz >= low) & (hertz < high), louder(spectrum, decibels), spectrum), len(x)
    )


def with_impacts(x, rate, per_second, decibels, pitch=0.55):
    """Regular ringing impacts, at a mean level relative to the sound's."""
    strikes = np.diff(np.floor(np.arange(len(x)) * per_second / rate + 0.5), prepend=0)
    impacts = np.convolve(strikes, _ring(pitch))[: len(x)]
    return x + louder(impacts * x.std() / impacts.std(), decibels)


def pulsing(x, rate, hertz, depth):
    return x * (1 + depth * np.sin(2 * np.pi * hertz * np.arange(len(x)) / rate))


def with_random_phases(x, rng):
    spectrum = np.fft.rfft(x)
    spectrum[1:-1] *= np.exp(2j * np.pi * rng.uniform(size=len(spectrum) - 2))
    return np.fft.irfft(spectrum, len(x))
