"""The marked calls that a finder keeps, each with the sound around it."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from arcwise.compute.checks import number, within_limit
from arcwise.errors import InputError, blaming
from arcwise.signals import audio
from arcwise.signals.event import Event
from arcwise.signals.items import ItemLike, as_items
from arcwise.signals.sound import Sound

MOST_EXAMPLES = 5000  # Of one label, counter-examples included.
LONGEST_CALL = 60.0  # Seconds.
SHORTEST_CALL = 16  # Samples.
SURROUNDINGS = 1000  # Calls' lengths of sound that a label learns from, shared among its examples,
LONGEST_SURROUNDINGS = 600.0  # or this many seconds.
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
            _check_duration(self.duration)
            for limit in (self.low, self.high):
                number("a frequency limit", limit or 0, minimum=0)
            if not self.positive:
                return
            if len(samples := self.sound.samples) < SHORTEST_CALL:
                raise InputError(f"the example is {len(samples)} samples long, and needs {SHORTEST_CALL}")
            if samples.min() == samples.max():
                raise InputError("the example is silent")
            if (self.low or 0) >= (ceiling := self.scene.rate / 2):
                raise InputError(f"the band starts above {ceiling:g} Hz, the most that its audio holds")

    @property
    def duration(self) -> float:
        """Seconds from start to end."""
        return self.end - self.start

    @property
    def sound(self) -> Sound:
        """The call alone."""
        samples, rate = self.scene.samples, self.scene.rate
        first = min(round(self.start * rate), len(samples) - 1)
        return Sound(samples[first : max(round(self.end * rate), first + 1)], rate, name=self.name)

    def coincides(self, other: "Example") -> bool:
        """Whether the two mark the same sound."""
        shared = min(self.end, other.end) - max(self.start, other.start)
        return self.scene is other.scene and 2 * shared > max(self.duration, other.duration)


def read_examples(
    items: Iterable[ItemLike | Example], labels: Iterable[Any] | None, n_jobs: int | None
) -> list[Example]:
    """Events with their surroundings, and clips as they are, in the order given."""
    marks = [pair for pair in _labelled(items, labels) if getattr(pair[0], "verdict", None) != "UNK"]
    calls = Counter(label for item, label in marks if getattr(item, "verdict", None) != "NEG")
    check_counts(Counter(label for _, label in marks))
    files: dict[tuple[str, int | None], dict[int, Event]] = defaultdict(dict)
    clips = {}
    examples: dict[int, Example] = {}
    for index, (item, label) in enumerate(marks):
        if isinstance(item, Event):
            files[str(item.path), item.channel][index] = replace(item, label=label)
        elif isinstance(item, Example):
            examples[index] = replace(item, label=label)
        else:
            clips[index] = item
    for events in files.values():
        examples.update(zip(events, _in_their_scenes(list(events.values()), calls)))
    for index, clip in zip(clips, as_items(clips.values(), n_jobs=n_jobs)):
        if not isinstance(clip, Sound):
            raise InputError(
                f"example {index + 1} is a {type(clip).__name__}, and a finder searches for sounds"
            )
        examples[index] = _from_clip(clip, clip.name or f"example {index + 1}", marks[index][1])
    return _distinct([examples[index] for index in range(len(marks))])


def by_label(examples: Iterable[Example]) -> dict[Any, list[Example]]:
    """Group examples, in the order in which their labels first come."""
    groups = defaultdict(list)
    for example in examples:
        groups[example.label].append(example)
    check_counts({label: len(own) for label, own in groups.items()})
    return groups


def surroundings(length: float, count: int) -> float:
    """Seconds to learn from on each side of one of ``count`` calls."""
    return max(NEAREST * length, min(SURROUNDINGS * length, LONGEST_SURROUNDINGS) / max(2 * count, 10))


def merged(spans: Iterable[tuple[float, float]]) -> list[tuple[float, float]]:
    """The union of some spans, in order."""
    union: list[tuple[float, float]] = []
    for start, end in sorted(spans):
        if union and start <= union[-1][1]:
            union[-1] = union[-1][0], max(end, union[-1][1])
        else:
            union.append((start, end))
    return union


def check_counts(counts: Mapping[Any, int]) -> None:
    for label, count in counts.items():
        within_limit(f"the label {label!r}", count, MOST_EXAMPLES, "examples", "keep the most varied")


def _check_duration(seconds: float) -> None:
    if seconds > LONGEST_CALL:
        raise InputError(
            f"{seconds:.4g} s is over the limit of {LONGEST_CALL:g} for an example: mark one call"
        )


def _row(event: Event) -> AbstractContextManager[None]:
    return blaming(event.origin) if event.origin else nullcontext()


def _labelled(items: Iterable[ItemLike | Example], labels: Iterable[Any] | None) -> list[tuple[Any, Any]]:
    if isinstance(items, str) or not isinstance(items, Iterable):
        raise InputError(
            f"expected a list of examples, not a single {type(items).__name__}: put it in a list"
        )
    given: list[Any] = list(items)
    if labels is None:
        if not all(isinstance(item, Event | Example) for item in given):
            raise InputError("clips need labels: call fit(clips, labels), or pass events")
        labels = [item.label for item in given]
    if isinstance(labels, str) or not isinstance(labels, Iterable):
        raise InputError(f"labels must be a list with one label an example, not {labels!r}")
    names = [label.item() if isinstance(label, np.generic) else label for label in labels]
    if len(names) != len(given):
        raise InputError(f"there are {len(given)} examples but {len(names)} labels")
    return list(zip(given, names))


def _in_their_scenes(events: Sequence[Event], calls: Mapping[Any, int]) -> list[Example]:
    """The events of one file and channel. Those that lie close together share a scene."""
    path, channel = events[0].path, events[0].channel
    with _row(events[0]):
        info = audio.audio_info(path)
    wanted = []
    for event in events:
        with _row(event), blaming(event.name):
            if event.duration * info.rate < 1:
                raise InputError("the mark is a point, with no duration: give it an end")
            _check_duration(event.duration)
        side = surroundings(event.duration, MOST_EXAMPLES if event.verdict == "NEG" else calls[event.label])
        wanted.append((max(round((event.start - side) * info.rate), 0) / info.rate, event.end + side))
    spans = merged(wanted)
    with _row(events[0]):
        if info.seekable:
            pieces = [
                audio.read(path, *span, channel)[0] if span[0] < info.duration else np.empty(0)
                for span in spans
            ]
        else:
            pieces = audio.read_spans(path, spans, channel)[0]
    scenes = [Sound(piece, info.rate) if len(piece) else None for piece in pieces]
    examples = []
    for event, index in zip(events, np.searchsorted([end for _, end in spans], [e.start for e in events])):
        scene, offset = scenes[index], spans[index][0]
        with _row(event):
            if scene is None or event.start - offset >= scene.duration:
                raise audio.no_sound(path, event.start)
            span = event.start - offset, min(event.end - offset, scene.duration)
            band = event.low, event.high
            examples.append(Example(event.name, event.label, scene, *span, *band, event.verdict != "NEG"))
    return examples


def _from_clip(clip: Sound, name: str, label: Any) -> Example:
    """The clip, less any quiet ends, which then show its background."""
    block = max(len(clip.samples) // 200, min(len(clip.samples), 64))
    blocks = clip.samples[: len(clip.samples) // block * block].reshape(-1, block).astype(np.float64)
    # Differences bring out a high call from under a rumble.
    loud = np.r_[_loud(blocks), _loud(np.diff(blocks, prepend=blocks[:, :1]))].tolist() or [
        0,
        len(blocks) - 1,
    ]
    start, end = (
        min(loud) * block,
        len(clip.samples) if max(loud) == len(blocks) - 1 else (max(loud) + 1) * block,
    )
    source = clip.source or Event("", 0, 0)
    return Example(
        name,
        label,
        clip,
        start / clip.rate,
        end / clip.rate,
        source.low,
        source.high,
        source.verdict != "NEG",
    )


def _loud(blocks: np.ndarray) -> np.ndarray:
    """The blocks that stand out, if any do."""
    power = np.convolve(np.pad(blocks.var(axis=1), 1, "edge"), np.ones(3), "valid")
    noise, peak = np.quantile(power, 0.1), power.max()
    loud = np.flatnonzero((power >= max(2 * noise, 1e-3 * peak)) & (peak > 4 * noise))
    # Where little is quiet, the clip was cut closely, and what seemed noise is the call's own fading.
    return np.flatnonzero(power >= 1e-3 * peak) if len(loud) and np.ptp(loud) > 0.75 * len(power) else loud


def _distinct(examples: Sequence[Example]) -> list[Example]:
    """Drop repeats, as when a review accepts an example's own hit, and number any names that still clash."""
    kept: list[Example] = []
    alike: dict[object, list[Example]] = defaultdict(list)
    names: Counter[str] = Counter()
    for example in examples:
        others = alike[id(example.scene), example.label, example.positive]
        if not any(map(example.coincides, others)):
            others.append(example)
            names[example.name] += 1
            repeat = names[example.name]
            kept.append(replace(example, name=f"{example.name} ({repeat})") if repeat > 1 else example)
    return kept
