"""Exact Vietoris-Rips persistence in dimensions 0 and 1.

Five ideas make it quick:

- Only an edge with an empty lune can join components or start a loop. A SIMD search finds these few edges,
  and Kruskal's algorithm on them gives all of H0.
- While no loop is alive, the edges up to the next birth are added in one step, unsorted. After the last
  death nothing is looked at.
- Otherwise edges come a slice at a time, and a sieve keeps those that could touch a loop. Only they are
  sorted, by float32 levels, with float64 settling the ties.
- Triangles are never listed. Lunes are bitsets, and one whose edges cross no loop is passed in two ANDs.
- Each edge carries the few loops that it crosses, so there is no matrix to reduce.
"""

import math
from collections.abc import Sized

import numpy as np
from numpy.typing import ArrayLike

from arcwise.compute.checks import choice, finite_array, number, whole_number, within_limit
from arcwise.compute.jit import inlined, kernel
from arcwise.errors import InputError
from arcwise.geometry.topology._bits import flip
from arcwise.geometry.topology._edges import FAR, Edges, ends, level_of
from arcwise.geometry.topology._loops import Loops

MAX_POINTS = 10_000
_SLICE_EDGES = 4_000, 4_000_000  # A slice repays its scan of the levels, and stays small beside them.
_GROWTH = 1.4  # In length. The sieve passes most edges that are twice as long as any before them.
_PROBES = np.random.default_rng(0).random(1024)


def persistence(
    points: ArrayLike, *, max_dim: int = 1, threshold: float | None = None, metric: str = "euclidean"
) -> list[np.ndarray]:
    """The Vietoris-Rips persistence diagrams of a cloud, with coefficients in Z/2.

    Parameters
    ----------
    points : array of shape (n_points, n_dimensions)
        At most 10,000 points, or a square matrix of distances if ``metric="precomputed"``.
    max_dim : {0, 1}, default=1
    threshold : float, optional
        Keep only edges of this length or less. Bars that are alive there never die.
    metric : {"euclidean", "precomputed"}, default="euclidean"

    Returns
    -------
    list of arrays of shape (n_bars, 2)
        ``[h0, h1]``: the sorted (birth, death) of the components and of the loops, without bars of no length.
        A simplex enters at the length of its longest edge.

    Examples
    --------
    >>> persistence([[0, 0], [3, 0], [3, 4], [0, 4]])[1]
    array([[4., 5.]])
    """
    precomputed = choice("metric", metric, ("euclidean", "precomputed")) == "precomputed"
    max_dim = whole_number("max_dim", max_dim, maximum=1)
    reach = math.inf if threshold in (None, math.inf) else number("threshold", threshold, minimum=0)
    if isinstance(points, Sized) and np.iterable(points):  # Before a huge matrix is converted or scanned.
        within_limit("points", len(points), MAX_POINTS, "rows", "keep fewer with topology.subsample")
        if len(points) == 0:
            return [np.empty((0, 2)) for _ in range(max_dim + 1)]
    source = finite_array("points", points, ndim=2)

    edges = Edges(_distances(source) if precomputed else _distinct(source), precomputed=precomputed)
    openers = edges.without_witness()
    candidates = edges.in_order(openers)
    in_tree = np.zeros(len(candidates), np.bool_)
    _take_tree(candidates, np.arange(edges.n_points), in_tree, openers)
    components = np.zeros((edges.n_points, 2))
    components[:-1, 1], components[-1, 1] = edges.lengths(candidates[in_tree]), math.inf
    diagrams = [components]
    if max_dim == 1:
        diagrams.append(_loop_bars(edges, openers, level_of(candidates[~in_tree]), reach))
    return [_diagram(bars, reach) for bars in diagrams]


def _distances(matrix: np.ndarray) -> np.ndarray:
    """A checked matrix of distances. Its halves may differ by rounding, as those from dot products do."""
    if matrix.shape[0] != matrix.shape[1]:
        raise InputError(f"points must be a square matrix of distances, not of shape {matrix.shape}")
    if matrix.min() < 0:
        raise InputError("points holds a negative distance")
    slack = 1e-6 * matrix.max()
    if matrix.diagonal().max() > slack:
        raise InputError("points must have zeros on its diagonal, as a matrix of distances does")
    if np.signbit(matrix).any() or not np.array_equal(matrix, matrix.T):
        larger = np.maximum(matrix, matrix.T)
        if (larger - matrix).max() > slack:
            raise InputError("points must be symmetric, as a matrix of distances is")
        return np.abs(larger, out=larger)  # The bits of -0.0 would sort apart from those of 0.0.
    return matrix


def _distinct(points: np.ndarray) -> np.ndarray:
    """Drop repeated points, which add ties and no bars. Sorting along a slant brings them together."""
    slant = _PROBES[np.arange(points.shape[1]) % len(_PROBES)] / points.shape[1]
    points = points[np.einsum("ij,j->i", points, slant).argsort()]
    keep = np.ones(len(points), np.bool_)
    keep[1:] = (points[1:] != points[:-1]).any(axis=1)
    return points[keep]


def _loop_bars(edges: Edges, openers: np.ndarray, births: np.ndarray, reach: float) -> np.ndarray:
    """Sweep the stretches of the filtration in which a loop is alive or may be born."""
    # A sample of the levels tells roughly how many edges lie under each.
    ladder = np.sort(edges.levels.ravel()[(_PROBES * edges.levels.size).astype(np.intp)])
    ladder[-1] = FAR
    edges_a_rung = edges.levels.size / 2 / len(ladder)
    loops, level = Loops(edges, openers), np.float32(0)
    last = FAR if reach == math.inf else edges.level_above(reach)
    while level < last:
        if not loops.alive:
            births = births[births.searchsorted(level) :]
            if len(births) == 0 or births[0] >= last:
                break
            level = births[0]
            loops.skip_to(level)
        rung = int(ladder.searchsorted(level, side="right"))
        sizes = _SLICE_EDGES[0], min(2 * (_SLICE_EDGES[0] + rung * edges_a_rung), _SLICE_EDGES[1])
        least, most = (ladder[min(rung + int(size / edges_a_rung), len(ladder) - 1)] for size in sizes)
        level = min(max(level * _GROWTH**edges.power, least), most, last)
        loops.sweep_to(level)
    return loops.bars()


def _diagram(bars: np.ndarray, reach: float) -> np.ndarray:
    bars[bars[:, 1] > reach, 1] = math.inf
    bars = bars[(bars[:, 1] > bars[:, 0]) & (bars[:, 0] <= reach)]
    return bars[np.lexsort(bars.T[::-1])]


@inlined
def _leader(parents: np.ndarray, point: int) -> int:
    while parents[point] != point:
        parents[point] = parents[parents[point]]
        point = parents[point]
    return point


@kernel
def _take_tree(edges: np.ndarray, parents: np.ndarray, in_tree: np.ndarray, graph: np.ndarray) -> None:
    """Flag the minimum spanning tree among sorted edges, and remove it from their graph."""
    for index in range(len(edges)):
        a, b = ends(edges[index])
        first, second = _leader(parents, a), _leader(parents, b)
        if first != second:
            parents[first], in_tree[index] = second, True
            flip(graph, a, b)
