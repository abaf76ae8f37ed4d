"""What every command inherits, shown on a command of the tests' own."""

import errno
import json
import os
import subprocess
import sys
from pathlib import Path

import click
import numpy as np
import pytest

from arcwise import InputError
from arcwise.cli import _options, main
from arcwise.cli._console import echo, echo_json, echo_table
from arcwise.cli._paths import INPUT, Command
from arcwise.compute.jit import _Announcer
from arcwise.compute.threads import thread_imap
from arcwise.errors import attempt, skipping_errors, warn
from arcwise.files import open_binary
from arcwise.io.listing import list_inputs
from arcwise.io.options import KINDS
from arcwise.io.output import write_rows
from arcwise.progress import progress, showing_progress

ANNOUNCE = _Announcer.on_start


@pytest.fixture
def probe(run, monkeypatch):
    """Run a function as the body of a command."""

    def invoke(body, *words, **expected):
        @click.command(cls=Command)
        @click.argument("inputs", nargs=-1, type=INPUT)
        @_options.output()
        @_options.report
        @_options.rate
        def probe(**_):
            body()

        monkeypatch.setattr(main, "get_command", lambda *_: probe)
        return run("probe", *words, **expected)

    return invoke


def batch(work, sources):
    return skipping_errors(thread_imap(lambda each: attempt(lambda: (each, work(each))), sources, 2))


def raising(error):
    def body():
        raise error

    return body


def test_help_lists_every_command_and_loads_nothing_heavy():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "arcwise", "--help"],
        capture_output=True,
        text=True,
        check=True,
    )
    listed = {
        line.split()[0] for line in done.stdout.split("Commands:")[1].strip().split("\n\n")[0].splitlines()
    }
    assert listed >= {"demo", "learn", "classify", "evaluate", "find", "compare", "matrix", "watch"}
    loaded = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert not loaded & {"numpy", "numba", "scipy", "sklearn", "matplotlib", "jinja2", "rich"}


@pytest.mark.parametrize(
    ("error", "status", "line"),
    [
        (InputError("a.wav: is\nsilent"), 2, "Error: a.wav: is\\nsilent"),
        (OSError(errno.ENOSPC, "No space left", "out.csv"), 2, "Error: out.csv: No space left"),
        (MemoryError(), 2, "Error: out of memory"),
        (KeyboardInterrupt(), 130, "Interrupted."),
    ],
)
def test_a_failure_is_one_line(probe, error, status, line):
    (said,) = probe(raising(error), status=status).stderr.splitlines()
    assert said.startswith(line)


def test_bad_inputs_are_listed_once_and_cost_nothing_else(probe):
    def work(number):
        if number == 1:
            raise InputError("1.wav: is empty")
        if number in (2, 3):
            warn("2.wav: is cut short")
        return np.float32(number or "nan")

    result = probe(lambda: echo_json(dict(batch(work, range(4)))), status=1)
    assert sorted(result.stderr.splitlines()) == ["Problem: 1.wav: is empty", "Problem: 2.wav: is cut short"]
    printed = json.loads(result.stdout)
    assert len(printed.pop("problems")) == 2
    assert printed == {"0": None, "2": 2, "3": 3}


def test_a_batch_in_which_nothing_works_is_not_done(probe):
    result = probe(lambda: list(batch(open_binary, "ab")), status=2)
    assert [line[:10] for line in result.stderr.splitlines()] == ["Problem: a", "Problem: b", "Error: non"]


def list_the_folder():
    list_inputs(".", outputs=click.get_current_context().params["outputs"])


def test_an_input_is_never_an_output(probe):
    Path("in.csv").write_text("kept")
    Path("take.wav").write_text("kept")
    os.link("in.csv", "alias.csv")
    never = raising(AssertionError("the work began"))
    assert "overwritten" in probe(never, "in.csv", "-o", "./alias.csv", status=2).stderr
    assert "overwritten" in probe(never, "-o", "take.wav", status=2).stderr
    Path("take.wav").unlink()
    assert "overwritten" in probe(list_the_folder, ".", "--report", "in.csv", status=2).stderr
    assert "two outputs" in probe(never, "-o", "new", "--report", "./new", status=2).stderr


@pytest.mark.parametrize("output", [".", "file/below.csv", "x" * 300])
def test_an_unwritable_output_is_refused_before_the_work(probe, output):
    Path("file").touch()
    (line,) = probe(raising(AssertionError("the work began")), "-o", output, status=2).stderr.splitlines()
    assert output in line


@pytest.mark.parametrize("rate", ["nan", "inf", "0", "-1"])
def test_a_rate_must_be_a_positive_number(probe, rate):
    assert "--rate" in probe(raising(AssertionError), "--rate", rate, status=2).stderr


def test_the_kinds_offered_are_those_that_can_be_read():
    (option,) = [each for each in _options.reading(click.Command("any")).params if each.name == "kind"]
    assert tuple(option.type.choices) == KINDS


def test_text_is_neither_markup_nor_an_escape(capsys, monkeypatch):
    text, shown = "[/red]:smile:\x1b[2J", "[/red]:smile:\\x1b[2J"
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("COLUMNS", "120")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    echo(text)
    echo_table([[text, 1], ["\u9ce5", 22]])
    with showing_progress(), progress(text, 2.0, unit="hours") as advance:
        write_rows(None, [[text, 1]], tabs=True)
        advance(0.5)
    out, err = capsys.readouterr()
    assert out.splitlines() == [shown, f"{shown}  1", "\u9ce5" + " " * len(shown) + "22", f"{shown}\t1"]
    assert shown in err
    assert "0.50 of 2.00 hours" in err
    assert "left" in err


def test_compiling_is_announced_once(probe, monkeypatch):
    from arcwise.compute.jit import kernel

    def body():
        for _ in range(2):
            kernel(eval("lambda: 1"))()  # With no source file, it cannot come from the cache.

    monkeypatch.setattr(_Announcer, "on_start", ANNOUNCE)
    assert probe(body).stderr.lower().count("compiling") == 1
    assert probe(lambda: None).stderr == ""


def test_output_is_utf_8_and_a_closed_pipe_is_quiet():
    script = """
from arcwise.cli._console import echo
from arcwise.cli._outcome import reporting_outcome
with reporting_outcome():
    while True:
        echo("m\\u00e9sange \\u9ce5")
"""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(
        [sys.executable, "-c", script], env=os.environ | {"PYTHONIOENCODING": "ascii"}, **pipes
    ) as child:
        assert child.stdout.readline().decode().strip() == "m\u00e9sange \u9ce5"
        child.stdout.close()
        assert (child.stderr.read(), child.wait()) == (b"", 141)
