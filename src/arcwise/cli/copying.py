"""``arcwise copying``."""

from dataclasses import asdict
from typing import Any

import click

from arcwise.cli import _options as option
from arcwise.cli._console import echo, echo_json, echo_table
from arcwise.cli._paths import INPUT, Command


@click.command(cls=Command)
@click.argument("model", type=INPUT)
@click.argument("copy", type=INPUT)
@option.together(option.tables, option.jobs, option.json)
def copying(model: str, copy: str, as_json: bool, **options: Any) -> None:
    """Score how much of one set of song another copies.

    MODEL and COPY are each a recording, a folder of them, or a table of units with their types.
    """
    from arcwise.workflows.copying import copying

    found = copying(model, copy, **options)
    if as_json:
        return echo_json(asdict(found))
    echo(found)
    echo()
    rows = ((name, nearest, f"{closeness:.2f}") for name, (nearest, closeness) in found.matches.items())
    echo_table([("Type", "Nearest", "Closeness"), *rows])
