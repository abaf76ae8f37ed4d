"""Each candidate as a few views that can be compared with those of the examples."""

from collections.abc import Mapping

import numpy as np

from arcwise.detection.components import SHAPE, shapes
from arcwise.geometry.sweep import products, tiled
from arcwise.models.finder import _settings as tuned
from arcwise.models.finder._patches import patches, scaled, textures
from arcwise.models.finder._propose import Proposals

MEASURES = *SHAPE, "length", "loudness", "focus", "tonality", "flux", "pitch", "width"
_ROWS, _BEATS, _SIDE = 16, 10, 24  # Frames in a picture, and on each side in a rhythm and in a context.

# A row for each span, by view. All but the measures have a norm of 1.
Views = dict[str, np.ndarray]


class Describer:
    """``weights`` are the calls' share in each band. Textures are centred on those of ``typical`` spans."""

    def __init__(self, weights: np.ndarray, call: int, found: Proposals, typical: np.ndarray) -> None:
        self._weights, self._call = weights, call
        self._centre = np.median(textures(found.centred, *typical.T), axis=0) if len(typical) else 0

    def __call__(self, found: Proposals, spans: np.ndarray) -> Views:
        (starts, ends), reach = spans.T, tuned.CONTEXT * self._call
        picture = patches(
            found.levels,
            starts - tuned.BEYOND * (ends - starts),
            ends + tuned.BEYOND * (ends - starts),
            _ROWS,
        )
        rhythm = _sides(found.envelope[:, None], spans, reach, _BEATS).reshape(-1, 2 * _BEATS)
        inside = patches(found.levels, starts, ends, _ROWS // 2)
        return {
            "picture": _centred(picture.reshape(-1, _ROWS * picture.shape[2]), 1),
            "texture": scaled(textures(found.centred, starts, ends) - self._centre),
            "spectrum": _centred(inside.mean(axis=1), 0.8),
            "rhythm": _centred(rhythm, 0.5),
            "measures": self._measures(found.envelope, spans, inside),
        }

    def _measures(self, envelope: np.ndarray, spans: np.ndarray, inside: np.ndarray) -> np.ndarray:
        firsts = (spans[:, 0] + 1).astype(np.intp).clip(0, len(envelope) - 1)
        stops = (spans[:, 1] + 1).astype(np.intp).clip(firsts + 1, len(envelope))
        spectrum, scale = inside.mean(axis=1), np.abs(inside.max(axis=2).mean(axis=1)) + 0.5
        loudness, excess = (
            np.einsum("ij,j->i", each, self._weights) for each in (spectrum, spectrum.clip(0))
        )
        shares = (np.exp(inside).mean(axis=1) - 1).clip(0) + np.float32(0.01)
        shares, heights = shares / shares.sum(axis=1, keepdims=True), np.linspace(0, 1, inside.shape[2])
        pitch, square = (np.einsum("ij,j->i", shares, heights**power) for power in (1, 2))
        columns = [
            *shapes(envelope[None] / np.float32(np.log(10)), firsts, stops)[:, 0].T,
            np.log(np.diff(spans)[:, 0] / self._call),
            np.arcsinh(2 * loudness),
            np.log((excess + 0.1) / (spectrum.clip(0).mean(axis=1) + 0.1)),
            *(np.log(np.abs(np.diff(inside, axis=axis)).mean(axis=(1, 2)) / scale + 0.01) for axis in (2, 1)),
            pitch,
            np.sqrt((square - pitch**2).clip(0)),
        ]
        return np.array(columns, np.float32).T


class Likeness:
    """How like each of some known spans any others are, from -1 to 1. ``units`` are those of the measures."""

    def __init__(self, known: Views, units: np.ndarray) -> None:
        self._units, self._count = (
            (2 * len(MEASURES) ** 0.5 * units).astype(np.float32),
            len(known["measures"]),
        )
        known = known | {"measures": known["measures"] / self._units}
        self._known = {name: tiled(known[name].T) for name in tuned.OWN_VIEWS}
        self._squares = np.square(known["measures"]).sum(axis=1)

    def __call__(self, described: Views) -> Views:
        described = described | {"measures": (measures := described["measures"] / self._units)}
        alike = {name: products(described[name], own)[:, : self._count] for name, own in self._known.items()}
        distances = np.square(measures).sum(axis=1)[:, None] + self._squares - 2 * alike["measures"]
        return alike | {"measures": 2 * np.exp(-distances) - 1}


class Context:
    """What comes before and after a call, which counts only where the calls agree on it, as in a song.

    How far they would agree by chance is found by shifting each one's surroundings round in time.
    """

    def __init__(self, found: Proposals, calls: np.ndarray, call: int) -> None:
        self._reach = tuned.CONTEXT * call
        around = self._around(found, calls)
        self._mean = around.mean(axis=0)
        rest = (len(calls) * self._mean - around) / (len(calls) - 1)
        shifts = range(0, 2 * _SIDE, 2)
        agreed, *chance = (np.einsum("ijk,ijk->i", np.roll(around, shift, axis=1), rest) for shift in shifts)
        self._spread = np.std(chance) + 1e-6
        self._strength = np.clip(
            agreed.mean() / self._spread - tuned.CONTEXT_CHANCE, 0, tuned.CONTEXT_TRUSTED
        )

    def __call__(self, found: Proposals, spans: np.ndarray) -> np.ndarray:
        """The log likelihood ratio, supposing that half of all calls come in the examples' context."""
        if not self._strength:
            return np.zeros(len(spans))
        deviations = np.einsum("ijk,jk->i", self._around(found, spans), self._mean) / self._spread
        in_context = self._strength * deviations - self._strength**2 / 2
        return np.minimum(np.logaddexp(in_context, 0) - np.log(2), tuned.MOST_CONTEXT)

    def _around(self, found: Proposals, spans: np.ndarray) -> np.ndarray:
        sides = _sides(found.centred, spans, self._reach, _SIDE)
        sides -= sides.mean(axis=1, keepdims=True)  # Only a pattern counts, and not a steady background.
        return scaled(sides.reshape(len(spans), 2 * _SIDE, found.centred.shape[1]))


def _sides(frames: np.ndarray, spans: np.ndarray, reach: int, size: int) -> np.ndarray:
    """A patch before each span, and one after it."""
    firsts = np.c_[spans[:, 0] - 1 - reach, spans[:, 1] + 1].ravel()
    return patches(frames, firsts, firsts + reach, size)


def joined(described: Views, weights: Mapping[str, float]) -> np.ndarray:
    """One vector for each span."""
    return np.hstack([np.float32(weight**0.5) * described[name] for name, weight in weights.items()])


def _centred(rows: np.ndarray, share: float) -> np.ndarray:
    return scaled(rows - np.float32(share) * rows.mean(axis=1, keepdims=True))
