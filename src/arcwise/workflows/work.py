"""What a search found in each recording for each label, so that the next need not look there again.

A recording is known by its sound, size and date, and a label by what its detectors learnt. So neither a move
nor a new name costs any work. The hits are those from before the labels competed.
"""

import json
import zlib
from base64 import b64decode, b64encode
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from arcwise.io.content import Content
from arcwise.io.recordings import Recording
from arcwise.models.finder import Detector
from arcwise.signals.event import Event

_COLUMNS = 6  # Start, end, low, high, score, and the number of the nearest example.


class SearchedPart(NamedTuple):
    """A recording's stretch in seconds, the run that first searched it, and its hits by detectors' digest."""

    start: float
    end: float
    run: int
    rows: dict[str, np.ndarray]


@dataclass(frozen=True)
class Work:
    """All that a search did.

    Attributes
    ----------
    parts : dict
        By the recording's `stamp_of` and digest.
    labels : dict
        By their detectors' digest.
    contents : dict
        By the file's `version_of`, as text. A file that has been neither moved nor touched need not be read.
    """

    threshold: float = 0
    parts: dict[tuple[str, str], SearchedPart] = field(default_factory=dict)
    labels: dict[str, str] = field(default_factory=dict)
    contents: dict[str, Content] = field(default_factory=dict)

    @classmethod
    def of_text(cls, text: str) -> "Work":
        head, _, cells = zlib.decompress(b64decode(text)).partition(b"\n")
        threshold, listed, labels, contents = json.loads(head)
        ends = np.cumsum([size for *_, own in listed for size in own.values()], dtype=int)
        pieces = iter(np.split(np.frombuffer(cells, "<f8").reshape(-1, _COLUMNS), ends))
        parts = {
            (stamp, digest): SearchedPart(start, end, run, {key: next(pieces) for key in sizes})
            for stamp, digest, start, end, run, sizes in listed
        }
        return cls(threshold, parts, labels, {key: Content.of_json(own) for key, own in contents.items()})

    def text(self) -> str:
        """One line, for a record."""
        listed = [
            [*key, *part[:-1], {name: len(rows) for name, rows in part.rows.items()}]
            for key, part in self.parts.items()
        ]
        cells = b"".join(rows.tobytes() for part in self.parts.values() for rows in part.rows.values())
        head = json.dumps([self.threshold, listed, self.labels, self.contents]).encode()
        return b64encode(zlib.compress(head + b"\n" + cells, 1)).decode()


def stamp_of(recording: Recording, version: Sequence[object]) -> str:
    """Its file's size and date, which a move keeps, and the part of it that is searched."""
    place = recording.channel and int(recording.channel), recording.offset, recording.limit, recording.core
    return ascii((*version[1:3], *place))


def as_rows(hits: Sequence[Event], detectors: Sequence[Detector]) -> np.ndarray:
    """Of one label. An example's name holds its path, which may change, so it is kept by number."""
    numbers = {name: at for at, name in enumerate(_example_names(detectors))}
    rows = [(e.start, e.end, e.low, e.high, e.score, numbers[e.example or ""]) for e in hits]
    return np.array(rows, "<f8").reshape(-1, _COLUMNS)


def as_events(rows: np.ndarray, recording: Recording, detectors: Sequence[Detector]) -> list[Event]:
    names, count = _example_names(detectors), len(rows)
    return Event.from_columns(
        **dict(zip(("start", "end", "low", "high", "score"), rows.T)),
        path=[recording.path] * count,
        label=[detectors[0].plan.label] * count,
        channel=[recording.channel] * count,
        example=[names[int(at)] for at in rows[:, -1]],
    )


def _example_names(detectors: Sequence[Detector]) -> list[str]:
    return [call.name for each in detectors for call in each.calls]
