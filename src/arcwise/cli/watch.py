"""``arcwise watch``."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from arcwise.cli import _options as option
from arcwise.cli._console import echo, echo_json, say
from arcwise.cli._outcome import is_closed_pipe
from arcwise.cli._paths import INPUT, OUTPUT, OUTPUT_FOLDER, Command
from arcwise.errors import InputError
from arcwise.outputs import is_stream
from arcwise.progress import counted

LIVE = "-"


@click.command(cls=Command)
@click.argument("normal", type=INPUT)
@option.together(
    option.recordings, option.output("Also write the alarms as a table: CSV for .csv, else Raven.")
)
@click.option(
    "--false-alarms",
    "false_alarms_per_hour",
    type=option.Number(0, 100, min_open=True),
    metavar="N",
    help="How many an hour to allow on normal sound.  [default: 1, or the saved monitor's]",
)
@click.option(
    "--min-duration",
    type=option.Number(0, 600),
    metavar="SECONDS",
    help="How long a change must last or recur; 0 reports every knock.  [default: 6, or the saved monitor's]",
)
@click.option(
    "--add",
    type=INPUT,
    multiple=True,
    metavar="SOUND",
    help="More normal sound, or a table of alarms to dismiss. Updates a saved NORMAL. May be repeated.",
)
@click.option(
    "--log", type=OUTPUT_FOLDER, help="Keep alarms, their sounds and the scores here, as they come."
)
@click.option(
    "--log-size", type=option.Number(1, 1e9), default=1000, metavar="MB", show_default=True, help="Its most."
)
@click.option(
    "--dismiss",
    type=option.COUNT,
    multiple=True,
    metavar="NUMBER",
    help="An alarm in the log that was no fault. Updates a saved NORMAL. May be repeated.",
)
@click.option(
    "--on-alarm",
    metavar="COMMAND",
    help="Run this for each alarm, with the alarm as JSON on its standard input.",
)
@click.option("--scores", type=OUTPUT, help="Write each minute's scores, as CSV.")
@click.option("--save", type=OUTPUT, help="Keep the monitor, to give as NORMAL later.")
@click.option(
    "--raw-format",
    type=option.choice("u8", "s16le", "s24le", "s32le", "f32le", "f64le"),
    default="s16le",
    show_default=True,
    help="The samples of a raw stream.",
)
@click.option("--raw-channels", type=option.COUNT, default=1, metavar="N", help="Its channels.")
@option.together(option.report, option.channel, option.rate, option.timezone, option.encoding)
@option.together(option.jobs, option.json)
def watch(
    normal: str,
    recordings: tuple[str, ...],
    output: Path | None,
    scores: Path | None,
    report: Path | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Report when and how a machine's sound departs from normal.

    NORMAL is a file or folder of healthy sound, ideally several recordings, or a saved monitor. A RECORDING
    is an audio file, a CSV of samples or a folder; - reads a live WAV or raw stream from standard input.
    Ctrl-C keeps what was found. To leave it running, give --log and --on-alarm, and read the log with
    arcwise trend. A live stream that stalls or ends is an alarm and a failure.
    """
    from arcwise.workflows.watch import watch

    if not (recordings or options["save"] or options["add"] or options["dismiss"]):
        raise click.UsageError("Missing argument 'RECORDING...'.")
    if LIVE in recordings and sys.stdin.isatty():
        raise InputError("-: nothing is piped in, as by  arecord -t raw -f S16_LE -r 16000 |")
    # Unbuffered, so that no thread holds the buffer's lock when the program ends.
    stream: Any = getattr(sys.stdin.buffer, "raw", sys.stdin.buffer) if LIVE in recordings else None
    log = watch(normal, [each for each in recordings if each != LIVE], stream=stream, **options)
    _introduce(log, normal)
    if options["dismiss"]:
        say(f"Dismissed {counted(len(set(options['dismiss'])), 'alarm')}. Restart any watch that is running.")
    try:
        with _stopping_as_by_ctrl_c():
            for entry, alarm in log:
                if output and entry.name == LIVE and not is_stream(output):
                    log.write(output)
                _announce(entry, alarm, as_json)
    except (KeyboardInterrupt, OSError, InputError) as error:
        if isinstance(error, KeyboardInterrupt) or is_closed_pipe(error) or log.alarms:
            _finish(log, output, scores, report, as_json)
        raise
    _finish(log, output, scores, report, as_json)


@contextmanager
def _stopping_as_by_ctrl_c() -> Iterator[None]:
    """A service is stopped by SIGTERM."""
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


def _introduce(log: Any, normal: str) -> None:
    names = log.monitor.sensors_
    sensors = f"{counted(len(names), 'sensor')} and " * (len(names) > 1)
    added = f", added {counted(log.n_added, 'sound')}" * bool(log.n_added)
    saved = f", and saved {log.saved}" * bool(log.saved)
    say(f"Learnt {sensors}{counted(log.monitor.n_states_, 'normal state')} from {normal}{added}{saved}.")
    for name, sensitivity in log.sensitivities.items():
        for line in str(sensitivity).splitlines():
            say(f"  {name}: {line}" if len(names) > 1 else f"  {line}")


def _announce(entry: Any, alarm: Any, as_json: bool) -> None:
    from arcwise.workflows.monitoring import alarm_fields

    event = alarm.event
    numbered = f"  (alarm {alarm.number})" if alarm.number else ""
    if as_json:
        status = {"status": "raised", "end_s": None} if alarm.ongoing else {"status": "ended"}
        echo_json(alarm_fields(entry, alarm) | status, problems=False)
    elif entry.name != LIVE:
        if not alarm.ongoing:
            echo(f"{entry.name}  {_time(event.start)} to {_time(event.end)}  {event.label}{numbered}")
    elif alarm.ongoing:
        when = f"  at {event.clock:%Y-%m-%d %H:%M:%S}" if event.clock else ""
        echo(f"{_time(event.start)}  {event.label}{when}{numbered}")
    elif event.duration:
        say(f"The alarm of {_time(event.start)} ended at {_time(event.end)}: {event.label}")


def _finish(log: Any, output: Path | None, scores: Path | None, report: Path | None, as_json: bool) -> None:
    from arcwise.workflows.monitoring import alarm_fields

    if scores:
        log.trend.write_scores(scores)
    if output:
        log.write(output)
    if report:
        from arcwise.report.watch import write_report

        write_report(report, log)
    if log.seconds:
        say(f"{counted(len(log.alarms), 'alarm')} in {_time(log.seconds)} of sound.")
    if log.n_passing:
        passed = f"{counted(log.n_passing, 'change')} lasted under {log.monitor.min_duration:g} s"
        say(f"{passed}; --min-duration 0 reports these too.")
    if as_json:
        alarms = [alarm_fields(entry, alarm) for entry, alarm in log.alarms]
        sensitivity = {name: vars(each) for name, each in log.sensitivities.items()}
        echo_json(
            {"alarms": alarms, "seconds": log.seconds, "passing": log.n_passing, "sensitivity": sensitivity}
        )


def _time(seconds: float) -> str:
    """Such as "12.5 s", or "1:02:03.5" past ten minutes."""
    minutes, tenths = divmod(round(10 * seconds), 600)
    return f"{seconds:.1f} s" if minutes < 10 else f"{minutes // 60}:{minutes % 60:02}:{tenths / 10:04.1f}"
