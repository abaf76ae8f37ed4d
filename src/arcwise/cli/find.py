"""``arcwise find``."""

from dataclasses import asdict
from itertools import pairwise
from pathlib import Path
from typing import Any

import click

from arcwise.cli import _options as option
from arcwise.cli._console import echo, echo_json, event_fields, say
from arcwise.cli._paths import INPUT, OUTPUT, OUTPUT_EITHER, OUTPUT_FOLDER, Command
from arcwise.cli.survey import sites
from arcwise.errors import InputError
from arcwise.files import AUDIO_SUFFIXES
from arcwise.progress import counted


class _Find(Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """The word after ``--summary`` is its file only if it cannot be an input."""
        for at, (word, following) in enumerate(pairwise(args)):
            if word == "--summary" and _is_input(Path(following)):
                args[at] = "--summary=-"
        return super().parse_args(ctx, args)


def _is_input(path: Path) -> bool:
    from arcwise.workflows.summary import is_summary

    return path.suffix.lower() in AUDIO_SUFFIXES or path.is_dir() or (path.is_file() and not is_summary(path))


@click.command(cls=_Find)
@click.argument("examples", type=INPUT)
@option.together(
    option.recordings, option.output("Write the table here, resumably.", type=OUTPUT_EITHER, metavar="FILE")
)
@click.option(
    "--format",
    type=option.choice("raven", "audacity", "csv"),
    help="With audacity and several recordings, -o names a folder.  [default: csv for .csv, else raven]",
)
@click.option("--threshold", type=option.Number(0, 1), metavar="SCORE", help="Least score.  [default: 0.5]")
@click.option("--top", type=option.COUNT, metavar="N", help="The best N hits, whatever their scores.")
@click.option("--label", "labels", multiple=True, help="Search for this label only. May be repeated.")
@click.option("--truth", type=INPUT, metavar="TABLE", help="Score the search against this table.")
@click.option("--clips", type=OUTPUT_FOLDER, help="Cut the hits out, into a subfolder for each label.")
@click.option(
    "--summary",
    type=OUTPUT,
    is_flag=False,
    flag_value="-",
    metavar="[FILE]",
    help="Count hits by file, site, day and hour.",
)
@sites
@click.option("--save", type=OUTPUT, help="Keep the finder, to give as EXAMPLES later.")
@option.together(
    option.report,
    option.channel,
    option.timezone,
    option.schedule,
    option.tables,
    option.encoder,
    option.scheduler,
)
@option.together(option.jobs, option.json)
def find(
    examples: str,
    recordings: tuple[str, ...],
    report: Path | None,
    clips: Path | None,
    summary: Path | None,
    sites: str | None,
    save: Path | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Search long recordings for sounds like a few examples.

    EXAMPLES is a table of marked calls, a clip or a folder of clips, a folder with one subfolder a label, or
    a saved finder. A clip may be a whole unmarked recording: the sound that recurs in it is then learnt.
    More finders and tables may follow it, such as the verdicts from a review. A RECORDING is an audio
    file, a folder, or a CSV waveform with a time column.

    With -o, a later search to the same table does only what is new: other recordings, other labels, or what
    was left when it was stopped.
    """
    from arcwise.io.output import write_rows
    from arcwise.workflows.examples import automatic_examples, leading_examples, make_finder
    from arcwise.workflows.search import search
    from arcwise.workflows.summary import Count

    sources = [examples, *leading_examples(recordings, options["encoding"], options["columns"])]
    if not (recordings := recordings[len(sources) - 1 :]):
        if not save:
            raise click.UsageError("Missing argument 'RECORDING...'.")
        names = "labels", "encoder", "n_jobs", "audio", "columns", "encoding", "outputs"
        (finder := make_finder(sources, **{name: options[name] for name in names})).save(save)
        if as_json:
            return echo_json({"finder": save, "labels": finder.classes_, "examples": len(finder.examples_)})
        for line in automatic_examples(finder):
            say(line)
        return say(f"Learnt from {counted(len(finder.examples_), 'example')}, and wrote {save}.")
    is_piped = not (options["output"] or as_json)
    if summary == Path("-") and is_piped:
        raise InputError("--summary and the table cannot share standard output: give -o, or --summary=FILE")
    options["output"] = "-" if is_piped else options["output"]
    found = search(sources, recordings, clips=clips, sites=sites, **options)
    if save:
        found.finder.save(save)
    if report:
        from arcwise.report.review import write_search

        write_search(report, found, sites)
    counts = found.summary(sites) if summary else None
    if summary and (summary != Path("-") or not as_json):
        write_rows(
            None if summary == Path("-") else summary, [Count._fields, *(counts or ())], writer="summary"
        )
    if as_json:
        return echo_json(_as_json(found, counts))
    resumed = (
        f" An earlier run had done {found.resumed_hours / found.hours:.0%}." if found.resumed_hours else ""
    )
    say(f"{found}{resumed}")
    for line in (*automatic_examples(found.finder), *found.misses()):
        say(line)
    for line in found.scores.lines() if found.scores else ():
        (say if is_piped or summary == Path("-") else echo)(line)


def _as_json(found: Any, counts: list[Any] | None) -> dict[str, Any]:
    return (
        {name: getattr(found, name) for name in ("hours", "resumed_hours", "threshold")}
        | {"recordings": len(found.clocks), "hits": list(map(event_fields, found.hits))}
        | {"automatic": [event_fields(one.event) for one in found.finder.examples_ if one.automatic]}
        | {"best": list(map(event_fields, found.best.values()))}
        | ({"summary": [count._asdict() for count in counts]} if counts is not None else {})
        | ({"truth": asdict(found.scores)} if found.scores else {})
    )
