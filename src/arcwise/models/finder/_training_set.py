"""Excerpts laid end to end, so that one pass of the search's own steps serves them all."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from arcwise.compute.sampling import evenly
from arcwise.detection.foreground import Foreground
from arcwise.models.finder._distractors import decoys, distractor_bank, glides
from arcwise.models.finder._examples import Excerpt
from arcwise.models.finder._settings import CONTEXT

_DISGUISED = 5  # How many calls lend their shape to decoys.


@dataclass(frozen=True)
class TrainingSet:
    """The calls, the counter-examples and the unmarked sounds in turn, and then made-up sounds."""

    levels: np.ndarray  # (bands, frames)
    firsts: np.ndarray  # The frame at which each excerpt begins, and then the made-up sounds.
    calls: np.ndarray  # Spans, each (2, n).
    denied: np.ndarray
    unmarked: np.ndarray
    was_heard: np.ndarray  # For each unmarked sound.

    @classmethod
    def of(
        cls,
        view: Foreground,
        calls: Sequence[Excerpt],
        denied: Sequence[Excerpt],
        unmarked: Sequence[Excerpt],
    ) -> "TrainingSet":
        excerpts, bands, side = [*calls, *denied, *unmarked], view.resolution.bands, view.call // 2
        # Gaps keep one call from being taken for the context of the next.
        gaps = [CONTEXT * view.call if at <= len(calls) else 2 for at in range(len(excerpts))]
        pieces = [
            part
            for gap, each in zip(gaps, excerpts)
            for part in (np.zeros((bands, gap), np.float16), each.levels)
        ]
        pieces.append(np.zeros((bands, CONTEXT * view.call), np.float16))
        firsts = np.cumsum([piece.shape[1] for piece in pieces])[::2]
        real = np.hstack(pieces, dtype=np.float32)
        spans = np.array([(each.start, each.end) for each in excerpts]).T + firsts[:-1]
        models = evenly(spans[:, : len(calls)].T.astype(int).tolist(), _DISGUISED)
        made_up = [decoy for start, end in models for decoy in decoys(real[:, start - side : end + side + 1])]
        made_up += [glide for start, end in models[:2] for glide in glides(real[:, start : end + 2])]
        levels = np.hstack([real, *made_up, distractor_bank(bands, view.call)])
        heard = np.array([each.was_heard for each in unmarked], bool)
        return cls(levels, firsts, *np.hsplit(spans, np.cumsum([len(calls), len(denied)])), heard)  # type: ignore[call-arg]
