"""Files that a recorder wrote one after another, heard as one stream."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path

import numpy as np

from arcwise.audio.clock import clock_at, start_times, timestamp_of
from arcwise.errors import InputError, attempt
from arcwise.files import AUDIO_SUFFIXES, FilePath, files_in, split_path
from arcwise.io.recordings import Recording
from arcwise.signals.event import Event

Clocks = Mapping[FilePath, datetime | None]

_GAP = 1.5  # Seconds. Names are rounded to one, and a recorder may lose a little more between files.


class Run:
    """Consecutive recordings, or a lone one. Times in it count from the start of the first one's file."""

    def __init__(self, positions: list[int], listed: Sequence[Recording], clocks: Clocks) -> None:
        self.positions, self.recordings = positions, [listed[at] for at in positions]
        self.clocks = [clocks[each.path] for each in self.recordings]
        self.whole = replace(self.recordings[0], frames=sum(each.frames for each in self.recordings))
        self._starts = [0.0]  # Of those that have been reached.

    def blocks(self) -> Iterator[np.ndarray]:
        self._starts, frames = [], 0
        for recording in self.recordings:
            self._starts.append(frames / recording.rate)
            for block in recording.blocks():
                frames += len(block)
                yield block

    def rest(self) -> "Run | None":
        """The recordings after one that has broken off, with their positions in this run."""
        left = list(range(len(self._starts), len(self.recordings)))
        clocks = {each.path: clock for each, clock in zip(self.recordings, self.clocks)}
        return Run(left, self.recordings, clocks) if left else None

    def locate(self, seconds: float) -> tuple[int, float, datetime | None]:
        """Which recording a moment that has been heard is in, how far into its file, and the clock."""
        at = bisect_right(self._starts, seconds) - 1
        return at, seconds - self._starts[at], clock_at(self.clocks[at], seconds - self._starts[at])

    def placed(self, event: Event) -> Event:
        """In the file in which it starts. It may end beyond that."""
        at, start, clock = self.locate(event.start)
        start, end = round(start, 3), round(start + event.duration, 3)
        return replace(event, path=self.recordings[at].path, start=start, end=end, clock=clock)


def runs_of(recordings: Sequence[Recording], clocks: Clocks, sensors: Sequence[Hashable]) -> list[Run]:
    """Each is of one folder, sensor and layout."""
    alike, runs = defaultdict(list), []
    for at, (each, sensor) in enumerate(zip(recordings, sensors)):
        if (clock := clocks[each.path]) and not each.offset:
            alike[split_path(each.path)[0], sensor, each.rate, each.channel].append((timestamp_of(clock), at))
        else:
            runs.append([at])
    for dated in alike.values():
        began = ended = -np.inf
        for time, at in sorted(dated):
            follows = time > began and abs(time - ended) <= _GAP
            if follows and _channels(recordings[at]) == _channels(recordings[runs[-1][-1]]):
                runs[-1].append(at)
            else:
                runs.append([at])
            began, ended = time, time + recordings[at].duration
    return [Run(run, recordings, clocks) for run in sorted(runs, key=min)]


def run_from(path: FilePath) -> list[Recording]:
    """An audio file, and those in its folder that follow it."""
    paths = files_in(Path(path).parent, AUDIO_SUFFIXES, deep=False)
    found = [each for own in paths if isinstance(each := attempt(Recording.of, own), Recording)]
    for run in runs_of(found, start_times(each.path for each in found), [None] * len(found)):
        if Path(path).name in (names := [Path(each.path).name for each in run.recordings]):
            return run.recordings[names.index(Path(path).name) :]
    return []


def _channels(recording: Recording) -> int:
    first = attempt(recording.read, 0, 1)
    return 0 if isinstance(first, InputError) else first.shape[1]
