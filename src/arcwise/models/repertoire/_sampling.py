"""Which units are grouped: not too many, and no copies."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from arcwise.compute.sampling import evenly
from arcwise.models.repertoire import _settings as tuned
from arcwise.models.repertoire._types import nearest
from arcwise.models.repertoire._vectors import Reader, UnitVectors
from arcwise.signals.event import Event


class Sampled(NamedTuple):
    """The vectors of all the units, the positions of a sample, and the nearest neighbours within it."""

    space: UnitVectors
    sample: np.ndarray
    distances: np.ndarray
    neighbours: np.ndarray


def sampled(units: Sequence[Event], read: Reader, n_jobs: int | None) -> Sampled:
    space, sample = UnitVectors(units, read, n_jobs), np.arange(len(units))
    if len(units) > tuned.SAMPLE + tuned.REMOTE:
        sample = np.array(evenly(range(len(units)), tuned.SAMPLE))
        apart = nearest(space.vectors[sample], 1, space.vectors)[0][:, 0] + space.remoteness
        sample = np.union1d(sample, np.argsort(-apart, kind="stable")[: tuned.REMOTE])
    neighbours = nearest(space.vectors[sample], tuned.MAP_NEIGHBOURS)
    is_copy = _are_copies([units[at] for at in sample.tolist()], *neighbours)
    if is_copy.mean() < tuned.COPIED or (~is_copy).sum() < tuned.FEWEST:
        return Sampled(space, sample, *neighbours)
    # Copies among the landmarks would set their originals apart.
    sample = sample[~is_copy]
    space = UnitVectors(units, read, n_jobs, [units[at] for at in sample.tolist()])
    return Sampled(space, sample, *nearest(space.vectors[sample], tuned.MAP_NEIGHBOURS))


def _are_copies(units: Sequence[Event], distances: np.ndarray, neighbours: np.ndarray) -> np.ndarray:
    """Of a neighbour in a file that sorts earlier. Each would be a peak of density.

    A lossy copy is about as far off as another rendition, so it is known by its time.
    """
    files = np.unique([str(unit.path) for unit in units], return_inverse=True)[1]
    starts = np.array([unit.start or np.nan for unit in units])  # Every clip starts at 0.
    is_same = (distances < tuned.COPY) | (np.abs(starts[neighbours] - starts[:, None]) < tuned.COPY_SECONDS)
    return (is_same & (files[neighbours] < files[:, None])).any(axis=1)
