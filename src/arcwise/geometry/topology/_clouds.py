"""From a series to a cloud of points, and on to its statistics."""

import math
from functools import lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike

from arcwise.compute.checks import choice, finite_array, number, whole_number
from arcwise.errors import InputError
from arcwise.geometry.topology._rips import MAX_POINTS, persistence
from arcwise.geometry.topology._statistics import statistics

_DUST = 1e-9  # Rounding makes bars shorter than this out of points that should coincide.


def default_delay(rate: float | None = None) -> int:
    """The delay for audio, in samples: about 0.3 ms, or 10 if the rate is not known."""
    return 10 if rate is None else max(1, math.floor(number("rate", rate, above=0) / 3200 + 0.5))


def auto_delay(x: ArrayLike) -> int:
    """The first lag at which a series' autocorrelation falls to 0 or below, or 1 if it never does."""
    series = finite_array("x", x, ndim=1, allow_empty=True)
    if len(series) < 2 or series.min() == series.max():
        return 1
    series = series / np.abs(series).max()
    spectrum = np.fft.rfft(series - series.mean(), 1 << (2 * len(series)).bit_length())
    correlation = np.fft.irfft(np.abs(spectrum) ** 2)[: len(series)]
    return 1 + int(np.argmax(correlation[1:] <= 1e-12 * correlation[0]))  # The FFT blurs an exact 0.


def takens(
    x: ArrayLike, *, delay: int | str | None = None, dim: int = 3, rate: float | None = None
) -> np.ndarray:
    """The delay embedding of a series: row ``t`` is ``x[t], x[t + delay], ...``.

    Parameters
    ----------
    x : array of shape (n_samples,)
    delay : int or "auto", optional
        In samples. By default `default_delay` of ``rate``; "auto" is `auto_delay`.
    dim : int, default=3
        An attractor of dimension m is sure to be unfolded by ``2 * m + 1``.
    rate : float, optional
        The sample rate of audio, in Hz.

    Returns
    -------
    array of shape (n_samples - (dim - 1) * delay, dim)
        It has no rows if the series is too short.
    """
    return _embedding(x, delay, dim, rate).copy()


def subsample(
    points: ArrayLike, *, max_points: int = 500, method: str = "random", seed: int = 42
) -> np.ndarray:
    """The ascending indices of at most ``max_points`` points.

    Parameters
    ----------
    points : array of shape (n_points, n_dimensions)
    max_points : int, default=500
    method : {"random", "farthest"}, default="random"
        "farthest" starts at the first point and keeps adding the one farthest from those chosen. It covers
        the cloud better, but favours outliers.
    seed : int, default=42
        Fixes the random choice, on every version of NumPy.
    """
    return _chosen(finite_array("points", points, ndim=2, allow_empty=True), max_points, method, seed).copy()


def signal_cloud(
    x: ArrayLike,
    *,
    rate: float | None = None,
    delay: int | str | None = None,
    dim: int = 3,
    max_points: int = 500,
    method: str = "random",
    seed: int = 42,
) -> np.ndarray:
    """Embed a series, subsample it, and give each coordinate mean 0 and standard deviation 1.

    The options are those of `takens` and `subsample`. A constant coordinate becomes 0.
    """
    whole_number("max_points", max_points, minimum=1, maximum=MAX_POINTS)
    points = _embedding(x, delay, dim, rate)
    axes = points[_chosen(points, max_points, method, seed)].T.copy()
    if axes.size:
        np.ldexp(axes, -math.frexp(np.abs(axes).max())[1], out=axes)  # The squares must not overflow.
        axes -= axes[:, :1].copy()  # A constant coordinate is now exactly 0, whatever its mean rounds to.
        axes -= axes.mean(axis=1, keepdims=True)
        spread = np.sqrt((axes * axes).mean(axis=1, keepdims=True))
        np.divide(axes, spread, out=axes, where=spread > 0)
    return axes.T


def signal_statistics(x: ArrayLike, *, max_dim: int = 1, **options: float | str | None) -> np.ndarray:
    """The eight `statistics` of H0, and then of H1, for a series' `signal_cloud`, which takes the options.

    They ignore gain, polarity and offset. A constant or too short series gives zeros.
    """
    diagrams = persistence(signal_cloud(x, **options), max_dim=max_dim)  # type: ignore[arg-type]
    return np.array([statistics(diagram, min_lifetime=_DUST) for diagram in diagrams], float).ravel()


def _embedding(x: ArrayLike, delay: int | str | None, dim: int, rate: float | None) -> np.ndarray:
    """A view, so that subsampling copies only the rows that it keeps."""
    series, dim = finite_array("x", x, ndim=1, allow_empty=True), whole_number("dim", dim, minimum=1)
    if isinstance(delay, str) and delay != "auto":
        raise InputError(f'delay must be a whole number of samples or "auto", not {delay!r}')
    lag = default_delay(rate) if delay is None else auto_delay(series) if isinstance(delay, str) else delay
    span = (dim - 1) * whole_number("delay", lag, minimum=1) + 1
    return sliding_window_view(series, span)[:, ::lag] if span <= len(series) else np.empty((0, dim))


def _chosen(points: np.ndarray, max_points: int, method: str, seed: int) -> np.ndarray:
    count = whole_number("max_points", max_points, minimum=1)
    method = choice("method", method, ("random", "farthest"))
    seed = whole_number("seed", seed, maximum=2**32 - 1)
    if len(points) <= count:
        return np.arange(len(points))
    return _random(len(points), count, seed) if method == "random" else _farthest(points, count)


@lru_cache(maxsize=256)
def _random(n_points: int, count: int, seed: int) -> np.ndarray:
    """Cached, because the frozen generator shuffles every index to choose a few."""
    return np.sort(np.random.RandomState(seed).choice(n_points, count, replace=False))


def _farthest(points: np.ndarray, count: int) -> np.ndarray:
    axes = np.ldexp(points.T, -math.frexp(np.abs(points).max())[1], order="C")
    chosen, nearest = [0], np.full(len(points), math.inf)
    while len(chosen) < count:
        gaps = axes - axes[:, chosen[-1], None]
        np.minimum(nearest, np.einsum("ij,ij->j", gaps, gaps), out=nearest)
        nearest[chosen[-1]] = -1
        chosen.append(int(nearest.argmax()))
    return np.sort(chosen)
