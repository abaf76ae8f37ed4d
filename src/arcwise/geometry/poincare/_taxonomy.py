"""Taxonomies and trees, and where they lie in the ball. These functions take numpy arrays only."""

import math
import warnings
from collections.abc import Hashable, Iterable, Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from arcwise.compute.checks import finite_array, number, real_array, whole_number, within_limit
from arcwise.compute.pairs import euclidean_pairs
from arcwise.errors import InputError, InputWarning
from arcwise.geometry.poincare._ball import curvature, mobius_add

MAX_CLASSES = 10_000
_MAX_TREE_RADIUS = 20  # Further out, float64 no longer tells neighbours apart.


def taxonomy_distance(lineages: Iterable[Sequence[Hashable]]) -> np.ndarray:
    """How many ranks each two classes must climb to meet.

    Parameters
    ----------
    lineages : sequence of sequences
        For each class, the names of the ranks above it, coarsest first. All have the same length.

    Returns
    -------
    ndarray of shape (n_classes, n_classes)

    Examples
    --------
    >>> taxonomy_distance([("songbirds", "tits"), ("songbirds", "tits"), ("owls", "true owls")])[0]
    array([0., 1., 3.])
    """
    ancestors = taxonomy_tree(lineages)
    within_limit("lineages", len(ancestors), MAX_CLASSES, "classes", "split the taxonomy")
    distances = np.zeros((len(ancestors), len(ancestors)))
    for rank in ancestors.T:
        distances += rank[:, None] != rank
    return distances


def taxonomy_tree(lineages: Iterable[Sequence[Hashable]]) -> np.ndarray:
    """Number the nodes of a taxonomy. A name that recurs under another parent is another node.

    Returns
    -------
    ndarray of shape (n_classes, n_ranks + 2)
        For each class, the nodes on the way from the root, which is 0, down to the class itself.
    """
    if isinstance(lineages, Mapping):
        raise InputError(
            "lineages must be a sequence: give the mapping's values, in the order of the classes"
        )
    nodes: dict[tuple[int, Hashable], int] = {}
    routes = []
    try:
        for lineage in lineages:
            route = [0]
            for name in (*([lineage] if isinstance(lineage, str) else lineage), object()):
                route.append(nodes.setdefault((route[-1], name), len(nodes) + 1))
            routes.append(route)
    except TypeError:
        raise InputError("lineages must hold a sequence of names for each class") from None
    if not routes:
        raise InputError("lineages is empty")
    if len(lengths := sorted({len(route) - 2 for route in routes})) > 1:
        raise InputError(
            f"lineages must all have the same number of ranks, not {lengths[0]} and {lengths[-1]}"
        )
    return np.array(routes)


def taxonomy_embedding(
    distances: ArrayLike, dim: int | None = None, c: float = 1.0, *, radius: float = 0.7, sigma: float = 1.0
) -> np.ndarray:
    """A point in the ball for each class, with relatives close together.

    The coordinates are the leading eigenvectors of ``exp(-distances**2 / (2 * sigma**2))``.

    Parameters
    ----------
    distances : array of shape (n_classes, n_classes)
        Symmetric and non-negative, with a diagonal of 0, as from `taxonomy_distance`.
    dim : int, optional
        By default the number of classes. With fewer, relatives may land on one point, which gives a warning.
    c : float, default=1.0
    radius : float, default=0.7
        How far out the furthest class lies, as a share of the ball's radius.
    sigma : float, default=1.0
        The distance over which kinship fades.

    Returns
    -------
    ndarray of shape (n_classes, dim)
    """
    c, sigma = curvature(c), number("sigma", sigma, above=0)
    radius = number("radius", radius, above=0, maximum=1 - 1e-10)
    distances = np.atleast_1d(real_array("distances", distances))
    within_limit("distances", count := len(distances), MAX_CLASSES, "classes", "split the taxonomy")
    distances = finite_array("distances", distances, ndim=2)
    if distances.shape != (count, count) or not np.allclose(distances, distances.T, rtol=1e-8, atol=0):
        raise InputError("distances must be a square, symmetric matrix")
    if distances.min() < 0 or distances.diagonal().any():
        raise InputError("distances must be non-negative, with a diagonal of 0")
    dim = count if dim is None else whole_number("dim", dim, minimum=1, maximum=MAX_CLASSES)

    values, vectors = np.linalg.eigh(np.exp(-0.5 * (distances / sigma) ** 2))
    values, vectors = values[::-1][:dim], vectors[:, ::-1][:, :dim]
    signs = np.sign(vectors[np.abs(vectors).argmax(axis=0), np.arange(len(values))])
    points = vectors * signs * np.sqrt(np.maximum(values, 0))
    points *= radius / np.linalg.norm(points, axis=1).max()
    if dim < count and (pairs := np.sum((euclidean_pairs(points, points) < 1e-8) & (distances > 0)) // 2):
        message = f"{pairs} pairs of classes coincide at dim={dim}: use dim={count}"
        warnings.warn(message, InputWarning, stacklevel=2)
    return np.pad(points / math.sqrt(c), ((0, 0), (0, dim - len(values))))


def tree_in_disc(parents: ArrayLike, tau: float = 1.0, c: float = 1.0) -> np.ndarray:
    """Lay a tree out in the disc with every edge of one length (Sarkar's construction).

    Parameters
    ----------
    parents : array of shape (n_nodes,)
        The index of each node's parent, and -1 for the root.
    tau : float, default=1.0
        The length of an edge. The longer it is, the closer distances in the disc come to those in the tree.
        ``sqrt(c) * tau * depth`` may be at most 20.
    c : float, default=1.0

    Returns
    -------
    ndarray of shape (n_nodes, 2)
    """
    c, tau = curvature(c), number("tau", tau, above=0)
    levels = _levels(finite_array("parents", parents, ndim=1))
    if math.sqrt(c) * tau * len(levels) > _MAX_TREE_RADIUS:
        longest = _MAX_TREE_RADIUS / (math.sqrt(c) * len(levels))
        raise InputError(f"tau must be at most {longest:g} for a tree of depth {len(levels)}, not {tau:g}")
    parent_of = np.asarray(parents, dtype=int)
    points, homeward = np.zeros((len(parent_of), 2)), np.zeros(len(parent_of))
    for nodes, turns in levels:
        above = points[parent_of[nodes]]
        angles = homeward[parent_of[nodes]] + 2 * np.pi * np.array(turns)
        steps = math.tanh(math.sqrt(c) * tau / 2) / math.sqrt(c) * np.c_[np.cos(angles), np.sin(angles)]
        points[nodes] = mobius_add(above, steps, c)
        back = mobius_add(-points[nodes], above, c)
        homeward[nodes] = np.arctan2(back[:, 1], back[:, 0])
    return points


def _levels(parents: np.ndarray) -> list[tuple[list[int], list[float]]]:
    """The nodes at each depth below the root, and what share of a turn each lies from its grandparent."""
    children: dict[float, list[int]] = {}
    for node, parent in enumerate(parents.tolist()):
        children.setdefault(parent, []).append(node)
    roots = children.get(-1, [])
    levels, nodes = [], children.get(roots[0], []) if len(roots) == 1 else []
    turns = [j / len(nodes) for j in range(len(nodes))]
    while nodes:
        levels.append((nodes, turns))
        broods = [children.get(node, []) for node in nodes]
        nodes = [child for brood in broods for child in brood]
        turns = [(j + 1) / (len(brood) + 1) for brood in broods for j in range(len(brood))]
    if len(roots) != 1 or 1 + sum(len(nodes) for nodes, _ in levels) != len(parents):
        raise InputError("parents must describe one tree: -1 for the root, and an index for every other node")
    return levels


def curvature_heuristic(branching: float, depth: float) -> float:
    """A curvature ``log(branching)**2 / (4 * depth**2)`` for a tree. It sets no more than the scale."""
    return (math.log(number("branching", branching, above=1)) / (2 * number("depth", depth, minimum=1))) ** 2


def ball_volume(dim: int, r: float, c: float = 1.0) -> float:
    """The volume within distance ``r`` of a point. Like a tree, it grows exponentially; it may overflow."""
    dim, scale = whole_number("dim", dim, minimum=1), math.sqrt(curvature(c))
    edge = scale * number("r", r, minimum=0)
    if edge == 0 or dim == 1:
        return 2 * edge / scale
    # All but exp(-40) of the volume lies in this outer shell, where a fixed rule is exact to rounding.
    shell = min(edge, 40 * math.tanh(edge) / (dim - 1))
    nodes, weights = np.polynomial.legendre.leggauss(64)
    radii = edge - shell * (1 + nodes) / 2
    log_areas = (dim - 1) * (radii + np.log(-np.expm1(-2 * radii) / (2 * scale)))
    log_sphere = math.log(2) + dim / 2 * math.log(math.pi) - math.lgamma(dim / 2)
    with np.errstate(over="ignore"):
        return float(weights @ np.exp(log_sphere + log_areas + math.log(shell / (2 * scale))))
