"""The search for one kind of call, in samples and Hz."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from arcwise.models.finder._band import choose_bands
from arcwise.models.finder._context import REACH
from arcwise.models.finder._examples import Example
from arcwise.models.finder._lesson import Lesson, Stretch
from arcwise.models.finder._matcher import Matcher
from arcwise.models.finder._opinion import Listener
from arcwise.signals.sound import Sound
from arcwise.views.analysis import Analysis
from arcwise.views.encoder import Encoder
from arcwise.views.foreground import STRIDE, Foreground

PIECE = 16384  # Frames searched at once, which bounds memory and keeps the work in cache.
VARIETY = 16  # Calls of one label that differ in length by more than this get detectors of their own.
RIVALS = 32  # The most examples of other labels that serve as counter-examples.
ENOUGH = 200  # Calls, and counter-examples. More would slow the search and teach it little.


class Detector:
    """Finds sounds like the ``calls``, which share a label, at frequencies under ``ceiling``."""

    def __init__(
        self,
        calls: Sequence[Example],
        marks: Sequence[Example],
        encoder: Encoder | None,
        ceiling: float = np.inf,
    ) -> None:
        self.calls = calls = _spread(calls, ENOUGH)
        self.label = calls[0].label
        self.band, searched = choose_bands(calls, ceiling)
        durations = [call.duration for call in calls]
        self._shortest = min(durations)
        self.view = Foreground(*searched, float(np.median(durations)), max(durations))
        self._lesson = Lesson.gather(self.view, calls, self._counter_examples(marks))
        self._listener = None
        if encoder is not None:
            self._listener = Listener(
                encoder, encoder.slowing(Analysis.choose([call.sound for call in calls]))
            )
        # Clips come with no sound around them, so each piece of a recording must lend its own.
        self._matcher = None if self._lesson.bare else Matcher(self._lesson, self._listener)

    def margin(self, rate: float) -> int:
        """How many samples on each side can affect a hit."""
        view = self.view
        frames = view.reach + STRIDE * view.block + REACH * view.call + 3 * round(view.longest / view.hop)
        return frames * view.step(rate)

    def search(self, samples: np.ndarray, rate: float, offset: int) -> np.ndarray:
        """``(4, n)``: each candidate's first and last sample, its log odds, and the nearest of the calls.

        ``samples`` start ``offset`` samples into their recording, from whose start all is counted.
        """
        found = [np.empty((4, 0))]
        if offset + len(samples) < round(self._shortest * rate):
            return found[0]
        step, grid, margin = self.view.step(rate), self.view.grid(rate), self.margin(rate)
        count = -(-len(samples) // max(PIECE * step, 4 * margin))
        edges = offset + np.arange(count + 1) * len(samples) // count
        for low, high in pairwise(edges.tolist()):
            first = -(-max(low - margin, offset) // grid) * grid
            piece = samples[first - offset : high + margin - offset]
            if not len(piece):
                continue
            levels = self.view.levels(piece, rate)
            stretch = Stretch(Sound(piece, rate), 0, 0, step)
            matcher = self._matcher or Matcher(self._lesson.joined(stretch, levels), self._listener)
            starts, ends, log_odds, nearest = matcher(stretch, levels)
            spans = np.round(np.array([starts, ends]) * step).clip(0, len(piece)) + first
            inside = 2 * (spans[1] - spans[0]) > (ends - starts) * step
            own = inside & (low <= spans[0]) & (spans[0] < high)
            found.append(np.array([*spans, log_odds, nearest])[:, own])
        return np.hstack(found)

    def _counter_examples(self, marks: Sequence[Example]) -> list[Example]:
        """Those marked as such, for this label or for none, and other labels' calls of a like size."""
        searched, view = {mark.label for mark in marks if mark.positive}, self.view
        usable = [mark for mark in marks if mark.scene.rate >= 2 * view.high]
        denied = [m for m in usable if not m.positive and (m.label == self.label or m.label not in searched)]
        rivals = [
            mark
            for mark in usable
            if mark.positive
            and mark.label != self.label
            and view.length / 2 < mark.duration < 2 * view.length
            and (mark.low or 0) < self.band[1]
            and (mark.high or np.inf) > self.band[0]
        ]
        rivals = _spread(rivals, RIVALS)
        return _spread(denied, ENOUGH) + [
            rival for rival in rivals if not any(map(rival.coincides, self.calls))
        ]


def by_length(calls: Sequence[Example]) -> Iterator[Sequence[Example]]:
    """Groups that one hop can serve."""
    shortest, longest = min(call.duration for call in calls), max(call.duration for call in calls)
    if longest <= VARIETY * shortest:
        yield calls
    else:
        yield from by_length([call for call in calls if call.duration**2 < shortest * longest])
        yield from by_length([call for call in calls if call.duration**2 >= shortest * longest])


def _spread(examples: Sequence[Example], most: int) -> list[Example]:
    """Up to ``most`` of them, from first to last."""
    count = min(len(examples), most)
    return [examples[index * len(examples) // count] for index in range(count)]
