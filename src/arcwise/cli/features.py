"""arcwise features: the 156 features, one row a clip or window."""

from collections.abc import Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from arcwise.cli._common import (
    POSITIVE,
    audio_option,
    command,
    echo_json,
    hop_option,
    jobs_option,
    json_option,
    kind_option,
    output_option,
    rate_option,
    resample_option,
    skip,
)
from arcwise.cli._console import counted, progress, say, terminal_safe
from arcwise.cli._paths import INPUT, protect
from arcwise.errors import InputError

if TYPE_CHECKING:
    from arcwise.signals.inputs import Entry
    from arcwise.signals.items import Item
    from arcwise.views.features import Recipe

Piece = tuple["Entry", list[float], "Item"]  # With a window's start and end.


@command
@click.argument("inputs", nargs=-1, required=True, type=INPUT)
@output_option()
@click.option("--window", type=POSITIVE, metavar="SECONDS", help="One row for each window of a recording.")
@click.option("--step", type=POSITIVE, metavar="SECONDS", help="Between windows.  [default: the window]")
@click.option(
    "--blocks", default="spd,trajectory,topology", show_default=True, help="Which columns to write."
)
@resample_option
@hop_option
@kind_option
@rate_option
@audio_option
@jobs_option
@json_option
def features(
    inputs: tuple[str, ...],
    output: Path | None,
    window: float | None,
    step: float | None,
    blocks: str,
    resample: float | None,
    hop: float | None,
    kind: str | None,
    rate: float | None,
    audio: str | None,
    n_jobs: int | None,
    as_json: bool,
) -> None:
    """Write the 156 features, one row a clip or window.

    The rate, hop and mel bins are chosen to suit the clips, and are printed. To compare the rows of two
    runs, give both the same --resample and --hop, and clips or windows of the same length.
    """
    from arcwise.signals.inputs import list_inputs
    from arcwise.signals.items import LONGEST_CLIP
    from arcwise.signals.output import write_rows
    from arcwise.views.features import Recipe

    if step and not window:
        raise InputError("--step is the time between windows: give --window too")
    if window and window > LONGEST_CLIP:
        raise InputError(f"--window must be at most {LONGEST_CLIP:g} seconds, not {window:g}")
    entries = list_inputs(inputs, kind=kind, rate=rate, audio=audio)
    protect(file for entry in entries for file in entry.files)
    entries, rates, durations = _survey(entries, window)
    recipe = Recipe.preset(resample or rate or min(rates), blocks.lower().replace(",", " ").split())
    recipe = recipe.suiting([window] if window else durations, hop=hop)
    if window and min(window, step or window) * recipe.rate < 1:
        raise InputError(f"--window and --step must be at least one sample, {1 / recipe.rate:.3g} seconds")

    labelled = any(entry.label for entry in entries)
    header = ["path", *["start_s", "end_s"] * bool(window), *["label"] * labelled, *recipe.names]
    pieces = _windows(entries, recipe.rate, window, step or window) if window else _clips(entries, n_jobs)
    summary: dict[str, Any] = {"rate": recipe.rate, "hop": recipe.hop / recipe.rate, "n_mels": recipe.n_mels}
    summary |= {"output": output, "n_rows": 0, "columns": header}

    def rows() -> Iterator[list[object]]:
        total = sum(durations) / (step or window) if window else len(entries)
        with progress("Measuring", max(1, round(total)), unit="rows") as advance:
            for (entry, span, _), values in _measured(pieces, recipe, n_jobs):
                summary["n_rows"] += 1
                advance()
                yield [entry.name, *span, *[entry.label] * labelled, *values]

    table = rows()
    if (first := next(table, None)) is None:
        raise InputError("none of the inputs could be used")
    if as_json and output is None:
        summary["rows"] = [first, *table]
    else:
        with terminal_safe():
            write_rows(output, chain([header, first], table))
    say(f"{counted(summary['n_rows'], 'row')} of {counted(len(recipe.names), 'feature')} at {recipe}")
    if as_json:
        echo_json(summary)


def _survey(entries: list["Entry"], window: float | None) -> tuple[list["Entry"], list[float], list[float]]:
    """The entries whose headers can be read, with their rates and durations."""
    from arcwise.signals.items import LONGEST_CLIP
    from arcwise.views.features import extent, rates_and_durations

    usable, found = [], []
    for entry in entries:
        try:
            if isinstance(entry.item, InputError):
                raise entry.item
            size = extent(entry.item)
            if not window and size and size[1] > LONGEST_CLIP:
                raise InputError(f"{entry.name}: is over {LONGEST_CLIP / 60:g} minutes long: give --window")
        except InputError as error:
            if len(entries) == 1:
                raise
            skip(error)
        else:
            usable.append(entry)
            found.append(size)
    if not usable:
        raise InputError("none of the inputs could be used")
    return usable, *rates_and_durations(found)


def _clips(entries: list["Entry"], n_jobs: int | None) -> Iterator[Piece]:
    from arcwise.signals.inputs import load_entries

    for entry, item in zip(entries, load_entries(entries, n_jobs=n_jobs)):
        if isinstance(item, InputError):
            skip(item)
        else:
            yield entry, [], item


def _windows(entries: list["Entry"], rate: float, window: float, step: float) -> Iterator[Piece]:
    """A recording that fails part of the way through keeps the windows before the fault."""
    from arcwise.signals.audio import stream
    from arcwise.signals.event import Event
    from arcwise.signals.sound import Sound
    from arcwise.views.windows import sliding

    size = round(window * rate)
    read = partial(stream, rate=rate, block=size + 2**16)
    for entry in entries:
        item, offset = entry.item, 0.0
        try:
            if isinstance(item, Event):
                offset = item.start
                blocks = read(item.path, channel=item.channel, start=item.start, end=item.end)
            elif isinstance(item, str | Path):
                blocks = read(item)
            elif isinstance(item, Sound):
                blocks = iter([item.resampled(rate).samples])
            else:
                raise InputError(f"{entry.name}: is not a sound, so it has no windows")
            for start, samples in sliding(blocks, size, step * rate):
                span = [round(offset + place / rate, 9) for place in (start, start + len(samples))]
                yield entry, span, Sound(samples, rate, name=entry.name)
        except InputError as error:
            skip(error)


def _measured(
    pieces: Iterator[Piece], recipe: "Recipe", n_jobs: int | None
) -> Iterator[tuple[Piece, list[float]]]:
    from arcwise.compute.threads import thread_imap

    def measure(piece: Piece) -> tuple[Piece, list[float]] | None:
        try:
            return piece, recipe.row(piece[2]).tolist()
        except InputError as error:
            skip(error)
            return None

    return filter(None, thread_imap(measure, pieces, n_jobs))
