"""Which frequencies a label's calls occupy, and which are searched."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from arcwise.models.finder._examples import Example
from arcwise.views.foreground import clip_background
from arcwise.views.spectra import Spectrogram, mel_edges

SURVEY_BANDS = 48
SURVEYED = 16
USABLE = 0.97  # Of half the sample rate: anti-aliasing filters bend the rest.
ABOVE, BELOW = 4, 3  # How many times higher and lower than an unboxed call the search goes.


def choose_bands(
    examples: Sequence[Example], ceiling: float
) -> tuple[tuple[float, float], tuple[float, float]]:
    """The calls' limits, and the limits of the search, in Hz.

    Where most examples are boxed, both are the boxes' limits. Otherwise the search takes in plenty on each
    side, since the lack of sound there tells a call from a broader one.
    """
    ceiling = min(ceiling, *(example.scene.rate / 2 for example in examples))
    top = USABLE * ceiling
    length = float(np.median([example.duration for example in examples]))
    boxes = np.array([(e.low or 0, e.high) for e in examples if e.high and e.high > (e.low or 0)])
    if 2 * len(boxes) > len(examples):
        low, high = float(np.quantile(boxes[:, 0], 0.1)), float(np.quantile(boxes[:, 1], 0.9))
        spare = max(0.1 * (high - low), 4 / length)
        highest = min(high + spare, top)
        return (low, min(high, ceiling)), (float(np.clip(low - spare, highest / 100, 0.9 * highest)), highest)
    low, high = _occupied(examples[:: -(-len(examples) // SURVEYED)], length, top)
    highest = min(ABOVE * high, top)
    return (low, high), (max(highest / 100, low / BELOW), highest)


def _occupied(examples: Sequence[Example], length: float, top: float) -> tuple[float, float]:
    """Where the examples rise furthest above the sound beside them."""
    edges = mel_edges(min(8 / length, top / 50), top, SURVEY_BANDS, corner=100 / length)
    rises = []
    for example in examples:
        rate = example.scene.rate
        spectrogram = _survey(tuple(edges), rate, max(16, 1 << int(np.log2(max(length * rate / 4, 1)))))
        first = round(max(example.start - 2 * example.duration, 0) * rate)
        power = spectrogram.of_clip(
            example.scene.samples[first : round((example.end + 2 * example.duration) * rate)]
        )
        start, end = ((np.array([example.start, example.end]) * rate - first) / spectrogram.hop).astype(int)
        call = power[start : end + 1].mean(axis=0)
        noise = clip_background(power)
        rises.append(np.log10(1 + call / (noise + 1e-4 * call.max() + 1e-30)))
    rise = np.mean(rises, axis=0)
    rise -= min(rise.min(), np.log10(2))
    occupied = np.flatnonzero(rise >= max(rise.max() / 2, rise.max() - 2.5))
    return float(f"{edges[occupied[0]]:.3g}"), float(f"{edges[occupied[-1] + 2]:.3g}")


@lru_cache(maxsize=16)
def _survey(edges: tuple[float, ...], rate: float, window: int) -> Spectrogram:
    return Spectrogram.from_edges(np.array(edges), rate, window, window // 2)
