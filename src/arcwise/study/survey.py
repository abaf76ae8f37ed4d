"""From hits and verdicts to thresholds, detection histories and effort: all that ``arcwise survey`` does."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, timedelta, tzinfo
from pathlib import Path
from typing import Any

import numpy as np

from arcwise.compute.checks import number
from arcwise.errors import InputError, collecting_notes, collecting_problems, notify, warn
from arcwise.files import FilePath
from arcwise.io.listing import Inputs, named_paths
from arcwise.progress import counted, first_of
from arcwise.study import effort
from arcwise.study.calls import ACCEPTED, UNJUDGED, Calls
from arcwise.study.effort import Seconds
from arcwise.study.folder import round_number
from arcwise.study.gather import gathered
from arcwise.study.listeners import Agreement, agreements, report_verdicts
from arcwise.study.searches import Searched, Stretch
from arcwise.study.study import Study
from arcwise.study.tally import Tally, choose_threshold, count_label
from arcwise.workflows.record import Record, with_labels
from arcwise.workflows.search import THRESHOLD
from arcwise.workflows.sites import Sites, natural
from arcwise.workflows.summary import Effort


@dataclass(frozen=True, eq=False)
class Survey:
    """Detections and effort by site and day. `to_frame` gives a row for each label, site and day.

    Attributes
    ----------
    labels : dict of Tally
    sites : list of str
    days : list of date
        From the first to the last. A night has the date on which it begins.
    night : bool
    seconds : dict
        The sound that was searched for any label, by site, day and hour.
    recordings : list of paths
        Those that were searched.
    undated : list of paths
        Those of them that have no date, and so are in no history.
    zone : str or None
    records : list of Record
        The settings of each search, where they are known.
    sampled : bool
        Whether the sample was drawn elsewhere.
    problems : list of str
    tables : list of paths
        Those that it was made from.
    agreement : list of Agreement
        Between each two listeners who judged the same calls.
    notes : list of str
        The choices that were made for you.
    """

    labels: dict[str, Tally]
    sites: list[str]
    days: list[date]
    night: bool
    seconds: Seconds
    recordings: list[str]
    undated: list[str]
    zone: str | None
    records: list[Record]
    sampled: bool
    problems: list[str]
    tables: list[FilePath]
    agreement: list[Agreement]
    notes: list[str] = field(default_factory=list)

    @property
    def record(self) -> Record | None:
        """The search's settings, if there was one search and they are known."""
        return self.records[0] if len(self.records) == 1 else None

    def detections(self, label: str) -> np.ndarray:
        """Their number for each site and day, or NaN for one of the `reasons`."""
        own = self.labels[label]
        is_missing = np.isnan(self.hours(label)) | (self._grid(dict.fromkeys(own.missing, 1)) > 0)
        return np.where(is_missing, np.nan, self._grid(own.counts))

    def reasons(self, label: str) -> dict[tuple[str, date], str]:
        """Why each site and day that is NaN in a history is so."""
        days = [(self.sites[row], self.days[at]) for row, at in np.argwhere(np.isnan(self.history(label)))]
        return {day: self.labels[label].missing.get(day, "nothing was recorded") for day in days}

    def history(self, label: str) -> np.ndarray:
        """1, 0 or NaN for each site and day."""
        return np.sign(self.detections(label))

    def unconfirmed(self, label: str) -> np.ndarray:
        """Where the history has a 1 that rests on unjudged hits alone."""
        return (self.history(label) == 1) & (self._grid(dict.fromkeys(self.labels[label].confirmed, 1)) == 0)

    def caution(self, label: str) -> str:
        """What is left to confirm, if anything. One false hit is enough to turn a 0 into a 1."""
        own, remedy = self.labels[label], f"confirm each site and {'night' if self.night else 'day'}"
        if count := int(self.unconfirmed(label).sum()):
            ones = int(np.nansum(self.history(label)))
            return f"no call is accepted in {count:,} of the history's {ones:,} ones: {remedy}"
        if own.threshold is None and own.pending:
            return f"unjudged hits remain in {own.pending:,} of the history's zeros and NAs: {remedy}"
        return ""

    def hours(self, label: str | None = None) -> np.ndarray:
        """The sound searched at each site on each day, for one label or for any, or NaN for none."""
        seconds = self._grid(self.seconds if label is None else self.labels[label].seconds)
        return np.where(seconds > 0, seconds / 3600, np.nan)

    def columns(self) -> list[dict[str, Any]]:
        return [
            {
                "label": label,
                "site": site,
                "date": day,
                "detections": counts[row, at],
                "hours": hours[row, at],
            }
            for label in self.labels
            for counts, hours in [(self.detections(label), self.hours(label))]
            for row, site in enumerate(self.sites)
            for at, day in enumerate(self.days)
        ]

    @property
    def length(self) -> str:
        """How much sound was searched, in words."""
        hours = sum(self.seconds.values()) / 3600
        return f"{hours:,.1f} hours" if hours >= 1 else f"{60 * hours:.3g} min"

    @property
    def days_searched(self) -> int:
        return len({cell.day for cell in self.seconds if cell.day})

    @property
    def sites_searched(self) -> int:
        return len({cell.site for cell in self.seconds})

    @property
    def dates(self) -> list[date]:
        """The first and the last on which the sound that was searched was made."""
        made = {day + timedelta(self.night and (hour or 0) < 12) for _, day, hour, _ in self.seconds if day}
        return sorted({min(made), max(made)}) if made else []

    def lines(self) -> list[str]:
        """For each label, what was detected and how far it can be trusted."""
        lines = []
        for label, own in self.labels.items():
            where = f"at {len(own.sites)} of {counted(len(self.sites), 'site')}"
            lines.append(
                f"{label}: {counted(len(own.detections), 'detection')} {where}, counting {own.rule}."
            )
            lines += [f"{label}: {own.precision}."] * (own.basis != "confirmed")
            lines += [f"{label}: {caution}."] if (caution := self.caution(label)) else []
        return [*lines, *(f"{each}." for each in self.agreement)]

    def __str__(self) -> str:
        recordings, sites = counted(len(self.recordings), "recording"), counted(self.sites_searched, "site")
        days = counted(self.days_searched, "night" if self.night else "day")
        return f"{self.length} of {recordings}, at {sites} on {days}."

    def _grid(self, values: Mapping[Any, float]) -> np.ndarray:
        rows, columns = ({key: at for at, key in enumerate(keys)} for keys in (self.sites, self.days))
        grid = np.zeros((len(rows), len(columns)))
        for (site, day, *_), value in values.items():
            if day in columns:
                grid[rows[site], columns[day]] += value
        return grid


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
        By default, sites are the folders that the recordings do not share.
    night : bool, default False
        Count by nights, from noon to noon.
    timezone : str, optional
        As for `search`, whose own is the default.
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
        stretches = [
            each._replace(labels=_renamed(study, each.labels)) for each in effort.stretches_of(search, places)
        ]
        effort.report_sound(stretches, places)
        in_all, doubts = effort.coverage(stretches, places), _doubts(search, calls)
        # A review keeps hits far under the usual threshold. Any other table's has been chosen by someone.
        usual = THRESHOLD if round_number(table) or study.has_faint_hits else -np.inf
        known, tallies = sorted({label for own in {each.labels for each in stretches} for label in own}), {}
        for label in _chosen(known, labels):
            own = [each for each in stretches if label in each.labels]
            covered = in_all if len(own) == len(stretches) else effort.coverage(own, places)
            measured = calls.precision(label, settings.precision, sampled=sampled)
            chosen = choose_threshold(measured, threshold, settings.confirmed and threshold is None, usual)
            tallies[label] = count_label(calls, label, measured, *chosen, covered, doubts)
        searched = [at for at in places.given if at in in_all.files]
        undated = [places.paths[at] for at in searched if places.clocks[at] is None]
        _report_left_out(calls, {each.file for each in stretches}, undated, set(known))
        report_verdicts(study.store.log, calls)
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
    )


def _renamed(study: Study, labels: Sequence[str]) -> tuple[str, ...]:
    return tuple(map(study.label_now, labels))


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
