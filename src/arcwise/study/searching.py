"""Learn from a study's marks and verdicts, and search what that finder has not searched."""

import time
from collections.abc import Callable, Mapping
from itertools import zip_longest
from pathlib import Path
from typing import Any

import numpy as np

from arcwise.errors import error_context, warn
from arcwise.models.finder import Example
from arcwise.models.shortlist import Shortlist
from arcwise.progress import counted, progress
from arcwise.signals.event import Event
from arcwise.study import finders
from arcwise.study.actions import SEARCH
from arcwise.study.columns import HitColumns
from arcwise.study.folder import round_path
from arcwise.study.hits import Hits
from arcwise.study.lessons import (
    EVERY_LABEL,
    Lesson,
    changed_labels,
    is_being_sampled,
    lessons,
    searched_lessons,
    take_marks,
)
from arcwise.study.study import Study
from arcwise.study.tables import named
from arcwise.study.teaching import note_progress
from arcwise.views.encoder import encoder_at_hand
from arcwise.workflows.search import InReview, Search, search

_SHARE_SHOWING = 0.2  # Of a search's time, at most, that goes on showing the hits so far,
_LEAST_PAUSE = 1.0  # and the least seconds between two showings.


def search_again(
    study: Study, follow: Callable[[float], object] | None, learn: bool | None, **options: Any
) -> Search:
    """Its hits are shown as they arrive. They are the study's only once the search has ended."""
    folder = study.folder or Path()
    with study.changing():
        study.look_again()
        study.choose_search()  # The table of marks may have been corrected.
        take_marks(study)
        record = next(iter(study.search.records()), None) if study.search else None
        numbers: dict[Any, int] = {study.recordings.path(at): at for at in study.given}
        _report_the_absent(study)
        number, settings = max(study.rounds(), default=0) + 1, study.settings
    encoder = options.pop("encoder")
    if not encoder and record and record.encoder and study.search:
        with error_context(study.recordings.path_at(study.search.source)):
            encoder = encoder_at_hand(record.encoder)
    review = prepared(study, number, learn, encoder, options["n_jobs"])
    found, due = HitColumns(), 0.0

    def arrived(hits: list[Event], share: float) -> object:
        nonlocal due
        found.add(list(map(named, hits)))
        if hits and (began := time.monotonic()) >= due:
            study.arriving = Hits.of(found, numbers)
            due = began + max(2 * (time.monotonic() - began) / _SHARE_SHOWING, _LEAST_PAUSE)
        return follow and follow(share)

    try:
        result = search(
            finders.present_sources(study),
            list(numbers),
            channel=record.channel if record else None,
            output=(table := round_path(folder, number)),
            journal=folder / "search",
            review=review,
            timezone=settings.timezone or (record.timezone if record else None),
            follow=arrived,
            **{name: getattr(settings, name) for name in ("since", "until", "during", "sites")},
            **options,
        )
        with study.changing():
            study.choose_search(is_new=True)
            if study.search and study.search.source == study.recordings.key(table):
                study.search.keep(review.shortlist.listed())
                finders.drop_finders(study, but=[number])
            study.arriving = None
            if not result.record.is_stopped:
                _forget_old_labels(study, result.record.labels)
                note_progress(study)
    finally:
        study.arriving = None
    return result


def prepared(study: Study, number: int, learn: bool | None, encoder: Any, n_jobs: int | None) -> InReview:
    """The finder of a round, and what the search in hand can spare it."""
    with study.changing():
        now, before, change = lessons(study), searched_lessons(study), study.store.log.last_change
        held = _held(study, now, before, learn)
        entries, sources = finders.entries_for(study, now, held), finders.present_sources(study)
        kept = (
            {label: study.search.shortlist(label) for label in study.search.shortlisted}
            if study.search
            else {}
        )
        # Work that left no shortlist is done again, since nothing could be learnt without one.
        earlier = study.recordings.path_at(study.search.source) if study.search and kept else None
    with progress("Learning", None):
        finder = finders.fitted(entries, sources, {each.label for each in held}, encoder, n_jobs)
    finders.keep_finder(study, finder, number, change)
    return InReview(finder, Shortlist(kept), earlier, study.settings.night)


def unsearched(study: Study) -> list[int]:
    """The recordings that have come or grown since the search in hand, or all if it was for other times."""
    contents, about = study.recordings.contents, study.search.about if study.search else {}
    is_same = all(own.get("schedule", "") == str(study.settings.schedule) for own in about.get("records", ()))
    sizes = (
        dict(zip_longest(about.get("planned", ()), about.get("sizes", ()), fillvalue=np.inf))
        if is_same
        else {}
    )
    new = (at for at in study.given if contents[at].digest and contents[at].size > sizes.get(at, 0))
    return list(filter(study.recordings.is_present, new))


def is_unfinished(study: Study) -> bool:
    """Whether the last search that was begun did not end."""
    is_stopped = bool(study.search and study.search.is_stopped)
    return is_stopped or max(finders.kept_finders(study), default=0) > (finders.round_in_hand(study) or 0)


def _report_the_absent(study: Study) -> None:
    planned = study.search.about["planned"] if study.search and study.search.shortlisted else []
    if absent := [at for at in planned if not study.recordings.is_present(at)]:
        others = f", with {counted(len(absent) - 1, 'more recording')}" * (len(absent) > 1)
        warn(
            f"{study.recordings.path(absent[0])}: is not at hand, and is left out of this search{others}. "
            "To have those hits back, plug in the disk and search again"
        )


def _held(
    study: Study, now: Mapping[str, Lesson], before: Mapping[str, Lesson], learn: bool | None
) -> list[Example]:
    """The examples of the labels that are not to learn."""
    held = []
    if learn is False:
        held = finders.kept_examples(study, max(finders.kept_finders(study), default=None))
    labels = _out_of_reach(study, now, before) | (
        _being_measured(study, now, before) if learn is None else set()
    )
    if labels := labels - {each.label for each in held}:
        held += (
            each
            for each in finders.kept_examples(study, finders.round_in_hand(study))
            if each.label in labels
        )
    return held


def _being_measured(study: Study, now: Mapping[str, Lesson], before: Mapping[str, Lesson]) -> set[str]:
    """The labels whose sample has been begun, if the search has other work to do."""
    with study.current(as_searched=True) as calls:
        kept = {label for label, own in before.items() if is_being_sampled(study, calls, label, own)}
    kept -= study.learnt_signatures().keys()
    is_changed = not kept.issuperset(changed_labels(now, before))
    return kept if kept and (is_changed or unsearched(study) or is_unfinished(study)) else set()


def _out_of_reach(study: Study, now: Mapping[str, Lesson], before: Mapping[str, Lesson]) -> set[str]:
    """Unchanged labels with a mark that is away. Learning them anew would spoil the work done."""
    same, is_present = now.keys() - changed_labels(now, before) - {EVERY_LABEL}, study.recordings.is_present
    return {label for label in same if not all(is_present(said.recording) for said in now[label].values())}


def _forget_old_labels(study: Study, labels: list[str]) -> None:
    """A mark that was relabelled leaves a rejection, which has no use once its label is not searched for."""
    standing = study.store.log.standing.values()
    left = [said for said in standing if said.instead and said.score is None and said.label not in labels]
    study.store.add(SEARCH, [said._replace(verdict=None) for said in left])
