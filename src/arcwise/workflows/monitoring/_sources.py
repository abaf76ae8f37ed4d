"""The recordings that there are to watch, with each one's sensor, in runs of consecutive files."""

from collections import Counter
from datetime import tzinfo
from pathlib import Path
from typing import NamedTuple

from arcwise.audio.clock import clock_at, start_times
from arcwise.errors import InputError, attempt, notify, skipping_errors
from arcwise.files import real_path
from arcwise.io.dataset import Dataset, Entry
from arcwise.io.recordings import Recording
from arcwise.io.runs import Clocks, Run, runs_of
from arcwise.models.monitor import Monitor
from arcwise.progress import counted
from arcwise.workflows.monitoring._logbook import Logbook
from arcwise.workflows.monitoring._normal import sensor_of

_LAST_MOMENT = 1.0  # Seconds before a file's end. If a log has heard that, it has heard the file.


class Source(NamedTuple):
    """A run of recordings, with the entry of each."""

    entries: list[Entry]
    run: Run
    sensor: str


class _Opened(NamedTuple):
    entry: Entry
    recording: Recording
    sensor: str


def sources_of(
    monitor: Monitor,
    entries: list[Entry],
    channel: int | None,
    zone: str | tzinfo | None,
    book: Logbook | None,
) -> list[Source]:
    """Less what cannot be read, and what the log has already."""
    if book:  # Which may lie among the recordings.
        entries = [
            each
            for each in entries
            if real_path(Path(each.file).parent) != real_path(book.sound_path(0).parent)
        ]
    columns = Counter(entry.path for entry in entries)

    def opened(entry: Entry) -> _Opened:
        sensor = sensor_of(monitor, entry, columns[entry.path])
        ((_, recording),) = Dataset([entry]).recordings(channel, strict=True)
        return _Opened(entry, recording, sensor)

    listed = list(skipping_errors(attempt(opened, entry) for entry in entries))
    clocks = start_times([each.recording.path for each in listed], zone)
    listed = _unlogged(book, listed, clocks) if book else listed
    runs = runs_of([each.recording for each in listed], clocks, [each.sensor for each in listed])
    return [
        Source([listed[at].entry for at in run.positions], run, listed[run.positions[0]].sensor)
        for run in runs
    ]


def _unlogged(book: Logbook, listed: list[_Opened], clocks: Clocks) -> list[_Opened]:
    def judged(opened: _Opened) -> tuple[_Opened, bool]:
        entry, recording, sensor = opened
        seconds = recording.offset + max(recording.duration - _LAST_MOMENT, 0)
        if (end := clock_at(clocks[recording.path], seconds)) is None:
            raise InputError(
                f"{entry.name}: states no time, which a log needs: name it as 20240501_043000.wav"
            )
        return opened, book.has_heard(end, sensor)

    dated = list(skipping_errors(attempt(judged, each) for each in listed))
    if count := sum(is_logged for _, is_logged in dated):
        notify(book.folder, f"it has the time of {counted(count, 'recording')}, so only others are watched")
    return [each for each, is_logged in dated if not is_logged]
