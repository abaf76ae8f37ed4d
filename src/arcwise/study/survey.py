"""From hits and verdicts to thresholds, detection histories and effort: all that ``arcwise survey`` does."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date, tzinfo
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from arcwise.compute.checks import number
from arcwise.errors import InputError, collecting_problems, notify, warn
from arcwise.files import FilePath, real_path
from arcwise.io.listing import Inputs, list_recordings, named_paths
from arcwise.io.options import ReadOptions
from arcwise.progress import counted
from arcwise.study import effort, gather
from arcwise.study.calls import ACCEPTED, Calls
from arcwise.study.effort import Cell, Seconds, first_of
from arcwise.study.precision import WANTED
from arcwise.study.tally import Tally, choose_threshold, count_label
from arcwise.study.verdicts import Verdict, VerdictTable
from arcwise.workflows.record import Record
from arcwise.workflows.search import THRESHOLD
from arcwise.workflows.sites import Sites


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
    record : Record or None
        The search's settings, if they are known.
    sampled : bool
        Whether the sample was drawn elsewhere.
    problems : list of str
    tables : list of paths
        Those that it was made from.
    """

    labels: dict[str, Tally]
    sites: list[str]
    days: list[date]
    night: bool
    seconds: Seconds
    recordings: list[str]
    undated: list[str]
    zone: str | None
    record: Record | None
    sampled: bool
    problems: list[str]
    tables: list[FilePath]

    def detections(self, label: str) -> np.ndarray:
        """Their number for each site and day, or NaN where nothing was searched."""
        return np.where(np.isnan(self.hours(label)), np.nan, self._grid(self.labels[label].counts))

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
            return f"unjudged hits remain in {own.pending:,} of the history's zeros: {remedy}"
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
        return lines

    def __str__(self) -> str:
        recordings, sites = counted(len(self.recordings), "recording"), counted(len(self.sites), "site")
        days = counted(self.days_searched, "night" if self.night else "day")
        return f"{self.length} of {recordings}, at {sites} on {days}."

    def _grid(self, values: Mapping[Cell, float]) -> np.ndarray:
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
    precision: float = WANTED,
    threshold: float | None = None,
    confirmed: bool = False,
    sampled: bool = False,
    sites: Sites = None,
    night: bool = False,
    timezone: str | tzinfo | None = None,
    **options: Any,
) -> Survey:
    """Measure the precision of some hits, and count the detections and the effort by site and day.

    An accepted call is a detection, and a rejected or unsure one is not. An unjudged hit is one if it
    reaches its label's threshold.

    Parameters
    ----------
    hits : table, Search, events or DataFrame
        Or the folder of a review. The verdicts of a table's review are found without being named.
    recordings : files or folders, optional
        Those of the survey. By default all that the search covered, if arcwise made it.
    verdicts : tables or events, optional
        Further verdicts, such as those downloaded from a report page.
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
    precision = number("precision", precision, above=0, maximum=1)
    threshold = None if threshold is None else number("threshold", threshold)
    if confirmed and threshold is not None:
        raise InputError("a threshold has no use when only confirmed calls count: give one or the other")
    with collecting_problems() as problems:
        encoding = options.get("encoding")
        options["among"] = paths = gather.paths_of(list_recordings(recordings, encoding=encoding))
        found, standing = _gathered(hits, verdicts, options)
        if threshold is not None:
            _check_threshold(threshold, found)
        record = found.record
        if not (paths := paths or list(record.clocks if record else ())):
            raise InputError("name the recordings that were searched: hits cannot say where there were none")
        places = gather.Places(paths, record, sites, timezone, encoding)
        (calls := Calls(found.events, places, night)).attach(standing)
        spans = (
            effort.recorded_effort(record, places) if record else effort.presumed_effort(found.events, places)
        )
        seconds, in_all = effort.seconds_by_cell(spans, places, night)
        # A review keeps hits far under the usual threshold. Any other table's has been chosen by someone.
        usual = THRESHOLD if found.table and gather.is_round(found.table) else -np.inf
        tallies = {}
        for label in _chosen(sorted(seconds), labels):
            measured = calls.precision(label, precision, sampled=sampled)
            files = {places.number(each.path) for each in spans if label in each.labels}
            chosen = choose_threshold(measured, threshold, confirmed, usual)
            tallies[label] = count_label(calls, label, measured, *chosen, seconds[label], files)
        searched = sorted({places.number(each.path) for each in spans})
        undated = [places.paths[at] for at in searched if places.clocks[at] is None]
        _report_left_out(calls, set(searched), undated, set(seconds))
        return Survey(
            labels=tallies,
            sites=sorted(set(places.sites[: len(places.given)])),
            days=effort.days_spanned(in_all),
            night=night,
            seconds=in_all,
            recordings=[places.paths[at] for at in searched],
            undated=undated,
            zone=next((str(clock.tzinfo) for clock in places.clocks if clock and clock.tzinfo), None),
            record=record,
            sampled=sampled,
            problems=list(problems),
            tables=[*named_paths([found.table, sites]), *named_paths(verdicts), *named_paths(recordings)],
        )


def _gathered(source: Inputs, verdicts: Inputs, options: dict[str, Any]) -> tuple[gather.Hits, list[Verdict]]:
    """The hits, and every verdict that stands."""
    own: list[Verdict] = []
    if isinstance(source, str | PathLike) and Path(source).exists():
        folder = gather.review_folder(source)
        latest = gather.latest_table(source, folder)
        if Path(source).is_dir() and latest is None:
            raise InputError(f"{source}: is a folder in which no review has searched; name a table of hits")
        if Path(source).is_dir():
            source = latest
        elif latest and real_path(latest) != real_path(source):
            notify(source, f"its review has searched again: to survey those hits, name {latest}")
        own = VerdictTable(folder / gather.VERDICTS_NAME, ReadOptions(**options)).rows
    hits = source if isinstance(source, gather.Hits) else gather.read_hits(source, **options)
    return hits, gather.overlay(gather.overlay(hits.verdicts, gather.read_verdicts(verdicts, **options)), own)


def _check_threshold(threshold: float, hits: gather.Hits) -> None:
    """Refuse one that every hit would pass for want of a score, or none for being on another scale."""
    if any(not event.verdict for event in hits.events) and all(event.score is None for event in hits.events):
        others = ", ".join(hits.events[0].extra or ())[:160]
        remedy = f"choose one of {others} with --column score=NAME" if others else "leave the threshold out"
        raise InputError(f"{hits.table or 'the hits'}: has no scores to hold to a threshold: {remedy}")
    if threshold > 1 and hits.events and all(0 <= (event.score or 0) <= 1 for event in hits.events):
        raise InputError(f"the scores run from 0 to 1, so none can reach a threshold of {threshold:g}")


def _chosen(known: list[str], wanted: Sequence[str]) -> list[str]:
    if unknown := [label for label in map(str, wanted) if label not in known]:
        raise InputError(f"{unknown[0]!r} was not searched for; the labels are {', '.join(known[:20])}")
    if not known:
        notify("hits", "there are none, so no label is known and there is no history")
    return [label for label in known if not wanted or label in map(str, wanted)]


def _report_left_out(calls: Calls, searched: set[int], undated: list[str], labels: set[str]) -> None:
    if outside := sorted(set(calls.file[: calls.n_hits].tolist()) - searched):
        warn(f"{first_of([calls.places.paths[at] for at in outside])}: hits left out, as not in the survey")
    if undated:
        warn(f"{first_of(undated)}: no date, so in undated.csv and in no history")
    accepted = set(calls.label[calls.state == ACCEPTED].tolist())
    for label in (label for label, code in calls.labels.items() if code in accepted and label not in labels):
        notify("verdicts", f"{label!r} is marked but was not searched for, so it has no history")
