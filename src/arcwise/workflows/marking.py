"""Mark every unit of many long recordings: what ``segment``, ``discover`` and ``transcribe`` share."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from arcwise.detection import loop, workers
from arcwise.detection.journal import journal_for
from arcwise.errors import InputError
from arcwise.files import FilePath
from arcwise.io.listing import Inputs, list_recordings
from arcwise.io.options import with_output
from arcwise.outputs import refuse_overwriting
from arcwise.progress import counted, duration_in_words, progress
from arcwise.signals.event import Event
from arcwise.workflows.tables import table_writer


@dataclass(frozen=True)
class Marked:
    """The units of the recordings that could be read, and how many hours those hold."""

    events: list[Event]
    recordings: Sequence[FilePath]
    hours: float

    def __str__(self) -> str:
        heard = counted(len(self.recordings), "recording")
        return f"{counted(len(self.events), 'unit')} in {duration_in_words(self.hours)} of {heard}."


def mark_units(
    job: loop.Job,
    recordings: Inputs,
    *,
    output: FilePath | None = None,
    format: str | None = None,
    journal: FilePath | None = None,
    channel: int | None = None,
    scheduler: str | None = None,
    n_jobs: int | None = None,
    inputs: Iterable[FilePath] = (),
    **options: Any,
) -> Marked:
    """Run a `Segmenter` or a `Transcriber`, going past bad files. With an output or a journal, it resumes.

    ``inputs`` are files that the job learnt from, and ``options`` are as in `ReadOptions`.
    """
    data = list_recordings(recordings, **with_output(options, output))
    listed = [each for _, each in data.recordings(channel)]
    paths = list(dict.fromkeys(each.path for each in listed))
    write, tables = table_writer(output, format, paths, type(job).__name__, ".units")
    refuse_overwriting(tables, inputs)
    events: list[Event] = []
    heard, hours = {}, 0.0
    with (
        journal_for(output or journal) as kept,
        workers.cluster(scheduler) if scheduler else workers.threads(n_jobs) as pool,
        progress("Listening", sum(each.duration for each in listed) / 3600, unit="hours") as advance,
    ):
        for done in loop.run(job, listed, pool, kept):
            events += done.events
            heard[done.recording.path], hours = True, hours + (done.end - done.start) / 3600
            advance((done.end - done.start) / 3600)
        if not heard:
            raise InputError("none of the recordings could be read")
        write(events, list(heard), ["score"])
    return Marked(events, list(heard), hours)
