"""A recording cut into sections that can be searched apart, in any order and on any machine."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count

import numpy as np

from arcwise.signals import audio
from arcwise.signals.event import FilePath
from arcwise.signals.sound import Sound

SAMPLES = 1 << 22  # In a section, unless the calls are so long that its margins would outweigh it.


@dataclass(frozen=True, eq=False)
class Section:
    """One unit of a search. It answers for the hits that start between ``start`` and ``end``.

    Attributes
    ----------
    path : str or path
        The recording, as given.
    index : int
        Its place in the recording, from 0.
    start, end : float
        Seconds from the start of the recording.
    channel : int or None
        Counted from 1. None means all channels, mixed.
    """

    path: FilePath
    index: int
    channel: int | None
    rate: float
    core: range  # The samples that it answers for,
    wanted: range  # and those that it must hear.
    carried: np.ndarray | None = field(default=None, repr=False)

    @property
    def start(self) -> float:
        return self.core.start / self.rate

    @property
    def end(self) -> float:
        return self.core.stop / self.rate

    def samples(self) -> np.ndarray:
        """The wanted samples, or as many as the recording holds."""
        if self.carried is not None:
            return self.carried
        return audio.read(self.path, self.wanted.start / self.rate, self.wanted.stop / self.rate, self.channel)[0]


def cut(recording: FilePath | Sound, channel: int | None, length: float, margin: float) -> Iterator[Section]:
    """Sections of up to ``length`` seconds, which hear ``margin`` seconds more on each side."""
    if isinstance(recording, Sound):
        path: FilePath = recording.name or ""
        rate, total = recording.rate, len(recording.samples)
    else:
        info = audio.audio_info(recording)
        path, rate, total = recording, info.rate, info.frames * info.seekable
    side = int(np.ceil(margin * rate))
    size = max(min(round(length * rate), SAMPLES), 2 * side)
    blocks = None if total else audio.stream(path, channel=channel)
    held, held_from = np.empty(0, np.float32), 0
    for index in count():
        first = index * size
        wanted = range(max(first - side, 0), first + size + side)
        carried = recording.samples[wanted.start : wanted.stop] if isinstance(recording, Sound) else None
        if blocks is not None:
            pieces, total = [held[wanted.start - held_from :]], held_from + len(held)
            while total < wanted.stop and (block := next(blocks, None)) is not None:
                pieces.append(block)
                total += len(block)
            held, held_from = np.concatenate(pieces), wanted.start
            carried = held[: len(wanted)]
        if first >= total:
            return
        yield Section(path, index, channel, rate, range(first, min(first + size, total)), wanted, carried)
