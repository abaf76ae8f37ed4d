"""The tree of a clustering."""

from collections.abc import Sequence

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from scipy.cluster.hierarchy import leaves_list

from arcwise.models.comparing.clusters import Clusters
from arcwise.report.figures import new_figure, styled
from arcwise.report.names import tail, without_folders
from arcwise.report.palette import COLOURS, MUTED

_MOST_NAMES = 60


@styled()
def dendrogram_figure(clusters: Clusters, names: Sequence[str] | None = None) -> Figure:
    """The merges from right to left, with a colour for each group and its typical member in bold.

    Parameters
    ----------
    clusters : Clusters
        From `arcwise.cluster`.
    names : list of str, optional
        By default the items' indices. Among more than 60, only the typical members are named.
    """
    count, labels, tree = len(clusters.labels), clusters.labels, clusters.tree
    names = [str(at) for at in range(count)] if names is None else names
    order = leaves_list(tree) if count > 1 else np.zeros(1, int)
    # Colours go round in the order drawn, so that neighbouring groups always differ.
    drawn = dict.fromkeys(labels[order].tolist())
    shades = {label: COLOURS[place % len(COLOURS)] for place, label in enumerate(drawn)}

    # SciPy's own drawing recurses, and a long chain of merges overflows it.
    places, heights, colours = order.argsort().tolist(), [0.0] * count, [shades[label] for label in labels]
    forks = []
    for at, (one, other, height, _) in enumerate(tree.tolist()):
        ends = [(heights[int(node)], places[int(node)]) for node in (one, other)]
        forks.append([ends[0], (height, ends[0][1]), (height, ends[1][1]), ends[1]])
        places.append((ends[0][1] + ends[1][1]) / 2)
        heights.append(height)
        colours.append(colours[int(one)] if at < count - len(shades) else MUTED)

    typical = clusters.typical.tolist()
    named = {at: places[at] for at in range(count)}
    if count > _MOST_NAMES:
        named = {at: np.mean(places[:count], where=labels == labels[at]) for at in typical[:_MOST_NAMES]}
    figure = new_figure(8, 1.2 + 0.15 * min(max(count, 6), _MOST_NAMES))
    axes = figure.subplots()
    axes.add_collection(LineCollection(forks, colors=colours[count:], linewidths=1, rasterized=count > 2000))
    axes.set(xlim=(1.03 * max(heights) or 1, 0), ylim=(count - 0.4, -0.6), xlabel="Cost of merging")
    axes.yaxis.tick_right()
    axes.spines["left"].set_visible(False)
    axes.set_yticks(
        list(named.values()), [_caption(names[at], labels[at], at in typical) for at in named], size=8
    )
    axes.tick_params(axis="y", length=0)
    for at, text in zip(named, axes.get_yticklabels()):
        text.set(color=colours[at], weight="bold" if at in typical else "normal")
    return figure


def _caption(name: str, label: int, is_typical: bool) -> str:
    shown = tail(without_folders(name))
    return f"{shown}  (cluster {label + 1})" if is_typical else shown
