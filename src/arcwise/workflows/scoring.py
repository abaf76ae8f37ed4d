"""Score a search against a table of what is really there."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cache
from typing import Any

import numpy as np

from arcwise.detection.events import EventIndex
from arcwise.display import TableResult
from arcwise.errors import InputError
from arcwise.files import real_path
from arcwise.io.listing import Inputs, list_events
from arcwise.progress import counted
from arcwise.signals.event import Event

_NAMELESS = {"", "event", "POS", "Q"}  # What the one label of a table is called when nobody has named it.


@dataclass(frozen=True, repr=False)
class HitScores(TableResult):
    """How some hits compare with the truth. A ratio that cannot be known is NaN.

    Attributes
    ----------
    right, false, missed : int
    precision, recall, f_score, average_precision : float
    recordings : int
        How many the truth names. Hits in others are not scored, since those may be unmarked.
    complete : bool
        False if the truth is a review of some hits. Then only those are counted, and no ratio is known.
    by_label : dict of HitScores
    """

    right: int
    false: int
    missed: int
    precision: float
    recall: float
    f_score: float
    average_precision: float
    recordings: int = 0
    complete: bool = True
    by_label: dict[Any, "HitScores"] = field(default_factory=dict)

    def columns(self) -> list[dict[str, Any]]:
        """What `to_frame` shows: a row for each label."""
        rows = ({"label": label} | asdict(own) for label, own in self.by_label.items())
        return [{name: value for name, value in row.items() if name != "by_label"} for row in rows]

    def lines(self) -> list[str]:
        """What was scored, the scores, and each label's own if there are several."""
        scope = (
            f"On the {counted(self.recordings, 'recording')} in the truth table, leaving out the examples:"
        )
        sample = "The truth table is a review of some hits, so it cannot give precision or recall:"
        apart = [f"  {label}: {own}" for label, own in self.by_label.items() if len(self.by_label) > 1]
        return [scope if self.complete else sample, str(self), *apart]

    def __str__(self) -> str:
        if not self.complete:
            return f"of the hits that were judged, {self.right} right and {self.false} false"
        ratios = {
            "precision": self.precision,
            "recall": self.recall,
            "average precision": self.average_precision,
        }
        shown = ", ".join(f"{name} {ratio:.3f}".replace("nan", "undefined") for name, ratio in ratios.items())
        return f"{shown} ({self.right} right, {self.false} false, {self.missed} missed)"


def score_hits(
    hits: Inputs,
    truth: Inputs,
    *,
    threshold: float = 0.0,
    examples: Sequence[Event] = (),
    labels: Iterable[Any] | None = None,
) -> HitScores:
    """Precision, recall and average precision, in all and for each label.

    Hits claim true events of their label one to one, best score first, if their intersection over union in
    time exceeds 0.3. Rows marked UNK, and other hits that lie inside them, count neither way.

    Parameters
    ----------
    hits, truth : events, table or DataFrame
    threshold : float, default 0
        Precision and recall are of the hits that score this much. Average precision is of them all.
    examples : list of Event, optional
        These count neither way, since any search would find them.
    labels : list, optional
        Those that were searched for. By default, all that either side has.
    """
    hits, truth, real = list_events(hits), list_events(truth), cache(real_path)
    named = {real(event.path) for event in truth}
    names = list(dict.fromkeys(labels or (hit.label for hit in hits)))
    truth = relabelled(truth, names)
    names += (
        [] if labels else sorted({e.label for e in truth if e.verdict in (None, "POS")} - set(names), key=str)
    )
    hits = sorted((hit for hit in hits if real(hit.path) in named), key=lambda hit: -_score(hit))
    complete = not any(event.verdict and event.score is not None for event in truth)
    given = EventIndex(examples)
    true = [e for e in truth if e.verdict in (None, "POS") and e.label in names and not given.coinciding(e)]
    unsure = [
        replace(e, label=name)
        for e in truth
        if e.verdict == "UNK"
        for name in names
        if e.label in (name, "UNK", "")
    ]
    marks, doubtful = EventIndex(true), EventIndex(unsure)
    denied = EventIndex([event for event in truth if event.verdict == "NEG"])
    claimed: set[int] = set()
    judged = []
    for hit in hits:
        free = [index for index in marks.coinciding(hit) if index not in claimed]
        claimed.update(free[:1])
        if free:
            judged.append((hit, True))
        elif not (doubtful.touches(hit) or given.coinciding(hit)) and (complete or denied.touches(hit)):
            judged.append((hit, False))

    def scores(wanted: Sequence[Any]) -> HitScores:
        own = np.array([(_score(hit), right) for hit, right in judged if hit.label in wanted]).reshape(-1, 2)
        count = sum(event.label in wanted for event in true)
        return replace(_scores(own[:, 0], own[:, 1] > 0, count, threshold, complete), recordings=len(named))

    return replace(scores(names), by_label={name: scores([name]) for name in names})


def relabelled(truth: Sequence[Event], labels: Sequence[Any]) -> list[Event]:
    """The truth with a search's labels, by name. If each has one label and either is nameless, they match."""
    names = {str(label): label for label in labels}
    found = {str(event.label) for event in truth} - {"UNK", "NEG"}
    if len(names) == len(found) == 1 and _NAMELESS & (names.keys() | found):
        names = dict.fromkeys(found, labels[0])
    return [replace(e, label=names[str(e.label)]) if str(e.label) in names else e for e in truth]


def check_shares_a_label(truth: Sequence[Event], labels: Sequence[Any]) -> None:
    if not (found := {event.label for event in relabelled(truth, labels)}) & set(labels):
        has = ", ".join(sorted(map(str, found))[:20])
        raise InputError(f"the truth marks none of the labels searched for; it has {has}")


def _score(hit: Event) -> float:
    return 1.0 if hit.score is None else hit.score


def _scores(
    scores: np.ndarray, is_right: np.ndarray, n_true: int, threshold: float, complete: bool
) -> HitScores:
    kept = is_right[scores >= threshold]
    right = int(kept.sum())
    # Hits of one score stand or fall together, so each takes the precision at the last of them.
    ranks = np.searchsorted(-scores, -scores[is_right], "right")
    area = float(np.sum(is_right.cumsum()[ranks - 1] / ranks))
    parts = (right, len(kept)), (right, n_true), (2 * right, len(kept) + n_true), (area, n_true)
    precision, recall, f_score, average = (
        part / whole if whole and complete else math.nan for part, whole in parts
    )
    return HitScores(
        right, len(kept) - right, n_true - right, precision, recall, f_score, average, 0, complete
    )
