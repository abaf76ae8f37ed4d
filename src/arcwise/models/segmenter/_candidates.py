"""Candidate units: the component tree of each layer's envelope, and what can be measured of each node."""

from typing import NamedTuple

import numpy as np

from arcwise.compute.jit import kernel
from arcwise.detection.components import SHAPE, Ladder, component_tree, shapes
from arcwise.models.segmenter._layers import Layer
from arcwise.models.segmenter._settings import ALIKE, LADDER, LONGEST, PROMINENCE, SHORTEST

_CURVES = "whitened", "energy", "breadth"
_RUNGS = 64  # More than any recording's range needs.
EVIDENCE = (
    *(f"{curve} {measure}" for curve in _CURVES for measure in SHAPE),
    *("seconds", "pitch", "width", "frames", "pooling", "cycles", "significance", "stability", "growth"),
    *("height", "purity", "change", "novelty before", "novelty after", "slope"),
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
    curves, sums = np.empty((len(_CURVES), count), np.float32), np.empty((2, count + 1, bands))
    _envelopes(layer.ratios, layer.noise, layer.run, curves, sums)
    curves = _smoothed(curves)
    thresholds = 1 + layer.spread * LADDER ** np.arange(_RUNGS)
    peaks = thresholds * (1 + PROMINENCE * min(layer.spread, 0.3))
    nodes = component_tree(curves[0], Ladder(thresholds, peaks, SHORTEST, LONGEST, ALIKE))
    total, (firsts, stops) = len(nodes), nodes[:, :2].T.astype(np.intp)
    measured = shapes(np.log10(np.maximum(curves, 0.5)), firsts, stops)
    spectral, limits = _spectra(layer, sums, firsts, stops)
    seconds, frames = np.log((stops - firsts) * layer.step / rate), np.log(stops - firsts)
    pitch, level, width, height, *rest = spectral
    significance = np.log(np.maximum(10 ** (measured[:, 0, 0] ** 2) - 1, 1e-3) / layer.spread)
    columns = seconds, pitch, width, frames, np.full(total, np.log(layer.pooling)), seconds + pitch
    evidence = np.c_[
        measured.reshape(total, len(_CURVES) * len(SHAPE)),
        np.transpose([*columns, significance, *np.log(nodes[:, 2:].T), height, *rest]),
    ]
    return Candidates(
        layer.first + (nodes[:, :2] - 0.5) * layer.step, limits, level, evidence.astype(np.float32)
    )


def _smoothed(curves: np.ndarray) -> np.ndarray:
    padded = np.pad(curves, [(0, 0), (1, 1)], "edge")
    return (padded[:, :-2] + padded[:, 2:] + 2 * curves) / 4


def _spectra(
    layer: Layer, sums: np.ndarray, firsts: np.ndarray, stops: np.ndarray
) -> tuple[list[np.ndarray], np.ndarray]:
    """What the bands say of each span, and its limits in Hz."""

    def mean(kind: int, first: np.ndarray, stop: np.ndarray) -> np.ndarray:
        first, stop = first.clip(0, len(layer.ratios)), stop.clip(0, len(layer.ratios))
        return (sums[kind, stop] - sums[kind, first]) / np.maximum(stop - first, 1)[:, None]

    def angle(one: np.ndarray, other: np.ndarray) -> np.ndarray:
        cosine = (one * other).sum(axis=1) / np.sqrt((one**2).sum(axis=1) * (other**2).sum(axis=1) + 1e-9)
        return np.sqrt(np.maximum(1 - cosine, 0))

    def centre(roots: np.ndarray) -> np.ndarray:
        weights = roots.clip(0) ** 4 + 1e-6
        return (weights * octaves).sum(axis=1) / weights.sum(axis=1)

    half = (stops - firsts + 1) // 2
    excess = np.maximum(mean(0, firsts, stops) - 1, 1e-6)
    shares, octaves = excess / excess.sum(axis=1, keepdims=True), np.log(layer.edges[1:-1])
    pitch = (shares * octaves).sum(axis=1)
    power = excess * layer.noise[firsts // layer.run]
    early, late = mean(1, firsts, firsts + half), mean(1, stops - half, stops)
    measures = [
        pitch,
        np.log10(power.sum(axis=1)),
        np.sqrt((shares * (octaves - pitch[:, None]) ** 2).sum(axis=1)),
        (shares * np.linspace(0, 1, len(octaves))).sum(axis=1),
        np.log((shares**2).sum(axis=1) * len(octaves)),
        angle(early, late),
        angle(early, mean(1, firsts - half, firsts)),
        angle(late, mean(1, stops, stops + half)),
        centre(late) - centre(early),
    ]
    # The bands that stand out nearly as far as any, and hold some of the power.
    chance = 5 / np.sqrt(layer.freedom * half[:, None])
    strongest = excess.max(axis=1, keepdims=True)
    is_used = excess >= np.minimum(np.maximum(1 + chance, strongest / 100), strongest / 2)
    is_used &= power >= (power * is_used).max(axis=1, keepdims=True) / 300
    lowest, highest = is_used.argmax(axis=1), len(octaves) - is_used[:, ::-1].argmax(axis=1)
    between = (layer.edges[1:] + layer.edges[:-1]) / 2
    return measures, np.c_[between[lowest], between[highest]]


@kernel
def _envelopes(ratios: np.ndarray, noise: np.ndarray, run: int, curves: np.ndarray, sums: np.ndarray) -> None:
    """Three means over the bands, 1 at the background; and running sums of ratios and their 4th roots."""
    bands, roots = ratios.shape[1], np.empty(ratios.shape[1], np.float32)
    for band in range(bands):
        sums[0, 0, band] = sums[1, 0, band] = 0
    for frame in range(len(ratios)):
        whitened = energy = background = breadth = np.float32(0)
        own, weights = ratios[frame], noise[frame // run]
        for band in range(bands):  # Loops that carry no sum from band to band are vectorised.
            roots[band] = np.sqrt(np.sqrt(own[band]))
        for band in range(bands):
            sums[0, frame + 1, band] = sums[0, frame, band] + own[band]
            sums[1, frame + 1, band] = sums[1, frame, band] + (roots[band] - np.float32(0.9))
        for band in range(bands):
            whitened, breadth = whitened + own[band], breadth + roots[band]
            energy, background = energy + own[band] * weights[band], background + weights[band]
        curves[0, frame], curves[1, frame] = whitened / bands, energy / background
        curves[2, frame] = (breadth / bands) ** 4
