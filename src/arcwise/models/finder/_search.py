"""From a section of a recording to its hits, with every detector and in every channel."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from arcwise.audio.channels import distinct_channels
from arcwise.detection.sections import Section
from arcwise.detection.spans import non_max_suppression
from arcwise.models.finder._detector import Detector
from arcwise.models.finder._evidence import Candidates
from arcwise.models.finder._settings import PARTIAL
from arcwise.signals.event import Event
from arcwise.signals.sound import Sound
from arcwise.views.power import band_powers


class Heard(NamedTuple):
    """A detector's candidates, whose frames count from the sample ``first``."""

    detector: Detector
    candidates: Candidates
    first: int


def margin(detectors: Sequence[Detector], rate: float) -> int:
    """The samples that a section must hear on each side."""
    return max(sum(_reach_and_grid(group, rate)) for group in _by_step(detectors, rate))


def listen(
    detectors: Sequence[Detector], samples: np.ndarray, rate: float, offset: int, core: range
) -> Iterator[Heard]:
    """The candidates in and around the core, from samples that start at ``offset``.

    Frames lie on a grid that starts with the recording, so that the sections' size plays no part.
    """
    for group in _by_step(detectors, rate):
        reach, grid = _reach_and_grid(group, rate)
        first = max(core.start - reach, 0) // grid * grid
        stretch = samples[first - offset : core.stop + reach - offset]
        powers = band_powers(stretch, rate, [each.plan.view.resolution for each in group])
        for each in group:
            yield Heard(each, each.candidates(*powers[each.plan.view.resolution]), first)


def hits(detectors: Sequence[Detector], section: Section, threshold: float, best: bool) -> list[Event]:
    """Those that reach the threshold, in time order, and if ``best`` each label's best candidate too."""
    section, rate, offset = section.loaded(), section.recording.rate, section.recording.offset
    if not section.core:
        return []
    first, columns = section.wanted.start, []
    for samples in distinct_channels(section.frames):
        for detector, found, origin in listen(detectors, samples, rate, first, section.core):
            if len(samples) < PARTIAL * detector.plan.calls[0].duration * rate:
                found = found.take(np.empty(0, int))
            found, log_odds = detector.judge(found)
            spans = (origin + found.spans * detector.plan.view.resolution.step(rate)).round()
            spans = spans.clip(first, first + len(samples))
            if detector.opinion:
                beyond = 2 * detector.plan.view.longest * rate
                is_near = (section.core.start - beyond < spans[:, 0]) & (
                    spans[:, 0] < section.core.stop + beyond
                )
                log_odds = detector.opinion.revised(
                    np.where(is_near, log_odds, -np.inf), spans, Sound(samples, rate), first
                )
            columns.append(
                [*spans.T, log_odds, found.nearest, np.full(len(spans), detectors.index(detector))]
            )
    table = np.hstack(columns)
    table = table[:, np.lexsort(table[::-1])]
    owners = table[4].astype(int)
    labels, competing = _competition(detectors)
    scores = expit(table[2]).round(6)
    is_own = (section.core.start <= table[0]) & (table[0] < section.core.stop)
    is_own &= non_max_suppression(table[:2].T, table[2], labels[owners], competing)
    is_hit = is_own & (scores >= threshold)
    for label in np.unique(labels[owners[is_own]]) if best else ():
        is_hit[np.where(is_own & (labels[owners] == label), table[2], -np.inf).argmax()] = True
    events = []
    for start, end, _, nearest, owner, score in np.c_[table.T, scores][is_hit].tolist():
        plan, calls = detectors[int(owner)].plan, detectors[int(owner)].calls
        place = section.path, offset + start / rate, offset + end / rate, plan.label, *plan.band
        events.append(Event(*place, score, section.channel, example=calls[int(nearest)].name))
    return events


def _by_step(detectors: Sequence[Detector], rate: float) -> list[list[Detector]]:
    groups = defaultdict(list)
    for detector in detectors:
        groups[detector.plan.view.resolution.step(rate)].append(detector)
    return list(groups.values())


def _reach_and_grid(group: Sequence[Detector], rate: float) -> tuple[int, int]:
    """Their grids differ by powers of two, so the coarsest serves them all."""
    return max(each.reach(rate) for each in group), max(each.plan.view.grid(rate) for each in group)


def _competition(detectors: Sequence[Detector]) -> tuple[np.ndarray, np.ndarray]:
    """A number for each detector's label, and which pairs of labels share a band."""
    names = list(dict.fromkeys(each.plan.label for each in detectors))
    labels = np.array([names.index(each.plan.label) for each in detectors])
    lows, highs = np.full(len(names), np.inf), np.zeros(len(names))
    np.minimum.at(lows, labels, [each.plan.band[0] for each in detectors])
    np.maximum.at(highs, labels, [each.plan.band[1] for each in detectors])
    return labels, (lows[:, None] < highs) & (lows < highs[:, None])
