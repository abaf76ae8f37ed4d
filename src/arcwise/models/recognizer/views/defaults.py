"""The built-in views of each kind of item, and their starting weights."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from operator import attrgetter
from typing import Any

import numpy as np

from arcwise.models.recognizer import _settings as settings
from arcwise.models.recognizer.views import intervals, sequences, strokes, texture
from arcwise.models.recognizer.views.adapters import balancer, principal_frames, standardiser, whitener
from arcwise.models.recognizer.views.cepstra import cepstra
from arcwise.models.recognizer.views.covariance import covariances
from arcwise.models.recognizer.views.formants import formants
from arcwise.models.recognizer.views.motifs import Banks
from arcwise.models.recognizer.views.picture import Picture, of_curves, of_sounds
from arcwise.models.recognizer.views.rhythm import flutter, rhythm
from arcwise.models.recognizer.views.scaling import Joined, Prepared, Scale
from arcwise.signals.clicks import Clicks
from arcwise.signals.curve import Curve
from arcwise.signals.series import Series
from arcwise.signals.stroke import Stroke
from arcwise.views.analysis import Analysis
from arcwise.views.curves import frames
from arcwise.views.filters import pooled
from arcwise.views.view import BatchView, Derived, View, unit

TOTAL = 10  # Of the built-in views' weights.
Traits = Mapping[str, float]  # What some examples are like, each from 0 to 1.


def default_views(sample: Sequence[Any], analysis: Analysis | None) -> tuple[list[View], Traits]:
    """Views that suit a sample of the examples, and the traits that set their weights."""
    if isinstance(sample[0], Clicks):
        weights = settings.CLICK_WEIGHTS.items()
        return [View(name, getattr(intervals, name), weight=weight) for name, weight in weights], {}
    if isinstance(sample[0], Stroke):
        return _stroke_views(is_planar=sample[0].points.shape[1] <= 2), {}
    if isinstance(sample[0], Series):
        return [
            replace(view, weight=settings.SERIES["weights"][view.name]) for view in _series_views(sample)
        ], {}
    if isinstance(sample[0], Curve):
        run = max(1, round(np.median([len(curve.frames) for curve in sample]) / settings.READINGS_FRAMES))
        warping: dict[str, Any] = {"ground": "fisher_rao", "stiffness": settings.CURVE_STIFFNESS}
        readings = View("readings", partial(_readings, run), weight=settings.READINGS_WEIGHT, **warping)
        traits = stationarity(of_curves(run, sample))
        return [
            readings,
            *_weighted(_picture_views(partial(of_curves, run), *settings.FULL_WARP), traits),
        ], traits
    assert analysis is not None
    traits = stationarity(pictures := of_sounds(analysis, sample))
    is_voice, is_audible = (
        float(np.interp(analysis.corner, ramp, [0, 1, 1, 0]))
        for ramp in (settings.VOICE_RAMP, settings.AUDIBLE_RAMP)
    )
    traits["word"] = traits["gesture"] * is_voice
    traits["everyday"] = (1 - traits["gesture"] - traits["drone"]) * is_audible
    is_brief = np.median([len(picture.outline) for picture in pictures]) < settings.BRIEF_FRAMES
    views = _picture_views(
        partial(of_sounds, analysis), *settings.BRIEF_WARP if is_brief else settings.FULL_WARP
    )
    return _weighted([*views, View("flutter", partial(flutter, analysis))], traits), traits


def stationarity(pictures: Sequence[Picture]) -> dict[str, float]:
    """How far the typical picture is one gesture, like a word, and how far a steady drone.

    What is neither is a scene of repeated or scattered calls, in which order matters less than what occurs.
    """
    slow, moving = [], []
    for picture in pictures:
        level = picture.outline.astype(float) ** 0.25
        change, count = level - level.mean(axis=0), len(level)
        orders = np.arange(1, min(settings.SLOW_COSINES + 1, count))
        cosines = unit(np.cos(np.pi * np.outer(orders, np.arange(count) + 0.5) / count))
        slow.append(np.sum((cosines @ change) ** 2) / (np.sum(change**2) + 1e-30))
        moving.append(np.sum(change**2) / np.sum(level**2))
    drone = float(np.interp(np.median(moving), settings.DRONE_RAMP[::-1], [1, 0]))
    gesture = float(np.interp(np.median(slow), settings.GESTURE_RAMP, [0, 1]))
    return {"gesture": (1 - drone) * gesture, "drone": drone}


def starting_weight(table: str, view: str, traits: Traits) -> float:
    """Log-linear in the traits."""
    terms = settings.FITTED["weights"][table][view]
    return float(np.exp(terms["base"] + sum(terms.get(name, 0) * value for name, value in traits.items())))


def _weighted(views: Sequence[View], traits: Traits) -> list[View]:
    weights = [starting_weight("built in", view.name, traits) for view in views]
    return [replace(view, weight=TOTAL * weight / sum(weights)) for view, weight in zip(views, weights)]


def _stroke_views(is_planar: bool) -> list[View]:
    view = partial(View, source=strokes.traces, stiffness=settings.STROKE_STIFFNESS)
    weights = settings.STROKE_WEIGHTS.items()
    return [view(name, getattr(strokes, name), weight=w) for name, w in weights if is_planar or name != "ink"]


def _series_views(sample: Sequence[Series]) -> list[View]:
    prepared = (scale := Scale.of(sample))(sample)
    motifs = Banks.fit(Joined.of(prepared.shapes), settings.MOTIF_FLOOR, settings.MOTIF_QUANTILE)
    filters = Banks.fit(prepared.native, 0, 0)
    standardised = partial(standardiser, settings.SERIES_SHRINKAGE)

    def view(name: str, derive: Callable[..., Any], **options: Any) -> View:
        return BatchView(name, np.asarray, source=Derived(scale, derive), **options)

    return [
        view(
            "warp",
            sequences.delays,
            stiffness=settings.WARPED_STIFFNESS,
            adapt=partial(principal_frames, settings.WARPED_AXES),
        ),
        view(
            "local spectra",
            sequences.local_spectra,
            ground="fisher_rao",
            stiffness=settings.LOCAL_STIFFNESS,
            adapt=partial(balancer, settings.LOCAL_FLOOR),
        ),
        view("motifs", partial(_motifs, motifs), adapt=standardised),
        view("filters", partial(_filters, filters), adapt=standardised),
        view("quantiles", sequences.quantiles, adapt=standardised),
        view("covariance", sequences.covariances),
        view("lockstep", sequences.lockstep, adapt=partial(whitener, settings.LOCKSTEP_SHRINKAGE)),
        view("level", attrgetter("levels")),
    ]


def _motifs(banks: Banks, batch: Prepared) -> np.ndarray:
    return banks(Joined.of(batch.shapes)).reshape(len(batch.shapes), -1)


def _filters(banks: Banks, batch: Prepared) -> np.ndarray:
    return banks(batch.native)[:, 0].reshape(len(batch.shapes), -1)


def _picture_views(source: Callable[[Sequence[Any]], list[Picture]], run: int, axes: int) -> list[View]:
    view, ripples = partial(View, source=source), partial(View, source=Derived(source, texture.strengths))
    warped = partial(view, stiffness=settings.STIFFNESS, adapt=partial(principal_frames, axes))
    return [
        view("curve", partial(_curve, run), ground="fisher_rao", stiffness=settings.CURVE_STIFFNESS),
        warped("cepstra", partial(cepstra, run)),
        warped("formants", formants),
        ripples("texture", texture.texture, adapt=partial(standardiser, settings.TEXTURE_SHRINKAGE)),
        ripples("modulation", texture.modulation, adapt=partial(whitener, settings.MODULATION_SHRINKAGE)),
        ripples("local modulation", texture.local_modulation),
        View("covariance", np.asarray, source=Derived(source, covariances)),
        view("spectrum", _spectrum),
        view("rhythm", rhythm),
    ]


def _curve(run: int, picture: Picture) -> np.ndarray:
    """Pooled as roots, which is on the Fisher-Rao sphere."""
    return np.square(pooled(np.sqrt(frames(picture.outline), dtype=np.float32), run))


def _spectrum(picture: Picture) -> np.ndarray:
    """The root of the pooled spectrum, so that distances are chords of the Fisher-Rao sphere."""
    return unit(np.sqrt(np.sqrt(np.sqrt(picture.detail)).sum(axis=0)))


def _readings(run: int, curve: Curve) -> np.ndarray:
    return pooled(curve.frames, max(run, len(curve.frames) // settings.MOST_FRAMES))
