"""Bounds from a sound's own energy, for calls that are much longer or shorter than any template."""

import numpy as np

from arcwise.compute.jit import kernel
from arcwise.detection.spans import overlap
from arcwise.models.finder._settings import AUDIBLE, DIFFERENT, EDGE, FOLLOWED, VALLEY
from arcwise.models.finder._templates import running_best

_SMOOTHING = np.array([0.25, 0.5, 0.25], np.float32)


class EnergyBounds:
    """Learns which bands the calls use, and how far their marks reach beyond their energy."""

    def __init__(self, levels: np.ndarray, calls: np.ndarray, call: int) -> None:
        inside = [levels[int(start) : int(end) + 1].clip(0).mean(axis=0) for start, end in calls.T]
        profile = np.mean([each / (each.max() + 1e-6) for each in inside], axis=0) ** 2 + 1e-6
        self.weights, self._call = (profile / profile.sum()).astype(np.float32), call
        own = self._followed(self._envelope(levels), calls)
        self._padding = np.median(calls - own, axis=1)[:, None].clip(-call / 2, call / 2)
        self._length = np.median(own[1] - own[0]) + 1

    def propose(self, levels: np.ndarray, spans: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The sounds that no span fits; and for the spans and then those, how well the two agree."""
        envelope = self._envelope(levels)
        is_peak = envelope == running_best(envelope, max(self._call // 4, 1))
        peaks = np.flatnonzero(is_peak & (envelope > AUDIBLE))
        followed = self._followed(envelope, np.c_[spans, [peaks, peaks]])
        followed += self._padding * np.minimum((followed[1] - followed[0] + 1) / self._length, 1)
        own, sounds = np.hsplit(followed, [spans.shape[1]])
        sounds = np.unique(np.array([sounds[0], np.maximum(sounds[1], sounds[0] + 2)]), axis=1)
        bounded = np.c_[[[-2], [-1]], spans]
        near = np.searchsorted(bounded[0], sounds[0]) + np.c_[-2:2]
        fit = overlap(sounds.T, bounded.T[near.clip(0, spans.shape[1])]).max(axis=0).clip(0)
        return sounds[:, fit < DIFFERENT], np.r_[overlap(spans.T, own.T).clip(0), fit[fit < DIFFERENT]]

    def _envelope(self, levels: np.ndarray) -> np.ndarray:
        return np.convolve(np.einsum("ij,j->i", levels, self.weights), _SMOOTHING)[1:-1]

    def _followed(self, envelope: np.ndarray, spans: np.ndarray) -> np.ndarray:
        found, frames = np.empty(spans.shape), spans.clip(0, len(envelope) - 1).round()
        _follow(envelope, np.ascontiguousarray(frames, np.intp), FOLLOWED * self._call, found)
        return found


@kernel
def _follow(envelope: np.ndarray, spans: np.ndarray, reach: int, found: np.ndarray) -> None:
    """From each span's peak outwards, until the envelope has fallen to an edge or begins to rise again."""
    for index in range(spans.shape[1]):
        peak = spans[0, index]
        for at in range(spans[0, index], spans[1, index] + 1):
            peak = at if envelope[at] > envelope[peak] else peak
        height = envelope[peak]
        for side in range(2):
            at = lowest = peak
            step = 2 * side - 1
            while 0 <= at + step < len(envelope) and abs(at - peak) < reach and envelope[at] > EDGE * height:
                at += step
                lowest = at if envelope[at] < envelope[lowest] else lowest
                if envelope[at] > envelope[lowest] + VALLEY * height:
                    at = lowest
                    break
            found[side, index] = at
