"""The first stage: where templates fit when they are warped, and where a sound stands out in their band."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d

from arcwise.compute.jit import kernel
from arcwise.detection.components import Ladder, component_tree
from arcwise.detection.spans import non_max_suppression, overlaps
from arcwise.geometry.sweep import pack, similarities, sweep, tiled
from arcwise.learning.whitening import Whitening, with_changes
from arcwise.models.finder import _settings as tuned
from arcwise.models.finder._patches import patches, scaled

_SMOOTHING = np.array([0.15, 0.7, 0.15], np.float32)


class Proposals(NamedTuple):
    """Spans in time order, and the frames in which they were found, as rows."""

    spans: np.ndarray
    warps: np.ndarray  # For each span, the templates' mean and best score.
    levels: np.ndarray
    centred: np.ndarray  # Levels, partly rid of their mean over the bands.
    envelope: np.ndarray
    whitened: np.ndarray  # Laid out for a sweep, and not as rows.


class Proposer:
    """Learns from ``(bands, frames)`` levels and the spans of the calls in them."""

    def __init__(self, levels: np.ndarray, calls: np.ndarray, call: int) -> None:
        self.templates, lengths = Templates(levels, calls, call), np.diff(calls)
        self.weights = band_weights(levels[:, int(start) : int(end) + 1] for start, end in calls)
        self.longest = max(2 * lengths.max(), tuned.LONGEST * call)  # Frames.
        thresholds = np.arange(*tuned.RUNGS)
        peaks = np.maximum(thresholds + tuned.PROMINENCE, thresholds / tuned.TIP)
        shortest = max(2, min(lengths.min() / 2, tuned.SHORTEST * call))
        self._ladder = Ladder(thresholds, peaks, shortest, self.longest, tuned.ALIKE)
        self._margins, self._length = _margins(calls, self._sounds(envelope_of(levels, self.weights)), call)

    def __call__(self, levels: np.ndarray, searched: np.ndarray | None = None) -> Proposals:
        """Silence is never proposed. With a mask of the frames to be searched, the rest are only context."""
        bands, count = levels.shape
        scene, envelope = with_changes(levels), envelope_of(levels, self.weights)
        whitened = self.templates.whitening(scene)
        if searched is None:
            fits, warps, scores = self.templates(whitened, count)
        else:
            fits, warps, scores = self.templates.within(whitened, searched)
        sounding = np.r_[0, np.cumsum(levels.max(axis=0) > 0)]
        first, last = sounding[(fits + np.arange(2)).clip(0, count).astype(int)].T
        is_promising = (warps.mean(axis=1) > tuned.PROMISING) & (last > first)
        fits, warps, sounds = fits[is_promising], warps[is_promising], self._sounds(envelope)
        sounds += self._margins * np.minimum(np.diff(sounds) / self._length, 1)
        sounds[:, 1] = np.maximum(sounds[:, 1], sounds[:, 0] + 2)
        warps = np.r_[warps, scores.T[sounds.mean(axis=1).clip(0, count - 1).astype(int)]]
        order = np.argsort((spans := np.r_[fits, sounds])[:, 0], kind="stable")
        if searched is not None:
            order = order[searched[spans[order].clip(0, count - 1).astype(int)].all(axis=1)]
        rows, centred = (np.ascontiguousarray(each.T) for each in (levels, scene[:bands, :count]))
        return Proposals(spans[order], warps[order], rows, centred, envelope, whitened)

    def _sounds(self, envelope: np.ndarray) -> np.ndarray:
        return component_tree(envelope, self._ladder)[:, :2] - 0.5


def _margins(calls: np.ndarray, sounds: np.ndarray, call: int) -> tuple[np.ndarray, float]:
    """How much wider than a sound's energy these calls were drawn, and that energy's usual length."""
    shared = overlaps(calls, sounds)
    if not (is_met := (shared > tuned.TOUCHING).any(axis=1)).any():
        return np.zeros(2), float(np.median(np.diff(calls)))
    own = sounds[shared[is_met].argmax(axis=1)]
    return np.median(calls[is_met] - own, axis=0).clip(-call / 2, call / 2), float(np.median(np.diff(own)))


def band_weights(calls: Iterable[np.ndarray]) -> np.ndarray:
    """The share of each band in calls of ``(bands, frames)`` levels. None is quite left out."""
    spectra = np.array([call.clip(0).mean(axis=1, dtype=np.float32) for call in calls])
    profile = (
        gaussian_filter1d((spectra / (spectra.max(axis=1, keepdims=True) + 1e-6)).mean(axis=0), 0.7) ** 2
    )
    weights = profile / (profile.max() + 1e-9) + tuned.OTHER_BANDS
    return (weights / weights.sum()).astype(np.float32)


def envelope_of(levels: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The level of the weighted power."""
    return np.convolve(np.log(np.einsum("ij,i->j", np.exp(levels), weights)), _SMOOTHING)[1:-1]


class Templates:
    """A whitening, and a few of the calls to warp along a recording."""

    def __init__(self, levels: np.ndarray, calls: np.ndarray, call: int) -> None:
        self._call, self._size, scene = call, int(np.clip(0.7 * call, 16, 32)), with_changes(levels)
        inside = np.concatenate([np.arange(int(start), int(end) + 1) for start, end in calls])
        self.whitening = Whitening.learn(scene, levels.shape[1], inside)
        details = self._details(self.whitening(scene), calls)
        alike = similarities(details, pack(details), tuned.PENALTY / self._size)[:, : len(calls)]
        chosen, among = _representatives(alike), alike - np.diag(alike.diagonal())
        self._strictness = np.interp(among.sum() / max(among.size - len(calls), 1), tuned.STEREOTYPED, [0, 1])
        self._usual = np.median(among[:, chosen].max(axis=1))
        firsts, lasts = (calls[chosen].astype(int) + np.array([-call, call])).T
        joined = np.pad(np.hstack([levels[:, a:b] for a, b in zip(firsts, lasts)]), ((1, 1), (0, 0)), "edge")
        spans = calls[chosen] + np.c_[np.cumsum(lasts - firsts) - lasts]
        # The chosen calls as they are, a band lower and a band higher.
        copies = [self.whitening(with_changes(each)) for each in (joined[1:-1], joined[2:], joined[:-2])]
        self._copies = pack(np.concatenate([self._details(each, spans) for each in copies]))
        self._templates, self._margins = _cut(copies[0].T, spans.T)

    def mismatch(self, whitened: np.ndarray, spans: np.ndarray) -> np.ndarray:
        """Where the calls are stereotyped, how much less like them each span is than they are."""
        if not self._strictness:
            return np.zeros(len(spans))
        alike = similarities(self._details(whitened, spans), self._copies, tuned.PENALTY / self._size)
        return self._strictness * (self._usual - tuned.SLACK - alike.max(axis=1)).clip(0)

    def _details(self, whitened: np.ndarray, spans: np.ndarray) -> np.ndarray:
        return scaled(patches(whitened.T, spans[:, 0] - 1, spans[:, 1] + 1, self._size))

    def __call__(self, whitened: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The spans of the peaks in time order; their mean and best scores; and those two at every frame."""
        sweeps = np.array([sweep(template, whitened, tuned.PENALTY) for template in self._templates])
        play, apart = max(self._call // 8, 1), max(self._call // 3, 1)
        # A little of the score itself puts the peak at the best frame of a plateau.
        votes = np.array(
            [running_best(each, play) + np.float32(0.01) * each for each in sweeps[:, 0, :count]]
        )
        scores = np.array([votes.mean(axis=0), votes.max(axis=0)])
        peaks = np.flatnonzero((both := scores.sum(axis=0)) == running_best(both, apart))
        peaks = peaks[np.diff(peaks, prepend=-2) > 1]
        _bound(sweeps, self._margins, peaks, play, spans := np.empty((2, len(peaks))))
        order = np.argsort(spans[0], kind="stable")
        order = order[non_max_suppression(spans.T[order], both[peaks[order]])]
        return spans.T[order], scores.T[peaks[order]], scores

    def within(self, whitened: np.ndarray, searched: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The same of the frames in a mask, which are swept end to end."""
        frames, scores = np.flatnonzero(searched), np.zeros((2, len(searched)), np.float32)
        if not len(frames):
            return np.empty((0, 2)), np.empty((0, 2)), scores
        spans, warps, scores[:, frames] = self(tiled(whitened.take(frames, axis=1)), len(frames))
        return np.interp(spans, np.arange(len(frames)), frames), warps, scores


def _representatives(alike: np.ndarray) -> list[int]:
    """Greedy facility location: the few calls that between them come nearest to all."""
    covered = np.full(len(alike), -1.0)
    chosen: list[int] = []
    for _ in range(min(tuned.TEMPLATES, len(alike))):
        gains = np.maximum(alike, covered).sum(axis=1)
        gains[chosen] = -np.inf
        chosen.append(int(gains.argmax()))
        covered = np.maximum(covered, alike[chosen[-1]])
    return chosen


def _cut(frames: np.ndarray, spans: np.ndarray) -> tuple[list[np.ndarray], np.ndarray]:
    """Templates of odd length, on which a perfect match scores about 1, and their frames beyond each end."""
    lengths, middles = spans[1] - spans[0], spans.mean(axis=0).round()[:, None]
    halves = np.maximum((lengths / 2 + 1).round(), 2).astype(int)
    cuts = [
        patches(frames, middle - half, middle + half, 2 * half + 1)[0]
        for middle, half in zip(middles, halves)
    ]
    powers = np.array([np.square(cut).sum(axis=1).mean() for cut in cuts]) + 1e-9
    return [cut / scale for cut, scale in zip(cuts, np.sqrt(powers * powers.mean()))], halves - lengths / 2


def running_best(values: np.ndarray, reach: int) -> np.ndarray:
    """The maximum within ``reach``: for a few frames, shifted copies beat scipy's filter several times."""
    best = values.copy()
    for shift in range(1, reach + 1):
        np.maximum(best[shift:], values[:-shift], out=best[shift:])
        np.maximum(best[:-shift], values[shift:], out=best[:-shift])
    return best


@kernel
def _bound(sweeps: np.ndarray, margins: np.ndarray, peaks: np.ndarray, play: int, found: np.ndarray) -> None:
    """Average the ends of each template's best path near a peak, favouring those that match well."""
    for index in range(len(peaks)):
        peak, start, end, total = peaks[index], 0.0, 0.0, 0.0
        for template in range(len(sweeps)):
            at = peak
            for other in range(max(peak - play, 0), min(peak + play + 1, sweeps.shape[2])):
                if sweeps[template, 0, other] > sweeps[template, 0, at]:
                    at = other
            weight = (1 + max(sweeps[template, 0, at], 0.0)) ** 4
            start += weight * (at - sweeps[template, 1, at] + margins[template])
            end += weight * (at + sweeps[template, 2, at] - margins[template])
            total += weight
        found[0, index], found[1, index] = start / total, max(end / total, start / total + 1)
