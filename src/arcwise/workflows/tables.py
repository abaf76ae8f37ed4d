"""Write the events of many recordings: as one table, or as one for each where a format cannot name files."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import takewhile
from pathlib import Path

from arcwise.errors import InputError
from arcwise.files import FilePath, real_path
from arcwise.io.tables import format_for, write_table
from arcwise.signals.event import Event

_ONE_RECORDING = {"audacity": ".txt", "textgrid": ".TextGrid"}  # These formats, and their suffixes.

Writer = Callable[[Sequence[Event], Sequence[FilePath], Sequence[str]], None]


def table_writer(
    output: FilePath | None, format: str | None, paths: Sequence[FilePath], writer: str, tag: str
) -> tuple[Writer, list[FilePath]]:
    """What takes events, the recordings heard and the fixed columns; and the files that it will write."""
    format, target = format or format_for(output), None if output == "-" else output
    is_folder = output is not None and Path(output).is_dir()
    if format not in _ONE_RECORDING or not (len(paths) > 1 or is_folder):
        if is_folder:
            raise InputError(f"{output}: is a folder; name a file")

        def write_one(events: Sequence[Event], heard: Sequence[FilePath], always: Sequence[str]) -> None:
            if output:
                write_table(events, target, format, recordings=heard, always=always, writer=writer)

        return write_one, [target] if target else []
    if target is None or (Path(target).exists() and not is_folder):
        raise InputError(f"{format} needs a table for each recording: name a folder for them with -o")
    places = relative_parts(paths)
    tables = {
        path: Path(target, *parts[:-1], parts[-1] + tag + _ONE_RECORDING[format])
        for path, parts in places.items()
    }

    def write_each(events: Sequence[Event], heard: Sequence[FilePath], _: Sequence[str]) -> None:
        by_file = defaultdict(list)
        for event in events:
            by_file[event.path].append(event)
        for path in heard:
            write_table(by_file[path], tables[path], format, recordings=[path], writer=writer)

    return write_each, list(tables.values())


def relative_parts(paths: Sequence[FilePath]) -> dict[FilePath, list[str]]:
    """The parts of each path below the deepest folder that holds them all."""
    parts = {path: [part.strip(":\\/") for part in Path(real_path(path)).parts] for path in paths}
    levels = map(set, zip(*(own[:-1] for own in parts.values())))
    shared = len(list(takewhile(lambda names: len(names) == 1, levels)))
    return {path: own[shared:] for path, own in parts.items()}
