"""arcwise compare"""

from pathlib import Path
from typing import Any

import click

from arcwise.cli._common import command, echo_json, json_option
from arcwise.cli._comparing import comparing_options, describe, list_entries, settings
from arcwise.cli._console import echo, echo_table, say
from arcwise.cli._paths import INPUT, OUTPUT
from arcwise.errors import InputError

_MEANINGS = {
    "warp": "frame by frame, after aligning in time (0 to 3.14)",
    "pooled": "on average, in any order (0 to 3.14)",
    "elastic": "the shape of the curve, whatever its timing",
    "timing": "how unevenly one must be stretched to fit (0 to 3.14)",
    "spd": "what varies together",
    "distance": "rhythm, tempo and number of clicks together",
    "rhythm": "over the clicks that both have (0 to 3.14)",
    "tempo": "how much longer B takes over those, as a fraction",
    "extra_clicks": "how many more B has",
    "topology": "clusters and loops in the signal's cloud of points",
}


@command
@click.argument("a", type=INPUT)
@click.argument("b", type=INPUT)
@click.option("--plot", type=OUTPUT, help="Draw the alignment, as .png, .svg or .pdf.")
@comparing_options
@json_option
def compare(a: str, b: str, plot: Path | None, as_json: bool, **options: Any) -> None:
    """Say how far apart two signals are, by each geometry.

    A and B are audio files, or CSV files that each hold one waveform, stroke, train of clicks or curve. Every
    distance is 0 for the same signal, and has a scale of its own.
    """
    from arcwise.models.comparing.distances import compare as compare_items
    from arcwise.models.comparing.geometries import by_each_geometry
    from arcwise.signals.inputs import load_entries

    items = []
    for argument in a, b:
        entries = list_entries([argument], options)
        if len(entries) != 1:
            raise InputError(f"{argument}: holds {len(entries)} signals, not one: use arcwise matrix")
        (item,) = load_entries(entries)
        if isinstance(item, InputError):
            raise item
        items.append(item)
    pair = compare_items(items[0], items[1], **settings(options))
    say(f"Comparing {pair.yardstick}")
    distances = by_each_geometry(pair)
    if plot:
        from arcwise.report.alignment import alignment_figure
        from arcwise.report.figures import save_figure

        save_figure(alignment_figure(pair), plot)
    if as_json:
        found = {"a": a, "b": b, "distance": pair.distance, "shift": pair.shift, "geometries": distances}
        return echo_json(found | describe(pair.yardstick))
    echo_table((name, round(value, 4), _MEANINGS[name]) for name, value in distances.items())
    if pair.yardstick.max_shift:
        echo(f"Best match with B {pair.yardstick.in_words(pair.shift)}")
