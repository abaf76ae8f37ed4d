"""Fit a finder to a study's lessons, and keep the one that each search used."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from arcwise.errors import InputError, attempt, warn
from arcwise.io.dataset import Dataset, Entry
from arcwise.io.examples import check_located
from arcwise.models.finder import Example, Finder, Resolutions, as_entry, saved_examples
from arcwise.models.shortlist import Snippet, as_example
from arcwise.signals.event import Event
from arcwise.study.actions import Judgement
from arcwise.study.folder import round_number
from arcwise.study.lessons import EVERY_LABEL, Lesson, key_of, sources_of
from arcwise.study.pairing import coinciding
from arcwise.study.study import Study
from arcwise.workflows.examples import finder_entries

NOTHING = "there is nothing to learn from yet: draw a box round a call, or accept a hit"


def finder_path(study: Study, number: int) -> Path:
    return (study.folder or Path()) / f"finder-{number}.arcwise"


def round_in_hand(study: Study) -> int | None:
    return round_number(study.recordings.path_at(study.search.source)) if study.search else None


def kept_finders(study: Study) -> dict[int, int]:
    """For each round whose finder is kept, the last change that had been made when it was fitted."""
    kept = study.database.setting("finders", [])
    return {number: change for number, change in kept if finder_path(study, number).is_file()}


def keep_finder(study: Study, finder: Finder, number: int, change: int) -> None:
    """Beside that of the search in hand, which stands until this one's search has ended."""
    finder.save(finder_path(study, number))
    with study.changing():
        study.database.set(finders=[*map(list, (kept_finders(study) | {number: change}).items())])
        drop_finders(study, but=(number, round_in_hand(study)))


def drop_finders(study: Study, but: Collection[int | None]) -> None:
    for number in kept_finders(study).keys() - but:
        finder_path(study, number).unlink()


def kept_examples(study: Study, number: int | None) -> list[Example]:
    """Those of a round's finder, under the labels that they now have."""
    if number is None or (change := kept_finders(study).get(number)) is None:
        return []
    if isinstance(examples := attempt(saved_examples, finder_path(study, number)), InputError):
        warn(examples)
        return []
    names = {each.label: study.store.log.label_now(str(each.label), change) for each in examples}
    return [
        replace(each, label=label, event=each.event and replace(each.event, label=label))
        for each in examples
        for label in [names[each.label]]
    ]


def entries_for(
    study: Study,
    lessons: Mapping[str, Lesson],
    held: Sequence[Example] = (),
    snippets: Iterable[Snippet] = (),
) -> list[Entry]:
    """The labels of ``held`` learn only those. A call whose recording is away is taken as it was kept."""
    fixed = {each.label for each in held} - {EVERY_LABEL}
    said = [each for label, own in lessons.items() if label not in fixed for each in own.values()]
    away = [each for each in said if not study.recordings.is_present(each.recording)]
    spare = _from_snippets(study, away, snippets) | _from_finder(study, away) if away else {}
    own = [
        as_entry(spare[each])
        if each in spare
        else Entry.of(each.event(study.recordings.path(each.recording)))
        for each in said
    ]
    return [*(as_entry(each) for each in held if each.label in fixed), *own]


def fitted(
    entries: Sequence[Entry],
    sources: Sequence[str],
    without: Collection[str],
    encoder: Any,
    n_jobs: int | None,
    resolutions: Resolutions | None = None,
) -> Finder:
    """From a study's entries, and from its clips and saved finders ``without`` some of their labels."""
    given, encoder = finder_entries(sources, encoder)
    data = Dataset([*(each for each in given if str(each.label) not in without), *entries])
    if all(each.verdict == "NEG" for each in data.entries):
        raise InputError(NOTHING)
    check_located(data)
    return Finder(encoder=encoder, n_jobs=n_jobs).fit_at(data, resolutions or {})


def present_sources(study: Study) -> list[str]:
    return [path for path in sources_of(study) if Path(path).exists()]


def _from_finder(study: Study, away: Sequence[Judgement]) -> dict[Judgement, Example]:
    known = {
        (each.label, key_of(Judgement.of(each.event, number))): each
        for each in kept_examples(study, round_in_hand(study))
        if each.event and (number := study.recordings.find(each.event.path)) is not None
    }
    return {said: known[key] for said in away if (key := (said.label, key_of(said))) in known}


def _from_snippets(
    study: Study, away: Sequence[Judgement], snippets: Iterable[Snippet]
) -> dict[Judgement, Example]:
    by_path, found = defaultdict(list), {}
    for each in snippets:
        by_path[each.path].append(each)
    for said in away:
        near = by_path[path := study.recordings.path(said.recording)]
        boxes = [Judgement.of(Event(*each[:4], channel=each.channel), said.recording) for each in near]
        if pairs := coinciding([said], boxes):
            found[said] = as_example(near[min(pairs)[2]], said.event(path))
    return found
