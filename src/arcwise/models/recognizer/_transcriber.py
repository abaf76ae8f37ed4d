"""Label every unit of a recording: cut as the examples were cut, name each unit, and weigh their order."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.special import expit

from arcwise.detection.sections import Section
from arcwise.detection.spans import kept_apart
from arcwise.io.recordings import Recording
from arcwise.models.recognizer._settings import CLEAR_UNIT, FOLLOWING, ORDER_PRIOR, ORDER_WEIGHT, STRANGE_UNIT
from arcwise.models.segmenter import Correction, Segmenter, as_events, starting_in, units_among
from arcwise.signals.event import Event
from arcwise.signals.sound import Sound

# From sounds to each one's chances of being each class, and of being none.
Judge = Callable[[Sequence[Sound]], tuple[np.ndarray, np.ndarray]]


@dataclass(frozen=True, eq=False)
class Transcriber:
    """A recogniser's work on one section. ``labels`` are its classes, and then what it calls the unknown."""

    judge: Judge
    labels: list[Any]
    correction: Correction
    transitions: np.ndarray  # How much likelier each class is after each, than on the whole.
    pause: float  # Seconds after which a unit says nothing of the next.
    key: object

    def sections(self, recording: Recording) -> Iterator[Section]:
        return Segmenter().sections(recording)

    def __call__(self, section: Section) -> list[Event]:
        section, rate = section.loaded(), section.recording.rate
        found, evidence = Segmenter().shortlist(section)
        units, scores = units_among(found, evidence, expit(self.correction.log_odds(evidence)))
        beyond, starts = 10 * self.pause * rate, units.spans[:, 0]  # Units nearby still tell on the order.
        is_near = (section.core.start - beyond <= starts) & (starts < section.core.stop + beyond)
        units, scores, first = units.take(is_near), scores[is_near], section.wanted.start
        if not (is_own := starting_in(section, units)).any():
            return []
        thirds = np.diff(units.spans) / 3
        moved = kept_apart(units.spans + (self.correction.margins * rate).clip(-thirds, thirds), units.spans)
        units.spans[:] = moved.round().clip(first, first + len(section.frames))
        chances, strange = self.judge(
            [Sound(section.frames[a:b], rate) for a, b in units.spans.astype(int) - first]
        )
        is_unit = (strange < STRANGE_UNIT) | (scores > CLEAR_UNIT)
        units, is_own, strange = units.take(is_unit), is_own[is_unit], strange[is_unit]
        follows = units.spans[1:, 0] - units.spans[:-1, 1] < self.pause * rate
        chances = posteriors(chances[is_unit], self.transitions, follows)[is_own]
        is_known = strange[is_own] < STRANGE_UNIT
        labels = [self.labels[code] for code in np.where(is_known, chances.argmax(axis=1), -1)]
        events = as_events(
            section, units.take(is_own), np.where(is_known, chances.max(axis=1), strange[is_own])
        )
        return [replace(event, label=label) for event, label in zip(events, labels) if label != "NEG"]


def learn_order(marks: Sequence[Event], classes: list[Any]) -> tuple[np.ndarray, float]:
    """A `Transcriber`'s transitions, from the marks that follow each other closely, and its pause."""
    files, counts = defaultdict(list), np.zeros((len(classes), len(classes)))
    for mark in marks:
        files[str(mark.path), mark.channel].append((mark.start, mark.end, classes.index(mark.label)))
    pause = FOLLOWING * float(np.median([mark.duration for mark in marks] or [0]))
    for (_, end, early), (start, _, late) in (
        pair for own in files.values() for pair in pairwise(sorted(own))
    ):
        counts[early, late] += start - end < pause
    shares = (counts.sum(axis=0) + 1) / (counts.sum() + len(classes))
    chances = (counts + ORDER_PRIOR * shares) / (counts.sum(axis=1, keepdims=True) + ORDER_PRIOR)
    return (chances / shares) ** ORDER_WEIGHT, pause


def posteriors(chances: np.ndarray, transitions: np.ndarray, follows: np.ndarray) -> np.ndarray:
    """The forward-backward algorithm. Where a unit does not follow the last, the chain begins afresh."""
    before, after = np.ones((2, *chances.shape))
    for at in np.flatnonzero(follows):
        before[at + 1] = (message := (before[at] * chances[at]) @ transitions) / message.sum()
    for at in np.flatnonzero(follows)[::-1]:
        after[at] = (message := transitions @ (after[at + 1] * chances[at + 1])) / message.sum()
    return (joint := before * chances * after) / joint.sum(axis=1, keepdims=True)
