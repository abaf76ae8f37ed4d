"""Learn a machine's normal sound, and watch recordings and streams: all that ``arcwise watch`` does."""

from collections.abc import Sequence
from copy import copy
from datetime import tzinfo
from io import BufferedIOBase
from os import PathLike
from typing import Any

from arcwise.compute.checks import number
from arcwise.errors import InputError, collecting_problems
from arcwise.files import FilePath
from arcwise.io.listing import Inputs, list_recordings
from arcwise.models.monitor import Monitor
from arcwise.workflows.examples import opened
from arcwise.workflows.monitoring import (
    AlarmCommand,
    Log,
    Logbook,
    Stream,
    Trend,
    dismissed,
    learn,
    logged_sounds,
)


def watch(
    normal: Inputs,
    recordings: Inputs = (),
    *,
    add: Inputs = (),
    save: FilePath | None = None,
    log: FilePath | None = None,
    log_size: float = 1000,
    dismiss: Sequence[int] = (),
    on_alarm: str | Sequence[str] | None = None,
    false_alarms_per_hour: float | None = None,
    min_duration: float | None = None,
    stream: BufferedIOBase | None = None,
    raw_format: str = "s16le",
    raw_channels: int = 1,
    channel: int | None = None,
    timezone: str | tzinfo | None = None,
    n_jobs: int | None = None,
    **options: Any,
) -> Log:
    """Learn a machine's normal sound and watch recordings of it, going on without those that cannot be read.

    Parameters
    ----------
    normal : sounds, a Monitor or the path of a saved one
    recordings : sounds, optional
        Paths, folders, tables, Events, Sounds or a DataFrame. Each column of a table of samples is a sensor.
        Dated files that follow one another are one stream.
    add : sounds, optional
        More normal sound, or a table of alarms to dismiss. If it has a column of verdicts, only rows that are
        NEG are taken. A saved monitor is updated in its file, unless ``save`` names another.
    save : path, optional
        Where to keep the monitor.
    log : path, optional
        A folder that keeps each alarm, its sound and each minute's scores, for `trend`. Recordings whose time
        it already has are passed over.
    log_size : float, default=1000
        The most megabytes that it may take. The oldest sounds and scores make way.
    dismiss : list of int, optional
        The numbers of alarms in ``log`` whose sound is normal. The monitor is updated as for ``add``.
    on_alarm : str or list of str, optional
        A program and its arguments. It is run for each alarm, which it gets as JSON on its standard input.
    false_alarms_per_hour, min_duration : float, optional
        As for `Monitor`. By default, the saved monitor's.
    stream : binary file, optional
        Live WAV or raw samples, which are watched last. If they stall or end, that is an alarm and then an
        `InputError`, provided that they came at a recorder's pace or there is a ``log`` or ``on_alarm``.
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
    command = None if on_alarm is None else AlarmCommand(on_alarm)
    book = Logbook(log, number("log_size", log_size, minimum=1)) if log else None
    with collecting_problems() as problems:
        if (saved := opened(normal)) is None:
            monitor = Monitor(n_jobs=n_jobs, **settings)
            learn(monitor, list_recordings(normal, apart=True, **options).entries, channel)
        elif isinstance(saved, Monitor):
            monitor = copy(saved).set_params(n_jobs=n_jobs, **settings)
        else:
            raise InputError(f"{normal}: is a saved {type(saved).__name__}, not a monitor")
        own_file = normal if saved is not None and isinstance(normal, str | PathLike) else None
        if dismiss and not book:
            raise InputError("alarms are dismissed by their numbers in a log: name its folder too")
        if dismiss and not (save or saved is not None):
            raise InputError(f"{normal}: is not a saved monitor, so it would forget the dismissal: save one")
        added = dismissed(add, len(monitor.sensors_) > 1, options)
        chosen = logged_sounds(book, dismiss) if book and dismiss else []
        if added:
            learn(monitor, added, channel)
        if chosen:
            learn(monitor, chosen, None)  # A log holds only the channel that was watched.
        if save := save or (own_file if added or chosen else None):
            monitor.save(save)
        if book and dismiss:
            book.mark_dismissed(dismiss)
        entries = list_recordings(recordings, apart=True, **options).entries
    if book and (entries or stream):
        book.claim()
    found = Log(monitor, len(added + chosen), save, problems=list(problems), _book=book, _command=command)
    live = Stream(stream, options.get("rate") or monitor.rate_, raw_format, raw_channels) if stream else None
    found._has_stream = bool(live)
    found._alarms = found._follow(entries, live, channel, timezone)
    return found


def trend(log: FilePath) -> Trend:
    """Read the scores and alarms that `watch` has kept in a folder. It may still be watching."""
    return Logbook(log).trend()
