"""Any number of units as vectors of the recogniser's fused views, read a batch at a time."""

from collections.abc import Callable, Iterator, Sequence
from typing import cast

import numpy as np
from scipy.spatial.distance import squareform

from arcwise.compute.sampling import evenly
from arcwise.compute.threads import batches
from arcwise.models.recognizer import FusedViews
from arcwise.models.repertoire import _settings as tuned
from arcwise.progress import progress
from arcwise.signals.event import Event
from arcwise.signals.sound import Sound
from arcwise.views.analysis import Analysis
from arcwise.views.noise import Surrounded, widened

_BATCH, _BATCH_SAMPLES = 2048, 1 << 24
_SAME = 1e-3  # A distance that is only rounding.

Reader = Callable[[Sequence[Event]], list[Sound]]


class UnitVectors:
    """``vectors`` has a row a unit, and ``remoteness`` its distance to the third nearest landmark."""

    def __init__(
        self, units: Sequence[Event], read: Reader, n_jobs: int | None, originals: Sequence[Event] = ()
    ) -> None:
        self.units, self._read = units, read
        landmarks = read(evenly(originals or units, tuned.LANDMARKS))
        self._views = FusedViews(landmarks, views=tuned.VIEWS, n_jobs=n_jobs)
        self._batch_seconds = _BATCH_SAMPLES / max(
            sound.channels.size / sound.duration for sound in landmarks
        )
        self.vectors = np.empty((len(units), self._views.embed.axes.shape[1]), np.float32)
        self.remoteness = np.empty(len(units), np.float32)
        by_file = sorted(range(len(units)), key=lambda at: (str(units[at].path), units[at].start))
        with progress("Comparing", len(units)) as advance:
            for rows in self._batches(by_file):
                distances = self._views.distances(self._sounds(rows))
                nearest = np.sort(np.where(distances > _SAME, distances, np.inf))[:, : tuned.FEWEST]
                nearest = np.maximum.accumulate(np.nan_to_num(nearest, posinf=0), axis=1)
                # A landmark's distance of 0 from itself would set it apart from the rest of its type.
                self.vectors[rows] = self._views.embed(np.maximum(distances, nearest[:, :1]))
                self.remoteness[rows] = nearest[:, -1]
                advance(len(rows))

    @property
    def analysis(self) -> Analysis:
        return cast(Analysis, self._views.analysis)

    def of(self, sounds: Sequence[Sound]) -> np.ndarray:
        """The vectors of other sounds."""
        return self._views.vectors(sounds)

    def surrounded(self, positions: Sequence[int]) -> list[Surrounded]:
        units = [self.units[at] for at in positions]
        return list(map(Surrounded.of, units, self._read(list(map(widened, units)))))

    def between(self, positions: Sequence[int]) -> np.ndarray:
        """The condensed distances between these units. Far from any landmark, vectors understate them."""
        sounds = (one for rows in self._batches(positions) for one in self._sounds(rows))
        return squareform(self._views.between(sounds), checks=False)

    def _batches(self, positions: Sequence[int]) -> Iterator[list[int]]:
        return batches(positions, lambda at: max(1 / _BATCH, self.units[at].duration / self._batch_seconds))

    def _sounds(self, positions: Sequence[int]) -> list[Sound]:
        return self._read([self.units[at] for at in positions])
