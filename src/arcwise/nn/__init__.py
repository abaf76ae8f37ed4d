"""torch modules over the Poincare ball. They need the ``torch`` extra."""

from arcwise.errors import needing_extra

with needing_extra("torch", "arcwise.nn"):
    import torch as _torch  # noqa: F401

from arcwise.nn._attention import HyperbolicAttentionBias
from arcwise.nn._mlr import HyperbolicMLR

__all__ = ["HyperbolicAttentionBias", "HyperbolicMLR"]
