"""A survey's tables, in the shapes that R takes as they are."""

from collections.abc import Iterator, Sequence
from dataclasses import astuple, replace
from pathlib import Path
from typing import Any

import numpy as np

from arcwise.io.output import path_in, write_rows
from arcwise.io.tables import write_table
from arcwise.signals.event import Event
from arcwise.study.precision import Level
from arcwise.study.survey import Survey
from arcwise.study.tally import Tally
from arcwise.workflows.clips import folder_names

WRITER = "survey"
Rows = Iterator[Sequence[object]]


def write_tables(scratch: Path, survey: Survey, folder: Path) -> None:
    """Into a ``scratch`` folder, from which they will move to the other."""
    labels = survey.labels.values()
    tables = {
        f"history_{name}.csv": _history_rows(survey, label) for label, name in file_names(survey).items()
    }
    tables["effort.csv"] = _effort_rows(survey)
    tables["thresholds.csv"] = _threshold_rows(survey)
    tables["precision.csv"] = _precision_rows(survey)
    tables["missing.csv"] = _missing_rows(survey)
    tables["bouts.csv"] = _bout_rows(survey, folder / "bouts.csv")
    if any(own.recalls for own in labels):
        tables["recall.csv"] = _recall_rows(survey)
    if any(own.daylight.seconds for own in labels):
        tables["sun.csv"] = _sun_rows(survey)
    if survey.undated:
        tables["undated.csv"] = _undated_rows(survey, folder / "undated.csv")
    events = {"detections.csv": [event for own in labels for event in _timed(own)]}
    if waiting := [event for own in labels for event in own.to_judge]:
        events["to_judge.csv"] = waiting
    for name, rows in tables.items():
        write_rows(scratch / name, rows, writer=WRITER)
    for name, own in events.items():
        write_table(own, scratch / name, always=["score", "clock", "verdict"], writer=WRITER)


def file_names(survey: Survey) -> dict[str, str]:
    """What stands for each label in the names of files."""
    return folder_names(survey.labels)


def _history_rows(survey: Survey, label: str) -> Rows:
    yield "site", *survey.days
    for site, row in zip(survey.sites, survey.history(label)):
        yield site, *map(_cell, row)


def _effort_rows(survey: Survey) -> Rows:
    """Site by site, as ``unmarked`` takes observation covariates."""
    grids = {"hours": survey.hours()}
    for label, name in file_names(survey).items():
        if not np.array_equal(own := survey.hours(label), grids["hours"], equal_nan=True):
            grids[f"hours_{name}"] = own
    yield "site", "date", *grids
    for row, site in enumerate(survey.sites):
        for at, day in enumerate(survey.days):
            yield site, day, *(_cell(grid[row, at]) for grid in grids.values())


def _missing_rows(survey: Survey) -> Rows:
    yield "label", "site", "date", "reason"
    for label in survey.labels:
        for (site, day), reason in survey.reasons(label).items():
            yield label, site, day, reason


def _threshold_rows(survey: Survey) -> Rows:
    yield (
        *("label", "wanted_precision", "threshold", "precision", "precision_low", "precision_high"),
        *("hits", "sampled", "more_to_judge", "threshold_used", "detections", "note"),
        *("recall", "recall_low", "recall_high"),
    )
    for label, own in survey.labels.items():
        found, level = own.precision, own.precision.level
        measured = (level.threshold, *np.round(level[-3:], 4)) if level else [None] * 4
        numbers = found.wanted, *measured, found.hits, found.sampled, found.more, own.threshold
        recall = (
            (own.recall.recall, own.recall.low, own.recall.high)
            if own.recall and own.recall.calls
            else [np.nan] * 3
        )
        yield label, *map(_cell, numbers), len(own.detections), found, *map(_cell, np.round(recall, 4))


def _precision_rows(survey: Survey) -> Rows:
    yield "label", *Level._fields[:-2], "precision_low", "precision_high"
    for label, own in survey.labels.items():
        for level in own.precision.levels:
            yield label, *map(_cell, (*level[:-3], *np.round(level[-3:], 4)))


def _recall_rows(survey: Survey) -> Rows:
    yield (
        "label",
        "threshold",
        "stretches",
        "seconds",
        "calls",
        "found",
        "recall",
        "recall_low",
        "recall_high",
    )
    for label, own in survey.labels.items():
        for each in own.recalls:
            yield label, *map(_cell, np.round(astuple(each)[:-1], 4))


def _bout_rows(survey: Survey, table: Path) -> Rows:
    yield "label", "site", "path", "start_s", "duration_s", "clock", "calls", "pause_s"
    for label, own in survey.labels.items():
        for site, (first, *rest), seconds in own.bouts.bouts:
            place = (
                path_in(table, first.path),
                round(first.start, 6),
                seconds,
                first.clock and first.clock.isoformat(),
            )
            yield label, site, *place, 1 + len(rest), _cell(own.bouts.pause)


def _sun_rows(survey: Survey) -> Rows:
    yield "label", "site", "event", "hours_after", "detections", "hours"
    for label, own in survey.labels.items():
        for slot, seconds in sorted(own.daylight.seconds.items()):
            yield label, *slot, own.daylight.counts[slot], _cell(seconds / 3600)


def _timed(own: Tally) -> Iterator[Event]:
    """Its detections with their bouts, their intervals and the hours from the sun's events."""
    bouts = {id(call): number for number, bout in enumerate(own.bouts.bouts, 1) for call in bout.calls}
    columns: dict[str, Sequence[Any]] = {
        "bout": [bouts[id(call)] for call in own.detections],
        "interval_s": own.bouts.intervals,
    }
    if own.daylight.seconds:
        columns |= {f"hours_after_{event}": hours for event, hours in own.daylight.hours.items()}
    for event, *cells in zip(own.detections, *columns.values()):
        added = {name: str(_cell(cell and round(cell, 4))) for name, cell in zip(columns, cells)}
        yield replace(event, extra={**(event.extra or {}), **added})


def _undated_rows(survey: Survey, table: Path) -> Rows:
    yield "path", "site", "label", "detections", "hours"
    for label, own in survey.labels.items():
        for cell, seconds in own.seconds.items():
            if cell.undated:
                path = path_in(table, cell.undated)
                yield path, cell.site, label, own.counts[cell], _cell(seconds / 3600)


def _cell(value: float | None) -> object:
    """As R reads it."""
    if value is None or np.isnan(value):
        return "NA"
    return int(value) if value == int(value) else float(f"{value:.7g}")
