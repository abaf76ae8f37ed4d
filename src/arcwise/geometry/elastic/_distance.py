"""Square-root velocities, and the distances between them."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from arcwise.compute.checks import choice, finite_array, numbered_curves, whole_number, within_limit
from arcwise.compute.threads import thread_map
from arcwise.errors import InputError
from arcwise.geometry import simplex
from arcwise.geometry.elastic._routes import best_routes

MAX_FRAMES = 20_000  # The choices of a route take a byte for each pair of frames.
_GROUNDS = "fisher_rao", "euclidean"
_PARTS = "total", "shape", "timing", "start"


@dataclass(frozen=True)
class Comparison:
    """How two curves differ.

    Attributes
    ----------
    shape : float
        What is left once the timing is matched.
    timing : float
        How far the best warp is from a uniform stretch, from 0 to pi. Overall duration plays no part.
    start : float
        The distance between the first frames, which velocities do not see.
    warp : array of shape (n_nodes, 2)
        Matched places, as fractions of each curve, from (0, 0) to (1, 1).
    """

    shape: float
    timing: float
    start: float
    warp: np.ndarray

    @property
    def total(self) -> float:
        """One number that ignores timing: ``hypot(shape, start)``."""
        return math.hypot(self.shape, self.start)


def srvf(curve: ArrayLike, *, ground: str = "fisher_rao") -> np.ndarray:
    """The square-root velocities: each segment's direction times the square root of its length.

    Parameters
    ----------
    curve : array of shape (n_frames, n_bins)
    ground : {"fisher_rao", "euclidean"}, default="fisher_rao"
        On the sphere, directions are carried in parallel to the root of the uniform frame.

    Returns
    -------
    array of shape (max(1, n_frames - 1), n_bins)
    """
    return _velocities(_positions("curve", curve, ground), ground)


def distance(a: ArrayLike, b: ArrayLike, *, ground: str = "fisher_rao", max_step: int = 4) -> Comparison:
    """Compare two curves by shape, timing and start.

    Parameters
    ----------
    a, b : arrays of shape (n_frames, n_bins)
    ground : {"fisher_rao", "euclidean"}, default="fisher_rao"
        "fisher_rao" takes non-negative frames such as spectra. "euclidean" takes signed positions: a stroke
        in the plane or in space, or a series as one column.
    max_step : int, default=4
        The steepest slope of the warp, pauses apart, from 1 to 10.

    Examples
    --------
    >>> found = distance([[0, 0], [1, 0], [1, 1]], [[0, 0], [0, 0], [1, 0], [1, 1]], ground="euclidean")
    >>> found.shape, round(found.timing, 3)
    (0.0, 1.231)
    """
    first, second = _Curves({"a": a}, ground), _Curves({"b": b}, ground)
    parts, nodes = first.compare(0, second, 0, max_step)
    shape, timing, start = (float(parts[part][0]) for part in _PARTS[1:])
    return Comparison(shape, timing, start, nodes / nodes[-1])


def pairwise(
    curves: Iterable[ArrayLike],
    others: Iterable[ArrayLike] | None = None,
    *,
    part: str = "total",
    ground: str = "fisher_rao",
    max_step: int = 4,
    n_jobs: int | None = None,
) -> np.ndarray:
    """One part of `distance` for every pair of curves.

    Parameters
    ----------
    curves, others : iterables of arrays of shape (n_frames, n_bins)
        Without ``others``, the curves are compared among themselves.
    part : {"total", "shape", "timing", "start"}, default="total"
        For strokes, "shape" ignores where they were drawn.
    ground, max_step
        As for `distance`.
    n_jobs : int, optional
        How many threads to use; by default, one for each core.

    Returns
    -------
    array of shape (n_curves, n_others)
    """
    part = choice("part", part, _PARTS)
    rows = _Curves(numbered_curves("curves", curves), ground)
    columns = rows if others is None else _Curves(numbered_curves("others", others), ground)
    matrix = np.zeros((len(rows.starts), len(columns.starts)))

    def fill(row: int) -> None:
        first = row if others is None else 0
        matrix[row, first:] = rows.compare(row, columns, first, max_step)[0][part]
        if others is None:
            matrix[first:, row] = matrix[row, first:]

    thread_map(fill, range(len(matrix)), n_jobs)
    return matrix


class _Curves:
    """The velocities of several curves, end to end."""

    def __init__(self, named: dict[str, ArrayLike], ground: str) -> None:
        curves = [_positions(name, curve, ground) for name, curve in named.items()]
        self.name, self.ground = next(iter(named)), ground
        for name, curve in zip(named, curves):
            _same_bins(self.name, curves[0], name, curve)
            within_limit(name, len(curve), MAX_FRAMES, "frames", "use a longer hop, or compare shorter parts")
        velocities = [_velocities(curve, ground) for curve in curves]
        self.starts, self.velocities = np.array([curve[0] for curve in curves]), np.concatenate(velocities)
        self.bounds = np.cumsum([0, *map(len, velocities)])

    def compare(
        self, index: int, others: "_Curves", first: int, max_step: int
    ) -> tuple[dict[str, np.ndarray], np.ndarray]:
        """The parts for one curve against the others from ``first`` on, and the nodes of the last route."""
        _same_bins(self.name, self.starts, others.name, others.starts)
        own = self.velocities[self.bounds[index] : self.bounds[index + 1]]
        max_step = whole_number("max_step", max_step, minimum=1, maximum=10)
        shape, chord, nodes = best_routes(own, others.velocities, others.bounds[first:], max_step)
        start = _gap(np.linalg.norm(others.starts[first:] - self.starts[index], axis=1), self.ground)
        return dict(zip(_PARTS, (np.hypot(shape, start), shape, simplex.arc(chord), start))), nodes


def _same_bins(name: str, frames: np.ndarray, other_name: str, other: np.ndarray) -> None:
    if frames.shape[1] != other.shape[1]:
        raise InputError(f"{other_name} has {other.shape[1]} columns, but {name} has {frames.shape[1]}")


def _positions(name: str, curve: ArrayLike, ground: str) -> np.ndarray:
    frames = finite_array(name, curve, ndim=2)
    if choice("ground", ground, _GROUNDS) == "euclidean":
        if np.abs(frames).max() > 1e150:
            raise InputError(f"{name} holds numbers over 1e150, whose squares would overflow")
        return np.ascontiguousarray(frames)
    if frames.shape[1] == 1:
        raise InputError(f'{name} has one bin, so all its frames are alike: use ground="euclidean"')
    return np.ascontiguousarray(simplex.root(frames, name=name))


def _gap(chord: np.ndarray, ground: str) -> np.ndarray:
    return chord if ground == "euclidean" else simplex.arc(chord)


def _velocities(positions: np.ndarray, ground: str) -> np.ndarray:
    if len(positions) == 1:
        return np.zeros_like(positions)
    steps = positions[1:] - positions[:-1]
    chords = np.linalg.norm(steps, axis=1, keepdims=True)
    directions = np.divide(steps, chords, out=np.zeros_like(steps), where=chords > 0)
    if ground == "fisher_rao":
        middles, uniform = positions[1:] + positions[:-1], 1 / math.sqrt(positions.shape[1])
        middles /= np.linalg.norm(middles, axis=1, keepdims=True)
        along, near = (uniform * vectors.sum(axis=1, keepdims=True) for vectors in (directions, middles))
        directions -= along / (1 + near) * (middles + uniform)
    return np.sqrt(_gap(chords, ground)) * directions
