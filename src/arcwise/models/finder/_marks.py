"""Read marks with the sound around them. That sound is used while fitting, and is not kept."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np

from arcwise.compute.checks import number, within_limit
from arcwise.detection.spans import are_one, merged
from arcwise.errors import InputError, attempt, error_context, skipping_errors
from arcwise.files import real_path
from arcwise.io.dataset import Entry
from arcwise.io.items import check_end
from arcwise.io.recordings import Recording
from arcwise.models.finder._examples import Example
from arcwise.models.finder._settings import CONTEXT, LONGEST_SURROUNDINGS, SURROUNDINGS
from arcwise.signals.event import Event
from arcwise.signals.sound import Sound
from arcwise.views.background import background, without_padding
from arcwise.views.resolution import for_calls

MOST_EXAMPLES = 5000  # Of one label, counter-examples included.
LONGEST_CALL = 60.0  # Seconds.
SHORTEST_CALL = 16  # Samples.


@dataclass(frozen=True, eq=False)
class Mark:
    """An example, and where it lies in one channel of some sound. One that was saved has no scene."""

    example: Example
    scene: Sound | None = None
    start: float = 0.0  # Seconds.
    is_clip: bool = False

    @property
    def end(self) -> float:
        return self.start + self.example.duration


def saved_mark(example: Example) -> Mark:
    """Release 0.2.0 kept no excerpt of a call past the 200th, so its sound then serves as a clip."""
    return Mark(example) if example.excerpts else Mark(example, example.sound, is_clip=True)


def make_mark(
    name: str, label: Any, scene: Sound, start: float, end: float, *, is_clip: bool = False, **more: Any
) -> Mark:
    """``more`` are further fields of the `Example`."""
    with error_context(name):
        if not 0 <= start < end <= scene.duration + 1 / scene.rate:
            raise InputError("the example lies outside its recording")
        check_duration(end - start)
        low, _ = (number("a frequency limit", more.get(name) or 0, minimum=0) for name in ("low", "high"))
        first = min(round(start * scene.rate), len(scene.samples) - 1)
        samples = scene.samples[first : max(round(end * scene.rate), first + 1)].copy()
        if is_call := more.get("positive", True):
            if len(samples) < SHORTEST_CALL:
                raise InputError(f"the example is {len(samples)} samples long, and needs {SHORTEST_CALL}")
            if samples.min() == samples.max():
                raise InputError("the example is silent")
            if low >= scene.rate / 2:
                raise InputError(
                    f"the band starts above {scene.rate / 2:g} Hz, the most that its audio holds"
                )
    sound = Sound(samples, scene.rate, name=name) if is_call else None
    return Mark(Example(name, label, sound, end - start, scene.rate, **more), scene, start, is_clip)


def read_events(events: Sequence[Event], calls: Mapping[Any, int], **more: Any) -> list[Mark | InputError]:
    """Each file is read once. A label's marks that lie close share a scene. ``calls`` counts each label's."""
    files = defaultdict(list)
    for at, event in enumerate(events):
        files[str(event.path), event.channel].append(at)
    marks: dict[int, Mark | InputError] = {}
    for own in files.values():
        found = attempt(
            lambda own=own: marks_in(_opened(events[own[0]]), [events[at] for at in own], calls, **more)
        )
        marks.update(zip(own, [found] * len(own) if isinstance(found, InputError) else found))
    return [marks[at] for at in range(len(events))]


def marks_in(
    recording: Recording, events: Sequence[Event], calls: Mapping[Any, int], **more: Any
) -> list[Mark | InputError]:
    rate, wanted = recording.rate, []
    for event in events:
        side = surroundings(
            min(event.duration, LONGEST_CALL), MOST_EXAMPLES if event.verdict == "NEG" else calls[event.label]
        )
        start, end = (
            event.start - recording.offset,
            min(event.end, event.start + LONGEST_CALL) - recording.offset,
        )
        wanted.append((max(round((start - side) * rate), 0), round((end + side) * rate)))
    spans = merged(wanted)
    with error_context(events[0].origin):
        pieces: list[Any] = [
            Sound(piece, rate).channels if len(piece) else [] for piece in recording.spans(spans)
        ]
    # Each label has scenes of its own, so that what it learns owes nothing to where the others are marked.
    by_label = {
        label: merged(span for e, span in zip(events, wanted) if e.label == label)
        for label in {e.label for e in events}
    }

    @cache
    def scene_at(first: int, last: int) -> list[Sound]:
        origin = spans[at := bisect_right(spans, (first, np.inf)) - 1][0]
        return [
            Sound(one[first - origin : last - origin], rate)
            for one in pieces[at]
            if first < min(last, origin + len(one))
        ]

    def mark(event: Event, first: int) -> Mark:
        own = by_label[event.label]
        first, last = own[bisect_right(own, (first, np.inf)) - 1]
        channels, offset = scene_at(first, last), recording.offset + first / rate
        with error_context(event.origin):
            if event.duration * rate < 1:
                raise InputError(f"{event.name}: the mark is a point, with no duration: give it an end")
            check_duration(event.duration)
            if not channels or event.start - offset >= channels[0].duration:
                raise InputError(f"{event.path}: the recording ends before {event.start:g} s")
            check_end(event, offset + channels[0].duration)
            span = max(event.start - offset, 0), min(event.end - offset, channels[0].duration)
            fields: dict[str, Any] = {
                "low": event.low,
                "high": event.high,
                "positive": event.verdict != "NEG",
                "event": event,
            }
            scene = clearest(channels, *span, event.low, event.high)
            return make_mark(event.name, event.label, scene, span[0], span[1], **fields, **more)

    return [attempt(mark, event, first) for event, (first, _) in zip(events, wanted)]


def clip_mark(entry: Entry, name: str) -> Mark:
    """A clip, less any quiet ends, which then show its background."""
    whole, source = without_padding(entry.item), entry.span or Event("", 0, 0)
    channels = [Sound(one, whole.rate) for one in whole.channels]
    clip = clearest(channels, 0, whole.duration, source.low, source.high)
    block = max(len(clip.samples) // 200, min(len(clip.samples), 64))
    blocks = clip.samples[: len(clip.samples) // block * block].reshape(-1, block).astype(np.float64)
    # Differences bring out a high call from under a rumble.
    loud = np.r_[_loud(blocks), _loud(np.diff(blocks, prepend=blocks[:, :1]))].tolist() or [
        0,
        len(blocks) - 1,
    ]
    first, last = (
        min(loud) * block,
        len(clip.samples) if max(loud) == len(blocks) - 1 else (max(loud) + 1) * block,
    )
    event = entry.span and replace(source, label=entry.label, verdict=entry.verdict or source.verdict)
    fields = {
        "low": source.low,
        "high": source.high,
        "positive": "NEG" not in (source.verdict, entry.verdict),
    }
    return make_mark(
        name, entry.label, clip, first / clip.rate, last / clip.rate, is_clip=True, event=event, **fields
    )


def clearest(
    channels: Sequence[Sound], start: float, end: float, low: float | None, high: float | None
) -> Sound:
    """The channel in which a stretch stands highest over its background, inside its band."""
    if len(channels) == 1:
        return channels[0]
    rate, length = channels[0].rate, max(end - start, SHORTEST_CALL / channels[0].rate)
    top = min(high or rate, rate / 2)
    transform = for_calls(min(low or 0, 0.9 * top), top, length).at(rate)
    first = round(max(start - 3 * length, 0) * rate)

    def clarity(channel: Sound) -> float:
        power = transform.of_clip(channel.samples[first : round((end + 3 * length) * rate)]) + 1e-20
        inside = slice(
            round(start * rate - first) // transform.hop, round(end * rate - first) // transform.hop + 1
        )
        return float(np.log1p(power[inside].mean(axis=0) / background(power, 0.3)).sum())

    return max(channels, key=clarity)


def usable(results: Sequence[Mark | InputError], strict: bool) -> list[Mark]:
    """Drop repeats, as when a review accepts an example's own hit, and number any names that still clash."""
    for error in (each for each in results if strict and isinstance(each, InputError)):
        raise error
    marks = list(skipping_errors(results))
    alike: dict[object, list[tuple[float, float]]] = defaultdict(list)
    kept = set()
    # Of two that coincide, a mark outlasts a hit, and an earlier start a later one, in any order.
    for mark in sorted(marks, key=_precedence):
        place, (start, end) = _place(mark)
        others = alike[place, mark.example.label, mark.example.positive]
        if not any(are_one((start, end), other) for other in others):
            others.append((start, end))
            kept.add(id(mark))
    names: Counter[str] = Counter()
    distinct = []
    for mark in (mark for mark in marks if id(mark) in kept):
        names[name := mark.example.name] += 1
        renamed = replace(mark.example, name=f"{name} ({names[name]})")
        distinct.append(replace(mark, example=renamed) if names[name] > 1 else mark)
    return distinct


def surroundings(length: float, count: int) -> float:
    """Seconds to learn from on each side of one of ``count`` calls."""
    return max((CONTEXT + 2) * length, min(SURROUNDINGS * length, LONGEST_SURROUNDINGS) / max(2 * count, 10))


def check_counts(counts: Mapping[Any, int]) -> None:
    for label, count in counts.items():
        within_limit(f"the label {label!r}", count, MOST_EXAMPLES, "examples", "keep the most varied")


def check_duration(seconds: float) -> None:
    if seconds > LONGEST_CALL:
        raise InputError(
            f"{seconds:.4g} s is over the limit of {LONGEST_CALL:g} for an example: mark one call"
        )


def _opened(event: Event) -> Recording:
    with error_context(event.origin):
        return Recording.of(event.path, event.channel)


def _place(mark: Mark) -> tuple[object, tuple[float, float]]:
    event = mark.example.event
    if event is None or not event.path:
        return id(mark.scene or mark), (mark.start, mark.end)
    return (real_path(event.path), event.channel), (event.start, event.end)


def _precedence(mark: Mark) -> tuple[bool, bool, tuple[float, float]]:
    event = mark.example.event
    return bool(event and event.score is not None), mark.scene is None, _place(mark)[1]


def _loud(blocks: np.ndarray) -> np.ndarray:
    """The blocks that stand out, if any do."""
    power = np.convolve(np.pad(blocks.var(axis=1), 1, "edge"), np.ones(3), "valid")
    noise, peak = np.quantile(power, 0.1), power.max()
    loud = np.flatnonzero((power >= max(2 * noise, 1e-3 * peak)) & (peak > 4 * noise))
    # Where little is quiet, the clip was cut closely, and what seemed noise is the call's own fading.
    return np.arange(len(power)) if len(loud) and np.ptp(loud) > 0.4 * len(power) else loud
