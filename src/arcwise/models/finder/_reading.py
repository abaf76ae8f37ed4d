"""From the rows that a finder is given to marks."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from typing import Any, NamedTuple

import numpy as np

from arcwise.detection.events import overruled
from arcwise.errors import InputError, attempt, notify
from arcwise.io.dataset import Dataset, Entry
from arcwise.io.examples import training_set
from arcwise.io.listing import Inputs
from arcwise.io.recordings import Recording
from arcwise.models.finder._examples import Example
from arcwise.models.finder._marks import (
    Mark,
    check_counts,
    clip_mark,
    marks_in,
    read_events,
    saved_mark,
    usable,
)
from arcwise.models.finder._unmarked import Units, as_reference, recurring
from arcwise.signals.event import VERDICTS, Event
from arcwise.signals.sound import Sound


class _Reference(NamedTuple):
    """An unmarked recording, and the list that takes what is cut from it."""

    recording: Recording
    units: Units
    marks: list[Mark | InputError]


def read_marks(examples: Inputs, labels: Iterable[Any] | None) -> tuple[list[Mark], list[Event]]:
    """Marks from events, clips, unmarked recordings and saved examples, in order; and each event given."""
    entries, given, strict = _training_rows(examples, labels)
    check_counts(Counter(entry.label for entry in entries))
    calls = Counter(entry.label for entry in entries if entry.verdict != "NEG")
    events = iter(read_events([entry.item for entry in entries if isinstance(entry.item, Event)], calls))
    names = [entry.name or f"example {number}" for number, entry in enumerate(entries, 1)]
    sounds = {
        at: attempt(_clip_or_reference, entry, names[at])
        for at, entry in enumerate(entries)
        if not isinstance(entry.item, Event | Example)
    }
    for at in _among_clips(entries, sounds):
        sounds[at] = attempt(_clip, entries[at], names[at])
    results: list[list[Mark | InputError]] = []
    references: dict[Any, list[_Reference]] = defaultdict(list)
    for at, entry in enumerate(entries):
        if isinstance(entry.item, Event):
            results.append([next(events)])
        elif isinstance(entry.item, Example):
            results.append([saved_mark(replace(entry.item, label=entry.label))])
        elif isinstance(found := sounds[at], _Reference):
            references[entry.label].append(found)
            results.append(found.marks)
        else:
            results.append([found])
    for label, own in references.items():
        for reference, calls_in in zip(own, recurring([each.units for each in own])):
            reference.marks.extend(_cut_from(reference, calls_in, label))
    return usable([mark for marks in results for mark in marks], strict), given


def _cut_from(reference: _Reference, calls: Sequence[Event], label: Any) -> list[Mark | InputError]:
    path = reference.recording.path
    if not reference.units.events:
        return [InputError(f"{path}: no sound stands out in it: mark the calls, or cut them out")]
    if not calls:
        notify(path, "no sound in it recurs as those of the other recordings do, so none was taken")
        return []
    events = [replace(call, label=label, low=None, high=None) for call in calls]
    return marks_in(reference.recording, events, {label: len(events)}, automatic=True)


def _clip_or_reference(entry: Entry, name: str) -> Mark | _Reference:
    verdicts = entry.verdict, entry.span and entry.span.verdict
    if isinstance(entry.item, Sound | str | PathLike) and "NEG" not in verdicts:
        ((_, recording),) = Dataset([entry]).recordings(strict=True)
        if units := as_reference(recording := replace(recording, path=recording.path or name)):
            return _Reference(recording, units, [])
    return _clip(entry, name)


def _among_clips(entries: Sequence[Entry], sounds: Mapping[int, Mark | _Reference | InputError]) -> list[int]:
    """The positions of seeming recordings about as long as their label's clips, and no more common."""
    clips, doubted = defaultdict(list), defaultdict(list)
    for at, each in sounds.items():
        if isinstance(each, Mark) and each.scene:
            clips[entries[at].label].append(each.scene.duration)
        elif isinstance(each, _Reference):
            doubted[entries[at].label].append((at, each.recording.duration))
    return [
        at
        for label, own in doubted.items()
        for at, seconds in own
        if len(own) <= len(clips[label]) and seconds < 2 * max(clips[label])
    ]


def _clip(entry: Entry, name: str) -> Mark:
    (loaded,) = Dataset([entry]).loaded(strict=True).entries
    if not isinstance(loaded.item, Sound):
        raise InputError(f"{name} is a {type(loaded.item).__name__}, and a finder searches for sounds")
    return clip_mark(loaded, name)


def _training_rows(examples: Inputs, labels: Iterable[Any] | None) -> tuple[list[Entry], list[Event], bool]:
    """The entries to learn from, every event that was given, and whether each entry must be usable."""
    if isinstance(labels, str) or not isinstance(labels, Iterable | None):
        raise InputError(f"labels must be a list with one label an example, not {labels!r}")
    if isinstance(examples, list | tuple):
        examples = [as_entry(each) if isinstance(each, Example) else each for each in examples]
    data, strict = training_set(examples, labels, judged=True)
    entries = data.entries if labels is None else _with_labels(data, labels)
    events = {at: event for at, entry in enumerate(entries) if (event := _event_of(entry))}
    dropped = {list(events)[position] for position in overruled(list(events.values()))}
    kept = [entry for at, entry in enumerate(entries) if at not in dropped and entry.verdict != "UNK"]
    return kept, [event for at, event in events.items() if at not in dropped], strict


def as_entry(example: Example) -> Entry:
    return Entry(example.name, example, example.label, verdict=None if example.positive else "NEG")


def _with_labels(data: Dataset, labels: Iterable[Any]) -> list[Entry]:
    names = [label.item() if isinstance(label, np.generic) else label for label in labels]
    if len(names) != len(data):
        raise InputError(f"there are {len(data)} examples but {len(names)} labels")
    return [
        replace(entry.labelled(name), verdict=name if name in VERDICTS else entry.verdict)
        for entry, name in zip(data.entries, names)
    ]


def _event_of(entry: Entry) -> Event | None:
    return entry.item if isinstance(entry.item, Event) else getattr(entry.item, "event", None)
