"""Two items, with lines between the parts that match."""

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from arcwise.geometry import simplex, warp
from arcwise.models.comparing.distances import Comparison
from arcwise.report.figures import SHADES, new_figure, styled
from arcwise.report.names import tail, without_folders
from arcwise.report.palette import BLUE, GREEN, MUTED, ORANGE
from arcwise.signals.clicks import Clicks
from arcwise.signals.item import Item
from arcwise.signals.series import Series
from arcwise.signals.sound import Sound
from arcwise.signals.stroke import Stroke
from arcwise.views.background import padding, without_padding
from arcwise.views.curves import loud_span
from arcwise.views.directions import even_path

_LINKS = 32
_MOST_CELLS = 500  # Along a side of the picture of the costs.


@styled()
def alignment_figure(pair: Comparison) -> Figure:
    """Two spectrograms, series, curves or strokes with their matches, beside the best path through the costs.

    Clicks are not warped, so their times are drawn as they are, and again as shares of the whole.

    Parameters
    ----------
    pair : Comparison
        From `arcwise.compare`.
    """
    figure = new_figure(9, 3.2 if isinstance(pair.a, Clicks) else 4.6)
    moved = f", with B {pair.yardstick.in_words(pair.shift)}" if pair.yardstick.max_shift else ""
    figure.suptitle(f"Distance {pair.distance:.3f}{moved}", x=0.01, ha="left")
    if isinstance(pair.a, Clicks) and isinstance(pair.b, Clicks):
        _draw_clicks(figure, pair.a, pair.b)
        return figure
    halves = figure.add_gridspec(1, 2, width_ratios=[3, 2])
    left, right = figure.add_subfigure(halves[0]), figure.add_subfigure(halves[1])
    path = pair.alignment.path
    links = path[np.unique(np.linspace(0, len(path) - 1, _LINKS).round().astype(int))]
    if isinstance(pair.a, Stroke) and isinstance(pair.b, Stroke):
        _draw_strokes(left.subplots(), pair.a, pair.b, links)
    else:
        top, between, bottom = left.subplots(3, sharex=True, height_ratios=[3, 1.2, 3])
        times = [_draw_frames(axes, item, pair) for axes, item in ((top, pair.a), (bottom, pair.b))]
        lines = [[(times[0][i], 1), (times[1][j], 0)] for i, j in links]
        between.add_collection(LineCollection(lines, colors=ORANGE, linewidths=0.8))
        between.set(ylim=(0, 1), xlim=(0, max(axes.dataLim.x1 for axes in (top, bottom))))
        between.axis("off")
        top.tick_params(bottom=False)
        top.set_title(_caption("A", pair.a))
        along = {Sound: "Time (s)", Series: "Step"}.get(pair.yardstick.kind, "Frame")
        bottom.set_xlabel(along + "\n" + _caption("B", pair.b), loc="left")
    _draw_path(right.subplots(), pair)
    return figure


def _caption(letter: str, item: Item) -> str:
    return f"{letter}: {tail(without_folders(item.name))}" if item.name else letter


def _draw_frames(axes: Axes, item: Item, pair: Comparison) -> np.ndarray:
    """Draw a spectrogram, a series or a curve. Returns where along it each compared frame lies."""
    if isinstance(item, Series):
        axes.plot(item.evened(), linewidth=1.2)
        axes.set_ylabel("Value")
        return np.arange(item.steps)
    analysis = pair.yardstick.analysis
    if analysis is None or not isinstance(item, Sound):
        roots = simplex.root(pair.yardstick.curve(item))
        extent = (0.0, float(len(roots)), -0.5, roots.shape[1] - 0.5)
        axes.imshow(roots.T, cmap=SHADES, vmin=0, origin="lower", aspect="auto", extent=extent)
        axes.set_ylabel("Bin")
        return np.arange(len(roots)) + 0.5
    lead, item = padding(item)[0] / item.rate, without_padding(item)
    power = analysis.power(item, pair.yardstick.n_bands)
    fine = analysis.power(item, 96)
    step = item.duration / len(power)
    extent = (lead, lead + item.duration, -0.5, 95.5)
    axes.imshow(
        10 * np.log10(fine.T), cmap=SHADES, vmin=-55, vmax=0, origin="lower", aspect="auto", extent=extent
    )
    ticks = np.linspace(4, 91, 4).round().astype(int)
    axes.set_yticks(
        ticks, [f"{float(f'{hertz / 1000:.2g}'):g}" for hertz in analysis.resolution(96).edges[1 + ticks]]
    )
    axes.set_ylabel("kHz")
    return lead + step * (np.arange(len(power))[loud_span(power)] + 0.5)


def _draw_strokes(axes: Axes, a: Stroke, b: Stroke, links: np.ndarray) -> None:
    """Side by side at one size, by their first two coordinates."""
    paths = [even_path(stroke.points)[:, :2] for stroke in (a, b)]
    paths = [path - path.mean(axis=0) for path in paths]
    paths[1][:, 0] += paths[0][:, 0].max() - paths[1][:, 0].min() + 0.1
    middles = [(path[1:] + path[:-1]) / 2 for path in paths]
    axes.add_collection(
        LineCollection([[middles[0][i], middles[1][j]] for i, j in links], colors=ORANGE, linewidths=0.5)
    )
    for path, colour, caption in zip(paths, (BLUE, GREEN), (_caption("A", a), _caption("B", b))):
        axes.plot(*path.T, color=colour, linewidth=2, marker="o", markevery=[0], label=caption)
    axes.legend(loc="upper left", bbox_to_anchor=(0, 0))
    axes.set_aspect("equal", adjustable="datalim")
    axes.axis("off")


def _draw_path(axes: Axes, pair: Comparison) -> None:
    a, b = pair.curves
    rows, columns = (frames[:: math.ceil(len(frames) / _MOST_CELLS)] for frames in (a, b))
    ground = pair.yardstick.options.get("ground", "fisher_rao")
    costs = warp.cost_matrix(rows, np.roll(columns, pair.alignment.shift, axis=1), ground=ground)
    extent = (-0.5, len(b) - 0.5, -0.5, len(a) - 0.5)
    axes.imshow(costs, cmap=SHADES, origin="lower", aspect="auto", extent=extent)
    axes.plot(*pair.alignment.path.T[::-1], color=ORANGE, linewidth=1.8)
    axes.set(title="The best path (pale frames are alike)", xlabel="Frame of B", ylabel="Frame of A")


def _draw_clicks(figure: Figure, a: Clicks, b: Clicks) -> None:
    tempo, rhythm = figure.subplots(2)
    times = [clicks.times - clicks.times[0] for clicks in (a, b)]
    for axes, rows in (tempo, times), (rhythm, [row / row[-1] for row in times]):
        axes.eventplot(rows, lineoffsets=[1, 0], linelengths=0.7, colors=[BLUE, GREEN])
        axes.set_yticks([1, 0], [_caption("A", a), _caption("B", b)], color=MUTED)
    tempo.set_xlabel("Tempo: time (s)")
    rhythm.set_xlabel("Rhythm: share of the duration")
