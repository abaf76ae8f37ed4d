"""Learn from a study's marks and verdicts, and rank its hits again without a full search."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from itertools import groupby
from typing import NamedTuple

import numpy as np

from arcwise.compute.sampling import evenly
from arcwise.compute.threads import single_blas
from arcwise.detection.spans import merged, non_max_suppression, sharing_a_band
from arcwise.errors import InputError
from arcwise.files import is_file
from arcwise.models.finder import Finder
from arcwise.models.shortlist import Listed, Snippet, rescored, resolutions_in
from arcwise.signals.event import Event
from arcwise.study import finders
from arcwise.study.columns import HitColumns
from arcwise.study.hits import Hits
from arcwise.study.lessons import (
    EVERY_LABEL,
    Lesson,
    calls_in,
    changed_labels,
    lessons,
    searched_lessons,
    signature,
    take_marks,
)
from arcwise.study.recordings import Recordings
from arcwise.study.searches import Searched, Stretch
from arcwise.study.study import Study
from arcwise.study.teaching import DOUBTFUL, note_progress

_QUICK, _A_FILE = 2e8, 4e5  # So many samples are searched in a second or two. Opening a file costs as many.
_NEAR, _MOST_PLACES = 300, 12  # Seconds on each side of so many marks are searched before the first search.
_MOST_RANKED = 500_000  # A round would otherwise take longer with every hour that was searched.

Part = tuple[Hits, np.ndarray]  # With a mask of those that are kept.


class _Material(NamedTuple):
    """Where a label's new hits come from: stretches to search, or else its shortlists."""

    stretches: list[Event]
    shortlists: list[Listed]


def learn(study: Study, labels: Collection[str] | None, threshold: float, n_jobs: int | None) -> None:
    """Only the labels that have changed cost any time. The study is not locked during the work."""
    with study.changing():
        if study.arriving is not None:
            raise InputError("a search is under way: learning follows when it ends")
        take_marks(study)
        search = study.search
        change = study.store.log.last_change
        now = lessons(study)
        before = searched_lessons(study)
        if not (now or before):
            raise InputError(finders.NOTHING)
        have = study.learnt_signatures()
        wanted = {label: signature(now[label]) for label in changed_labels(now, before)}
        changed = [
            label for label in wanted if wanted[label] != have.get(label) and label in (labels or wanted)
        ]
        effort = search.effort() if search and changed else []
        material = _material(study, {label: now[label] for label in changed}, before, effort)
        taught = {label: own for label, own in now.items() if label in material or label == EVERY_LABEL}
        entries = finders.entries_for(study, taught, snippets=_snippets(material))
        sources, hits, shown = finders.present_sources(study), study.hits(as_searched=True), study.hits()
    if not (stale := material.keys() | (have.keys() - wanted.keys())):
        return
    parts = [
        (shown, ~_labelled(shown, stale)),
        (hits, _labelled(hits, stale) & ~_are_replaced(hits, material)),
    ]
    if material:
        with single_blas():
            kept = {label: resolutions_in(own.shortlists) for label, own in material.items()}
            finder = finders.fitted(entries, sources, before.keys() - material.keys(), None, n_jobs, kept)
            parts += _new_hits(study, finder, material, now, effort, threshold)
    learnt = _uncontested(Hits.joined(_likeliest(parts)), material).ordered(n_jobs)
    signatures = {label: wanted[label] for label in material}
    with study.changing():
        if study.search is search and study.arriving is None:
            study.keep_learnt(
                learnt, {label: have[label] for label in have.keys() - stale} | signatures, change
            )
            note_progress(study)


def _material(
    study: Study, changed: Mapping[str, Lesson], searched: Collection[str], effort: list[Stretch]
) -> dict[str, _Material]:
    """Hits that a search made with no shortlist, as another program's are, cannot be ranked again."""
    if new := changed.keys() - searched:
        new -= study.hits(as_searched=True).scored_labels()
    found = {label: _Material(_near_marks(study, changed[label]), []) for label in new}
    if (search := study.search) and (listed := search.shortlisted) and changed:
        whole = _all_if_quick(study.recordings, search, effort)
        for label in changed.keys() - new:
            lists = (search.shortlist(old) for old in listed if study.label_now(old) == label and not whole)
            found[label] = _Material(whole, [each for each in lists if each.snippets])
    if changed and not found:
        raise InputError("there is no search of this review's own to rank again: search first")
    return found


def _all_if_quick(recordings: Recordings, search: Searched, effort: list[Stretch]) -> list[Event]:
    """A small study is searched again, since it has too few snippets to learn much from."""
    samples = sum((each.end - each.start) * recordings.contents[each.file].rate + _A_FILE for each in effort)
    if samples > _QUICK or any(own["encoder"] is not None for own in search.about["records"]):
        return []
    stretches = [
        Event(recordings.path(each.file), each.start, each.end, channel=each.channel) for each in effort
    ]
    return stretches if all(is_file(each.path) for each in stretches) else []


def _near_marks(study: Study, lesson: Lesson) -> list[Event]:
    calls = [
        said
        for said in sorted(calls_in(lesson), key=lambda said: said[1:3])
        if study.recordings.is_present(said.recording)
    ]
    marks, stretches = evenly([said for said in calls if said.score is None] or calls, _MOST_PLACES), []
    for file, own in groupby(marks, lambda said: said.recording):
        content = study.recordings.contents[file]
        side = min(_NEAR, _QUICK / (2 * len(marks) * (content.rate or 1)))
        spans = merged((max(said.start - side, 0), said.end + side) for said in own)
        stretches += [
            Event(study.recordings.path(file), start, min(end, content.seconds or end))
            for start, end in spans
        ]
    return stretches


def _snippets(material: Mapping[str, _Material]) -> Iterator[Snippet]:
    """Under the labels that they now have."""
    return (
        each._replace(label=label)
        for label, own in material.items()
        for listed in own.shortlists
        for each in listed.snippets
    )


def _are_replaced(hits: Hits, material: Mapping[str, _Material]) -> np.ndarray:
    """Any other hit keeps its score."""
    is_replaced = np.zeros(len(hits), bool)
    for label, (stretches, shortlists) in material.items():
        is_own = _labelled(hits, [label]) & ~np.isnan(hits.score)
        is_replaced[is_own] = bool(stretches) or np.any(
            [own.holds(hits.score[is_own]) for own in shortlists], 0
        )
    return is_replaced


def _new_hits(
    study: Study,
    finder: Finder,
    material: Mapping[str, _Material],
    now: Mapping[str, Lesson],
    effort: list[Stretch],
    threshold: float,
) -> Iterator[Part]:
    # New bounds may pass the end of a recording, and a shortlist may have some that the last search left out.
    lengths = np.array([each.seconds or np.inf for each in study.recordings.contents])
    ends = np.zeros(len(lengths))
    np.maximum.at(ends, np.array([each.file for each in effort], int), [each.end for each in effort])
    for label, own in material.items():
        calls, denied = _places(now[label], "POS"), _places(now[label], "NEG")
        for listed in own.shortlists if label in finder.classes_ else ():  # Its marks may all be unreadable.
            for ranked in rescored(finder, label, listed, calls, denied, threshold):
                inside = ranked._replace(end=np.minimum(ranked.end, lengths[ranked.file]))
                is_searched = inside.start < ends[ranked.file]
                yield Hits.of_ranked(label, inside, listed.snippets[0].channel), is_searched
    if stretches := list(dict.fromkeys(each for own in material.values() for each in own.stretches)):
        wanted = {label for label, own in material.items() if own.stretches}
        found = [hit for hit in finder.find(stretches, threshold) if hit.label in wanted]
        numbers = {each.path: study.recordings.find(each.path) or 0 for each in stretches}
        hits = Hits.of(HitColumns(found), numbers)
        yield hits, np.ones(len(hits), bool)


def _places(lesson: Lesson, verdict: str) -> np.ndarray:
    rows = sorted(
        (said.recording, said.start, said.end) for said in lesson.values() if said.verdict == verdict
    )
    return np.reshape(rows, (-1, 3))


def _labelled(hits: Hits, labels: Collection[str]) -> np.ndarray:
    return np.array([label in labels for label in hits.labels], bool)[hits.label]


def _likeliest(parts: list[Part]) -> list[Part]:
    """Each label keeps its best, in equal shares of `_MOST_RANKED`, and any more that are worth judging."""
    scores = defaultdict(list)
    for hits, is_kept in parts:
        for code, label in enumerate(hits.labels):
            scores[label].append(hits.score[is_kept & (hits.label == code) & (hits.score >= 0)])
    share, least = _MOST_RANKED // max(len(scores), 1), {}
    for label, own in scores.items():
        joined = np.concatenate(own)
        least[label] = (
            min(np.partition(joined, -share)[-share], DOUBTFUL[0]) if len(joined) > share else -np.inf
        )
    return [
        (hits, is_kept & ~(hits.score < np.array([least[label] for label in hits.labels])[hits.label]))
        for hits, is_kept in parts
    ]


def _uncontested(hits: Hits, changed: Collection[str]) -> Hits:
    """Without the changed labels' hits that a better one overlaps. The other labels stay as they are."""
    # One clock serves all the recordings, which lie apart on it.
    spans = np.c_[hits.start, hits.end] + hits.file[:, None] * (hits.end.max(initial=0) + 1)
    own = np.argsort(spans[:, 0], kind="stable")
    own = own[hits.score[own] >= 0]
    competing = sharing_a_band(hits.label[own], np.nan_to_num(np.c_[hits.low[own], hits.high[own]]))
    np.fill_diagonal(competing, True)
    is_kept = ~_labelled(hits, changed) | np.isnan(hits.score)
    is_kept[own] |= non_max_suppression(spans[own], hits.score[own], hits.label[own].astype(int), competing)
    return hits if is_kept.all() else Hits.joined([(hits, is_kept)])
