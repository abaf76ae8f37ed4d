"""What there is to learn from in a study, and how that differs from what its search had learnt."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import lru_cache

import numpy as np

from arcwise.study.actions import TABLE, Judgement
from arcwise.study.calls import ACCEPTED, UNJUDGED, Calls
from arcwise.study.searches import Searched
from arcwise.study.stretches import finished_stretches
from arcwise.study.study import MARKS, Study

Key = tuple[object, ...]
Lesson = dict[Key, Judgement]  # One label's calls and counter-examples.
EVERY_LABEL = "NEG"  # The label of counter-examples that count against them all.
_FEWEST_SAMPLED, _IN_ORDER = 8, 0.85  # So many verdicts, so nearly in the sample's order, were given for it.


@lru_cache(maxsize=1 << 16)
def key_of(said: Judgement) -> Key:
    """All that a finder learns from, but the label."""
    numbers = (each and round(each, 6) for each in (said.start, said.end, said.low, said.high))
    return said.recording, *numbers, said.channel, said.verdict or "POS", said.score is None


def signature(lesson: Lesson) -> str:
    """Its size, and a digest."""
    return f"{len(lesson)} {hashlib.sha256(ascii(sorted(map(ascii, lesson))).encode()).hexdigest()[:16]}"


def lessons(study: Study) -> dict[str, Lesson]:
    """By label, as they stand. What was marked to measure recall is held out, lest it flatter that."""
    with study.current(as_searched=True) as calls:
        found = _by_label([*study.store.log.standing.values(), *_untaken_marks(calls)])
    before, whole = searched_lessons(study), defaultdict(list)
    for each in finished_stretches(study):
        whole[each.label, each.file].append(each)
    for label in {label for label, _ in whole} & found.keys():
        found[label] = {
            key: said
            for key, said in found[label].items()
            if key in before.get(label, ())
            or not any(each.start <= said.start < each.end for each in whole[label, said.recording])
        }
    # To a finder, a rejection under a label that it does not know counts against every label.
    known = {EVERY_LABEL, *(before if sources_of(study) else ())}
    return {label: own for label, own in found.items() if label in known or calls_in(own)}


def searched_lessons(study: Study) -> dict[str, Lesson]:
    """Those of the search in hand, for each label that it sought."""
    found: dict[str, Lesson] = defaultdict(dict)
    for label, own in _as_recorded(study.search).items() if study.search else ():
        found[study.label_now(label)] |= own
    return dict(found)


def changed_labels(now: Mapping[str, Lesson], before: Mapping[str, Lesson]) -> list[str]:
    """Those that are new, or have other lessons than they were searched with."""
    same = {label for label in now.keys() & before.keys() if now[label].keys() == before[label].keys()}
    return [label for label in now if label not in same and label != EVERY_LABEL]


def calls_in(lesson: Lesson) -> list[Judgement]:
    return [said for said in lesson.values() if said.verdict == "POS"]


def sources_of(study: Study) -> list[str]:
    """The clips and saved finders that its search learnt from."""
    records = study.search.about["records"] if study.search else []
    return [study.recordings.path_at(path) for record in records[:1] for path in record["sources"]]


def take_marks(study: Study) -> None:
    """Make verdicts of the table's rows that are someone's marks."""
    with study.changing(), study.current(as_searched=True) as calls:
        if study.search and (marks := _untaken_marks(calls)):
            source = study.search.source
            rows = [*study.store.log.said_by(source + MARKS).values(), *marks]
            study.take_rows(rows, source + MARKS, TABLE, source, calls.hits)


def sampled(calls: Calls, label: str) -> list[Judgement]:
    """A label's verdicts that count in its random sample, in that order."""
    return [calls.judgements[at] for at in calls.sampled(label).tolist()]


def unlearnt(calls: Calls, label: str, now: Lesson, before: Lesson) -> int:
    """How many verdicts have been given or taken back since a search, but for those of its sample."""
    return len((now.keys() ^ before.keys()) - set(map(key_of, sampled(calls, label))))


def is_being_sampled(study: Study, calls: Calls, label: str, before: Lesson) -> bool:
    """Whether its sample has been judged as such. Verdicts that are in it by chance are in no order."""
    turns = defaultdict(list)  # Recordings that came later were sampled later.
    for said in (said for said in sampled(calls, label) if key_of(said) not in before):
        turns[calls.runs.get(said.recording, 0)].append(study.store.log.history(said.call)[0].id)
    steps = [step for own in turns.values() for step in np.diff(own)]
    return len(steps) >= _FEWEST_SAMPLED and bool(np.mean(np.greater(steps, 0)) >= _IN_ORDER)


def _by_label(said: Iterable[Judgement]) -> dict[str, Lesson]:
    found: dict[str, Lesson] = defaultdict(dict)
    for each in said:
        if each.verdict != "UNK":
            found[each.label][key_of(each)] = each if each.verdict else each._replace(verdict="POS")
    return dict(found)


@lru_cache(maxsize=1)
def _as_recorded(search: Searched) -> dict[str, Lesson]:
    records = search.records()
    marks = [mark for record in records for mark in record.marks]
    numbers = {path: search.recordings.find(path) for path in {mark.path for mark in marks}}
    found = _by_label(Judgement.of(mark, at) for mark in marks if (at := numbers[mark.path]) is not None)
    return {label: found.get(label, {}) for record in records for label in record.labels}


def _untaken_marks(calls: Calls) -> list[Judgement]:
    """Rows with no score are someone's marks, unless those of their label are being accepted in turn."""
    unscored = np.flatnonzero(np.isnan(calls.hits.score))
    checked = calls.label[unscored[calls.state[unscored] == ACCEPTED]]
    own = unscored[(calls.state[unscored] == UNJUDGED) & ~np.isin(calls.label[unscored], checked)]
    return [calls.judgement(at)._replace(verdict="POS") for at in own.tolist()]
