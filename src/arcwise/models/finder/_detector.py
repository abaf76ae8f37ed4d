"""The search for one type of call."""

import numpy as np

from arcwise.compute.sampling import evenly
from arcwise.models.finder import _settings as tuned
from arcwise.models.finder._encoder import EncoderRegression
from arcwise.models.finder._evidence import MatchedSpans, Matcher
from arcwise.models.finder._odds import chosen, final_odds, fitted
from arcwise.models.finder._plan import Plan
from arcwise.views.encoder import Encoder

PIECE = 16384  # Frames searched at once, which bounds memory and keeps the work in cache.


class Detector:
    """Finds sounds like the calls of a plan. ``calls`` are those that it learnt from."""

    def __init__(self, plan: Plan, encoder: Encoder | None = None) -> None:
        self.plan, self.calls, view = plan, evenly(plan.calls, tuned.MOST_CALLS), plan.view
        self.opinion = encoder and EncoderRegression(encoder, self.calls)
        denied = evenly([each for each in plan.denied if each.excerpts], tuned.MOST_CALLS)
        unmarked = evenly([each for call in plan.calls for each in call.unmarked], 2 * tuned.MOST_CALLS)
        self.excerpts = (
            [each.excerpt_at(view.resolution) for each in self.calls],
            [each.excerpt_at(view.resolution) for each in denied],
            [each.at(view.resolution) for each in unmarked],
        )
        self._matcher = Matcher(view, *self.excerpts, sum(each.is_drawn for each in self.calls))
        lengths = max(min(tuned.BOUT_LENGTHS, tuned.BOUT_SECONDS / view.length), tuned.FEWEST_BOUT_LENGTHS)
        self.bout = round(lengths * view.call)  # Frames.
        self._reach = round(2 * view.call + 3 * self._matcher.propose.longest)

    def reach(self, rate: float) -> int:
        """How many samples on each side can affect a hit."""
        view, heard = self.plan.view, round(self.opinion.likeness.reach * rate) if self.opinion else 0
        return (view.reach + self._reach + self.bout) * view.resolution.step(rate) + heard

    def candidates(self, levels: np.ndarray, searched: np.ndarray | None = None) -> MatchedSpans:
        """In ``(bands, frames)`` levels, or a mask of their frames; in time order, with spans in frames."""
        size, found = max(PIECE, 4 * self._reach), []
        for start in range(0, levels.shape[1], size):
            frames = slice(first := max(start - self._reach, 0), start + size + self._reach)
            piece = self._matcher(levels[:, frames], None if searched is None else searched[frames])
            piece.spans[:] += first
            starts, ends = piece.spans.clip(0, levels.shape[1] - 1).T
            is_inside = 2 * (ends - starts) > np.diff(piece.spans)[:, 0]
            found.append(piece.take(is_inside & (start <= starts) & (starts < start + size)))
        return MatchedSpans(*map(np.concatenate, zip(*found)))

    def judge(self, found: MatchedSpans) -> tuple[np.ndarray, np.ndarray]:
        """The rows of the candidates that outscore those that they overlap, and their log odds."""
        rows, known = chosen(found, self.bout, fitted())
        return rows, final_odds(known, fitted())
