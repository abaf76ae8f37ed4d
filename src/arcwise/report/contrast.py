"""The page and the figures of ``contrast``."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter, ScalarFormatter

from arcwise.files import FilePath
from arcwise.models.contrasting import Contrast
from arcwise.report import media
from arcwise.report.figures import SHADES, figure_uri, new_figure, styled
from arcwise.report.names import without_folders
from arcwise.report.page import write_page
from arcwise.report.palette import ORANGE, RULE
from arcwise.report.thumbnails import thumbnail
from arcwise.signals.sound import Sound
from arcwise.signals.stroke import Stroke

_ACROSS, _MOST_CHANNELS = 3, 4


def write_contrast(path: FilePath, found: Contrast, *, source: str) -> None:
    """The answer, each part, each label's mean and typical call, a map, and a methods paragraph."""
    sounds = [each for each in found.typical.values() if isinstance(each, Sound)]
    band = (0, max(media.occupied_band(each)[1] for each in sounds)) if sounds else None
    typical = {
        label: (thumbnail(each, band), without_folders(each.name or ""))
        for label, each in found.typical.items()
    }
    figures = {"means": figure_uri(means_figure(found)), "map": figure_uri(map_figure(found))}
    write_page(path, "contrast.html", title=f"Contrast of {source}", found=found, typical=typical, **figures)


@styled()
def means_figure(found: Contrast) -> Figure:
    """Each label's mean call, with the places where they differ."""
    if isinstance(next(iter(found.typical.values())), Stroke) and found.differing.shape[1] == 2:
        return _strokes_figure(found)
    if found.hertz is None:
        return _readings_figure(found)
    rows, columns = -(-len(found.means) // _ACROSS), min(len(found.means), _ACROSS)
    figure, strongest = new_figure(9, 3.2 * rows), max(each.max() for each in found.means.values())
    panels = figure.subplots(rows, columns, sharex=True, sharey=True, squeeze=False).ravel()
    hertz, name = (found.hertz / 1000, "kHz") if found.hertz[-1] > 2000 else (found.hertz, "Hz")
    scale, unit = (1000, "ms") if max(found.durations.values()) < 2 else (1, "s")
    for axes, (label, mean) in zip(panels, found.means.items()):
        times = (np.arange(len(mean)) + 0.5) / len(mean) * found.durations[label] * scale
        axes.pcolormesh(times, hertz, mean.T, cmap=SHADES, vmin=0, vmax=strongest, rasterized=True)
        if found.differing.any():
            axes.contour(times, hertz, found.differing.T, [0.5], colors=ORANGE, linewidths=1)
        axes.set(title=str(label), xlabel=f"Time ({unit})", yscale="log")
        _plain_ticks(axes)
    panels[0].set_ylabel(f"Frequency ({name})")
    for axes in panels[len(found.means) :]:
        axes.remove()
    return figure


def _plain_ticks(axes: Axes) -> None:
    axes.yaxis.set(
        major_locator=LogLocator(subs=(1, 2, 5)),
        major_formatter=ScalarFormatter(),
        minor_formatter=NullFormatter(),
    )


def _strokes_figure(found: Contrast) -> Figure:
    figure, lines = new_figure(6, 4.5), []
    axes = figure.subplots()
    for mean in found.means.values():
        apart = np.where(found.differing.any(axis=1, keepdims=True), mean, np.nan)
        axes.plot(*apart.T, color=RULE, linewidth=9, solid_capstyle="round", zorder=0)
        lines += axes.plot(*mean.T, marker="o", markevery=[0])
    axes.set_aspect("equal", "datalim")
    axes.legend(lines, map(str, found.means))
    return figure


def _readings_figure(found: Contrast) -> Figure:
    steps, channels = found.differing.shape
    figure, shares = new_figure(9, 1 + 2 * min(channels, _MOST_CHANNELS)), np.linspace(0, 100, steps)
    panels = figure.subplots(min(channels, _MOST_CHANNELS), sharex=True, squeeze=False).ravel()
    for channel, axes in enumerate(panels):
        lines = [axes.plot(shares, mean[:, channel])[0] for mean in found.means.values()]
        for share in shares[found.differing[:, channel]]:
            axes.axvspan(
                share - 50 / (steps - 1), share + 50 / (steps - 1), color=RULE, linewidth=0, zorder=0
            )
        axes.set_ylabel("Share of the length" if "count" in found.parts else f"Channel {channel + 1}")
    panels[-1].set(
        xlabel=f"Way through the {'clicks' if 'count' in found.parts else 'call'} (%)", xlim=(0, 100)
    )
    panels[0].legend(lines, map(str, found.means))
    return figure


@styled()
def map_figure(found: Contrast) -> Figure:
    """Every call, coloured by its label."""
    figure = new_figure(6, 4.5)
    axes, labels = figure.subplots(), np.array(found.labels, object)
    dots = [axes.plot(*found.map[labels == label].T, ".", alpha=0.7)[0] for label in found.means]
    axes.set(xlabel="First principal coordinate", ylabel="Second", xticks=[], yticks=[])
    axes.legend(dots, map(str, found.means))
    return figure
