"""A study's searches: each with its hits, the record of its settings, and the stretches that it covered."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from arcwise.files import FilePath, digest_of, is_file
from arcwise.io.content import Content
from arcwise.models.shortlist import SKETCH, Listed, Snippet
from arcwise.study.database import Database
from arcwise.study.hits import Hits
from arcwise.study.recordings import Recordings
from arcwise.study.tables import Table
from arcwise.workflows.record import Record, read_record, record_fields, record_from, record_path, relocated

LEARNT = -1  # In place of a search's id, for the hits as they have been ranked since.


class Stretch(NamedTuple):
    """Of a recording, in seconds, with the labels that were sought in it."""

    file: int
    start: float
    end: float
    labels: tuple[str, ...]
    channel: int | None = None


@dataclass(frozen=True, eq=False)
class Searched:
    """A row of the table of searches. The rest is read when it is first wanted."""

    database: Database
    recordings: Recordings
    id: int
    source: str  # Its table's stored path.
    stamp: str
    time: str
    is_stopped: bool
    after_change: int  # The renamings since then apply to its labels.

    @classmethod
    def find(cls, database: Database, recordings: Recordings, source: str | None = None) -> "list[Searched]":
        """Those of one table, or all, from the oldest."""
        columns = "id, source, stamp, time, is_stopped, after_change"
        rows = database.rows(
            f"SELECT {columns} FROM searches WHERE ? IN (source, '') ORDER BY id", source or ""
        )
        return [cls(database, recordings, *row) for row in rows]

    @cached_property
    def hits(self) -> Hits:
        return Hits.stored(self.database, self.id)

    @cached_property
    def about(self) -> dict[str, Any]:
        """The fields of its `Table` but the rows, with recordings by number, and which were ``planned``."""
        return json.loads(self.database.rows("SELECT about FROM searches WHERE id = ?", self.id)[0][0])

    def records(self) -> list[Record]:
        """Without their clocks and effort."""
        return [relocated(record_from(own), self.recordings.path_at) for own in self.about["records"]]

    def effort(self) -> list[Stretch]:
        rows = self.database.rows("SELECT * FROM effort WHERE search = ? ORDER BY rowid", self.id)
        labels = {text: tuple(json.loads(text)) for text in {row[4] for row in rows}}
        return [
            Stretch(file, start, end, labels[text], channel) for _, file, start, end, text, channel in rows
        ]

    @cached_property
    def runs(self) -> dict[int, int]:
        """For each recording that came after the first run, the one in which it was first searched."""
        return dict(self.about.get("runs", []))

    @property
    def shortlisted(self) -> list[str]:
        """The labels that have a shortlist. Only those of the review's last search do."""
        return [
            label for (label,) in self.database.rows("SELECT label FROM sketches WHERE search = ?", self.id)
        ]

    def shortlist(self, label: str) -> Listed:
        """Its files are the study's numbers."""
        paths, own = list(map(self.recordings.path, range(len(self.recordings.contents)))), (label, self.id)
        ((row,),) = self.database.rows("SELECT rowid FROM sketches WHERE label = ? AND search = ?", *own)
        rows = self.database.rows("SELECT * FROM snippets WHERE label = ? AND search = ?", *own)
        snippets = [Snippet(paths[file], *rest) for file, *rest, _ in rows]
        return Listed(paths, np.frombuffer(self.database.blob("sketches", "cells", row), SKETCH), snippets)

    def keep(self, shortlists: Mapping[Any, Listed]) -> None:
        """In place of any other search's, and of what was learnt from those."""
        for table in "snippets", "sketches":
            self.database.rows(f"DELETE FROM {table}")
        self.database.rows("DELETE FROM hits WHERE search = ?", LEARNT)
        self.database.set(learnt=None)
        for label, (paths, sketches, snippets) in shortlists.items():
            numbers = {path: self.recordings.find(path) for path in paths}
            sketches["file"] = np.array(list(numbers.values()))[sketches["file"]]
            ordered = sketches[np.argsort(sketches["file"], kind="stable")]
            self.database.put("sketches", [(str(label), ordered.tobytes(), self.id)])
            rows = (
                (numbers[path], start, end, str(label), *rest, self.id)
                for path, start, end, _, *rest in snippets
            )
            self.database.put("snippets", rows)

    def is_of(self, table: FilePath, options: str) -> bool:
        """Whether the table is as it was read. With no ``options``, those given then still hold."""
        quick, digest, then = json.loads(self.stamp)
        return options in ("", then) and (quick == _quick_stamp(table) or digest == _digest(table))


def store_search(
    database: Database, recordings: Recordings, table: Table, source: str, stamp: str, time: str, change: int
) -> tuple[Searched, dict[Any, int]]:
    """In place of any from the same source. Also gives the number of each path in it."""
    noted: dict[str, Content] = {}
    for record in table.records:
        noted |= {path: Content(clock=clock) for path, clock in record.clocks.items()} | record.contents
    planned, examples = list(noted), [one for record in table.records for one in record.examples.values()]
    others = [*dict.fromkeys(table.rows["path"]), *(event.path for event in [*table.verdicts, *examples])]
    paths: list[Any] = list(dict.fromkeys([*planned, *others, *table.thinned, *(table.covered or ())]))
    numbers = dict(zip(paths, recordings.add(paths, noted)))
    copies = recordings.copies(planned)
    emptied: dict[str, Any] = {
        "clocks": {},
        "effort": [],
        "contents": {},
        "tallies": None,
        "runs": {},
        "work": "",
    }
    light = [replace(record, **emptied, problems=[*record.problems, *copies]) for record in table.records]
    files = list(dict.fromkeys(numbers[path] for path in planned))
    about = {
        "records": [record_fields(relocated(record, recordings.key)) for record in light],
        "presumed": table.presumed,
        "covered": None if table.covered is None else [numbers[path] for path in table.covered],
        "thinned": [numbers[path] for path in table.thinned],
        "planned": files,
        "sizes": [recordings.contents[at].size for at in files],
        "runs": [(numbers[path], run) for record in table.records for path, run in record.runs.items()],
    }
    for old in (earlier := Searched.find(database, recordings, source)):
        change = old.after_change
        for name, column in ("searches", "id"), ("effort", "search"), ("hits", "search"):
            database.rows(f"DELETE FROM {name} WHERE {column} = ?", old.id)
    is_stopped = any(record.is_stopped for record in table.records)
    database.put(
        "searches", [(None, source, stamp, time, is_stopped, change, json.dumps(about, default=int))]
    )
    (search,) = Searched.find(database, recordings, source)
    Hits.of(table.rows, numbers).store(database, search.id)
    for old in earlier:  # Its table was edited or saved again.
        for name in "snippets", "sketches":
            database.rows(f"UPDATE {name} SET search = ? WHERE search = ?", search.id, old.id)
    for record in table.records:
        rows = (
            (numbers[str(path)], start, end, json.dumps(labels)) for path, start, end, labels in record.effort
        )
        database.put("effort", ((search.id, *row, record.channel and int(record.channel)) for row in rows))
    return search, numbers


def stamp_of(table: FilePath, options: str) -> str:
    return json.dumps([_quick_stamp(table), _digest(table), options])


def time_of(table: FilePath, records: Sequence[Record] | None = None) -> str:
    """When its search ended, in UTC. A copy does not change what the record says."""
    record = read_record(table)[0] if records is None else next(iter(records), None)
    return record.time if record else datetime.fromtimestamp(Path(table).stat().st_mtime, UTC).isoformat()


def _files(table: FilePath) -> list[Path]:
    return list(filter(is_file, [Path(table), record_path(table)]))


def _quick_stamp(table: FilePath) -> list[int]:
    return [part for file in _files(table) for part in (file.stat().st_size, file.stat().st_mtime_ns)]


def _digest(table: FilePath) -> str:
    return "".join(map(digest_of, _files(table)))
