"""Plain functions on arrays: simplex, warp, elastic, spd, topology and poincare."""
