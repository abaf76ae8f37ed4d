"""A search's hits as columns, with the orders in which they are read, so that millions open at once."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import compress
from typing import Any

import numpy as np

from arcwise.compute.threads import thread_map
from arcwise.files import FilePath
from arcwise.models.shortlist import Ranked
from arcwise.study.actions import Judgement
from arcwise.study.columns import NUMBERS, HitColumns
from arcwise.study.database import Database
from arcwise.study.pairing import Boxes
from arcwise.study.sampling import sample_order

_TYPES = {
    **dict.fromkeys(["file", "label", "channel", "example", "by_time", "by_score", "by_sample"], "<i4"),
    **dict.fromkeys(["start", "end", "low", "high", "score"], "<f8"),
    "draw": "<u8",
    "extra_ends": "<i8",
    "extra": "u1",
}
_no_order = partial(np.empty, 0, "<i4")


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
    by_time: np.ndarray = field(default_factory=_no_order)
    by_score: np.ndarray = field(default_factory=_no_order)
    by_sample: np.ndarray = field(default_factory=_no_order)  # The scored ones, label by label,
    merged: frozenset[int] = frozenset()  # though each of these labels was then several.

    @classmethod
    def of(cls, rows: HitColumns, numbers: Mapping[FilePath, int]) -> "Hits":
        """A row that repeats another is dropped, as is the same hit in a copy of its recording."""
        own: dict[str, Any] = {
            name: np.array(rows[name], _TYPES[name]) for name in (*NUMBERS, "channel", "draw")
        }
        (paths, files), (labels, own["label"]) = rows.coded("path"), rows.coded("label")
        own["file"] = np.array([numbers[path] for path in paths], "<i4")[files]
        examples, own["example"] = rows.coded("example")
        is_kept = _is_first([own[name] for name in Boxes._fields])
        for name, column in own.items():
            own[name] = column[is_kept]
        extras = list(compress(rows["extra"], is_kept))
        own["extra"] = np.frombuffer(b"".join(extras), "u1")
        own["extra_ends"] = np.fromiter(map(len, extras), "<i8", len(extras)).cumsum()
        return cls(labels, examples, **own).ordered()

    @classmethod
    def of_ranked(cls, label: str, ranked: Ranked, channel: int | None) -> "Hits":
        """Not yet `ordered`. They are never sampled, and so have no draws."""
        blank = "label", "channel", "draw", "example", "extra_ends"
        own: dict[str, Any] = {name: np.zeros(len(ranked.file), _TYPES[name]) for name in blank}
        own |= {name: np.asarray(getattr(ranked, name), _TYPES[name]) for name in ("file", *NUMBERS)}
        own |= {"extra": np.empty(0, "u1"), "channel": own["channel"] + (channel or 0)}
        examples: list[str | None] = [None]
        if ranked.example:
            names, own["example"] = np.unique(ranked.example, return_inverse=True)
            examples = names.tolist()
        return cls([label], examples, **own)

    def ordered(self, n_jobs: int | None = 1) -> "Hits":
        """With the orders in which they are read."""
        sorts = (
            lambda: np.lexsort((self.start, self.file)),
            lambda: np.argsort(-self.score, kind="stable"),
            lambda: _by_sample(self.label, self.score, self.draw),
        )
        by_time, by_score, by_sample = thread_map(lambda sort: sort().astype("<i4"), sorts, n_jobs)
        return replace(self, by_time=by_time, by_score=by_score, by_sample=by_sample)

    @classmethod
    def stored(cls, database: Database, search: int) -> "Hits":
        parts: dict[str, Any] = {}
        for name, row in database.rows("SELECT name, rowid FROM hits WHERE search = ?", search):
            cells = database.blob("hits", "cells", row)
            parts[name] = np.frombuffer(cells, _TYPES[name]) if name in _TYPES else json.loads(cells)
        return cls(**parts)

    def store(self, database: Database, search: int) -> None:
        for name in ("labels", "examples", *_TYPES):
            cells = getattr(self, name)
            database.put("hits", [(search, name, cells.tobytes() if name in _TYPES else json.dumps(cells))])

    def __len__(self) -> int:
        return len(self.file)

    @property
    def boxes(self) -> Boxes:
        return Boxes._make(getattr(self, name) for name in Boxes._fields)

    def scored_labels(self) -> set[str]:
        return {self.labels[code] for code in np.flatnonzero(np.bincount(self._sampled_labels))}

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
        merged = frozenset(code for code, name in enumerate(labels) if names.count(name) > 1)
        return replace(self, labels=labels, label=label, merged=merged)

    @classmethod
    def joined(cls, parts: "Sequence[tuple[Hits, np.ndarray]]") -> "Hits":
        """Of each, those that a mask keeps. They are not yet `ordered`."""
        labels = list(dict.fromkeys(label for hits, _ in parts for label in hits.labels))
        examples = {
            name: at for at, name in enumerate(dict.fromkeys(e for hits, _ in parts for e in hits.examples))
        }
        columns = defaultdict(list)
        for hits, is_kept in parts:
            rows = np.flatnonzero(is_kept)
            own = {name: getattr(hits, name)[rows] for name in (*NUMBERS, "file", "channel", "draw")}
            own["label"] = np.array(list(map(labels.index, hits.labels)), "<i4")[hits.label[rows]]
            own["example"] = np.array([examples[name] for name in hits.examples], "<i4")[hits.example[rows]]
            own["extra"], own["extra_ends"] = hits._extras(rows)
            for name, column in own.items():
                columns[name].append(column)
        whole: dict[str, Any] = {name: np.concatenate(own) for name, own in columns.items()}
        is_used = np.bincount(whole["label"], minlength=len(labels)) > 0
        whole["label"] = (is_used.cumsum(dtype="<i4") - 1)[whole["label"]]
        whole["extra_ends"] = whole["extra_ends"].cumsum()
        return cls(list(compress(labels, is_used)), list(examples), **whole)

    def _extras(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The bytes of some rows' other cells, end to end, and how many each row has."""
        ends = self.extra_ends[rows]
        sizes = ends - np.where(rows > 0, self.extra_ends[rows - 1], 0)
        return self.extra[np.arange(sizes.sum()) + (ends - sizes.cumsum()).repeat(sizes)], sizes

    def sample(self, code: int) -> np.ndarray:
        """The scored hits of a label, in the order in which they are sampled."""
        if code not in self._samples:
            own = self.by_sample[self._sampled_labels == code]
            self._samples[code] = in_sample_order(own, self.score, self.draw) if code in self.merged else own
        return self._samples[code]

    @cached_property
    def _samples(self) -> dict[int, np.ndarray]:
        return {}

    @cached_property
    def _sampled_labels(self) -> np.ndarray:
        return self.label[self.by_sample]


def _is_first(columns: Sequence[np.ndarray]) -> np.ndarray:
    """Whether each row differs from all before it. Bits are compared, so that NaN equals NaN."""
    keys = [column.view(f"i{column.itemsize}") for column in columns]
    order = np.lexsort(keys[::-1])
    is_first = np.ones(len(order), bool)
    is_first[order[1:]] = np.any([np.diff(key[order]) != 0 for key in keys], axis=0)
    return is_first


def _by_sample(labels: np.ndarray, scores: np.ndarray, draws: np.ndarray) -> np.ndarray:
    scored = np.flatnonzero(~np.isnan(scores))
    scored = scored[np.argsort(labels[scored], kind="stable")]
    groups = np.split(scored, np.flatnonzero(np.diff(labels[scored])) + 1)
    return np.concatenate([in_sample_order(own, scores, draws) for own in groups]).astype("<i4")


def in_sample_order(own: np.ndarray, scores: np.ndarray, draws: np.ndarray) -> np.ndarray:
    return own[sample_order(scores[own], draws[own])]
