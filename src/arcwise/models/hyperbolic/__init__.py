"""A classifier whose classes are prototypes in the Poincare ball."""

from arcwise.models.hyperbolic._estimator import HyperbolicClassifier

__all__ = ["HyperbolicClassifier"]
