"""The options that commands share."""

import math
from collections.abc import Callable
from typing import Any

import click

from arcwise.cli._paths import INPUT, OUTPUT, OUTPUT_EITHER

Decorator = Callable[[Callable[..., None]], Callable[..., None]]


class Number(click.FloatRange):
    """A range that also refuses "nan" and "inf"."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if not math.isfinite(number := super().convert(value, param, ctx)):
            self.fail(f"{value} is not a finite number.", param, ctx)
        return number


POSITIVE, COUNT = Number(0, min_open=True), click.IntRange(1)


def choice(*names: str) -> click.Choice:
    return click.Choice(names, case_sensitive=False)


def together(*options: Decorator) -> Decorator:
    def decorate(function: Callable[..., None]) -> Callable[..., None]:
        for option in reversed(options):
            function = option(function)
        return function

    return decorate


def output(
    help: str = "Write here, not to standard output.", type: Any = OUTPUT, **settings: Any
) -> Decorator:
    """``-o FILE``, which arrives as the Path ``output``, or as None for standard output."""
    return click.option("-o", "--output", help=help, type=type, **settings)


def _roles(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    pairs = (each.partition("=") for each in given)
    return {role.lower() if sign else "label": name if sign else role for role, sign, name in pairs}


inputs = click.argument("inputs", metavar="INPUT...", nargs=-1, required=True, type=INPUT)
recordings = click.argument("recordings", metavar="RECORDING...", nargs=-1, type=INPUT)
some_recordings = click.argument("recordings", metavar="RECORDING...", nargs=-1, required=True, type=INPUT)
json = click.option("--json", "as_json", is_flag=True, help="Print JSON, for scripts.")
jobs = click.option("-j", "--jobs", "n_jobs", type=COUNT, metavar="N", help="Cores to use.  [default: all]")
report = click.option("--report", type=OUTPUT, help="Write one self-contained HTML page.")
channel = click.option("--channel", type=COUNT, metavar="N", help="Use this channel alone.")
timezone = click.option(
    "--timezone", metavar="ZONE", help="Put all clocks in this zone, such as Europe/Oslo."
)
schedule = together(
    click.option("--since", metavar="DATE", help="Only from this date on, such as 2025-05-01."),
    click.option("--until", metavar="DATE", help="Only up to this date, and with it."),
    click.option(
        "--during",
        metavar="PERIOD",
        help="Only then each day, such as 04:00..09:00 or sunset-30m..sunrise+1h.",
    ),
)
scheduler = click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster.")
taxonomy = click.option(
    "--taxonomy", type=INPUT, metavar="FILE", help="Each label's genus, family and so on."
)
encoder = click.option(
    "--encoder",
    metavar="NAME",
    help="Also listen through a pretrained network: birdnet, perch, a Hugging Face name or folder, "
    "or an .onnx or .tflite file. Give any other file's rate as FILE@HZ.",
)
encoding = click.option("--encoding", metavar="NAME", help="The code page of tables that are not Unicode.")
rate = click.option("--rate", type=POSITIVE, metavar="HZ", help="The rate of samples that state none.")
tables = together(
    click.option("--audio", type=click.Path(), help="The recording or folder that a table refers to."),
    click.option(
        "--column",
        "columns",
        multiple=True,
        callback=_roles,
        metavar="ROLE=NAME",
        help="Which column is the label, start, end, low, high or path. May be repeated.",
    ),
    encoding,
)
reading = together(
    click.option(
        "--kind", type=choice("sound", "series", "stroke", "clicks", "curve"), help="What a CSV file holds."
    ),
    rate,
    tables,
)
analysis = together(
    click.option(
        "--resample", type=POSITIVE, metavar="HZ", help="Analyse at this rate.  [default: the lowest]"
    ),
    click.option("--hop", type=POSITIVE, metavar="SECONDS", help="Time between frames.  [default: to suit]"),
)
units_output = together(
    output("Write the table here, resumably.", type=OUTPUT_EITHER, metavar="FILE"),
    click.option(
        "--format",
        type=choice("raven", "audacity", "csv", "textgrid"),
        help="With audacity or textgrid and several recordings, -o names a folder.  [default: by the name]",
    ),
)
CUTTING = "low", "high", "shortest", "longest"
cutting = together(
    click.option("--low", type=Number(0), metavar="HZ", help="Listen only above this frequency."),
    click.option("--high", type=POSITIVE, metavar="HZ", help="Listen only below this frequency."),
    click.option("--shortest", type=Number(0), metavar="SECONDS", help="Cut no shorter unit."),
    click.option("--longest", type=POSITIVE, metavar="SECONDS", help="Cut no longer unit."),
)
comparing = together(
    click.option(
        "--pitch-range", type=Number(0, 48), metavar="SEMITONES", help="Match this much higher or lower."
    ),
    click.option(
        "--rotation-range", type=Number(0, 360), metavar="DEGREES", help="Match strokes turned so far."
    ),
    analysis,
    reading,
)


def comparing_settings(options: dict[str, Any]) -> Any:
    """Take the arguments of `arcwise.distance` out of the options, which leaves those for reading."""
    settings = {name: options.pop(name) for name in ("hop", "pitch_range", "rotation_range")}
    return settings | {"rate": options.pop("resample") or options["rate"]}
