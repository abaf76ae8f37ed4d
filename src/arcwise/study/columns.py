"""The rows of tables of hits, gathered as columns, which take a tenth of the memory of as many events."""

import json
import math
import sys
from array import array
from collections.abc import Iterable, MutableSequence, Sequence
from operator import attrgetter
from typing import Any

import numpy as np

from arcwise.signals.event import Event
from arcwise.study.sampling import draws_of

NUMBERS = "start", "end", "low", "high", "score"


class HitColumns:
    """A number that is not given is NaN, and a channel 0. ``extra`` is a row's other cells as JSON."""

    def __init__(self, events: Sequence[Event] = ()) -> None:
        self.columns: dict[str, MutableSequence[Any]] = {name: array("d") for name in NUMBERS}
        self.columns |= {"channel": array("i"), "draw": array("Q")}
        self.columns |= {"path": [], "label": [], "example": [], "extra": []}
        self.add(events)

    def __len__(self) -> int:
        return len(self.columns["path"])

    def __getitem__(self, name: str) -> MutableSequence[Any]:
        return self.columns[name]

    def add(self, events: Sequence[Event]) -> None:
        for name in NUMBERS:
            self[name].extend(math.nan if own is None else own for own in map(attrgetter(name), events))
        for name in "path", "label", "example":
            self[name].extend(_shared(map(attrgetter(name), events)))
        self["channel"].extend(event.channel or 0 for event in events)
        self["draw"].extend(draws_of(events).tolist())
        self["extra"].extend(
            json.dumps(dict(event.extra)).encode() if event.extra else b"" for event in events
        )

    def join(self, other: "HitColumns") -> None:
        for name, column in self.columns.items():
            column.extend(other[name])

    def coded(self, name: str) -> tuple[list[Any], np.ndarray]:
        """A column's distinct values, and which of them each row has."""
        codes = {value: code for code, value in enumerate(dict.fromkeys(self[name]))}
        return list(codes), np.fromiter(map(codes.__getitem__, self[name]), "<i4", len(self))


def _shared(cells: Iterable[Any]) -> Iterable[Any]:
    return (sys.intern(cell) if type(cell) is str else cell for cell in cells)
