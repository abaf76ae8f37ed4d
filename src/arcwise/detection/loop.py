"""Work through recordings section by section, on any executor, and pick up after a crash."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from arcwise.compute.threads import count_workers, pool_of
from arcwise.detection.journal import Journal, fingerprint
from arcwise.detection.sections import Portion, Section, portions, sections_in
from arcwise.detection.workers import Workers
from arcwise.errors import InputError, collecting_problems, skipping_errors, warn
from arcwise.io.dataset import Dataset
from arcwise.io.recordings import Recording
from arcwise.signals.event import Event
from arcwise.version import __version__

_ROW_FORMAT = 2  # A journal whose rows have another is not read back.


class Job(Protocol):
    """Something that finds events in a section. It is pickled for other machines."""

    @property
    def key(self) -> object:
        """Differs between any two jobs that could give different events."""

    @property
    def labels(self) -> list[Any]:
        """All that its events can have."""

    def sections(self, recording: Recording) -> Iterable[Section]: ...

    def __call__(self, section: Section) -> list[Event]: ...


@dataclass(frozen=True)
class Done:
    """A stretch of a recording, and what was found in it."""

    recording: Recording
    start: float
    end: float
    events: list[Event]
    resumed: bool  # Whether an earlier run did the work.


class _Outcome(NamedTuple):
    """A portion's result in JSON's types, to cross a network or lie in the journal."""

    rows: list[list[Any]]
    end: float  # How far the work got.
    problems: list[str]
    failed: bool = False  # Whether the last problem ended the work.


class _Task(NamedTuple):
    recording: Recording
    start: float
    key: str | None
    outcome: "Future[_Outcome] | _Outcome"


class _Problem(NamedTuple):
    recording: Recording
    error: InputError
    is_failure: bool = True  # Whether it ended the work.


def run(
    job: Job,
    recordings: Sequence[Recording],
    workers: Workers,
    journal: Journal | None,
    faulty: set[Recording] | None = None,
) -> Iterator[Done]:
    """Yield what was found, in file and time order. A recording with a problem is also ``faulty``."""
    for result in _results(job, recordings, len(recordings) == 1, workers, journal):
        if isinstance(result, _Problem):
            warn(result.error)
            if faulty is not None:
                faulty.add(result.recording)
        else:
            yield result


def events_in(
    job: Job, data: Dataset, channel: int | None, n_jobs: int | None, *, strict: bool = False
) -> Iterator[Event]:
    """All that a job finds, on this machine. Unless ``strict``, one bad recording of several is reported."""
    count = count_workers(n_jobs)

    def results() -> Iterator[Done | InputError]:
        recordings = (each for _, each in data.recordings(channel, strict=strict))
        with pool_of(count) as pool:
            for result in _results(job, recordings, len(data) == 1, Workers(pool, lambda: count), None):
                if isinstance(result, Done):
                    yield result
                elif not result.is_failure:
                    warn(result.error)
                elif strict:
                    raise result.error
                else:
                    yield result.error

    return (event for done in skipping_errors(results()) for event in done.events)


def _results(
    job: Job, recordings: Iterable[Recording], is_alone: bool, workers: Workers, journal: Journal | None
) -> Iterator[Done | _Problem]:
    """Only a few sections are in hand at a time, so memory does not grow with the recordings."""
    pending: deque[_Task | _Problem] = deque()
    for task in _tasks(job, recordings, is_alone, workers, journal):
        pending.append(task)
        if len(pending) > 2 * workers.count():
            yield from _collect(pending.popleft(), job, workers, journal)
    while pending:
        yield from _collect(pending.popleft(), job, workers, journal)


def _tasks(
    job: Job, recordings: Iterable[Recording], is_alone: bool, workers: Workers, journal: Journal | None
) -> Iterator[_Task | _Problem]:
    settings = journal and (__version__, _ROW_FORMAT, job.key)
    for count, recording in enumerate(recordings, 1):
        if count.bit_count() == 1:  # Again at each doubling, since a job may ask for less as it goes.
            shared = workers.share(job)
        try:
            place = recording.channel, recording.offset, recording.limit, recording.core
            name = (
                fingerprint(recording.path, settings, place) if journal and recording.held is None else None
            )
            for portion in portions(workers.locate(recording), job.sections, is_alone=is_alone):
                key = name and f"{name}/{'whole' if isinstance(portion, Recording) else portion.index}"
                done = journal and key and journal.get(key)
                work = (
                    _Outcome(*done)
                    if done
                    else workers.executor.submit(_work, shared, portion, __version__, workers.excused)
                )
                yield _Task(recording, _start(portion), key, work)
        except InputError as error:
            yield _Problem(recording, error)


def _start(portion: Portion) -> float:
    return (
        portion.offset + portion.core.start / portion.rate
        if isinstance(portion, Recording)
        else portion.start
    )


def _work(job: Job, portion: Portion, version: str, excused: tuple[type[Exception], ...]) -> _Outcome:
    if version != __version__:  # A worker may join a cluster after the others were checked.
        raise InputError(
            f"a worker has arcwise {__version__}, but this is {version}: install one version on all"
        )
    events, end, failures = [], _start(portion), []
    with collecting_problems(quiet=True) as problems:
        try:
            for section in sections_in(portion, job.sections):
                events += job(section := section.loaded())
                end = section.end
        except InputError as error:
            failures = [str(error)]
        except excused as error:
            until = "" if isinstance(portion, Recording) else f" to {portion.end:g} s"
            failures = [f"{portion.path}: arcwise failed from {end:g} s{until} ({error!r})"]
    code = job.labels.index
    rows = [
        [e.start, e.end, code(e.label), e.low, e.high, e.score, e.channel, e.example, e.extra] for e in events
    ]
    return _Outcome(rows, end, [*problems, *failures], bool(failures))


def _collect(
    task: _Task | _Problem, job: Job, workers: Workers, journal: Journal | None
) -> Iterator[Done | _Problem]:
    if isinstance(task, _Problem):
        yield task
        return
    path, is_new = task.recording.path, isinstance(task.outcome, Future)
    try:
        outcome = task.outcome.result() if isinstance(task.outcome, Future) else task.outcome
    except workers.lost as error:
        raise InputError(
            f"{path}: the cluster lost the work at {task.start:g} s ({type(error).__name__}); "
            "the same command resumes from here"
        ) from error
    for problem in outcome.problems[: -1 if outcome.failed else None]:
        yield _Problem(task.recording, InputError(problem), is_failure=False)
    if not outcome.failed or outcome.end > task.start:
        if is_new and journal and task.key and not outcome.failed:
            journal.put(task.key, outcome)
        events = [
            Event(path, start, end, job.labels[code], *rest, example=example, extra=extra)
            for start, end, code, *rest, example, extra in outcome.rows
        ]
        yield Done(task.recording, task.start, outcome.end, events, resumed=not is_new)
    if outcome.failed:
        yield _Problem(task.recording, InputError(outcome.problems[-1]))
