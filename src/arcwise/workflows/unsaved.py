"""Sounds that came from no file get names of their own, by which their units find them again."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from arcwise.files import FilePath
from arcwise.io.dataset import Dataset
from arcwise.signals.event import Event
from arcwise.signals.sound import Sound


def with_names(listed: Dataset) -> tuple[Dataset, dict[FilePath, Sound]]:
    """The same inputs, and those that came from no file by their names."""
    entries, unsaved = [], dict[FilePath, Sound]()
    for number, entry in enumerate(listed.entries, 1):
        if isinstance(sound := entry.item, Sound) and sound.source is None:
            name = str(entry.path or sound.name or "")
            name = name if name and name not in unsaved else f"{name or 'sound'} {number}"
            unsaved[name] = Sound(sound.channels.T, sound.rate, name=name)
            entry = replace(entry, item=unsaved[name], path=None)
        entries.append(entry)
    return Dataset(entries), unsaved


def cut_unsaved(units: Sequence[Event], unsaved: Mapping[FilePath, Sound]) -> list[Event | Sound]:
    """With those that lie in no file cut from their sounds."""
    return [_cut(unsaved[unit.path], unit) if unit.path in unsaved else unit for unit in units]


def _cut(sound: Sound, unit: Event) -> Sound:
    return sound.cut(round(unit.start * sound.rate), round(unit.end * sound.rate))
