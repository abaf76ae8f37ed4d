"""Which types of unit follow which."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from arcwise.compute.checks import number
from arcwise.detection.spans import pauses
from arcwise.display import PlottedResult, TableResult
from arcwise.files import FilePath
from arcwise.io.listing import Inputs, list_events
from arcwise.io.output import write_rows
from arcwise.progress import counted
from arcwise.signals.event import Event

START, END = "(start)", "(end)"
_PAUSE = 10  # Times the median interval from one unit's start to the next's.


@dataclass(frozen=True, eq=False, repr=False)
class Transitions(TableResult, PlottedResult):
    """How often each label follows each, within bouts.

    Attributes
    ----------
    labels : list
        Sorted by name.
    counts : ndarray of shape (n_labels + 1, n_labels + 1)
        From each row's label to each column's. The last row is a bout's start, and the last column its end.
    pause : float
        The seconds of silence that end a bout.
    """

    labels: list[Any]
    counts: np.ndarray
    pause: float

    @property
    def probabilities(self) -> np.ndarray:
        """The counts as shares of their rows."""
        return self.counts / np.maximum(self.counts.sum(axis=1, keepdims=True), 1)

    def columns(self) -> dict[str, list[Any]]:
        """What `to_frame` shows: a row for each transition that occurs."""
        rows, places = pairs = self.counts.nonzero()
        return {
            "from": [[*self.labels, START][at] for at in rows],
            "to": [[*self.labels, END][at] for at in places],
            "count": self.counts[pairs].tolist(),
            "probability": self.probabilities[pairs].round(6).tolist(),
        }

    def write(self, path: FilePath) -> None:
        """As CSV, with the columns ``from,to,count,probability``."""
        columns = self.columns()
        write_rows(path, [list(columns), *zip(*columns.values())], writer="transitions")

    def __str__(self) -> str:
        return f"{counted(int(self.counts.sum()), 'transition')} among {counted(len(self.labels), 'type')}."


def usual_pause(intervals: list[float]) -> float:
    """The silence that ends a bout, from the seconds between the starts of successive calls."""
    return _PAUSE * float(np.median(intervals or [0]))


def transitions(events: Inputs, *, pause: float | None = None, **options: Any) -> Transitions:
    """Count the transitions between labels. Events that are marked NEG or UNK are left out.

    Parameters
    ----------
    events : table, events or DataFrame
    pause : float, optional
        A longer silence ends a bout. By default, ten times the median interval between units' starts.
    **options
        As in `ReadOptions`.
    """
    files = defaultdict[object, list[Event]](list)
    for event in sorted(list_events(events, **options), key=lambda event: (event.start, event.end)):
        files[str(event.path), event.channel] += [event] * (event.verdict in (None, "POS"))
    intervals = [late.start - early.start for own in files.values() for early, late in pairwise(own)]
    pause = usual_pause(intervals) if pause is None else number("pause", pause, minimum=0)
    labels = sorted({event.label for own in files.values() for event in own}, key=str)
    codes, pairs = {label: code for code, label in enumerate(labels)}, Counter[tuple[int, int]]()
    for own in filter(None, files.values()):
        sequence = [-1, codes[own[0].label]]
        for event, silence in zip(own[1:], pauses([(event.start, event.end) for event in own]).tolist()):
            sequence += [-1] * (silence > pause) + [codes[event.label]]
        pairs.update(pairwise([*sequence, -1]))
    counts = np.zeros((len(labels) + 1,) * 2, int)
    for pair, count in pairs.items():
        counts[pair] = count
    return Transitions(labels, counts, pause)
