"""``arcwise demo``."""

import csv
import shlex
from contextlib import chdir
from pathlib import Path

import click

from arcwise.cli._common import command
from arcwise.cli._console import echo
from arcwise.cli._paths import OUTPUT_FOLDER
from arcwise.errors import InputError

_EXAMPLES, _NEW = 5, 20  # Of each kind of call.
_SOUGHT = "chirrup"
_SIGN = ".arcwise-demo"  # Marks a folder whose files the demo may replace.
_WRITTEN = "examples new recordings marks.txt truth.csv calls.arcwise labels.csv hits.txt report.html"


@command
@click.option(
    "-o", "--output", type=OUTPUT_FOLDER, default="arcwise-demo", show_default=True, help="Where to work."
)
def demo(output: Path) -> None:
    """Make up some calls, then learn, classify and find them.

    The folder that it leaves holds examples and recordings on which to try the other commands.
    """
    from arcwise.signals.synthesis import KINDS

    _claim(output)
    with chdir(output):
        echo(f"Making up {len(KINDS)} kinds of call that vary in speed, pitch and noise, in {output}")
        answers = _write_clips()
        _write_recordings()

        echo()
        echo(f"Learn from {_EXAMPLES} of each kind, and name {len(answers)} more:")
        _run("learn examples -o calls.arcwise")
        _run("classify calls.arcwise new -o labels.csv")
        with Path("labels.csv").open(encoding="utf-8", newline="") as file:
            right = sum(row["label"] == answers.get(Path(row["path"])) for row in csv.DictReader(file))
        echo(f"accuracy {right / len(answers):.1%} ({right} of {len(answers)} right)")

        echo()
        echo(f"Find the {_SOUGHT} among the other calls in noisy recordings, from {_EXAMPLES} marks:")
        _run("find marks.txt recordings -o hits.txt --truth truth.csv --report report.html")
    echo()
    echo(f"Open {output / 'report.html'} in a browser to see and hear the hits.")


def _claim(folder: Path) -> None:
    for name in _WRITTEN.split():
        if (folder / name).exists() and not (folder / _SIGN).exists():
            raise InputError(
                f"{folder / name}: is in the way of the demo's own: choose another folder with -o"
            )
    folder.mkdir(parents=True, exist_ok=True)
    (folder / _SIGN).touch()


def _run(line: str) -> None:
    """Show a command, and run it just as it is shown."""
    echo(f"$ arcwise {line}")
    root = click.get_current_context().find_root()
    assert isinstance(root.command, click.Group)
    name, step, words = root.command.resolve_command(root, shlex.split(line))
    assert step is not None
    with step.make_context(name, words, parent=root) as context:
        step.invoke(context)


def _write_clips() -> dict[Path, str]:
    """Write the examples and the new calls, and return the true label of each new one."""
    import numpy as np

    from arcwise.signals.synthesis import calls

    for index, (sound, label) in enumerate(zip(*calls(_EXAMPLES, seed=1, snr=12))):
        sound.write(Path("examples", label, f"{index % _EXAMPLES + 1}.wav"))
    sounds, labels = calls(_NEW, seed=2, snr=12)
    answers = {}
    for number, index in enumerate(np.random.default_rng(3).permutation(len(sounds)), 1):
        sounds[index].write(path := Path("new", f"{number:03d}.wav"))
        answers[path] = labels[index]
    return answers


def _write_recordings() -> None:
    """Two recordings, named as a field recorder names them, with the first few calls of one kind marked."""
    from arcwise.signals.synthesis import recording
    from arcwise.signals.tables import write_table

    truth = []
    for seed, clock in enumerate(["055900", "063000"]):
        truth += recording(120, 72, seed, snr=0, path=f"recordings/20250501_{clock}.wav")[1]
    write_table(truth, "truth.csv", "csv")
    write_table([event for event in truth if event.label == _SOUGHT][:_EXAMPLES], "marks.txt")
