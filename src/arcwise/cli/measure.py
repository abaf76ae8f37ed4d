"""``arcwise measure``."""

from pathlib import Path
from typing import Any

import click

from arcwise.cli import _options as option
from arcwise.cli._console import echo_json, say
from arcwise.cli._paths import INPUT, Command
from arcwise.progress import counted


@click.command(cls=Command)
@click.argument("inputs", metavar="TABLE_OR_CLIPS...", nargs=-1, required=True, type=INPUT)
@option.output()
@click.option("--format", type=option.choice("raven", "csv"), help="[default: raven for .txt, else csv]")
@click.option(
    "--window", type=click.IntRange(16), metavar="SAMPLES", help="[default: 512, or to suit a band]"
)
@option.together(option.tables, option.jobs, option.json)
def measure(
    inputs: tuple[str, ...], output: Path | None, format: str | None, as_json: bool, **options: Any
) -> None:
    """Add acoustic measurements to a table of events, or measure clips whole.

    They are duration, peak frequency, the 5% and 95% frequencies, bandwidth, entropy, level, signal-to-noise
    ratio and pitch, within each event's own times and band, and as Raven defines them where it does.
    """
    from arcwise.workflows.measure import measure

    format = format or ("raven" if output and output.suffix.lower() == ".txt" else "csv")
    rows = measure(inputs, output=output or (None if as_json else "-"), format=format, **options)
    if as_json:
        return echo_json({"measurements": rows})
    say(f"Measured {counted(len(rows), 'event')}.")
