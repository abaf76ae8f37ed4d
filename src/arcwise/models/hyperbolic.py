"""A classifier whose classes are prototypes in the Poincare ball."""

import warnings
from collections.abc import Hashable, Mapping, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import Ridge
from sklearn.preprocessing import StandardScaler
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from arcwise.errors import InputError, blaming
from arcwise.geometry import poincare
from arcwise.geometry._checks import finite_array, number, whole_number, within_limit

Taxonomy = Mapping[Any, Sequence[Hashable]] | ArrayLike

_FLAT = (
    1e-12  # At this curvature the ball is Euclidean to nine digits, so one model serves as its own baseline.
)
_MAX_LOG_SCALE = 20  # Keeps a bold trial step of the optimiser from overflowing.


class HyperbolicClassifier(ClassifierMixin, BaseEstimator):
    """Classify vectors by their hyperbolic distance to a prototype of each class.

    Features are standardised, mapped linearly, and put into the ball by `exp0`. The map, the prototypes and a
    scale for each class are fitted together, to minimise cross-entropy.

    Parameters
    ----------
    taxonomy : mapping or array of shape (n_classes, n_classes), optional
        Each label's lineage, coarsest rank first; or distances between the classes, in sorted order.
        Prototypes then start with relatives close together, and the penalty holds them near that start.
    dim : int, optional
        The dimension of the ball. By default, the number of classes.
    c : float, default=1.0
        The ball has curvature ``-c``. 0 gives the same model in Euclidean space, the baseline to compare with.
    alpha : float, default=1.0
        The strength of the L2 penalty, against the loss summed over samples.
    max_iter : int, default=1000
        The most steps of L-BFGS.
    random_state : int, RandomState or None, default=0
        Seeds the prototypes when there is no taxonomy.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    prototypes_ : ndarray of shape (n_classes, dim)
        Points in the ball.
    log_scales_ : ndarray of shape (n_classes,)
        A class's logit is ``-exp(log_scale)`` times the distance to its prototype.
    coef_ : ndarray of shape (dim, n_features)
        Acts on the standardised features.
    intercept_ : ndarray of shape (dim,)
    n_features_in_ : int
    n_iter_ : int

    Examples
    --------
    >>> taxonomy = {"great tit": ["tits"], "blue tit": ["tits"], "rook": ["crows"]}
    >>> X, y = [[0, 1], [1, 1], [5, 0]], ["great tit", "blue tit", "rook"]
    >>> print(HyperbolicClassifier(taxonomy).fit(X, y).predict([[4, 0]]))
    ['rook']
    """

    def __init__(
        self,
        taxonomy: Taxonomy | None = None,
        *,
        dim: int | None = None,
        c: float = 1.0,
        alpha: float = 1.0,
        max_iter: int = 1000,
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.taxonomy = taxonomy
        self.dim = dim
        self.c = c
        self.alpha = alpha
        self.max_iter = max_iter
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn from vectors of shape (n_samples, n_features) and their labels."""
        c, alpha = number("c", self.c, minimum=0), number("alpha", self.alpha, minimum=0)
        max_iter = whole_number("max_iter", self.max_iter, minimum=1)
        X, y = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(y)
        classes, targets = np.unique(y, return_inverse=True)
        if len(classes) < 2:
            raise InputError("y must hold at least 2 classes, but it holds 1 class")
        anchors = self._anchors(classes, c or 1.0)
        scaler = StandardScaler().set_output(transform="default").fit(X)
        objective = _Objective(scaler.transform(X), targets, anchors, c or _FLAT, alpha)
        options = {"maxiter": max_iter, "maxfun": 20 * max_iter, "ftol": 1e-7}
        result = minimize(objective, objective.start(), jac=True, method="L-BFGS-B", options=options)
        if result.status == 1:
            message = f"the fit had not settled after {max_iter} steps: raise max_iter or alpha"
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        self.classes_, self.n_iter_, self._scaler, self._curvature = classes, result.nit, scaler, objective.c
        self.coef_, self.intercept_, tangents, self.log_scales_ = objective.unpack(result.x)
        self.prototypes_ = poincare.exp0(tangents, self._curvature)
        return self

    def embed(self, X: ArrayLike) -> np.ndarray:
        """Where samples lie in the ball, as an array of shape (n_samples, dim)."""
        check_is_fitted(self)
        features = self._scaler.transform(validate_data(self, X, dtype=np.float64, order="C", reset=False))
        # A matrix product would round a row differently in batches of different sizes.
        return poincare.exp0(np.vecdot(features[:, None], self.coef_) + self.intercept_, self._curvature)

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """The logit of each class. For two classes, the second's less the first's."""
        logits = self._logits(X)
        return logits[:, 1] - logits[:, 0] if len(self.classes_) == 2 else logits

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """The probability of each of `classes_`, as an array of shape (n_samples, n_classes)."""
        return softmax(self._logits(X), axis=1)

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The most probable class of each sample."""
        nearest = self._logits(X).argmax(axis=1)
        return self.classes_[nearest]

    def _logits(self, X: ArrayLike) -> np.ndarray:
        return -poincare.pairwise(self.embed(X), self.prototypes_, self._curvature) * np.exp(self.log_scales_)

    def _anchors(self, classes: np.ndarray, c: float) -> np.ndarray:
        """Where the prototypes start, as tangent vectors."""
        count = len(classes)
        within_limit("y", count, poincare.MAX_CLASSES, "classes", "merge or split them")
        dim = (
            count
            if self.dim is None
            else whole_number("dim", self.dim, minimum=1, maximum=poincare.MAX_CLASSES)
        )
        if self.taxonomy is None:
            return 0.01 * check_random_state(self.random_state).standard_normal((count, dim))
        if isinstance(self.taxonomy, Mapping):
            if missing := [label for label in classes.tolist() if label not in self.taxonomy]:
                raise InputError(
                    f"taxonomy has no lineage for {missing[0]!r}; it lacks {len(missing)} in all"
                )
            with blaming("taxonomy"):
                distances = poincare.taxonomy_distance([self.taxonomy[label] for label in classes.tolist()])
        else:
            with blaming("taxonomy is not a mapping from label to lineage"):
                distances = finite_array("its distances", self.taxonomy, ndim=2)
            if distances.shape != (count, count):
                raise InputError(f"taxonomy has shape {distances.shape}, but y holds {count} classes")
        with blaming("taxonomy"):
            return poincare.log0(poincare.taxonomy_embedding(distances, dim, c), c)


class _Objective:
    """The mean penalised cross-entropy and its gradient, as a function of one vector of all parameters."""

    def __init__(
        self, features: np.ndarray, targets: np.ndarray, anchors: np.ndarray, c: float, alpha: float
    ) -> None:
        self.features, self.targets, self.anchors, self.c, self.alpha = features, targets, anchors, c, alpha

    def start(self) -> np.ndarray:
        """The map that best sends each sample to its class's anchor."""
        ridge = Ridge(max(self.alpha, 1e-3)).fit(self.features, self.anchors[self.targets])
        return _packed(ridge.coef_, ridge.intercept_, self.anchors, np.zeros(len(self.anchors)))

    def unpack(self, parameters: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        count, dim = self.anchors.shape
        ends = np.cumsum([dim * self.features.shape[1], dim, count * dim])
        coef, intercept, tangents, log_scales = np.split(parameters, ends)
        return coef.reshape(dim, -1), intercept, tangents.reshape(count, dim), log_scales

    def __call__(self, parameters: np.ndarray) -> tuple[float, np.ndarray]:
        coef, intercept, tangents, log_scales = self.unpack(parameters)
        vectors, scales = self.features @ coef.T + intercept, np.exp(np.minimum(log_scales, _MAX_LOG_SCALE))
        points, prototypes = poincare.exp0(vectors, self.c), poincare.exp0(tangents, self.c)
        distances, truth = (
            poincare.pairwise(points, prototypes, self.c),
            (np.arange(len(points)), self.targets),
        )
        log_probabilities = log_softmax(-scales * distances, axis=1)
        drift = tangents - self.anchors
        penalty = np.vdot(coef, coef) + np.vdot(drift, drift) + np.vdot(log_scales, log_scales)
        loss = self.alpha / 2 * penalty - log_probabilities[truth].sum()

        by_logit = np.exp(log_probabilities)
        by_logit[truth] -= 1
        by_distance = -scales * by_logit
        by_point, by_prototype = _through_distances(by_distance, distances, points, prototypes, self.c)
        by_vector = _through_exp0(by_point, vectors, points, self.c)
        gradient = _packed(
            by_vector.T @ self.features + self.alpha * coef,
            by_vector.sum(axis=0),
            _through_exp0(by_prototype, tangents, prototypes, self.c) + self.alpha * drift,
            np.einsum("ij,ij->j", by_distance, distances) + self.alpha * log_scales,
        )
        return loss / len(points), gradient / len(points)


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
    along[along < 2.001e-10] = 0  # A point that the projection holds at the margin moves no further out.
    return across * gradient + (along - across) * np.vecdot(gradient, vectors)[:, None] / squares * vectors
