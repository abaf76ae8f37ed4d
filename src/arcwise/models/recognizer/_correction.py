"""What a recogniser's marks teach of where units start and end, kept when their recordings have gone."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from arcwise.errors import collecting_problems
from arcwise.io.items import try_items
from arcwise.models.segmenter import Correction
from arcwise.signals.event import Event
from arcwise.signals.item import Item, digest
from arcwise.signals.sound import Sound

Mark = tuple[Event, Sound]  # With the example that was cut there.


class Taught(NamedTuple):
    """What an earlier fit learnt, and from which marks."""

    correction: Correction
    marks: list[Mark]


def marks_among(examples: Sequence[Item], labels: Sequence[Any]) -> Iterator[Mark]:
    """The examples that were cut from longer recordings, with their labels."""
    for example, label in zip(examples, labels):
        if isinstance(example, Sound) and example.source and example.name != str(example.source.path):
            yield replace(example.source, label=label), example


def learn_correction(marks: Sequence[Mark], inherited: Sequence[Taught]) -> Correction:
    """From the recordings that are still there. Each of the others counts through the fit that heard it."""
    lost = [_lost(each.marks) for each in inherited]
    gone = set().union(*lost)
    heard = [event for event, _ in marks if event.label != "NEG" and _file(event) not in gone]
    if not gone:
        return Correction.learn(heard)
    corrections = [each.correction for each in inherited]
    counts = [sum(_file(event) in own for event, _ in each.marks) for each, own in zip(inherited, lost)]
    return Correction.mean([*corrections, Correction.learn(heard)], [*counts, len(heard)])


def _lost(marks: Sequence[Mark]) -> set[tuple[str, int | None]]:
    """The recordings that cannot be read, or that now hold another sound where they were marked."""
    samples = {_file(event): (event, example) for event, example in marks}
    with collecting_problems(quiet=True):
        sounds = try_items([event for event, _ in samples.values()])
    return {
        file
        for (file, (_, example)), sound in zip(samples.items(), sounds)
        if not isinstance(sound, Sound) or digest(sound) != digest(example)
    }


def _file(event: Event) -> tuple[str, int | None]:
    return str(event.path), event.channel
