"""Recordings in which every unit is marked, and the scores of cutting, grouping and transcribing them."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from sklearn.metrics import adjusted_mutual_info_score

from arcwise import Event
from arcwise.detection.spans import overlaps
from benchmarks.accuracy.field_tasks import marks_of, spans_of

TAUGHT = 3  # The recordings whose marks a transcriber learns from.


@dataclass(frozen=True)
class Song:
    """A unit is found if its intersection over union with a true one reaches ``least``."""

    name: str
    recordings: list[Path]
    units: list[Event]
    doubtful: list[Event]
    least: float

    @classmethod
    def read(cls, table):
        """Field marks are loose boxes, and are not sorted into types."""
        doubtful = (marks := marks_of(table)).pop("UNK", [])
        units = sorted((unit for own in marks.values() for unit in own), key=lambda e: (e.path, e.start))
        recordings = sorted(units[0].path.parent.glob("*.flac"))
        return cls(table.parent.name, recordings, units, doubtful, 0.3 if table.parts[-3] == "field" else 0.5)

    @property
    def is_typed(self):
        return self.least == 0.5

    @property
    def taught(self):
        return [unit for unit in self.units if unit.path in self.recordings[:TAUGHT]]

    @property
    def tested(self):
        """The recordings to transcribe, where there are enough."""
        return self.recordings[TAUGHT:] if self.is_typed and len(self.recordings) > 2 * TAUGHT else []

    def within(self, events, path):
        """In time order, less those that lie on a doubtful mark."""
        doubts = spans_of(each for each in self.doubtful if each.path == path)
        own = sorted((each for each in events if Path(each.path) == path), key=lambda each: each.start)
        middles = spans_of(own).mean(axis=1)[:, None]
        return [
            e
            for e, out in zip(own, ((doubts[:, 0] <= middles) & (middles <= doubts[:, 1])).any(1))
            if not out
        ]

    def pairs(self, found):
        """The true and the found label of each unit of either side, or None."""
        pairs = []
        for path in self.recordings:
            true, own = self.within(self.units, path), self.within(found, path)
            left = set(range(len(true)))
            for event, row in zip(own, overlaps(spans_of(own), spans_of(true))):
                match = max(left & {*np.flatnonzero(row >= self.least)}, key=row.__getitem__, default=None)
                left.discard(match)
                pairs.append((None if match is None else true[match].label, str(event.label)))
            pairs += [(true[at].label, None) for at in left]
        return pairs

    def cut(self, found):
        pairs = self.pairs(found)
        right = sum(None not in pair for pair in pairs)
        return 2 * right / (len(pairs) + right)

    def types(self, found):
        """Adjusted mutual information, in which missed and spurious units are classes of their own."""
        return adjusted_mutual_info_score(*(list(map(repr, side)) for side in zip(*self.pairs(found))))

    def errors(self, found):
        """Edits a true unit, in the tested recordings."""
        sides = [
            [[e.label for e in self.within(side, path)] for side in (self.units, found)]
            for path in self.tested
        ]
        return sum(edit_distance(*pair) for pair in sides) / sum(len(true) for true, _ in sides)


def songs(data):
    tables = [marker.with_name("labels.csv") for marker in sorted(data.glob("field/*/ALL_MARKED"))]
    return [Song.read(table) for table in (*sorted(data.glob("repertoires/*/labels.csv")), *tables)]


def edit_distance(one, other):
    costs = np.arange(len(other) + 1)
    for symbol in one:
        costs = np.minimum(costs + 1, np.r_[np.inf, costs[:-1] + [symbol != each for each in other]])
        costs = np.minimum.accumulate(costs - np.arange(len(costs))) + np.arange(len(costs))
    return costs[-1]


def print_scores(rows):
    """From a dict of scores for each set, with the mean of each score over the sets that have it."""
    names = dict.fromkeys(name for row in rows.values() for name in row)
    means = {name: np.mean([row[name] for row in rows.values() if name in row]) for name in names}
    for title, row in (rows | {"mean": means}).items():
        print(f"{title:26}", *(f"{name} {value:.3f}  " for name, value in row.items()), flush=True)
