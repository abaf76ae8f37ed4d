"""Candidate units: the component trees of each layer's envelopes, and what can be measured of each node.

There is an envelope of all the bands, and one of each of some zones of them. In its own zone a faint whistle
stands out further, and a call is not hidden by a longer sound at another pitch.
"""

from typing import NamedTuple

import numpy as np

from arcwise.compute.jit import kernel
from arcwise.detection.components import SHAPE, Ladder, component_tree, shapes
from arcwise.detection.spans import nearly_among
from arcwise.models.segmenter import _settings as tuned
from arcwise.models.segmenter._layers import Layer
from arcwise.models.segmenter._spectra import spectra

_CURVES = "whitened", "energy", "breadth"
_SHAPES = tuple(f"{curve} {measure}" for curve in _CURVES for measure in SHAPE)
_RUNGS = 64  # More than any recording's range needs.
EVIDENCE = (
    *_SHAPES,
    *("seconds", "pitch", "width", "frames", "pooling", "cycles", "significance", "stability", "growth"),
    *("height", "purity", "change", "novelty before", "novelty after", "slope"),
    *("zoned", "beyond zone", "other bands", "roughness"),
)


class Candidates(NamedTuple):
    spans: np.ndarray  # (n, 2), in samples.
    bands: np.ndarray  # (n, 2), in Hz.
    levels: np.ndarray  # The log of its power, on a scale that differs between sections.
    evidence: np.ndarray  # (n, len(EVIDENCE))

    @classmethod
    def joined(cls, parts: "list[Candidates]") -> "Candidates":
        return cls(*map(np.concatenate, zip(*parts)))

    def take(self, rows: np.ndarray) -> "Candidates":
        return Candidates(*(part[rows] for part in self))


def candidates(layer: Layer, rate: float) -> Candidates:
    count, bands = layer.ratios.shape
    # Each zone is two neighbouring groups of bands, so that zones overlap by half.
    zones = tuned.ZONES if bands >= 2 * (tuned.ZONES + 1) else 0
    cuts = np.linspace(0, bands, zones + 2).round().astype(np.intp)
    curves, sums = np.empty((1 + zones, len(_CURVES), count), np.float32), np.empty((2, count + 1, bands))
    _envelopes(layer.ratios, layer.noise, layer.run, cuts, curves, sums)
    _smooth(curves.reshape(-1, count))
    every = slice(0, bands)
    whole = _nodes(layer, curves[0, 0], every)
    found = _measured(layer, rate, curves[0], sums, whole, every)
    # A stretch that holds two sounds is left to the zones of each.
    is_one = (found.evidence[:, EVIDENCE.index("other bands")] < tuned.MIXED) | (not zones)
    parts, whole = [found.take(is_one)], whole[is_one]
    middles = np.r_[0, (cuts[1:-2] + cuts[2:-1]) // 2, bands]
    for at in range(zones):
        nodes = _nodes(layer, curves[1 + at, 0], zone := slice(cuts[at], cuts[at + 2]))
        nodes = nodes[~nearly_among(nodes[:, :2], whole[:, :2], tuned.SAME_SPAN)]
        firsts, stops = nodes[:, :2].T.astype(np.intp)
        peaks = zone.start + (sums[0, stops, zone] - sums[0, firsts, zone]).argmax(axis=1)
        is_central = (middles[at] <= peaks) & (peaks < middles[at + 1])
        parts.append(_measured(layer, rate, curves[1 + at], sums, nodes[is_central], zone))
    found = Candidates.joined(parts)
    frames, pitch = (np.exp(found.evidence[:, EVIDENCE.index(name)]) for name in ("frames", "pitch"))
    return found.take((frames.round() >= tuned.BLURRED) | (pitch < layer.finer_from))


def _nodes(layer: Layer, envelope: np.ndarray, zone: slice) -> np.ndarray:
    spread = layer.spread(zone)
    thresholds = 1 + spread * tuned.LADDER ** np.arange(_RUNGS)
    peaks = thresholds * (1 + tuned.PROMINENCE * min(spread, 0.3))
    shortest = tuned.SHORTEST if layer.finer_from else tuned.BLURRED
    nodes = component_tree(envelope, Ladder(thresholds, peaks, shortest, tuned.LONGEST, tuned.ALIKE))
    # A sound too long for this layer joins its background. A step in that is no start or end of a sound.
    rises = layer.noise[1:, zone] / layer.noise[:-1, zone]
    steps = [layer.run * (1 + np.flatnonzero(each.max(axis=1) > tuned.STEP)) for each in (1 / rises, rises)]
    false_starts, false_ends = (np.add.outer(each, [-1, 0, 1]) for each in steps)
    return nodes[~np.isin(nodes[:, 0], false_starts) & ~np.isin(nodes[:, 1], false_ends)]


def _measured(
    layer: Layer, rate: float, curves: np.ndarray, sums: np.ndarray, nodes: np.ndarray, zone: slice
) -> Candidates:
    firsts, stops = nodes[:, :2].T.astype(np.intp)
    measured = shapes(np.log10(np.maximum(curves, 0.5)), firsts, stops).reshape(len(nodes), len(_SHAPES))
    columns, levels, limits = spectra(layer, sums, firsts, stops, zone)
    seconds, excess = np.log((stops - firsts) * layer.step / rate), 10 ** (measured[:, 0] ** 2) - 1
    columns |= dict(zip(_SHAPES, measured.T)) | {
        "seconds": seconds,
        "frames": np.log(stops - firsts),
        "pooling": np.full(len(nodes), np.log(layer.pooling)),
        "cycles": np.minimum(seconds + columns["pitch"], np.log(tuned.MANY_CYCLES)),
        "significance": np.log(np.maximum(excess, 1e-3) / layer.spread(zone)),
        "stability": np.log(nodes[:, 2]),
        "growth": np.log(nodes[:, 3]),
        "zoned": np.full(len(nodes), zone.stop - zone.start < layer.ratios.shape[1]),
    }
    evidence = np.stack([columns[name] for name in EVIDENCE], axis=1, dtype=np.float32)
    return Candidates(layer.first + (nodes[:, :2] - 0.5) * layer.step, limits, levels, evidence)


@kernel
def _smooth(curves: np.ndarray) -> None:
    """In place, with weights of 1, 2 and 1."""
    padded = np.empty(curves.shape[1] + 2, np.float32)
    for curve in curves:
        for at in range(len(curve)):
            padded[at + 1] = curve[at]
        padded[0], padded[-1] = curve[0], curve[-1]
        for at in range(len(curve)):
            curve[at] = (padded[at] + padded[at + 2] + np.float32(2) * padded[at + 1]) * np.float32(0.25)


@kernel
def _envelopes(
    ratios: np.ndarray, noise: np.ndarray, run: int, cuts: np.ndarray, curves: np.ndarray, sums: np.ndarray
) -> None:
    """Three means over each zone, 1 at the background; and running sums of ratios and their 4th roots.

    Each run of frames is turned to lie band by band, so that the sums over bands are vectorised.
    """
    count, bands = ratios.shape
    turned, roots = np.empty((2, bands, run + 8), np.float32), np.empty(bands, np.float32)
    for band in range(bands):
        sums[0, 0, band] = sums[1, 0, band] = 0
    for first in range(0, count, run):
        size, weights = min(run, count - first), noise[first // run]
        for at in range(size):
            own, frame = ratios[first + at], first + at
            for band in range(bands):
                roots[band] = np.sqrt(np.sqrt(own[band]))
            for band in range(bands):
                sums[0, frame + 1, band] = sums[0, frame, band] + own[band]
                sums[1, frame + 1, band] = sums[1, frame, band] + (roots[band] - np.float32(0.9))
            for band in range(bands):
                turned[0, band, at], turned[1, band, at] = own[band], roots[band]
        for zone in range(len(curves)):
            low, high = (cuts[zone - 1], cuts[zone + 1]) if zone else (0, bands)
            whitened, energy = curves[zone, 0, first : first + size], curves[zone, 1, first : first + size]
            breadth = curves[zone, 2, first : first + size]
            share, total = np.float32(1 / (high - low)), weights[low:high].sum()
            for at in range(size):
                whitened[at] = energy[at] = breadth[at] = 0
            for band in range(low, high):
                ratio, root, weight = turned[0, band], turned[1, band], weights[band] / total
                for at in range(size):
                    whitened[at] += share * ratio[at]
                    energy[at] += weight * ratio[at]
                    breadth[at] += share * root[at]
            for at in range(size):
                breadth[at] = np.square(np.square(breadth[at]))
