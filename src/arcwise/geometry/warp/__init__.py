"""Dynamic time warping of curves: arrays of shape (frames, bins)."""

from arcwise.geometry.warp._barycentre import Barycentre, barycentre
from arcwise.geometry.warp._dtw import Alignment, align, cost_matrix, distance, lockstep
from arcwise.geometry.warp._measure import GROUNDS, Options
from arcwise.geometry.warp._references import Matches, Neighbours, References, pairwise
from arcwise.geometry.warp._shift import Shifted, log_bins, shift_distance
from arcwise.geometry.warp._soft import soft_alignment, soft_divergence, soft_dtw
from arcwise.geometry.warp._subsequence import subsequence, subsequences

__all__ = [
    "GROUNDS",
    "Alignment",
    "Barycentre",
    "Matches",
    "Neighbours",
    "Options",
    "References",
    "Shifted",
    "align",
    "barycentre",
    "cost_matrix",
    "distance",
    "lockstep",
    "log_bins",
    "pairwise",
    "shift_distance",
    "soft_alignment",
    "soft_divergence",
    "soft_dtw",
    "subsequence",
    "subsequences",
]
