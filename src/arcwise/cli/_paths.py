"""Outputs are checked before the work starts: each can be written, and none is an input."""

from pathlib import Path
from typing import Any

import click

from arcwise.errors import InputError
from arcwise.outputs import check_output, refuse_overwriting

# Whether an input exists is for its reader to say, so that one missing file does not stop the rest.
INPUT = click.Path(readable=False)


class _Output(click.Path):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        path = Path(value)
        if value == "-" and param and param.name in ("output", "summary") and not param.required:
            return None if param.name == "output" else path  # Standard output.
        check_output(value)
        if path.exists() and not (self.dir_okay if path.is_dir() else self.file_okay):
            raise InputError(
                f"{value}: is a {'folder; name a file' if path.is_dir() else 'file; name a folder'}"
            )
        return path


OUTPUT = _Output(dir_okay=False)
OUTPUT_FOLDER = _Output(file_okay=False)
OUTPUT_EITHER = _Output()


class Command(click.Command):
    """Refuses an output that is a named input, and passes on ``outputs`` for those that are found later."""

    def invoke(self, ctx: click.Context) -> Any:
        def given(*kinds: click.ParamType) -> list[Any]:
            values = [ctx.params.get(str(param.name)) for param in self.params if param.type in kinds]
            return [
                one for value in values if value for one in (value if isinstance(value, tuple) else [value])
            ]

        outputs = [path for path in given(OUTPUT, OUTPUT_EITHER) if path.is_file() or not path.exists()]
        resolved = [path.resolve() for path in outputs]
        for path in resolved:
            if resolved.count(path) > 1:
                raise InputError(f"{path}: is named for two outputs; give each its own name")
        refuse_overwriting(outputs, given(INPUT))
        ctx.params["outputs"] = outputs
        return super().invoke(ctx)
