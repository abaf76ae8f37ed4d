"""From the rows that a finder is given to marks."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from os import PathLike
from typing import Any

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
from arcwise.models.finder._unmarked import Units, as_references, recurring
from arcwise.signals.event import VERDICTS, Event
from arcwise.signals.sound import Sound


def read_marks(examples: Inputs, labels: Iterable[Any] | None) -> tuple[list[Mark], list[Event]]:
    """Marks from events, clips, unmarked recordings and saved examples, in order; and each event given."""
    entries, given, strict = _training_rows(examples, labels)
    check_counts(Counter(entry.label for entry in entries))
    calls = Counter(entry.label for entry in entries if entry.verdict != "NEG")
    events = iter(read_events([entry.item for entry in entries if isinstance(entry.item, Event)], calls))
    names = [entry.name or f"example {number}" for number, entry in enumerate(entries, 1)]
    cut = _automatic_marks(entries, names)
    results: list[Mark | InputError] = []
    for at, entry in enumerate(entries):
        if isinstance(entry.item, Event):
            results.append(next(events))
        elif isinstance(entry.item, Example):
            results.append(saved_mark(replace(entry.item, label=entry.label)))
        else:
            results += cut[at] if at in cut else [attempt(_clip, entry, names[at])]
    return usable(results, strict), given


def _automatic_marks(entries: Sequence[Entry], names: Sequence[str]) -> dict[int, list[Mark | InputError]]:
    """For each entry that is an unmarked recording, by its position. One that cannot be read is left out."""
    sounds: dict[Any, dict[int, Recording]] = defaultdict(dict)
    for at, entry in enumerate(entries):
        verdicts = entry.verdict, entry.span and entry.span.verdict
        if isinstance(entry.item, Sound | str | PathLike) and "NEG" not in verdicts:
            with suppress(InputError):
                ((_, recording),) = Dataset([entry]).recordings(strict=True)
                sounds[entry.label][at] = replace(recording, path=recording.path or names[at])
    marks = {}
    for label, own in sounds.items():
        references = {at: units for at, units in zip(own, as_references(list(own.values()))) if units}
        for (at, units), calls in zip(references.items(), recurring(list(references.values()))):
            marks[at] = _cut_from(own[at], units, calls, label)
    return marks


def _cut_from(
    recording: Recording, units: Units, calls: Sequence[Event], label: Any
) -> list[Mark | InputError]:
    if not units.events:
        return [InputError(f"{recording.path}: no sound stands out in it: mark the calls, or cut them out")]
    if not calls:
        notify(recording.path, "no sound in it recurs as those of the other recordings do, so none was taken")
        return []
    events = [replace(call, label=label, low=None, high=None) for call in calls]
    return marks_in(recording, events, {label: len(events)}, automatic=True)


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
