"""A spectrogram's band covariance, and the route that it takes over time."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from arcwise.compute.checks import finite_array
from arcwise.geometry import spd
from arcwise.report.figures import SHADES, new_figure, styled
from arcwise.report.palette import BLUE, INK, MUTED, ORANGE

_SIGNED = LinearSegmentedColormap.from_list("signed", [ORANGE, "white", BLUE])
_MAX_NUMBERED = 24


@styled()
def covariance_figure(
    spectrogram: ArrayLike, n_bands: int = 16, *, window: int | None = None, hop: int | None = None
) -> Figure:
    """Draw a spectrogram, the covariance of its bands, and the trajectory of that covariance.

    Parameters
    ----------
    spectrogram : array of shape (n_bins, n_frames)
        In decibels.
    n_bands, window, hop
        As in `arcwise.geometry.spd.spectral_trajectory`.
    """
    levels = finite_array("spectrogram", spectrogram, ndim=2)
    covariance = spd.band_covariance(levels, n_bands)
    route = spd.spectral_trajectory(levels, n_bands, window=window, hop=hop)
    figure = new_figure(10, 3.2)
    sound, matrix, plane = figure.subplots(1, 3, width_ratios=[1.2, 1, 1.1])

    extent = (0, levels.shape[1], -0.5, n_bands - 0.5)
    sound.imshow(levels, cmap=SHADES, origin="lower", aspect="auto", extent=extent)
    sound.set(title="Spectrogram", xlabel="frame", ylabel="band")
    peak = covariance.max()
    image = matrix.imshow(covariance, cmap=_SIGNED, vmin=-peak, vmax=peak, origin="lower")
    matrix.set(title="Covariance of the bands (dB²)", xlabel="band")
    figure.colorbar(image, shrink=0.8)
    for axis in sound.yaxis, matrix.xaxis, matrix.yaxis:
        axis.set_major_locator(MaxNLocator(6, integer=True))
    _draw_route(plane, route)
    return figure


def _draw_route(axes: Axes, route: spd.Trajectory) -> None:
    if route.n_steps == 1:
        axes.text(0.5, 0.5, "Too short for a trajectory", ha="center", color=MUTED)
        axes.set_axis_off()
        return
    left, spreads, _ = np.linalg.svd(route.vectors - route.vectors.mean(axis=0), full_matrices=False)
    points = np.pad(left * spreads, ((0, 0), (0, 1)))[:, :2]
    shown = np.sum(points**2) / np.sum(spreads**2) if spreads[0] > 1e-9 else 1
    axes.plot(*points.T, "o-", color=BLUE, markersize=4, linewidth=1, label=f"path {route.path_length:.1f}")
    axes.plot(*points[[0, -1]].T, "--", color=ORANGE, label=f"geodesic {route.geodesic_distance:.1f}")
    for step in range(route.n_steps) if route.n_steps <= _MAX_NUMBERED else (0, route.n_steps - 1):
        axes.annotate(str(step + 1), points[step], (4, 4), textcoords="offset points", color=INK, fontsize=7)
    axes.set(title="Trajectory, window by window", xlabel=f"principal plane: {shown:.0%} of variance")
    axes.set_aspect("equal", adjustable="datalim")
    axes.margins(0.15)
    axes.legend()
