"""Learn from a study's marks and verdicts, and rank its hits again without a full search."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np

from arcwise.compute.sampling import evenly
from arcwise.detection.spans import merged, non_max_suppression, sharing_a_band
from arcwise.errors import InputError
from arcwise.models.finder import Finder
from arcwise.models.shortlist import Snippet, rescored
from arcwise.signals.event import Event
from arcwise.study import finders
from arcwise.study.actions import Judgement
from arcwise.study.columns import HitColumns
from arcwise.study.hits import Hits
from arcwise.study.lessons import (
    EVERY_LABEL,
    Lesson,
    calls_in,
    lessons,
    searched_lessons,
    signature,
    take_marks,
)
from arcwise.study.pairing import Boxes, BoxIndex
from arcwise.study.study import Study
from arcwise.study.teaching import note_progress

_NEAR, _MOST_PLACES = 300, 12  # Seconds on each side of so many marks are searched before the first search.


def learn(study: Study, labels: Collection[str] | None, threshold: float, n_jobs: int | None) -> None:
    """Only the labels that have changed cost any time. The study is not locked during the work."""
    with study.changing():
        take_marks(study)
        search, now, before, hits = study.search, lessons(study), searched_lessons(study), _searched(study)
        have, change, shown = study.learnt_signatures(), study.store.log.last_change, study.hits()
        if not (now or before):
            raise InputError(finders.NOTHING)
        wanted = {label: signature(own) for label, own in now.items() if label != EVERY_LABEL}
        wanted = {
            label: own
            for label, own in wanted.items()
            if label not in before or own != signature(before[label])
        }
        changed = {
            label
            for label in wanted
            if wanted[label] != have.get(label) and (labels is None or label in labels)
        }
        new = changed - before.keys() - {hits.labels[code] for code in np.unique(hits.label[hits.score >= 0])}
        snippets = _snippets(study, changed - new)
        if changed and not (new or snippets):
            raise InputError("there is no search of this review's own to rank again: search first")
        changed = new | {each.label for each in snippets}
        if not (restored := changed | (have.keys() - wanted.keys())):
            return
        taught = {label: own for label, own in now.items() if label in changed or label == EVERY_LABEL}
        entries, sources = (
            finders.entries_for(study, taught, snippets=snippets),
            finders.present_sources(study),
        )
        places = {label: _near_marks(study, now[label]) for label in new}
        numbers: dict[Any, int] = {
            study.recordings.path(at): at for at in range(len(study.recordings.contents))
        }
    found = []
    if changed:
        finder = finders.fitted(entries, sources, before.keys() - changed, None, n_jobs)
        found = rescored(finder, snippets, threshold) + _found_in(finder, places, threshold)
    # Hits that are not on the shortlist keep their scores.
    is_kept = _labelled(hits, restored) & ~_are_covered(hits, [*snippets, *found], numbers)
    parts = [
        (shown, ~_labelled(shown, restored)),
        (hits, is_kept),
        (Hits.of(HitColumns(found), numbers), None),
    ]
    learnt = _uncontested(Hits.joined(parts), changed)
    signatures = {label: own for label, own in have.items() if label not in restored}
    with study.changing():
        if study.search is search and study.arriving is None:
            study.keep_learnt(learnt, signatures | {label: wanted[label] for label in changed}, change)
            note_progress(study)


def _searched(study: Study) -> Hits:
    if study.arriving is not None:
        raise InputError("a search is under way: learning follows when it ends")
    return study.hits(as_searched=True)


def _snippets(study: Study, labels: Collection[str]) -> list[Snippet]:
    """Under the labels that they now have."""
    records = study.search.about["records"] if study.search else []
    names = {old: study.label_now(old) for record in records for old in record["labels"]}
    return [
        each._replace(label=new)
        for old, new in names.items()
        if study.search and new in labels
        for each in study.search.snippets(old)
    ]


def _near_marks(study: Study, lesson: Lesson) -> list[Event]:
    calls = sorted(calls_in(lesson), key=lambda said: said[1:3])
    marks = evenly([said for said in calls if said.score is None] or calls, _MOST_PLACES)
    return [
        Event(study.recordings.path(file), start, min(end, study.recordings.contents[file].seconds or end))
        for file in {said.recording for said in marks if study.recordings.is_present(said.recording)}
        for start, end in merged(
            (max(s.start - _NEAR, 0), s.end + _NEAR) for s in marks if s.recording == file
        )
    ]


def _found_in(finder: Finder, places: Mapping[str, list[Event]], threshold: float) -> list[Event]:
    stretches = list(dict.fromkeys(each for own in places.values() for each in own))
    hits = finder.find(stretches, threshold) if stretches else ()
    return [hit for hit in hits if hit.label in places]


def _labelled(hits: Hits, labels: Collection[str]) -> np.ndarray:
    return np.array([label in labels for label in hits.labels], bool)[hits.label]


def _are_covered(hits: Hits, others: Sequence[Snippet | Event], numbers: Mapping[Any, int]) -> np.ndarray:
    """Which hits coincide with any of the others that has their label."""
    said = (Judgement(0, numbers[e.path], e.start, e.end, e.label, channel=e.channel) for e in others)
    asked = Boxes.of(said, {label: code for code, label in enumerate(hits.labels)})
    covered = [at for _, _, at in BoxIndex(hits.boxes, hits.by_time).coinciding(asked)]
    return np.isin(np.arange(len(hits)), covered)


def _uncontested(hits: Hits, changed: Collection[str]) -> Hits:
    """Without the changed labels' hits that a better one overlaps. The other labels stay as they are."""
    own = hits.by_time[hits.score[hits.by_time] >= 0]
    competing = sharing_a_band(hits.label[own], np.nan_to_num(np.c_[hits.low[own], hits.high[own]]))
    np.fill_diagonal(competing, True)
    # One clock serves all the recordings, which lie apart on it.
    spans = np.c_[hits.start[own], hits.end[own]] + hits.file[own, None] * (hits.end.max(initial=0) + 1)
    is_kept = ~_labelled(hits, changed) | np.isnan(hits.score)
    is_kept[own] |= non_max_suppression(spans, hits.score[own], hits.label[own].astype(int), competing)
    return hits if is_kept.all() else Hits.joined([(hits, is_kept)])
