"""How far a stretch of windows lies from normal stretches as long."""

from typing import NamedTuple

import numpy as np

from arcwise.compute.jit import kernel
from arcwise.models.monitor import _fitted as fitted
from arcwise.models.monitor import _settings as settings

_MEAN_TO_STANDARD = (np.pi / 2) ** 0.5  # A Gaussian's standard deviation over its mean absolute one.


class Spread(NamedTuple):
    """For each column, over normal stretches."""

    centre: np.ndarray
    variance: np.ndarray  # Between stretches, with the allowance for another take.
    within: np.ndarray  # The variance between the windows of one stretch.
    weights: np.ndarray  # In its view's mean.


class StretchModel:
    """Scores stretches of ``span`` windows of residuals.

    Each view gives a standardised squared distance, whose logarithm is standardised in turn by the values
    that cross-validation gave. The highest view of each family counts, and their sum is the evidence of a
    change. Its law in normal sound is taken from other machines, since a few takes say little of a tail.

    Parameters
    ----------
    residuals : ndarray of shape (windows, columns)
    starts, folds : ndarray of shape (stretches,)
        The first window and the fold of each normal stretch.
    span : int
    views : dict
        The columns of each group of features.
    allowance : ndarray of shape (columns,)
        The variance between takes that is assumed on top of what was heard.
    """

    def __init__(
        self,
        residuals: np.ndarray,
        starts: np.ndarray,
        folds: np.ndarray,
        span: int,
        views: dict[str, slice],
        allowance: np.ndarray,
    ) -> None:
        names, _, pools_peaks, narrow, seeks_steady, steepness = zip(*settings.VIEWS.values())
        columns = [np.r_[views[name]] for name in names]
        self._columns, self._widths = np.concatenate(columns), np.array([len(each) for each in columns])
        self._firsts, self._narrow = np.cumsum(self._widths) - self._widths, np.array(narrow, float)
        self._steepness = np.array(steepness)
        self._families = [list(settings.VIEWS).index(name) for name in settings.FAMILIES]
        self.span, self._allowance, self._excess = span, allowance, 0.0
        self._pools_peaks = np.repeat(pools_peaks, self._widths)
        self._seeks_steady = np.repeat(seeks_steady, self._widths)
        self._falls = np.where(self._seeks_steady, 1, settings.FALL).astype(np.float32)

        pooled, within = self._pooled(residuals, starts)
        held_out = np.empty((len(starts), len(names)))
        for fold in np.unique(folds):
            out = folds == fold
            spread = self._spread(pooled[~out], within[~out])
            held_out[out] = self._distances(pooled[out], within[out], spread)
        self.spread = self._spread(pooled, within)
        allowed = np.add.reduceat(self._allowance / self.spread.variance, self._firsts) / self._widths
        logs = np.log(held_out + allowed + settings.LEAST_DISTANCE)
        logs = np.minimum(logs, np.median(logs, axis=0) + settings.WINSOR)
        self._mean = logs.mean(axis=0)
        self._deviation = np.sqrt(settings.PRIOR_SPREAD**2 + logs.var(axis=0))

    @property
    def deviations(self) -> np.ndarray:
        """Of each column of the features, between normal stretches, in the first view that has it."""
        return np.sqrt(self.spread.variance[np.unique(self._columns, return_index=True)[1]])

    def allow_for(self, residuals: np.ndarray, starts: np.ndarray) -> None:
        """Raise the bar over whatever recurs in the normal sound, as the strokes of a slow press do."""
        usual = np.quantile(self.evidence(residuals, starts), settings.USUAL)
        self._excess += max(float(usual - (fitted.SHIFT + settings.USUAL_SHIFT) * np.log2(self.span)), 0)

    def evidence(self, residuals: np.ndarray, starts: np.ndarray) -> np.ndarray:
        """Of a change, in the stretch that begins at each of ``starts``."""
        distances = self._distances(*self._pooled(residuals, starts), self.spread)
        scores = (np.log(distances + settings.LEAST_DISTANCE) - self._mean) / self._deviation
        scores = self._steepness * (scores - self._steepness * settings.KNEE)
        scores = np.maximum.reduceat(scores, self._families, axis=1)
        # A leaky hinge, so that families that hear nothing cannot outvote one that hears much.
        total = np.maximum(scores, settings.LEAK * scores).sum(axis=1)
        return total - self._excess + fitted.SHIFT * np.log2(self.span)

    def _pooled(self, residuals: np.ndarray, starts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return pool(residuals.take(self._columns, axis=1), starts, self.span, self._pools_peaks)

    def _spread(self, pooled: np.ndarray, within: np.ndarray) -> Spread:
        """The median and the mean absolute deviation, which one odd take moves little."""
        ranked = np.sort(pooled, axis=0)  # Numpy sorts with SIMD, and that is quicker than its median.
        centre = (ranked[(len(ranked) - 1) // 2] + ranked[len(ranked) // 2]) / 2
        deviation = _MEAN_TO_STANDARD * np.abs(pooled - centre).mean(axis=0)
        variance = (deviation**2 + self._allowance).astype(np.float32)
        # The bands that vary least between takes are those in which the machine drowns the noise around it.
        weights = np.where(self._seeks_steady, variance**-2, 1)
        weights /= np.repeat(np.add.reduceat(weights, self._firsts), self._widths)
        return Spread(centre, variance, within.mean(axis=0), weights)

    def _distances(self, pooled: np.ndarray, within: np.ndarray, spread: Spread) -> np.ndarray:
        """``(stretches, views)``, near 1 for normal sound.

        As in Welch's test, the stretch's own variance counts, so what passes is worth less than what lasts.
        """
        offsets, unsteady = pooled - spread.centre, np.maximum(within - spread.within, 0)
        squares = (
            offsets * np.where(offsets < 0, self._falls * offsets, offsets) / (spread.variance + unsteady)
        )
        wide = np.add.reduceat(squares * spread.weights, self._firsts, axis=1)
        # The largest of n squared Gaussians is near 2 log n.
        narrow = np.maximum.reduceat(squares, self._firsts, axis=1) / np.maximum(2 * np.log(self._widths), 1)
        return wide + self._narrow * (narrow - wide)


def surprise(evidence: np.ndarray) -> np.ndarray:
    """Minus the log of the chance that normal sound gives as much evidence, by a logistic law."""
    return np.logaddexp(0, (evidence - fitted.LOCATION) / fitted.SCALE)


@kernel
def pool(
    rows: np.ndarray, starts: np.ndarray, span: int, pools_peaks: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each column's mean or peak, and its variance, over ``span`` rows from each of ``starts``."""
    width, share = rows.shape[1], np.float32(1 / span)
    pooled, variances = np.zeros((len(starts), width), np.float32), np.zeros((len(starts), width), np.float32)
    peak = np.empty(width, np.float32)
    for stretch, start in enumerate(starts):
        mean, variance = pooled[stretch], variances[stretch]
        for column in range(width):
            peak[column] = rows[start, column]
        for row in range(start, start + span):
            for column in range(width):
                mean[column] += share * rows[row, column]
                peak[column] = max(peak[column], rows[row, column])
        for row in range(start, start + span):
            for column in range(width):
                offset = rows[row, column] - mean[column]
                variance[column] += share * offset * offset
        for column in range(width):
            if pools_peaks[column]:
                mean[column] = peak[column]
    return pooled, variances
