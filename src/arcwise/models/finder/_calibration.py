from typing import NamedTuple

import numpy as np


class Evidence(NamedTuple):
    warped: np.ndarray
    rescored: np.ndarray
    context: np.ndarray
    alike: np.ndarray
    kinship: float
    level: float
    tail: float

    def log_odds(self) -> np.ndarray:
        return 12 * (self.rescored + 0.3 * self.warped + 0.03 * self.context - 0.42)
