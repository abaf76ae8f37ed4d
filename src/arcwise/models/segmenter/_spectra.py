"""What the bands say of each candidate unit, and which of them are its own."""

from typing import NamedTuple

import numpy as np

from arcwise.compute.jit import inlined, kernel
from arcwise.models.segmenter._layers import Layer
from arcwise.models.segmenter._settings import SPECTRAL_GAP

MEASURES = (
    *("pitch", "width", "height", "purity", "other bands", "roughness", "beyond zone"),
    *("change", "novelty before", "novelty after", "slope"),
)


class Spectra(NamedTuple):
    measures: dict[str, np.ndarray]
    levels: np.ndarray  # The log of the power.
    limits: np.ndarray  # (n, 2), in Hz.


def spectra(layer: Layer, sums: np.ndarray, firsts: np.ndarray, stops: np.ndarray, zone: slice) -> Spectra:
    """``sums`` are the running sums of the layer's ratios and of their 4th roots."""
    count, centres, low, high = len(firsts), layer.edges[1:-1], int(zone.start), int(zone.stop)
    excess = np.maximum((sums[0, stops] - sums[0, firsts]) / (stops - firsts)[:, None] - 1, 1e-6)
    power, (is_own, is_other) = excess * layer.noise[firsts // layer.run], np.zeros((2, *excess.shape), bool)
    chance, frames = 5 / np.sqrt(layer.dof), (stops - firsts + 1) // 2
    _heard_bands(excess, chance, frames, centres, low, high, is_own, is_other)
    rows = np.empty((count, len(MEASURES)))
    _profiles(excess, np.log1p(excess[:, zone]), is_own, is_other, np.log(centres), low, high, rows)
    _changes(sums[1], firsts, stops, np.log(centres), low, high, rows[:, MEASURES.index("change") :])
    # Its limits are those of its own bands that hold some of the power.
    is_used = is_own & (power >= (power * is_own).max(axis=1, keepdims=True) / 300)
    lowest, highest = is_used.argmax(axis=1), len(centres) - is_used[:, ::-1].argmax(axis=1)
    between = (layer.edges[1:] + layer.edges[:-1]) / 2
    levels = np.log10(power[:, zone].sum(axis=1))
    return Spectra(dict(zip(MEASURES, rows.T)), levels, np.c_[between[lowest], between[highest]])


@kernel
def _heard_bands(
    excess: np.ndarray,
    chance: np.ndarray,
    frames: np.ndarray,
    centres: np.ndarray,
    low: int,
    high: int,
    is_own: np.ndarray,
    is_other: np.ndarray,
) -> None:
    """Those that stand out nearly as far as the zone's peak. Beyond a wide gap they are another sound's."""
    for node in range(len(excess)):
        peak = low + excess[node, low:high].argmax()
        strongest, scale = excess[node, peak], 1 / np.sqrt(frames[node])
        for way, stop in (-1, -1), (1, len(centres)):
            last = centres[peak]
            for band in range(peak, stop, way):
                if excess[node, band] < min(max(1 + chance[band] * scale, strongest / 100), strongest / 2):
                    continue
                if max(centres[band], last) > SPECTRAL_GAP * min(centres[band], last):
                    is_other[node, band] = True
                else:
                    is_own[node, band], last = True, centres[band]


@kernel
def _profiles(
    excess: np.ndarray,
    logs: np.ndarray,
    is_own: np.ndarray,
    is_other: np.ndarray,
    pitches: np.ndarray,
    low: int,
    high: int,
    rows: np.ndarray,
) -> None:
    """How the excess is shared among the zone's bands, and how much lies beyond. ``logs`` are the zone's."""
    bands = len(pitches)
    for node, row in enumerate(rows):
        total = excess[node, low:high].sum()
        pitch = square = height = purity = other = rough = own = inside = 0.0
        for band in range(bands):
            own += excess[node, band] / total * is_own[node, band]
        for at, band in enumerate(range(low, high)):
            share = excess[node, band] / total
            pitch, square = pitch + share * pitches[band], square + share * pitches[band] ** 2
            height, purity = height + share * band / (bands - 1), purity + share**2
            inside, other = inside + share * is_own[node, band], other + share * is_other[node, band]
            if low < band < high - 1:
                rough += share * (logs[node, at - 1] - 2 * logs[node, at] + logs[node, at + 1]) ** 2
        row[0], row[1], row[2] = pitch, np.sqrt(max(square - pitch**2, 0)), height
        row[3], row[4], row[5] = np.log(purity * bands), other, np.log(0.03 + np.sqrt(rough))
        row[6] = np.log(own / inside)


@kernel
def _changes(
    roots: np.ndarray,
    firsts: np.ndarray,
    stops: np.ndarray,
    pitches: np.ndarray,
    low: int,
    high: int,
    rows: np.ndarray,
) -> None:
    """How the spectra of a span's halves differ from each other, and from the stretches beside them."""
    means = np.empty((4, high - low))
    before, early, late, after = means[0], means[1], means[2], means[3]
    for first, stop, row in zip(firsts, stops, rows):
        half = (stop - first + 1) // 2
        for part, start in enumerate((first - half, first, stop - half, stop)):
            start, end = max(start, 0), min(start + half, len(roots) - 1)
            for at in range(high - low):
                means[part, at] = (roots[end, low + at] - roots[start, low + at]) / max(end - start, 1)
        row[0], row[1], row[2] = _angle(early, late), _angle(early, before), _angle(late, after)
        row[3] = _centre(late, pitches[low:high]) - _centre(early, pitches[low:high])


@inlined
def _angle(one: np.ndarray, other: np.ndarray) -> float:
    product = own = its = 0.0
    for at in range(len(one)):
        product, own, its = product + one[at] * other[at], own + one[at] ** 2, its + other[at] ** 2
    return np.sqrt(max(1 - product / np.sqrt(own * its + 1e-9), 0))


@inlined
def _centre(roots: np.ndarray, pitches: np.ndarray) -> float:
    moment = total = 0.0
    for at in range(len(roots)):
        weight = max(roots[at], 0) ** 4 + 1e-6
        moment, total = moment + weight * pitches[at], total + weight
    return moment / total
