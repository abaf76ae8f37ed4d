"""The search that ``find`` runs, under its progress bar."""

from collections.abc import Container, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from pathlib import Path

from arcwise.cli._common import batch
from arcwise.cli._console import counted, progress
from arcwise.errors import InputError
from arcwise.jobs import workers
from arcwise.jobs.journal import Journal, journal_for
from arcwise.jobs.search import Query, search
from arcwise.models.finder import Finder
from arcwise.signals.audio import audio_info
from arcwise.signals.clock import start_time
from arcwise.signals.event import Event, FilePath


@dataclass(frozen=True)
class Found:
    query: Query
    hits: list[Event]
    candidates: list[Event]  # The hits, and whatever else was kept for scoring.
    searched: list[tuple[FilePath, float, float]]
    clocks: dict[FilePath, datetime | None]  # For each recording that was searched, in order.
    resumed_hours: float

    @property
    def hours(self) -> float:
        return sum(end - start for _, start, end in self.searched) / 3600

    def __str__(self) -> str:
        length = f"{self.hours:,.2f} hours" if self.hours >= 1 else f"{60 * self.hours:.3g} min"
        return f"{counted(len(self.hits), 'hit')} in {length} of {counted(len(self.clocks), 'recording')}."


def resuming(output: Path | None) -> AbstractContextManager[Journal | None]:
    """A journal, unless the table goes to a pipe or device, which has no folder to keep one in."""
    is_stored = output and (output.is_file() or output.is_dir() or not output.exists())
    return journal_for(output.resolve()) if output and is_stored else nullcontext()


def run(
    finder: Finder,
    paths: Sequence[FilePath],
    query: Query,
    journal: Journal | None,
    scheduler: str | None,
    n_jobs: int | None,
    *,
    scored: Container[FilePath],
) -> Found:
    """In the ``scored`` recordings every candidate is kept, since average precision spans all thresholds."""
    lengths = dict(batch(lambda path: audio_info(path).duration, paths, "Listing", n_jobs=n_jobs))
    asked = replace(query, threshold=0, top=None) if scored else query
    candidates: list[Event] = []
    searched, clocks, resumed = [], {}, 0.0
    with (
        workers.cluster(scheduler) if scheduler else workers.threads(n_jobs) as pool,
        progress("Searching", sum(lengths.values()) / 3600, unit="hours") as advance,
    ):
        for stretch in search(finder, lengths, asked, pool, journal):
            if stretch.path not in clocks:
                clocks[stretch.path] = start_time(stretch.path)
            clock = clocks[stretch.path]
            hits = stretch.hits if stretch.path in scored else query.select(stretch.hits)
            candidates += [replace(h, clock=clock and clock + timedelta(seconds=h.start)) for h in hits]
            if asked.top and len(candidates) > 2 * asked.top:
                candidates = asked.select(candidates)
            searched.append((stretch.path, stretch.start, stretch.end))
            hours = (stretch.end - stretch.start) / 3600
            resumed += hours * stretch.resumed
            advance(hours)
    if not searched:
        raise InputError("none of the recordings could be searched")
    return Found(query, query.select(candidates), candidates, searched, clocks, resumed)
