"""The average of curves that run at different speeds."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from arcwise.compute.checks import shares, whole_number
from arcwise.compute.lanes import DOUBLE_LANES, aligned_zeros
from arcwise.geometry import simplex
from arcwise.geometry.warp._dtw import Pair
from arcwise.geometry.warp._measure import UNBOUNDED, as_curve, as_curves, make_measure
from arcwise.geometry.warp._references import pairwise
from arcwise.geometry.warp._rounds import average, match_all

_LEAST_GAIN = 1e-6


@dataclass(frozen=True, eq=False)
class Barycentre:
    """An average curve.

    Attributes
    ----------
    curve : ndarray of shape (n_frames, n_bins)
    spread : float
        The weighted mean distance from it to the curves.
    n_rounds : int
        The rounds that improved it.
    """

    curve: np.ndarray
    spread: float
    n_rounds: int


def barycentre(
    curves: Iterable[ArrayLike],
    *,
    weights: ArrayLike | None = None,
    start: ArrayLike | None = None,
    ground: str = "fisher_rao",
    band: int | None = None,
    max_rounds: int = 20,
    n_jobs: int | None = None,
) -> Barycentre:
    """A curve that is near to all the others under warping.

    Each round aligns the average to every curve, and moves each of its frames to the mean of the frames that
    it matched: the Karcher mean, or the arithmetic mean for signed series. A round is kept only if it helps,
    so the result is never worse than its start.

    Parameters
    ----------
    curves : list of arrays of shape (n_frames, n_bins)
    weights : array of shape (n_curves,), optional
    start : array of shape (n_frames, n_bins), optional
        The first guess, which fixes the length. By default, the medoid.
    ground, band
        As for `distance`.
    max_rounds : int, default=20
    n_jobs : int, optional
        Threads for finding the medoid.
    """
    named = as_curves("curves", curves)
    members, share = list(named.values()), shares(weights, len(named))
    max_rounds = whole_number("max_rounds", max_rounds)
    measure = make_measure(members[0].shape[1], ground=ground, band=band)
    if start is None:
        start = members[(pairwise(members, ground=ground, band=band, n_jobs=n_jobs) @ share).argmin()]
    centre = as_curve("start", start)
    embedded = measure.embed([centre, *members], ["start", *named], np.float64)
    size, lengths = len(centre), [len(member) for member in members]
    room = Pair(embedded, size, size, max(lengths), measure).moves()
    starts, on_sphere = np.cumsum([0, *lengths]), ground in simplex.GROUNDS
    most = starts[-1] + len(members) * size + DOUBLE_LANES
    matches, masses = np.empty((most, 2), np.intp), np.zeros(most)

    bins, stored = measure.n_bins, embedded[size : size + starts[-1], : measure.n_bins]
    points = aligned_zeros((starts[-1], bins + -bins % DOUBLE_LANES), np.float64)
    if ground in ("fisher_rao", *UNBOUNDED):
        points[:, :bins] = stored
    else:  # Directions are averaged as unit vectors, so that a long one counts for no more.
        points[:, :bins] = simplex.root(np.concatenate(members)) if on_sphere else stored * 2**0.5
    means = aligned_zeros((size, points.shape[1]), np.float64)

    best = Barycentre(centre, np.inf, 0)
    centre = simplex.normalise(centre) if on_sphere else centre.copy()
    how = measure.term, measure.ending, measure.band, measure.stiffness, measure.windows[0]
    for n_rounds in range(max_rounds + 1):
        spread, count = match_all(embedded, size, starts, share, *how, room, matches, masses)
        if spread >= best.spread:
            break
        gain, best = best.spread - spread, Barycentre(centre, spread, n_rounds)
        if gain < _LEAST_GAIN * spread or n_rounds == max_rounds:
            break
        average(points, matches[:count], masses, on_sphere, means)
        centre = means[:, :bins] ** (2 if on_sphere else 1)
        embedded[:size] = measure.embed([centre], ["start"], np.float64)[:size]
    return best
