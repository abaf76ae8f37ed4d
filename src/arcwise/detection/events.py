"""Which events mark the same sound."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache

import numpy as np

from arcwise.detection.spans import coincide, overlap
from arcwise.files import real_path
from arcwise.signals.event import Event

_NONE = np.empty((4, 0))


class EventIndex:
    """Events, arranged to say which of them another event coincides with."""

    def __init__(self, events: Sequence[Event], *, by_label: bool = True) -> None:
        self._resolve, self._by_label = cache(real_path), by_label
        places = defaultdict(list)
        for index, event in enumerate(events):
            places[self._place(event)].append((index, event.start, event.end, event.channel or 0))
        self._places = {place: np.array(rows).T for place, rows in places.items()}

    def _place(self, event: Event) -> tuple[str, str]:
        return self._resolve(str(event.path)), str(event.label) * self._by_label

    def coinciding(self, event: Event) -> list[int]:
        """The positions of those in the same file and channel, with its label, that overlap it: most first.

        A point coincides with whatever holds it.
        """
        rows, span = self._beside(event), (event.start, event.end)
        index, spans = rows[0], rows[1:].T
        if not len(index):
            return []
        near = coincide(span, spans)
        return index[near][np.argsort(-overlap(span, spans[near]), kind="stable")].astype(int).tolist()

    def touches(self, event: Event) -> bool:
        """Whether any coincides with it, or is a longer stretch that holds its middle."""
        _, start, end = self._beside(event)
        middle = (event.start + event.end) / 2
        is_holding = (start <= middle) & (middle <= end) & (end - start >= event.duration)
        return bool(is_holding.any() or self.coinciding(event))

    def _beside(self, event: Event) -> np.ndarray:
        """The positions, starts and ends of those in its file and channel, with its label."""
        rows = self._places.get(self._place(event), _NONE)
        return rows[:3, (rows[3] == 0) | (rows[3] == event.channel)] if event.channel else rows[:3]


def overruled(events: Sequence[Event]) -> set[int]:
    """The positions of marks that a later verdict on a hit contradicts."""
    marks = EventIndex(events)
    return {
        earlier
        for index, event in enumerate(events)
        if event.verdict and event.score is not None
        for earlier in marks.coinciding(event)
        if earlier < index and (events[earlier].verdict or "POS") != event.verdict
    }
