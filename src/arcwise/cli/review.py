"""``arcwise review``."""

import threading
import webbrowser
from pathlib import Path
from typing import Any

import click

from arcwise.cli import _options as option
from arcwise.cli._console import echo, say
from arcwise.cli._paths import INPUT, OUTPUT_FOLDER, Command
from arcwise.cli.survey import recordings, surveying


@click.command(cls=Command)
@click.argument("source", metavar="TABLE_OR_FOLDER", type=INPUT)
@recordings
@option.output("Keep NAME.review in this folder.  [default: beside the input]", type=OUTPUT_FOLDER)
@click.option("--no-browser", is_flag=True, help="Only print the app's address.")
@click.option("--original", is_flag=True, help="Open the table itself, not the app's latest search.")
@click.option(
    "--port", type=click.IntRange(0, 65535), default=0, metavar="N", help="Listen here.  [default: any]"
)
@click.option(
    "--threshold",
    type=option.Number(0, 1),
    metavar="SCORE",
    help="Least score that a search keeps.  [default: 0.1]",
)
@click.option("--listener", metavar="NAME", help="Your name, to keep with your verdicts.")
@option.together(surveying, option.encoder, option.scheduler, option.jobs)
def review(source: str, output: Path | None, no_browser: bool, port: int, **options: Any) -> None:
    """Mark, search, judge and relabel calls, in your browser.

    Give a folder of recordings to start from nothing, any table of events to judge it, or a table from
    discover to open its map. RECORDINGs after a table are what to search.

    Your input is never changed. Each action is saved at once in NAME.review, and the same command takes the
    work up again. The app answers only to this computer. Ctrl-C stops it.
    """
    from arcwise.app import Server
    from arcwise.study.naming import Naming, has_map
    from arcwise.study.review import Review

    work: Naming | Review
    if has_map(source) and not options["recordings"]:
        work = Naming(
            source, output=output, **{name: options[name] for name in ("audio", "columns", "encoding")}
        )
    else:
        work = Review(source, output=output, **options)
    server = Server(work, port)
    echo(server.address)
    say(f"Your work is saved in {work.folder} as you go. Ctrl-C stops the app.")
    if not no_browser:  # On a thread, since some browsers return only when they close.
        threading.Thread(target=webbrowser.open, args=[server.address], daemon=True).start()
    server.run()
