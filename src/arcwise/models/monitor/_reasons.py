"""Choosing what to say of a change."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from arcwise.models.monitor import _settings as settings
from arcwise.models.monitor._change import FeatureChange, Reason
from arcwise.models.monitor._spectral_reasons import pitch_reason, spectral_reasons
from arcwise.models.monitor._timing_reasons import burst_reason, impacts_reasons, pulsing_reasons


def explain(change: FeatureChange, before: Sequence[np.ndarray], *, is_brief: bool) -> Reason:
    """A remark or two. ``is_brief`` says that the change came and went within a window or so.

    ``before`` holds the residuals of the windows that led up to it. They share its background, so a change
    that came as a step is measured from them, and only one that crept in or was always there from normal.
    """
    whole = _explain(change, is_brief)
    if len(before) < settings.LONGEST_SPAN // 2:
        return whole
    step = _explain(replace(change, normal=change.normal + np.mean(before, axis=0)), is_brief)
    return step if step.strength >= max(settings.CLEAR, settings.WEAKEST_REMARK * whole.strength) else whole


def _explain(change: FeatureChange, is_brief: bool) -> Reason:
    """A change of speed or level moves all bands, and impacts move some, so these causes are told first."""
    if is_brief and (burst := burst_reason(change)).strength >= settings.CLEAR:
        return burst
    if pitch := pitch_reason(change):
        return pitch
    (level, band), (gained, lost) = spectral_reasons(change), impacts_reasons(change)
    pulsing, steadier = pulsing_reasons(change)
    if lost.strength >= settings.CLEAR:
        pulsing = lost._replace(strength=max(lost.strength, pulsing.strength, steadier.strength))
    elif band.strength < settings.CLEAR:  # A new steady sound would explain it, by filling the gaps.
        pulsing = max(pulsing, steadier, key=lambda remark: remark.strength)
    effect = max(band, pulsing, lost, key=lambda remark: remark.strength)
    least = max(settings.CLEAR, settings.WEAKEST_REMARK * band.strength)
    cause = next((remark for remark in (level, gained) if remark.strength >= least), None)
    if not cause:
        return max(effect, level, gained, key=lambda remark: remark.strength)
    # The strongest of so many runs of bands stands out a little by chance.
    if band.strength <= cause.strength + settings.CLEAR:
        return cause
    return Reason(band.strength, f"{cause.text}; {band.text}", cause.band or band.band)
