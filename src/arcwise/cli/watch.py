"""``arcwise watch``."""

import sys
from pathlib import Path
from typing import Any

import click

from arcwise.cli import _options as option
from arcwise.cli._console import echo, echo_json, say
from arcwise.cli._outcome import is_closed_pipe
from arcwise.cli._paths import INPUT, OUTPUT, Command
from arcwise.errors import InputError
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
    report: Path | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Report when and how a machine's sound departs from normal.

    NORMAL is a file or folder of healthy sound, ideally several recordings, or a saved monitor. A RECORDING
    is an audio file, a CSV of samples or a folder; - reads a live WAV or raw stream from standard input.
    Ctrl-C keeps what was found.
    """
    from arcwise.workflows.watch import watch

    if not (recordings or options["save"] or options["add"]):
        raise click.UsageError("Missing argument 'RECORDING...'.")
    if LIVE in recordings and sys.stdin.isatty():
        raise InputError("-: nothing is piped in, as by  arecord -t raw -f S16_LE -r 16000 |")
    stream: Any = sys.stdin.buffer if LIVE in recordings else None
    log = watch(normal, [each for each in recordings if each != LIVE], stream=stream, **options)
    _introduce(log, normal)
    try:
        for entry, alarm in log:
            _announce(entry, alarm, as_json)
    except (KeyboardInterrupt, OSError) as error:
        if isinstance(error, KeyboardInterrupt) or is_closed_pipe(error):
            _finish(log, output, report, as_json)
        raise
    _finish(log, output, report, as_json)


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
    event = alarm.event
    if as_json:
        status = {"status": "raised", "end_s": None} if alarm.ongoing else {"status": "ended"}
        echo_json(_row(entry, event) | status, problems=False)
    elif entry.name != LIVE:
        if not alarm.ongoing:
            echo(f"{entry.name}  {_time(event.start)} to {_time(event.end)}  {event.label}")
    elif alarm.ongoing:
        echo(f"{_time(event.start)}  {event.label}")
    else:
        say(f"The alarm of {_time(event.start)} ended at {_time(event.end)}: {event.label}")


def _finish(log: Any, output: Path | None, report: Path | None, as_json: bool) -> None:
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
        alarms = [_row(entry, alarm.event) for entry, alarm in log.alarms]
        sensitivity = {name: vars(each) for name, each in log.sensitivities.items()}
        echo_json(
            {"alarms": alarms, "seconds": log.seconds, "passing": log.n_passing, "sensitivity": sensitivity}
        )


def _row(entry: Any, event: Any) -> dict[str, object]:
    fields = {
        "start_s": "start",
        "end_s": "end",
        "reason": "label",
        "low_hz": "low",
        "high_hz": "high",
        "score": "score",
    }
    row = {"path": event.path, "sensor": entry.sensor} | {
        name: getattr(event, own) for name, own in fields.items()
    }
    return row | {"clock": event.clock and event.clock.isoformat()}


def _time(seconds: float) -> str:
    """Such as "12.5 s", or "1:02:03.5" past ten minutes."""
    minutes, tenths = divmod(round(10 * seconds), 600)
    return f"{seconds:.1f} s" if minutes < 10 else f"{minutes // 60}:{minutes % 60:02}:{tenths / 10:04.1f}"
