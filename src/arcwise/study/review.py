"""Mark calls, search, judge the hits and search again: all that the app of ``arcwise review`` does."""

import gc
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import tzinfo
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from arcwise.compute.checks import number
from arcwise.display import Result
from arcwise.errors import InputError, attempt, collecting_notes, collecting_problems, warn
from arcwise.files import FilePath, is_file
from arcwise.io.listing import Inputs
from arcwise.io.recordings import Recording
from arcwise.signals.event import Event
from arcwise.study import judging
from arcwise.study.actions import APP, Judgement
from arcwise.study.calls import Filter
from arcwise.study.edited import checked_label
from arcwise.study.effort import stretches_of
from arcwise.study.folder import review_folder
from arcwise.study.guide import Step, next_steps
from arcwise.study.learning import learn
from arcwise.study.listeners import Agreement, agreements, report_verdicts
from arcwise.study.orphans import report_orphans
from arcwise.study.precision import Precision
from arcwise.study.recall import Recall
from arcwise.study.recordings import GONE
from arcwise.study.searching import search_again
from arcwise.study.store import LISTENER
from arcwise.study.stretches import Stretches, finished_stretches, set_finished
from arcwise.study.study import Study
from arcwise.study.survey import Survey
from arcwise.study.surveying import survey_of
from arcwise.workflows.schedule import Day
from arcwise.workflows.search import THRESHOLD, Search
from arcwise.workflows.sites import Sites

LEAST_SCORE = 0.1  # Under the usual threshold, so that a sample can show where the threshold belongs.
_CHANGED = "that verdict has been changed since"
AS_SEARCHED = "sample", "confirm"  # The orders that serve the survey, and so keep to the last full search.


class Verdict(NamedTuple):
    """A judged event. If its bounds were redrawn, ``found`` is where the hit lay."""

    event: Event
    found: tuple[float, float] | None = None


@dataclass(frozen=True)
class Change:
    """What one action did to the verdicts that stand. Its number in the log is 0 if it did nothing."""

    removed: list[Verdict]
    added: list[Verdict]
    number: int


class Review(Result):
    """The verdicts on a table of events or a folder of recordings. Each action is on disk when it returns.

    The source is never written. Beside it, a folder ``NAME.review`` gets the database ``study.sqlite``,
    and as exports ``verdicts.csv`` and each search's ``hits-1.csv``, ``hits-2.csv`` and so on. Opening it
    again takes up the latest finished search.

    Parameters
    ----------
    source : path
        A table of events, or a folder of recordings.
    recordings : files or folders, optional
        What to search. By default, all that the source names or that its search covered.
    verdicts : tables or events, optional
        Other listeners' marks and verdicts, such as those downloaded from a report page.
    output : path, optional
        The folder in which to keep ``NAME.review``.
    original : bool, default False
        Open the table that is named, though its review has searched again since.
    threshold : float, default 0.1
        The least score that a search keeps.
    sites, night, timezone, since, until, during : optional
        As for `survey`. The study keeps them, and searches only those times. An empty text lifts a limit.
    listener : str, optional
        Your name, which is kept with each of your verdicts.
    encoder, n_jobs : optional
        As for `Finder`.
    scheduler : str, optional
        The address of a Dask cluster on which to search.
    **options
        As in `ReadOptions`.

    Attributes
    ----------
    folder : Path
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
        night: bool | None = None,
        timezone: str | tzinfo | None = None,
        since: Day = None,
        until: Day = None,
        during: str | None = None,
        listener: str | None = None,
        encoder: Any = None,
        scheduler: str | None = None,
        n_jobs: int | None = None,
        **options: Any,
    ) -> None:
        if not Path(source).exists():
            raise InputError(f"{source}: no such file or folder")
        threshold = LEAST_SCORE if threshold is None else threshold
        self._threshold = number("threshold", threshold, minimum=0, maximum=1)
        self._running = {"encoder": encoder, "scheduler": scheduler, "n_jobs": n_jobs}
        self._headers: dict[str, Recording] = {}
        self._examples: tuple[object, dict[str, Event]] = None, {}
        self.folder = review_folder(source, output)
        with collecting_problems() as self.problems, _without_collecting():
            self.study = study = Study(self.folder, listener=listener or LISTENER, **options)
            with study.store.writing():
                study.set(
                    sites=sites, night=night, timezone=timezone, since=since, until=until, during=during
                )
                study.open(source, recordings, original=original)
                with study.changing():
                    study.take_verdicts(verdicts)
            with study.changing() as calls:
                report_verdicts(study.store.log, calls)
                report_orphans(source, study)
                for at in (at for at in study.given if not study.recordings.is_present(at)):
                    warn(f"{calls.places.paths[at]}: {GONE}")

    @property
    def table(self) -> Path | None:
        """The table of the hits that are in hand."""
        search = self.study.search
        return Path(self.study.recordings.path_at(search.source)) if search else None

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
        with self.study.current(as_searched=order in AS_SEARCHED) as calls:
            return list(map(calls.event, calls.select(order, Filter(**only))[:limit].tolist()))

    def judge(self, call: Event, verdict: str | None) -> Change:
        """Accept a call ("POS"), reject it ("NEG"), be unsure ("UNK"), or with None clear its verdict."""
        return self._act(judging.judged, call, replace(call, verdict=verdict).verdict)

    def judge_all(self, verdicts: Iterable[tuple[Event, str]]) -> Change:
        """Give each of some calls its verdict, as one action that one `undo` takes back."""
        pairs = [replace(call, verdict=verdict) for call, verdict in verdicts]
        with self.study.changing() as calls:
            return self._change(judging.all_judged(calls, self.study.store.log, self.study.judgements(pairs)))

    def relabel(self, call: Event, label: str) -> Change:
        """Say that a call is something else: it is rejected under its own label, and marked under this."""
        return self._act(judging.relabelled, call, checked_label(label))

    def redraw(self, call: Event, start: float, end: float, low: float | None, high: float | None) -> Change:
        """Accept a call with new bounds, in seconds and Hz. One that was relabelled keeps its new label."""
        box = self._checked(replace(call, start=start, end=end, low=low, high=high))
        return self._act(judging.redrawn, call, Judgement.of(box, 0))

    def mark(self, call: Event) -> Change:
        """Add a call, to learn from. It takes the place of any verdict on the same call."""
        call = replace(call, label=checked_label(call.label), verdict=call.verdict or "POS")
        return self._act(judging.marked, self._checked(call))

    def rename(self, old: str, new: str) -> Change:
        """Rename a label in every hit and verdict. If the name is already a label's, the two merge."""
        new = checked_label(new)
        with self.study.changing() as calls:
            if not (calls.exists & (calls.label == calls.labels.get(old, -1))).any():
                raise InputError(f"there is no label {old!r}")
            spare = judging.merged_away(self.study.store.log, old, new) if new != old else []
            return self._change([*spare, Judgement(0, 0, 0, 0, new)], old_label=old)

    def undo(self, change: Change | int | None = None) -> Change:
        """Take back what an action returned; or with none, your last action, even from an earlier run."""
        with self.study.changing():
            store = self.study.store
            number = change.number if isinstance(change, Change) else change
            if (number := store.log.last_undoable(store.listener) if number is None else number) is None:
                raise InputError("there is nothing to undo")
            if number and not store.log.can_undo(number):
                raise InputError(_CHANGED)
            undone = self._change([Judgement(0, 0, 0, 0, "")] if number else [], undoes=number)
            if number and judging.is_doubled(store.log, number):
                raise InputError(_CHANGED)
            return undone

    def verdicts(self) -> list[Event]:
        """Every mark and verdict, each call once: all that another search needs."""
        with self.study.current():
            return [verdict.event for verdict in self._verdicts(self.study.store.log.standing.values())]

    def accepted(self) -> list[Event]:
        """The marked and accepted calls, once each, by recording and time."""
        return self.select("time", verdict="POS")

    def agreement(self) -> list[Agreement]:
        """For each two listeners who judged the same calls, how far they agree."""
        with self.study.current():
            return agreements(self.study.store.log)

    def precision(self, label: str, wanted: float | None = None) -> Precision:
        """A label's precision against score, from as much of its random sample as has been judged."""
        with self.study.current(as_searched=True) as calls:
            return calls.precision(label, self.study.settings.but(precision=wanted).precision)

    def stretches(self, label: str, limit: int = 1) -> list[Event]:
        """The next random stretches for a label's `recall`. In each, `mark` every call, and then `finish`."""
        with self._stretches(label) as own:
            path = self.study.recordings.path
            return [Event(path(each.file), each.start, each.end, label) for each in own.waiting(limit)]

    def finish(self, stretch: Event, is_finished: bool = True) -> None:
        """Say that every call that starts in one of the `stretches` is marked, or take that back."""
        with self._stretches(str(stretch.label)) as own:
            number = self.study.recordings.find(stretch.path)
            if number is None or not (marked := own.at(number, stretch.start)):
                raise InputError(f"{stretch.name}: is not one of the random stretches of {stretch.label}")
            set_finished(self.study, marked, is_finished)

    def recall(self, label: str, threshold: float | None = None) -> Recall:
        """The share of a label's calls that are found, by default at the threshold that its sample shows."""
        if threshold is None:
            threshold = level.threshold if (level := self.precision(label).level) else THRESHOLD
        with self._stretches(label) as own:
            return own.recall(number("threshold", threshold))

    def next_steps(self) -> list[Step]:
        """Where each label stands, and the one thing to do next."""
        return next_steps(self.study)

    def learn(self, labels: Collection[str] | None = None) -> None:
        """Learn from every verdict, and rank the hits again in seconds, without a full search.

        The last search's shortlist gets new scores and bounds, or a small study is simply searched again. A
        label that has not been searched for is sought near its marks. The sample and the survey keep to the
        last full search.

        Parameters
        ----------
        labels : list, optional
            Only these learn.
        """
        with self._keeping_problems():
            learn(
                self.study,
                [labels] if isinstance(labels, str) else labels,
                self._threshold,
                self._running["n_jobs"],
            )

    def search(self, follow: Callable[[float], object] | None = None, *, learn: bool | None = None) -> Search:
        """Learn from every verdict, and search what this finder has not. The hits replace the old.

        Parameters
        ----------
        follow : callable, optional
            Called with the share that is done, as hits arrive. If it returns True, the search stops. It then
            replaces no finished search, and the next goes on from there if it has the same to learn from.
        learn : bool, optional
            False keeps the finder of the last search that was begun, and adds any new label. By default a
            label is kept so only if its random sample has been begun and there is other work to do, such as
            new recordings, since a new finder would need a new sample.
        """
        with self._keeping_problems():
            return search_again(self.study, follow, learn, threshold=self._threshold, **self._running)

    def survey(self, **settings: Any) -> Survey:
        """The `survey` of the hits and verdicts in hand, with any of its settings."""
        with self.study.current(as_searched=True) as calls:
            if self.study.arriving is not None:
                raise InputError("a search is under way: the survey follows when it ends")
            search = self.study.search
            if not (search and (search.about["records"] or not np.isnan(calls.hits.score).all())):
                raise InputError("there are no hits yet: mark a few calls, and search")
            if verdicts := settings.pop("verdicts", ()):
                with self.study.changing():
                    self.study.take_verdicts(verdicts)
            with collecting_problems(), collecting_notes() as notes:
                found = survey_of(self.study, **settings)
            problems = list(dict.fromkeys([*self.problems, *found.problems]))
            return replace(found, problems=problems, notes=list(notes))

    def recording(self, path: str) -> Recording | None:
        # One that was missing is tried again, since a disk may have been plugged in.
        if path not in self._headers and isinstance(header := attempt(Recording.of, path), Recording):
            self._headers[path] = header
        return self._headers.get(path)

    def example_for(self, call: Event) -> Event | None:
        """The example that a hit matched, or else another accepted call of its label."""
        with self.study.current() as calls:
            if (search := self.study.search) is not self._examples[0]:
                records = search.records() if search else []
                self._examples = (
                    search,
                    {name: e for record in records for name, e in record.examples.items()},
                )
            if (example := self._examples[1].get(call.example or "")) and is_file(example.path):
                return example
            own = (
                at
                for at, said in calls.judgements.items()
                if (said.verdict, said.label) == ("POS", call.label)
            )
            others = map(calls.event, islice(own, 20))
            return next((each for each in others if each != call and is_file(each.path)), None)

    @contextmanager
    def _keeping_problems(self) -> Iterator[None]:
        try:
            with collecting_problems() as problems:
                yield
        finally:
            self.problems.update(problems)

    @contextmanager
    def _stretches(self, label: str) -> Iterator[Stretches]:
        with self.study.current(as_searched=True) as calls, collecting_problems(quiet=True):
            if self.study.arriving is not None or not (search := self.study.search):
                raise InputError("recall is that of a search: let one end first")
            effort = stretches_of(search, calls.places, self.study.label_now)
            if not any(label in each.labels for each in effort):
                raise InputError(f"{label!r} has not been searched for")
            yield Stretches(calls, label, effort, finished_stretches(self.study))

    def _act(self, action: Callable[..., list[Judgement]], call: Event, *arguments: Any) -> Change:
        with self.study.changing() as calls:
            (said,) = self.study.judgements([call])
            return self._change(action(calls, self.study.store.log, said, *arguments))

    def _change(self, said: Sequence[Judgement], **how: Any) -> Change:
        log = self.study.store.log
        before, number = dict(log.standing), self.study.store.add(APP, said, **how) if said else 0
        calls = dict.fromkeys(call for action in log.changes.get(number, ()) for call in log.touched(action))
        calls = dict.fromkeys(call for call in calls if before.get(call) != log.standing.get(call))
        removed, added = ([own[call] for call in calls if call in own] for own in (before, log.standing))
        return Change(self._verdicts(removed), self._verdicts(added), number)

    def _verdicts(self, said: Iterable[Judgement]) -> list[Verdict]:
        return [Verdict(each.event(self.study.recordings.path(each.recording)), each.found) for each in said]

    def _checked(self, event: Event) -> Event:
        recording = Recording.of(event.path, event.channel)
        if recording.seekable:  # Or its length is only an estimate.
            event = replace(event, end=max(event.start, min(event.end, recording.duration)))
        if not event.duration:
            raise InputError(f"{event.name}: a box needs a length, inside its recording")
        return event

    def __str__(self) -> str:
        return f"The study in {self.folder}."


@contextmanager
def _without_collecting() -> Iterator[None]:
    """Opening makes many objects and no garbage, and Python would look through them all again and again."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.unfreeze()  # They are now among the oldest, so no action has to wait while they are promoted.
        if was_enabled:
            gc.enable()
