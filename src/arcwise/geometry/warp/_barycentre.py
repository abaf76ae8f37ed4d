"""The average of curves that run at different speeds."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from arcwise.geometry import simplex
from arcwise.geometry._checks import shares, whole_number
from arcwise.geometry.warp._dtw import Pair
from arcwise.geometry.warp._measure import as_curve, as_curves, make_measure
from arcwise.geometry.warp._references import pairwise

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
    size, ends = len(centre), np.cumsum([len(member) for member in members]).tolist()
    pairs = [
        Pair(embedded, size, size + end - len(member), len(member), measure)
        for member, end in zip(members, ends)
    ]
    # Directions are averaged as unit vectors, so that a long one counts for no more.
    frames = embedded[size:, :-1] * 2**0.5 if ground == "cosine" else np.concatenate(members)

    best = Barycentre(centre, np.inf, 0)
    centre = simplex.normalise(centre) if ground in simplex.GROUNDS else centre.copy()
    for n_rounds in range(max_rounds + 1):
        embedded[:size] = measure.embed([centre], ["start"], np.float64)[:size]
        alignments = [pair.align() for pair in pairs]
        spread = float(share @ [alignment.distance for alignment in alignments])
        if spread >= best.spread:
            break
        gain, best = best.spread - spread, Barycentre(centre, spread, n_rounds)
        if gain < _LEAST_GAIN * spread or n_rounds == max_rounds:
            break
        lengths = [alignment.length for alignment in alignments]
        rows, columns = np.concatenate([alignment.path for alignment in alignments]).T
        columns = columns + np.repeat([0, *ends[:-1]], lengths)
        centre = _means(frames, rows, columns, np.repeat(share / lengths, lengths), ground in simplex.GROUNDS)
    return best


def _means(
    frames: np.ndarray, rows: np.ndarray, columns: np.ndarray, weights: np.ndarray, on_simplex: bool
) -> np.ndarray:
    """For each row, the weighted mean of the frames in its columns."""
    order, counts = rows.argsort(kind="stable"), np.bincount(rows)
    firsts, means = counts.cumsum() - counts, np.empty((len(counts), frames.shape[1]))
    # Rows are padded to one size with weights of 0, so one that matched far more than the rest goes apart.
    classes = np.log2(counts / counts.min()) // 2
    for chosen in (np.flatnonzero(classes == size) for size in np.unique(classes)):
        places = np.arange(counts[chosen].max())
        picks = order.take(firsts[chosen, None] + places, mode="clip")
        matched, share = frames[columns[picks]], weights[picks] * (places < counts[chosen, None])
        share /= share.sum(axis=1, keepdims=True)
        means[chosen] = (
            simplex.karcher_mean(matched, share) if on_simplex else (share[:, None] @ matched)[:, 0]
        )
    return means
