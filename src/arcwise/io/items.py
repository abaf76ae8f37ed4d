"""Read paths and events as sounds, opening each file once."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from os import PathLike
from typing import Any, TypeAlias

import numpy as np

from arcwise.audio.source import NO_END, Source
from arcwise.compute.threads import thread_map
from arcwise.errors import InputError, attempt, error_context, warn
from arcwise.files import FilePath
from arcwise.io.recordings import open_source
from arcwise.progress import first_of
from arcwise.signals.event import Event
from arcwise.signals.item import Item
from arcwise.signals.sound import Sound

ItemLike: TypeAlias = Item | Event | FilePath

LONGEST_CLIP = 600.0  # Seconds.
_ROUNDING = 0.01  # Seconds by which a mark may overrun its recording without remark.


def as_item(given: ItemLike, *, longest: float | None = LONGEST_CLIP) -> Item:
    """Read a path or an event as a `Sound`; pass other items through. ``longest=None`` lifts the limit."""
    return as_items([given], longest=longest)[0]


def as_items(
    items: Iterable[ItemLike], *, n_jobs: int | None = None, longest: float | None = LONGEST_CLIP
) -> list[Item]:
    """`as_item` for each, in parallel. The first bad one raises."""
    results: list[Any] = try_items(items, n_jobs=n_jobs, longest=longest)
    for error in (result for result in results if isinstance(result, InputError)):
        raise error
    return results


def try_items(
    items: Iterable[ItemLike | InputError], *, n_jobs: int | None = None, longest: float | None = LONGEST_CLIP
) -> list[Item | InputError]:
    """Each item, or why it cannot be had."""
    results: list[Any] = list(items)
    files: dict[tuple[FilePath, int | None], list[int]] = defaultdict(list)
    for at, given in enumerate(results):
        if isinstance(given, Event | str | PathLike):
            files[(given.path, given.channel) if isinstance(given, Event) else (given, None)].append(at)
        elif not isinstance(given, InputError):
            results[at] = attempt(_checked, given, longest)
    tasks = [(*file, [results[at] for at in places]) for file, places in files.items()]
    for places, sounds in zip(files.values(), thread_map(lambda task: _read(*task, longest), tasks, n_jobs)):
        for at, sound in zip(places, sounds):
            results[at] = sound
    return results


def check_end(event: Event, end: float) -> None:
    """Report a mark that runs past the end of its recording, which may mean that it is another's."""
    if event.origin and event.end > end + _ROUNDING:
        warn(f"{event.origin}: the mark ends at {event.end:g} s, but {event.path} ends at {end:g} s")


def _checked(item: Any, longest: float | None) -> Item:
    if not isinstance(item, Item):
        raise InputError(
            "an item is a Sound, Series, Stroke, Clicks, Curve, Event or the path of an audio file, not "
            f"{type(item).__name__}: wrap numbers, as in Sound(samples, rate) or Series(values)"
        )
    _check_length(item.name or "a sound", getattr(item, "duration", 0), longest)
    return item


def _check_length(name: object, seconds: float, longest: float | None) -> None:
    if longest is not None and seconds > longest:
        raise InputError(
            f"{name}: {seconds / 60:.4g} minutes is over the limit of {longest / 60:g} for a clip taken "
            "whole: search it with find, or follow it with watch"
        )


def _read(
    path: FilePath, channel: int | None, wanted: Sequence[Event | FilePath], longest: float | None
) -> list[Sound | InputError]:
    """The sounds of one file and channel. If it cannot be opened, they all share one message."""
    origins = [getattr(each, "origin", None) for each in wanted]
    try:
        with open_source(path) as source:
            spans = [attempt(_span, source, each, longest) for each in wanted]
            good = [span for span in spans if not isinstance(span, InputError)]
            frames = dict(zip(good, source.spans(good, channel)))
    except InputError as error:
        rows = list(filter(None, origins))
        return [InputError(f"{first_of(rows)}: {error}") if rows else error] * len(wanted)
    results = [
        span if isinstance(span, InputError) else attempt(_sound, source, each, span[0], frames[span])
        for each, span in zip(wanted, spans)
    ]
    return [
        InputError(f"{origin}: {result}") if origin and isinstance(result, InputError) else result
        for origin, result in zip(origins, results)
    ]


def _span(source: Source, given: Event | FilePath, longest: float | None) -> tuple[int, int]:
    first, last = source.frame_range(getattr(given, "start", None), getattr(given, "end", None))
    _check_length(source.path, (min(last, source.frames or last % NO_END) - first) / source.rate, longest)
    return first, last


def _sound(source: Source, given: Event | FilePath, first: int, frames: np.ndarray) -> Sound:
    if not len(frames):
        raise source.ends_before(first)
    end = (first + len(frames)) / source.rate
    with error_context(source.path):
        if not isinstance(given, Event):
            return Sound(frames, source.rate, name=str(given), source=Event(given, 0.0, end))
        check_end(given, end)
        return Sound(frames, source.rate, name=given.name, source=given)
