"""From an item to what a geometry takes: curves, covariances, point clouds and vectors."""
