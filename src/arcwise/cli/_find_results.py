"""What ``find`` writes and prints."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from arcwise.cli._common import echo_json
from arcwise.cli._console import counted, echo, progress, say, terminal_safe
from arcwise.cli._find_inputs import shared_folder
from arcwise.cli._find_search import Found
from arcwise.errors import InputError
from arcwise.jobs.clips import write_clips
from arcwise.jobs.summary import Count, summarise
from arcwise.models.finder import Finder
from arcwise.models.hit_scores import HitScores, score_hits
from arcwise.signals.event import Event, FilePath
from arcwise.signals.output import refuse_overwriting, write_rows
from arcwise.signals.tables import write_table

_HIT_FIELDS = "path", "start", "end", "label", "low", "high", "score", "channel", "example", "clock"


def table_paths(output: Path | None, format: str, paths: Sequence[FilePath]) -> dict[FilePath, Path]:
    """Audacity labels cannot name a file, so each recording gets its own, laid out as the recordings are."""
    is_folder = output is not None and output.is_dir()
    if format != "audacity" or not (len(paths) > 1 or is_folder):
        if is_folder:
            raise InputError(f"{output}: is a folder; name a file")
        return {}
    if output is None or (output.exists() and not is_folder):
        raise InputError("Audacity needs a table for each recording: name a folder for them with -o")
    shared = len(shared_folder(paths))
    places = {path: [part.strip(":\\/") for part in Path(path).resolve().parts[shared:]] for path in paths}
    return {path: output.joinpath(*folders, f"{name}.hits.txt") for path, (*folders, name) in places.items()}


def protect_from(tables: Iterable[Path], inputs: Sequence[FilePath]) -> None:
    marks = [file for file in set(inputs) if Path(file).suffix == ".txt"]
    for table in tables:
        refuse_overwriting(table, marks)


def write_tables(
    found: Found, output: Path | None, format: str, tables: dict[FilePath, Path], as_json: bool
) -> None:
    if tables:
        by_file: dict[FilePath, list[Event]] = {path: [] for path in found.clocks}
        for hit in found.hits:
            by_file[hit.path].append(hit)
        for path, hits in by_file.items():
            write_table(hits, tables[path], format)
    elif output or not as_json:
        with terminal_safe():
            write_table(found.hits, output, format, recordings=found.clocks)


def write_extras(
    found: Found,
    finder: Finder,
    marks: Sequence[Event],
    report: Path | None,
    clips: Path | None,
    *,
    inputs: Sequence[FilePath],
    n_jobs: int | None,
) -> None:
    if clips:
        with progress("Cutting clips", len(found.hits)) as advance:
            for _ in write_clips(found.hits, clips, inputs=inputs, n_jobs=n_jobs):
                advance()
    if report:
        from arcwise.report.review import reviewable, write_review

        with progress("Writing the page", len(reviewable(found.hits))) as advance:
            write_review(
                report, found.hits, finder, marks=marks, summary=str(found), n_jobs=n_jobs, advance=advance
            )


def tell_saved(finder: Finder, path: Path | None, as_json: bool) -> None:
    if as_json:
        echo_json({"finder": path, "labels": finder.classes_, "examples": len(finder.examples_)})
    else:
        say(f"Learnt from {counted(len(finder.examples_), 'example')}, and wrote {path}.")


def scored(found: Found, truth: Sequence[Event], marks: Sequence[Event]) -> tuple[HitScores, int]:
    """The scores on the recordings that the truth names, and how many those are. Others may be unmarked."""
    named = {event.path for event in truth} & found.clocks.keys()
    candidates, truth = ([e for e in events if e.path in named] for events in (found.candidates, truth))
    examples = [mark for mark in marks if mark.verdict != "NEG"]
    return score_hits(candidates, found.hits, truth, examples), len(named)


def tell(
    found: Found,
    marks: Sequence[Event],
    truth: Sequence[Event] | None,
    output: Path | None,
    summary: Path | None,
    as_json: bool,
) -> None:
    """Print the outcome. Standard output gets the scores and counts only if it did not get the table."""
    result: dict[str, Any] = {"recordings": len(found.clocks), "hours": found.hours}
    result |= {"resumed_hours": found.resumed_hours, "threshold": found.query.threshold}
    if not as_json:
        say(
            f"{found} An earlier run had done {found.resumed_hours / found.hours:.0%}."
            if found.resumed_hours
            else found
        )
    if summary:
        counts = summarise(found.hits, found.query.labels or (), found.searched, found.clocks)
        result["summary"] = [count._asdict() for count in counts]
        if summary != Path("-") or not as_json:
            with terminal_safe():
                write_rows(None if summary == Path("-") else summary, [Count._fields, *counts])
    if truth:
        scores, n_named = scored(found, truth, marks)
        result["truth"] = asdict(scores) | {"recordings": n_named}
        if not as_json:
            show = echo if output and summary != Path("-") else say
            but = ", leaving out the examples" if marks else ""
            show(f"On the {counted(n_named, 'recording')} in the truth table{but}:")
            show(scores)
    if as_json:
        echo_json(
            result | {"hits": [{name: getattr(hit, name) for name in _HIT_FIELDS} for hit in found.hits]}
        )
