"""A persistence diagram beside its cloud."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from arcwise.compute.checks import finite_array
from arcwise.geometry import topology
from arcwise.geometry.topology import as_diagram
from arcwise.report.figures import new_figure, styled
from arcwise.report.palette import BLUE, INK, MUTED, ORANGE, RULE

_MANY_MARKS = 2000
_KINDS = ("components (H0)", BLUE, "o"), ("loops (H1)", ORANGE, "^")


@styled()
def persistence_figure(points: ArrayLike, diagrams: Sequence[ArrayLike] | None = None) -> Figure:
    """Draw a cloud and its persistence diagram. The higher a mark is over the diagonal, the longer it lives.

    Parameters
    ----------
    points : array of shape (n_points, n_dimensions)
        Such as `topology.signal_cloud` gives. Over two dimensions, its two widest directions are drawn.
    diagrams : list of arrays of shape (n_bars, 2), optional
        ``[h0, h1]``; by default `topology.persistence` of the points.
    """
    cloud = finite_array("points", points, ndim=2)
    bars = topology.persistence(cloud) if diagrams is None else [as_diagram("diagrams", d) for d in diagrams]
    figure = new_figure(8, 4)
    left, right = figure.subplots(1, 2)
    _draw_cloud(left, cloud)
    _draw_diagram(right, bars)
    return figure


def _draw_cloud(axes: Axes, cloud: np.ndarray) -> None:
    count, dimensions = cloud.shape
    labels = "first coordinate", "second coordinate" * (dimensions > 1)
    if dimensions > 2:
        centred = cloud - cloud.mean(axis=0)
        cloud = centred @ np.linalg.svd(centred, full_matrices=False).Vh[:2].T
        labels = "widest direction", "next widest"
    across, up = np.pad(cloud, [(0, 0), (0, 2 - cloud.shape[1])]).T
    axes.scatter(across, up, s=9, color=INK, alpha=0.5, linewidths=0, rasterized=count > _MANY_MARKS)
    axes.set(title=f"{count:,} points in {dimensions}-D", xlabel=labels[0], ylabel=labels[1])
    axes.set_aspect("equal", adjustable="datalim")


def _draw_diagram(axes: Axes, diagrams: list[np.ndarray]) -> None:
    top = max((bars[np.isfinite(bars)].max(initial=0) for bars in diagrams), default=0) or 1
    never, limits = 1.1 * top, (-0.04 * top, 1.17 * top)
    axes.plot(limits, limits, color=RULE, zorder=0)
    axes.axhline(never, color=MUTED, linewidth=0.7, linestyle=":", zorder=0)
    axes.annotate(
        "never dies", (top / 2, never), (0, 3), textcoords="offset points", color=MUTED, ha="center"
    )
    for bars, (name, colour, marker) in zip(diagrams, _KINDS):
        label = f"{name}: {len(bars):,}"
        axes.plot(*np.minimum(bars, never).T, marker, color=colour, label=label, alpha=0.7, ms=5, mew=0)
    axes.set(title="Persistence", xlabel="birth", ylabel="death", xlim=limits, ylim=limits)
    axes.legend(loc="lower right")
