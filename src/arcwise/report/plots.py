"""The figure that each result's ``plot`` method draws."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from arcwise.errors import InputError
from arcwise.models.comparing.clusters import Clusters
from arcwise.models.comparing.distances import Comparison, Matrix
from arcwise.models.contrasting import Contrast
from arcwise.models.repertoire import NOISE, Repertoire
from arcwise.report.alignment import alignment_figure
from arcwise.report.contrast import means_figure
from arcwise.report.dendrogram import dendrogram_figure
from arcwise.report.figures import SHADES, new_figure, styled
from arcwise.report.names import tail
from arcwise.report.palette import RULE
from arcwise.report.transitions import transitions_figure
from arcwise.report.trend import trend_figure
from arcwise.report.watch import alarmed_first, draw_scores
from arcwise.workflows.evaluate import Evaluation
from arcwise.workflows.monitoring import Log, Trend
from arcwise.workflows.search import Search
from arcwise.workflows.transitions import Transitions

_MOST_NAMED, _MOST_PANELS = 40, 8


def plot(result: object) -> Figure:
    """The figure of any `PlottedResult`."""
    with styled():
        return _FIGURES[type(result)](result)


def _distances(matrix: Matrix) -> Figure:
    figure = new_figure(7, 5.5)
    axes = figure.subplots()
    figure.colorbar(axes.imshow(matrix.distances, cmap=SHADES.reversed(), aspect="auto"), label="Distance")
    axes.set_yticks(*_ticks([name or str(at) for at, name in enumerate(matrix.rows.names)]))
    return figure


def _confusions(evaluation: Evaluation) -> Figure:
    pairs = [(str(answer.truth), str(answer.label)) for answer in evaluation.answers]
    truths = sorted({truth for truth, _ in pairs})
    labels = truths + sorted({label for _, label in pairs}.difference(truths))
    counts = np.zeros((len(truths), len(labels)))
    for truth, label in pairs:
        counts[truths.index(truth), labels.index(label)] += 1
    figure = new_figure(6.5, 5.5)
    axes = figure.subplots()
    image = axes.imshow(counts / counts.sum(axis=1, keepdims=True), cmap=SHADES, vmin=0, vmax=1)
    figure.colorbar(image, label="Share of the true label's examples")
    axes.set_xticks(*_ticks(labels), rotation=90)
    axes.set_yticks(*_ticks(truths))
    axes.set(xlabel="Answer", ylabel="True label", title=str(evaluation))
    return figure


def _types(repertoire: Repertoire) -> Figure:
    figure = new_figure(6, 5)
    axes, labels = figure.subplots(), np.array([event.label for event in repertoire.events], object)
    axes.plot(*repertoire.map[labels == NOISE].T, ".", color=RULE)
    for name in repertoire.typical:
        points = repertoire.map[labels == name]
        axes.plot(*points.T, ".", alpha=0.5)
        axes.annotate(name, tuple(np.median(points, axis=0)), weight="bold")
    axes.set(xticks=[], yticks=[], title=str(repertoire))
    return figure


def _hit_scores(search: Search) -> Figure:
    figure = new_figure(7, 3.5)
    axes, edges = figure.subplots(), np.linspace(0, 1, 21)
    scores = {label: [hit.score for hit in search.hits if hit.label == label] for label in search.labels}
    steps = [axes.stairs(np.histogram(np.array(own, float), edges)[0], edges) for own in scores.values()]
    axes.legend(steps, map(str, scores))
    axes.set(xlabel="Score", ylabel="Hits", title=str(search))
    return figure


def _surprise(log: Log) -> Figure:
    if not log.seconds:
        raise InputError("there is nothing to draw, since no sound has been watched")
    names = alarmed_first(log)[:_MOST_PANELS]
    figure = new_figure(9, 2 * len(names))
    for axes, name in zip(figure.subplots(len(names), squeeze=False)[:, 0], names):
        draw_scores(axes, log.watches[name], log.watches[name].spans, log.clocks[name])
        axes.set_title(tail(name))
    return figure


def _first_sensor(trend: Trend) -> Figure:
    dated = [score for score in trend.scores if score.clock]
    if not dated:
        raise InputError("a trend needs a log, or recordings that state when they began")
    sensor = dated[0].sensor
    figure = trend_figure(*trend.of_sensor(sensor))
    figure.suptitle(sensor)
    return figure


def _ticks(names: Sequence[str]) -> tuple[range, list[str]]:
    """Every name, or every so many if they would not fit."""
    step = max(-(-len(names) // _MOST_NAMED), 1)
    return range(0, len(names), step), [tail(name, 24) for name in names[::step]]


_FIGURES: dict[type, Callable[[Any], Figure]] = {
    Clusters: dendrogram_figure,
    Comparison: alignment_figure,
    Contrast: means_figure,
    Evaluation: _confusions,
    Log: _surprise,
    Matrix: _distances,
    Repertoire: _types,
    Search: _hit_scores,
    Transitions: transitions_figure,
    Trend: _first_sensor,
}
