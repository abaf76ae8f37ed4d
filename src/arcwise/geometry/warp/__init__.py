"""Dynamic time warping of curves: arrays of shape (frames, bins)."""

from arcwise.geometry.warp._dtw import Alignment, align, cost_matrix, distance, lockstep
from arcwise.geometry.warp._measure import GROUNDS
from arcwise.geometry.warp._references import Matches, Neighbours, References, pairwise

__all__ = [
    "GROUNDS",
    "Alignment",
    "Matches",
    "Neighbours",
    "References",
    "align",
    "cost_matrix",
    "distance",
    "lockstep",
    "pairwise",
]
