"""Learn from a study's marks and verdicts, and search its recordings again."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from arcwise.errors import InputError, error_context
from arcwise.io.listing import Inputs
from arcwise.models.shortlist import Shortlist
from arcwise.signals.event import Event
from arcwise.study.actions import SEARCH, TABLE
from arcwise.study.calls import ACCEPTED, UNJUDGED, Calls
from arcwise.study.columns import HitColumns
from arcwise.study.folder import round_path
from arcwise.study.hits import Hits
from arcwise.study.study import MARKS, Study
from arcwise.study.tables import named
from arcwise.views.encoder import encoder_at_hand
from arcwise.workflows.record import Record
from arcwise.workflows.search import Search, search

_SHARE_SHOWING = 0.2  # Of a search's time, at most, that goes on showing the hits so far,
_LEAST_PAUSE = 1.0  # and the least seconds between two showings.


def search_again(
    study: Study, follow: Callable[[float], object] | None, threshold: float, encoder: Any, n_jobs: int | None
) -> Search:
    """Its hits are shown as they arrive. They are the study's only once the search has ended."""
    folder = study.folder or Path()
    with study.changing():
        study.choose_search()  # The table of marks may have been corrected.
        with study.changing() as calls:
            record = next(iter(study.search.records()), None) if study.search else None
            examples, paths = lesson(study, calls, record), [calls.places.paths[at] for at in study.given]
        table = round_path(folder, max(study.rounds(), default=0) + 1)
        zone = study.settings.timezone or (record.timezone if record else None)
    if not encoder and record and record.encoder and study.search:
        with error_context(study.recordings.path_at(study.search.source)):
            encoder = encoder_at_hand(record.encoder)
    numbers: dict[Any, int] = dict(zip(paths, study.given))
    found, due, shortlist = HitColumns(), 0.0, Shortlist()

    def arrived(hits: list[Event], share: float) -> object:
        nonlocal due
        found.add(list(map(named, hits)))
        if hits and (began := time.monotonic()) >= due:
            study.arriving = Hits.of(found, numbers)
            due = began + max(2 * (time.monotonic() - began) / _SHARE_SHOWING, _LEAST_PAUSE)
        return follow and follow(share)

    try:
        result = search(
            examples,
            paths,
            threshold=threshold,
            channel=record.channel if record else None,
            output=table,
            journal=folder / "search",
            shortlist=shortlist,
            timezone=zone,
            encoder=encoder,
            n_jobs=n_jobs,
            follow=arrived,
        )
        with study.changing():
            study.choose_search(is_new=True)
            if study.search and study.search.source == study.recordings.key(table):
                study.search.keep(shortlist.snippets(), numbers)
            if not result.record.is_stopped:
                _forget_old_labels(study, result.record.labels)
            study.arriving = None
    finally:
        study.arriving = None
    return result


def lesson(study: Study, calls: Calls, record: Record | None) -> Inputs:
    if study.search and (marks := _given_marks(calls)):
        source = study.search.source
        earlier = study.store.log.said_by(source + MARKS).values()
        rows = [*earlier, *(calls.judgement(at)._replace(verdict="POS") for at in marks)]
        study.take_rows(rows, source + MARKS, TABLE, source)
    sources = [path for path in (record.sources if record else ()) if Path(path).exists()]
    events = [said.event(study.recordings.path(said.recording)) for said in study.store.log.standing.values()]
    known = {event.label for event in events if event.verdict == "POS"}
    if not known and not sources:
        raise InputError("there is nothing to learn from yet: draw a box round a call, or accept a hit")
    # To a finder, a rejection under a label that it does not know counts against every label.
    known |= {"NEG", *(record.labels if record and sources else ())}
    events = [event for event in events if event.label in known]
    return [*sources, events] if sources and events else sources or events


def _given_marks(calls: Calls) -> list[int]:
    """Rows with no score are someone's marks, unless those of their label are being accepted in turn."""
    unscored = np.flatnonzero(np.isnan(calls.hits.score))
    checked = calls.label[unscored[calls.state[unscored] == ACCEPTED]]
    return unscored[(calls.state[unscored] == UNJUDGED) & ~np.isin(calls.label[unscored], checked)].tolist()


def _forget_old_labels(study: Study, labels: list[str]) -> None:
    """A mark that was relabelled leaves a rejection, which has no use once its label is not searched for."""
    standing = study.store.log.standing.values()
    left = [said for said in standing if said.instead and said.score is None and said.label not in labels]
    study.store.add(SEARCH, [said._replace(verdict=None) for said in left])
