"""``arcwise watch``."""

from pathlib import Path

import click

from arcwise.cli._common import POSITIVE, Number, command, json_option, output_option, report_option
from arcwise.cli._paths import INPUT, OUTPUT


@command
@click.argument("normal", type=INPUT)
@click.argument("recordings", nargs=-1, type=INPUT, metavar="RECORDING...")
@output_option("Also write the alarms as a table: CSV for .csv, otherwise Raven.")
@click.option(
    "--false-alarms",
    type=Number(0, 100, min_open=True),
    metavar="N",
    help="How many an hour to allow on normal sound.  [default: 1, or the saved monitor's]",
)
@report_option
@click.option("--save", type=OUTPUT, help="Keep the monitor, to give as NORMAL later.")
@click.option("--channel", type=click.IntRange(1), metavar="N", help="Watch one audio channel, not the mix.")
@click.option(
    "--rate", type=POSITIVE, metavar="HZ", help="Sample rate of a raw stream, or a CSV with no time column."
)
@click.option(
    "--raw-format",
    type=click.Choice(["u8", "s16le", "s24le", "s32le", "f32le", "f64le"], case_sensitive=False),
    default="s16le",
    show_default=True,
    help="The samples of a raw stream.",
)
@click.option("--raw-channels", type=click.IntRange(1), default=1, metavar="N", help="Its channels.")
@json_option
def watch(
    normal: str,
    recordings: tuple[str, ...],
    output: Path | None,
    false_alarms: float | None,
    report: Path | None,
    save: Path | None,
    channel: int | None,
    rate: float | None,
    raw_format: str,
    raw_channels: int,
    as_json: bool,
) -> None:
    """Report when and how a machine's sound departs from normal.

    NORMAL is a file or folder of healthy sound, ideally a minute or more, or a saved monitor. A RECORDING is
    an audio file, a CSV of samples or a folder; - reads a live WAV or raw stream from standard input.

    Ctrl-C keeps what was found.
    """
    from arcwise.cli import _watching as watching

    if not recordings and not save:
        raise click.UsageError("Missing argument 'RECORDING...'.")
    entries = watching.list_watched(recordings, rate)
    monitor = watching.make_monitor(normal, rate=rate, channel=channel)
    if false_alarms is not None:
        monitor.set_params(false_alarms_per_hour=false_alarms)
    if save:
        monitor.save(save)
    log = watching.Log(monitor, as_json=as_json, illustrated=bool(report))
    try:
        for entry, sensor in watching.with_sensors(entries, monitor):
            if entry.name == watching.LIVE:
                log.follow(
                    entry, watching.open_stream(monitor, rate, raw_format, raw_channels, channel), sensor
                )
            else:
                log.follow(entry, watching.recording_of(entry, channel), sensor)
    except (KeyboardInterrupt, BrokenPipeError):
        log.write(output, report)
        raise
    if recordings:
        log.check_heard()
    log.write(output, report)
