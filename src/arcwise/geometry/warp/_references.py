"""Many warps: curves packed into lanes, and the work dealt to threads."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike

from arcwise.compute.checks import whole_number
from arcwise.compute.lanes import LANES, aligned_zeros
from arcwise.compute.threads import count_workers, thread_imap
from arcwise.geometry.warp._batch import fill_packs, warp_share
from arcwise.geometry.warp._costs import STRIP
from arcwise.geometry.warp._dtw import Pair
from arcwise.geometry.warp._measure import UNBOUNDED, Measure, Options, as_curves, make_measure

_SHARE = 4e8  # Pairs of frames times bins in a thread's task: a few milliseconds, which repays starting it.
_LONG = 2000  # Frames, from which a curve is worth warping alone if it would leave most lanes idle.


@dataclass(frozen=True, eq=False)
class Matches:
    """What `References.match` found for each query, by row, and each reference.

    Attributes
    ----------
    distances : ndarray of shape (n_queries, n_references)
    shifts : ndarray of shape (n_queries, n_references)
        The bins by which the reference was moved up.
    """

    distances: np.ndarray
    shifts: np.ndarray


@dataclass(frozen=True, eq=False)
class Neighbours:
    """The nearest references, nearest first.

    Attributes
    ----------
    indices, distances : ndarrays of shape (n_queries, k)
    """

    indices: np.ndarray
    distances: np.ndarray


def _needs_float64(series: np.ndarray) -> bool:
    """Whether float32 would overflow, underflow, or lose the series' movement in its offset."""
    peak = np.abs(series).max()
    return bool(peak > 0 and not (1e-12 < peak < 1e12 and np.abs(series - series[0]).max() > peak / 256))


class _Embedded:
    """Curves end to end in float32, and which of them the lanes can take."""

    def __init__(self, curves: dict[str, np.ndarray], measure: Measure) -> None:
        arrays = list(curves.values())
        self.frames = measure.embed(arrays, list(curves), np.float32)
        self.lengths = np.array([len(curve) for curve in arrays])
        self.starts = np.concatenate([[0], self.lengths.cumsum()])
        self.order = self.lengths.argsort(kind="stable")
        # The other grounds are bounded, so float32 suits them whatever the curve.
        self.series = [curve.copy() for curve in arrays] if measure.ground in UNBOUNDED else []
        self.delicate = {at for at, series in enumerate(self.series) if _needs_float64(series)}
        if self.delicate:
            self.order = self.order[~np.isin(self.order, list(self.delicate))]

    def __len__(self) -> int:
        return len(self.lengths)

    def rows(self, at: int) -> np.ndarray:
        return self.frames[self.starts[at] : self.starts[at + 1]]


class References:
    """Curves that are packed once, to be compared with any number of queries.

    The work is done in float32, a pair in each SIMD lane. It agrees with `distance` to about 1e-6, except
    where rounding flips a near tie between paths of different length. A pair's result never depends on the
    other curves, on which of the two is the query, or on ``n_jobs``.

    Parameters
    ----------
    curves : list of arrays of shape (n_frames, n_bins)
    **options
        As for `distance`.
    """

    def __init__(self, curves: Iterable[ArrayLike], **options: Unpack[Options]) -> None:
        named = as_curves("curves", curves)
        self._measure = make_measure(named["curves[0]"].shape[1], **options)
        self._curves = own = _Embedded(named, self._measure)
        order = own.order
        while len(order) and own.lengths[order[-1]] > max(_LONG, own.lengths[order[-LANES:]].sum() / 4):
            order = order[:-1]
        self._packed = order  # The rest are warped pair by pair, to the same bits.
        # Empty lanes go among the shortest curves, where they waste least.
        self._members = np.concatenate([np.full(-len(order) % LANES, -1), order]).reshape(-1, LANES)
        lengths = np.where(self._members < 0, own.lengths.min(), own.lengths[self._members])
        self._lengths = lengths.astype(np.float32)
        self._first_strips = np.concatenate([[0], (-(-lengths[:, -1] // STRIP)).cumsum()])
        self._strips = aligned_zeros((self._first_strips[-1], self._measure.width, STRIP, LANES))
        fill_packs(own.frames, own.starts, self._members, self._first_strips, self._strips)

    def __len__(self) -> int:
        return len(self._curves)

    def distances(
        self,
        queries: Iterable[ArrayLike] | None = None,
        *,
        n_jobs: int | None = None,
        progress: Callable[[float], object] | None = None,
    ) -> np.ndarray:
        """The distance from each query, by row, to each reference.

        Parameters
        ----------
        queries : list of arrays of shape (n_frames, n_bins), optional
            By default the references themselves, which takes half the time.
        n_jobs : int, optional
            Threads. By default, one for each core.
        progress : callable, optional
            Told the fraction that is done, from time to time.
        """
        return self._warp(queries, n_jobs, progress, with_shifts=False).distances

    def match(
        self,
        queries: Iterable[ArrayLike] | None = None,
        *,
        n_jobs: int | None = None,
        progress: Callable[[float], object] | None = None,
    ) -> Matches:
        """The `distances`, with the shift that gave each."""
        return self._warp(queries, n_jobs, progress, with_shifts=True)

    def nearest(self, queries: Iterable[ArrayLike], *, k: int = 1, n_jobs: int | None = None) -> Neighbours:
        """The ``k`` references nearest to each query. The lower index wins a tie."""
        k = whole_number("k", k, minimum=1, maximum=len(self))
        distances = self.distances(queries, n_jobs=n_jobs)
        indices = distances.argsort(axis=1, kind="stable")[:, :k]
        return Neighbours(indices, np.take_along_axis(distances, indices, axis=1))

    def _warp(
        self,
        queries: Iterable[ArrayLike] | None,
        n_jobs: int | None,
        progress: Callable[[float], object] | None,
        *,
        with_shifts: bool,
    ) -> Matches:
        measure, own, mirrored = self._measure, self._curves, queries is None
        asked = own if queries is None else _Embedded(as_curves("others", queries), measure)
        shape = (len(asked), len(own))
        found = Matches(np.zeros(shape), np.zeros(shape if with_shifts else (0, 0), np.int32))
        laned = self._packed if mirrored else asked.order

        work = len(asked.frames) * self._strips.size * len(measure.shifts) / (1 + mirrored)
        work *= measure.windows.shape[1]
        workers = count_workers(n_jobs)
        n_shares = min(math.ceil(work / _SHARE), max(workers, len(laned) // 8))
        n_shares = n_shares - n_shares % workers if n_shares > workers else max(1, n_shares)

        arguments: list[Any] = [asked.frames, asked.starts, laned]
        arguments += self._strips, self._first_strips, self._members, self._lengths
        arguments += measure.term, measure.ending, measure.band, measure.stiffness
        arguments += measure.windows, measure.shifts, mirrored
        arguments += found.distances, found.shifts

        def run(task: int | tuple[int, np.ndarray]) -> None:
            if isinstance(task, int):
                warp_share(task, n_shares, *arguments)
            else:
                for column in task[1].tolist():
                    self._warp_alone(asked, task[0], column, found)

        tasks: list[int | tuple[int, np.ndarray]] = [
            *range(n_shares),
            *_left_over(shape, laned, self._packed, mirrored),
        ]
        for done, _ in enumerate(thread_imap(run, tasks, workers), 1):
            if progress:
                progress(done / len(tasks))
        if with_shifts and measure.cyclic:
            found.shifts[2 * found.shifts == -measure.n_bins] *= -1
        return found

    def _warp_alone(self, asked: _Embedded, row: int, column: int, found: Matches) -> None:
        measure, own = self._measure, self._curves
        if row in asked.delicate or column in own.delicate:
            pair = Pair.embed(asked.series[row], own.series[column], measure)
        else:
            a, b = asked.rows(row), own.rows(column)
            spare = own.frames[1 - STRIP :]
            pair = Pair(np.concatenate([a, b, spare]), len(a), len(a), len(b), measure)
        distance, trial = pair.best()
        shift = measure.shifts[trial]
        for cell, sign in (((row, column), 1), ((column, row), -1))[: 2 if asked is own else 1]:
            found.distances[cell] = distance
            if found.shifts.size:
                found.shifts[cell] = sign * shift


def _left_over(
    shape: tuple[int, int], rows: np.ndarray, columns: np.ndarray, mirrored: bool
) -> list[tuple[int, np.ndarray]]:
    """The pairs that lie outside these rows or these columns, as a row and its columns."""
    if (len(rows), len(columns)) == shape:
        return []
    every = np.arange(shape[1])
    others, laned = np.setdiff1d(every, columns), set(rows.tolist())
    left = [(row, others if row in laned else every) for row in range(shape[0])]
    return [(row, rest[rest.searchsorted(row + 1) :] if mirrored else rest) for row, rest in left]


def pairwise(
    curves: Iterable[ArrayLike],
    others: Iterable[ArrayLike] | None = None,
    *,
    n_jobs: int | None = None,
    **options: Unpack[Options],
) -> np.ndarray:
    """The distance between every two curves, a pair in each SIMD lane on every core.

    Parameters
    ----------
    curves : list of arrays of shape (n_frames, n_bins)
        The rows. Their lengths may differ.
    others : list of arrays of shape (n_frames, n_bins), optional
        The columns. Without them the matrix is square, exactly symmetric and 0 on its diagonal.
    n_jobs : int, optional
        Threads. By default, one for each core.
    **options
        As for `distance`.

    Returns
    -------
    ndarray of shape (n_curves, n_others)

    See Also
    --------
    References : Says how exact the result is, packs curves once, and reports shifts.
    """
    distances = References(curves, **options).distances(others, n_jobs=n_jobs)
    return np.ascontiguousarray(distances if others is None else distances.T)
