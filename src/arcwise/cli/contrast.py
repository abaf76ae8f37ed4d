"""``arcwise contrast``."""

from pathlib import Path
from typing import Any

import click

from arcwise.cli import _options as option
from arcwise.cli._console import echo, echo_json, echo_table
from arcwise.cli._paths import INPUT, OUTPUT, Command


@click.command(cls=Command)
@click.argument("examples", type=INPUT)
@click.option("-o", "--output", type=OUTPUT, help="Write the table of parts, as CSV.")
@click.option("--plot", type=OUTPUT, help="Draw the mean calls, as .png, .svg or .pdf.")
@option.together(option.report, option.reading, option.jobs, option.json)
def contrast(
    examples: str, output: Path | None, plot: Path | None, report: Path | None, as_json: bool, **options: Any
) -> None:
    """Say whether groups of calls differ, by how much, and how.

    EXAMPLES is as for learn, and holds calls of one type. The labels are the populations or treatments. The
    individuals are those of a column, the subfolders of each label's folder, or else the recordings that the
    calls were marked in.
    """
    from arcwise.io.output import write_rows
    from arcwise.workflows.contrast import contrast

    found = contrast(examples, **options)
    columns = found.columns()
    if output:
        write_rows(output, [list(columns), *zip(*columns.values())], writer="contrast")
    if plot or report:
        from arcwise.report.contrast import means_figure, write_contrast
        from arcwise.report.figures import save_figure

        if plot:
            save_figure(means_figure(found), plot)
        if report:
            write_contrast(report, found, source=examples)
    if as_json:
        parts = [dict(zip(columns, row)) for row in zip(*columns.values())]
        about = {
            name: getattr(found, name) for name in ("p_value", "effect", "interval", "individuals", "paired")
        }
        return echo_json(about | {"parts": parts[1:], "notes": found.notes, "methods": found.methods})
    for line in found, *found.notes, "":
        echo(line)
    rows = (
        (name, f"{part.p_value:.2g}", f"{part.effect.value:.1f}", part.text)
        for name, part in found.parts.items()
    )
    echo_table([("Part", "p-value", "Effect", f"Beside {next(iter(found.means))}"), *rows])
