"""Anything that can be listened through: an audio file, a table of samples, a stretch of one, or a sound."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain
from os import PathLike
from typing import Any

import numpy as np

from arcwise.audio.formats import open_audio
from arcwise.audio.source import NO_END, Source, channel_slice
from arcwise.errors import InputError, error_context
from arcwise.files import FilePath, suffix, version_of
from arcwise.io.numbers import read_waveform
from arcwise.signals.event import Event
from arcwise.signals.sound import Sound

NUMBER_SUFFIXES = frozenset({".csv", ".tsv"})


@dataclass(frozen=True, eq=False)
class Recording:
    """A recording that has been measured but not read. Frames count from its own start.

    It begins ``offset`` seconds into the file ``path``. Unless ``seekable``, ``frames`` is an estimate.
    """

    path: FilePath
    rate: float
    frames: int
    seekable: bool = True
    channel: int | None = None
    offset: float = 0.0
    held: np.ndarray | None = field(default=None, repr=False)  # Its frames, if they are in memory.
    limit: int = NO_END  # The most frames that it has, where it is a stretch of a file.
    core: range = range(NO_END)  # The frames in which to find sounds. Those around them are heard too.

    @classmethod
    def of(cls, given: Any, channel: int | None = None) -> "Recording":
        """From a path, an `Event` or a `Sound`. Only a header is read."""
        if isinstance(given, Recording):
            return given
        if isinstance(given, Sound):
            place = given.source or Event(given.name or "", 0, 0)
            with error_context(given.name or "a sound"):
                if channel and channel != place.channel and (place.channel or len(given.channels) > 1):
                    raise InputError(f"a Sound keeps no channel numbers: read it with channel={channel}")
                channel_slice(channel, place.channel or 1)
            held = given.channels.T
            return cls(place.path, given.rate, len(held), True, channel or place.channel, place.start, held)
        if not isinstance(given, Event | str | PathLike):
            raise InputError(
                f"is not a waveform: a recording is a path, an Event or a Sound, not {type(given).__name__}"
            )
        path, start, end = (
            (given.path, given.start, given.end) if isinstance(given, Event) else (given, 0, None)
        )
        channel = channel or getattr(given, "channel", None)
        with open_source(path) as source:
            first, last = source.frame_range(start, end)
        with error_context(path):
            channel_slice(channel, source.channels)
        frames = max(min(last, source.frames or last % NO_END) - first, 0)
        return cls(
            path, source.rate, frames, source.seekable, channel, first / source.rate, None, last - first
        )

    @property
    def duration(self) -> float:
        return self.frames / self.rate

    @property
    def event(self) -> Event:
        """Its stretch and channel of its file."""
        return Event(self.path, self.offset, self.offset + self.limit / self.rate, channel=self.channel)

    def blocks(self, first: int = 0, last: int = NO_END) -> Iterator[np.ndarray]:
        """``(frames, channels)`` blocks, of which there is at least one."""
        if self.held is not None:
            yield self.held[first:last]
            return
        start, is_empty = round(self.offset * self.rate), True
        with open_source(self.path) as source:
            for block in source.blocks(start + first, start + min(last, self.limit), self.channel):
                is_empty = False
                yield block
        if is_empty:
            raise source.ends_before(start + first)

    def read(self, first: int, last: int) -> np.ndarray:
        # Blocks are copied as they come, while still in the cache: joining them afterwards is slower.
        if self.held is not None:
            return self.held[first:last]
        blocks = self.blocks(first, last)
        head = next(blocks)
        if (second := next(blocks, None)) is None:
            return head
        frames, count = np.empty((last - first, head.shape[1]), head.dtype), 0
        for block in chain([head, second], blocks):
            frames[count : count + len(block)] = block
            count += len(block)
        return frames[:count]

    def spans(self, spans: Sequence[tuple[int, int]]) -> list[np.ndarray]:
        """The frames of many spans, in at most one pass. One that lies past the end comes back empty."""
        if self.held is not None:
            return [self.held[first:last] for first, last in spans]
        start = round(self.offset * self.rate)
        with open_source(self.path) as source:
            return source.spans([(start + a, start + min(b, self.limit)) for a, b in spans], self.channel)


def open_source(path: FilePath) -> AbstractContextManager[Source]:
    """An audio file, or a logger's table of samples, which is parsed whole."""
    if suffix(path) in NUMBER_SUFFIXES:
        return nullcontext(Source.of_array(path, *_waveform(str(path), version_of(path))))
    return open_audio(path)


@lru_cache(maxsize=1)
def _waveform(path: str, version: object) -> tuple[np.ndarray, float]:
    """Kept, because a file's length is asked for just before its samples. Its headings' text is not used."""
    frames, rate = read_waveform(path, "latin-1")
    frames.flags.writeable = False
    return frames, rate
