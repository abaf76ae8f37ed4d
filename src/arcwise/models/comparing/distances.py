"""Distances between items of any one kind, with no fitting."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Unpack

import numpy as np

from arcwise.compute.checks import MAX_ITEMS, within_limit
from arcwise.compute.pairs import euclidean_pairs
from arcwise.compute.sampling import evenly
from arcwise.compute.threads import thread_imap
from arcwise.display import PlottedResult, TableResult
from arcwise.errors import InputError, error_context, warn
from arcwise.geometry import simplex, warp
from arcwise.io.arrays import is_plain
from arcwise.io.dataset import Dataset, Entry
from arcwise.io.items import ItemLike
from arcwise.io.listing import Inputs, list_inputs
from arcwise.models.comparing.yardstick import Settings, Yardstick
from arcwise.progress import counted, progress
from arcwise.signals.clicks import Clicks
from arcwise.signals.item import Item, canonical_key, check_comparable, kind_of, numbers_of
from arcwise.views.analysis import SURVEYED

_HELD_BYTES = 1 << 29  # With more sound than this, the files are read twice rather than held.
TEMPO_WEIGHT = 0.5  # Of the log of the ratio of durations, beside the Fisher-Rao distance between rhythms.


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(PlottedResult):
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

    def __str__(self) -> str:
        return f"They are {self.distance:.3g} apart."


@dataclass(frozen=True, eq=False, repr=False)
class Matrix(TableResult, PlottedResult):
    """Every item beside every other.

    Attributes
    ----------
    distances : ndarray of shape (n_items, n_others)
    shifts : ndarray of shape (n_items, n_others), or None
        By how many semitones or degrees each column was moved to match each row, if a range was given.
    yardstick : Yardstick
    rows : Dataset
        What each row is.
    """

    distances: np.ndarray
    shifts: np.ndarray | None
    yardstick: Yardstick
    rows: Dataset

    def columns(self) -> dict[str, Any]:
        """What `to_frame` shows: each row's name, and then its distances."""
        return {"name": self.rows.names} | {str(at): column for at, column in enumerate(self.distances.T)}

    def __str__(self) -> str:
        rows, columns = self.distances.shape
        return f"The distances from {counted(rows, 'item')} to {columns:,}."


def distance(a: ItemLike, b: ItemLike, **settings: Unpack[Settings]) -> float:
    """How unlike two items are, from 0 for the same.

    Sounds, strokes and curves are warped in time, and the distance is the mean Fisher-Rao angle between their
    matched frames. A sound's gain and a stroke's position, size and speed play no part. Clicks are compared
    by rhythm and tempo, which warping would erase. Series are warped too, and their distance is the mean gap
    between matched readings, in their own units.

    Parameters
    ----------
    a, b : Sound, Series, Stroke, Clicks, Curve, Event, path or flat array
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


def compare(a: Inputs, b: Inputs, **settings: Unpack[Settings]) -> Comparison:
    """The `distance` between two items, with the shift in pitch or rotation, and the alignment."""
    pair: list[Item] = []
    for name, given in ("a", a), ("b", b):
        if len(data := list_inputs(given)) != 1:
            remedy = (
                "give Series(array) for one of several channels" if is_plain(given) else "use arcwise matrix"
            )
            raise InputError(f"{data.source or name}: holds {len(data)} signals, not one: {remedy}")
        pair += data.loaded(strict=True).items
        with error_context(pair[-1].name or name):
            check_comparable(pair[-1], pair[0])
    return Comparison(pair[0], pair[1], Yardstick.choose(pair, **settings))


def pairwise(
    items: Inputs,
    others: Inputs | None = None,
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
    items: Inputs,
    others: Inputs | None = None,
    *,
    n_jobs: int | None = None,
    **settings: Unpack[Settings],
) -> Matrix:
    """The `pairwise` distances, with the shifts in pitch or rotation, and the rate, band and hop.

    Of a `Dataset`, items that cannot be compared with the rest are reported and left out.
    """
    return survey(items, others, n_jobs=n_jobs, **settings).matrix(n_jobs)


class LoadedItems(NamedTuple):
    """Items that have been read once, and what they are to be measured by."""

    sides: list[Dataset]  # The rows, and the columns if there are any.
    yardstick: Yardstick
    order: list[int]  # Of the rows, owing nothing to the one in which they came.
    slowest: Entry  # A sound of the lowest rate.

    def matrix(self, n_jobs: int | None) -> Matrix:
        curve = self.yardstick.curve
        rows, *columns = (
            list(thread_imap(lambda entry: curve(entry.item), side.read(strict=True, n_jobs=n_jobs), n_jobs))
            for side in self.sides
        )
        measured = _measure(self.yardstick, rows, columns[0] if columns else None, n_jobs)
        return Matrix(*measured, self.yardstick, self.sides[0])


def survey(
    items: Inputs, others: Inputs | None = None, *, n_jobs: int | None = None, **settings: Unpack[Settings]
) -> LoadedItems:
    sides = [
        _surveyed("items", items, n_jobs),
        *([] if others is None else [_surveyed("others", others, n_jobs)]),
    ]
    every = [each for side in sides for each in side]
    kind = Counter(each.kind for each in every).most_common(1)[0][0]
    usual = next(each for each in every if each.kind == kind)
    for each in every:
        if each.kind != kind:
            problem = f"{each.name}: is {each.kind}, but {usual.name} is {kind}"
            if not isinstance(items, Dataset):
                raise InputError(problem)
            warn(problem)
    ranked = sorted((each for each in every if each.kind == kind), key=lambda each: each.key)
    sample = [each.entry for each in evenly(ranked, SURVEYED)]
    slowest = min(ranked, key=lambda each: each.rate)
    yardstick = Yardstick.choose(Dataset(sample).loaded(strict=True).items, slowest.rate, **settings)
    sides = [[each for each in side if each.kind == kind] for side in sides]
    order = sorted(range(len(sides[0])), key=lambda at: sides[0][at].key)
    return LoadedItems(
        [Dataset([each.entry for each in side]) for side in sides], yardstick, order, slowest.entry
    )


class _Surveyed(NamedTuple):
    entry: Entry
    name: str
    kind: str
    key: tuple[float, bytes]
    rate: float


def _surveyed(name: str, given: Inputs, n_jobs: int | None) -> list[_Surveyed]:
    """Read each item once, and let go of its sound if much is already held."""
    if not (data := list_inputs(given)):
        raise InputError(f"{name} is empty")
    within_limit(
        name, len(data), MAX_ITEMS, "items", "compare them in parts, or learn from some and classify the rest"
    )
    surveyed, size, in_memory = [], 0, set(map(id, data.items))
    for at, entry in enumerate(
        data.read(check_comparable, strict=not isinstance(given, Dataset), argument=name, n_jobs=n_jobs)
    ):
        item = entry.item
        size += numbers_of(item).nbytes
        can_be_read_again = id(item) not in in_memory and entry.span
        kept = replace(entry, item=entry.span) if size > _HELD_BYTES and can_be_read_again else entry
        surveyed.append(
            _Surveyed(
                kept,
                entry.name or f"{name}[{at}]",
                kind_of(item),
                canonical_key(item),
                getattr(item, "rate", 0),
            )
        )
    return surveyed


def _measure(
    yardstick: Yardstick, rows: Sequence[np.ndarray], columns: Sequence[np.ndarray] | None, n_jobs: int | None
) -> tuple[np.ndarray, np.ndarray | None]:
    """The distances and the shifts."""
    if yardstick.kind is Clicks:
        return _between_clicks(rows, columns or rows), None
    references, queries = warp.References(columns or rows, **yardstick.options), columns and rows
    with progress("Comparing", 100, unit="%") as advance:
        shares = [0.0]

        def show(done: float) -> None:
            advance(100 * (done - shares.pop()))
            shares.append(done)

        if not yardstick.max_shift:
            return references.distances(queries, n_jobs=n_jobs, progress=show), None
        found = references.match(queries, n_jobs=n_jobs, progress=show)
    return found.distances, found.shifts * yardstick.shift_step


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
