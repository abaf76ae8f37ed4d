"""What `HyperbolicClassifier` minimises, with its gradient written out so that it needs no torch."""

import numpy as np
from scipy.special import log_softmax

from arcwise.geometry import poincare

_MAX_LOG_SCALE = 20  # Keeps a bold trial step of the optimiser from overflowing.
_BLOCK = 2**15  # Samples times classes at once, so that the temporaries stay in the cache.
_HELD_ROOM = 2.001e-10  # Just over 1 - c |x|^2 at the margin of the ball.

Parts = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]


class PrototypeLoss:
    """The mean penalised cross-entropy and its gradient, as a function of one vector of all parameters.

    The linear map is held in whitened axes. The optimum is the same, and is found in fewer steps.
    """

    def __init__(
        self, features: np.ndarray, targets: np.ndarray, anchors: np.ndarray, c: float, alpha: float
    ) -> None:
        """``features`` are centred, and ``anchors`` are the tangent vectors at which the prototypes start."""
        _, spreads, axes = np.linalg.svd(features, full_matrices=False)
        self.stretch = np.sqrt(len(features) / (spreads**2 + max(alpha, 1e-3)))
        self.axes = self.stretch[:, None] * axes
        self.features = features @ self.axes.T
        self.targets, self.anchors, self.c, self.alpha = targets, anchors, c, alpha

    def start(self) -> np.ndarray:
        """The ridge regression of each sample's anchor on its features."""
        goals = self.anchors[self.targets]
        coef = goals.T @ self.features / len(goals)
        return _packed(coef, goals.mean(axis=0), self.anchors, np.zeros(len(self.anchors)))

    def solution(self, parameters: np.ndarray) -> Parts:
        """The map of the original features, its intercept, the prototypes and their log-scales."""
        coef, intercept, tangents, log_scales = self._unpack(parameters)
        return coef @ self.axes, intercept, poincare.exp0(tangents, self.c), log_scales

    def __call__(self, parameters: np.ndarray) -> tuple[float, np.ndarray]:
        coef, intercept, tangents, log_scales = parts = self._unpack(parameters)
        pull = self.alpha * _packed(
            coef * self.stretch**2, 0 * intercept, tangents - self.anchors, log_scales
        )
        loss = pull @ _packed(coef, intercept, tangents - self.anchors, log_scales) / 2
        gradient, count, step = pull, len(self.targets), max(64, _BLOCK // len(tangents))
        for start in range(0, count, step):
            more_loss, more_gradient = self._cross_entropy(slice(start, start + step), parts)
            loss, gradient = loss + more_loss, gradient + more_gradient
        return loss / count, gradient / count

    def _unpack(self, parameters: np.ndarray) -> Parts:
        count, dim = self.anchors.shape
        ends = np.cumsum([dim * self.features.shape[1], dim, count * dim])
        coef, intercept, tangents, log_scales = np.split(parameters, ends)
        return coef.reshape(dim, -1), intercept, tangents.reshape(count, dim), log_scales

    def _cross_entropy(self, rows: slice, parts: Parts) -> tuple[float, np.ndarray]:
        (coef, intercept, tangents, log_scales), features = parts, self.features[rows]
        vectors, scales = features @ coef.T + intercept, np.exp(np.minimum(log_scales, _MAX_LOG_SCALE))
        points, prototypes = poincare.exp0(vectors, self.c), poincare.exp0(tangents, self.c)
        distances = poincare.pairwise(points, prototypes, self.c)
        log_probabilities = log_softmax(-scales * distances, axis=1)

        by_logit, truth = np.exp(log_probabilities), (np.arange(len(points)), self.targets[rows])
        by_logit[truth] -= 1
        by_distance = -scales * by_logit
        by_point, by_prototype = _through_distances(by_distance, distances, points, prototypes, self.c)
        by_vector = _through_exp0(by_point, vectors, points, self.c)
        return -log_probabilities[truth].sum(), _packed(
            by_vector.T @ features,
            by_vector.sum(axis=0),
            _through_exp0(by_prototype, tangents, prototypes, self.c),
            np.einsum("ij,ij->j", by_distance, distances),
        )


def _packed(*parts: np.ndarray) -> np.ndarray:
    return np.concatenate([part.ravel() for part in parts])


def _through_distances(
    gradient: np.ndarray, distances: np.ndarray, x: np.ndarray, y: np.ndarray, c: float
) -> tuple[np.ndarray, np.ndarray]:
    """Carry a gradient by all the distances back to both sets of points. Equal points pass on none."""
    factor_x, factor_y = (poincare.conformal_factor(side, c)[:, None] for side in (x, y))
    angles, gradient = np.sqrt(c) * distances, np.sqrt(c) * gradient
    outward = gradient * np.tanh(angles / 2)
    apart = gradient * (factor_x * factor_y.T) / np.where(angles > 0, np.sinh(angles), np.inf)
    return (
        (apart.sum(axis=1)[:, None] + outward.sum(axis=1)[:, None] * factor_x) * x - apart @ y,
        (apart.sum(axis=0)[:, None] + outward.sum(axis=0)[:, None] * factor_y) * y - apart.T @ x,
    )


def _through_exp0(gradient: np.ndarray, vectors: np.ndarray, points: np.ndarray, c: float) -> np.ndarray:
    """Carry a gradient by ``points = exp0(vectors)`` back to the vectors."""
    squares, reached = np.vecdot(vectors, vectors)[:, None], np.vecdot(points, points)[:, None]
    moved = squares > 1e-200
    squares = np.where(moved, squares, 1)
    across, along = np.where(moved, np.sqrt(reached / squares), 1), 1 - c * reached
    along[along < _HELD_ROOM] = 0  # A point that the projection holds at the margin moves no further out.
    return across * gradient + (along - across) * np.vecdot(gradient, vectors)[:, None] / squares * vectors
