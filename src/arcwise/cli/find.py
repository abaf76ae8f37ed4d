"""``arcwise find``."""

from pathlib import Path

import click

from arcwise.cli._common import (
    Number,
    audio_option,
    command,
    encoder_option,
    jobs_option,
    json_option,
    report_option,
)
from arcwise.cli._paths import INPUT, OUTPUT, OUTPUT_EITHER, OUTPUT_FOLDER
from arcwise.errors import InputError

THRESHOLD = 0.5


@command
@click.argument("examples", type=INPUT)
@click.argument("recordings", nargs=-1, type=INPUT, metavar="RECORDING...")
@click.option("-o", "--output", type=OUTPUT_EITHER, metavar="FILE", help="Write the table here, resumably.")
@click.option(
    "--format",
    type=click.Choice(["raven", "audacity", "csv"], case_sensitive=False),
    help="With audacity and several recordings, -o names a folder.  [default: csv for .csv, else raven]",
)
@click.option("--threshold", type=Number(0, 1), metavar="SCORE", help=f"Least score.  [default: {THRESHOLD}]")
@click.option("--top", type=click.IntRange(1), metavar="N", help="The best N hits, whatever their scores.")
@click.option("--label", "labels", multiple=True, help="Search for this label only. May be repeated.")
@click.option("--channel", type=click.IntRange(1), metavar="N", help="Search one channel, not their mix.")
@click.option("--truth", type=INPUT, metavar="TABLE", help="Score the search against this table.")
@report_option
@click.option("--clips", type=OUTPUT_FOLDER, help="Cut the hits out, into a subfolder for each label.")
@click.option(
    "--summary",
    type=OUTPUT,
    is_flag=False,
    flag_value="-",
    metavar="[FILE]",
    help="Count hits by file, day and hour, as CSV.",
)
@click.option("--save", type=OUTPUT, help="Keep the finder, to give as EXAMPLES later.")
@audio_option
@encoder_option
@click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster.")
@jobs_option
@json_option
def find(
    examples: str,
    recordings: tuple[str, ...],
    output: Path | None,
    format: str | None,
    threshold: float | None,
    top: int | None,
    labels: tuple[str, ...],
    channel: int | None,
    truth: str | None,
    report: Path | None,
    clips: Path | None,
    summary: Path | None,
    save: Path | None,
    audio: str | None,
    encoder: str | None,
    scheduler: str | None,
    n_jobs: int | None,
    as_json: bool,
) -> None:
    """Search long recordings for sounds like a few marked examples.

    EXAMPLES is a table of marked calls, a clip or a folder of clips, a folder with one subfolder a label, or
    a saved finder. More tables may follow it, such as the verdicts from a review. A RECORDING is an audio
    file, a folder, or a CSV waveform with a time column.

    If a search is stopped, the same command takes it up where it left off.
    """
    from arcwise.cli import _find_inputs as inputs
    from arcwise.cli import _find_results as results
    from arcwise.cli._find_search import resuming, run
    from arcwise.jobs.search import Query
    from arcwise.signals.tables import format_for

    tables, recordings = inputs.split_arguments(examples, recordings)
    if not recordings and not save:
        raise click.UsageError("Missing argument 'RECORDING...'.")
    if summary == Path("-") and not (output or as_json):
        raise InputError("--summary and the table cannot share standard output: give one of them a file")
    paths = inputs.recording_paths(recordings, clips)
    format = format or format_for(output)
    table_paths = results.table_paths(output, format, paths)
    true_events = inputs.read_truth(truth, paths) if truth else None
    finder, marks, files = inputs.make_finder(
        tables, labels, paths, audio=audio, encoder=encoder, n_jobs=n_jobs
    )
    files += [*paths, *filter(None, [truth])]
    results.protect_from(table_paths.values(), files)
    if save:
        finder.save(save)
    if not recordings:
        return results.tell_saved(finder, save, as_json)

    wanted = inputs.chosen_labels(finder.classes_, labels, examples)
    if true_events is not None:
        true_events = inputs.relabelled(true_events, wanted, str(truth))
    query = Query((0 if top else THRESHOLD) if threshold is None else threshold, top, wanted, channel)
    with resuming(output) as journal:
        found = run(
            finder,
            paths,
            query,
            journal,
            scheduler,
            n_jobs,
            scored={event.path for event in true_events or ()},
        )
        results.write_tables(found, output, format, table_paths, as_json)
        results.write_extras(found, finder, marks, report, clips, inputs=files, n_jobs=n_jobs)
    results.tell(found, marks, true_events, output, summary, as_json)
