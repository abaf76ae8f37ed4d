"""A survey's tables, in the shapes that R takes as they are."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from arcwise.io.output import path_in, write_rows
from arcwise.io.tables import write_table
from arcwise.study.precision import Level
from arcwise.study.survey import Survey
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
    if survey.undated:
        tables["undated.csv"] = _undated_rows(survey, folder / "undated.csv")
    events = {"detections.csv": [event for own in labels for event in own.detections]}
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
    )
    for label, own in survey.labels.items():
        found, level = own.precision, own.precision.level
        measured = (level.threshold, *np.round(level[-3:], 4)) if level else [None] * 4
        numbers = found.wanted, *measured, found.hits, found.sampled, found.more, own.threshold
        yield label, *map(_cell, numbers), len(own.detections), found


def _precision_rows(survey: Survey) -> Rows:
    yield "label", *Level._fields[:-2], "precision_low", "precision_high"
    for label, own in survey.labels.items():
        for level in own.precision.levels:
            yield label, *map(_cell, (*level[:-3], *np.round(level[-3:], 4)))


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
