"""``arcwise survey``."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from arcwise.cli import _options as option
from arcwise.cli._console import echo, echo_json, say
from arcwise.cli._paths import INPUT, OUTPUT_FOLDER, Command

recordings = click.argument("recordings", metavar="[RECORDING...]", nargs=-1, type=INPUT)
sites = click.option(
    "--sites",
    type=INPUT,
    metavar="TABLE",
    help="The site of each path, and its latitude and longitude.  [default: its folder]",
)
surveying = option.together(
    click.option(
        "--verdicts", type=INPUT, multiple=True, metavar="TABLE", help="Another listener's. May be repeated."
    ),
    sites,
    click.option("--night/--day", default=None, help="Count by nights, from noon to noon, or by days."),
    option.timezone,
    option.schedule,
    option.tables,
)


@click.command(cls=Command)
@click.argument("hits", metavar="HITS...", type=INPUT)
@option.together(recordings, option.output("Write into this folder.", type=OUTPUT_FOLDER, required=True))
@click.option(
    "--precision",
    type=option.Number(0, 1, min_open=True),
    metavar="SHARE",
    help="Find the threshold at which hits are right this often.  [default: 0.9]",
)
@click.option("--threshold", type=float, metavar="SCORE", help="Use this threshold instead.")
@click.option("--label", "labels", multiple=True, help="Survey this label only. May be repeated.")
@click.option(
    "--confirmed/--unconfirmed", default=None, help="Count accepted calls alone, or unjudged hits too."
)
@click.option("--sampled", is_flag=True, help="The verdicts are on a random sample that you drew yourself.")
@click.option(
    "--pause",
    type=option.Number(0),
    metavar="SECONDS",
    help="A longer silence ends a bout.  [default: to suit]",
)
@option.together(surveying, option.json)
def survey(hits: str, recordings: tuple[str, ...], output: Path, as_json: bool, **options: Any) -> None:
    """Turn hits and verdicts into thresholds, detection histories and figures.

    HITS are tables of hits, folders of such tables, or the folder NAME.review that arcwise review made. A
    review's verdicts and settings are found without being named. The RECORDINGs are those that were searched,
    and may be left out if arcwise made the search.

    It writes history_LABEL.csv (a row a site, a column a date; 1, 0 or NA), effort.csv, thresholds.csv,
    bouts.csv, figures as SVG, and report.html, which has a methods paragraph.
    """
    from arcwise.report.survey import write_survey
    from arcwise.study.surveying import survey
    from arcwise.study.tables import leading_hits

    tables = leading_hits([hits, *recordings], **options)
    write_survey(output, found := survey(tables, recordings[len(tables) - 1 :], **options))
    if as_json:
        return echo_json(_as_json(found))
    for line in [str(found), *found.lines()]:
        echo(line)
    say(f"Wrote {output / 'report.html'}, with its tables and figures beside it.")


def _as_json(found: Any) -> dict[str, Any]:
    labels = {
        label: {"threshold": own.threshold, "basis": own.basis, "detections": len(own.detections)}
        | {"sampled": own.precision.sampled, "more_to_judge": own.precision.more}
        | {"precision": [level._asdict() for level in own.precision.levels], "history": found.history(label)}
        | {"recall": own.recall and asdict(own.recall), "bouts": len(own.bouts.bouts)}
        for label, own in found.labels.items()
    }
    return {
        "sites": found.sites,
        "dates": found.days,
        "hours": found.hours(),
        "undated": found.undated,
        "labels": labels,
    }
