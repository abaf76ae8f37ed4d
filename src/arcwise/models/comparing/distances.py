"""Distances between items of any one kind, with no fitting."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Unpack

import numpy as np

from arcwise.compute.checks import MAX_ITEMS, within_limit
from arcwise.compute.pairs import euclidean_pairs
from arcwise.compute.threads import thread_map
from arcwise.errors import InputError, blaming
from arcwise.geometry import simplex, warp
from arcwise.models.comparing.yardstick import Sample, Settings, Yardstick, check_comparable, kind_of
from arcwise.signals.clicks import Clicks
from arcwise.signals.items import Item, ItemLike, as_item, as_items, listed

TEMPO_WEIGHT = 0.5  # Of the log of the ratio of durations, beside the Fisher-Rao distance between rhythms.


@dataclass(frozen=True, eq=False)
class Comparison:
    """Two items side by side. Each answer is worked out when it is first asked for.

    Attributes
    ----------
    a, b : items
    yardstick : Yardstick
        How they are measured. Printing it gives the rate, band and hop.
    """

    a: Item
    b: Item
    yardstick: Yardstick

    @cached_property
    def curves(self) -> tuple[np.ndarray, np.ndarray]:
        """The frames that are compared."""
        return self.yardstick.curve(self.a), self.yardstick.curve(self.b)

    @cached_property
    def distance(self) -> float:
        """What `distance` returns."""
        a, b = self.curves
        if self.yardstick.kind is Clicks:
            return float(_between_clicks([a], [b])[0, 0])
        return warp.distance(a, b, **self.yardstick.options)

    @cached_property
    def alignment(self) -> warp.Alignment:
        """Which of the `curves`' frames match."""
        if self.yardstick.kind is Clicks:
            raise InputError("clicks have no alignment, because warping would erase their rhythm")
        return warp.align(*self.curves, **self.yardstick.options)

    @property
    def shift(self) -> float:
        """The semitones by which ``b`` was raised to match ``a``, or its degrees of anticlockwise turn."""
        return self.alignment.shift * self.yardstick.shift_step if self.yardstick.max_shift else 0.0


@dataclass(frozen=True, eq=False)
class Matrix:
    """Every item beside every other.

    Attributes
    ----------
    distances : ndarray of shape (n_items, n_others)
    shifts : ndarray of shape (n_items, n_others), or None
        By how many semitones or degrees each column was moved to match each row, if a range was given.
    yardstick : Yardstick
    """

    distances: np.ndarray
    shifts: np.ndarray | None
    yardstick: Yardstick


def distance(a: ItemLike, b: ItemLike, **settings: Unpack[Settings]) -> float:
    """How unlike two items are, from 0 for the same.

    Sounds, strokes and curves are warped in time, and the distance is the mean Fisher-Rao angle between their
    matched frames. A sound's gain and a stroke's position, size and speed play no part. Clicks are compared
    by rhythm and tempo, which warping would erase.

    Parameters
    ----------
    a, b : Sound, Stroke, Clicks, Curve, Event or path
        Both of one kind.
    rate : float, optional
        The sample rate at which sounds are compared, in Hz. By default, the lowest among them.
    hop : float, optional
        The seconds between frames. By default it suits the sounds' typical length.
    pitch_range : float, optional
        Match a sound that is up to this many semitones higher or lower, in steps of one.
    rotation_range : float, optional
        Match a stroke in the plane that is turned by up to this many degrees either way, in steps of 15.

    See Also
    --------
    compare : Also gives the shift and the alignment that were found.
    """
    return compare(a, b, **settings).distance


def compare(a: ItemLike, b: ItemLike, **settings: Unpack[Settings]) -> Comparison:
    """The `distance` between two items, with the shift in pitch or rotation, and the alignment."""
    pair = [as_item(a), as_item(b)]
    _check(pair, ["a", "b"])
    return Comparison(pair[0], pair[1], Yardstick.choose(Sample(pair), **settings))


def pairwise(
    items: Iterable[ItemLike],
    others: Iterable[ItemLike] | None = None,
    *,
    n_jobs: int | None = None,
    **settings: Unpack[Settings],
) -> np.ndarray:
    """The `distance` between every two items, at one rate, band and hop that suit them all.

    Parameters
    ----------
    items : list of items
        The rows, all of one kind.
    others : list of items, optional
        The columns. Without them the matrix is square, exactly symmetric and 0 on its diagonal.
    n_jobs : int, optional
        Threads. By default, one for each core.
    **settings
        As for `distance`.

    Returns
    -------
    ndarray of shape (n_items, n_others)

    See Also
    --------
    compare_all : Also gives the shifts that were found.
    """
    return compare_all(items, others, n_jobs=n_jobs, **settings).distances


def compare_all(
    items: Iterable[ItemLike],
    others: Iterable[ItemLike] | None = None,
    *,
    n_jobs: int | None = None,
    **settings: Unpack[Settings],
) -> Matrix:
    """The `pairwise` distances, with the shifts in pitch or rotation, and the rate, band and hop."""
    rows = _read("items", items, n_jobs)
    columns = [] if others is None else _read("others", others, n_jobs)
    places = [f"items[{at}]" for at in range(len(rows))] + [f"others[{at}]" for at in range(len(columns))]
    _check(rows + columns, places)
    yardstick = Yardstick.choose(Sample(rows + columns), **settings)
    curves = thread_map(yardstick.curve, rows + columns, n_jobs)
    return compare_curves(yardstick, curves[: len(rows)], curves[len(rows) :] or None, n_jobs=n_jobs)


def compare_curves(
    yardstick: Yardstick,
    rows: Sequence[np.ndarray],
    columns: Sequence[np.ndarray] | None = None,
    *,
    n_jobs: int | None = None,
    progress: Callable[[float], object] | None = None,
) -> Matrix:
    """The matrix for curves that this yardstick made."""
    if yardstick.kind is Clicks:
        return Matrix(_between_clicks(rows, columns or rows), None, yardstick)
    references, queries = warp.References(columns or rows, **yardstick.options), columns and rows
    if not yardstick.max_shift:
        return Matrix(references.distances(queries, n_jobs=n_jobs, progress=progress), None, yardstick)
    found = references.match(queries, n_jobs=n_jobs, progress=progress)
    return Matrix(found.distances, found.shifts * yardstick.shift_step, yardstick)


def check_count(name: str, count: int) -> None:
    """Refuse a matrix that would not fit, before any file is read."""
    within_limit(
        name, count, MAX_ITEMS, "items", "compare them in parts, or learn from some and classify the rest"
    )


def _read(name: str, items: Iterable[ItemLike], n_jobs: int | None) -> list[Item]:
    if not (given := listed(items)):
        raise InputError(f"{name} is empty")
    check_count(name, len(given))
    return as_items(given, n_jobs=n_jobs)


def _check(items: Sequence[Item], places: Sequence[str]) -> None:
    kind, first = kind_of(items[0]), items[0].name or places[0]
    for item, place in zip(items, places):
        with blaming(item.name or place):
            check_comparable(item)
            if kind_of(item) != kind:
                raise InputError(f"is {kind_of(item)}, but {first} is {kind}")


def _between_clicks(rows: Sequence[np.ndarray], columns: Sequence[np.ndarray]) -> np.ndarray:
    """The rhythm is a frame of intervals, in which a shorter train leaves the last bins empty."""
    trains = [*rows, *columns]
    intervals = np.zeros((len(trains), max(2, *(train.size for train in trains))))
    for padded, train in zip(intervals, trains):
        padded[: train.size] = train[0]
    roots, tempos = simplex.root(intervals), TEMPO_WEIGHT * np.log([train.sum() for train in trains])
    distances = euclidean_pairs(roots[: len(rows)], roots[len(rows) :])
    for chords, tempo in zip(distances, tempos):
        np.hypot(simplex.arc(chords), tempos[len(rows) :] - tempo, out=chords)
    return distances
