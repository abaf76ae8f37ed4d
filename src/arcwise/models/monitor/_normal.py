"""What normal features are like, and how surprising any others are."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.spatial.distance import cdist

from arcwise.compute.sampling import evenly
from arcwise.models.monitor import _settings as settings
from arcwise.models.monitor._folds import find_folds
from arcwise.models.monitor._states import find_states
from arcwise.models.monitor._stretches import StretchModel
from arcwise.models.monitor._takes import find_takes


class Normal:
    """The centre of each normal state, and a model of the residuals over each span of windows.

    Parameters
    ----------
    rows : ndarray of shape (windows, columns)
        Features.
    follows : ndarray of shape (windows,)
        Whether each window continues the one before.
    recordings : ndarray of shape (windows,)
        The recording that each came from. A recording's windows are together and in order.
    views : dict
        The columns of each group of features.
    """

    def __init__(
        self, rows: np.ndarray, follows: np.ndarray, recordings: np.ndarray, views: dict[str, slice]
    ) -> None:
        self.views, self._spectrum = views, views["spectrum"]
        self.states = find_states(rows[:, self._spectrum].astype(float), follows)
        folds = find_folds(rows[:, self._spectrum], recordings)
        mean, self._centres = rows.mean(axis=0), _centres(rows, self.states)
        nearest, weights = self._cross_validate(rows, folds)
        self.expected = mean + weights * (self._centres - mean)
        spectra = self.expected[:, self._spectrum]
        self.are_apart = cdist(spectra, spectra, "cityblock") >= settings.SWITCH * spectra.shape[1]
        in_sample, states = self.residuals(rows, follows)
        at_switches = self._at_switches(rows, states, follows)
        residuals = (rows - mean - weights * (nearest - mean)) * ~at_switches[:, None]

        self.takes = find_takes(rows, follows, recordings, self._spectrum)
        allowance = np.concatenate([self._allowance(view) for view in settings.VIEWS.values()])
        runs, self.models = np.cumsum(~follows), []
        for span in range(1, settings.LONGEST_SPAN + 1):
            starts = np.flatnonzero(runs[span - 1 :] == runs[: len(runs) - span + 1])
            starts = np.array(evenly(starts.tolist(), settings.MOST_FITTED), int)
            own = folds[starts + span // 2]
            if np.sum(np.bincount(runs) // span) < settings.FEWEST_STRETCHES or len(set(own)) < 2:
                break
            self.models.append(StretchModel(residuals, starts, own, span, views, allowance))
            self.models[-1].allow_for(in_sample, starts)
            switches = sliding_window_view(at_switches, span).sum(axis=1)[starts]
            # The longest stretches, without those at a switch.
            self.starts = starts[switches == switches.min()]

    def residuals(self, rows: np.ndarray, follows: np.ndarray | bool) -> tuple[np.ndarray, np.ndarray]:
        """How each window differs from what its nearest state leads one to expect, and that state.

        The two windows at a switch, if they lie between its states, are taken to differ in nothing.
        """
        states = self._nearest(rows, self._centres)
        residuals = rows - self.expected[states]
        if self.are_apart.any():
            residuals[self._at_switches(rows, states, follows)] = 0
        return residuals, states

    def model_for(self, windows: int) -> StretchModel:
        """That of the longest span that fits."""
        return self.models[min(windows, len(self.models)) - 1]

    def evidence(self, residuals: np.ndarray, counts: np.ndarray, reach: int) -> np.ndarray:
        """Of a change in each clip, whose windows are the next of ``counts`` residuals.

        It is the mean over the clip's stretches, or the highest mean of any ``reach`` of them in a row.
        """
        firsts, evidence = np.cumsum(counts) - counts, np.empty(len(counts))
        for count in np.unique(counts):
            model, alike = self.model_for(count), counts == count
            starts = firsts[alike, None] + np.arange(count - model.span + 1)
            each = model.evidence(residuals, starts.ravel()).reshape(starts.shape)
            evidence[alike] = sliding_window_view(each, min(reach, each.shape[1]), 1).mean(axis=2).max(axis=1)
        return evidence

    def _at_switches(self, rows: np.ndarray, states: np.ndarray, follows: np.ndarray | bool) -> np.ndarray:
        switches = np.r_[False, self.are_apart[states[:-1], states[1:]]] & follows
        places, runs = np.flatnonzero(switches), np.cumsum(~np.broadcast_to(follows, len(states)))
        is_chatter = (np.diff(places) < settings.SMALLEST_STATE) & (np.diff(runs[places]) == 0)
        switches[places[1:][is_chatter]] = False
        pairs = np.flatnonzero(switches) - np.array([[1], [0]])
        spectra, ends = rows[pairs, self._spectrum], self._centres[states[pairs], self._spectrum]
        outside = np.abs(spectra - spectra.clip(ends.min(axis=0), ends.max(axis=0))).mean(axis=2)
        return np.isin(np.arange(len(rows)), pairs[outside <= settings.BETWEEN])

    def _allowance(self, view: settings.ViewSettings) -> np.ndarray:
        """The variance between takes that is assumed of each column. It is wider the fewer were heard."""
        count, at = self.takes.n_takes, self.views[view.features]
        allowance = self.takes.variance[at] + 2 * view.allowance**2 / count**0.5
        if view is not settings.VIEWS["lines"]:
            return allowance
        # A little more or less speed matters most to a single band, where the spectrum is steep.
        steps = np.square(np.diff(self._centres[:, at], axis=1)).mean(axis=0)
        return allowance + settings.SLIDE**2 / count * np.convolve(steps, [0.5, 0.5])

    def _nearest(self, rows: np.ndarray, centres: np.ndarray) -> np.ndarray:
        """By absolute differences, mostly of shape, so that neither a few bands nor a gain can choose it."""
        if len(centres) == 1:
            return np.zeros(len(rows), int)
        spectra = rows[:, self._spectrum], centres[:, self._spectrum]
        levels = [each.mean(axis=1, keepdims=True) for each in spectra]
        shapes = cdist(spectra[0] - levels[0], spectra[1] - levels[1], "cityblock") / spectra[0].shape[1]
        return np.argmin(shapes + settings.LEVEL_WEIGHT * np.abs(levels[0] - levels[1].T), axis=1)

    def _cross_validate(self, rows: np.ndarray, folds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The centre of each window's nearest state in the other folds, and the weight that these deserve.

        The weight is a power of the spectrum's least-squares slope. It is near 1 where the states are the
        machine's loads, and near 0 where they are only noises around it, which do not foretell another take.
        """
        predicted, actual = np.empty_like(rows), np.empty_like(rows)
        for fold in np.unique(folds):
            out = folds == fold
            left = np.bincount(self.states, ~out) / np.bincount(self.states)
            known = ~out & (left >= min(settings.STRAYS, left.max()))[self.states]
            mean, centres = rows[~out].mean(axis=0), _centres(rows[known], self.states[known])
            predicted[out], actual[out] = centres[self._nearest(rows[out], centres)] - mean, rows[out] - mean
        precision = 1 / (rows.var(axis=0) + 1e-6)
        products, squares = (np.sum(predicted * each, axis=0) * precision for each in (actual, predicted))
        slope = products[self._spectrum].sum() / (squares[self._spectrum].sum() + 1e-9)
        return predicted + rows - actual, np.clip(slope, 0, 1) ** settings.TRUST


def _centres(rows: np.ndarray, states: np.ndarray) -> np.ndarray:
    return np.array([rows[states == state].mean(axis=0) for state in np.unique(states)])
