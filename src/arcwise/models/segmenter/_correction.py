"""How someone cuts their recordings, learnt from their marks."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_expit

from arcwise.compute.sampling import evenly
from arcwise.detection.spans import overlaps
from arcwise.errors import InputError, collecting_problems, notify
from arcwise.io.recordings import Recording
from arcwise.io.storage import stored_array
from arcwise.learning.network import CLIP
from arcwise.models.segmenter import _settings as tuned
from arcwise.models.segmenter._candidates import EVIDENCE, Candidates
from arcwise.models.segmenter._segmenter import Segmenter, context_network
from arcwise.models.segmenter._selection import units_among
from arcwise.signals.event import Event

# The evidence for which a model saved by 0.2.0 holds no weights.
_SINCE_0_2 = "zoned", "beyond zone", "other bands", "roughness"


class Correction(NamedTuple):
    """A correction to the segmenter's log odds, linear in its evidence, and to the bounds that it gives."""

    weights: np.ndarray  # One for each piece of evidence, and then a constant.
    margins: np.ndarray  # Seconds to add to a unit's start and to its end.

    @classmethod
    def none(cls) -> "Correction":
        return cls(np.zeros(len(context_network().fitted["mean"]) + 1), np.zeros(2))

    @classmethod
    def learn(cls, marks: Sequence[Event]) -> "Correction":
        """Only where nearly every unit of a stretch is marked do its other sounds count as no units."""
        with collecting_problems(quiet=True):  # They were reported when the examples were read.
            sections = list(_training_data(marks))
        if not sections:
            return cls.none()
        evidence, targets, misses = (np.concatenate(part) for part in zip(*sections))
        inputs, offsets = _inputs(evidence), context_network()(evidence).astype(float)

        def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
            odds = offsets + inputs @ weights
            value = -targets @ log_expit(odds) - (1 - targets) @ log_expit(-odds)
            slope = (expit(odds) - targets) @ inputs
            return value + tuned.PRIOR * weights @ weights / 2, slope + tuned.PRIOR * weights

        weights = minimize(loss, np.zeros(inputs.shape[1]), jac=True, method="L-BFGS-B").x
        return cls(weights, np.median(misses, axis=0) if len(misses) else np.zeros(2))

    @classmethod
    def mean(cls, corrections: Sequence["Correction"], n_marks: Sequence[int]) -> "Correction":
        """Of what several sets of marks taught, each weighing as much as it has marks."""
        return cls(*(np.average(parts, axis=0, weights=n_marks) for parts in zip(*corrections)))

    @classmethod
    def restore(cls, stored: Any) -> "Correction":
        weights, margins = stored
        if len(weights) == len(cls.none().weights) - len(_SINCE_0_2):
            weights = np.insert(weights, EVIDENCE.index(_SINCE_0_2[0]), np.zeros(len(_SINCE_0_2)))
        return cls(stored_array(weights, float, cls.none().weights.shape), stored_array(margins, float, (2,)))

    def log_odds(self, evidence: np.ndarray) -> np.ndarray:
        return context_network()(evidence) + np.einsum("ij,j->i", _inputs(evidence), self.weights)


def _inputs(evidence: np.ndarray) -> np.ndarray:
    fitted = context_network().fitted
    return np.c_[((evidence - fitted["mean"]) / fitted["scale"]).clip(-CLIP, CLIP), np.ones(len(evidence))]


def _training_data(marks: Sequence[Event]) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """By section: the evidence of the candidates that teach, their targets, and how the marks differ."""
    files, segmenter = defaultdict(list), Segmenter()
    for mark in marks:
        files[str(mark.path), mark.channel].append((mark.start, mark.end))
    chosen = evenly(sorted(files, key=lambda file: sorted(files[file])), tuned.TAUGHT_SECTIONS)
    for path, channel in chosen:
        try:
            recording, seconds = Recording.of(path, channel), np.array(sorted(files[path, channel]))
            marked = (
                s for s in segmenter.sections(recording) if ((s.start <= seconds) & (seconds < s.end)).any()
            )
            sections = [section for section, _ in zip(marked, range(tuned.TAUGHT_SECTIONS // len(chosen)))]
            shortlists = [segmenter.shortlist(section.loaded()) for section in sections]
        except InputError:
            notify(path, "can no longer be read, so its marks do not teach where units start and end")
            continue
        for found, evidence in shortlists:
            taught, targets, misses = _training_rows(found, evidence, seconds * recording.rate)
            yield taught, targets, misses / recording.rate


def _training_rows(
    found: Candidates, evidence: np.ndarray, marks: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    units = units_among(found, evidence, expit(context_network()(evidence)))[0].spans
    best, shared = overlaps(found.spans, marks).max(axis=1), overlaps(units, marks)
    teaches = best > 0
    for first, last in (marks.min(), marks.max()), (-np.inf, np.inf):
        inside = shared[(units[:, 1] > first) & (units[:, 0] < last)]
        if (inside > 0).any(axis=1).sum() >= max(tuned.COMPLETE * len(inside), 3):
            teaches |= (found.spans[:, 1] > first) & (found.spans[:, 0] < last)
    rows, matches = (shared > 0.5).nonzero()
    return (
        evidence[teaches],
        np.interp(best[teaches], [0.4, 0.6, 0.9], [0, 0.7, 1]),
        marks[matches] - units[rows],
    )
