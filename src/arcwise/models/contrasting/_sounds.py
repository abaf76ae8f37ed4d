"""The profile of sounds, seen above one floor so that their recordings play no part."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np
from scipy.fft import dct, dctn
from scipy.ndimage import gaussian_filter

from arcwise.compute.threads import thread_map
from arcwise.models.contrasting._background import (
    POWER,
    common_floor,
    floor_over,
    levels_over,
    noise_gap,
    noise_in_clips,
    peak_over,
)
from arcwise.models.contrasting._design import Design
from arcwise.models.contrasting._profile import Profile
from arcwise.models.contrasting._registering import moved, registered
from arcwise.signals.sound import Sound
from arcwise.views.analysis import Analysis, survey_sample
from arcwise.views.background import without_padding
from arcwise.views.fundamental import fundamental
from arcwise.views.noise import BANDS, Surrounded, power_and_noise
from arcwise.views.view import unit

_STEPS = 40  # Of a picture.
_FILLED = 0.6  # The share of a clip that a call fills, with its faint ends, from which it was cut closely.
_EDGE, _FAINT_EDGE = 0.02, 0.001  # The share of its loudness that lies beyond each end, or each faint end.
# What is left of a codec or of noise, by ``tuning/contrast.py``. A smaller difference is not believed.
_LEAST = {"pitch": 0.0089, "duration": 0.006, "timing": 0.019, "shape": 0.032, "spectrum": 0.22}
_LEAKS = {"timing": 0.11, "shape": 0.6, "spectrum": 6.8}  # And of a change of pitch, for each unit of it.
_MOST_SHIFT = 0.6  # Octaves.
_TIME_TERMS, _BAND_TERMS = 12, 24  # Cosines. Finer detail is mostly chance.
_VOICED, _DEEP_VOICE = 0.5, 3  # The share of calls with a fundamental so many times under their middle.


def of_sounds(calls: Sequence[Surrounded], design: Design, n_jobs: int | None) -> Profile:
    sounds = [without_padding(each.call) for each in calls]
    chosen = Analysis.choose(sounds)
    analysis = replace(chosen, hop=chosen.hop / 2)
    resolution = replace(analysis.resolution(BANDS), corner=analysis.low / 1000)  # Bands even in octaves.
    hertz, transform = resolution.edges[1:-1], resolution.at(analysis.rate)

    def heard(at: int) -> tuple[np.ndarray, np.ndarray]:
        power = transform.of_clip(analysis.samples(sounds[at])) + np.float32(1e-20)
        noise = gaussian_filter(power_and_noise(resolution, analysis.rate, calls[at])[1], 0.7, mode="nearest")
        power = gaussian_filter(power, (1.5, 0.7), mode="nearest")
        return power / (peak := peak_over(noise, power)), noise / peak

    powers, behind = zip(*thread_map(heard, range(len(calls)), n_jobs))
    noise = np.array(behind)
    gap, is_cut = noise_gap(design, noise, powers), _are_cut(sounds, powers, noise)
    if is_cut and np.median([len(each.around.samples) - each.stop + each.first for each in calls]) == 0:
        noise = noise_in_clips(design, noise, powers)
    floor = common_floor(design, noise)
    levels = [levels_over(floor, power, own) for power, own in zip(powers, noise)]
    if is_cut:
        spans, durations = np.array([[0, len(own)] for own in levels]), np.array([e.duration for e in sounds])
    else:
        spans = np.array(list(map(_loud_span, levels)))
        durations = np.diff(spans)[:, 0] * transform.hop / analysis.rate
    pictures, octaves = np.array(list(map(_picture, levels, spans))), np.log2(hertz[1] / hertz[0])
    moves = registered(pictures, round(_MOST_SHIFT / octaves))
    # With the floor put back, what barely rises over it hardly counts.
    aligned = moved(pictures, moves) + floor**POWER
    spectra = aligned.mean(axis=1)
    # Each band is brought to its usual strength, so that a filter changes no shape.
    evened = aligned * (spectra.mean(axis=0) / spectra)[:, None]
    shapes = dctn(evened, axes=(1, 2), norm="ortho")[:, :_TIME_TERMS, :_BAND_TERMS]
    parts = {
        "pitch": _pitches(sounds, analysis, np.log(2) * octaves * moves.shifts, design, n_jobs),
        "duration": np.log(durations)[:, None],
        "timing": moves.bends,
        "shape": unit(shapes.reshape(len(calls), -1)),
        "spectrum": dct(np.log(spectra), norm="ortho")[:, 1 : 1 + _BAND_TERMS],
    }
    simple = {"pitch": parts["pitch"].mean(axis=1, keepdims=True), "spectrum": parts["spectrum"][:, :1]}
    least = _LEAST | {"duration": 0} if is_cut else _LEAST
    on_sphere = unit(pictures.reshape(len(calls), -1)).reshape(pictures.shape)
    return Profile(parts, simple, on_sphere, moves, durations, "s", hertz, POWER, gap, least, _LEAKS)


def _are_cut(sounds: Sequence[Sound], powers: Sequence[np.ndarray], noise: np.ndarray) -> bool:
    """Whether someone has said where the calls end. Clips that are all of one length say nothing of that."""
    spans = [
        _loud_span(levels_over(floor_over(own), power, own), _FAINT_EDGE) for power, own in zip(powers, noise)
    ]
    filled = np.diff(spans)[:, 0] / list(map(len, powers))
    return np.median(filled) > _FILLED and len({each.duration for each in sounds}) > 1


def _loud_span(levels: np.ndarray, edge: float = _EDGE) -> np.ndarray:
    """In frames, from what rises over each band's quiet moments, or of a steady call from all of it."""
    rising = (levels - np.quantile(levels, 0.1, axis=0)).clip(0)
    steady = (1 - np.square(rising).sum() / (np.square(levels).sum() + 1e-30)) ** 8
    loudness = np.r_[0, np.cumsum(np.square(rising + steady * levels, dtype=float).sum(axis=1) + 1e-12)]
    start, end = np.interp([edge, 1 - edge], loudness / loudness[-1], np.arange(len(loudness)))
    return np.array([start, end]) + np.array([-1, 1]) * (end - start) * edge / (1 - 2 * edge)


def _picture(levels: np.ndarray, span: np.ndarray) -> np.ndarray:
    """The mean levels in each step of a span of frames."""
    passed = (np.linspace(span[0], span[1], _STEPS + 1)[:, None] - np.arange(len(levels))).clip(0, 1)
    return (np.diff(passed, axis=0) @ levels * _STEPS / (span[1] - span[0])).astype(np.float32)


def _pitches(
    sounds: Sequence[Sound], analysis: Analysis, shifts: np.ndarray, design: Design, n_jobs: int | None
) -> np.ndarray:
    """The shifts of the whole pictures, after the log of the fundamental if that is too deep to move them."""

    @cache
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
