"""Outputs are checked before the work starts: each can be written, and none is an input."""

import os
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import click

from arcwise.errors import InputError

# Whether an input exists is for its reader to say, so that one missing file does not stop the rest.
INPUT = click.Path(readable=False)


def _is_recording(path: Path) -> bool:
    """As in ``-o *.wav``, where the shell makes the first recording the output and no longer an input."""
    from arcwise.signals.audio import AUDIO_SUFFIXES

    return path.suffix.lower() in AUDIO_SUFFIXES


class _Output(click.Path):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        path = Path(value)
        if value == "-" and param and param.name in ("output", "summary") and not param.required:
            return None if param.name == "output" else path  # Standard output.
        if path.exists() and not (self.dir_okay if path.is_dir() else self.file_okay):
            raise InputError(
                f"{value}: is a {'folder; name a file' if path.is_dir() else 'file; name a folder'}"
            )
        if path.is_file() and _is_recording(path):
            raise InputError(f"{value}: is a recording, and would be overwritten: choose another name")
        if path.exists() and not os.access(path, os.W_OK):
            raise InputError(f"{value}: cannot be written (it is read-only)")
        if path.exists() and not (path.is_file() or path.is_dir()):
            return path  # A device or a pipe, which is written in place.
        target = path.resolve()
        folder = target if target.is_dir() else next(filter(Path.exists, target.parents), target)
        try:
            tempfile.TemporaryFile(dir=folder).close()
        except OSError as error:
            raise InputError(f"{value}: cannot be written ({error.strerror})") from error
        return path


OUTPUT = _Output(dir_okay=False)
OUTPUT_FOLDER = _Output(file_okay=False)
OUTPUT_EITHER = _Output()


def _given(*kinds: click.ParamType) -> list[Any]:
    """The running command's values of one type."""
    context = click.get_current_context()
    values = [context.params.get(str(param.name)) for param in context.command.params if param.type in kinds]
    return [one for value in values if value for one in (value if isinstance(value, tuple) else [value])]


def protect(inputs: Iterable[str | os.PathLike[str]]) -> None:
    """Refuse to go on if an output of the running command is one of these files, under any name."""
    from arcwise.signals.output import refuse_overwriting

    inputs = list(inputs)
    for output in filter(Path.is_file, _given(OUTPUT, OUTPUT_EITHER)):
        refuse_overwriting(output, inputs)


class Command(click.Command):
    """Protects the paths that were typed. A command calls ``protect`` for those that it finds from them."""

    def invoke(self, ctx: click.Context) -> Any:
        outputs = [
            path.resolve() for path in _given(OUTPUT, OUTPUT_EITHER) if path.is_file() or not path.exists()
        ]
        for path in outputs:
            if outputs.count(path) > 1:
                raise InputError(f"{path}: is named for two outputs; give each its own name")
        protect(_given(INPUT))
        return super().invoke(ctx)
