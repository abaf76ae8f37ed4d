"""Mark calls, search, judge the hits and search again: all that the app of ``arcwise review`` does."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import tzinfo
from pathlib import Path
from typing import Any

import numpy as np

from arcwise.compute.checks import number
from arcwise.errors import InputError, attempt, collecting_problems, error_context, warn
from arcwise.files import FilePath, is_file
from arcwise.io.listing import Inputs, list_recordings
from arcwise.io.options import ReadOptions
from arcwise.io.recordings import Recording
from arcwise.signals.event import Event
from arcwise.study import gather
from arcwise.study.calls import ACCEPTED, UNJUDGED, Calls, Filter
from arcwise.study.edited import checked_label
from arcwise.study.precision import WANTED, Precision
from arcwise.study.survey import Survey, survey
from arcwise.study.verdicts import Change, Pairing, Verdict, VerdictTable, named
from arcwise.views.encoder import Encoder, encoder_at_hand
from arcwise.workflows.search import Search, search
from arcwise.workflows.sites import Sites

LEAST_SCORE = 0.1  # Under the usual threshold, so that a sample can show where the threshold belongs.
_SHARE_SHOWING = 0.2  # Of a search's time, at most, that goes on showing the hits so far,
_LEAST_PAUSE = 1.0  # and the least seconds between two showings.


class Review:
    """The verdicts on a table of events or a folder of recordings. Each action is on disk when it returns.

    The source is never written. Beside it, a folder ``NAME.review`` gets ``verdicts.csv``, and
    ``hits-1.csv``, ``hits-2.csv`` and so on for each search. Opening it again takes up the latest.

    Parameters
    ----------
    source : path
        A table of events, or a folder of recordings.
    recordings : files or folders, optional
        What to search. By default, all that the source names or that its search covered.
    verdicts : tables or events, optional
        Further marks and verdicts, such as those downloaded from a report page.
    output : path, optional
        The folder in which to keep ``NAME.review``.
    original : bool, default False
        Open the table that is named, though its review has searched again since.
    threshold : float, default 0.1
        The least score that a search keeps.
    sites, night, timezone : optional
        As for `survey`.
    encoder, n_jobs : optional
        As for `Finder`.
    **options
        As in `ReadOptions`.

    Attributes
    ----------
    folder : Path
    table : Path or None
        The table of the hits that are in hand.
    problems : dict
        Its keys say what could not be read.
    """

    def __init__(
        self,
        source: FilePath,
        recordings: Inputs = (),
        *,
        verdicts: Inputs = (),
        output: FilePath | None = None,
        original: bool = False,
        threshold: float | None = None,
        sites: Sites = None,
        night: bool = False,
        timezone: str | tzinfo | None = None,
        encoder: Any = None,
        n_jobs: int | None = None,
        **options: Any,
    ) -> None:
        if not Path(source).exists():
            raise InputError(f"{source}: no such file or folder")
        self.folder = gather.review_folder(source, output)
        self.table = gather.latest_table(source, self.folder)
        if original and is_file(source) and not gather.is_sound(source):
            self.table = Path(source)
        threshold = LEAST_SCORE if threshold is None else threshold
        self._threshold = number("threshold", threshold, minimum=0, maximum=1)
        self._sites, self.night, self._encoder, self._n_jobs = sites, night, encoder, n_jobs
        self._encoding = options.get("encoding")
        self.lock = threading.RLock()  # Held for each action, and by whoever reads `calls`.
        self.revision = self.generation = 0  # These count the changes of any kind, and those of the hits.
        with collecting_problems() as self.problems:
            given: list[Any] = [source] if gather.is_sound(source) else []
            given += list_recordings(recordings, encoding=self._encoding).entries
            options["among"] = paths = gather.paths_of(list_recordings(given, encoding=self._encoding))
            hits = gather.read_hits(self.table, **options) if self.table else gather.hits_of([])
            self._record = hits.record
            self._timezone = timezone or (hits.record.timezone if hits.record else None)
            self._earlier = gather.overlay(hits.verdicts, gather.read_verdicts(verdicts, **options))
            self._verdicts = VerdictTable(self.folder / gather.VERDICTS_NAME, ReadOptions(**options))
            events = [*hits.events, *(row.event for row in self._verdicts.rows if not hits.events)]
            paths = paths or list(
                hits.record.clocks if hits.record else sorted({str(e.path) for e in events})
            )
            self.places = gather.Places(paths, hits.record, sites, self._timezone, self._encoding)
            self._headers: dict[int, Recording | InputError] = {}
            self._show(hits.events)
            for at in range(len(self.places.paths)):
                self.recording(at)

    def select(self, order: str = "best", limit: int | None = None, **only: Any) -> list[Event]:
        """Calls, each with its verdict if it has one.

        Parameters
        ----------
        order : {"best", "time", "teach", "sample", "confirm"}
            By score; by recording and time; the unjudged hits that the finder is least sure of; the random
            sample that measures precision; or the best hit of each site and day with none accepted.
        limit : int, optional
        **only
            ``label``, ``site``, ``recording`` (a part of its path), ``since`` and ``until`` (dates),
            ``least`` and ``most`` (scores), ``verdict`` ("POS", "NEG", "UNK" or "unjudged").
        """
        with self.current() as calls:
            return list(map(calls.event, calls.select(order, Filter(**only))[:limit].tolist()))

    def judge(self, call: Event, verdict: str | None) -> Change:
        """Accept a call ("POS"), reject it ("NEG"), be unsure ("UNK"), or with None clear its verdict."""
        with self.current():
            event, old, removed = self._about(call)
            if verdict is None and old and not old.cells:
                raise InputError("this verdict came with the table: give another in its place")
            added = [self._verdicts.row(replace(event, verdict=verdict), old=old)] if verdict else []
            return self._apply(removed, added)

    def relabel(self, call: Event, label: str) -> Change:
        """Say that a call is something else: it is rejected under its own label, and marked under this."""
        label = checked_label(label)
        with self.current() as calls:
            if label == str(call.label):
                return self.judge(call, "POS")
            event, old, removed = self._about(call)
            mark = replace(event, label=label, score=None, verdict="POS")
            is_own_mark = old and old.cells and event.score is None and calls.hit(calls.find(call)) is None
            denial = [] if is_own_mark else [self._verdicts.row(replace(event, verdict="NEG"), old=old)]
            removed += [row for row in self._about(mark)[2] if row not in removed]
            return self._apply(removed, [*denial, self._verdicts.row(mark)])

    def redraw(self, call: Event, start: float, end: float, low: float | None, high: float | None) -> Change:
        """Accept a call with new bounds, in seconds and Hz."""
        with self.current() as calls:
            event, old, removed = self._about(call)
            hit = calls.hit(calls.find(call))
            was = hit or (old.event if old and not old.cells else None)
            found = (was.start, was.end) if was else None
            drawn = self._checked(replace(event, start=start, end=end, low=low, high=high, verdict="POS"))
            return self._apply(removed, [self._verdicts.row(drawn, found, old=old)])

    def mark(self, call: Event) -> Change:
        """Add a call, to learn from. It takes the place of any verdict on the same call."""
        call = self._checked(replace(call, label=checked_label(call.label), verdict=call.verdict or "POS"))
        with self.current():
            _, old, removed = self._about(call)
            return self._apply(removed, [self._verdicts.row(call, old=old)])

    def undo(self, change: Change) -> Change:
        """Take back what one of the actions returned."""
        with self.current():
            return self._apply(change.added, change.removed)

    def verdicts(self) -> list[Event]:
        """Every mark and verdict, each call once: all that another search needs."""
        with self.current():
            return [verdict.event for verdict in self._standing()]

    def accepted(self) -> list[Event]:
        """The marked and accepted calls, once each, by recording and time."""
        return self.select("time", verdict="POS")

    def precision(self, label: str, wanted: float = WANTED) -> Precision:
        """A label's precision against score, from as much of its random sample as has been judged."""
        with self.current() as calls:
            return calls.precision(label, wanted)

    def search(self, follow: Callable[[float], object] | None = None) -> Search:
        """Learn from every verdict, and search the recordings. The new hits take the place of the old.

        Parameters
        ----------
        follow : callable, optional
            Called with the share that is done, as hits arrive. If it returns True, the search ends there.
        """
        with self.current():
            examples, before = self._lesson(), self._hits
            table = self.folder / f"hits-{max(gather.rounds(self.folder), default=0) + 1}.csv"
        record, found, due = self._record, list[Event](), 0.0

        def arrived(hits: list[Event], share: float) -> object:
            nonlocal due
            found.extend(hits)
            if hits and (began := time.monotonic()) >= due:
                self._show(list(found))
                due = began + max((time.monotonic() - began) / _SHARE_SHOWING, _LEAST_PAUSE)
            return follow and follow(share)

        try:
            with collecting_problems() as problems:
                result = search(
                    examples,
                    self.places.given,
                    threshold=self._threshold,
                    channel=record.channel if record else None,
                    output=table,
                    timezone=self._timezone,
                    encoder=self._encoder or self._recorded_encoder(),
                    n_jobs=self._n_jobs,
                    follow=arrived,
                )
        except BaseException:
            self._show(before)
            raise
        finally:
            self.problems.update(problems)
        self.table, self._record = table, result.record
        self._show(result.hits)
        return result

    def survey(self, **settings: Any) -> Survey:
        """The `survey` of the hits and verdicts in hand, with any of its settings."""
        if self.table is None:
            raise InputError("there are no hits yet: mark a few calls, and search")
        with self.current():
            hits = gather.Hits(self._hits, self._record, self._standing(), self.table)
        own: dict[str, Any] = {
            "sites": self._sites,
            "night": self.night,
            "timezone": self._timezone,
            "encoding": self._encoding,
        }
        return survey(hits, self.places.given, **own | settings)

    @contextmanager
    def current(self) -> Iterator[Calls]:
        with self.lock:
            if self._verdicts.refresh():
                self._attach()
            yield self._calls

    def recording(self, at: int) -> Recording | None:
        # One that was missing is tried again, since a disk may have been plugged in.
        if not isinstance(self._headers.get(at), Recording):
            self._headers[at] = header = attempt(Recording.of, self.places.paths[at])
            if isinstance(header, InputError) and str(header) not in self.problems:
                warn(header)
        return header if isinstance(header := self._headers[at], Recording) else None

    def example_for(self, call: Event) -> Event | None:
        """The example that a hit matched, or else another accepted call of its label."""
        example = self._record.examples.get(call.example or "") if self._record else None
        if example and is_file(example.path):
            return example
        calls = self._calls
        accepted = (calls.state == ACCEPTED) & (calls.label == calls.labels.get(call.label))
        others = map(calls.event, accepted.nonzero()[0][:20].tolist())
        return next((each for each in others if each != call and is_file(each.path)), None)

    def _recorded_encoder(self) -> Encoder | None:
        if not (self._record and self._record.encoder):
            return None
        with error_context(self.table):
            return encoder_at_hand(self._record.encoder)

    def _show(self, hits: list[Event]) -> None:
        calls = Calls(gather.hits_of(hits).events, self.places, self.night)
        with self.lock:
            self._hits, self._calls = hits, calls
            self._overruling = Pairing([verdict.event for verdict in self._earlier])
            self.generation += 1
            self._attach()

    def _standing(self) -> list[Verdict]:
        overruled = self._overruling(self._verdicts.rows) if self._earlier else {}
        return [*(each for at, each in enumerate(self._earlier) if at not in overruled), *self._verdicts.rows]

    def _attach(self) -> None:
        self._calls.attach(self._standing())
        self.revision += 1

    def _apply(self, removed: Sequence[Verdict], added: Sequence[Verdict]) -> Change:
        self._verdicts.apply(change := Change(list(removed), list(added)))
        self._attach()
        return change

    def _about(self, call: Event) -> tuple[Event, Verdict | None, list[Verdict]]:
        """A call as it stands, its verdict, and the rows of the table that a new verdict replaces."""
        calls = self._calls
        if (at := calls.find(call)) is None:  # As from a tab that still shows an earlier search.
            return named(call), None, []
        event, old, other = calls.event(at), calls.verdicts.get(at), calls.renaming(at)
        rows = [old, None if other is None else calls.verdicts[other]]
        event = replace(event, score=old.event.score) if old and event.score is None else event
        return event, old, [row for row in rows if row and row.cells]

    def _checked(self, event: Event) -> Event:
        recording = Recording.of(event.path, event.channel)
        if recording.seekable:  # Or its length is only an estimate.
            event = replace(event, end=max(event.start, min(event.end, recording.duration)))
        if not event.duration:
            raise InputError(f"{event.name}: a box needs a length, inside its recording")
        return event

    def _lesson(self) -> Inputs:
        """What to learn from. All of it goes into the table first, which then outlives the source's hits."""
        marks = self._given_marks()
        marks += [verdict.event for verdict in self._standing() if not verdict.cells]
        if marks:
            self._apply([], list(map(self._verdicts.row, marks)))
        self._earlier = []
        sources = [path for path in (self._record.sources if self._record else ()) if Path(path).exists()]
        events = [row.event for row in self._verdicts.rows]
        known = {event.label for event in events if event.verdict == "POS"}
        if not known and not sources:
            raise InputError("there is nothing to learn from yet: draw a box round a call, or accept a hit")
        # To a finder, a rejection under a label that it does not know counts against every label.
        known |= {"NEG", *(self._record.labels if self._record and sources else ())}
        events = [event for event in events if event.label in known]
        return [*sources, events] if sources and events else sources or events

    def _given_marks(self) -> list[Event]:
        """Rows with no score are someone's marks, unless those of their label are being accepted in turn."""
        calls = self._calls
        unscored = np.flatnonzero(np.isnan(calls.score[: calls.n_hits]))
        checked = calls.label[unscored[calls.state[unscored] == ACCEPTED]]
        marks = unscored[(calls.state[unscored] == UNJUDGED) & ~np.isin(calls.label[unscored], checked)]
        return [replace(calls.event(at), verdict="POS") for at in marks.tolist()]
