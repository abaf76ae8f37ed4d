"""``arcwise learn``."""

import hashlib
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from arcwise.cli._common import command, echo_json, output_option, recognising_options, taxonomy_option
from arcwise.cli._console import counted, echo, progress, shares_line
from arcwise.cli._paths import INPUT
from arcwise.errors import blaming

if TYPE_CHECKING:
    from arcwise.cli._examples import Examples
    from arcwise.models.recognizer import Recognizer
    from arcwise.signals.items import Item


@command
@click.argument("examples", type=INPUT)
@output_option("The model file.", required=True)
@click.option(
    "--update", is_flag=True, help="Add to the model that -o names. Examples that it has are skipped."
)
@taxonomy_option
@recognising_options
def learn(
    examples: str,
    output: Path,
    update: bool,
    taxonomy: str | None,
    encoder: str | None,
    n_jobs: int | None,
    as_json: bool,
    **reading: Any,
) -> None:
    """Fit a recogniser to labelled examples.

    EXAMPLES is a folder with one subfolder a label, a CSV file with the columns path and label (and perhaps
    group, start_s and end_s), an annotation table, or a saved model.
    """
    from arcwise.cli._examples import configure, examples_and_recognizer, load_recognizer, read_examples

    entries, model = examples_and_recognizer(examples, encoder, **reading)
    if update:
        model = load_recognizer(output, encoder)
    configure(model, taxonomy, encoder, n_jobs)
    given = read_examples(entries, n_jobs, like=model.examples_[0] if update else None)
    items, labels, groups = _new_to(model, given) if update else given
    with progress("Learning", None), blaming(examples):
        if update and items:
            model.partial_fit(items, labels, groups=groups)
        elif not update:
            model.fit(items, labels, groups=groups)
        elif taxonomy or encoder:
            model.fit(model.examples_, model.labels_, groups=model.groups_)
    model.save(output)

    n_examples, n_labels = len(model.examples_), len(model.classes_)
    if as_json:
        sizes = {"examples": n_examples, "added": len(items), "labels": model.classes_}
        return echo_json({"model": output, **sizes, "views": model.weights_, "analysis": model.analysis_})
    added = f", {len(items):,} of them new" if update else ""
    echo(f"Learnt {counted(n_labels, 'label')} from {counted(n_examples, 'example')}{added}: {output}")
    if model.analysis_:
        echo(f"Analysis: {model.analysis_}")
    echo(shares_line(model.weights_))


def _new_to(model: "Recognizer", given: "Examples") -> "Examples":
    """A second copy of an example would vouch for the first, and so inflate every confidence."""
    known = set(zip(map(_digest, model.examples_), model.labels_.tolist()))
    new = [i for i, pair in enumerate(zip(map(_digest, given.items), given.labels)) if pair not in known]
    return given.take(new)


def _digest(item: "Item") -> bytes:
    (numbers,) = (value for value in vars(item).values() if hasattr(value, "tobytes"))
    return hashlib.blake2b(numbers.tobytes()).digest()
