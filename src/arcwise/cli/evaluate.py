"""``arcwise evaluate``."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from arcwise.cli._common import command, echo_json, recognising_options, report_option, taxonomy_option
from arcwise.cli._console import counted, echo, echo_table, progress, shares_line
from arcwise.cli._paths import INPUT
from arcwise.errors import blaming

if TYPE_CHECKING:
    from arcwise.models.evaluation import Evaluation

_MOST_LISTED = 10


@command
@click.argument("examples", type=INPUT)
@report_option
@taxonomy_option
@recognising_options
def evaluate(
    examples: str,
    report: Path | None,
    taxonomy: str | None,
    encoder: str | None,
    n_jobs: int | None,
    as_json: bool,
    **reading: Any,
) -> None:
    """Estimate how well examples can be told apart.

    EXAMPLES is as for learn. Whole groups are held out: those of a group column, the subfolders of each
    label's folder, or else the recordings that the examples were marked in.
    """
    from arcwise.cli._examples import configure, examples_and_recognizer, read_examples
    from arcwise.models import evaluation

    entries, model = examples_and_recognizer(examples, encoder, **reading)
    configure(model, taxonomy, encoder, n_jobs)
    items, labels, groups = read_examples(entries, n_jobs)
    with progress("Evaluating", 100, unit="%") as advance, blaming(examples):
        result = evaluation.evaluate(
            model, items, labels, groups, progress=lambda share: advance(100 * share)
        )
    if report:
        from arcwise.report.recognition import write_evaluation

        write_evaluation(report, result, items, labels, source=examples)
    if as_json:
        echo_json(_as_json(result))
    else:
        _print(result)


def _as_json(result: "Evaluation") -> dict[str, Any]:
    from arcwise.models.evaluation import accuracy, by_label, confusions

    return {
        "accuracy": accuracy(result.answers),
        "tested": len(result.answers),
        "untested": result.untested,
        "groups": result.n_groups,
        "folds": result.n_folds,
        "method": result.method,
        "by_examples": result.by_examples,
        "by_label": {
            name: {"right": right, "of": n} for name, (right, n) in by_label(result.answers).items()
        },
        "confusions": [dict(zip(("truth", "label", "count"), row)) for row in confusions(result.answers)],
        "views": result.shares,
    }


def _print(result: "Evaluation") -> None:
    from arcwise.models.evaluation import accuracy, confusions

    overall = f"{accuracy(result.answers):.1%}"
    echo(f"Accuracy {overall} on {counted(len(result.answers), 'example')}.")
    echo(result.method)
    if result.untested:
        names = ", ".join(map(str, list(result.untested)[:_MOST_LISTED]))
        echo(f"Not tested, with no others to learn from: {sum(result.untested.values()):,} labelled {names}.")
    echo(shares_line(result.shares))
    echo()
    sizes = [(size, f"{score:.1%}") for size, score in result.by_examples.items()]
    echo_table([("Examples a label", "Accuracy"), *sizes, ("all", overall)])
    if confused := confusions(result.answers):
        echo()
        echo_table([("True label", "Taken for", "Times"), *confused[:_MOST_LISTED]])
        if confused[_MOST_LISTED:]:
            echo(f"and {counted(len(confused) - _MOST_LISTED, 'rarer confusion')}")
