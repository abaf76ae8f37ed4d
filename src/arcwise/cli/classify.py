"""``arcwise classify``."""

from pathlib import Path
from typing import Any

import click

from arcwise.cli import _options as option
from arcwise.cli._console import echo_json
from arcwise.cli._paths import INPUT, Command
from arcwise.cli._recognising import rejection_rate


@click.command(cls=Command)
@click.argument("model", type=INPUT)
@option.together(option.inputs, option.output(), option.report, rejection_rate, option.encoder)
@option.together(option.reading, option.jobs, option.json)
def classify(
    model: str,
    inputs: tuple[str, ...],
    output: Path | None,
    report: Path | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Label clips with a model that learn wrote.

    Writes CSV with each clip's label, the chance that it is right, the nearest example, the clip's novelty
    and the runner-up. A clip that is too strange gets the label "unknown" and the verdict UNK. An INPUT is an
    audio or CSV file, a folder, or a table of events.
    """
    from arcwise.io.output import write_rows
    from arcwise.workflows.classify import classify, configure, load_recognizer, table

    recognizer = load_recognizer(model, options.pop("encoder"))
    configure(recognizer, rejection_rate=options.pop("rejection_rate"), n_jobs=options.pop("n_jobs"))
    answered = list(classify(recognizer, inputs, **options))
    header, *rows = table(recognizer, answered, output)
    if output or not as_json:
        write_rows(output, [header, *rows], writer="classify")
    if report:
        from arcwise.report.recognition import write_classification

        write_classification(report, answered, recognizer, source=model)
    if as_json:
        echo_json({"results": [dict(zip(header, row)) for row in rows]})
