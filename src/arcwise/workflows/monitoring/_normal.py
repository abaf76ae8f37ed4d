"""The sound that a monitor learns as normal, with the alarms that are dismissed, each for its own sensor."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from arcwise.errors import InputError, attempt, warn
from arcwise.files import is_file, split_path, suffix
from arcwise.io.dataset import Dataset, Entry
from arcwise.io.listing import Inputs, has_verdict_column, list_events, list_recordings
from arcwise.io.recordings import NUMBER_SUFFIXES, Recording
from arcwise.io.runs import run_from
from arcwise.models.monitor import DEAD, Monitor
from arcwise.signals.event import Event
from arcwise.workflows.monitoring._logbook import Logbook, is_log

_SHORTEST = 1.0  # Seconds of an alarm in one file that are worth learning.


def learn(monitor: Monitor, entries: list[Entry], channel: int | None) -> None:
    """Fit to, or add, all of some normal sound that can be read."""
    listed = list(Dataset(entries).recordings(channel))
    if hasattr(monitor, "sensors_"):
        columns = Counter(entry.path for entry, _ in listed)
        sensors = [sensor_of(monitor, entry, columns[entry.path]) for entry, _ in listed]
    else:
        spellings: dict[str, str] = {}
        sensors = [spellings.setdefault(_key(entry.sensor), entry.sensor or "") for entry, _ in listed]
    items = [entry.item if each.held is not None else each.event for entry, each in listed]
    monitor.partial_fit(items, sensors=sensors)


def dismissed(add: Inputs, has_sensors: bool, options: dict[str, Any]) -> list[Entry]:
    """Recordings, and the rows of tables that are not real faults."""
    entries = []
    for source in add if isinstance(add, list | tuple) else [add]:
        if isinstance(source, str | PathLike) and Path(source).is_dir() and is_log(source):
            raise InputError(
                f"{source}: holds every alarm of a log: dismiss those that you choose, by number"
            )
        own = list_recordings(source, apart=True, **options).entries
        if has_sensors and any(isinstance(entry.item, Event) for entry in own):
            own = _of_their_sensors(source, own, options)
        is_judged = any(entry.verdict for entry in own) or has_verdict_column(source, options.get("encoding"))
        if is_judged and not (own := [entry for entry in own if entry.verdict == "NEG"]):
            warn(f"{source}: no row's verdict is NEG, so none was added")
        entries += [each for entry in own for each in _across_files(entry)]
    return entries


def logged_sounds(book: Logbook, numbers: Sequence[int]) -> list[Entry]:
    """Of these alarms. A dead sensor or a lost stream has none that could be normal."""
    alarms, entries = {alarm.number: alarm for alarm in book.alarms()}, []
    for number in dict.fromkeys(numbers):
        if number not in alarms:
            raise InputError(f"{book.folder}: has no alarm {number}")
        if (event := alarms[number].event).duration and event.label != DEAD:
            if not is_file(event.path):
                raise InputError(f"{book.folder}: no longer has the sound of alarm {number}")
            entries.append(replace(Entry.of(event), sensor=alarms[number].sensor))
    return entries


def _across_files(entry: Entry) -> list[Entry]:
    """An alarm that outlasts its file goes on in those that follow it."""
    if not isinstance(event := entry.item, Event):
        return [entry]
    if split_path(event.path)[1] == "-":
        raise InputError(f"{entry.name}: was live sound, which only a log keeps: watch with --log")
    first = attempt(Recording.of, event.path)
    if isinstance(first, InputError) or event.end <= first.duration + 0.01:
        return [entry]
    pieces, start, end = [], event.start, event.end
    for each in run_from(event.path):
        if min(end, each.duration) - start > _SHORTEST:
            pieces.append(replace(event, path=each.path, start=start, end=min(end, each.duration)))
        start, end = 0, end - each.duration
    return [replace(entry, item=piece) for piece in pieces] or [entry]


def _of_their_sensors(table: Inputs, alarms: list[Entry], options: dict[str, Any]) -> list[Entry]:
    """Cut each alarm from its own column of its table of samples."""
    names = [event.label for event in list_events(table, **options | {"columns": {"label": "sensor"}})]
    cut = []
    for alarm, name in zip(alarms, names):
        event, found = alarm.item, replace(alarm, sensor=name)
        if suffix(event.path) in NUMBER_SUFFIXES:
            columns = list_recordings(event.path, apart=True, **options).entries
            if (sound := next((e.item for e in columns if _key(e.sensor) == _key(name)), None)) is None:
                item = InputError(f"{event.path}: has no sensor {name!r} that can be read")
            else:
                item = sound.cut(round(event.start * sound.rate), round(event.end * sound.rate))
            found = replace(found, item=item)
        cut.append(found)
    return cut


def sensor_of(monitor: Monitor, entry: Entry, n_columns: int) -> str:
    """Columns pair with sensors by name. Where there is only one of each, their names do not matter."""
    sensors = {_key(name): name for name in monitor.sensors_}
    if _key(entry.sensor) in sensors:
        return sensors[_key(entry.sensor)]
    if isinstance(entry.item, InputError):
        raise entry.item
    if len(sensors) > 1 or (entry.sensor and n_columns > 1):
        known = ", ".join(name or "one unnamed" for name in sensors.values())
        raise InputError(f"{entry.name}: matches none of the normal sound's channels ({known})")
    return monitor.sensors_[0]


def _key(sensor: str | None) -> str:
    return (sensor or "").strip().casefold()
