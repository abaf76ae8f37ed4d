"""Verdicts: the table that keeps them, and which hit each one is about."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from arcwise.errors import InputError
from arcwise.files import FilePath
from arcwise.io.examples import UNNAMED_LABEL
from arcwise.io.options import ReadOptions
from arcwise.signals.event import Event
from arcwise.signals.overlap import EventIndex
from arcwise.study.edited import COLUMNS, EditedTable

FOUND_COLUMNS = "found_start_s", "found_end_s"


@dataclass(frozen=True, eq=False)
class Verdict:
    """A judged event. If its bounds were redrawn, ``found`` is where the hit lay."""

    event: Event
    found: tuple[float, float] | None = None
    cells: Sequence[str] = ()  # Its row, if it is in the table of a review.


class Change(NamedTuple):
    """What one action did to a table of verdicts."""

    removed: list[Verdict]
    added: list[Verdict]


class VerdictTable:
    """One row for each judged call, as it now stands, so that any command can learn from the table."""

    def __init__(self, path: FilePath, options: ReadOptions | None = None) -> None:
        self._table = EditedTable(path, FOUND_COLUMNS, options or ReadOptions())
        self.path, self.rows = self._table.path, list[Verdict]()
        self.refresh()

    def refresh(self) -> bool:
        """Take in what another program has written, and say whether there was anything."""
        if not self._table.has_changed():
            return False
        events, sheet = self._table.read()
        found = np.transpose([sheet.numbers(len(COLUMNS) + at, optional=True) for at in (0, 1)]).tolist()
        self.rows = []
        for event, (start, end), cells in zip(events, found, zip(*sheet.cells)):
            row = self.row(
                replace(event, verdict=event.verdict or "POS"), (start, end) if 0 <= start <= end else None
            )
            self.rows.append(replace(row, cells=[*row.cells, *cells[len(row.cells) :]]))
        return True

    def row(
        self, event: Event, found: tuple[float, float] | None = None, old: Verdict | None = None
    ) -> Verdict:
        """A row to add, which keeps the found span and any notes of the one that it replaces."""
        found = found or (old.found if old else None)
        cells = self._table.cells(event, *(found or (None, None)))
        return Verdict(event, found, [*cells, *(old.cells[len(cells) :] if old else ())])

    def apply(self, change: Change) -> None:
        """Nothing changes in memory unless it is on disk."""
        doomed = [row.cells[: len(COLUMNS)] for row in change.removed]
        starts = {cells[1] for cells in doomed}
        kept = [
            row for row in self.rows if row.cells[1] not in starts or row.cells[: len(COLUMNS)] not in doomed
        ]
        if len(self.rows) - len(kept) < len(doomed):
            raise InputError("that verdict has been changed since")
        self._table.write([row.cells for row in kept + change.added])
        self.rows = kept + change.added


class Pairing:
    """Pairs verdicts with events, one to one and the closest first, though their bounds differ."""

    def __init__(self, events: Sequence[Event]) -> None:
        self._events, self._index = events, EventIndex(events)
        self._known: dict[Verdict, list[tuple[float, int]]] = {}

    def __call__(self, verdicts: Sequence[Verdict]) -> dict[int, Verdict]:
        """By the position of the event. Of two verdicts that fit equally, the later wins."""
        pairs = [(gap, -row, at) for row, each in enumerate(verdicts) for gap, at in self._near(each)]
        paired: dict[int, Verdict] = {}
        taken = set()
        for _, row, at in sorted(pairs):
            if at not in paired and row not in taken:
                paired[at] = verdicts[-row]
                taken.add(row)
        return paired

    def _near(self, verdict: Verdict) -> list[tuple[float, int]]:
        if verdict not in self._known:
            event, found = verdict.event, verdict.found
            spans = [event, replace(event, start=found[0], end=found[1])] if found else [event]
            self._known[verdict] = [
                (mismatch(span, self._events[at]), at)
                for span in spans
                for at in self._index.coinciding(span)
            ]
        return self._known[verdict]


def mismatch(one: Event, other: Event) -> float:
    """0 for the same span and channel, and 1 for spans that only touch."""
    union = max(one.end, other.end) - min(one.start, other.start)
    apart = abs(one.start - other.start) + abs(one.end - other.end)
    return apart / (union or 1) + 1e-3 * (one.channel != other.channel)


def overlay(earlier: Sequence[Verdict], later: Sequence[Verdict]) -> list[Verdict]:
    """Both, less each earlier verdict on a call that was judged again."""
    overruled = Pairing([each.event for each in earlier])(later) if earlier and later else {}
    return [*(each for at, each in enumerate(earlier) if at not in overruled), *later]


def named(event: Event) -> Event:
    """With its label as text, as a table holds it. One that has none gets the name that a finder gives it."""
    is_named = isinstance(event.label, str) and event.label
    return event if is_named else replace(event, label=str(event.label) or UNNAMED_LABEL)


def as_verdicts(events: Iterable[Event]) -> list[Verdict]:
    """What a finder was given, with each call once: a verdict on a hit replaces any earlier row about it."""
    events = [replace(named(event), verdict=event.verdict or "POS") for event in events]
    index = EventIndex(events)
    repeated = {
        earlier
        for at, event in enumerate(events)
        for earlier in index.coinciding(event)
        if earlier < at and (event.score is not None or mismatch(event, events[earlier]) < 1e-3)
    }
    return [Verdict(event) for at, event in enumerate(events) if at not in repeated]
