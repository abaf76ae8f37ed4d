"""Remarks on what moved in the spectrum: its pitch, its level, a band or a tone."""

import numpy as np
from scipy.ndimage import uniform_filter1d

from arcwise.models.monitor import _settings as settings
from arcwise.models.monitor._change import FeatureChange, Reason, bounds, in_hertz, moved
from arcwise.models.monitor._features import decibels

_MAIN_LOBE = 2  # Bins to each side of a tone, under a Hann window.


def pitch_reason(change: FeatureChange) -> Reason | None:
    """A change of speed: the expected spectrum's fine structure fits much better once it is slid."""
    centres, at = change.features.centres, change.features.views["spectrum"]
    now, normal = (x[at] - uniform_filter1d(x[at], settings.SMOOTHING) for x in (change.now, change.normal))
    speeds = np.exp(np.linspace(-settings.PITCH_RANGE, settings.PITCH_RANGE, settings.PITCH_STEPS))
    slid = np.interp(centres / speeds[:, None], centres, normal)
    # Correlations, since interpolation flattens the peaks, and a difference would reward that.
    fits = np.arctanh(slid @ now / (np.linalg.norm(slid, axis=1) * np.linalg.norm(now) + 1e-3))
    strength = np.abs((now - normal) / change.spreads[at]).max()
    if fits.max() - fits[len(fits) // 2] < settings.PITCH_FIT or strength < settings.CLEAR / 2:
        return None
    percent = 100 * (speeds[fits.argmax()] - 1)
    return Reason(settings.CLEAR + strength, f"pitch {'up' if percent > 0 else 'down'} {abs(percent):.2g}%")


def spectral_reasons(change: FeatureChange) -> tuple[Reason, Reason]:
    """The level, and the run of bands that has moved most beside it, by generalised least squares.

    Takes differ by smooth swells and tilts. So a run counts for much if it has sharp edges.
    """
    bands, at = np.flatnonzero(change.is_filled.any(axis=0)), change.features.views["spectrum"]
    offsets, covariance = change.of("spectrum")[0][bands], _covariance(change, bands)
    # With a wide prior on a gain in all.
    start, stop, score = _strongest_run(offsets, np.linalg.inv(covariance + settings.ABSENT**2))
    first, last = bands[start], bands[stop - 1] + 1
    gain, strength = _gain(change, np.r_[bands[: max(start - 1, 0)], bands[stop + 1 :]])
    base = gain * (strength >= settings.CLEAR)
    rise = base + _height(offsets - base, np.linalg.inv(covariance), start, stop)
    band = bounds(change.features.narrow_edges, first, last)
    text = f"{in_hertz(*band)} {moved(rise)}"
    if last - first <= settings.TONE_BANDS and min(score, rise) > 0:
        rise = (change.now[at] - change.normal[at])[first:last].max()
        text = f"tone at {in_hertz(*band)} {moved(rise)}, to {_tone_level(change, *band):.0f} dB"
    # Bands that only stayed behind are no news.
    has_moved = rise * np.sign(score) > abs(base) / 2
    (level,), (level_score,) = change.of("level")
    # If most bands have moved as the level has, it is the few others that differ from take to take.
    if stop - start > len(bands) / 2 and abs(rise - level) < abs(level) / 3:
        strength, has_moved = abs(level_score), False
    return Reason(strength, f"level {moved(level)}"), Reason(abs(score) * has_moved, text, band)


def _strongest_run(offsets: np.ndarray, precision: np.ndarray) -> tuple[int, int, float]:
    """A scan statistic: the range of bands whose step is the most standard deviations, and how many."""
    sums = np.r_[0, np.cumsum(precision @ offsets)]
    blocks = np.pad(precision.cumsum(axis=0).cumsum(axis=1), (1, 0))
    firsts, lasts = np.triu_indices(len(sums), 1)
    weights = blocks[firsts, firsts] + blocks[lasts, lasts] - 2 * blocks[firsts, lasts]
    scores = (sums[lasts] - sums[firsts]) / np.sqrt(weights)
    best = np.abs(scores).argmax()
    return firsts[best], lasts[best], scores[best]


def _gain(change: FeatureChange, bands: np.ndarray) -> tuple[float, float]:
    """How far the power in some bands has moved, in dB, and in standard deviations as far as most agree."""
    if not len(bands):
        return 0, 0
    (level,), _ = change.of("level")
    powers = 10 ** (change.spectra / 10) * np.diff(change.features.narrow_edges)[1:]
    gain = level + decibels(np.divide(*powers[:, bands].sum(axis=1) / powers.sum(axis=1)))
    typical = np.median(change.of("spectrum")[0][bands])
    agreed = min(gain, typical, level, key=abs) * (gain * typical > 0)
    return gain, abs(agreed) / change.spreads[change.features.views["level"]][0]


def _covariance(change: FeatureChange, bands: np.ndarray) -> np.ndarray:
    """Of some bands, between takes: a part that neighbours share, and a part of each one's own."""
    spreads = change.spreads[change.features.views["spectrum"]][bands]
    # A few takes make some bands seem steadier than they are.
    spreads = np.maximum(spreads, (spreads + np.median(spreads)) / 2)
    shared = np.exp(-np.abs(bands - bands[:, None]) / len(change.features.centres))
    return np.outer(spreads, spreads) * (
        settings.SHARED * shared + (1 - settings.SHARED) * np.eye(len(bands))
    )


def _height(offsets: np.ndarray, precision: np.ndarray, first: int, last: int) -> float:
    """Of a run. The bands to each side of its edges have moved in part, and are fitted apart."""
    places = np.arange(len(offsets))
    edges = [first - 1, last] + [first, last - 1] * int(last - first > 2)
    design = np.c_[(places >= first) & (places < last), places[:, None] == edges].astype(float)
    return np.linalg.lstsq(design.T @ precision @ design, design.T @ precision @ offsets)[0][0]


def _tone_level(change: FeatureChange, low: float, high: float) -> float:
    """The power of the strongest line in a band, in dB beside that of the whole sound."""
    from scipy.signal import welch  # It is slow to import, and only a tone needs it.

    sound = change.sound
    length = min(round(change.features.seconds * sound.rate), sound.channels.shape[1])
    hertz, powers = welch(sound.channels, sound.rate, nperseg=length)
    power = powers.mean(axis=0)
    line = np.argmax(power * ((hertz >= low) & (hertz <= high)))
    return float(decibels(power[max(line - _MAIN_LOBE, 0) : line + _MAIN_LOBE + 1].sum() / power.sum()))
