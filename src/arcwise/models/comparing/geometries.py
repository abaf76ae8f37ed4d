"""What each geometry makes of two items. Each answer has its own scale, and is 0 for equal items."""

import math
from dataclasses import asdict

import numpy as np

from arcwise.geometry import elastic, simplex, spd, topology
from arcwise.models.comparing.distances import Comparison
from arcwise.models.comparing.yardstick import Yardstick
from arcwise.signals.clicks import Clicks
from arcwise.signals.item import Item
from arcwise.signals.series import Series
from arcwise.signals.sound import Sound
from arcwise.signals.stroke import Stroke
from arcwise.views import codas
from arcwise.views.curves import loud_span
from arcwise.views.directions import even_path
from arcwise.views.filters import pooled

_LAGS = 8
_MOST_FRAMES = 500  # The elastic alignment keeps a table of frames by frames, so longer curves are pooled.
MEANINGS = {
    "warp": "frame by frame, after aligning in time (0 to 3.14)",
    "values": "reading by reading, after aligning in time, in their own units",
    "pooled": "on average, in any order (0 to 3.14)",
    "elastic": "the shape of the curve, whatever its timing",
    "timing": "how unevenly one must be stretched to fit (0 to 3.14)",
    "spd": "what varies together",
    "distance": "rhythm, tempo and number of clicks together",
    "rhythm": "over the clicks that both have (0 to 3.14)",
    "tempo": "how much longer B takes over those, as a fraction",
    "extra_clicks": "how many more B has",
    "topology": "clusters and loops in the signal's cloud of points",
}


def by_each_geometry(pair: Comparison) -> dict[str, float]:
    """The distances by name. A shift in pitch or rotation applies to warp, pooled, elastic and timing."""
    if isinstance(pair.a, Clicks) and isinstance(pair.b, Clicks):
        return {
            "distance": pair.distance,
            **asdict(codas.compare(pair.a, pair.b)),
            "topology": _topology(pair),
        }
    if pair.yardstick.kind is Series:
        return _of_series(pair)
    a, b = (simplex.normalise(frames) for frames in pair.curves)
    b = np.roll(b, round(pair.shift / pair.yardstick.shift_step), axis=1)
    if isinstance(pair.a, Stroke) and isinstance(pair.b, Stroke):
        shapes = elastic.distance(_in_time(pair.a, 0), _in_time(pair.b, pair.shift), ground="euclidean")
    else:
        shapes = elastic.distance(_shortened(a), _shortened(b))
    return {
        "warp": pair.distance,
        "pooled": float(simplex.distance(simplex.pool(a), simplex.pool(b))),
        "elastic": shapes.total,
        "timing": shapes.timing,
        "spd": float(spd.distance(_covariance(pair.a, pair.yardstick), _covariance(pair.b, pair.yardstick))),
        "topology": _topology(pair),
    }


def _of_series(pair: Comparison) -> dict[str, float]:
    """All but the first take each channel in units of its spread in the two together."""
    unit = np.sqrt(sum(each.var(axis=0) for each in pair.curves) / 2)
    a, b = ((each - each.mean(axis=0)) / np.where(unit > 0, unit, 1) for each in pair.curves)
    shapes = elastic.distance(_shortened(a), _shortened(b), ground="euclidean")
    lags = np.arange(_LAGS if a.shape[1] == 1 else 1)  # A lone channel varies with its own delayed copies.
    rows = (each.take(np.arange(len(each)) + lags[:, None], 0, mode="clip").swapaxes(1, 2) for each in (a, b))
    covariances = (spd.band_covariance(np.vstack(own), len(lags) * a.shape[1]) for own in rows)
    return {
        "values": pair.distance,
        "elastic": shapes.shape,
        "timing": shapes.timing,
        "spd": float(spd.distance(*covariances)),
        "topology": _between_clouds(*(_series_cloud(each) for each in (a, b))),
    }


def _series_cloud(values: np.ndarray) -> np.ndarray:
    """One channel's delay embedding, or the points that several channels make."""
    if values.shape[1] == 1:
        return topology.signal_cloud(values[:, 0], delay="auto")
    return values[topology.subsample(values)]


def _shortened(frames: np.ndarray) -> np.ndarray:
    return pooled(frames, math.ceil(len(frames) / _MOST_FRAMES))


def _in_time(stroke: Stroke, degrees: float) -> np.ndarray:
    """The points at their own pace, from the origin, on a path of length 1."""
    points = stroke.points
    if degrees:
        cosine, sine = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
        points = points @ [[cosine, sine], [-sine, cosine]]
    points = _shortened(points / np.abs(points).max())
    return (points - points[0]) / (np.linalg.norm(np.diff(points, axis=0), axis=1).sum() or 1)


def _covariance(item: Item, yardstick: Yardstick) -> np.ndarray:
    """Among a stroke's coordinates, or among bands in decibels, of which less than 1 hardly counts."""
    if isinstance(item, Stroke):
        path = even_path(item.points)
        return spd.band_covariance(path.T, path.shape[1])
    if isinstance(item, Sound) and yardstick.analysis:
        power = yardstick.analysis.power(item)
        power = power[loud_span(power)].astype(float)
    else:
        power = yardstick.curve(item)
    decibels = 10 * np.log10(power / (power.max() or 1) + 1e-6)
    return spd.band_covariance(decibels.T, min(16, power.shape[1]), eps=1)


def _cloud(item: Item, yardstick: Yardstick) -> np.ndarray:
    if isinstance(item, Sound) and yardstick.analysis:
        return topology.signal_cloud(item.resampled(yardstick.analysis.rate).samples, delay="auto")
    if isinstance(item, Stroke):
        return even_path(item.points)
    points = (
        topology.click_cloud(item.times, dim=1)
        if isinstance(item, Clicks)
        else simplex.root(yardstick.curve(item))
    )
    return points[topology.subsample(points)]


def _topology(pair: Comparison) -> float:
    return _between_clouds(*(_cloud(item, pair.yardstick) for item in (pair.a, pair.b)))


def _between_clouds(*clouds: np.ndarray) -> float:
    """The larger of the bottleneck distances between two clouds' clusters and between their loops."""
    a, b = map(topology.persistence, clouds)
    return max(topology.bottleneck(*(bars[bars[:, 1] < np.inf] for bars in both)) for both in zip(a, b))
