"""The options and habits that commands share."""

import json
import math
import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

import click

from arcwise.cli._console import progress
from arcwise.cli._outcome import explain
from arcwise.cli._paths import INPUT, OUTPUT, Command
from arcwise.errors import InputError, InputWarning

Source = TypeVar("Source")
Result = TypeVar("Result")


class Number(click.FloatRange):
    """A range that also refuses "nan" and "inf"."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if not math.isfinite(number := super().convert(value, param, ctx)):
            self.fail(f"{value} is not a finite number.", param, ctx)
        return number


POSITIVE = Number(0, min_open=True)

command = click.command(cls=Command)

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, for scripts.")
jobs_option = click.option(
    "-j", "--jobs", "n_jobs", type=click.IntRange(1), metavar="N", help="Cores to use.  [default: all]"
)
report_option = click.option("--report", type=OUTPUT, help="Write one self-contained HTML page.")
kind_option = click.option(
    "--kind",
    type=click.Choice(["sound", "stroke", "clicks", "curve"], case_sensitive=False),
    help="What a CSV file holds, where its columns do not say.",
)
rate_option = click.option(
    "--rate", type=POSITIVE, metavar="HZ", help="Sample rate of a CSV waveform that has no time column."
)
resample_option = click.option(
    "--resample", type=POSITIVE, metavar="HZ", help="Analyse at this rate.  [default: --rate, or the lowest]"
)
hop_option = click.option(
    "--hop", type=POSITIVE, metavar="SECONDS", help="Time between frames.  [default: to suit the clips]"
)
audio_option = click.option(
    "--audio", type=click.Path(), help="The recording or folder that a table refers to, if not beside it."
)
taxonomy_option = click.option(
    "--taxonomy", type=INPUT, metavar="FILE", help="A table of each label's genus, family and so on."
)
encoder_option = click.option(
    "--encoder", metavar="NAME", help="Also listen through a pretrained network, such as openai/whisper-base."
)


def recognising_options(function: Callable[..., None]) -> Callable[..., None]:
    """What learn, classify and evaluate all take."""
    for option in (json_option, jobs_option, rate_option, kind_option, audio_option, encoder_option):
        function = option(function)
    return function


def output_option(help: str = "Write here, not to standard output.", *, required: bool = False) -> Any:
    """``-o FILE``, which arrives as the Path ``output``, or as None for standard output."""
    return click.option("-o", "--output", type=OUTPUT, required=required, help=help)


def skip(problem: BaseException | str) -> None:
    """Go on without an input. It is listed at the end, and the exit status becomes 1."""
    warnings.warn(problem if isinstance(problem, str) else explain(problem), InputWarning, stacklevel=2)


def batch(
    work: Callable[[Source], Result],
    sources: Sequence[Source],
    task: str = "Reading",
    *,
    n_jobs: int | None = None,
) -> Iterator[tuple[Source, Result]]:
    """Yield each source with its result, in order and under a bar, skipping those that are bad input.

    The work runs on threads, a few sources ahead, and its ``InputError`` must name the source.
    """
    from arcwise.compute.threads import thread_imap

    def attempt(source: Source) -> Result | InputError | OSError:
        try:
            return work(source)
        except (InputError, OSError) as error:
            return error

    nothing_worked = True
    with progress(task, len(sources)) as advance:
        for source, result in zip(sources, thread_imap(attempt, sources, n_jobs)):
            advance()
            if not isinstance(result, InputError | OSError):
                nothing_worked = False
                yield source, result
            elif len(sources) == 1:
                raise result
            else:
                skip(result)
    if nothing_worked:
        raise InputError("none of the inputs could be used")


def _plain(value: Any) -> Any:
    """A value in JSON's own types, which have no NaN or infinity."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, dict):
        return {str(key): _plain(entry) for key, entry in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(entry) for entry in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def echo_json(result: dict[str, Any], *, problems: bool = True) -> None:
    """Print one JSON object on one line, with the run's problems so far unless it is one of a stream."""
    listed = {"problems": list(click.get_current_context().obj)} if problems else {}
    print(json.dumps(_plain(result | listed), default=str), flush=True)
