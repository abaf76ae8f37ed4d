"""``arcwise transcribe``."""

from collections import Counter
from pathlib import Path
from typing import Any

import click

from arcwise.cli import _options as option
from arcwise.cli._console import echo_json, event_fields, say
from arcwise.cli._paths import INPUT, OUTPUT, Command


@click.command(cls=Command)
@click.argument("model", type=INPUT)
@option.together(option.some_recordings, option.units_output)
@click.option("--transitions", "table", type=OUTPUT, help="Write how often each label follows each, as CSV.")
@click.option("--plot", type=OUTPUT, help="Draw those transitions, as .png, .svg or .pdf.")
@click.option(
    "--pause", type=option.Number(0), metavar="SECONDS", help="What ends a bout.  [default: to suit]"
)
@option.together(option.channel, option.tables, option.encoder, option.scheduler, option.jobs, option.json)
def transcribe(
    model: str,
    recordings: tuple[str, ...],
    table: Path | None,
    plot: Path | None,
    pause: float | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Label every unit of whole recordings, in order.

    MODEL is a file from learn, or the examples themselves. The best examples are a few recordings with every
    unit marked, as in a table from discover: they also show where units start and end, and what is no unit.

    If a run is stopped, the same command takes it up where it left off.
    """
    from arcwise.signals.event import tables_of
    from arcwise.workflows.learn import recognizer_from
    from arcwise.workflows.marking import mark_units
    from arcwise.workflows.transitions import transitions

    reading = {name: options.pop(name) for name in ("audio", "columns", "encoder")}
    reading |= {name: options[name] for name in ("encoding", "outputs", "n_jobs")}
    recognizer = recognizer_from(model, **reading)
    options["output"] = options["output"] or (None if as_json else "-")
    taught_by = tables_of(getattr(example, "source", None) for example in recognizer.examples_)
    marked = mark_units(recognizer.transcriber(), recordings, inputs=taught_by, **options)
    found = transitions(marked.events, pause=pause)
    if table:
        found.write(table)
    if plot:
        from arcwise.report.figures import save_figure
        from arcwise.report.transitions import transitions_figure

        save_figure(transitions_figure(found), plot)
    if as_json:
        units = list(map(event_fields, marked.events))
        return echo_json({"hours": marked.hours, "units": units, "transitions": found.columns()})
    counts = Counter(event.label for event in marked.events).most_common(12)
    say(f"{marked} " + ", ".join(f"{label}: {count}" for label, count in counts))
