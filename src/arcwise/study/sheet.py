"""``verdicts.csv``: what stands, as a table for other commands and for a spreadsheet.

Its last column numbers the calls, and that column's heading says which version of the log it shows. So an
edit is found by comparing it with that version, though more verdicts have been given since it was opened.
"""

import json
import math
import re
from collections.abc import Sequence
from itertools import count
from pathlib import Path
from typing import NamedTuple

from arcwise.errors import InputError
from arcwise.files import FilePath
from arcwise.io.options import ReadOptions
from arcwise.io.output import as_text, from_text
from arcwise.study.actions import ActionLog, Judgement
from arcwise.study.edited import COLUMNS, FOLDER_ID, EditedTable, csv_text
from arcwise.study.recordings import Recordings
from arcwise.study.tables import named

FOUND_COLUMNS = "found_start_s", "found_end_s"
_NUMBERS = re.compile(r"(?i)arcwise_call_(\w+)_(\d+)")
_EDITABLE = "start", "end", "label", "low", "high", "channel", "verdict", "notes"


class Rows(NamedTuple):
    """A table of verdicts. A row's call is 0 if it has no number, and its verdict None if that is blank."""

    said: list[Judgement]
    added: list[str]  # The headings of columns that someone added.
    study: str | None  # The name of the study that wrote it,
    version: int  # and how many actions that had.


class Edits(NamedTuple):
    changed: list[Judgement]
    new: list[Judgement]
    clashing: list[Judgement]  # Calls that have since been changed in the review, and stay as they are there.


def read_rows(path: FilePath, options: ReadOptions, recordings: Recordings) -> Rows:
    events, sheet = EditedTable(path, FOUND_COLUMNS, options).read()
    first = len(COLUMNS) + len(FOUND_COLUMNS)
    added = {
        name: cells for name, cells in zip(sheet.header[first:], sheet.cells[first:]) if name != FOLDER_ID
    }
    heading = next(filter(None, map(_NUMBERS.fullmatch, list(added))), None)
    calls = added.pop(heading[0]) if heading else [""] * len(events)
    found = zip(*(sheet.numbers(len(COLUMNS) + at, optional=True).tolist() for at in (0, 1)))
    paths = list(dict.fromkeys(event.path for event in events))
    numbers, said = dict(zip(paths, recordings.add(paths, is_spelt=False))), []
    for at, (event, call, (start, end)) in enumerate(zip(events, calls, found)):
        row = Judgement.of(named(event), numbers[event.path], int(call) if call.isdecimal() else 0)
        notes = {from_text(name): from_text(cells[at]) for name, cells in added.items() if cells[at]}
        row = row._replace(found_start=start, found_end=end) if 0 <= start <= end else row
        said.append(row._replace(notes=json.dumps(notes, sort_keys=True) if notes else None))
    return Rows(
        said, list(map(from_text, added)), heading and heading[1].lower(), int(heading[2]) if heading else 0
    )


def edits_in(rows: Rows, log: ActionLog, source: str) -> Edits:
    """A three-way merge, cell by cell, of the table, the version that it came from and what now stands."""
    base = dict(ActionLog(log.actions[: rows.version]).standing)
    saved = {each.said.call: each.said for each in log.actions[rows.version :] if each.source == source}
    base |= {call: said for call, said in saved.items() if call in base}  # The same spreadsheet saves again.
    edits, numbers = Edits([], [], []), count(log.n_calls + 1)
    for row in rows.said:
        if row.call not in base or base[row.call].recording != row.recording:
            edits.new.append(row)
            continue
        then = base.pop(row.call)
        now = log.standing.get(row.call) or then._replace(verdict=None)
        own = {name: getattr(row, name) for name in _EDITABLE if _differs(name, row, then)}
        if any(_differs(name, now, then) and _differs(name, now, row) for name in own):
            edits.clashing.append(row)
        elif own := {name: cell for name, cell in own.items() if _differs(name, now, row)}:
            _edit(edits, now, now._replace(**own), log, numbers)
    for call, then in base.items():
        if log.standing.get(call) == then:
            edits.changed.append(then._replace(verdict=None))
    return edits


def _edit(edits: Edits, now: Judgement, wanted: Judgement, log: ActionLog, numbers: "count[int]") -> None:
    """A hit with new bounds is still that hit, and one with a new label is no longer a call of its own."""
    if wanted.label != now.label and now.score is not None and wanted.verdict:
        mark = wanted._replace(score=None, instead=None)
        if wanted.verdict == "POS":
            call = now.instead if now.instead in log.standing else next(numbers)
            said = [now._replace(verdict="NEG", instead=call), mark._replace(call=call)]
        else:
            said = [now._replace(verdict=wanted.verdict)]
            edits.new.append(mark)
        edits.changed.extend(each for each in said if each != log.standing.get(each.call))
        return
    if _differs("start", now, wanted) or _differs("end", now, wanted):
        first, last = now.found or (now.start, now.end)
        wanted = wanted._replace(found_start=first, found_end=last)
    if wanted.end < wanted.start or (wanted.high is not None and wanted.high < (wanted.low or 0)):
        raise InputError("a call's bounds were changed both here and in the review: move the file away")
    edits.changed.append(wanted)


def _differs(name: str, one: Judgement, other: Judgement) -> bool:
    """A spreadsheet keeps about ten figures."""
    cells = getattr(one, name), getattr(other, name)
    if isinstance(cells[0], float) and isinstance(cells[1], float):
        return not math.isclose(*cells, rel_tol=1e-8, abs_tol=1e-3 if name in ("low", "high") else 1e-6)
    return bool(cells[0] != cells[1])


class Writer:
    """It keeps each call's line, since the table is written after every action."""

    def __init__(self, path: Path, options: ReadOptions) -> None:
        self._table = EditedTable(path, FOUND_COLUMNS, options)
        self._lines: dict[int, tuple[Judgement, str]] = {}
        self._paths: Sequence[str] = ()
        self._added: Sequence[str] = ()

    def text(self, log: ActionLog, paths: Sequence[str], added: Sequence[str], study: str) -> str:
        if paths != self._paths or added != self._added:
            self._lines, self._paths, self._added = {}, paths, added
        for call, said in log.standing.items():
            if call not in self._lines or self._lines[call][0] is not said:
                notes = json.loads(said.notes or "{}")
                cells = self._table.cells(said.event(paths[said.recording]), *(said.found or (None, None)))
                cells += [*(as_text(notes.get(name, "")) for name in added), str(call)]
                self._lines[call] = said, csv_text([cells])
        header = *COLUMNS, *FOUND_COLUMNS, *map(as_text, added), f"arcwise_call_{study}_{len(log.actions)}"
        return "".join([csv_text([header]), *(self._lines[call][1] for call in log.standing)])
