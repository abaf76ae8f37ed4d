"""How the bands of a spectrogram vary together, and how that changes over time."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from arcwise.compute.arrays import Array, at_full_precision, clip, like, namespace, norm, operands
from arcwise.compute.checks import number, whole_number, within_limit
from arcwise.errors import InputError
from arcwise.geometry.spd._algebra import MAX_SIDE
from arcwise.geometry.spd._logarithms import to_vectors

_WINDOW = 64
_MAX_WINDOWED_NUMBERS = 500_000_000  # 4 GB.


@dataclass(frozen=True, eq=False)
class Trajectory:
    """The route that a sequence of covariances takes, in log-Euclidean distance.

    A trill has a long path and a short geodesic; a steady glide has little deviation.

    Attributes
    ----------
    path_length : array of shape (...)
        The sum of the distances from each matrix to the next.
    geodesic_distance : array of shape (...)
        The distance from the first to the last.
    deviation : array of shape (...)
        How much longer the path is than the geodesic.
    n_steps : int
        The number of matrices.
    vectors : array of shape (..., n_steps, n * (n + 1) // 2)
        Each matrix, as `vectorise` gives it.
    """

    path_length: Array
    geodesic_distance: Array
    deviation: Array
    n_steps: int
    vectors: Array


@at_full_precision
def band_covariance(spectrogram: Array, n_bands: int = 16, *, eps: float = 1e-4) -> Array:
    """The covariance over time among even bands of a spectrogram.

    Parameters
    ----------
    spectrogram : array of shape (..., n_bins, n_frames)
        Frequency first, unlike a curve. Give decibels below the peak, so that gain plays no part.
    n_bands : int, default=16
        Each band is the mean of its bins.
    eps : float, default=1e-4
        Added to the diagonal, so that silence and short clips also give a positive definite matrix.

    Returns
    -------
    array of shape (..., n_bands, n_bands)
    """
    return _covariance(_bands(spectrogram, n_bands), number("eps", eps, above=0))


@at_full_precision
def trajectory(matrices: Array) -> Trajectory:
    """Measure the route through positive definite matrices of shape (..., n_steps, n, n)."""
    return _measure(to_vectors("matrices", *operands(3, matrices=matrices)))


@at_full_precision
def spectral_trajectory(
    spectrogram: Array,
    n_bands: int = 16,
    *,
    window: int | None = None,
    hop: int | None = None,
    eps: float = 1e-4,
) -> Trajectory:
    """The route of the band covariance as a window slides along a spectrogram.

    A clip too short for a window counts as one, and has a path of length 0.

    Parameters
    ----------
    spectrogram, n_bands, eps
        As in `band_covariance`.
    window : int, optional
        In frames. By default 64, or half of a shorter clip if that is still more than ``n_bands``. Shorter
        windows take longer steps, so fix one window for short clips of unequal length.
    hop : int, optional
        In frames. By default half the window.
    """
    bands, eps = _bands(spectrogram, n_bands), number("eps", eps, above=0)
    n_frames = bands.shape[-1]
    if window is None:
        window = min(_WINDOW, n_frames // 2)
        window = window if window > n_bands else n_frames
    window = min(whole_number("window", window, minimum=1), n_frames)
    hop = max(1, window // 2) if hop is None else whole_number("hop", hop, minimum=1)
    starts = np.arange(0, n_frames - window + 1, hop)
    size = len(starts) * n_bands * max(window, n_bands)
    within_limit("spectrogram", size, _MAX_WINDOWED_NUMBERS, "numbers in its windows", "use a longer hop")
    windows = bands.mT[..., starts[:, None] + np.arange(window), :].mT
    return _measure(to_vectors("spectrogram", _covariance(windows, eps), floor=eps))


def _bands(spectrogram: Array, n_bands: int) -> Array:
    (spectrogram,) = operands(2, spectrogram=spectrogram)
    n_bins = spectrogram.shape[-2]
    if n_bins < whole_number("n_bands", n_bands, minimum=1, maximum=MAX_SIDE):
        raise InputError(
            f"spectrogram has {n_bins} bins, fewer than n_bands={n_bands}: frequency comes first"
        )
    with np.errstate(invalid="ignore"):
        bands = (
            spectrogram
            if n_bins == n_bands
            else like(spectrogram, _band_means(n_bins, n_bands)) @ spectrogram
        )
    if not abs(bands).max() < namespace(bands).finfo(bands.dtype).max ** 0.45:
        raise InputError("spectrogram holds NaN, infinity or numbers too large to square")
    return bands


@lru_cache(maxsize=8)
def _band_means(n_bins: int, n_bands: int) -> np.ndarray:
    edges, bins = np.arange(n_bands + 1)[:, None] * n_bins // n_bands, np.arange(n_bins)
    return ((edges[:-1] <= bins) & (bins < edges[1:])) / np.diff(edges, axis=0)


def _covariance(bands: Array, eps: float) -> Array:
    n_bands, n_frames = bands.shape[-2:]
    # One layout, whatever the batch, fixes the order of every sum.
    bands = np.ascontiguousarray(bands) if isinstance(bands, np.ndarray) else bands
    centred = bands - bands.mean(-1)[..., None]
    return centred @ centred.mT / max(1, n_frames - 1) + like(bands, eps * np.eye(n_bands))


def _measure(vectors: Array) -> Trajectory:
    path = norm(vectors[..., 1:, :] - vectors[..., :-1, :]).sum(-1)
    direct = norm(vectors[..., -1, :] - vectors[..., 0, :])
    return Trajectory(path, direct, clip(path - direct, 0), vectors.shape[-2], vectors)
