"""A study as it stands: its recordings, the search that is in hand, and the calls with their verdicts."""

import hashlib
import json
import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from arcwise.errors import warn
from arcwise.files import FilePath, is_file
from arcwise.io.listing import Inputs, list_events, named_paths
from arcwise.io.options import ReadOptions
from arcwise.signals.event import Event
from arcwise.study import searches, tables
from arcwise.study.actions import SENT, TABLE, Judgement
from arcwise.study.calls import Calls
from arcwise.study.columns import HitColumns
from arcwise.study.edited import anchored, has_columns
from arcwise.study.folder import VERDICTS_NAME, is_sound, round_number, round_path
from arcwise.study.hits import Hits
from arcwise.study.intake import changes_since, distinct
from arcwise.study.places import Places
from arcwise.study.searches import Searched
from arcwise.study.settings import StudySettings, changed_settings, stored_settings
from arcwise.study.sheet import FOUND_COLUMNS, read_rows
from arcwise.study.store import LISTENER, Store

NO_HITS = Hits.of(HitColumns(), {})
EARLIER = "came with the page"  # In place of a listener, in the rows that a page only hands back.
MARKS = " as marks"  # After a table's name, for its rows with no score once they are learnt from.


class Study:
    """Opened by `open` for a table or a folder, or by `take` for hits that are in memory.

    Attributes
    ----------
    search : Searched or None
        The one that is in hand.
    given : list of int
        The numbers of the study's recordings.
    are_named : bool
        Whether those were named, or are in a search's record, as against being all that a table mentions.
    generation : int
        It goes up whenever the positions of the calls change, or the lists that they are in.
    n_learnings : int
        How often it went up for learning alone.
    revision : int
        It goes up with any change.
    """

    def __init__(
        self, folder: Path | None = None, *, listener: str = LISTENER, is_copy: bool = False, **options: Any
    ) -> None:
        self.folder, self._options = folder, options
        self.store = Store(folder, ReadOptions(**options), listener, is_copy=is_copy)
        self.database, self.recordings = self.store.database, self.store.recordings
        self.search: Searched | None = None
        self.arriving: Hits | None = None  # Those of a search that is under way.
        self._learnt: tuple[dict[str, Any], Hits] | None = None
        self.given, self.are_named = list[int](), False
        self.generation = self.revision = self.n_learnings = 0
        self.has_faint_hits = False  # Whether some of several tables are those of reviews.
        self._source: FilePath | None = None
        self._is_pinned, self._listed = False, list[int]()
        self._named: list[FilePath] = []  # Its recordings as they were given, if more may come.
        self._known_search: int | None = None
        self._layout: object = None
        self._attached: object = None
        self._names: list[str] = []
        self._calls: Calls
        self._as_searched: Calls | None = None  # Where those differ.

    def open(self, source: FilePath, recordings: Inputs = (), *, original: bool = False) -> None:
        """Take up its latest search, or with ``original`` the table that is named."""
        is_table = is_file(source) and not is_sound(source)
        is_table &= not (self.folder and Path(source).absolute() == self.folder / VERDICTS_NAME)
        self._source = source if is_table else None
        self._is_pinned = is_table and (original or bool(round_number(source)))
        with self.store.writing():
            self.database.set(project=self.database.setting("project") or self.recordings.project)
            self._list([source] if is_sound(source) else [], recordings)
            self.choose_search()

    def look_again(self) -> None:
        """Take in the recordings that have come into the study's folders, or changed, since it was opened."""
        if self._named and all(Path(path).exists() for path in self._named):
            with self.store.writing():
                before = self._listed
                self.recordings.forget_stamps()
                self._list([], self._named)
                self._listed = (
                    list(dict.fromkeys([*self._listed, *before])) if {*self._listed} - {*before} else before
                )
                self._use(self.search)

    def take(self, table: tables.Table, name: str = "the hits") -> None:
        with self.store.writing():
            self._use(self._store(table, self.recordings.key(name), "", ""))

    def list_recordings(self, recordings: Inputs) -> dict[str, Any]:
        """Name them before a table is read, and give the options by which that finds them."""
        with self.store.writing():
            self._list([], recordings)
        return self._options

    @contextmanager
    def current(self, *, as_searched: bool = False) -> Iterator[Calls]:
        """For reading, with all that other programs have written. What is measured is ``as_searched``."""
        with self.store.lock, self.database.opened():
            if not self.database.is_in_transaction and self.store.is_behind():
                with self.changing():
                    pass
            calls = self._up_to_date()
            if as_searched and self.arriving is None and self._learning():
                calls = self._as_searched = self._as_searched or self.calls(self.settings)
                calls.places.catch_up()
            yield calls

    @contextmanager
    def changing(self) -> Iterator[Calls]:
        """For one action, which is in the database and then in ``verdicts.csv`` when the block ends."""
        with self.store.lock, self.database.opened():
            is_outermost = not self.database.is_in_transaction
            with self.store.writing():
                if is_outermost and self._last_search() != self._known_search:
                    self.choose_search()
                self.store.read_sheet(self.hits)
                yield self._up_to_date()
            if is_outermost:
                self.store.write_sheet(self._up_to_date().places.paths)

    @property
    def settings(self) -> StudySettings:
        return stored_settings(self.database, self.recordings)

    def set(self, **given: Any) -> None:
        """Keep those settings that are not None."""
        with self.store.writing():
            self.database.set(**changed_settings(self.settings, given, self.recordings))

    def hits(self, *, as_searched: bool = False) -> Hits:
        """With their labels as they are called now."""
        if self.arriving is not None:
            return self.arriving
        hits, names = self._unrenamed(as_searched)
        return hits.renamed(names)

    def learnt_signatures(self) -> dict[str, str]:
        """For each label that has learnt since the search in hand, that of its lessons."""
        about = learnt[0] if (learnt := self._learning()) else {"labels": {}}
        return {
            self.store.log.label_now(label, about["change"]): own for label, own in about["labels"].items()
        }

    def keep_learnt(self, hits: Hits, signatures: dict[str, str], change: int) -> None:
        """Every label's hits, to be shown in place of the search's. Their labels are as of a change."""
        about = {"search": self.search and self.search.id, "change": change, "labels": signatures}
        self.database.rows("DELETE FROM hits WHERE search = ?", searches.LEARNT)
        hits.store(self.database, searches.LEARNT)
        self.database.set(learnt=about)
        self._learnt, self.n_learnings = (about, hits), self.n_learnings + 1

    def label_now(self, label: str) -> str:
        return self.store.log.label_now(label, self.search.after_change) if self.search else label

    def calls(self, settings: StudySettings, hits: Hits | None = None) -> Calls:
        """Afresh, by the sites and days of any settings. The hits are by default those of the full search."""
        zones = [own["timezone"] for own in self.search.about["records"]] if self.search else []
        zone = settings.timezone or next(filter(None, zones), None)
        encoding = self._options.get("encoding")
        places = Places(self.recordings, self.given, settings.sites, zone, settings.night, encoding)
        hits = self.hits(as_searched=True) if hits is None else hits
        (calls := Calls(hits, places, self.search.runs if self.search else {})).attach(
            self.store.log.standing
        )
        return calls

    def rounds(self) -> list[int]:
        """The numbers of the review's own searches, from the latest."""
        stored = [
            self.recordings.path_at(each.source) for each in Searched.find(self.database, self.recordings)
        ]
        on_disk = self.folder.glob("hits-*.csv") if self.folder else ()
        own = [
            path
            for path in [*stored, *on_disk]
            if Path(path).parent.name == (self.folder and self.folder.name)
        ]
        return sorted(set(filter(None, map(round_number, own))), reverse=True)

    def choose_search(self, *, is_new: bool = False) -> None:
        """The review's last finished search, unless the source is later. One that was stopped comes last."""
        self._is_pinned &= not is_new
        source, finished, stopped = self._source, None, None
        for number in () if self._is_pinned or not self.folder else self.rounds():
            search = self._searched(round_path(self.folder or Path(), number))
            if not search.is_stopped:
                finished = search
                break
            stopped = stopped or search
        if source and finished and not self._stored(source) and searches.time_of(source) <= finished.time:
            source = None  # It need not be read.
        own = self._searched(source) if source else None
        if own and not (finished and own.time <= finished.time):
            is_only_marks = stopped and own.time <= stopped.time and np.isnan(own.hits.score).all()
            finished = stopped if is_only_marks else own
        others = Searched.find(self.database, self.recordings)
        self._use(finished or stopped or next(reversed(others), None))

    def take_verdicts(self, sources: Inputs) -> None:
        """Those of other listeners. Each table is one, unless it has a column ``listener``."""
        is_list = isinstance(sources, list | tuple) and not any(isinstance(each, Event) for each in sources)
        for source in sources if is_list else [sources]:
            is_path = isinstance(source, str | os.PathLike)
            rows = [row for row in self._rows_in(source) if row.verdict or row.score is None]
            name = (
                self.recordings.key(source) if is_path else hashlib.sha256(ascii(rows).encode()).hexdigest()
            )
            by_listener = defaultdict(list)
            for row in rows:
                notes = {heading.casefold(): cell for heading, cell in json.loads(row.notes or "{}").items()}
                listener = notes.get("listener") or (name if is_path else "given verdicts")
                by_listener[listener].append(row._replace(verdict=row.verdict or "POS", call=0, notes=None))
            for listener, own in by_listener.items():
                own, contrary = distinct(own)
                for row in contrary:
                    where = row.event(self.recordings.path(row.recording)).name
                    warn(f"{listener}: both accepts and rejects {where}, which is taken as unsure")
                own = [row._replace(verdict="UNK") if row in contrary else row for row in own]
                kind, voice = (TABLE, name) if listener == EARLIER else (SENT, listener)
                self.take_rows(own, f"{name} by {listener}", kind, voice)

    def take_rows(
        self, rows: Sequence[Judgement], source: str, kind: str, listener: str, hits: Hits | None = None
    ) -> None:
        said = changes_since(
            self.store.log, source, distinct(rows)[0], self.hits(as_searched=True) if hits is None else hits
        )
        self.store.add(kind, said, source=source, listener=listener)

    def judgements(self, events: Sequence[Event]) -> list[Judgement]:
        paths = list(dict.fromkeys(event.path for event in events))
        numbers = dict(zip(paths, self.recordings.add(paths)))
        return [Judgement.of(tables.named(event), numbers[event.path]) for event in events]

    def _learning(self) -> tuple[dict[str, Any], Hits] | None:
        """What `keep_learnt` was given, by any program, unless there has been a search since."""
        about = self.database.setting("learnt")
        if not (about and about["labels"] and about["search"] == (self.search and self.search.id)):
            self._learnt = None
        elif not (self._learnt and self._learnt[0] == about):
            self._learnt = about, Hits.stored(self.database, searches.LEARNT)
        return self._learnt

    def _unrenamed(self, as_searched: bool = False) -> tuple[Hits, list[str]]:
        """And what each of their labels is called now."""
        hits, change = (self.search.hits, self.search.after_change) if self.search else (NO_HITS, 0)
        if not as_searched and (learnt := self._learning()):
            hits, change = learnt[1], learnt[0]["change"]
        return hits, [self.store.log.label_now(label, change) for label in hits.labels]

    def _rows_in(self, source: Inputs) -> list[Judgement]:
        if has_columns(source, FOUND_COLUMNS):  # As a page downloads it, and a review keeps it.
            return read_rows(source, self.store.options, self.recordings).said
        events = list_events(source, **self._options)
        events = anchored(events, source) if isinstance(source, str | os.PathLike) else events
        notes = [json.dumps(dict(event.extra)) if event.extra else None for event in events]
        return [row._replace(notes=own) for row, own in zip(self.judgements(events), notes)]

    def _list(self, own: list[FilePath], recordings: Inputs) -> None:
        encoding = self._options.get("encoding")
        paths = tables.recording_paths(own, encoding) + tables.recording_paths(recordings, encoding)
        if named := [*own, *named_paths(recordings)]:
            self.database.set(recordings=list(map(self.recordings.key, named)))
            self._named = named if any(Path(path).is_dir() for path in named) else []
        self._options = self._options | {"among": paths}
        self.store.options = replace(self.store.options, among=paths)
        numbers = self.recordings.add(paths, is_preferred=True)
        self._listed = list(dict.fromkeys(numbers))
        for problem in self.recordings.copies(paths) if len(self._listed) < len(paths) else ():
            warn(problem)

    def _use(self, search: Searched | None) -> None:
        is_same = search and self.search and search.id == self.search.id
        self.search, self._known_search = self.search if is_same else search, self._last_search()
        planned = self.search.about["planned"] if self.search else []
        if not (self._listed or planned):
            earlier = map(self.recordings.path_at, self.database.setting("recordings", []))
            self._list([], [path for path in earlier if Path(path).exists()])
        judged = {said.recording for said in self.store.log.standing.values()}
        mentioned = np.unique(self.search.hits.file).tolist() if self.search and not planned else []
        self.are_named = bool(self._listed or planned)
        self.given = self._listed or planned or sorted(mentioned or judged, key=self.recordings.path)
        if not self._listed:
            self.recordings.seek(self.given)
        self.recordings.seek(sorted(judged), among=self.given)

    def _stored(self, table: FilePath) -> Searched | None:
        return next(iter(Searched.find(self.database, self.recordings, self.recordings.key(table))), None)

    def _searched(self, table: FilePath) -> Searched:
        """A table's search, which is read only if the table is new or has changed."""
        given = {name: self._options.get(name) for name in ("audio", "columns", "encoding")}
        options = ascii(given) if any(given.values()) and not round_number(table) else ""
        old = self._stored(table)
        if old and (not is_file(table) or (old.is_of(table, options) and not self._may_now_be_found(old))):
            return old
        found = tables.read_hits(table, **self._options | ({"columns": None} if round_number(table) else {}))
        time = old.time if old and old.is_of(table, "") else searches.time_of(table, found.records)
        return self._store(found, self.recordings.key(table), searches.stamp_of(table, options), time)

    def _may_now_be_found(self, search: Searched) -> bool:
        """Whether recordings were named among which may be some that its table's paths did not lead to."""
        unknown = [at for at, content in enumerate(self.recordings.contents) if not content.digest]
        lost = [at for at in unknown if not self.recordings.is_present(at)] if self._listed else []
        return bool(lost and np.isin(lost, search.hits.file, kind="table").any())

    def _store(self, table: tables.Table, source: str, stamp: str, time: str) -> Searched:
        log = self.store.log
        search, numbers = searches.store_search(
            self.database, self.recordings, table, source, stamp, time, log.last_change
        )
        rows = [Judgement.of(event, numbers[event.path]) for event in table.verdicts]
        self.take_rows(rows, source, TABLE, source, search.hits)
        if log.said_by(source + MARKS):
            unscored = np.flatnonzero(np.isnan(search.hits.score)).tolist()
            judged = {row._replace(verdict=None) for row in rows}
            marks = (row for row in map(search.hits.judgement, unscored) if row not in judged)
            rows = [row._replace(verdict="POS") for row in marks]
            self.take_rows(rows, source + MARKS, TABLE, source, search.hits)
        return search

    def _last_search(self) -> int | None:
        return self.database.rows("SELECT max(id) FROM searches")[0][0]

    def _up_to_date(self) -> Calls:
        log, settings = self.store.log, self.settings
        hits, names = self._unrenamed() if self.arriving is None else (self.arriving, [])
        places = settings.sites, settings.timezone, self.given, self.recordings.n_moves
        if (layout := (self.search, hits, log, places)) != self._layout:
            self._calls, self._layout = self.calls(settings, self.hits()), layout
            self.generation, self._as_searched = self.generation + 1, None
        elif names != self._names:
            self._calls.rename(self.hits())
            self.generation += len(set(names)) != len(set(self._names)) or bool(self._as_searched)
            self._as_searched = None
        if settings.night != self._calls.places.night:
            self._calls.count_by(settings.night)
            self.generation, self._as_searched = self.generation + 1, None
        self._names = names
        if (state := (self.generation, len(log.actions), settings)) != self._attached:
            for calls in filter(None, [self._calls, self._as_searched]):
                calls.attach(log.standing)
            self._attached, self.revision = state, self.revision + 1
        self._calls.places.catch_up()
        return self._calls
