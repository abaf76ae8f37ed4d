"""arcwise cluster"""

from pathlib import Path
from typing import Any

import click

from arcwise.cli._common import command, echo_json, jobs_option, json_option, output_option
from arcwise.cli._comparing import comparing_options, describe, measure
from arcwise.cli._console import counted, echo_table, say, terminal_safe
from arcwise.cli._paths import INPUT, OUTPUT
from arcwise.errors import InputError


@command
@click.argument("inputs", metavar="INPUT...", nargs=-1, required=True, type=INPUT)
@output_option()
@click.option(
    "-k",
    "--clusters",
    "n_clusters",
    type=click.IntRange(1),
    metavar="N",
    help="How many.  [default: to suit]",
)
@click.option("--plot", type=OUTPUT, help="Draw the tree, as .png, .svg or .pdf.")
@comparing_options
@jobs_option
@json_option
def cluster(
    inputs: tuple[str, ...],
    output: Path | None,
    n_clusters: int | None,
    plot: Path | None,
    n_jobs: int | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Group unlabelled clips, and name a typical member of each group.

    An INPUT is an audio file, a folder, a table of events, or a CSV of waveforms, strokes, clicks or curves.
    The CSV has a row for each: its cluster, numbered from 1 for the largest, that cluster's typical member,
    and its distance from that member.
    """
    from arcwise.models.comparing.clusters import cluster_distances
    from arcwise.signals.output import write_rows

    names, matrix = measure(inputs, options, n_jobs)
    if n_clusters and n_clusters > len(names):
        raise InputError(f"--clusters is {n_clusters}, but there are only {counted(len(names), 'item')}")
    found = cluster_distances(matrix.distances, n_clusters)
    header = ["path", "cluster", "typical", "distance"]
    rows = [
        [name, label + 1, names[found.typical[label]], round(distance, 6)]
        for name, label, distance in zip(names, found.labels.tolist(), found.to_typical.tolist())
    ]
    if output or not as_json:
        with terminal_safe():
            write_rows(output, [header, *rows])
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
        items = [dict(zip(header, row)) for row in rows]
        echo_json(
            {"clusters": groups, "silhouette": found.silhouette, "items": items} | describe(matrix.yardstick)
        )
    elif output:
        echo_table([list(groups[0]), *(list(group.values()) for group in groups)])
