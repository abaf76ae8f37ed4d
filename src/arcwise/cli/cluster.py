"""``arcwise cluster``."""

from pathlib import Path
from typing import Any

import click

from arcwise.cli import _options as option
from arcwise.cli._console import echo_json, echo_table, say
from arcwise.cli._paths import OUTPUT, Command
from arcwise.errors import InputError
from arcwise.progress import counted


@click.command(cls=Command)
@option.together(option.inputs, option.output())
@click.option("-k", "--clusters", "k", type=option.COUNT, metavar="N", help="How many.  [default: to suit]")
@click.option("--plot", type=OUTPUT, help="Draw the tree, as .png, .svg or .pdf.")
@option.together(option.comparing, option.jobs, option.json)
def cluster(
    inputs: tuple[str, ...],
    output: Path | None,
    k: int | None,
    plot: Path | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Group unlabelled clips, and name a typical member of each group.

    An INPUT is an audio file, a folder, a table of events, or a table of waveforms, series, strokes, clicks
    or curves.
    The CSV has a row for each: its cluster, numbered from 1 for the largest, that cluster's typical member,
    and its distance from that member.
    """
    from arcwise.io.listing import list_inputs
    from arcwise.io.output import write_rows
    from arcwise.models.comparing.clusters import cluster_survey
    from arcwise.models.comparing.distances import survey

    settings, n_jobs = option.comparing_settings(options), options.pop("n_jobs")
    surveyed = survey(list_inputs(inputs, **options), n_jobs=n_jobs, **settings)
    names = surveyed.sides[0].names
    if k and k > len(names):
        raise InputError(f"--clusters is {k}, but there are only {counted(len(names), 'item')}")
    found, yardstick = cluster_survey(surveyed, k, n_jobs, settings)
    say(f"Compared {yardstick}")
    (_, *times), places = surveyed.sides[0].places(output)
    header = ["path", "cluster", "typical", "distance", *times]
    rows = [
        [path, label + 1, names[found.typical[label]], round(distance, 6), *span]
        for (path, *span), label, distance in zip(places, found.labels.tolist(), found.to_typical.tolist())
    ]
    header, *rows = surveyed.sides[0].with_given_columns([header, *rows])
    if output or not as_json:
        write_rows(output, [header, *rows], writer="cluster")
    if plot:
        from arcwise.report.dendrogram import dendrogram_figure
        from arcwise.report.figures import save_figure

        save_figure(dendrogram_figure(found, names), plot)
    groups = [
        {"cluster": label + 1, "size": int((found.labels == label).sum()), "typical": names[member]}
        for label, member in enumerate(found.typical)
    ]
    say(f"{counted(len(groups), 'cluster')}, silhouette {found.silhouette:.2f} (0 is arbitrary, 1 clear)")
    if as_json:
        result = {
            "clusters": groups,
            "silhouette": found.silhouette,
            "items": [dict(zip(header, r)) for r in rows],
        }
        echo_json(result | yardstick.described())
    elif output:
        echo_table([list(groups[0]), *(list(group.values()) for group in groups)])
