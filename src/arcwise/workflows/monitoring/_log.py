"""Follow recordings and a stream with a monitor, going past bad ones."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, tzinfo
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from arcwise.audio.clock import parse_zone, timestamp_of
from arcwise.audio.feed import Feed
from arcwise.compute.threads import thread_imap
from arcwise.display import PlottedResult
from arcwise.errors import (
    InputError,
    attempt,
    collecting_problems,
    interruptible,
    notify,
    skipping_errors,
    warn,
)
from arcwise.files import FilePath
from arcwise.io.dataset import Entry
from arcwise.io.tables import event_columns, write_table
from arcwise.models.monitor import Alarm, Monitor, Score, Sensitivity, Watch
from arcwise.progress import counted, duration_in_words
from arcwise.signals.event import Event
from arcwise.workflows.monitoring._command import AlarmCommand
from arcwise.workflows.monitoring._logbook import Logbook
from arcwise.workflows.monitoring._normal import sensor_of
from arcwise.workflows.monitoring._sources import Source, sources_of
from arcwise.workflows.monitoring._trend import Logged, Trend

LIVE = "-"
_MOST_SHOWN = 40  # Alarms that keep their sound, for a page.
_SHORT = 120.0  # Seconds. A file no longer is watched whole on one thread, while others watch the next.
_MOST_LIVE_SCORES = 10_080  # A week's, where no log keeps them.

Found = Iterator[tuple[Entry, Alarm]]


class Stream(NamedTuple):
    file: Any
    rate: float
    format: str
    channels: int


@dataclass(repr=False)
class Log(PlottedResult):
    """What a monitor has heard so far. It is whole at every moment, so Ctrl-C loses nothing.

    Iterating does the watching, and gives an input's entry with each `Alarm` as it is raised and once it has
    ended. `events` does what is left of it in one call. If you ask for the results of recordings before
    either, they are watched first.

    Attributes
    ----------
    monitor : Monitor
    n_added : int
        The recordings and alarms that were added to its normal sound.
    saved : path or None
        Where it was saved.
    watches : dict
        Each `Watch`, by the name of what was watched, or of the first of some consecutive files.
    clocks : dict
        When each of those began, if that is known.
    problems : list of str
        One line for each input that was left out, or used only in part.
    """

    monitor: Monitor
    n_added: int = 0
    saved: FilePath | None = None
    watches: dict[str, Watch] = field(default_factory=dict)
    clocks: dict[str, datetime | None] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)
    _book: Logbook | None = None
    _command: AlarmCommand | None = None
    _seconds: dict[object, float] = field(default_factory=dict)
    _scores: list[deque[Score]] = field(default_factory=list)
    _alarms: Found = field(default=iter(()))
    _kept: list[tuple[Entry, Alarm]] = field(default_factory=list)
    _has_stream: bool = False
    _has_begun: bool = False
    _has_ended: bool = False

    def __iter__(self) -> Iterator[tuple[Entry, Alarm]]:
        self._has_begun = True
        while True:
            with collecting_problems() as problems, interruptible():
                try:
                    found = next(self._alarms, None)
                finally:
                    self.problems += [each for each in problems if each not in self.problems]
            if found is None:
                self._has_ended = True
                return
            yield found

    @property
    def alarms(self) -> list[tuple[Entry, Alarm]]:
        """Each alarm so far, with the entry of its input."""
        self._listen_unless_begun()
        return self._kept

    @property
    def seconds(self) -> float:
        """How much sound has been watched."""
        self._listen_unless_begun()
        return sum(self._seconds.values())

    @property
    def n_passing(self) -> int:
        """The changes that passed too soon to be alarms."""
        self._listen_unless_begun()
        return sum(each.n_passing for each in self.watches.values())

    @property
    def trend(self) -> Trend:
        """The scores and alarms so far. With a folder to log to, it is all that the folder holds."""
        self._listen_unless_begun()
        if self._book:
            return self._book.trend()
        scores = [score for own in self._scores for score in own]
        scores.sort(key=lambda score: timestamp_of(score.clock) if score.clock else np.inf)
        alarms = [
            Logged(number, alarm.event, entry.sensor or "", alarm.event.duration)
            for number, (entry, alarm) in enumerate(self.alarms, 1)
        ]
        return Trend(scores, alarms)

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

    def _listen_unless_begun(self) -> None:
        """Or no alarms would pass for an all-clear. A stream may never end, so it is left to the caller."""
        if self._has_begun or self._has_stream:
            return
        self.events()
        # Iterating afterwards still gives each alarm, as raised and as ended.
        self._alarms = (
            (entry, replace(alarm, ongoing=ongoing))
            for entry, alarm in self._kept
            for ongoing in (True, False)
        )

    def _sensor_column(self) -> dict[str, Any]:
        return {"sensor": [entry.sensor for entry, _ in self.alarms]} if any(self.monitor.sensors_) else {}

    def _follow(
        self, entries: list[Entry], stream: Stream | None, channel: int | None, zone: str | tzinfo | None
    ) -> Found:
        try:
            sources = sources_of(self.monitor, entries, channel, zone, self._book)
            yield from self._follow_files(sources, is_alone=len(entries) == 1 and not stream)
            if sources and not stream and not self._seconds:
                raise InputError("none of the recordings could be watched")
            if stream:
                yield from self._follow_stream(stream, channel, parse_zone(zone) if zone else None)
        finally:
            if self._book:
                self._book.release()
            if self._command:
                self._command.close()

    def _follow_files(self, sources: list[Source], is_alone: bool = False) -> Found:
        watches = list(skipping_errors(attempt(self._watch_of, source) for source in sources))
        # A lone run keeps the threads for its own windows, and a log is written in order.
        n_jobs = self.monitor.n_jobs if len(watches) > 1 and not self._book else 1
        started = thread_imap(
            lambda each: _started(each[1], n_jobs != 1 and 0 < each[0].run.whole.duration <= _SHORT),
            watches,
            n_jobs,
        )
        for at, (((own, run, sensor), watch), alarms) in enumerate(zip(watches, started)):
            name = own[0].name or f"recording {at + 1}"
            try:
                for alarm in alarms:
                    entry = own[run.locate(alarm.event.start)[0]]
                    placed = replace(alarm, event=run.placed(alarm.event))
                    yield self._keep(replace(entry, name=entry.name or name), placed, sensor)
            except InputError as error:
                if is_alone and not watch.seconds:
                    raise
                warn(error)  # What was found before it broke off stands.
            finally:
                if watch.seconds:
                    self._seconds[own[0].path or watch] = watch.seconds  # A table's columns share their time.
                    self.watches[name], self.clocks[name] = watch, run.clocks[0]
            if rest := run.rest():
                yield from self._follow_files([Source([own[at] for at in rest.positions], rest, sensor)])

    def _watch_of(self, source: Source) -> tuple[Source, Watch]:
        def placed(score: Score) -> Score:
            at, start, clock = source.run.locate(score.start)
            return score._replace(path=source.run.recordings[at].path, start=start, clock=clock)

        watch = self.monitor.follow(source.run, source.sensor)
        watch.on_score = self._keeper_of_scores(placed, source.sensor, None)
        return source, watch

    def _follow_stream(self, stream: Stream, channel: int | None, zone: tzinfo | None) -> Found:
        entry, is_live = Entry(LIVE, None), bool(self._book or self._command)
        sensor, feed, watch = sensor_of(self.monitor, entry, 1), None, None
        try:
            layout = {"format": stream.format, "channels": stream.channels, "channel": channel}
            feed = Feed(stream.file, is_live, zone, rate=stream.rate, **layout)
            entry = Entry(LIVE, feed)
            if feed.is_raw:
                samples = (
                    f"{stream.format} samples at {feed.rate:g} Hz, {counted(stream.channels, 'channel')}"
                )
                notify(LIVE, f"read as raw {samples}")
            watch, clock = self.monitor.follow(feed, sensor), feed.clock
            watch.on_score = self._keeper_of_scores(
                lambda score: score._replace(path=LIVE, clock=clock(score.start)), sensor, _MOST_LIVE_SCORES
            )
            for alarm in watch:
                # Its clock stays as it was when it was raised.
                began = (not alarm.ongoing and self._kept[-1][1].event.clock) or clock(alarm.event.start)
                yield self._keep(entry, replace(alarm, event=replace(alarm.event, clock=began)), sensor)
        except InputError as error:
            if not (feed.is_live if feed else is_live):
                if not (self._seconds or (watch and watch.seconds)):
                    raise
                return warn(error)
            if not (self._book and self._book.is_silent_since_a_loss()):
                yield from self._lost(entry, getattr(error, "reason", "stream damaged"), feed, zone)
            raise
        finally:
            if feed and watch and watch.seconds:
                self._seconds[LIVE], self.watches[LIVE], self.clocks[LIVE] = (
                    watch.seconds,
                    watch,
                    feed.clock(0),
                )

    def _lost(self, entry: Entry, reason: str, feed: Feed | None, zone: tzinfo | None) -> Found:
        seconds = round(feed.seconds, 3) if feed else 0
        clock = feed.clock(feed.seconds) if feed else datetime.now(UTC).astimezone(zone)
        for ongoing in True, False:
            alarm = Alarm(
                Event(LIVE, seconds, seconds, reason, clock=clock), ongoing, None, None, *np.empty((3, 0))
            )
            yield self._keep(entry, alarm, self.monitor.sensors_[0])

    def _keeper_of_scores(
        self, placed: Callable[[Score], Score], sensor: str, most: int | None
    ) -> Callable[[Score], None]:
        self._scores.append(own := deque[Score](maxlen=most))

        def keep(score: Score) -> None:
            score = placed(score)._replace(sensor=sensor)
            if self._book:
                return _despite_failure(partial(self._book.add_score, score))
            if own and (own[-1].path, own[-1].start) == (score.path, score.start):
                own.pop()
            own.append(score)

        return keep

    def _keep(self, entry: Entry, alarm: Alarm, sensor: str) -> tuple[Entry, Alarm]:
        number = None if alarm.ongoing else self._kept[-1][1].number
        if self._book and alarm.ongoing and entry.name != LIVE:
            number = self._book.number_of(alarm.event, sensor)
        is_news = alarm.ongoing and not number
        if self._book:
            number = _despite_failure(partial(self._book.add_alarm, alarm, sensor, number)) or number
        alarm = replace(alarm, number=number)
        if self._command and is_news:
            sound = (
                self._book.sound_path(number).absolute() if self._book and number and alarm.around else None
            )
            self._command.tell(
                alarm_fields(entry, alarm) | {"status": "raised", "end_s": None, "sound": sound}
            )
        self._kept[len(self._kept) - (not alarm.ongoing) :] = [(entry, replace(alarm, around=None))]
        heard = [at for at, (_, each) in enumerate(self._kept) if each.sound is not None]
        if len(heard) > _MOST_SHOWN:
            weakest = min(heard[:-1], key=lambda at: self._kept[at][1].event.score or 0)
            own, whole = self._kept[weakest]
            self._kept[weakest] = own, replace(whole, sound=None, normal_sound=None)
        return entry, alarm

    def __str__(self) -> str:
        if not self._has_begun:
            return "It has not listened yet. Iterate over it, or call events()."
        heard = f"{counted(len(self._kept), 'alarm')} in {duration_in_words(self.seconds / 3600)} of sound"
        problems = f", and {counted(len(self.problems), 'problem')}" if self.problems else ""
        return f"{heard}{'' if self._has_ended else ' so far'}{problems}."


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


def _despite_failure(write: Callable[[], Any]) -> Any:
    """A full disk must not stop the alarms."""
    try:
        return write()
    except InputError as error:
        notify("watching goes on", str(error))
        return warn(error)


def alarm_fields(entry: Entry, alarm: Alarm) -> dict[str, object]:
    """As JSON holds it."""
    event = alarm.event
    return {
        "path": event.path,
        "sensor": entry.sensor,
        "start_s": event.start,
        "end_s": event.end,
        "reason": event.label,
        "low_hz": event.low,
        "high_hz": event.high,
        "score": event.score,
        "clock": event.clock and event.clock.isoformat(),
        "number": alarm.number,
    }
