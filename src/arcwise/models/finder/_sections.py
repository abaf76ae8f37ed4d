"""A recording cut into sections that can be searched apart, in any order and on any machine."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import count
from os import PathLike
from typing import TypeAlias

import numpy as np

from arcwise.errors import InputError
from arcwise.signals import audio
from arcwise.signals.event import FilePath
from arcwise.signals.sound import Sound

Recording: TypeAlias = FilePath | Sound

SAMPLES = 1 << 21  # In a section, unless the calls are so long that its margins would outweigh it.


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
        return audio.read(
            self.path, self.wanted.start / self.rate, self.wanted.stop / self.rate, self.channel
        )[0]


def cut(
    recording: Recording, channel: int | None, margin: Callable[[FilePath, float], int]
) -> Iterator[Section]:
    """Sections that hear ``margin(path, rate)`` samples more on each side than they answer for."""
    if isinstance(recording, Sound):
        path: FilePath = recording.name or ""
        rate, total = recording.rate, len(recording.samples)
    elif isinstance(recording, str | PathLike):
        info = audio.audio_info(recording)
        path, rate, total = recording, info.rate, info.frames * info.seekable
    else:
        raise InputError(f"a recording is a Sound or the path of a file, not {type(recording).__name__}")
    side = margin(path, rate)
    size = max(SAMPLES, min(8 * side, 4 * SAMPLES), 2 * side)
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
