"""Learn from a study's marks and verdicts, and score the shortlist of its search again."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from arcwise.errors import InputError
from arcwise.models.shortlist import Snippet, rescored
from arcwise.signals.event import Event
from arcwise.study.actions import Judgement
from arcwise.study.columns import HitColumns
from arcwise.study.hits import Hits
from arcwise.study.pairing import Boxes, BoxIndex
from arcwise.study.searching import lesson
from arcwise.study.study import Study
from arcwise.workflows.examples import make_finder


def rerank(study: Study, threshold: float, n_jobs: int | None) -> None:
    """Hits that are not on the shortlist keep their scores. The study is not locked during the work."""
    with study.changing() as calls:
        if not ((search := study.search) and (snippets := search.snippets())):
            raise InputError("there is no search of this review's own to rank again: search first")
        examples = lesson(study, calls, next(iter(search.records()), None))
        now = {old: study.label_now(old) for old in {each.label for each in snippets}}
        paths = list(dict.fromkeys(each.path for each in snippets))
        numbers = dict(zip(paths, study.recordings.add(paths)))
    finder = make_finder(examples, n_jobs=n_jobs)
    snippets = [each for each in snippets if now[each.label] in finder.classes_]
    found = rescored(finder, (each._replace(label=now[each.label]) for each in snippets))
    # A study renames its hits as it shows them, so these take the search's labels.
    then = {new: old for old, new in sorted(now.items())}
    found = [replace(hit, label=then[hit.label]) for hit in found if (hit.score or 0) >= threshold]
    is_kept = ~_are_covered(search.hits, [*snippets, *found], numbers)
    hits = search.hits.revised(is_kept, Hits.of(HitColumns(found), numbers))
    with study.current():
        if study.search is search:
            study.reranked = hits


def _are_covered(hits: Hits, others: Sequence[Snippet | Event], numbers: Mapping[Any, int]) -> np.ndarray:
    """Which hits coincide with any of the others that has their label."""
    said = (Judgement(0, numbers[e.path], e.start, e.end, e.label, channel=e.channel) for e in others)
    asked = Boxes.of(said, {label: code for code, label in enumerate(hits.labels)})
    covered = [at for _, _, at in BoxIndex(hits.boxes, hits.by_time).coinciding(asked)]
    return np.isin(np.arange(len(hits)), covered)
