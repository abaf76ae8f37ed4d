"""The profile of sounds, seen above one floor so that their recordings play no part (noise masking)."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.fft import dct, dctn
from scipy.ndimage import gaussian_filter

from arcwise.compute.threads import thread_map
from arcwise.models.contrasting._design import Design
from arcwise.models.contrasting._profile import Profile
from arcwise.models.contrasting._registering import moved, registered
from arcwise.signals.sound import Sound
from arcwise.views.analysis import Analysis, survey_sample
from arcwise.views.background import without_padding
from arcwise.views.fundamental import fundamental
from arcwise.views.noise import BANDS, Surrounded, noise_behind
from arcwise.views.view import unit

_STEPS = 40  # Of a picture.
_DEEPEST = 10**-4.5  # Of a call's peak. A codec's own noise lies under this.
_OVER_NOISE, _NOISIEST = 2.0, 0.9  # The floor over the noise of this quantile of the individuals.
_SAME_NOISE = 3.0  # dB.
_FILLED = 0.55  # The share of a clip that a call fills, from which it was cut closely.
_POWER = 0.3  # Of the power in a picture.
_EDGE = 0.02  # The share of a call's loudness that lies before its start, and after its end.
_FAINTEST = 0.03  # Of a picture's strongest band, under which its spectrum hardly counts.
# Differences that a codec can make, and those that are left of louder noise. Smaller ones are not believed.
_LEAST = {"timing": 0.005, "shape": 0.04, "spectrum": 0.2}
_LEAST_IN_NOISE = {"pitch": 0.003, "timing": 0.015, "shape": 0.04, "spectrum": 0.5}
_MOST_SHIFT = 0.6  # Octaves.
_SHAPE_TERMS, _SPECTRUM_TERMS = (12, 24), 10  # Cosines in time and frequency. Finer detail is mostly chance.
_VOICED, _DEEP_VOICE = 0.5, 3  # The share of calls with a fundamental so many times under their middle.


def of_sounds(calls: Sequence[Surrounded], design: Design, n_jobs: int | None) -> Profile:
    sounds = [without_padding(each.call) for each in calls]
    chosen = Analysis.choose(sounds)
    analysis = replace(chosen, hop=chosen.hop / 2)
    resolution = replace(analysis.resolution(BANDS), corner=analysis.low / 1000)  # Bands even in octaves.
    hertz, transform = resolution.edges[1:-1], resolution.at(analysis.rate)

    def heard(at: int) -> tuple[np.ndarray, np.ndarray]:
        power = transform.of_clip(analysis.samples(sounds[at])) + np.float32(1e-20)
        noise = np.interp(hertz, analysis.resolution(BANDS).edges[1:-1], noise_behind(analysis, calls[at]))
        return gaussian_filter(power / power.max(), (1.5, 0.7), mode="nearest"), noise

    powers, behind = zip(*thread_map(heard, range(len(calls)), n_jobs))
    noise, floor = np.array(behind), np.full(BANDS, _DEEPEST)
    gap = _noise_gap(design, noise, np.array([own.mean(axis=0) for own in powers]))
    if is_masked := gap > _SAME_NOISE:
        usual = np.exp(design.means(np.log(noise)))
        floor = (_OVER_NOISE * np.quantile(usual, _NOISIEST, axis=0)).clip(_DEEPEST, 0.2)
        powers = tuple((own - steady).clip(1e-20) for own, steady in zip(powers, noise))
    levels = [np.maximum(own / own.max(), floor) ** _POWER - floor**_POWER for own in powers]
    spans, frames = np.array(list(map(_loud_span, levels))), np.array(list(map(len, levels)))
    durations = np.diff(spans)[:, 0] * transform.hop / analysis.rate
    if np.median(np.diff(spans)[:, 0] / frames) > _FILLED:  # Whoever cut them has said where they end.
        spans, durations = frames[:, None] * [0, 1], np.array([each.duration for each in sounds])
    pictures, octaves = np.array(list(map(_picture, levels, spans))), np.log2(hertz[1] / hertz[0])
    moves = registered(pictures, round(_MOST_SHIFT / octaves))
    aligned, shifts = moved(pictures, moves), np.log(2) * octaves * moves.shifts
    spectra = aligned.mean(axis=1)
    # Each band is brought to its usual strength, so that a filter changes no shape.
    faint = 0.1 * spectra.mean(axis=0).max() + 1e-12
    evened = aligned * ((spectra.mean(axis=0) + faint) / (spectra + faint))[:, None]
    shapes = dctn(evened, axes=(1, 2), norm="ortho")[:, : _SHAPE_TERMS[0], : _SHAPE_TERMS[1]]
    logs = np.log(spectra / (spectra.max(axis=1, keepdims=True) + 1e-30) + _FAINTEST)
    parts = {
        # Noise leaves only the loudest moments of a voice with a fundamental, which biases it.
        "pitch": shifts[:, None] if is_masked else _pitches(sounds, analysis, shifts, design, n_jobs),
        "duration": np.log(durations)[:, None],
        "timing": moves.bends,
        "shape": unit(shapes.reshape(len(calls), -1)),
        "spectrum": dct(logs, norm="ortho")[:, 1 : 1 + _SPECTRUM_TERMS],
    }
    simple = {
        "pitch": parts["pitch"].mean(axis=1, keepdims=True),
        "timing": moves.bends[:, :1],
        "shape": parts["shape"].reshape(shapes.shape)[:, 1],  # How its start differs from its end.
        "spectrum": parts["spectrum"][:, :1],  # Its tilt.
    }
    least = _LEAST_IN_NOISE if is_masked else _LEAST
    return Profile(parts, simple, pictures, moves, durations, "s", hertz, _POWER, gap, least)


def _noise_gap(design: Design, noise: np.ndarray, spectra: np.ndarray) -> float:
    """The decibels between the labels' noise, in the quarter of the bands where they are furthest apart.

    Where a band holds the call, it is measured beside that, so that a difference of spectrum is none.
    """
    steady, whole = (design.by_label(10 * np.log10(own + _DEEPEST / 30)) for own in (noise, spectra))
    is_empty = (whole - steady).min(axis=0) < _SAME_NOISE
    return float(np.quantile(np.ptp(np.where(is_empty, steady, steady - whole), axis=0), 0.75))


def _loud_span(levels: np.ndarray) -> np.ndarray:
    """In frames, from what rises over each band's quiet moments, or of a steady call from all of it."""
    rising = (levels - np.quantile(levels, 0.1, axis=0)).clip(0)
    steady = (1 - np.square(rising).sum() / (np.square(levels).sum() + 1e-30)) ** 8
    loudness = np.r_[0, np.cumsum(np.square(rising + steady * levels, dtype=float).sum(axis=1) + 1e-12)]
    start, end = np.interp([_EDGE, 1 - _EDGE], loudness / loudness[-1], np.arange(len(loudness)))
    return np.array([start, end]) + np.array([-1, 1]) * (end - start) * _EDGE / (1 - 2 * _EDGE)


def _picture(levels: np.ndarray, span: np.ndarray) -> np.ndarray:
    """With a norm of 1, and so a point on the Fisher-Rao sphere."""
    passed = (np.linspace(span[0], span[1], _STEPS + 1)[:, None] - np.arange(len(levels))).clip(0, 1)
    means = np.diff(passed, axis=0) @ levels
    return unit(means.ravel()).reshape(means.shape).astype(np.float32)


def _pitches(
    sounds: Sequence[Sound], analysis: Analysis, shifts: np.ndarray, design: Design, n_jobs: int | None
) -> np.ndarray:
    """The shifts of the whole pictures, after the log of the fundamental if that is too deep to move them."""

    def median(sound: Sound) -> float:
        track = fundamental(analysis.samples(sound)[0], analysis.rate, 0, analysis.high, 2 * analysis.corner)
        return np.log(np.median(track)) if len(track) else np.nan

    sample = np.array(thread_map(median, survey_sample(sounds), n_jobs))
    if (sample < np.log(analysis.corner / _DEEP_VOICE)).mean() < _VOICED:
        return shifts[:, None]
    found = np.array(thread_map(median, sounds, n_jobs))
    found = np.where(np.isnan(found), shifts + np.nanmedian(found - shifts), found)
    # The median of each individual's calls, which no error of an octave moves.
    usual = np.array([np.median(found[design.cells == cell]) for cell in range(len(design.labels))])
    return np.c_[usual[design.cells], shifts]
