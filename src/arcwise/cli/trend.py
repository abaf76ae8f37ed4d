"""``arcwise trend``."""

from pathlib import Path
from typing import Any

import click

from arcwise.cli import _options as option
from arcwise.cli._console import echo_json, echo_table, say
from arcwise.cli._paths import INPUT, OUTPUT, Command
from arcwise.progress import counted


@click.command(cls=Command)
@click.argument("log", type=INPUT)
@option.output("Write the alarms as a table: CSV for .csv, else Raven.")
@click.option("--scores", type=OUTPUT, help="Write each minute's scores, as CSV.")
@option.together(option.report, option.json)
def trend(
    log: str, output: Path | None, scores: Path | None, report: Path | None, as_json: bool, **_: Any
) -> None:
    """List the alarms in a monitor's log, and draw its scores over time.

    LOG is the folder that watch --log writes, and may still be writing. To dismiss an alarm, give its number
    to watch --dismiss.
    """
    from arcwise.workflows.watch import trend

    found = trend(log)
    if output:
        found.write_alarms(output)
    if scores:
        found.write_scores(scores)
    if report:
        from arcwise.report.trend import write_trend

        write_trend(report, found, source=log)
    if as_json:
        alarms = [
            {"number": number, "clock": event.clock and event.clock.isoformat(), "reason": event.label}
            | {"seconds": seconds, "sensor": sensor or None, "state": state}
            for number, event, sensor, seconds, state in found.alarms
        ]
        return echo_json({"alarms": alarms, "seconds": found.seconds})
    rows = [
        (
            number,
            f"{event.clock:%Y-%m-%d %H:%M:%S}",
            f"{seconds:.0f} s",
            state,
            f"{sensor} {event.label}".strip(),
        )
        for number, event, sensor, seconds, state in found.alarms
    ]
    if rows:
        echo_table([("Alarm", "Began", "Lasted", "State", "Reason"), *rows])
    last = f", the last of it at {found.scores[-1].clock:%Y-%m-%d %H:%M}" if found.scores else ""
    length = f"{found.seconds / 3600:,.1f} h" if found.seconds > 7200 else f"{found.seconds / 60:.1f} min"
    say(f"{counted(len(rows), 'alarm')} in {length} of sound{last}.")
