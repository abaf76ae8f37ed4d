"""A recording at several time scales, each as its power over the running background."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.ndimage import maximum_filter1d, median_filter, uniform_filter1d
from scipy.special import gammaincinv

from arcwise.models.segmenter import _settings as tuned
from arcwise.views.background import BLOCKS, STRIDE, running_background
from arcwise.views.power import band_powers
from arcwise.views.resolution import Resolution, for_units


@dataclass(frozen=True, eq=False)
class Layer:
    """Frame ``k`` is centred on sample ``first + k * step``."""

    ratios: np.ndarray  # (frames, bands) power over the background.
    noise: np.ndarray  # (rows, bands): the background's power in each band, for every ``run`` frames.
    run: int
    edges: np.ndarray  # Hz.
    first: float
    step: int
    pooling: int
    dof: np.ndarray  # Independent samples of noise in a frame of each band.
    finer_from: float  # Hz: the lowest pitch that a finer layer shows too. 0 if it shows them all.

    def spread(self, zone: slice) -> float:
        """The standard deviation of the mean ratio of some bands, in steady noise."""
        return float(np.sqrt((1 / self.dof[zone]).sum()) / len(self.dof[zone]))


@lru_cache(maxsize=32)
def resolutions(rate: float, low: float, high: float) -> tuple[Resolution, ...]:
    """From fine to coarse. Each step is a whole multiple of the last."""
    step, found = max(round(rate * tuned.HOP / (8 if rate > tuned.ULTRASONIC else 1)), 4), []
    while step / rate < 100 * tuned.HOP and (step <= tuned.LONGEST_STEP or high < rate / step * 16):
        found.append(for_units(low, high, step / rate, tuned.BANDS))
        step *= 8
    return tuple(each for each in found if each)


def grid(resolution: Resolution, rate: float) -> int:
    """Stretches that start at multiples of this many samples agree, beyond `reach` from their ends."""
    return resolution.step(rate) * _block(resolution, rate) * STRIDE


def reach(resolution: Resolution, rate: float) -> int:
    return (BLOCKS + STRIDE) // 2 * grid(resolution, rate) // STRIDE


def layers(
    samples: np.ndarray, rate: float, wanted: Iterable[Resolution], every: Sequence[Resolution]
) -> Iterator[Layer]:
    """Those of the wanted resolutions, which are among ``every`` one that is used."""
    for resolution, (power, silent) in band_powers(samples, rate, wanted).items():
        if len(power) < 4 * tuned.MOMENT:
            continue
        transform, block = resolution.at(rate), _block(resolution, rate)
        dof = resolution.dof
        finer_low = min((each.low for each in every if each.hop < resolution.hop), default=np.inf)
        noise = _background(power, silent, block, dof)
        ratios = power / np.repeat(noise, block * STRIDE, axis=0)[: len(power)]
        ratios[silent] = np.maximum(ratios[silent], 1)
        noise *= np.float32(resolution.edges[2:] - resolution.edges[:-2]) / np.float32(rate)
        for pooling in tuned.POOLING:
            if len(pooled := _means(ratios, pooling)) >= 4 * tuned.SHORTEST:
                first, step = (pooling - 1) / 2 * transform.hop, pooling * transform.hop
                run, own = block * STRIDE // pooling, dof * max(pooling / 2, 0.7)
                finer_from = finer_low if pooling == 1 else 0
                yield Layer(pooled, noise, run, resolution.edges, first, step, pooling, own, finer_from)


def _block(resolution: Resolution, rate: float) -> int:
    return int(np.clip(1 << int(np.log2(tuned.LONGEST_BLOCK / resolution.step(rate))), 16, tuned.BLOCK))


def _means(frames: np.ndarray, size: int) -> np.ndarray:
    if size == 1:
        return frames
    whole = frames[: len(frames) // size * size].reshape(-1, size, frames.shape[1])
    return np.einsum("ijk->ik", whole) / np.float32(size)


def _background(power: np.ndarray, silent: np.ndarray, block: int, dof: np.ndarray) -> np.ndarray:
    """Minimum statistics (Martin, 2001), which dense song cannot raise, less their bias in steady noise."""
    moments, each = _means(power, tuned.MOMENT), block // tuned.MOMENT
    firsts = np.arange(0, max(len(moments) - each // 2, 1), each)
    is_silent = np.logical_or.reduceat(silent, firsts * tuned.MOMENT)
    quietest = np.minimum.reduceat(moments, firsts)
    heard = np.flatnonzero(~is_silent)
    if len(heard) < BLOCKS // 3:  # Too brief for a running estimate.
        own = quietest[heard] if len(heard) else moments
        noise = np.quantile(own, [tuned.QUANTILE], axis=0).astype(np.float32)
    else:
        noise = running_background(quietest, is_silent, 1, tuned.QUANTILE)
    shape = dof * tuned.MOMENT / 2
    noise = noise / np.float32(gammaincinv(shape, 1 - (1 - tuned.QUANTILE) ** (1 / each)) / shape)
    rows = np.arange(-(-len(power) // (block * STRIDE)))
    noise, blocks = (
        noise[rows.clip(max=len(noise) - 1)],
        (rows * STRIDE + STRIDE // 2).clip(max=len(firsts) - 1),
    )
    # Between silences there may be nothing but calls, and a steady tone is then told by the bands beside it.
    is_gated = uniform_filter1d(1.0 * np.diff(is_silent, prepend=False), BLOCKS)[blocks] > 2.5 / BLOCKS
    if is_gated.any():
        noise[is_gated] = np.minimum(noise[is_gated], 4 * median_filter(noise[is_gated], (1, 11)))
    loudest = maximum_filter1d(np.maximum.reduceat(moments.mean(axis=1), firsts), BLOCKS)[blocks]
    least = np.maximum(tuned.EMPTY_BAND * np.median(noise, axis=1), tuned.RANGE * loudest) + 1e-30
    return np.maximum(noise, least[:, None], dtype=np.float32)
