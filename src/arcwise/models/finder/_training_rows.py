"""Which of the rows given to a finder it learns from."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from arcwise.detection.events import overruled
from arcwise.errors import InputError
from arcwise.io.dataset import Dataset, Entry
from arcwise.io.examples import training_set
from arcwise.io.listing import Inputs
from arcwise.models.finder._examples import Example
from arcwise.signals.event import VERDICTS, Event


def training_rows(examples: Inputs, labels: Iterable[Any] | None) -> tuple[list[Entry], list[Event], bool]:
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
