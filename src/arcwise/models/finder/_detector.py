"""The search for one type of call, in samples and Hz."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from arcwise.compute.sampling import evenly
from arcwise.detection.foreground import Foreground
from arcwise.detection.spans import are_one, non_max_suppression
from arcwise.learning.network import Network, read_networks
from arcwise.models.finder._band import box_of, choose_bands
from arcwise.models.finder._bouts import bout_evidence
from arcwise.models.finder._examples import Example
from arcwise.models.finder._matcher import EVIDENCE, Candidates, Matcher
from arcwise.models.finder._opinion import Opinion
from arcwise.models.finder._settings import (
    BOUT_LENGTHS,
    BOUT_SECONDS,
    CONTEXT,
    FEWEST_BOUT_LENGTHS,
    HARD_NEGATIVES,
    LENGTH_RATIO,
    MOST_CALLS,
    MOST_RIVALS,
    PRESENCE,
    SHRINKAGE,
)
from arcwise.models.finder._training_set import TrainingSet
from arcwise.signals.event import Event
from arcwise.signals.item import digest
from arcwise.views.encoder import Encoder
from arcwise.views.resolution import for_calls

FITTED = Path(__file__).with_name("_fitted.json")
PIECE = 16384  # Frames searched at once, which bounds memory and keeps the work in cache.
_LOUDNESS = EVIDENCE.index("loudness own")


class Plan:
    """What a detector for these calls looks at and learns from, at frequencies under ``ceiling``."""

    def __init__(
        self, calls: Sequence[Example], examples: Sequence[Example], ceiling: float = np.inf
    ) -> None:
        self.calls = evenly(sorted(calls, key=canonical), MOST_CALLS)
        self.label = calls[0].label
        self.band, searched = choose_bands(self.calls, ceiling)
        durations = [call.duration for call in self.calls]
        length, self.shortest = float(np.median(durations)), min(durations)
        self.view = Foreground(for_calls(*searched, length, self.band[0]), length, max(durations))
        self.denied = self._counter_examples(sorted(examples, key=canonical))

    def _counter_examples(self, examples: Sequence[Example]) -> list[Example]:
        """Those marked as such, for this label or for none, and other labels' calls of a like size."""
        searched, view = {each.label for each in examples if each.positive}, self.view
        usable = [each for each in examples if each.rate >= 2 * view.resolution.high]
        denied = [e for e in usable if not e.positive and (e.label == self.label or e.label not in searched)]
        places = [call.event for call in self.calls if call.event]
        rivals = [
            each
            for each in usable
            if each.positive
            and each.label != self.label
            and view.length / 2 < each.duration < 2 * view.length
            and (each.low or 0) < self.band[1]
            and (each.high or np.inf) > self.band[0]
        ]
        rivals = [
            each for each in evenly(rivals, MOST_RIVALS) if not any(_coincide(each.event, e) for e in places)
        ]
        return evenly(denied, MOST_CALLS) + rivals


class Detector:
    """Finds sounds like the calls of a plan."""

    def __init__(self, plan: Plan, encoder: Encoder | None = None) -> None:
        self.plan, resolution = plan, plan.view.resolution
        self.opinion = encoder and Opinion(encoder, plan.calls)
        calls, denied = (
            [each.excerpt_at(resolution) for each in own if each.excerpts]
            for own in (plan.calls, plan.denied)
        )
        unmarked = evenly([each for call in plan.calls for each in call.unmarked], 3 * HARD_NEGATIVES)
        data = TrainingSet.of(plan.view, calls, denied, [each.at(resolution) for each in unmarked])
        self._matcher = Matcher(plan.view, data)
        view = plan.view
        self.bout = max(min(BOUT_LENGTHS, BOUT_SECONDS / view.length), FEWEST_BOUT_LENGTHS)
        self._reach = (CONTEXT + 2) * view.call + 3 * round(view.longest / resolution.hop)  # Frames.

    def reach(self, rate: float) -> int:
        """How many samples on each side can affect a hit."""
        view, heard = self.plan.view, round(self.opinion.likeness.reach * rate) if self.opinion else 0
        frames = view.reach + self._reach + round((self.bout + 4) * view.call)
        return frames * view.resolution.step(rate) + heard

    def candidates(self, power: np.ndarray, silent: np.ndarray) -> Candidates:
        """In time order, with spans in frames."""
        levels, found = self.plan.view.levels(power, silent), []
        size = max(PIECE, 4 * self._reach)
        for start in range(0, levels.shape[1], size):
            first = max(start - self._reach, 0)
            piece = self._matcher(levels[:, first : start + size + self._reach])
            piece.spans[:] += first
            starts, ends = piece.spans.clip(0, levels.shape[1] - 1).T
            is_inside = 2 * (ends - starts) > np.diff(piece.spans)[:, 0]
            found.append(piece.take(is_inside & (start <= starts) & (starts < start + size)))
        return Candidates(*map(np.concatenate, zip(*found)))

    def judge(self, found: Candidates) -> tuple[Candidates, np.ndarray]:
        """The candidates that outscore those that they overlap, and their log odds."""
        kept, evidence = among_neighbours(found, networks(), self.plan.view.call, self.bout)
        return kept, final_odds(networks(), evidence)


def networks() -> dict[str, Network]:
    """For a candidate alone and among its neighbours, and a logistic regression on the main similarities."""
    return read_networks(FITTED)


def final_odds(judges: dict[str, Network], evidence: np.ndarray) -> np.ndarray:
    return _shrunk(judges["in bout"](evidence), judges, evidence) + PRESENCE


def _shrunk(log_odds: np.ndarray, judges: dict[str, Network], evidence: np.ndarray) -> np.ndarray:
    """Shrink a network towards the regression, which ranks better on sounds unlike any that it met."""
    return (1 - SHRINKAGE) * log_odds + SHRINKAGE * judges["linear"](evidence[:, : len(EVIDENCE)])


def among_neighbours(
    found: Candidates, judges: dict[str, Network], call: int, reach: float
) -> tuple[Candidates, np.ndarray]:
    """The best of each overlapping few, and their evidence with that of the candidates around them."""
    log_odds = judges["alone"](found.evidence)
    is_kept = non_max_suppression(found.spans, _shrunk(log_odds, judges, found.evidence))
    kept = found.take(is_kept)
    bouts = bout_evidence(
        kept.spans / call, log_odds[is_kept], kept.evidence[:, _LOUDNESS], kept.vectors, reach
    )
    return kept, np.hstack([kept.evidence, bouts])


def call_types(calls: Sequence[Example]) -> Iterator[Sequence[Example]]:
    """Split a label's calls until one hop and one band can serve each group."""
    by_length = sorted(calls, key=canonical)
    if by_length[-1].duration > LENGTH_RATIO * by_length[0].duration:
        cut = int(np.diff(np.log([call.duration for call in by_length])).argmax()) + 1
        middle = sum(call.duration**2 < by_length[0].duration * by_length[-1].duration for call in calls)
        cut = cut if len(calls) < 20 else middle
        yield from call_types(by_length[:cut])
        yield from call_types(by_length[cut:])
        return
    boxes = [box_of(call) or (0, np.inf) for call in by_length]
    for _, high in sorted(boxes, key=lambda box: box[1]):
        above = [call for call, box in zip(by_length, boxes) if box[0] > 2 * high]
        if above and len(above) + sum(box[1] <= high for box in boxes) == len(calls):
            yield from call_types([call for call in by_length if call not in above])
            yield from call_types(above)
            return
    yield by_length


def canonical(example: Example) -> tuple[float, bytes, str]:
    """An order of examples that owes nothing to the one in which they came."""
    place = f"{example.event.start:.6f}" if example.event else ""
    return round(example.duration, 7), digest(example.sound) if example.sound else b"", place


def _coincide(one: Event | None, other: Event) -> bool:
    if one is None or str(one.path) != str(other.path):
        return False
    return are_one((one.start, one.end), (other.start, other.end))
