"""The first stage: warp a few templates along a recording, and propose the peaks."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from arcwise.compute.jit import kernel
from arcwise.geometry.sweep import sweep

PENALTY = 0.25
SHARED = 0.4  # Two spans are one event if this much of the shorter lies in the other.
TEMPER=5.0


@dataclass(frozen=True)
class Template:
    """An example's frames, of odd number, with ``margin`` frames at each end that lie outside its mark."""

    frames: np.ndarray
    margin: float


def propose(templates: Sequence[Template], scene: np.ndarray, count: int, call: int) -> np.ndarray:
    """``(3, n)``: the start, end and score of each candidate in the first ``count`` frames, in time order."""
    sweeps = np.array([sweep(template.frames, scene, PENALTY) for template in templates])
    margins = np.array([template.margin for template in templates])
    found = np.empty((3, count))
    found = found[:, : _peaks(sweeps, margins, count, max(call // 8, 1), max(call // 3, 1), found, TEMPER)]
    found = found[:, np.argsort(found[0], kind="stable")]
    return found[:, unrivalled(*found, np.zeros((found.shape[1], 2)) + (0, 1))]


def unrivalled(starts: np.ndarray, ends: np.ndarray, scores: np.ndarray, bands: np.ndarray) -> np.ndarray:
    """Which spans, given in order of start, remain when each in turn, best first, removes its rivals."""
    kept = np.zeros(len(starts), bool)
    order = np.argsort(-scores, kind="stable")
    longest = float((ends - starts).max(initial=0))
    _unrivalled(np.ascontiguousarray(starts), np.ascontiguousarray(ends), bands, order, longest, kept)
    return kept


@kernel
def _peaks(sweeps: np.ndarray, margins: np.ndarray, count: int, play: int, apart: int, found: np.ndarray, temper: float) -> int:
    """Templates vote with their best score within ``play`` frames, and the better ones set the bounds."""
    votes = np.zeros(count, np.float32)
    best = np.empty(count, np.float32)
    for template in range(len(sweeps)):
        scores = sweeps[template, 0]
        for frame in range(count):
            best[frame] = scores[frame]
        for shift in range(1, play + 1):
            for frame in range(count - shift):
                best[frame] = max(best[frame], scores[frame + shift])
            for frame in range(count - shift):
                best[frame + shift] = max(best[frame + shift], scores[frame])
        for frame in range(count):
            votes[frame] += best[frame] + np.float32(0.01) * scores[frame]
    size = 0
    for frame in range(count):
        peak = True
        for shift in range(1, apart + 1):
            if (frame >= shift and votes[frame - shift] >= votes[frame]) or (
                frame + shift < count and votes[frame + shift] > votes[frame]
            ):
                peak = False
                break
        if not peak:
            continue
        start = end = total = 0.0
        for template in range(len(sweeps)):
            at = frame
            for other in range(max(frame - play, 0), min(frame + play + 1, count)):
                if sweeps[template, 0, other] > sweeps[template, 0, at]:
                    at = other
            weight = np.exp(temper * min(sweeps[template, 0, at], 10.0))
            start += weight * (at - sweeps[template, 1, at] + margins[template])
            end += weight * (at + sweeps[template, 2, at] - margins[template])
            total += weight
        found[0, size], found[1, size] = start / total, max(end / total, start / total + 1)
        found[2, size] = votes[frame] / len(sweeps)
        size += 1
    return size


@kernel
def _unrivalled(
    starts: np.ndarray, ends: np.ndarray, bands: np.ndarray, order: np.ndarray, longest: float, kept: np.ndarray
) -> None:
    for one in order:
        other = one
        while other > 0 and starts[other - 1] > starts[one] - longest:
            other -= 1
        free = True
        while free and other < len(starts) and starts[other] < ends[one]:
            shared = min(ends[one], ends[other]) - max(starts[one], starts[other])
            shorter = min(ends[one] - starts[one], ends[other] - starts[other])
            in_band = min(bands[one, 1], bands[other, 1]) > max(bands[one, 0], bands[other, 0])
            free = not (kept[other] and in_band and shared > SHARED * shorter)
            other += 1
        kept[one] = free
