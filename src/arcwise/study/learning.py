"""Learn from a study's marks and verdicts, and rank its hits again without a full search."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from arcwise.compute.sampling import evenly
from arcwise.detection.spans import merged, non_max_suppression, sharing_a_band
from arcwise.errors import InputError
from arcwise.models.finder import Finder
from arcwise.models.shortlist import Listed, rescored
from arcwise.signals.event import Event
from arcwise.study import finders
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
from arcwise.study.study import Study
from arcwise.study.teaching import note_progress

_NEAR, _MOST_PLACES = 300, 12  # Seconds on each side of so many marks are searched before the first search.


def learn(study: Study, labels: Collection[str] | None, threshold: float, n_jobs: int | None) -> None:
    """Only the labels that have changed cost any time. The study is not locked during the work."""
    with study.changing():
        if study.arriving is not None:
            raise InputError("a search is under way: learning follows when it ends")
        take_marks(study)
        search, now, before, change = (
            study.search,
            lessons(study),
            searched_lessons(study),
            study.store.log.last_change,
        )
        have, wanted = study.learnt_signatures(), _signatures(now, before)
        changed = {
            label for label in wanted if wanted[label] != have.get(label) and label in (labels or wanted)
        }
        hits, shown = study.hits(as_searched=True), study.hits()
        new = changed - before.keys() - hits.scored_labels()
        lists, places = (
            _shortlists(study, changed - new),
            {label: _near_marks(study, now[label]) for label in new},
        )
        if changed and not (new or lists):
            raise InputError("there is no search of this review's own to rank again: search first")
        changed = new | {label for label, _ in lists}
        taught = {label: own for label, own in now.items() if label in changed or label == EVERY_LABEL}
        snippets = (each._replace(label=label) for label, own in lists for each in own.snippets)
        entries, sources = (
            finders.entries_for(study, taught, snippets=snippets),
            finders.present_sources(study),
        )
        numbers: dict[Any, int] = {
            each.path: study.recordings.find(each.path) or 0 for own in places.values() for each in own
        }
        channel = next((own["channel"] for own in search.about["records"]), None) if search else None
    if not (restored := changed | (have.keys() - wanted.keys())):
        return
    is_kept, parts = _labelled(hits, restored), [(shown, ~_labelled(shown, restored))]
    if changed:
        finder = finders.fitted(entries, sources, before.keys() - changed, None, n_jobs)
        found = [Hits.of(HitColumns(_found_in(finder, places, threshold)), numbers)]
        for label, listed in lists:  # Hits that are not on a shortlist keep their scores.
            is_kept &= ~(_labelled(hits, [label]) & listed.holds(hits.score))
            found.append(Hits.of_ranked(label, rescored(finder, label, listed, threshold), channel))
        parts += [(each, np.ones(len(each), bool)) for each in found]
    learnt = _uncontested(Hits.joined([*parts, (hits, is_kept)]), changed)
    signatures = {label: own for label, own in have.items() if label not in restored}
    with study.changing():
        if study.search is search and study.arriving is None:
            study.keep_learnt(learnt, signatures | {label: wanted[label] for label in changed}, change)
            note_progress(study)


def _signatures(now: Mapping[str, Lesson], before: Mapping[str, Lesson]) -> dict[str, str]:
    """Of the labels that have other lessons than they were searched with."""
    if not (now or before):
        raise InputError(finders.NOTHING)
    differing = (
        label
        for label in now.keys() - {EVERY_LABEL}
        if label not in before or now[label].keys() != before[label].keys()
    )
    return {label: signature(now[label]) for label in differing}


def _shortlists(study: Study, labels: Collection[str]) -> list[tuple[str, Listed]]:
    """With the labels that they now have. One that was merged from two has both."""
    if not (search := study.search):
        return []
    return [
        (new, search.shortlist(old)) for old in search.shortlisted if (new := study.label_now(old)) in labels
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
