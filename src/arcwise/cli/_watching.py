"""What ``arcwise watch`` reads, and what it tells."""

import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import replace
from datetime import timedelta
from io import BufferedIOBase
from pathlib import Path
from typing import Any, cast

from arcwise.cli._common import batch, echo_json, skip
from arcwise.cli._console import counted, echo, progress, say
from arcwise.cli._paths import protect
from arcwise.errors import InputError
from arcwise.models.monitor import Alarm, Monitor, Watch
from arcwise.models.storage import is_model_file, load
from arcwise.signals.audio import audio_info
from arcwise.signals.clock import start_time
from arcwise.signals.event import Event
from arcwise.signals.inputs import Entry, list_recordings
from arcwise.signals.live import LiveSound
from arcwise.signals.tables import format_for, write_table

LIVE = "-"
_MOST_SHOWN = 40  # Alarms that a page draws beside normal sound.
_TO_THE_END = 1e9  # Seconds.


def list_watched(arguments: Sequence[str], rate: float | None) -> list[Entry]:
    """The recordings in order, then the live stream, which may never end."""
    entries = list_recordings([argument for argument in arguments if argument != LIVE], rate=rate)
    protect(file for entry in entries for file in entry.files)
    return entries + [Entry(LIVE, LIVE)] * (LIVE in arguments)


def recording_of(entry: Entry, channel: int | None) -> Any:
    """An entry's item, or its error, narrowed to one channel if it is an audio file."""
    if channel and isinstance(entry.item, str):
        return Event(entry.item, 0, _TO_THE_END, channel=channel)
    return entry.item


def make_monitor(normal: str, *, rate: float | None, channel: int | None) -> Monitor:
    if is_model_file(normal):
        if not isinstance(monitor := load(normal), Monitor):
            raise InputError(f"{normal}: is a saved {type(monitor).__name__}, not a monitor")
        return monitor

    def readable(entry: Entry) -> Any:
        if isinstance(entry.item, InputError):
            raise entry.item
        if isinstance(entry.item, str):
            audio_info(entry.item)
        return recording_of(entry, channel)

    entries = list_recordings([normal], rate=rate)
    protect(file for entry in entries for file in entry.files)
    usable = list(batch(readable, entries))
    spellings: dict[str, str] = {}
    sensors = [spellings.setdefault(_key(entry.channel), entry.channel or "") for entry, _ in usable]
    monitor = Monitor().fit([item for _, item in usable], sensors=sensors)
    parts = [counted(len(monitor.sensors_), "sensor")] * (len(monitor.sensors_) > 1)
    say(f"Learnt {' and '.join([*parts, counted(monitor.n_states_, 'normal state')])} from {normal}.")
    return monitor


def with_sensors(entries: list[Entry], monitor: Monitor) -> Iterator[tuple[Entry, str | None]]:
    """Pair columns with sensors by name. Where there is only one of each, their names do not matter."""
    sensors = {_key(name): name for name in monitor.sensors_}
    columns = Counter(entry.files for entry in entries)
    for entry in entries:
        if isinstance(entry.item, InputError) or (len(sensors) == 1 and columns[entry.files] == 1):
            yield entry, None
        elif _key(entry.channel) in sensors:
            yield entry, sensors[_key(entry.channel)]
        else:
            known = ", ".join(name or "one unnamed" for name in monitor.sensors_)
            error = InputError(f"{entry.name}: matches none of the normal sound's channels ({known})")
            yield replace(entry, name="", item=error), None


def open_stream(
    monitor: Monitor, rate: float | None, format: str, channels: int, channel: int | None
) -> LiveSound:
    if sys.stdin.isatty():
        raise InputError("-: nothing is piped in: try  arecord -f S16_LE -r 16000 | arcwise watch NORMAL -")
    file = cast(BufferedIOBase, sys.stdin.buffer)
    stream = LiveSound(file, rate=rate or monitor.rate_, format=format, channels=channels, channel=channel)
    if stream.is_raw:
        say(f"Reading raw {format} samples at {stream.rate:g} Hz, {counted(channels, 'channel')}.")
    return stream


class Log:
    """Prints alarms as they come, and keeps them for the table and the page."""

    def __init__(self, monitor: Monitor, *, as_json: bool, illustrated: bool) -> None:
        self._monitor, self._as_json, self._illustrated = monitor, as_json, illustrated
        self._alarms: list[tuple[Entry, Event]] = []
        self._shown: list[tuple[str, Alarm]] = []
        self._watches: dict[str, Watch] = {}
        self._seconds: dict[object, float] = {}
        self._failures: list[InputError] = []

    def follow(self, entry: Entry, recording: Any, sensor: str | None) -> None:
        """Listen to one recording. If it breaks off, what was found stands and the problem is listed."""
        if isinstance(recording, InputError):
            return self._failures.append(recording)
        live, watch, first = isinstance(recording, LiveSound), None, len(self._alarms)
        path = getattr(recording, "path", entry.files[-1] if entry.files else LIVE)
        try:
            watch = self._monitor.follow(recording, sensor)
            began = None if live else start_time(path)
            with nullcontext() if live else progress(f"Watching {entry.name}", None):
                for alarm in watch:
                    clock = began and began + timedelta(seconds=alarm.event.start)
                    self._keep(entry, alarm, event := replace(alarm.event, path=path, clock=clock))
                    if live:
                        self._announce(event, ongoing=alarm.ongoing)
        except InputError as error:
            self._failures.append(error)
        finally:
            if watch and watch.seconds:
                self._seconds[path] = watch.seconds
                if self._illustrated:
                    self._watches[entry.name] = watch
            if not (live or self._as_json):
                for _, event in self._alarms[first:]:
                    echo(f"{entry.name}  {_time(event.start)} to {_time(event.end)}  {event.label}")

    def check_heard(self) -> None:
        if not self._seconds:
            *others, last = self._failures
            for failure in others:
                skip(failure)
            raise last

    def write(self, output: Path | None, report: Path | None) -> None:
        for failure in self._failures:
            skip(failure)
        events, columns = [event for _, event in self._alarms], [entry.channel for entry, _ in self._alarms]
        seconds = sum(self._seconds.values())
        if output:
            write_table(
                events, output, format_for(output), extra={"sensor": columns} if any(columns) else None
            )
        if report:
            from arcwise.report.watch import write_report

            alarms = [(entry.name, event) for entry, event in self._alarms]
            write_report(report, self._monitor, self._watches, alarms, self._shown, seconds)
        if self._seconds:
            say(f"{counted(len(events), 'alarm')} in {_time(seconds)} of sound.")
        if self._as_json:
            echo_json({"alarms": list(map(_row, events, columns)), "seconds": seconds})

    def _keep(self, entry: Entry, alarm: Alarm, event: Event) -> None:
        if alarm.ongoing:
            return self._alarms.append((entry, event))
        self._alarms[-1] = entry, event
        if self._illustrated:
            self._shown.append((entry.name, alarm))
            if len(self._shown) > _MOST_SHOWN:
                del self._shown[
                    min(range(_MOST_SHOWN + 1), key=lambda at: self._shown[at][1].event.score or 0)
                ]

    def _announce(self, event: Event, *, ongoing: bool) -> None:
        if self._as_json:
            status = {"status": "raised", "end_s": None} if ongoing else {"status": "ended"}
            echo_json(_row(event, None) | status, problems=False)
        elif ongoing:
            echo(f"{_time(event.start)}  {event.label}")
        else:
            say(f"The alarm of {_time(event.start)} ended at {_time(event.end)}: {event.label}")


def _key(channel: str | None) -> str:
    return (channel or "").strip().casefold()


def _row(event: Event, sensor: str | None) -> dict[str, object]:
    return {
        "path": event.path,
        "sensor": sensor,
        "start_s": event.start,
        "end_s": event.end,
        "reason": event.label,
        "low_hz": event.low,
        "high_hz": event.high,
        "score": event.score,
        "clock": event.clock and event.clock.isoformat(),
    }


def _time(seconds: float) -> str:
    """Such as "12.5 s", or "1:02:03.5" past ten minutes."""
    minutes, tenths = divmod(round(10 * seconds), 600)
    return f"{seconds:.1f} s" if minutes < 10 else f"{minutes // 60}:{minutes % 60:02}:{tenths / 10:04.1f}"
