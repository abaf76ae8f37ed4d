"""What a survey found: detections and effort by site and day."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date, timedelta
from typing import Any

import numpy as np

from arcwise.display import TableResult
from arcwise.files import FilePath
from arcwise.progress import counted
from arcwise.study.effort import Seconds
from arcwise.study.listeners import Agreement
from arcwise.study.tally import Tally
from arcwise.workflows.record import Record


@dataclass(frozen=True, eq=False, repr=False)
class Survey(TableResult):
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
    schedule : str
        The dates and the period of the day that were counted, in words, if not all that was searched.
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
    schedule: str = ""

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
            lines += [f"{label}: {own.recall}."] * bool(own.recall)
            lines += [f"{label}: {caution}."] if (caution := self.caution(label)) else []
        return [*lines, *(f"{each}." for each in self.agreement)]

    def __str__(self) -> str:
        recordings, sites = counted(len(self.recordings), "recording"), counted(self.sites_searched, "site")
        days = counted(self.days_searched, "night" if self.night else "day")
        times = f", {self.schedule}" * bool(self.schedule)
        return f"{self.length} of {recordings}, at {sites} on {days}{times}."

    def _grid(self, values: Mapping[Any, float]) -> np.ndarray:
        rows, columns = ({key: at for at, key in enumerate(keys)} for keys in (self.sites, self.days))
        grid = np.zeros((len(rows), len(columns)))
        for (site, day, *_), value in values.items():
            if day in columns:
                grid[rows[site], columns[day]] += value
        return grid
