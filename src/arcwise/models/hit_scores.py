"""Score a search against a table of what is really there."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from arcwise.signals.event import Event

LEAST_OVERLAP = 0.3  # Intersection over union, in time.


class Marks:
    """Events, arranged to say which of them another event coincides with."""

    def __init__(self, events: Sequence[Event]) -> None:
        self._resolve = cache(lambda path: Path(path).resolve())
        places = defaultdict(list)
        for index, event in enumerate(events):
            places[self._place(event)].append((index, event.start, event.end, event.channel or 0))
        self._places = {place: np.array(rows).T for place, rows in places.items()}

    def _place(self, event: Event) -> tuple[Path, Any]:
        return self._resolve(str(event.path)), str(event.label)

    def coinciding(self, event: Event) -> list[int]:
        """The positions of those in the same file and channel, with its label, that overlap it: most first.

        A point coincides with whatever holds it.
        """
        index, start, end, channel = self._places.get(self._place(event), np.empty((4, 0)))
        shared = np.minimum(end, event.end) - np.maximum(start, event.start)
        overlap = shared / np.maximum(np.maximum(end, event.end) - np.minimum(start, event.start), 1e-12)
        near = (overlap > LEAST_OVERLAP) | ((start == end) & (shared == 0))
        if event.channel:
            near &= (channel == 0) | (channel == event.channel)
        return index[near][np.argsort(-overlap[near], kind="stable")].astype(int).tolist()


def overruled(events: Sequence[Event]) -> set[int]:
    """The positions of marks that a later verdict on a hit contradicts."""
    marks = Marks(events)
    return {
        earlier
        for index, event in enumerate(events)
        if event.verdict and event.score is not None
        for earlier in marks.coinciding(event)
        if earlier < index and (events[earlier].verdict or "POS") != event.verdict
    }


@dataclass(frozen=True)
class HitScores:
    """A ratio with nothing beneath it is NaN."""

    right: int
    false: int
    missed: int
    precision: float
    recall: float
    f_score: float
    average_precision: float

    def __str__(self) -> str:
        ratios = {
            "precision": self.precision,
            "recall": self.recall,
            "average precision": self.average_precision,
        }
        shown = ", ".join(f"{name} {ratio:.3f}".replace("nan", "undefined") for name, ratio in ratios.items())
        return f"{shown} ({self.right} right, {self.false} false, {self.missed} missed)"


def score_hits(
    candidates: Iterable[Event],
    chosen: Iterable[Event],
    truth: Sequence[Event],
    examples: Sequence[Event] = (),
) -> HitScores:
    """Precision and recall of the ``chosen`` hits, and average precision of all the ``candidates``.

    Hits claim true events one to one, best score first. Rows marked UNK count neither way, and nor do the
    ``examples``, which any search would find.
    """
    given = Marks(examples)
    unsure = [event for event in truth if event.verdict == "UNK"]
    true = [event for event in truth if event.verdict in (None, "POS") and not given.coinciding(event)]
    marks, ignored = Marks(true), Marks([*unsure, *examples])
    claimed: set[int] = set()
    judged: list[tuple[Event, bool]] = []
    for hit in sorted(candidates, key=lambda hit: -(hit.score or 0)):
        free = [index for index in marks.coinciding(hit) if index not in claimed]
        claimed.update(free[:1])
        if free or not ignored.coinciding(hit):
            judged.append((hit, bool(free)))
    chosen = set(chosen)
    kept = [is_right for hit, is_right in judged if hit in chosen]
    right = sum(kept)
    # Hits of one score stand or fall together, so each takes the precision at the last of them.
    scores = np.array([-(hit.score or 0) for hit, _ in judged])
    hits = np.array([is_right for _, is_right in judged], bool)
    ranks = np.searchsorted(scores, scores[hits], "right")
    return HitScores(
        right,
        false=len(kept) - right,
        missed=len(true) - right,
        precision=_ratio(right, len(kept)),
        recall=_ratio(right, len(true)),
        f_score=_ratio(2 * right, len(kept) + len(true)),
        average_precision=_ratio(float(np.sum(hits.cumsum()[ranks - 1] / ranks)), len(true)),
    )


def _ratio(part: float, whole: float) -> float:
    return part / whole if whole else float("nan")
