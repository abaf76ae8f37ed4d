"""A search's pass over its recordings, which does only the work that an earlier search has not done."""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import chain, groupby, pairwise
from typing import Any, NamedTuple

from arcwise.detection import loop
from arcwise.detection.journal import Journal
from arcwise.detection.loop import Done
from arcwise.detection.sections import Section
from arcwise.detection.workers import Workers
from arcwise.errors import attempt
from arcwise.files import version_of
from arcwise.io.content import Content, content_of
from arcwise.io.recordings import Recording
from arcwise.models.finder import Detector, Finder, detectors_digest, hits, uncontested, with_rivals
from arcwise.models.shortlist import SKETCH, Limits, Shortlist, shortlisted
from arcwise.signals.event import Event
from arcwise.workflows.work import SearchedPart, Work, as_events, as_rows, stamp_of


def select(hits: Iterable[Event], threshold: float, top: int | None) -> list[Event]:
    """The wanted hits, in the order that they came."""
    wanted = [hit for hit in hits if (hit.score or 0) >= threshold]
    kept = set(map(id, wanted if top is None else heapq.nsmallest(top, wanted, key=_rank)))
    return [hit for hit in wanted if id(hit) in kept]


def best_of(hits: Iterable[Event]) -> dict[Any, Event]:
    """For each label."""
    return {hit.label: hit for hit in sorted(hits, key=_rank, reverse=True)}


def _rank(hit: Event) -> tuple[float, str, float]:
    """Best first. Ties go by file and time, so that the order of the recordings plays no part."""
    return -(hit.score or 0), str(hit.path), hit.start


@dataclass(frozen=True)
class Job:
    """A section's hits that reach the threshold, and each label's best candidate of the rest."""

    finder: Finder
    wanted: Sequence[Any]
    threshold: float
    top: int | None
    limits: Limits | None = None  # Of a shortlist, whose candidates it then gives too.
    sought: frozenset[Any] = frozenset()  # The wanted labels and their rivals, less those that are known.

    @property
    def key(self) -> object:
        settings = self.wanted, self.threshold, self.top, sorted(map(str, self.sought))
        return self.finder.digest_, settings, None if self.limits is None else SKETCH.descr

    @property
    def labels(self) -> list[Any]:
        return self.finder.classes_

    def sections(self, recording: Recording) -> Iterable[Section]:
        return self.finder.sections(recording)

    def __call__(self, section: Section) -> list[Event]:
        served = self.finder.detectors_at(section.recording.rate)
        if not (detectors := [each for each in served if each.plan.label in self.sought]):
            return []
        if self.limits is not None:
            return shortlisted(detectors, section, self.threshold, self.limits)
        found = [
            hit.event(section) for hit in hits(detectors, section, self.threshold, True, apart=not self.top)
        ]
        if not self.top:
            return found
        found = [hit for hit in found if hit.label in self.wanted]
        kept = {*map(id, select(found, self.threshold, self.top)), *map(id, best_of(found).values())}
        return [hit for hit in found if id(hit) in kept]


def _version(path: str) -> tuple[object, ...]:
    """Empty if the file has gone, which its search will report."""
    return version if isinstance(version := attempt(version_of, path), tuple) else ()


class _Heard(NamedTuple):
    """A label at one sample rate."""

    detectors: list[Detector]
    digest: str


class Finding:
    """Runs a job. With no ``earlier`` work, not even an empty one, none is kept.

    Attributes
    ----------
    work : Work
        Of the recordings that have been searched to their end with no problem, now or earlier.
    contents, runs : dict
        By the paths of this search's: what each holds, and the run that first searched it, if not run 0.
    """

    def __init__(self, job: Job, earlier: Work | None, shortlist: Shortlist | None) -> None:
        self.work, self.contents, self.runs = Work(job.threshold), dict[str, Content](), dict[str, int]()
        self._job, self._shortlist, self._is_kept = job, shortlist, earlier is not None
        self._earlier = earlier if earlier and earlier.threshold <= job.threshold else Work()
        self._stamps, self._version = {stamp for stamp, _ in self._earlier.parts}, cache(_version)
        self._run = max((part.run + 1 for part in self._earlier.parts.values()), default=0)
        self._heard, self._faulty = cache(self._heard_at), set[Recording]()

    def run(
        self, recordings: Sequence[Recording], workers: Workers, journal: Journal | None
    ) -> Iterator[Done]:
        """The wanted labels' hits, in file and time order."""
        for sought, group in groupby(recordings, self._sought_labels):
            if sought is None:
                found: Iterable[Done] = map(self._already_done, group)
            else:
                found = loop.run(
                    replace(self._job, sought=sought), list(group), workers, journal, self._faulty
                )
            for recording, own in groupby(found, lambda done: done.recording):
                yield from self._settled(self._with_known(recording, own))
        self._keep_the_absent(recordings)

    def _heard_at(self, rate: float) -> dict[Any, _Heard]:
        by_label = defaultdict(list)
        for each in with_rivals(self._job.finder.detectors_at(rate), self._job.wanted):
            by_label[each.plan.label].append(each)
        return {
            label: _Heard(own, detectors_digest(own) if self._is_kept else "")
            for label, own in by_label.items()
        }

    def _key(self, recording: Recording) -> tuple[str, str]:
        version = self._version(path := str(recording.path))
        if path not in self.contents:
            found = self._earlier.contents.get(ascii(version)) or attempt(content_of, path)
            self.contents[path] = self.work.contents[ascii(version)] = (
                found if isinstance(found, Content) else Content()
            )
        return stamp_of(recording, version), self.contents[path].digest or ""

    def _part(self, recording: Recording) -> SearchedPart | None:
        """The stamp is taken now, so that a recording which grows during its search is searched again."""
        if not self._is_kept or recording.held is not None:
            return None
        is_likely = stamp_of(recording, self._version(str(recording.path))) in self._stamps
        return self._earlier.parts.get(self._key(recording)) if is_likely else None

    def _sought_labels(self, recording: Recording) -> frozenset[Any] | None:
        """None if an earlier search has done them all."""
        part, heard = self._part(recording), self._heard(recording.rate)
        sought = frozenset(label for label, own in heard.items() if not (part and own.digest in part.rows))
        return None if heard and not sought else sought

    def _already_done(self, recording: Recording) -> Done:
        self._job.sections(recording)  # It reports any label that is too high for the recording.
        start, end, *_ = self._earlier.parts[self._key(recording)]
        return Done(recording, start, end, [], resumed=True)

    def _known_hits(self, recording: Recording) -> Iterator[Event]:
        part = self._part(recording)
        for label, (detectors, digest) in self._heard(recording.rate).items():
            if part and digest in part.rows:
                yield from as_events(part.rows[digest], recording, detectors)
                if self._shortlist:
                    self._shortlist.take_up(recording.path, part[:2], self._earlier.labels[digest], label)

    def _with_known(self, recording: Recording, found: Iterable[Done]) -> Iterator[Done]:
        """One recording's sections with the hits of every label. Its work is kept once the last has come."""
        known, every, start = list(self._known_hits(recording)), list[Event](), None
        for done, following in pairwise(chain(found, [None])):
            assert done
            events = self._shortlist.take_from(done.events) if self._shortlist else done.events
            events = events + [hit for hit in known if done.start <= hit.start < done.end]
            events.sort(key=lambda hit: (hit.start, hit.end, str(hit.label)))
            start = done.start if start is None else start
            if self._is_kept and recording.held is None:
                every += self._notable(events)
                if not following and recording not in self._faulty:
                    self._keep(recording, start, done.end, self._notable(every))
            yield replace(done, events=events)

    def _notable(self, events: list[Event]) -> list[Event]:
        """The hits, and each label's best candidate of the rest."""
        rest = [hit for hit in events if (hit.score or 0) < self._job.threshold]
        return [*select(events, self._job.threshold, None), *best_of(rest).values()]

    def _keep(self, recording: Recording, start: float, end: float, found: list[Event]) -> None:
        rows, earlier = {}, self._part(recording)
        for label, (detectors, digest) in self._heard(recording.rate).items():
            rows[digest] = as_rows([hit for hit in found if hit.label == label], detectors)
            self.work.labels[digest] = str(label)
        if run := earlier.run if earlier else self._run:
            self.runs[str(recording.path)] = run
        self.work.parts[self._key(recording)] = SearchedPart(start, end, run, rows)

    def _keep_the_absent(self, recordings: Sequence[Recording]) -> None:
        """Recordings that only the earlier search had may come back, as when a disk is plugged in again."""
        searched, labels = {digest for _, digest in self.work.parts}, self.work.labels
        for (stamp, digest), part in self._earlier.parts.items():
            rows = {key: own for key, own in part.rows.items() if key in labels}
            if rows and digest not in searched:
                self.work.parts[stamp, digest] = part._replace(rows=rows)
        if self._shortlist:
            unchanged = {then: labels[key] for key, then in self._earlier.labels.items() if key in labels}
            self._shortlist.take_up_others({str(each.path) for each in recordings}, unchanged)

    def _settled(self, found: Iterable[Done]) -> Iterator[Done]:
        """Each sound goes to the label that scores most, though its hit starts in another section."""
        job, before = self._job, list[Event]()
        for done, following in pairwise(chain(found, [None])):
            assert done
            own, after = (
                select(each.events, job.threshold, None) if each else [] for each in (done, following)
            )
            winners = uncontested(job.finder.detectors_at(done.recording.rate), [*before, *own, *after])
            beaten, before = set(map(id, own)) - set(map(id, winners)), own
            yield replace(
                done, events=[e for e in done.events if e.label in job.wanted and id(e) not in beaten]
            )
