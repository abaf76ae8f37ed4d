"""Tell what a curve does (its shape) apart from when it does it (its timing).

Each segment becomes its square-root velocity, on which a change of timing is an isometry, and dynamic
programming finds the timing that brings two curves closest. A route's cost is the two lengths less twice its
*gain*, a sum of dot products. So pauses gain nothing, and a whole row of nodes is filled in SIMD lanes.
"""

from arcwise.geometry.elastic._distance import MAX_FRAMES, Comparison, distance, pairwise, srvf

__all__ = ["MAX_FRAMES", "Comparison", "distance", "pairwise", "srvf"]
