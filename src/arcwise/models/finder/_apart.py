"""A finder's labels can be searched for one at a time, and their hits brought together afterwards."""

from collections.abc import Collection, Sequence
from itertools import compress
from typing import Any

import numpy as np
from scipy.sparse.csgraph import connected_components

from arcwise.detection.spans import non_max_suppression
from arcwise.io.storage import state_digest
from arcwise.models.finder._detector import Detector
from arcwise.models.finder._encoder import weights
from arcwise.models.finder._odds import fitted
from arcwise.models.finder._search import competition
from arcwise.signals.event import Event
from arcwise.signals.item import digest
from arcwise.version import __version__


def with_rivals(detectors: Sequence[Detector], wanted: Collection[Any]) -> list[Detector]:
    """Those of the wanted labels, and of any that could take a sound from one of them or from a rival."""
    labels, competing = competition(detectors)
    groups = connected_components(competing)[1][labels]
    is_wanted = np.array([each.plan.label in wanted for each in detectors], bool)
    return list(compress(detectors, np.isin(groups, groups[is_wanted])))


def uncontested(detectors: Sequence[Detector], hits: Sequence[Event]) -> list[Event]:
    """Of one recording's hits in time order, those that no other label has a better claim to."""
    labels, competing = competition(detectors)
    if not (competing.any() and hits):
        return list(hits)
    codes = {each.plan.label: code for each, code in zip(detectors, labels)}
    table = np.array([(hit.start, hit.end, hit.score) for hit in hits])
    own = np.array([codes[hit.label] for hit in hits])
    return list(compress(hits, non_max_suppression(table[:, :2], table[:, 2], own, competing)))


def detectors_digest(detectors: Sequence[Detector]) -> str:
    """Differs between any that could give different hits. Labels and paths play no part."""
    return state_digest([__version__, fitted(), list(map(_inputs, detectors))])[:24]


def _inputs(detector: Detector) -> list[Any]:
    plan, calls, opinion = detector.plan, detector.calls, detector.opinion
    excerpts = [
        [(each.levels, round(each.start, 6), round(each.end, 6)) for each in own] for own in detector.excerpts
    ]
    lengths = [round(call.duration, 9) for call in plan.calls]
    inputs: list[Any] = [
        ascii((plan.view.resolution, plan.band)),
        lengths,
        [call.is_drawn for call in calls],
        excerpts,
    ]
    if opinion:
        heard = [(digest(call.sound).hex(), call.scene_classes) for call in calls]
        inputs += [weights(), opinion.encoder.record(calls[0].sound) | {"name": None}, heard]
    return inputs
