"""Pitch as a slide along log-spaced bins. For whole curves, see ``max_shift`` in `distance`."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from arcwise.compute.checks import finite_array, number, whole_number
from arcwise.errors import InputError
from arcwise.geometry.warp._dtw import Pair
from arcwise.geometry.warp._measure import as_curve, make_measure


class Shifted(NamedTuple):
    """The least distance, and the bins by which the second frame was moved up to reach it."""

    distance: float
    shift: int


def shift_distance(
    p: ArrayLike,
    q: ArrayLike,
    *,
    ground: str = "fisher_rao",
    mode: str = "cyclic",
    max_shift: int | None = None,
) -> Shifted:
    """The least distance between two frames as the second slides along its bins.

    A tie goes to the smaller shift, and then to the upward one.

    Parameters
    ----------
    p, q : arrays of shape (n_bins,)
    ground : {"fisher_rao", "hellinger", "chi2", "root_chi2"}, default="fisher_rao"
    mode : {"cyclic", "zero"}, default="cyclic"
        As for `distance`.
    max_shift : int, optional
        By default every shift is tried.

    Examples
    --------
    >>> shift_distance([6, 3, 1, 0, 0, 0], [0, 0, 6, 3, 1, 0], mode="zero")
    Shifted(distance=0.0, shift=-2)
    """
    curves = [as_curve(name, finite_array(name, frame, ndim=1)[None]) for name, frame in (("p", p), ("q", q))]
    measure = make_measure(curves[0].shape[1], ground=ground, mode=mode, max_shift=max_shift)
    distance, trial = Pair(measure.embed(curves, ("p", "q"), np.float64), 1, 1, 1, measure).best()
    return Shifted(distance, int(measure.shifts[trial]))


def log_bins(frequencies: ArrayLike, *, lowest: float, per_octave: float, n_bins: int) -> np.ndarray:
    """Weights that gather a spectrum into bins on which a change of pitch is a shift. Mel bins are not such.

    Parameters
    ----------
    frequencies : array of shape (n_frequencies,)
        The spectrum's own bins, in Hz, rising. They must be close enough together to resolve the lowest bins.
    lowest : float
        The centre of the first bin, in Hz.
    per_octave : float
        A ratio ``f`` of frequencies is a shift of ``per_octave * log2(f)`` bins.
    n_bins : int

    Returns
    -------
    ndarray of shape (n_frequencies, n_bins)
        Multiply a spectrum or a spectrogram by it.
    """
    hertz = finite_array("frequencies", frequencies, ndim=1)
    lowest, per_octave = number("lowest", lowest, above=0), number("per_octave", per_octave, above=0)
    spacings, needed = np.diff(hertz), lowest * (2 ** (1 / per_octave) - 1)
    if len(hertz) < 2 or spacings.min() <= 0 or hertz[0] < 0:
        raise InputError("frequencies must rise from 0 or above")
    spacing = spacings[np.clip(hertz.searchsorted(lowest) - 1, 0, len(spacings) - 1)]
    if spacing > needed * (1 + 1e-9):
        raise InputError(
            f"frequencies are {spacing:.3g} Hz apart, but the lowest bins need {needed:.3g} Hz:"
            " use a longer window, a higher lowest or fewer per_octave"
        )
    with np.errstate(divide="ignore"):
        places = per_octave * np.log2(hertz / lowest)
    return (1 - abs(places[:, None] - np.arange(whole_number("n_bins", n_bins, minimum=1)))).clip(min=0)
