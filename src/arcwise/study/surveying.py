"""From hits and verdicts to thresholds, detection histories and effort: all that ``arcwise survey`` does."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import tzinfo
from pathlib import Path
from typing import Any

import numpy as np

from arcwise.compute.checks import number
from arcwise.errors import InputError, collecting_notes, collecting_problems, notify, warn
from arcwise.io.listing import Inputs, named_paths
from arcwise.progress import counted, first_of
from arcwise.study import effort
from arcwise.study.calls import ACCEPTED, UNJUDGED, Calls
from arcwise.study.daylight import located
from arcwise.study.folder import round_number
from arcwise.study.gather import gathered
from arcwise.study.lessons import lessons, searched_lessons, unlearnt
from arcwise.study.listeners import agreements, report_verdicts
from arcwise.study.searches import Searched, Stretch
from arcwise.study.stretches import finished_stretches
from arcwise.study.study import Study
from arcwise.study.survey import Survey
from arcwise.study.tally import Scope, choose_threshold, count_label
from arcwise.workflows.record import Record, with_labels
from arcwise.workflows.schedule import Day
from arcwise.workflows.search import THRESHOLD
from arcwise.workflows.sites import Sites, natural
from arcwise.workflows.summary import Effort


def survey(
    hits: Inputs,
    recordings: Inputs = (),
    *,
    verdicts: Inputs = (),
    labels: Sequence[str] = (),
    precision: float | None = None,
    threshold: float | None = None,
    confirmed: bool | None = None,
    sampled: bool = False,
    sites: Sites = None,
    night: bool | None = None,
    timezone: str | tzinfo | None = None,
    since: Day = None,
    until: Day = None,
    during: str | None = None,
    pause: float | None = None,
    **options: Any,
) -> Survey:
    """Measure the precision of some hits, and count the detections and the effort by site and day.

    An accepted call is a detection, and a rejected or unsure one is not. An unjudged hit is one if it
    reaches its label's threshold. A setting that is not given is that of the hits' review, if they have one.

    Parameters
    ----------
    hits : table, Search, events or DataFrame
        Or the folder of a review, a folder of tables, or a list of any of these. The verdicts of a table's
        review are found without being named.
    recordings : files or folders, optional
        Those of the survey. By default all that the search covered, if arcwise made it.
    verdicts : tables or events, optional
        Other listeners' verdicts, such as those downloaded from a report page.
    labels : list, optional
        Survey these alone.
    precision : float, default 0.9
        Each label's threshold is the lowest at which its hits are shown to be right this often.
    threshold : float, optional
        Use this one instead.
    confirmed : bool, default False
        Count accepted calls alone.
    sampled : bool, default False
        The verdicts are on a random sample that was drawn elsewhere, and all of them measure precision.
    sites : table or dict, optional
        The ``site`` of each ``path``: a recording, a folder, the start of a name, or a pattern with ``*``.
        By default, sites are the folders that the recordings do not share. A table may also give each site's
        ``latitude`` and ``longitude``, which time the sun.
    night : bool, default False
        Count by nights, from noon to noon.
    timezone : str, optional
        As for `search`, whose own is the default.
    since, until, during : optional
        Count only these dates and this period of each day, as for `search`.
    pause : float, optional
        A longer silence ends a bout. By default, ten times the median interval between a label's detections.
    **options
        As in `ReadOptions`.
    """
    with collecting_problems() as problems, collecting_notes() as notes:
        study = gathered(hits, recordings, verdicts, options)
        found = survey_of(
            study,
            labels=labels,
            threshold=threshold,
            sampled=sampled,
            precision=precision,
            confirmed=confirmed,
            sites=sites,
            night=night,
            timezone=timezone,
            since=since,
            until=until,
            during=during,
            pause=pause,
        )
    tables = [path for inputs in (hits, verdicts, recordings, found.tables) for path in named_paths(inputs)]
    return replace(found, problems=list(problems), notes=list(notes), tables=tables)


def survey_of(
    study: Study,
    *,
    labels: Sequence[str] = (),
    threshold: float | None = None,
    sampled: bool = False,
    **given: Any,
) -> Survey:
    """Of the search that a study has in hand. What is ``given`` takes the place of the study's settings."""
    threshold = None if threshold is None else number("threshold", threshold)
    if given.get("confirmed") and threshold is not None:
        raise InputError("a threshold has no use when only confirmed calls count: give one or the other")
    if not (study.are_named and (search := study.search)):
        raise InputError(
            "name the recordings that were searched: hits cannot say where there were none. "
            "A table of verdicts goes with --verdicts"
        )
    settings, table = study.settings.but(**given), study.recordings.path_at(search.source)
    with collecting_problems() as problems:
        places = (calls := study.calls(settings)).places
        if not search.about["records"]:
            _check_is_a_search(calls, table)
        if threshold is not None:
            _check_threshold(threshold, calls, table)
        for problem in (problem for record in search.records() for problem in record.problems):
            warn(problem)
        stretches = wanted = effort.stretches_of(search, places, study.label_now)
        encoding = study.store.options.encoding
        if settings.schedule:
            wanted = effort.within(settings.schedule, stretches, places, settings.sites, encoding)
        effort.report_sound(wanted, places)
        in_all, positions = effort.coverage(wanted, places), located(places, settings.sites, encoding)
        scope = Scope(
            stretches,
            wanted,
            in_all,
            _doubts(search, calls),
            positions,
            finished_stretches(study),
            settings.pause,
        )
        # A review keeps hits far under the usual threshold. Any other table's has been chosen by someone.
        usual = THRESHOLD if round_number(table) or study.has_faint_hits else -np.inf
        known, tallies = sorted({label for own in {each.labels for each in stretches} for label in own}), {}
        for label in _chosen(known, labels):
            measured = calls.precision(label, settings.precision, sampled=sampled)
            chosen = choose_threshold(measured, threshold, settings.confirmed and threshold is None, usual)
            tallies[label] = count_label(calls, label, measured, *chosen, _narrowed(scope, label, calls))
        searched = [at for at in places.given if at in in_all.files]
        undated = [places.paths[at] for at in searched if places.clocks[at] is None]
        _report_left_out(calls, {each.file for each in stretches}, undated, set(known))
        report_verdicts(study.store.log, calls)
        _report_age(study, calls, tallies)
    zone = next((str(clock.tzinfo) for clock in places.clocks if clock and clock.tzinfo), None)
    if zone == "UTC" and not (settings.timezone or any(own["timezone"] for own in search.about["records"])):
        notify(
            "clocks",
            f"{'nights' if settings.night else 'days'} are those of UTC: for local ones, give --timezone",
        )
    return Survey(
        labels=tallies,
        sites=sorted({places.sites[at] for at in places.given}, key=natural),
        days=effort.days_spanned([*(cell.day for cell in in_all.seconds), *(day for _, day in in_all.dead)]),
        night=settings.night,
        seconds=in_all.seconds,
        recordings=[places.paths[at] for at in searched],
        undated=undated,
        zone=zone,
        records=_whole_records(study, search, calls, stretches),
        sampled=sampled,
        problems=list(problems),
        tables=named_paths([table, settings.sites]),
        agreement=agreements(study.store.log),
        schedule=str(settings.schedule),
    )


def _narrowed(scope: Scope, label: str, calls: Calls) -> Scope:
    """To where a label was sought."""
    if len(own := [each for each in scope.searched if label in each.labels]) == len(scope.searched):
        return scope
    wanted = (
        own if scope.counted is scope.searched else [each for each in scope.counted if label in each.labels]
    )
    return scope._replace(searched=own, counted=wanted, covered=effort.coverage(wanted, calls.places))


def _report_age(study: Study, calls: Calls, labels: Iterable[str]) -> None:
    """The verdicts of a sample are meant to come after their search."""
    now, before, learnt = lessons(study), searched_lessons(study), study.learnt_signatures()
    for label in (label for label in labels if label in before):
        if label in learnt:
            notify(
                label,
                "this is of the last full search, and the finder has learnt since: search again to use that",
            )
        elif count := unlearnt(calls, label, now.get(label, {}), before[label]):
            verdicts = counted(count, "verdict")
            notify(
                label,
                f"its search is older than {verdicts} outside the sample, from which a new one would learn",
            )


def _whole_records(
    study: Study, search: Searched, calls: Calls, stretches: Sequence[Stretch]
) -> list[Record]:
    places = calls.places
    clocks = {
        places.paths[at]: clock.isoformat() if clock else None
        for at in places.given
        for clock in [places.clocks[at]]
    }
    covered = [Effort(places.paths[file], start, end, labels) for file, start, end, labels, _ in stretches]
    return [
        replace(with_labels(each, study.label_now), clocks=clocks, effort=covered)
        for each in search.records()
    ]


def _doubts(search: Searched, calls: Calls) -> dict[int, str]:
    """The recordings in which finding nothing does not show that there was nothing, each with the reason."""
    hits, places = calls.hits, calls.places
    doubts = dict.fromkeys(search.about["thinned"], "some of its hits are no longer in the table")
    if 0 < (top := max((own["top"] or 0 for own in search.about["records"]), default=0)) <= len(hits):
        notify("hits", f"are only the best {top:,} of their search, so the history has no zeros")
        doubts |= dict.fromkeys(places.given, "only the best hits of the search were kept")
    lengths = np.array([content.seconds or np.inf for content in places.recordings.contents])
    if (late := np.flatnonzero(hits.start > lengths[hits.file])).size:
        names = [calls.event(int(late[0])).name, *[""] * (len(late) - 1)]
        warn(f"{first_of(names)}: left out, as past the end of the recording: are the times its own seconds?")
        doubts |= dict.fromkeys(hits.file[late].tolist(), "a hit lies past the end of its recording")
    return doubts


def _check_is_a_search(calls: Calls, table: str) -> None:
    """With no record, only its hits say that a table is about these recordings."""
    if calls.n_hits and not np.isin(calls.hits.file, calls.places.given).any():
        raise InputError(
            f"{Path(table).name}: has no hit in these recordings, so nothing shows them to be searched"
        )
    if calls.n_hits and np.isnan(calls.hits.score).all():
        notify(Path(table).name, "has no scores, and is taken to hold every call in these recordings")


def _check_threshold(threshold: float, calls: Calls, table: str) -> None:
    """Refuse one that every hit would pass for want of a score, or none for being on another scale."""
    scores = calls.hits.score
    if (calls.state[: calls.n_hits] == UNJUDGED).any() and np.isnan(scores).all():
        others = ", ".join(calls.hits.cells(0))[:160]
        remedy = f"choose one of {others} with --column score=NAME" if others else "leave the threshold out"
        raise InputError(f"{Path(table).name}: has no scores to hold to a threshold: {remedy}")
    if threshold > 1 and len(scores) and not ((scores < 0) | (scores > 1)).any():
        raise InputError(f"the scores run from 0 to 1, so none can reach a threshold of {threshold:g}")


def _chosen(known: list[str], wanted: Sequence[str]) -> list[str]:
    if unknown := [label for label in map(str, wanted) if label not in known]:
        raise InputError(f"{unknown[0]!r} was not searched for; the labels are {', '.join(known[:20])}")
    if not known:
        notify("hits", "there are none, so no label is known and there is no history")
    return [label for label in known if not wanted or label in map(str, wanted)]


def _report_left_out(calls: Calls, searched: set[int], undated: list[str], labels: set[str]) -> None:
    if outside := sorted(set(np.unique(calls.hits.file).tolist()) - searched):
        warn(f"{first_of([calls.places.paths[at] for at in outside])}: hits left out, as not in the survey")
    if undated:
        warn(f"{first_of(undated)}: no date, so in undated.csv and in no history")
    accepted = set(calls.label[calls.state == ACCEPTED].tolist())
    for label in (label for label, code in calls.labels.items() if code in accepted and label not in labels):
        notify("verdicts", f"{label!r} is marked but was not searched for, so it has no history")
