"""Search many long recordings: all that ``arcwise find`` does."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, tzinfo
from pathlib import Path
from typing import Any, NamedTuple

from arcwise.audio.clock import clock_at, start_times
from arcwise.audio.source import NO_END
from arcwise.compute.checks import number, whole_number
from arcwise.detection import workers
from arcwise.detection.journal import journal_for
from arcwise.display import PlottedResult, as_html
from arcwise.errors import InputError, collecting_problems, notify
from arcwise.files import FilePath, is_file, real_path
from arcwise.io.content import Span
from arcwise.io.dataset import Dataset
from arcwise.io.listing import Inputs, list_events, list_recordings, named_paths
from arcwise.io.options import with_output
from arcwise.io.recordings import Recording
from arcwise.io.tables import event_columns
from arcwise.models.finder import Finder
from arcwise.models.shortlist import Shortlist
from arcwise.outputs import refuse_overwriting
from arcwise.progress import counted, duration_in_words, showing_progress
from arcwise.progress import progress as progress_bar
from arcwise.signals.event import Event, tables_of
from arcwise.workflows.clips import is_clip_in, refuse_cutting_over, write_clips
from arcwise.workflows.examples import chosen_labels, is_fitted, make_finder
from arcwise.workflows.finding import Finding, Job, best_of, select
from arcwise.workflows.record import Record, make_record, read_work, write_record
from arcwise.workflows.schedule import Day, Schedule
from arcwise.workflows.scoring import HitScores, check_shares_a_label, score_hits
from arcwise.workflows.sites import Sites
from arcwise.workflows.summary import Count, Effort, summarise
from arcwise.workflows.tables import table_writer

THRESHOLD = 0.5
HIT_COLUMNS = "score", "example", "clock"


@dataclass(frozen=True, eq=False, repr=False)
class Search(PlottedResult):
    """What a search found, and where it looked. Iterating gives the hits.

    Attributes
    ----------
    hits : list of Event
        In file and time order, each with its time of day where that is known.
    best : dict
        For each label, its best candidate, whatever its score.
    finder : Finder
    labels : tuple
        Those that were searched for.
    threshold : float
    effort : list of Effort
        Each stretch that was searched, and for which labels.
    clocks : dict
        When each recording that was searched began, or None.
    scores : HitScores or None
        If the truth was given.
    resumed_hours : float
        How much an earlier run had done.
    problems : list of str
    record : Record
        The settings, examples and effort, as they are kept beside the output for `Review` and `survey`.
    """

    hits: list[Event]
    best: dict[Any, Event]
    finder: Finder
    labels: tuple[Any, ...]
    threshold: float
    effort: list[Effort]
    clocks: dict[FilePath, datetime | None]
    scores: HitScores | None
    resumed_hours: float
    problems: list[str]
    record: Record

    @property
    def hours(self) -> float:
        """How much sound was searched."""
        return sum(each.end - each.start for each in self.effort) / 3600

    def summary(self, sites: Sites = None) -> list[Count]:
        """Hits and hours searched for each label, by file, site, day and hour. Sites are as in `survey`."""
        return summarise(self.hits, self.labels, self.effort, self.clocks, sites)

    def misses(self) -> list[str]:
        """For each label that has no hit, a line that gives its best candidate."""
        lines = []
        for label in (label for label in self.labels if all(hit.label != label for hit in self.hits)):
            best = self.best.get(label)
            evidence = (
                f"the best candidate scores {best.score:.2g}, at {best.name}"
                if best
                else "no sound is like it"
            )
            lines.append(f"No hit for {label}: {evidence}.")
        return lines

    def __iter__(self) -> Iterator[Event]:
        return iter(self.hits)

    def __len__(self) -> int:
        return len(self.hits)

    def __str__(self) -> str:
        length = duration_in_words(self.hours)
        return f"{counted(len(self.hits), 'hit')} in {length} of {counted(len(self.clocks), 'recording')}."

    def _repr_html_(self) -> str:
        return as_html(self, event_columns(self.hits))


class InReview(NamedTuple):
    """What a `Review` adds to a search."""

    finder: Finder  # It has learnt from the examples already.
    shortlist: Shortlist  # For the candidates that it may score again.
    earlier: FilePath | None  # The table of the search whose work, and whose shortlist, may be used again.
    night: bool  # Whether its dates are those of nights.


def search(
    examples: Inputs,
    recordings: Inputs,
    *,
    threshold: float | None = None,
    top: int | None = None,
    labels: Sequence[Any] = (),
    channel: int | None = None,
    truth: Inputs | None = None,
    output: FilePath | None = None,
    format: str | None = None,
    clips: FilePath | None = None,
    timezone: str | tzinfo | None = None,
    since: Day = None,
    until: Day = None,
    during: str | None = None,
    sites: Sites = None,
    encoder: Any = None,
    journal: FilePath | None = None,
    review: InReview | None = None,
    scheduler: str | None = None,
    progress: bool = False,
    follow: Callable[[list[Event], float], object] | None = None,
    n_jobs: int | None = None,
    **options: Any,
) -> Search:
    """Search recordings for sounds like some examples, going on past any that cannot be read.

    Parameters
    ----------
    examples : table, folder, clip, events, DataFrame or Finder, or a list of such sources
    recordings : files, folders or sounds
    threshold : float, optional
        The least score of a hit: by default 0.5, or 0 with ``top``.
    top : int, optional
        Keep only so many of the best.
    labels : list, optional
        Search for these alone.
    channel : int, optional
        Counted from 1. By default each channel is searched.
    truth : table, events or DataFrame, optional
        Every call in some of the recordings, to score the search against.
    output, format : optional
        Write the hits there, as `write_table` does. The next search to that place then does only what is
        new: other recordings or labels, or what was left when this one was stopped. "-" is standard output.
    clips : path, optional
        Cut the hits out into this folder, with a subfolder for each label.
    timezone : str, optional
        The zone of the clocks, such as "UTC" or "Europe/Prague". By default, the one that most files state.
    since, until : date or str, optional
        Search only these dates, both included.
    during : str, optional
        Search only this period of each day, such as "04:00..09:00" or "sunset-30m..sunrise+1h".
    sites : table, optional
        As for `survey`. Its latitudes and longitudes time the sun, where GUANO does not.
    encoder : optional
        As for `Finder`.
    journal : path, optional
        Keep what is needed for resuming beside this, and not beside the output.
    review : optional
        Only a `Review` gives this.
    scheduler : str, optional
        The address of a Dask cluster to run on.
    progress : bool, default False
        Show progress bars.
    follow : callable, optional
        Called with each section's hits and the share that is done. If it returns True, the search ends there.
    n_jobs : int, optional
        Threads. By default, one for each core.
    **options
        As in `ReadOptions`.
    """
    top = None if top is None else whole_number("top", top, minimum=1)
    threshold = number(
        "threshold", (0 if top else THRESHOLD) if threshold is None else threshold, minimum=0, maximum=1
    )
    schedule = Schedule.of(since, until, during, bool(review and review.night))
    with collecting_problems() as problems, showing_progress(progress):
        options = with_output(with_output(options, output), clips)
        listed = _listed(recordings, channel, clips, options)
        options["among"] = paths = list(dict.fromkeys(each.path for each in listed))
        write, tables = table_writer(output, format, paths, "find", ".hits")
        clocks = start_times(paths, timezone)
        true = None if truth is None else _read_truth(truth, paths, options)
        if schedule:
            lengths = {each.path: each.offset + each.duration for each in listed}
            listed = list(_parts(listed, schedule.spans(clocks, lengths, sites, options.get("encoding"))))
        with progress_bar("Learning", None):
            source = review.finder if review else examples
            finder = make_finder(source, labels=labels, encoder=encoder, n_jobs=n_jobs, **options)
        wanted = chosen_labels(finder.classes_, labels)
        refuse_overwriting(tables, tables_of([*finder.events_, *(true or ())]))
        if clips and not all(map(is_fitted, examples if isinstance(examples, list) else [examples])):
            refuse_cutting_over(clips, wanted, (mark.event.path for mark in finder.marks_ if mark.event))
        if true:
            check_shares_a_label(true, wanted)
        # Average precision spans all thresholds, so every candidate is kept where the truth is known.
        scored = {event.path for event in true or ()}
        shortlist, is_kept = review and review.shortlist, output not in (None, "-") and not (top or true)
        limits = shortlist.limits if shortlist else None
        job = Job(finder, wanted, 0 if true else threshold, None if true else top, limits)
        earlier = read_work(review.earlier if review else output) if is_kept else None
        finding = Finding(job, earlier, shortlist)
        found: list[Event] = []
        effort, resumed, share = [], 0.0, 0.0
        total, planned = sum(map(_hours, listed)), clocks
        with (
            journal_for(journal or output) as kept,
            workers.cluster(scheduler) if scheduler else workers.threads(n_jobs) as pool,
            progress_bar("Searching", total, unit="hours") as advance,
        ):
            best: dict[Any, Event] = {}
            is_stopped = False
            for done in (work := finding.run(listed, pool, kept)):
                path, hours = done.recording.path, (done.end - done.start) / 3600
                timed = [
                    replace(e, clock=clock_at(clocks[path], e.start)) if clocks[path] else e
                    for e in done.events
                ]
                best = best_of([*best.values(), *timed])
                found += timed if path in scored else select(timed, threshold, top)
                if top and not true and len(found) > 2 * top:
                    found = select(found, threshold, top)
                served = tuple(label for label in finder.labels_at(done.recording.rate) if label in wanted)
                effort.append(Effort(path, done.start, done.end, served))
                resumed += hours * done.resumed
                advance(hours)
                share += hours / (total or 1)
                if follow and follow(select(timed, threshold, top), min(share, 1)):
                    is_stopped = next(work, None) is not None
                    break
            if kept:
                kept.is_needed = is_stopped
            if not effort:
                raise InputError("none of the recordings could be searched")
            hits, clocks = select(found, threshold, top), {each.path: clocks[each.path] for each in effort}
            write(hits, list(clocks), HIT_COLUMNS)
            settings = {"threshold": threshold, "top": top, "channel": channel, "is_stopped": is_stopped}
            record = make_record(examples, finder, wanted, effort, planned, problems, timezone, **settings)
            record = replace(record, schedule=str(schedule), runs=finding.runs)
            if output and output != "-" and is_file(output):
                whole = replace(record, contents=finding.contents, work=finding.work.text())
                write_record(output, whole, hits)
        if clips:
            write_clips(hits, clips, wanted, n_jobs=n_jobs)
        scores = None
        if true:
            least = min(hit.score or 0 for hit in hits) if top and hits else threshold
            given = [mark.event for mark in finder.examples_ if mark.event]
            true = [event for event in true if event.path in clocks]
            true = _searched(true, effort) if schedule else true
            scores = score_hits(found, true, threshold=least, examples=given, labels=wanted)
    return Search(
        hits, best, finder, wanted, threshold, effort, clocks, scores, resumed, list(problems), record
    )


def _listed(
    recordings: Inputs, channel: int | None, clips: FilePath | None, options: dict[str, Any]
) -> list[Recording]:
    """The recordings that can be opened, less any clips that an earlier search cut into their folders."""
    data = list_recordings(recordings, encoding=options.get("encoding"), outputs=options.get("outputs", ()))
    if clips:
        data = _without_clips(data, clips, named_paths(recordings))
    for entry in data.entries:
        if isinstance(entry.item, Event) and entry.item.label and entry.item.origin:
            raise InputError(f"{entry.item.origin}: is a mark: name tables before the recordings")
    return [recording for _, recording in data.recordings(channel)]


def _parts(listed: Sequence[Recording], spans: Mapping[FilePath, list[Span]]) -> Iterator[Recording]:
    """Each recording once for each of its spans. The last may be open, since a length may be a guess."""
    for each in listed:
        for span in spans[each.path]:
            first, stop = (max(round((time - each.offset) * each.rate), 0) for time in span)
            if first < min(stop, each.frames):
                yield replace(each, core=range(first, stop if stop < each.frames else NO_END))


def _hours(recording: Recording) -> float:
    return (min(recording.core.stop, recording.frames) - recording.core.start) / recording.rate / 3600


def _searched(events: Sequence[Event], effort: Sequence[Effort]) -> list[Event]:
    spans = defaultdict(list)
    for each in effort:
        spans[each.path].append(each)
    return [e for e in events if any(each.start <= e.start < each.end for each in spans[e.path])]


def _without_clips(data: Dataset, folder: FilePath, named: Sequence[FilePath]) -> Dataset:
    """Clips that are asked for, by their own names or as all that a folder holds, are refused instead."""
    kept = [entry for entry in data.entries if not is_clip_in(folder, entry.file)]
    if len(kept) == len(data):
        return data
    for path in named:
        is_among_clips = Path(real_path(path)).is_relative_to(real_path(folder))
        if is_among_clips and not any(Path(entry.file).is_relative_to(path) for entry in kept):
            raise InputError(f"{path}: is an input, and would be overwritten: choose another folder")
    notify(
        folder, f"holds {counted(len(data) - len(kept), 'clip')} of an earlier search, which are not searched"
    )
    return Dataset(kept)


def _read_truth(truth: Inputs, paths: Sequence[FilePath], options: dict[str, Any]) -> list[Event]:
    """Its rows about the recordings that will be searched, under the names that those were given."""
    searched = {real_path(path): path for path in paths}
    for audio in dict.fromkeys([None, options.get("audio")]):
        events = list_events(truth, **options | {"audio": audio})
        real = {path: real_path(path) for path in {event.path for event in events}}
        if about := [replace(e, path=searched[real[e.path]]) for e in events if real[e.path] in searched]:
            return about
    raise InputError("the truth marks nothing in these recordings: name them in it, or give --audio")
