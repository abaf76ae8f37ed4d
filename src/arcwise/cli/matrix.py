"""``arcwise matrix``."""

from pathlib import Path
from typing import Any

import click

from arcwise.cli import _options as option
from arcwise.cli._console import echo_json, say
from arcwise.cli._paths import OUTPUT, Command
from arcwise.errors import InputError


@click.command(cls=Command)
@option.together(option.inputs, option.output())
@click.option("--shifts", type=OUTPUT, help="Also write by how much each column was moved to match each row.")
@option.together(option.comparing, option.jobs, option.json)
def matrix(
    inputs: tuple[str, ...],
    output: Path | None,
    shifts: Path | None,
    n_jobs: int | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Write the distance between every two signals, as a square CSV.

    An INPUT is an audio file, a folder, a table of events, or a table of waveforms, series, strokes, clicks
    or curves.
    The first row and the first column hold the names.
    """
    from arcwise.io.listing import list_inputs
    from arcwise.io.output import write_matrix
    from arcwise.models.comparing.distances import compare_all

    settings = option.comparing_settings(options)
    if shifts and not (settings["pitch_range"] or settings["rotation_range"]):
        raise InputError("--shifts needs --pitch-range or --rotation-range")
    found = compare_all(list_inputs(inputs, **options), n_jobs=n_jobs, **settings)
    say(f"Compared {found.yardstick}")
    if output or not as_json:
        write_matrix(output, found.rows.names, found.distances)
    if shifts:
        write_matrix(shifts, found.rows.names, found.shifts)
    if as_json:
        tables = {"output": output} if output else {"distances": found.distances, "shifts": found.shifts}
        echo_json({"names": found.rows.names} | tables | found.yardstick.described())
