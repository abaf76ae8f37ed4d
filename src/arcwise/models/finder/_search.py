"""From a section of a recording to its hits, with every detector and in every channel."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from arcwise.audio.channels import distinct_channels
from arcwise.detection.sections import Section
from arcwise.detection.spans import non_max_suppression, sharing_a_band
from arcwise.models.finder._detector import Detector
from arcwise.models.finder._evidence import MatchedSpans
from arcwise.models.finder._settings import PARTIAL
from arcwise.signals.event import Event
from arcwise.signals.sound import Sound
from arcwise.views.power import band_powers


class SectionCandidates(NamedTuple):
    """A detector's levels and its candidates, whose frames count from the sample ``first``."""

    detector: Detector
    levels: np.ndarray
    candidates: MatchedSpans
    first: int


class Hit(NamedTuple):
    start: float  # Seconds.
    end: float
    score: float
    revision: float  # What an encoder added to its log odds.
    row: int  # Among the candidates that were heard.
    heard: SectionCandidates

    def event(self, section: Section) -> Event:
        plan = self.heard.detector.plan
        nearest = self.heard.detector.calls[self.heard.candidates.nearest[self.row]]
        place = section.path, self.start, self.end
        return Event(*place, plan.label, *plan.band, self.score, section.channel, example=nearest.name)


def margin(detectors: Sequence[Detector], rate: float) -> int:
    """The samples that a section must hear on each side."""
    return max(sum(_reach_and_grid(group, rate)) for group in _by_step(detectors, rate))


def listen(
    detectors: Sequence[Detector], samples: np.ndarray, rate: float, offset: int, core: range
) -> Iterator[SectionCandidates]:
    """The candidates in and around the core, from samples that start at ``offset``.

    Frames lie on a grid that starts with the recording, so that the sections' size plays no part.
    """
    for group in _by_step(detectors, rate):
        reach, grid = _reach_and_grid(group, rate)
        first = max(core.start - reach, 0) // grid * grid
        stretch = samples[first - offset : core.stop + reach - offset]
        powers = band_powers(stretch, rate, [each.plan.view.resolution for each in group])
        for each in group:
            levels = each.plan.view.levels(*powers[each.plan.view.resolution])
            yield SectionCandidates(each, levels, each.candidates(levels), first)


def hits(
    detectors: Sequence[Detector], section: Section, threshold: float, best: bool, *, apart: bool = False
) -> list[Hit]:
    """Those that reach the threshold, in time order, and if ``best`` each label's best of the rest too.

    Unless the labels are kept ``apart``, a sound that several would have goes to the one that scores most.
    """
    with nullcontext() if detectors[0].opinion else section.turn():
        section, rate, offset = section.loaded(), section.recording.rate, section.recording.offset
        if not section.core:
            return []
        passes, columns = list[SectionCandidates](), []
        for samples in distinct_channels(section.frames):
            for heard in listen(detectors, samples, rate, section.wanted.start, section.core):
                own = _judged(heard, samples, section)
                columns.append(np.vstack([own, np.full(own.shape[1], len(passes))]))
                passes.append(heard)
    table = np.hstack(columns)
    table = table[:, np.lexsort(table[::-1])]
    labels, competing = competition([heard.detector for heard in passes])
    labels, scores = labels[table[-1].astype(int)], expit(table[2]).round(6)
    is_kept = non_max_suppression(table[:2].T, table[2], labels, np.eye(len(competing), dtype=bool))
    is_own = (section.core.start <= table[0]) & (table[0] < section.core.stop)
    is_hit, is_rest = is_kept & (scores >= threshold), is_kept & is_own & (scores < threshold)
    if not apart:
        is_hit[is_hit] = non_max_suppression(table[:2, is_hit].T, scores[is_hit], labels[is_hit], competing)
    for label in np.unique(labels[is_rest]) if best else ():
        is_hit[np.where(is_rest & (labels == label), table[2], -np.inf).argmax()] = True
    return [
        Hit(offset + start / rate, offset + end / rate, score, revision, int(row), passes[int(owner)])
        for start, end, _, row, revision, owner, score in np.c_[table.T, scores][is_hit & is_own].tolist()
    ]


def _judged(heard: SectionCandidates, samples: np.ndarray, section: Section) -> np.ndarray:
    """A column for each chosen candidate: its span in samples, log odds, row and revision."""
    (detector, _, found, origin), rate, first = heard, section.recording.rate, section.wanted.start
    if len(samples) < PARTIAL * detector.plan.calls[0].duration * rate:
        found = found.take(np.empty(0, int))
    rows, log_odds = detector.judge(found)
    spans = (origin + found.spans[rows] * detector.plan.view.resolution.step(rate)).round()
    spans, revised = spans.clip(first, first + len(samples)), log_odds
    if detector.opinion:
        beyond = 2 * detector.plan.view.longest * rate
        is_near = (section.core.start - beyond < spans[:, 0]) & (spans[:, 0] < section.core.stop + beyond)
        revised = detector.opinion.revised(
            np.where(is_near, log_odds, -np.inf), spans, Sound(samples, rate), first
        )
    return np.array([*spans.T, revised, rows, revised - log_odds])


def _by_step(detectors: Sequence[Detector], rate: float) -> list[list[Detector]]:
    groups = defaultdict(list)
    for detector in detectors:
        groups[detector.plan.view.resolution.step(rate)].append(detector)
    return list(groups.values())


def _reach_and_grid(group: Sequence[Detector], rate: float) -> tuple[int, int]:
    """Their grids differ by powers of two, so the coarsest serves them all."""
    return max(each.reach(rate) for each in group), max(each.plan.view.grid(rate) for each in group)


def competition(detectors: Sequence[Detector]) -> tuple[np.ndarray, np.ndarray]:
    """A number for each detector's label, and which pairs of different labels share a band."""
    names = list(dict.fromkeys(each.plan.label for each in detectors))
    labels = np.array([names.index(each.plan.label) for each in detectors], int)
    return labels, sharing_a_band(labels, np.reshape([each.plan.band for each in detectors], (-1, 2)))
