"""Covariances as points on the manifold of symmetric positive definite (SPD) matrices.

A matrix lies along the last two axes, and leading axes broadcast. Every function takes numpy arrays, or torch
tensors with gradients. Arrays are decomposed eight at a time, so pass a whole stack in one call.
"""

from arcwise.geometry.spd._bands import Trajectory, band_covariance, spectral_trajectory, trajectory
from arcwise.geometry.spd._logarithms import exp, log, unvectorise, vectorise
from arcwise.geometry.spd._metrics import METRICS, distance, fingerprints, geodesic, mean, pairwise

__all__ = [
    "METRICS",
    "Trajectory",
    "band_covariance",
    "distance",
    "exp",
    "fingerprints",
    "geodesic",
    "log",
    "mean",
    "pairwise",
    "spectral_trajectory",
    "trajectory",
    "unvectorise",
    "vectorise",
]
