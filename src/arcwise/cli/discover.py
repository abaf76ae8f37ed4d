"""``arcwise discover``."""

from collections import Counter
from pathlib import Path
from typing import Any

import click

from arcwise.cli import _options as option
from arcwise.cli._console import echo_json, echo_table, event_fields, say
from arcwise.cli._paths import Command
from arcwise.progress import counted


@click.command(cls=Command)
@option.together(option.some_recordings, option.output(), option.report, option.cutting, option.channel)
@click.option("--types", "n_types", type=option.COUNT, metavar="N", help="Make so many.  [default: as found]")
@option.together(option.tables, option.scheduler, option.jobs, option.json)
def discover(
    recordings: tuple[str, ...], output: Path | None, report: Path | None, as_json: bool, **options: Any
) -> None:
    """Find the types of call in recordings, with no labels.

    It cuts each RECORDING into units as segment does, or takes the units of a table. Types are named A, B
    and so on, and the rest is "noise". To hear, name, merge and split them, use --report, or give the table
    to review.
    """
    from arcwise.workflows.discover import discover

    found = discover(recordings, output=output or (None if as_json else "-"), **options)
    if report:
        from arcwise.report.repertoire import write_repertoire

        write_repertoire(report, found, n_jobs=options["n_jobs"])
    sizes = Counter(event.label for event in found.events)
    if as_json:
        types = [
            {"type": name, "units": sizes[name], "typical": event_fields(one)}
            for name, one in found.typical.items()
        ]
        sureness = {"n_types_range": found.n_types_range, "graded": found.graded, "mixed": found.mixed}
        return echo_json({"types": types, **sureness, "units": list(map(event_fields, found.events))})
    say(" ".join([f"{counted(len(found.events), 'unit')}: {found}", *found.notes]))
    if output and found.typical:
        echo_table(
            [
                ["type", "units", "typical"],
                *([name, sizes[name], one.name] for name, one in found.typical.items()),
            ]
        )
