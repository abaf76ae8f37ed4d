"""Excerpts laid end to end, so that one pass of the search's own steps serves them all.

Made-up sounds follow them. Those stand for all that the marks' recordings did not hold.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from arcwise.models.finder._examples import Excerpt
from arcwise.models.finder._settings import CONTEXT

_SHAPES = 64


class Layout(NamedTuple):
    levels: np.ndarray  # (bands, frames)
    spans: np.ndarray  # One for each excerpt.
    made_up: int  # The frame at which the made-up sounds begin.


def laid_out(excerpts: Sequence[Excerpt], call: int) -> Layout:
    levels, spans = end_to_end(excerpts, call)
    return Layout(np.hstack([levels, _made_up_sounds(len(levels), call)]), spans, levels.shape[1])


def end_to_end(excerpts: Sequence[Excerpt], call: int) -> tuple[np.ndarray, np.ndarray]:
    """Their levels and spans. Gaps keep one sound from being taken for the context of the next."""
    pieces, spans, at = [], [], 0
    for each in excerpts:
        sides = each.start, each.levels.shape[1] - each.end
        before, after = (int(max(CONTEXT * call - side, 2)) for side in sides)
        pieces.append(np.zeros((len(each.levels), before + each.levels.shape[1] + after), np.float32))
        pieces[-1][:, before:-after] = each.levels
        spans.append((at + before + each.start, at + before + each.end))
        at += pieces[-1].shape[1]
    return np.hstack(pieces), np.array(spans)


@lru_cache(maxsize=32)
def _made_up_sounds(bands: int, call: int) -> np.ndarray:
    """``(bands, frames)`` levels of tones, sweeps, trills, clicks and rustles, about a call long."""
    rng, rows = np.random.default_rng(0), np.arange(bands)[:, None] / bands
    pieces = []
    for _ in range(_SHAPES):
        time = np.linspace(0, 1, max(round(call * 2 ** rng.uniform(-3, 1)), 2))
        pitch = np.interp(time, [0, 0.5, 1], rng.uniform(0, 1) + rng.normal(0, rng.choice([0.02, 0.2]), 3))
        width = 2 ** rng.uniform(0, np.log2(bands)) / bands / 2
        pulses = np.sin(np.pi * (time * rng.choice([1, 1, 2, 4]) + 0.02)) ** 2
        power = 10 ** rng.uniform(0.5, 3) * pulses * np.exp(-0.5 * ((rows - pitch) / width) ** 2)
        pieces.append(np.pad(power, [(0, 0), (call // 2, call // 2)]))
    power = np.hstack(pieces)
    power = power * rng.gamma(8, 1 / 8, power.shape) + rng.gamma(4, 1 / 4, power.shape)
    return np.log((power + 1) / 2).astype(np.float32)
