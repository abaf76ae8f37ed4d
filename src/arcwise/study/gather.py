"""Gather the hits and verdicts of a survey into a study in memory, so that no file is changed."""

from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from arcwise.errors import InputError, notify
from arcwise.files import FilePath
from arcwise.io.listing import Inputs
from arcwise.signals.event import Event
from arcwise.study.folder import is_review, review_folder, round_number, round_path
from arcwise.study.orphans import report_orphans
from arcwise.study.study import Study
from arcwise.study.tables import Table, joined, read_hits, relabelled


def gathered(hits: Inputs, recordings: Inputs, verdicts: Inputs, options: dict[str, Any]) -> Study:
    is_list = isinstance(hits, list | tuple) and hits and not any(isinstance(each, Event) for each in hits)
    sources = list(hits) if is_list else [hits]
    if len(sources) == 1 and _has_review(sources[0]):
        study = _review_of(sources[0], recordings, options)
    else:
        study = Study(**options)
        options = study.list_recordings(recordings)
        study.take(joined(_table(study, source, recordings, options) for source in sources), _name(sources))
    with study.changing():
        study.take_verdicts(verdicts)
    for source in sources:
        if isinstance(source, str | PathLike):
            report_orphans(source, study)
    return study


def _name(sources: list[Inputs]) -> str:
    return str(sources[0]) if isinstance(sources[0], str | PathLike) else "the hits"


def _has_review(source: Inputs) -> bool:
    return isinstance(source, str | PathLike) and Path(source).exists() and is_review(review_folder(source))


def _review_of(source: FilePath, recordings: Inputs, options: dict[str, Any]) -> Study:
    """A copy of it, with the table that is named in hand."""
    study = Study(folder := review_folder(source), is_copy=True, **options)
    study.open(source, recordings, original=True)
    if study.search is None:
        raise InputError(f"{source}: is a folder in which no review has searched; name a table of hits")
    latest = round_path(folder, max(study.rounds(), default=0))
    is_later = (
        latest.exists() and Path(source).is_file() and latest.stat().st_mtime > Path(source).stat().st_mtime
    )
    if is_later and not round_number(source):
        notify(source, f"its review has searched again: to survey those hits, name {folder}")
    return study


def _table(study: Study, source: Inputs, recordings: Inputs, options: dict[str, Any]) -> Table:
    """With the verdicts that stand in its review, if it has one."""
    if not _has_review(source):
        return read_hits(source, **options)
    own = _review_of(source, recordings, options)
    with own.current() as calls:
        path = own.recordings.path_at(own.search.source if own.search else "")
        table = read_hits(path, **options)
        verdicts = [said.event(calls.places.paths[said.recording]) for said in calls.judgements.values()]
    study.has_faint_hits |= bool(round_number(path))
    return replace(relabelled(table, own.label_now), verdicts=verdicts)
