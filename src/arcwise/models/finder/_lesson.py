"""What a matcher learns from: the sound around some examples, laid end to end, and then decoys."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from arcwise.models.finder._context import REACH
from arcwise.models.finder._examples import Example, merged, surroundings
from arcwise.signals.sound import Sound
from arcwise.views.foreground import Foreground

DISGUISED = 5  # How many examples lend their shape to decoys.
BARE = 20  # Calls' lengths of unmarked sound, under which a lesson shows too little of what else there is.


class Stretch(NamedTuple):
    """Some sound, its first frame in a lesson, the frame where its last mark ends, and samples to a frame."""

    sound: Sound
    first: int
    last_mark: float
    step: int

    def cut(self, start: float, end: float) -> Sound:
        """The sound between two of the lesson's frames: at least a sample, even if they lie outside it."""
        first, last = (round((frame - self.first) * self.step) for frame in (start, end))
        first = min(max(first, 0), len(self.sound.samples) - 1)
        return Sound(self.sound.samples[first : max(last, first + 1)], self.sound.rate)


@dataclass(frozen=True)
class Lesson:
    """``levels`` is ``(bands, frames)``. ``spans`` is ``(2, marks)`` in frames, and has the calls first."""

    levels: np.ndarray
    decoys: np.ndarray
    spans: np.ndarray
    n_positive: int
    stretches: list[Stretch]
    view: Foreground
    bare: bool

    @classmethod
    def gather(cls, view: Foreground, calls: Sequence[Example], others: Sequence[Example]) -> "Lesson":
        """Calls bring as much of their surroundings as was kept, and counter-examples just a background."""
        examples = [*calls, *others]
        scenes = defaultdict(list)
        for index, example in enumerate(examples):
            scenes[id(example.scene)].append(index)
        sides = np.full(len(examples), view.reach * view.hop)
        sides[: len(calls)] = max(surroundings(view.length, len(calls)), sides[0])
        marks = np.array([(example.start, example.end) for example in examples]).T
        # Gaps keep one stretch from being taken for the context of the next.
        gap = np.zeros((view.bands, REACH * view.call), np.float32)
        pieces, stretches, spans, count = [gap], [], np.empty_like(marks), gap.shape[1]
        for own in map(np.array, scenes.values()):
            scene, (starts, ends) = examples[own[0]].scene, marks[:, own]
            for start, end in merged(zip(np.maximum(starts - sides[own], 0), ends + sides[own])):
                first, inside = round(start * scene.rate), own[(start <= starts) & (starts < end)]
                sound = Sound(scene.samples[first : round(end * scene.rate)], scene.rate)
                spans[:, inside] = count + (marks[:, inside] * scene.rate - first) / view.step(scene.rate)
                stretches.append(Stretch(sound, count, spans[1, inside].max(), view.step(scene.rate)))
                pieces += [view.levels(sound.samples, sound.rate), gap]
                count += pieces[-2].shape[1] + gap.shape[1]
        levels, side = np.hstack(pieces), view.call // 2
        models = spans[:, : len(calls) : -(-len(calls) // DISGUISED)].T.astype(int)
        decoys = [
            decoy for start, end in models for decoy in _decoys(levels[:, start - side : end + side + 1])
        ]
        unmarked = sum(stretch.sound.duration for stretch in stretches) - np.diff(marks, axis=0).sum()
        bare = bool(unmarked < BARE * view.length)
        return cls(levels, np.hstack(decoys), spans, len(calls), stretches, view, bare)

    def joined(self, stretch: Stretch, levels: np.ndarray) -> "Lesson":
        """With more sound, which has no marks."""
        stretches = [*self.stretches, stretch._replace(first=self.levels.shape[1])]
        return replace(self, levels=np.hstack([self.levels, levels]), stretches=stretches)

    def sounds(self, spans: np.ndarray) -> list[Sound]:
        """The sound of each span. Decoys have none."""
        return [
            self.stretches[index].cut(*span) for index, span in zip(self._owners(spans.mean(axis=0)), spans.T)
        ]

    def excerpts(self, marks: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
        """The levels in and just around some marks, end to end, and the marks' spans within them."""
        spans = self.spans[:, marks]
        firsts, lasts = spans[0].astype(int) - self.view.call, spans[1].astype(int) + self.view.call
        pieces = [self.levels[:, first:last] for first, last in zip(firsts, lasts)]
        return np.hstack(pieces), spans + np.cumsum(lasts - firsts) - lasts

    def passed_over(self, frames: np.ndarray) -> np.ndarray:
        """Whether each frame is a decoy's, or precedes a mark, so that its maker had probably heard it."""
        last_marks = np.array([stretch.last_mark for stretch in self.stretches])
        return (frames < last_marks[self._owners(frames)]) | (frames >= self.levels.shape[1])

    def _owners(self, frames: np.ndarray) -> np.ndarray:
        return np.searchsorted([stretch.first for stretch in self.stretches[1:]], frames)


def _decoys(call: np.ndarray) -> Iterator[np.ndarray]:
    """A call at quite another pitch, backwards, upside down and halved, to stand for sounds unheard."""
    bands = len(call)
    for shift in (-bands // 4, -bands // 8, bands // 8, bands // 4):
        yield np.roll(call, shift, axis=0)
    yield call[:, ::-1]
    yield call[::-1]
    early = np.arange(call.shape[1]) < call.shape[1] // 2
    yield call * early
    yield call * ~early
