"""Which bands move together: a point on the manifold of covariances."""

import numpy as np

from arcwise.geometry import spd
from arcwise.views.filters import regrouped, slopes
from arcwise.views.picture import Picture

_SHRINKAGE = 0.3  # Of the mean variance. It keeps the bands that hold only background from dominating.


def covariance(picture: Picture) -> np.ndarray:
    """The log-Euclidean vector of the covariance among 16 bands and their slopes."""
    bands = np.sqrt(np.sqrt(regrouped(picture.detail, 16)))
    series = np.hstack([bands - bands.mean(axis=0), 3 * slopes(bands, 0.7)]).astype(float)
    scatter = series.T @ series
    scatter *= len(scatter) / (_SHRINKAGE * scatter.trace() + 1e-9)
    return spd.vectorise(scatter + np.eye(len(scatter)))
