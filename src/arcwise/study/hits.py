"""A search's hits as columns, with the orders in which they are read, so that millions open at once."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from arcwise.files import FilePath
from arcwise.signals.event import Event
from arcwise.study.actions import Judgement
from arcwise.study.database import Database
from arcwise.study.pairing import Boxes
from arcwise.study.sampling import draws_of, sample_order

_TYPES = {
    **dict.fromkeys(["file", "label", "channel", "example", "by_time", "by_score", "by_sample"], "<i4"),
    **dict.fromkeys(["start", "end", "low", "high", "score"], "<f8"),
    "draw": "<u8",
    "extra_ends": "<i8",
    "extra": "u1",
}


@dataclass(frozen=True, eq=False)
class Hits:
    """In the order of their table. A number that is not given is NaN, and a channel 0."""

    labels: list[str]
    examples: list[str | None]
    file: np.ndarray
    label: np.ndarray
    start: np.ndarray
    end: np.ndarray
    low: np.ndarray
    high: np.ndarray
    channel: np.ndarray
    score: np.ndarray
    example: np.ndarray
    draw: np.ndarray
    extra: np.ndarray  # Each one's other cells as JSON, end to end.
    extra_ends: np.ndarray
    by_time: np.ndarray
    by_score: np.ndarray
    by_sample: np.ndarray  # The scored ones, label by label.

    @classmethod
    def of(cls, events: Sequence[Event], numbers: Mapping[FilePath, int]) -> "Hits":
        """A row that repeats another is dropped, as is the same hit in a copy of its recording."""
        distinct: dict[object, Event] = {}
        for e in events:
            distinct.setdefault((numbers[e.path], e.start, e.end, e.label, e.low, e.high, e.channel), e)
        events, labels, examples = list(distinct.values()), dict[str, int](), dict[str | None, int]()
        extras = [json.dumps(dict(event.extra)).encode() if event.extra else b"" for event in events]
        cells: dict[str, Any] = {
            name: [getattr(event, name) for event in events]
            for name in ("start", "end", "low", "high", "score")
        } | {
            "file": [numbers[event.path] for event in events],
            "label": [labels.setdefault(event.label, len(labels)) for event in events],
            "channel": [event.channel or 0 for event in events],
            "example": [examples.setdefault(event.example, len(examples)) for event in events],
            "draw": draws_of(events),
            "extra": np.frombuffer(b"".join(extras), "u1"),
            "extra_ends": np.cumsum(list(map(len, extras))),
        }
        own = {name: np.array(column, _TYPES[name]) for name, column in cells.items()}
        own["by_time"] = np.lexsort((own["start"], own["file"])).astype("<i4")
        own["by_score"] = np.argsort(-own["score"], kind="stable").astype("<i4")
        own["by_sample"] = _by_sample(own["label"], own["score"], own["draw"])
        return cls(list(labels), list(examples), **own)

    @classmethod
    def stored(cls, database: Database, search: int) -> "Hits":
        parts: dict[str, Any] = {}
        for name, row in database.rows("SELECT name, rowid FROM hits WHERE search = ?", search):
            cells = database.blob("hits", "cells", row)
            parts[name] = np.frombuffer(cells, _TYPES[name]) if name in _TYPES else json.loads(cells)
        return cls(**parts)

    def store(self, database: Database, search: int) -> None:
        for name in (each.name for each in fields(self)):
            cells = getattr(self, name)
            database.put("hits", [(search, name, cells.tobytes() if name in _TYPES else json.dumps(cells))])

    def __len__(self) -> int:
        return len(self.file)

    @property
    def boxes(self) -> Boxes:
        return Boxes._make(getattr(self, name) for name in Boxes._fields)

    def judgement(self, at: int) -> Judgement:
        """A hit as it was found, with no verdict."""
        low, high, score = (
            None if np.isnan(own[at]) else float(own[at]) for own in (self.low, self.high, self.score)
        )
        span, label = (float(self.start[at]), float(self.end[at])), self.labels[self.label[at]]
        return Judgement(0, int(self.file[at]), *span, label, low, high, score, int(self.channel[at]) or None)

    def cells(self, at: int) -> dict[str, str]:
        """Those of its table's other columns."""
        text = self.extra[self.extra_ends[at - 1] if at else 0 : self.extra_ends[at]].tobytes()
        return json.loads(text) if text else {}

    def renamed(self, names: Sequence[str]) -> "Hits":
        """With a name for each label. Those with one name become one label."""
        if len(labels := list(dict.fromkeys(names))) == len(names):
            return replace(self, labels=labels)
        label = np.array(list(map(labels.index, names)), "<i4")[self.label]
        return replace(self, labels=labels, label=label, by_sample=_by_sample(label, self.score, self.draw))


def _by_sample(labels: np.ndarray, scores: np.ndarray, draws: np.ndarray) -> np.ndarray:
    scored = np.flatnonzero(~np.isnan(scores))
    scored = scored[np.argsort(labels[scored], kind="stable")]
    groups = np.split(scored, np.flatnonzero(np.diff(labels[scored])) + 1)
    return np.concatenate([own[sample_order(scores[own], draws[own])] for own in groups]).astype("<i4")
