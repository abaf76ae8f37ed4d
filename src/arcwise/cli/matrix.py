"""arcwise matrix"""

from itertools import chain
from pathlib import Path
from typing import Any

import click

from arcwise.cli._common import command, echo_json, jobs_option, json_option, output_option
from arcwise.cli._comparing import comparing_options, describe, measure
from arcwise.cli._console import terminal_safe
from arcwise.cli._paths import INPUT, OUTPUT
from arcwise.errors import InputError


@command
@click.argument("inputs", metavar="INPUT...", nargs=-1, required=True, type=INPUT)
@output_option()
@click.option("--shifts", type=OUTPUT, help="Also write by how much each column was moved to match each row.")
@comparing_options
@jobs_option
@json_option
def matrix(
    inputs: tuple[str, ...],
    output: Path | None,
    shifts: Path | None,
    n_jobs: int | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Write the distance between every two signals, as a square CSV.

    An INPUT is an audio file, a folder, a table of events, or a CSV of waveforms, strokes, clicks or curves.
    The first row and the first column hold the names.
    """
    if shifts and not (options["pitch_range"] or options["rotation_range"]):
        raise InputError("--shifts needs --pitch-range or --rotation-range")
    names, found = measure(inputs, options, n_jobs)
    if output or not as_json:
        _write(output, names, found.distances)
    if shifts:
        _write(shifts, names, found.shifts)
    if as_json:
        tables = {"output": output} if output else {"distances": found.distances, "shifts": found.shifts}
        echo_json({"names": names} | tables | describe(found.yardstick))


def _write(path: Path | None, names: list[str], table: Any) -> None:
    from arcwise.signals.output import write_rows

    # Seven places are all that float32 sums can vouch for, and they halve the file.
    rows = ([name, *row.round(7).tolist()] for name, row in zip(names, table))
    with terminal_safe():
        write_rows(path, chain([["name", *names]], rows))
