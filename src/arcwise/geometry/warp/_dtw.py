"""Dynamic time warping of one pair, in float64."""

from dataclasses import dataclass
from typing import Unpack

import numpy as np
from numpy.typing import ArrayLike

from arcwise.compute.checks import finite_array, within_limit
from arcwise.errors import InputError
from arcwise.geometry.warp._costs import GIVEN, PLAIN
from arcwise.geometry.warp._measure import TIE, Measure, Options, as_curve, make_measure
from arcwise.geometry.warp._pair import moves_for, trace, warp_pair

MAX_BYTES = 2**32  # Of what is kept for every pair of frames.
_UNWANTED, _NO_MOVES = np.empty((0, 0)), np.empty((0, 0), np.int64)


@dataclass(frozen=True, eq=False)
class Alignment:
    """The best path between two curves.

    Attributes
    ----------
    total : float
        The sum of the costs along the path.
    path : ndarray of shape (length, 2)
        Matched frames of the first curve and the second, in order.
    shift : int
        The bins by which the second curve was moved up. It is 0 if each frame had a shift of its own.
    stiff : bool
        Whether the warp had a ``stiffness``, so that the total is over the frames of both curves.
    """

    total: float
    path: np.ndarray
    shift: int = 0
    stiff: bool = False

    @property
    def length(self) -> int:
        """The number of cells on the path."""
        return len(self.path)

    @property
    def distance(self) -> float:
        """The mean cost along the path."""
        return self.total / (int(self.path[-1].sum()) + 2 if self.stiff else self.length)

    @property
    def start(self) -> int:
        """The first frame of the second curve that is matched."""
        return int(self.path[0, 1])

    @property
    def stop(self) -> int:
        """One past the last frame of the second curve that is matched."""
        return int(self.path[-1, 1]) + 1

    @property
    def padding(self) -> float:
        """How much longer the path is than it must be, as a fraction."""
        return self.length / max(int(self.path[-1, 0]) + 1, self.stop - self.start) - 1


@dataclass(slots=True)
class Pair:
    """Two embedded curves, or a matrix of costs, ready for the kernel."""

    frames: np.ndarray
    n_rows: int
    first_column: int
    n_columns: int
    measure: Measure
    given: bool = False

    @classmethod
    def embed(cls, a: np.ndarray, b: np.ndarray, measure: Measure, dtype: type = np.float64) -> "Pair":
        return cls(measure.embed((a, b), ("a", "b"), dtype), len(a), len(a), len(b), measure)

    @classmethod
    def of(cls, a: ArrayLike, b: ArrayLike | None, options: Options) -> "Pair":
        if b is None:
            costs = as_curve("costs", finite_array("costs", a, ndim=2))
            if options.get("max_shift", 0) != 0:
                raise InputError("max_shift needs two curves, not a matrix of costs")
            measure = make_measure(2, **options)
            return cls(costs, len(costs), 0, costs.shape[1], measure, True)
        a = as_curve("a", a)
        return cls.embed(a, as_curve("b", b), make_measure(a.shape[1], **options))

    def run(
        self,
        trial: int = 0,
        *,
        costs: np.ndarray = _UNWANTED,
        moves: np.ndarray = _NO_MOVES,
        last_row: np.ndarray = _UNWANTED,
    ) -> tuple[float, float]:
        """The total and length at one of the shifts. Asking for the last row frees the path's start."""
        measure = self.measure
        term, ending = (GIVEN, PLAIN) if self.given else (measure.term, measure.ending)
        return warp_pair(
            self.frames,
            self.n_rows,
            self.first_column,
            self.n_columns,
            term,
            ending,
            measure.band,
            measure.stiffness,
            measure.windows[trial],
            costs,
            moves,
            last_row,
        )

    def best(self) -> tuple[float, int]:
        """The least distance over the shifts, and the first trial that gives it."""
        least, best = np.inf, 0
        for trial in range(len(self.measure.shifts)):
            total, length = self.run(trial)
            found = total / (length if self.measure.stiffness < 0 else self.n_rows + self.n_columns)
            if trial and found < least * (1 - TIE * float(np.finfo(self.frames.dtype).eps)):
                best = trial
            least = min(least, found)
        return least, best

    def moves(self) -> np.ndarray:
        """Room for every cell's predecessor."""
        self._check_size(1)
        return moves_for(self.n_rows, self.n_columns)

    def _check_size(self, bytes_a_cell: int) -> None:
        remedy = "use fewer frames, or warp.distance, which has no limit"
        cells = self.n_rows * self.n_columns
        within_limit("the alignment", cells, MAX_BYTES // bytes_a_cell, "pairs of frames", remedy)

    def align(self) -> Alignment:
        moves = self.moves()
        trial = self.best()[1] if len(self.measure.shifts) > 1 else 0
        total, length = self.run(trial, moves=moves)
        path = trace(moves, self.n_columns - 1, int(length))
        return Alignment(total, path, int(self.measure.shifts[trial]), self.measure.stiffness >= 0)

    def costs(self, bytes_a_cell: int = 8) -> np.ndarray:
        self._check_size(bytes_a_cell)
        costs = np.empty((self.n_rows, self.n_columns))
        self.run(costs=costs)
        return costs


def distance(a: ArrayLike, b: ArrayLike, **options: Unpack[Options]) -> float:
    """The mean cost along the best path between two curves.

    The best path has the least total cost, and among those the fewest cells. The distance is symmetric bit
    for bit, but it is not a metric. Memory grows only with the curves' lengths.

    Parameters
    ----------
    a, b : arrays of shape (n_frames, n_bins)
        Non-negative frames, each of which is divided by its sum. The grounds ``euclidean``, ``sqeuclidean``
        and ``cosine`` take signed frames as they are, and a plain series of shape (n_frames,).
    ground : str, default="fisher_rao"
        The cost between two frames: a ground of `simplex.distance`, ``"euclidean"``, its square
        ``"sqeuclidean"``, or ``"cosine"``. Under ``cosine`` a frame of zeros is at 1 from any other. Under
        ``sqeuclidean``, the root of an alignment's ``total`` is the DTW of tslearn and dtaidistance.
    band : int, optional
        How many frames the path may stray from the diagonal, beyond the difference in length.
    stiffness : float, optional
        Count a diagonal step twice, add this to every other step, and divide by the frames of both curves.
        The distance is then continuous, and makes a much better kernel.
    max_shift : int or None, default=0
        Slide ``b`` by up to this many bins either way, and keep the best. None tries every shift. On
        `log_bins` that discounts pitch, and on directions it discounts rotation.
    mode : {"cyclic", "zero"}, default="cyclic"
        Whether a shift wraps round, as for chroma and directions, or slides over empty bins, as for spectra.
    per_frame : bool, default=False
        Give each pair of frames its own shift, which discards melody as well as pitch.

    Examples
    --------
    >>> distance([[1, 0], [1, 0], [0, 1]], [[1, 0], [0, 1]])
    0.0
    """
    a = as_curve("a", a)
    return Pair.embed(a, as_curve("b", b), make_measure(a.shape[1], **options)).best()[0]


def align(a: ArrayLike, b: ArrayLike | None = None, **options: Unpack[Options]) -> Alignment:
    """The best path between two curves, with its distance and shift.

    Parameters
    ----------
    a, b : arrays of shape (n_frames, n_bins)
        Without ``b``, ``a`` is a matrix of costs, and of the options only ``band`` and ``stiffness`` apply.
    **options
        As for `distance`.
    """
    return Pair.of(a, b, options).align()


def cost_matrix(a: ArrayLike, b: ArrayLike, *, ground: str = "fisher_rao") -> np.ndarray:
    """The ground between every frame of ``a``, by row, and every frame of ``b``."""
    return Pair.of(a, as_curve("b", b), {"ground": ground}).costs()


def lockstep(a: ArrayLike, b: ArrayLike, *, ground: str = "fisher_rao") -> float:
    """The mean cost of frame against frame with no warping, as far as the shorter curve goes."""
    pair = Pair.of(a, as_curve("b", b), {"ground": ground, "band": 0})
    pair.n_rows = pair.n_columns = min(pair.n_rows, pair.n_columns)
    return pair.best()[0]
