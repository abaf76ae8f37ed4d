"""``arcwise compare``."""

from pathlib import Path
from typing import Any

import click

from arcwise.cli import _options as option
from arcwise.cli._console import echo, echo_json, echo_table, say
from arcwise.cli._paths import INPUT, OUTPUT, Command


@click.command(cls=Command)
@click.argument("a", type=INPUT)
@click.argument("b", type=INPUT)
@click.option("--plot", type=OUTPUT, help="Draw the alignment, as .png, .svg or .pdf.")
@option.together(option.comparing, option.json)
def compare(a: str, b: str, plot: Path | None, as_json: bool, **options: Any) -> None:
    """Say how far apart two signals are, by each geometry.

    A and B are audio files, or CSV files that each hold one waveform, series, stroke, train of clicks or
    curve. Every distance is 0 for the same signal, and has a scale of its own.
    """
    from arcwise.io.listing import list_inputs
    from arcwise.models.comparing.distances import compare
    from arcwise.models.comparing.geometries import MEANINGS, by_each_geometry

    settings = option.comparing_settings(options)
    pair = compare(list_inputs(a, **options), list_inputs(b, **options), **settings)
    say(f"Comparing {pair.yardstick}")
    distances = by_each_geometry(pair)
    if plot:
        from arcwise.report.alignment import alignment_figure
        from arcwise.report.figures import save_figure

        save_figure(alignment_figure(pair), plot)
    if as_json:
        found = {"a": a, "b": b, "distance": pair.distance, "shift": pair.shift, "geometries": distances}
        return echo_json(found | pair.yardstick.described())
    echo_table((name, round(value, 4), MEANINGS[name]) for name, value in distances.items())
    if pair.yardstick.max_shift:
        echo(f"Best match with B {pair.yardstick.in_words(pair.shift)}")
