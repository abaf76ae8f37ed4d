"""Search many long recordings, section by section, on any executor, and pick up after a crash."""

import heapq
import warnings
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from dataclasses import dataclass, field
from importlib.metadata import version
from typing import Any, NamedTuple

from arcwise.errors import InputError, InputWarning
from arcwise.jobs._overhear import overhearing
from arcwise.jobs.journal import Journal, fingerprint
from arcwise.jobs.workers import Workers
from arcwise.models.finder import Finder, Section
from arcwise.signals.event import Event, FilePath


@dataclass(frozen=True)
class Query:
    """Which hits are wanted. With the finder and the audio, this settles the result."""

    threshold: float = 0.5
    top: int | None = None
    labels: tuple[Any, ...] | None = None
    channel: int | None = None

    def select(self, hits: Iterable[Event]) -> list[Event]:
        """The wanted hits, in the order that they came. Of equal scores, the earlier wins a place."""
        wanted = (
            hit
            for hit in hits
            if (hit.score or 0) >= self.threshold and (self.labels is None or hit.label in self.labels)
        )
        if self.top is None:
            return list(wanted)
        best = heapq.nlargest(self.top, enumerate(wanted), key=lambda pair: pair[1].score or 0)
        return [hit for _, hit in sorted(best)]


@dataclass(frozen=True)
class Stretch:
    """A part of a recording that has been searched."""

    path: FilePath
    start: float
    end: float
    hits: list[Event] = field(repr=False)
    resumed: bool  # Whether an earlier run did the work.


class _Outcome(NamedTuple):
    """A section's result in JSON's types, to cross a network or lie in the journal."""

    rows: list[list[Any]] | None  # None if the section could not be searched.
    problems: list[str]


class _Task(NamedTuple):
    path: FilePath
    start: float
    end: float
    key: str
    outcome: "Future[_Outcome] | _Outcome"


def search(
    finder: Finder, paths: Iterable[FilePath], query: Query, workers: Workers, journal: Journal | None = None
) -> Iterator[Stretch]:
    """Yield what was found, in file and time order. What cannot be read is an ``InputWarning``.

    Only a few sections are in hand at a time, so memory does not grow with the recordings. ``query.top``
    holds for each stretch: pass all their hits through ``query.select``.
    """
    pending: deque[_Task] = deque()
    for task in _tasks(finder, paths, query, workers, journal):
        pending.append(task)
        if len(pending) > 2 * workers.count():
            yield from _collect(pending.popleft(), finder, workers, journal)
    while pending:
        yield from _collect(pending.popleft(), finder, workers, journal)


def _tasks(
    finder: Finder, paths: Iterable[FilePath], query: Query, workers: Workers, journal: Journal | None
) -> Iterator[_Task]:
    shared, settings = workers.share(finder), (version("arcwise"), finder.digest_, query)
    for path in paths:
        try:
            recording = fingerprint(path, settings)
            for section in finder.sections(workers.locate(path), channel=query.channel):
                key = f"{recording}/{section.index}"
                if journal and (done := journal.get(key)):
                    yield _Task(path, section.start, section.end, key, _Outcome(*done))
                else:
                    future = workers.executor.submit(_search_section, shared, section, query)
                    yield _Task(path, section.start, section.end, key, future)
        except InputError as error:
            _warn(str(error))
        except OSError as error:
            _warn(f"{path}: {error.strerror or error}")


def _search_section(finder: Finder, section: Section, query: Query) -> _Outcome:
    with overhearing() as problems:
        try:
            hits = query.select(finder.search(section, query.threshold))
        except InputError as error:
            return _Outcome(None, [*problems, str(error)])
        except Exception as error:  # It would recur on every resumption, and so hold up all the other files.
            fault = (
                f"{section.path}: arcwise failed from {section.start:g} s to {section.end:g} s ({error!r})"
            )
            return _Outcome(None, [*problems, fault])
    place = finder.classes_.index
    rows = [[h.start, h.end, place(h.label), h.low, h.high, h.score, h.channel, h.example] for h in hits]
    return _Outcome(rows, problems)


def _collect(task: _Task, finder: Finder, workers: Workers, journal: Journal | None) -> Iterator[Stretch]:
    if isinstance(task.outcome, Future):
        try:
            rows, problems = task.outcome.result()
        except workers.lost as error:
            raise InputError(
                f"{task.path}: the cluster lost the search at {task.start:g} s ({type(error).__name__}); "
                "the same command resumes from here"
            ) from error
        if journal and rows is not None:
            journal.put(task.key, [rows, problems])
    else:
        rows, problems = task.outcome
    for problem in problems:
        _warn(problem)
    if rows is not None:
        hits = [
            Event(task.path, start, end, finder.classes_[label], *rest, example=example)
            for start, end, label, *rest, example in rows
        ]
        yield Stretch(task.path, task.start, task.end, hits, resumed=not isinstance(task.outcome, Future))


def _warn(problem: str) -> None:
    warnings.warn(problem, InputWarning, stacklevel=2)
