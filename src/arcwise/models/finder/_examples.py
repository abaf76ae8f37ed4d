"""The marked calls that a finder keeps, each with the sound around it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from arcwise.errors import InputError, blaming
from arcwise.geometry._checks import within_limit
from arcwise.signals import audio
from arcwise.signals.event import Event
from arcwise.signals.items import ItemLike, as_items
from arcwise.signals.sound import Sound
from arcwise.views.curves import loud_span

MOST_EXAMPLES = 5000  # Of one label, counter-examples included.
LONGEST_CALL = 60.0  # Seconds.
SHORTEST_CALL = 16  # Samples.
SURROUNDINGS = 1000  # Calls' lengths of unmarked sound that a label learns from, shared among its examples.
NEAREST = 5  # Calls' lengths on each side that an example always keeps, to show its background.


@dataclass(frozen=True, eq=False)
class Example:
    """A call that a finder learnt from, or a counter-example.

    Attributes
    ----------
    name : str
        What a hit's ``example`` repeats.
    label : object
        As it was given.
    scene : Sound
        The stretch of recording, or the clip, that holds the call.
    start, end : float
        Seconds from the start of the scene.
    low, high : float or None
        The frequency limits in Hz, if it was marked with any.
    positive : bool
        False for a counter-example.
    """

    name: str
    label: Any
    scene: Sound
    start: float
    end: float
    low: float | None = None
    high: float | None = None
    positive: bool = True

    def __post_init__(self) -> None:
        with blaming(self.name):
            if not 0 <= self.start < self.end <= self.scene.duration + 1 / self.scene.rate:
                raise InputError("the example lies outside its recording")
            if self.duration > LONGEST_CALL:
                raise InputError(
                    f"{self.duration:.4g} s is over the limit of {LONGEST_CALL:g} for an example: mark one call"
                )
            if len(samples := self.sound.samples) < SHORTEST_CALL:
                raise InputError(f"the example is {len(samples)} samples long, and needs {SHORTEST_CALL}")
            if self.positive and samples.min() == samples.max():
                raise InputError("the example is silent")
            if self.positive and not 0 <= (self.low or 0) < self.scene.rate / 2:
                raise InputError(f"the band starts above {self.scene.rate / 2:g} Hz, the most that its audio holds")

    @property
    def duration(self) -> float:
        """Seconds from start to end."""
        return self.end - self.start

    @property
    def sound(self) -> Sound:
        """The call alone."""
        rate = self.scene.rate
        first = min(round(self.start * rate), len(self.scene.samples) - 1)
        return Sound(self.scene.samples[first : max(round(self.end * rate), first + 1)], rate, name=self.name)


def read_examples(items: Iterable[ItemLike], labels: Iterable[Any] | None, n_jobs: int | None) -> list[Example]:
    """Events with their surroundings, and clips as they are, in the order given."""
    marks = [(item, label) for item, label in _labelled(items, labels) if getattr(item, "verdict", None) != "UNK"]
    counts: dict[Any, int] = defaultdict(int)
    for _, label in marks:
        counts[label] += 1
    for label, count in counts.items():
        within_limit(f"the label {label!r}", count, MOST_EXAMPLES, "examples", "keep the most varied")
    files: dict[tuple[str, int | None], dict[int, Event]] = defaultdict(dict)
    clips = {}
    for index, (item, label) in enumerate(marks):
        if isinstance(item, Event):
            files[str(item.path), item.channel][index] = replace(item, label=label)
        else:
            clips[index] = item
    examples = {}
    for events in files.values():
        examples.update(zip(events, _in_their_scenes(list(events.values()), counts)))
    for index, clip in zip(clips, as_items(clips.values(), n_jobs=n_jobs)):
        if not isinstance(clip, Sound):
            raise InputError(f"example {index + 1} is a {type(clip).__name__}, and a finder searches for sounds")
        examples[index] = _from_clip(clip, clip.name or f"example {index + 1}", marks[index][1])
    return _distinct([examples[index] for index in range(len(marks))])


def reach(length: float, count: int) -> float:
    """Seconds on each side of one of ``count`` examples. Long calls get fewer lengths, to bound the model."""
    return max(NEAREST * length, min(SURROUNDINGS * length, 600) / max(2 * count, 10))


def merged(spans: Iterable[tuple[float, float]]) -> list[tuple[float, float]]:
    """The union of some spans, in order."""
    union: list[tuple[float, float]] = []
    for start, end in sorted(spans):
        if union and start <= union[-1][1]:
            union[-1] = union[-1][0], max(end, union[-1][1])
        else:
            union.append((start, end))
    return union


def _labelled(items: Iterable[ItemLike], labels: Iterable[Any] | None) -> list[tuple[Any, Any]]:
    if isinstance(items, str) or not isinstance(items, Iterable):
        raise InputError(f"expected a list of examples, not a single {type(items).__name__}: put it in a list")
    items = list(items)
    if labels is None:
        if not all(isinstance(item, Event) for item in items):
            raise InputError("clips need labels: call fit(clips, labels), or pass events")
        return [(item, item.label) for item in items if isinstance(item, Event)]
    if isinstance(labels, str) or not isinstance(labels, Iterable):
        raise InputError(f"labels must be a list with one label an example, not {labels!r}")
    names = [label.item() if isinstance(label, np.generic) else label for label in labels]
    if len(names) != len(items):
        raise InputError(f"there are {len(items)} examples but {len(names)} labels")
    return list(zip(items, names))


def _in_their_scenes(events: Sequence[Event], counts: dict[Any, int]) -> list[Example]:
    """The events of one file and channel. Those that lie close together share a scene."""
    path, channel = events[0].path, events[0].channel
    with blaming(events[0].origin or "examples"):
        info = audio.audio_info(path)
    for event in events:
        with blaming(event.origin or event.name):
            if event.duration * info.rate < 1:
                raise InputError("the mark is a point, with no duration: give it an end")
    sides = [reach(min(event.duration, LONGEST_CALL), counts[event.label]) for event in events]
    spans = merged(
        (max(round((event.start - side) * info.rate), 0) / info.rate, min(event.end, event.start + 2 * LONGEST_CALL) + side)
        for event, side in zip(events, sides)
    )
    if info.seekable:
        pieces = [audio.read(path, *span, channel)[0] if span[0] < info.duration else np.empty(0) for span in spans]
    else:
        pieces = audio.read_spans(path, spans, channel)[0]
    scenes = [Sound(piece, info.rate) if len(piece) else None for piece in pieces]
    examples = []
    for event, index in zip(events, np.searchsorted([end for _, end in spans], [event.start for event in events])):
        scene, offset = scenes[index], spans[index][0]
        if scene is None or event.start - offset >= scene.duration:
            raise audio.no_sound(f"{event.origin}: {path}" if event.origin else path, event.start)
        span = event.start - offset, min(event.end - offset, scene.duration)
        with blaming(event.origin or "examples"):
            examples.append(Example(event.name, event.label, scene, *span, event.low, event.high, event.verdict != "NEG"))
    return examples


def _from_clip(clip: Sound, name: str, label: Any) -> Example:
    """The clip, less any quiet ends, which then show its background."""
    block = max(len(clip.samples) // 200, min(len(clip.samples), 32))
    blocks = clip.samples[: len(clip.samples) // block * block].reshape(-1, block).astype(np.float64)
    power = np.convolve(np.pad(blocks.var(axis=1), 1, "edge"), np.ones(3), "valid")
    noise = np.quantile(power, 0.1)
    loud = loud_span(power[:, None], min(35, 10 * np.log10((power.max() + 1e-300) / (3 * noise + 1e-300)))) if power.max() > 10 * noise else slice(0, len(power))
    end = clip.duration if loud.stop == len(power) else loud.stop * block / clip.rate
    source = clip.source or Event("", 0, 0)
    return Example(name, label, clip, float(loud.start * block / clip.rate), float(end), source.low, source.high, source.verdict != "NEG")


def _distinct(examples: Sequence[Example]) -> list[Example]:
    """Drop repeats, as when a review accepts an example's own hit, and number any names that still clash."""
    kept: list[Example] = []
    alike: dict[object, list[Example]] = defaultdict(list)
    names: dict[str, int] = defaultdict(int)
    for example in examples:
        others = alike[id(example.scene), example.label, example.positive]
        if any(
            2 * (min(example.end, other.end) - max(example.start, other.start)) > max(example.duration, other.duration)
            for other in others
        ):
            continue
        others.append(example)
        names[example.name] += 1
        kept.append(replace(example, name=f"{example.name} ({names[example.name]})") if names[example.name] > 1 else example)
    return kept
