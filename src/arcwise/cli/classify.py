"""``arcwise classify``."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice, starmap
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from arcwise.cli._common import command, echo_json, output_option, recognising_options, report_option
from arcwise.cli._console import terminal_safe
from arcwise.cli._paths import INPUT
from arcwise.errors import InputError

if TYPE_CHECKING:
    from arcwise.models.evaluation import Answer
    from arcwise.models.recognizer import Recognizer
    from arcwise.signals.inputs import Entry

LONGEST = 10  # Times the longest example.
_COLUMNS = "path", "label", "confidence", "nearest_example"
_BATCH, _BATCH_SAMPLES = 256, 1 << 27


@command
@click.argument("model", type=INPUT)
@click.argument("inputs", nargs=-1, required=True, type=INPUT, metavar="INPUT...")
@output_option()
@report_option
@recognising_options
def classify(
    model: str,
    inputs: tuple[str, ...],
    output: Path | None,
    report: Path | None,
    encoder: str | None,
    n_jobs: int | None,
    as_json: bool,
    **reading: Any,
) -> None:
    """Label clips with a model that learn wrote.

    Writes CSV with the columns path, label, confidence and nearest_example. The label is "unknown" for a clip
    unlike any example. An INPUT is an audio or CSV file, a folder, or a table of events.
    """
    from arcwise.cli._examples import example_names, load_recognizer
    from arcwise.signals.inputs import list_inputs
    from arcwise.signals.output import write_rows

    recognizer = load_recognizer(model, encoder).set_params(n_jobs=n_jobs)
    names = example_names(recognizer)
    # Only one kind of item can be meant. A model of sounds is left to tell waveforms from tables of events.
    if (kind := type(recognizer.examples_[0]).__name__.lower()) != "sound":
        reading["kind"] = reading["kind"] or kind
    answers = _answers(recognizer, list_inputs(inputs, **reading), n_jobs)
    answers = chain([next(answers)], answers)  # If nothing can be classified, not even a header is written.
    if report or as_json:
        answers = iter(answered := list(answers))

    def row(entry: "Entry", answer: "Answer") -> tuple[object, ...]:
        return entry.name, answer.label, round(answer.confidence, 4), names[answer.nearest]

    if output or not as_json:
        with terminal_safe():
            write_rows(output, chain([_COLUMNS], starmap(row, answers)))
    if report:
        from arcwise.report.recognition import write_classification

        write_classification(report, answered, recognizer, source=model)
    if as_json:
        echo_json({"results": [dict(zip(_COLUMNS, row(*pair))) for pair in answered]})


def _answers(
    recognizer: "Recognizer", entries: Sequence["Entry"], n_jobs: int | None
) -> Iterator[tuple["Entry", "Answer"]]:
    """Classify a batch at a time, so that memory does not grow with the number of clips."""
    from arcwise.cli._examples import usable
    from arcwise.models import recognizer as recognition
    from arcwise.models.evaluation import Answer
    from arcwise.signals.sound import Sound

    like, size = recognizer.examples_[0], _BATCH
    if isinstance(like, Sound):
        longest = max(example.duration for example in recognizer.examples_ if isinstance(example, Sound))
        entries = [_unless_too_long(entry, longest) for entry in entries]
        size = max(1, min(_BATCH, int(_BATCH_SAMPLES / (LONGEST * longest * like.rate))))
    items = enumerate(usable(entries, lambda item: recognition.usable(item, like), "Classifying", n_jobs))
    while batch := list(islice(items, size)):
        verdicts = recognizer.judge([item for _, (_, item) in batch])
        columns = verdicts.labels.tolist(), verdicts.confidence.tolist(), verdicts.nearest.tolist()
        for (position, (entry, _)), *verdict in zip(batch, *columns):
            yield entry, Answer(position, entry.label, *verdict)


def _unless_too_long(entry: "Entry", longest: float) -> "Entry":
    """Go by the header, so that a folder of long recordings is refused without being decoded."""
    from arcwise.signals.audio import audio_info

    with suppress(InputError):  # Reading the file will say what is wrong with it.
        measured = audio_info(entry.item) if isinstance(entry.item, str) else entry.item
        if (seconds := getattr(measured, "duration", 0)) > LONGEST * longest:
            error = InputError(
                f"{entry.name}: {seconds:.4g} s is over {LONGEST} times the longest example "
                f"({longest:.3g} s): search it with arcwise find"
            )
            return replace(entry, item=error)
    return entry
