"""The small networks that turn evidence into odds. The scripts in ``tuning`` fit them."""

import json
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from arcwise.geometry.sweep import products, tiled

CLIP = 4.0  # Standard deviations. Beyond what training showed, evidence counts for no more.


class Perceptron:
    """A perceptron with one hidden layer of rectifiers, beside a linear term."""

    def __init__(self, fitted: dict[str, Any]) -> None:
        self.fitted = fitted
        self._mean, self._scale, self._bias, self._out = (
            np.array(fitted[name], np.float32) for name in ("mean", "scale", "bias", "out")
        )
        self._weights = tiled(np.c_[fitted["hidden"], fitted["linear"]])

    def __call__(self, evidence: np.ndarray) -> np.ndarray:
        """The log odds of each row, which owe nothing to the other rows."""
        sums = products(((evidence - self._mean) / self._scale).clip(-CLIP, CLIP), self._weights)
        hidden = np.maximum(sums[:, : len(self._bias)] + self._bias, 0)
        return np.einsum("ij,j->i", hidden, self._out) + sums[:, len(self._bias)] + self.fitted["intercept"]


@cache
def read_networks(path: Path) -> dict[str, Perceptron]:
    networks = json.loads(path.read_text(encoding="utf-8"))["networks"]
    return {name: Perceptron(each) for name, each in networks.items()}
