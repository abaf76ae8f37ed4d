"""Add acoustic measurements to events: all that ``arcwise measure`` does."""

import math
from collections.abc import Sequence
from typing import Any

from arcwise.compute.checks import whole_number
from arcwise.compute.threads import batches, thread_map
from arcwise.errors import InputError, attempt, error_context, warn
from arcwise.files import FilePath
from arcwise.io.dataset import Entry
from arcwise.io.items import check_end, try_items
from arcwise.io.listing import Inputs, list_inputs
from arcwise.io.tables import write_table
from arcwise.outputs import check_output
from arcwise.progress import progress
from arcwise.signals.event import Event
from arcwise.signals.item import Item, kind_of
from arcwise.signals.sound import Sound
from arcwise.views.measurements import COLUMNS, measurements
from arcwise.views.noise import Surrounded, widened

_BATCH_SECONDS, _BATCH_CLIPS = 200.0, 64


def measure(
    events: Inputs,
    *,
    window: int | None = None,
    output: FilePath | None = None,
    format: str | None = None,
    n_jobs: int | None = None,
    **options: Any,
) -> list[dict[str, float]]:
    """Measure each event within its own times and band.

    Parameters
    ----------
    events : table, events or DataFrame; or clips, as files, folders or sounds
        A clip is measured whole.
    window : int, optional
        The samples in a Hann window. By default 512, as in Raven, or more where a band or a low sound
        would have under 8 bins.
    output, format : optional
        Write the events there, as `write_table` does, with these columns added. "-" is standard output.
    n_jobs : int, optional
        Threads. By default, one for each core.
    **options
        As in `ReadOptions`.

    Returns
    -------
    list of dict
        A row for each event, in order. What cannot be measured is NaN, and an unreadable event is reported.
    """
    window = None if window is None else whole_number("window", window, minimum=16, maximum=1 << 20)
    if output and output != "-":
        check_output(output)
    entries, listed = list_inputs(events, **options).entries, list[Event]()
    for error in (entry.item for entry in entries if isinstance(entry.item, InputError)):
        raise error
    results: list[dict[str, float] | InputError] = []
    with progress("Measuring", len(entries)) as advance:
        for batch in batches(entries, _share_of_batch):
            wanted = (widened(e.item) if isinstance(e.item, Event) else e.item for e in batch)
            sounds = try_items(wanted, n_jobs=n_jobs)
            listed += (own := list(map(_event, batch, sounds)))
            results += thread_map(
                lambda pair: attempt(_measured, *pair, window), list(zip(own, sounds)), n_jobs
            )
            advance(len(batch))
    errors = [each for each in results if isinstance(each, InputError)]
    if errors and len(errors) == len(results):
        raise errors[0]
    for error in errors:
        warn(error)
    rows = [dict.fromkeys(COLUMNS, math.nan) if isinstance(each, InputError) else each for each in results]
    if output:
        write_table(listed, None if output == "-" else output, format, extra=_cells(rows), writer="measure")
    return rows


def _share_of_batch(entry: Entry) -> float:
    is_event = isinstance(entry.item, Event)
    return widened(entry.item).duration / _BATCH_SECONDS + 1e-4 if is_event else 1 / _BATCH_CLIPS


def _event(entry: Entry, read: Item | InputError) -> Event:
    """A clip's is the whole of it."""
    if isinstance(entry.item, Event):
        return entry.item
    seconds, label = (
        read.duration if isinstance(read, Sound) else 0,
        "" if entry.label is None else entry.label,
    )
    return Event(entry.name or "a sound", 0, seconds, label, extra=entry.extra)


def _measured(event: Event, around: Item | InputError, window: int | None) -> dict[str, float]:
    if isinstance(around, InputError):
        raise InputError(str(around))
    with error_context(event.origin or event.name):
        if not isinstance(around, Sound):
            raise InputError(f"is {kind_of(around)}, and only sounds are measured")
        _, first, stop = Surrounded.of(event, around)
        if stop - first < 2:
            raise InputError("there is no sound in it to measure")
        check_end(event, widened(event).start + around.duration)
        found = measurements(around, first, stop, event.low, event.high, window) | {
            "duration_s": event.duration
        }
    return {name: float(value) for name, value in found.items()}


def _cells(rows: Sequence[dict[str, float]]) -> dict[str, list[str | None]]:
    return {name: [None if math.isnan(row[name]) else f"{row[name]:.7g}" for row in rows] for name in COLUMNS}
