"""The shape of a cloud of points, or of a signal's delay embedding, by persistent homology."""

from arcwise.geometry.topology._clicks import click_cloud, intervals, repertoire_cloud, rhythm
from arcwise.geometry.topology._clouds import (
    auto_delay,
    default_delay,
    signal_cloud,
    signal_statistics,
    subsample,
    takens,
)
from arcwise.geometry.topology._matching import bottleneck, wasserstein
from arcwise.geometry.topology._rips import MAX_POINTS, persistence
from arcwise.geometry.topology._statistics import Statistics, as_diagram, statistics

__all__ = [
    "MAX_POINTS",
    "Statistics",
    "as_diagram",
    "auto_delay",
    "bottleneck",
    "click_cloud",
    "default_delay",
    "intervals",
    "persistence",
    "repertoire_cloud",
    "rhythm",
    "signal_cloud",
    "signal_statistics",
    "statistics",
    "subsample",
    "takens",
    "wasserstein",
]
