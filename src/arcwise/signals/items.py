"""Turn whatever a caller passes as an item into one that is in memory."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext, suppress
from os import PathLike
from typing import TypeAlias

import numpy as np

from arcwise.compute.threads import thread_map
from arcwise.errors import InputError, blaming
from arcwise.signals import audio
from arcwise.signals.clicks import Clicks
from arcwise.signals.curve import Curve
from arcwise.signals.event import Event, FilePath
from arcwise.signals.sound import Sound
from arcwise.signals.stroke import Stroke

Item: TypeAlias = Sound | Stroke | Clicks | Curve
ItemLike: TypeAlias = Item | Event | FilePath

LONGEST_CLIP = 600.0  # Seconds.


def as_item(given: ItemLike, *, longest: float | None = LONGEST_CLIP) -> Item:
    """Read a path or an event as a `Sound`; pass other items through. ``longest=None`` lifts the limit."""
    if isinstance(given, Event):
        with _blaming_row(given):
            samples, rate = audio.read(given.path, given.start, given.end, given.channel, longest=longest)
        return Sound(samples, rate, name=given.name, source=given)
    if isinstance(given, str | PathLike):
        samples, rate = audio.read(given, longest=longest)
        return Sound(samples, rate, name=str(given), source=Event(given, 0.0, len(samples) / rate))
    if isinstance(given, Sound):
        with blaming(given.name or "a sound"):
            audio.check_clip_length(given.duration, longest)
    elif not isinstance(given, Item):
        raise InputError(
            "an item is a Sound, Stroke, Clicks, Curve, Event or the path of an audio file, not "
            f"{type(given).__name__}: wrap numbers, as in Sound(samples, rate) or Stroke(points)"
        )
    return given


def as_items(
    items: Iterable[ItemLike], *, n_jobs: int | None = None, longest: float | None = LONGEST_CLIP
) -> list[Item]:
    """`as_item` for each, in parallel. The first bad one raises."""
    loaded = []
    for result in try_items(items, n_jobs=n_jobs, longest=longest):
        if isinstance(result, InputError):
            raise result
        loaded.append(result)
    return loaded


def listed(items: Iterable[ItemLike]) -> list[ItemLike]:
    if isinstance(items, str | PathLike) or not isinstance(items, Iterable):
        raise InputError(f"expected a list of items, not a single {type(items).__name__}: put it in a list")
    return list(items)


def try_items(
    items: Iterable[ItemLike], *, n_jobs: int | None = None, longest: float | None = LONGEST_CLIP
) -> list[Item | InputError]:
    """Each item, or why it cannot be had. A file that cannot seek is decoded once for all its events."""
    results: list = listed(items)
    tasks: dict[object, list[int]] = defaultdict(list)
    for index, given in enumerate(results):
        if isinstance(given, Event):
            tasks[given.path, given.channel].append(index)
        elif isinstance(given, str | PathLike):
            tasks[index].append(index)

    def attempt(given: ItemLike) -> Item | InputError:
        try:
            return as_item(given, longest=longest)
        except InputError as error:
            return error

    def load(indices: list[int]) -> list[Item | InputError]:
        given = [results[index] for index in indices]
        cut = _cut_in_one_pass(given, longest) if len(given) > 1 else {}
        return [cut.get(position) or attempt(each) for position, each in enumerate(given)]

    read = thread_map(load, tasks.values(), n_jobs)
    loaded = {
        index: item for indices, done in zip(tasks.values(), read) for index, item in zip(indices, done)
    }
    return [loaded.get(index) or attempt(given) for index, given in enumerate(results)]


def _cut_in_one_pass(events: list[Event], longest: float | None) -> dict[int, Item | InputError]:
    """By position, the events of one file that a single decoding settles. The rest are read one by one."""
    path, channel = events[0].path, events[0].channel
    cut: dict[int, Item | InputError] = {}
    with suppress(InputError):
        info = audio.audio_info(path)
        usable = {
            position: event
            for position, event in enumerate(events)
            if 2 / info.rate <= event.duration <= (longest or np.inf)
        }
        if info.seekable or not usable:
            return cut
        spans, rate = audio.read_spans(path, [(event.start, event.end) for event in usable.values()], channel)
        for (position, event), samples in zip(usable.items(), spans):
            if len(samples):
                cut[position] = Sound(samples, rate, name=event.name, source=event)
            else:
                cut[position] = audio.no_sound(
                    f"{event.origin}: {path}" if event.origin else path, event.start
                )
    return cut


def _blaming_row(event: Event) -> AbstractContextManager[None]:
    return blaming(event.origin) if event.origin else nullcontext()
