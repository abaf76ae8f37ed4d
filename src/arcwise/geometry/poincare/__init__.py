"""The Poincare ball, where there is room for a taxonomy: volume grows with radius as a tree's leaves do.

A point lies along the last axis, and leading axes broadcast. The ball of curvature ``-c`` holds the points
with ``c |x|^2 < 1``; others are refused, and every point returned is inside. The ball's operations take numpy
arrays, or torch tensors with gradients.
"""

from arcwise.geometry.poincare._ball import (
    conformal_factor,
    distance,
    exp,
    exp0,
    frechet_mean,
    geodesic,
    gyration,
    log,
    log0,
    mobius_add,
    project,
    transport,
)
from arcwise.geometry.poincare._tables import attention_bias, pairwise, prototype_logits
from arcwise.geometry.poincare._taxonomy import (
    MAX_CLASSES,
    ball_volume,
    curvature_heuristic,
    taxonomy_distance,
    taxonomy_embedding,
    taxonomy_tree,
    tree_in_disc,
)

__all__ = [
    "MAX_CLASSES",
    "attention_bias",
    "ball_volume",
    "conformal_factor",
    "curvature_heuristic",
    "distance",
    "exp",
    "exp0",
    "frechet_mean",
    "geodesic",
    "gyration",
    "log",
    "log0",
    "mobius_add",
    "pairwise",
    "project",
    "prototype_logits",
    "taxonomy_distance",
    "taxonomy_embedding",
    "taxonomy_tree",
    "transport",
    "tree_in_disc",
]
