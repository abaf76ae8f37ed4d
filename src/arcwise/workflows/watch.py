"""Follow recordings and streams with a monitor, going past bad ones: all that ``arcwise watch`` does."""

from collections import Counter
from collections.abc import Iterable, Iterator
from copy import copy
from dataclasses import dataclass, field, replace
from datetime import datetime, tzinfo
from functools import cached_property
from io import BufferedIOBase
from os import PathLike
from typing import Any, NamedTuple

from arcwise.audio.clock import clock_at, start_times
from arcwise.audio.live import LiveSound
from arcwise.compute.threads import thread_imap
from arcwise.errors import (
    InputError,
    attempt,
    collecting_problems,
    interruptible,
    notify,
    skipping_errors,
    warn,
)
from arcwise.files import FilePath, suffix
from arcwise.io.dataset import Dataset, Entry
from arcwise.io.listing import Inputs, list_events, list_recordings
from arcwise.io.recordings import NUMBER_SUFFIXES, Recording
from arcwise.io.tables import event_columns, write_table
from arcwise.models.monitor import Alarm, Monitor, Sensitivity, Watch
from arcwise.progress import counted
from arcwise.signals.event import Event
from arcwise.workflows.examples import opened

_MOST_SHOWN = 40  # Alarms that keep their sound, for a page.
_SHORT = 120.0  # Seconds. A file no longer is watched whole on one thread, while others watch the next.


def watch(
    normal: Inputs,
    recordings: Inputs = (),
    *,
    add: Inputs = (),
    save: FilePath | None = None,
    false_alarms_per_hour: float | None = None,
    min_duration: float | None = None,
    stream: BufferedIOBase | None = None,
    raw_format: str = "s16le",
    raw_channels: int = 1,
    channel: int | None = None,
    timezone: str | tzinfo | None = None,
    n_jobs: int | None = None,
    **options: Any,
) -> "Log":
    """Learn a machine's normal sound and watch recordings of it, going on without those that cannot be read.

    Parameters
    ----------
    normal : sounds, a Monitor or the path of a saved one
    recordings : sounds, optional
        Paths, folders, tables, Events, Sounds or a DataFrame. Each column of a table of samples is a sensor.
    add : sounds, optional
        More normal sound, or a table of alarms to dismiss. If any row has a verdict, only those that are NEG
        are taken. A saved monitor is updated in its file, unless ``save`` names another.
    save : path, optional
        Where to keep the monitor.
    false_alarms_per_hour, min_duration : float, optional
        As for `Monitor`. By default, the saved monitor's.
    stream : binary file, optional
        Live WAV or raw samples, which are watched last.
    raw_format, raw_channels
        As for `LiveSound`. A raw stream's rate is ``rate``, or else the normal sound's.
    channel : int, optional
        The one to use, counted from 1.
    timezone : str, optional
        The zone in which to put all clocks.
    n_jobs : int, optional
        Threads. By default, one for each core.
    **options
        As in `ReadOptions`.

    Returns
    -------
    Log
        The monitor is ready, and nothing has been watched yet.
    """
    given = {"false_alarms_per_hour": false_alarms_per_hour, "min_duration": min_duration}
    settings: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
    with collecting_problems() as problems:
        if (saved := opened(normal)) is None:
            monitor = Monitor(n_jobs=n_jobs, **settings)
            _learn(monitor, list_recordings(normal, apart=True, **options).entries, channel)
        elif isinstance(saved, Monitor):
            monitor = copy(saved).set_params(n_jobs=n_jobs, **settings)
        else:
            raise InputError(f"{normal}: is a saved {type(saved).__name__}, not a monitor")
        if added := _dismissed(add, len(monitor.sensors_) > 1, options):
            _learn(monitor, added, channel)
            save = save or (normal if saved is not None and isinstance(normal, str | PathLike) else None)
        if save:
            monitor.save(save)
        entries = list_recordings(recordings, apart=True, **options).entries
    log = Log(monitor, len(added), save, problems=list(problems))
    live = _Stream(stream, options.get("rate") or monitor.rate_, raw_format, raw_channels) if stream else None
    log._alarms = log._follow(entries, live, channel, timezone)
    return log


class _Stream(NamedTuple):
    file: BufferedIOBase
    rate: float
    format: str
    channels: int

    def open(self, channel: int | None) -> LiveSound:
        """This waits for the first bytes."""
        live = LiveSound(
            self.file, rate=self.rate, format=self.format, channels=self.channels, channel=channel
        )
        if live.is_raw:
            layout = f"{self.format} samples at {live.rate:g} Hz, {counted(self.channels, 'channel')}"
            notify(live.name, f"read as raw {layout}")
        return live


@dataclass
class Log:
    """What a monitor has heard so far. It is whole at every moment, so Ctrl-C loses nothing.

    Iterating does the watching, and gives an input's entry with each `Alarm` as it is raised and once it has
    ended. `events` does what is left of it in one call.

    Attributes
    ----------
    monitor : Monitor
    n_added : int
        The recordings and alarms that were added to its normal sound.
    saved : path or None
        Where it was saved.
    alarms : list of (entry, Alarm)
    watches : dict
        Each `Watch`, by the name of what was watched.
    clocks : dict
        When each of those began, if that is known.
    problems : list of str
        One line for each input that was left out, or used only in part.
    """

    monitor: Monitor
    n_added: int = 0
    saved: FilePath | None = None
    alarms: list[tuple[Entry, Alarm]] = field(default_factory=list)
    watches: dict[str, Watch] = field(default_factory=dict)
    clocks: dict[str, datetime | None] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)
    _seconds: dict[object, float] = field(default_factory=dict, repr=False)
    _alarms: Iterator[tuple[Entry, Alarm]] = field(default=iter(()), repr=False)

    def __iter__(self) -> Iterator[tuple[Entry, Alarm]]:
        while True:
            with collecting_problems() as problems, interruptible():
                try:
                    found = next(self._alarms, None)
                finally:
                    self.problems += [each for each in problems if each not in self.problems]
            if found is None:
                return
            yield found

    @property
    def seconds(self) -> float:
        """How much sound has been watched."""
        return sum(self._seconds.values())

    @property
    def n_passing(self) -> int:
        """The changes that passed too soon to be alarms."""
        return sum(each.n_passing for each in self.watches.values())

    @cached_property
    def sensitivities(self) -> dict[str, Sensitivity]:
        """What the monitor can vouch for, by sensor."""
        return {name: self.monitor.sensitivity(name) for name in self.monitor.sensors_}

    def events(self) -> list[Event]:
        """Watch to the end, and give every alarm."""
        for _ in self:
            pass
        return [alarm.event for _, alarm in self.alarms]

    def columns(self) -> dict[str, Any]:
        """What `to_frame` shows."""
        return event_columns(self.events()) | self._sensor_column()

    def write(self, output: FilePath) -> None:
        """Write the alarms so far as a table."""
        events = [alarm.event for _, alarm in self.alarms]
        write_table(events, output, extra=self._sensor_column(), always=("score", "clock"), writer="watch")

    def _sensor_column(self) -> dict[str, Any]:
        return {"sensor": [entry.sensor for entry, _ in self.alarms]} if any(self.monitor.sensors_) else {}

    def _follow(
        self, entries: list[Entry], stream: _Stream | None, channel: int | None, zone: str | tzinfo | None
    ) -> Iterator[tuple[Entry, Alarm]]:
        if stream:
            entries = [*entries, Entry((live := stream.open(channel)).name, live)]
        columns = Counter(entry.path for entry in entries)
        listed = list(skipping_errors(attempt(self._open, e, columns[e.path], channel) for e in entries))
        clocks = start_times([heard.path for _, heard, _ in listed], zone)
        # A lone file keeps the threads for its own windows, and a stream's alarms must not wait.
        n_jobs = self.monitor.n_jobs if len(listed) > 1 else 1
        started = thread_imap(lambda each: _started(each[2], 0 < each[1].duration <= _SHORT), listed, n_jobs)
        for at, ((entry, heard, watch), alarms) in enumerate(zip(listed, started)):
            clock, name = clocks[heard.path], entry.name or f"recording {at + 1}"
            try:
                for alarm in alarms:
                    event = replace(alarm.event, path=heard.path, clock=clock_at(clock, alarm.event.start))
                    yield self._keep(replace(entry, name=name), replace(alarm, event=event))
            except InputError as error:
                if len(entries) == 1 and not watch.seconds:
                    raise
                warn(error)  # What was found before it broke off stands.
            finally:
                if watch.seconds:
                    self._seconds[entry.path or at] = watch.seconds  # A table's columns share their time.
                    self.watches[name], self.clocks[name] = watch, clock
        if entries and not self._seconds:
            raise InputError("none of the recordings could be watched")

    def _open(self, entry: Entry, n_columns: int, channel: int | None) -> tuple[Entry, Recording, Watch]:
        sensor = _sensor_of(self.monitor, entry, n_columns)
        if isinstance(live := entry.item, LiveSound):
            return entry, Recording(live.name, live.rate, 0), self.monitor.follow(live, sensor)
        ((_, heard),) = Dataset([entry]).recordings(channel, strict=True)
        return entry, heard, self.monitor.follow(heard, sensor)

    def _keep(self, entry: Entry, alarm: Alarm) -> tuple[Entry, Alarm]:
        self.alarms[len(self.alarms) - (not alarm.ongoing) :] = [(entry, alarm)]
        heard = [at for at, (_, each) in enumerate(self.alarms) if each.sound is not None]
        if len(heard) > _MOST_SHOWN:
            weakest = min(heard[:-1], key=lambda at: self.alarms[at][1].event.score or 0)
            own, whole = self.alarms[weakest]
            self.alarms[weakest] = own, replace(whole, sound=None, normal_sound=None)
        return entry, alarm


def _started(watch: Watch, is_short: bool) -> Iterable[Alarm]:
    """A short recording's alarms are all found now, and are given later as if they had not been."""
    if not is_short:
        return watch
    found: list[Alarm] = []
    error = attempt(found.extend, watch)

    def replay() -> Iterator[Alarm]:
        yield from found
        if error:
            raise error

    return replay()


def _learn(monitor: Monitor, entries: list[Entry], channel: int | None) -> None:
    """Fit to, or add, all of some normal sound that can be read."""
    listed = list(Dataset(entries).recordings(channel))
    if hasattr(monitor, "sensors_"):
        columns = Counter(entry.path for entry, _ in listed)
        sensors = [_sensor_of(monitor, entry, columns[entry.path]) for entry, _ in listed]
    else:
        spellings: dict[str, str] = {}
        sensors = [spellings.setdefault(_key(entry.sensor), entry.sensor or "") for entry, _ in listed]
    items = [entry.item if each.held is not None else each.event for entry, each in listed]
    monitor.partial_fit(items, sensors=sensors)


def _dismissed(add: Inputs, has_sensors: bool, options: dict[str, Any]) -> list[Entry]:
    """Recordings, and the rows of tables that are not real faults."""
    entries = []
    for source in add if isinstance(add, list | tuple) else [add]:
        own = list_recordings(source, apart=True, **options).entries
        if has_sensors and any(isinstance(entry.item, Event) for entry in own):
            own = _of_their_sensors(source, own, options)
        if any(entry.verdict for entry in own) and not (own := [e for e in own if e.verdict == "NEG"]):
            warn(f"{source}: no row's verdict is NEG, so none was added")
        entries += own
    return entries


def _of_their_sensors(table: Inputs, alarms: list[Entry], options: dict[str, Any]) -> list[Entry]:
    """Cut each alarm from its own column of its table of samples."""
    names = [event.label for event in list_events(table, **options | {"columns": {"label": "sensor"}})]
    cut = []
    for alarm, name in zip(alarms, names):
        event, found = alarm.item, replace(alarm, sensor=name)
        if suffix(event.path) in NUMBER_SUFFIXES:
            columns = list_recordings(event.path, apart=True, **options).entries
            if (sound := next((e.item for e in columns if _key(e.sensor) == _key(name)), None)) is None:
                item = InputError(f"{event.path}: has no sensor {name!r} that can be read")
            else:
                item = sound.cut(round(event.start * sound.rate), round(event.end * sound.rate))
            found = replace(found, item=item)
        cut.append(found)
    return cut


def _sensor_of(monitor: Monitor, entry: Entry, n_columns: int) -> str:
    """Columns pair with sensors by name. Where there is only one of each, their names do not matter."""
    sensors = {_key(name): name for name in monitor.sensors_}
    if _key(entry.sensor) in sensors:
        return sensors[_key(entry.sensor)]
    if isinstance(entry.item, InputError):
        raise entry.item
    if len(sensors) > 1 or (entry.sensor and n_columns > 1):
        known = ", ".join(name or "one unnamed" for name in sensors.values())
        raise InputError(f"{entry.name}: matches none of the normal sound's channels ({known})")
    return monitor.sensors_[0]


def _key(sensor: str | None) -> str:
    return (sensor or "").strip().casefold()
