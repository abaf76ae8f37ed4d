"""A stroke as a curve of directions, which knows nothing of position, size or speed."""

import numpy as np

from arcwise.errors import InputError

STEPS = 48
COMPASS = 24  # Bins round the circle.
_FOCUS = 2.0  # How tightly a direction's mass gathers on the nearest bins.


def even_path(points: np.ndarray, steps: int = STEPS, *, pace: float = 0.0) -> np.ndarray:
    """``steps + 1`` points at equal distances along a stroke, from the origin, on a path of length 1.

    A stroke of one coordinate could only go up or down, so it becomes its own graph against time.
    As ``pace`` goes from 0 to 1, the points go from equal distances to equal times.
    """
    path = points - points[0]
    if not path.any():
        raise InputError("the stroke does not move, so it has no direction")
    path = path / np.abs(path).max()
    if path.shape[1] == 1:
        path = np.c_[np.linspace(0, 1, len(path)), path / np.ptp(path)]
    moves = np.linalg.norm(np.diff(path, axis=0), axis=1)
    clock = np.concatenate([[0], (moves ** (1 - pace)).cumsum()])
    marks = np.linspace(0, clock[-1], steps + 1)
    return np.column_stack([np.interp(marks, clock, axis) for axis in path.T]) / moves.sum()


def directions(points: np.ndarray, steps: int = STEPS) -> np.ndarray:
    """``(steps, bins)`` frames that sum to 1: the way that the stroke heads at even steps along it.

    In the plane the bins run anticlockwise round `COMPASS` points, so a rotation is a cyclic shift. In more
    dimensions they are the two ways along each axis. Where the stroke doubles back, its frame is nearly flat.
    """
    moves = np.diff(even_path(points, steps), axis=0) * steps
    if moves.shape[1] == 2:
        angles = 2 * np.pi * np.arange(COMPASS) / COMPASS
        headings = moves @ np.array([np.cos(angles), np.sin(angles)])
    else:
        headings = np.c_[moves, -moves]
    masses = np.exp(_FOCUS * headings)
    return masses / masses.sum(axis=1, keepdims=True)
