"""From raw recordings to types of unit: all that ``arcwise discover`` does."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

from arcwise.compute.checks import whole_number
from arcwise.compute.threads import thread_map
from arcwise.errors import InputError, attempt, notify, warn
from arcwise.files import FilePath, is_file
from arcwise.io.dataset import Dataset, Entry
from arcwise.io.items import as_items
from arcwise.io.listing import Inputs, list_inputs
from arcwise.io.options import with_output
from arcwise.io.tables import format_for, read_table, write_table
from arcwise.models.repertoire import MAP_COLUMNS, Repertoire, group_units
from arcwise.models.segmenter import Segmenter
from arcwise.progress import counted
from arcwise.signals.event import Event
from arcwise.views.bands import in_band
from arcwise.workflows.marking import mark_units
from arcwise.workflows.unsaved import cut_unsaved, with_names


def discover(
    recordings: Inputs,
    *,
    low: float | None = None,
    high: float | None = None,
    shortest: float | None = None,
    longest: float | None = None,
    channel: int | None = None,
    n_types: int | None = None,
    output: FilePath | None = None,
    scheduler: str | None = None,
    n_jobs: int | None = None,
    **options: Any,
) -> Repertoire:
    """Cut recordings into units, and group those into types, with no labels and nothing to tune.

    Parameters
    ----------
    recordings : files, folders or sounds; or a table or list of events
        Events are taken as the units, and are not cut again.
    low, high, shortest, longest, channel : optional
        As for `segment`.
    n_types : int, optional
        So many types, by merging the least distinct or splitting the most divided. By default, as found.
    output : path, optional
        Write the units there as CSV or a Raven table, with their places on the map. Cutting then resumes
        if it was stopped, and types keep the letters that an earlier run wrote there. "-" is standard output.
    scheduler : str, optional
        The address of a Dask cluster to cut on.
    n_jobs : int, optional
        Threads. By default, one for each core.
    **options
        As in `ReadOptions`.
    """
    segmenter, format = (
        Segmenter(low, high, shortest, longest),
        "csv" if output == "-" else format_for(output),
    )
    n_types = None if n_types is None else whole_number("n_types", n_types, minimum=1)
    if format == "textgrid":
        raise InputError(f"{output}: a TextGrid cannot hold a map: write .csv, or .txt for Raven")
    listed, unsaved = with_names(list_inputs(recordings, **with_output(options, output)))
    is_marked = listed.entries and all(isinstance(item, Event) for item in listed.items)
    if is_marked:
        if segmenter != Segmenter() or channel:
            raise InputError("events are not cut again: leave out the band, the lengths and the channel")
        units = [event for event in listed.items if event.verdict != "NEG" and event.duration]
        if count := len(listed) - len(units):
            notify(
                listed.source or "events", f"{counted(count, 'row')} left out, as rejected or as mere points"
            )
        units = _readable(units)
    else:
        units = mark_units(
            segmenter, listed, journal=output, channel=channel, scheduler=scheduler, n_jobs=n_jobs
        ).events

    def read(some: Sequence[Event]) -> list[Any]:
        sounds: list[Any] = as_items(cut_unsaved(some, unsaved), n_jobs=n_jobs)
        return thread_map(partial(in_band, low=low, high=high), sounds, n_jobs) if low or high else sounds

    found = group_units(units, read, n_jobs, n_types, _earlier(output))
    if n_types and len(found.typical) < n_types:
        warn(f"{counted(len(units), 'unit')} make only {counted(len(found.typical), 'type')}, not {n_types}")
    if output:
        extra = dict(zip(MAP_COLUMNS, found.map.round(4).T.tolist()))
        if is_marked and any(unit.label != "" for unit in units):
            extra["original_label"] = [unit.label for unit in units]
        write_table(found.events, None if output == "-" else output, format, extra=extra, writer="discover")
    return found


def _earlier(output: FilePath | None) -> list[Event]:
    """The units of the map that is about to be replaced."""
    units = attempt(read_table, output) if output and is_file(output) else []
    return (
        []
        if isinstance(units, InputError)
        else [unit for unit in units if MAP_COLUMNS[0] in (unit.extra or ())]
    )


def _readable(units: Sequence[Event]) -> list[Event]:
    """Less those whose recording cannot be opened or ends before they start, which are reported."""
    files = Dataset([Entry.of(path) for path in dict.fromkeys(unit.path for unit in units)])
    ends = {entry.item: each.duration if each.seekable else math.inf for entry, each in files.recordings()}
    for unit in (unit for unit in units if unit.start >= ends.get(unit.path, math.inf)):
        warn(f"{unit.origin or unit.name}: {unit.path} ends before {unit.start:g} s")
    return [unit for unit in units if unit.start < ends.get(unit.path, 0)]
