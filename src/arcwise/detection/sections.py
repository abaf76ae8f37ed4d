"""A recording cut into sections that can be searched apart, in any order and on any machine."""

import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from itertools import count

import numpy as np

from arcwise.audio.streams import Buffer
from arcwise.files import FilePath
from arcwise.io.recordings import Recording

SAMPLES = 1 << 21  # In a section, unless the calls are so long that its margins would outweigh it.
_BRIEF, _ONE_AT_A_TIME = 1 << 18, threading.RLock()
_LONGEST_WHOLE = 1 << 28  # Frames that one worker takes some seconds over. Ctrl-C must wait for it.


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
        Seconds from the start of the file.
    channel : int or None
        Counted from 1. None means all channels.
    """

    recording: Recording
    index: int
    core: range  # The frames that it answers for,
    wanted: range  # and those that it must hear.
    carried: np.ndarray | None = field(default=None, repr=False)

    @property
    def path(self) -> FilePath:
        return self.recording.path

    @property
    def channel(self) -> int | None:
        return self.recording.channel

    @property
    def start(self) -> float:
        return self.recording.offset + self.core.start / self.recording.rate

    @property
    def end(self) -> float:
        return self.recording.offset + self.core.stop / self.recording.rate

    @property
    def frames(self) -> np.ndarray:
        """The wanted ``(frames, channels)``, or as many as the recording holds."""
        return (
            self.recording.read(self.wanted.start, self.wanted.stop) if self.carried is None else self.carried
        )

    def turn(self) -> AbstractContextManager[object]:
        """Brief sections are worked on one at a time: threads would only hand the GIL to and fro."""
        return _ONE_AT_A_TIME if len(self.core) < _BRIEF else nullcontext()

    def loaded(self) -> "Section":
        """With its frames in memory, and ending where they do if the file is shorter than it says."""
        frames = self.frames
        stop = max(min(self.core.stop, self.wanted.start + len(frames)), self.core.start)
        return replace(self, core=range(self.core.start, stop), carried=frames)


def cut(recording: Recording, margin: int) -> Iterator[Section]:
    """Sections that hear ``margin`` frames more on each side than they answer for."""
    size = max(SAMPLES, min(8 * margin, 8 * SAMPLES), 2 * margin)
    can_seek = recording.seekable and recording.frames and recording.held is None
    buffer, bare = None if can_seek else Buffer(recording.blocks()), replace(recording, held=None)
    for index in count():
        first = recording.core.start + index * size
        if first >= (stop := min(first + size, recording.core.stop)):
            return
        wanted = range(max(first - margin, 0), stop + margin)
        carried = buffer.read(wanted.start, wanted.stop) if buffer else None
        if first >= (total := buffer.end if buffer else recording.frames):
            return
        yield Section(bare, index, range(first, min(stop, total)), wanted, carried)


Cutter = Callable[[Recording], Iterable[Section]]
Portion = Section | Recording  # What one worker is given.


def portions(recording: Recording, cutter: Cutter, *, is_alone: bool) -> Iterable[Portion]:
    """Its sections. But among others, a file that cannot seek stays whole, for its worker to decode."""
    is_whole = not (is_alone or recording.seekable) and 0 < recording.frames <= _LONGEST_WHOLE
    return [recording] if is_whole else cutter(recording)


def sections_in(portion: Portion, cutter: Cutter) -> Iterable[Section]:
    return cutter(portion) if isinstance(portion, Recording) else [portion]
