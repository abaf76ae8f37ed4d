"""The first stage: warp a few templates along a recording, and propose the peaks."""

from typing import NamedTuple

import numpy as np

from arcwise.compute.jit import kernel
from arcwise.detection.spans import non_max_suppression
from arcwise.geometry.sweep import pack, similarities, sweep
from arcwise.learning.whitening import Whitening, with_changes
from arcwise.models.finder._patches import patches, scaled
from arcwise.models.finder._settings import PENALTY, SHIFTED, TEMPLATES


class Frames(NamedTuple):
    """Some levels in the forms that are used."""

    scene: np.ndarray  # Whitened, and laid out for a sweep.
    whitened: np.ndarray  # The same as rows.
    centred: np.ndarray  # Rows of levels, partly rid of their mean over the bands.
    levels: np.ndarray  # Rows of levels.


class Templates:
    """A whitening and some templates, learnt from ``(bands, frames)`` levels and the spans of the calls."""

    def __init__(self, levels: np.ndarray, calls: np.ndarray, call: int) -> None:
        self.call, self.size = call, int(np.clip(0.7 * call, 16, 32))
        inside = np.concatenate([np.arange(int(start), int(end) + 1) for start, end in calls.T])
        self._whitening = Whitening.learn(with_changes(levels), levels.shape[1], inside)
        self.frames = self.prepare(levels)
        details = self.details(self.frames, *calls)
        chosen = calls[
            :, _representatives(similarities(details, pack(details), PENALTY / self.size)[:, : len(details)])
        ]
        firsts, lasts = chosen[0].astype(int) - call, chosen[1].astype(int) + call
        joined = np.pad(np.hstack([levels[:, a:b] for a, b in zip(firsts, lasts)]), ((1, 1), (0, 0)), "edge")
        self.spans = chosen + np.cumsum(lasts - firsts) - lasts
        # The chosen calls as they are, a band lower and a band higher.
        same, *self.shifted = (self.prepare(each) for each in (joined[1:-1], joined[2:], joined[:-2]))
        blurred = same.whitened + np.float32(SHIFTED) * sum(each.whitened for each in self.shifted)
        self._templates, self._margins = _cut(blurred / np.float32(1 + SHIFTED), self.spans)

    def prepare(self, levels: np.ndarray) -> Frames:
        (bands, count), scene = levels.shape, with_changes(levels)
        whitened = self._whitening(scene)
        return Frames(
            whitened, *(np.ascontiguousarray(each[:, :count].T) for each in (whitened, scene[:bands], levels))
        )

    def details(self, frames: Frames, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        """``(n, size, dimensions)``: the whitened frames of each span, with a norm of 1."""
        return scaled(patches(frames.whitened, starts - 1, ends + 1, self.size))

    def propose(self, frames: Frames) -> tuple[np.ndarray, np.ndarray]:
        """``(4, n)`` in time order: each candidate's start and end, and its mean and best warped score.

        Then those two scores at every frame.
        """
        sweeps = np.array([sweep(template, frames.scene, PENALTY) for template in self._templates])
        play, apart = max(self.call // 8, 1), max(self.call // 3, 1)
        # A little of the score itself puts the peak at the best frame of a plateau.
        scores = sweeps[:, 0, : len(frames.levels)]
        votes = np.array([running_best(each, play) + np.float32(0.01) * each for each in scores])
        mean, best = votes.mean(axis=0), votes.max(axis=0)
        peaks = np.flatnonzero((both := mean + best) == running_best(both, apart))
        peaks = peaks[np.diff(peaks, prepend=-2) > 1]
        found = np.array([peaks, peaks, mean[peaks], best[peaks]], float)
        _bound(sweeps, self._margins, peaks, play, found)
        found = found[:, np.argsort(found[0], kind="stable")]
        return found[:, non_max_suppression(found[:2].T, found[2] + found[3])], np.array([mean, best])


def _representatives(alike: np.ndarray) -> list[int]:
    """Greedy facility location: the few calls that between them come nearest to all."""
    covered = np.full(len(alike), -1.0)
    chosen: list[int] = []
    for _ in range(min(TEMPLATES, len(alike))):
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
