"""``arcwise demo``."""

import os
import re
import shlex
from contextlib import chdir
from pathlib import Path

import click

from arcwise.cli import _options as option
from arcwise.cli._console import echo
from arcwise.cli._paths import OUTPUT_FOLDER


@click.command()
@option.output("Where to work.", type=OUTPUT_FOLDER, default="arcwise-demo", show_default=True)
def demo(output: Path) -> None:
    """Make up some calls, then learn, classify, find, survey and discover them.

    The folder that it leaves holds examples and recordings on which to try the other commands.
    """
    from arcwise.workflows import demo

    demo.claim(output)
    with chdir(output):
        echo(f"Making up calls that vary in speed, pitch and noise, in {output}")
        answers = demo.write_clips()
        demo.write_recordings()
        demo.write_sites()
        demo.write_song()
        _step(
            f"Learn from {demo.EXAMPLES} of each kind, and name {len(answers)} more:",
            "learn examples -o calls.arcwise",
            "classify calls.arcwise new -o labels.csv",
        )
        right = demo.count_right("labels.csv", answers)
        echo(f"accuracy {right / len(answers):.1%} ({right} of {len(answers)} right)")
        _step(
            f"Find the {demo.SOUGHT} among the other calls in noisy recordings, from {demo.EXAMPLES} marks:",
            "find marks.txt recordings -o hits.txt --truth truth.csv --report report.html",
        )
        _step(
            "Search a survey of four sites, and count the detections by site and day:",
            "find marks.txt sites -o site-hits.csv",
            "survey site-hits.csv sites -o survey",
        )
        _step(
            "Discover the types of call in a song that has no labels, and which follows which:",
            "discover song -o units.csv --report map.html",
            "transcribe units.csv song -o syllables.csv --plot transitions.png",
        )
    _step(f"Open {output / 'report.html'} to see and hear the hits, and {output / 'survey' / 'report.html'}.")
    echo(f"The map of the song is {output / 'map.html'}.")
    echo("To mark, search and judge in your browser, run:")
    echo(f"$ arcwise review {_quoted(output / 'sites')}")


def _quoted(path: Path) -> str:
    """For this system's shell. Windows' own takes only double quotes, which no path there can hold."""
    if os.name != "nt":
        return shlex.quote(str(path))
    return str(path) if re.fullmatch(r"[\w.:\\-]+", str(path)) else f'"{path}"'


def _step(title: str, *lines: str) -> None:
    """Show some commands, and run them just as they are shown."""
    echo()
    echo(title)
    root = click.get_current_context().find_root()
    for line in lines:
        echo(f"$ arcwise {line}")
        name, step, words = root.command.resolve_command(root, shlex.split(line))  # type: ignore[attr-defined]
        with step.make_context(name, words, parent=root) as context:
            step.invoke(context)
