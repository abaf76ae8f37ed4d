"""The folder ``NAME.review``, and the names of what it holds."""

import os
import re
from pathlib import Path

from arcwise.files import AUDIO_SUFFIXES, FilePath, suffix
from arcwise.outputs import can_write_in

ENDING, VERDICTS_NAME = ".review", "verdicts.csv"
_ROUND = re.compile(r"hits-(\d+)\.csv")


def review_folder(source: FilePath, parent: FilePath | None = None) -> Path:
    """``NAME.review`` for ``NAME.txt`` or a folder: beside it, or failing that in the working folder."""
    path = Path(os.path.abspath(source))  # noqa: PTH100
    for folder in (path, path.parent):
        if is_review(folder):
            return folder
    name = (path.name if path.is_dir() else path.stem) + ENDING
    is_usable = (path.parent / name).is_dir() or can_write_in(path.parent)
    return Path(parent or (path.parent if is_usable else "")).absolute() / name


def is_review(path: FilePath) -> bool:
    return Path(path).suffix == ENDING and Path(path).is_dir()


def round_number(table: FilePath) -> int | None:
    """Which of a review's own searches a table is, if any."""
    match = _ROUND.fullmatch(Path(table).name)
    return int(match[1]) if match and Path(table).absolute().parent.suffix == ENDING else None


def round_path(folder: Path, number: int) -> Path:
    return folder / f"hits-{number}.csv"


def is_sound(source: FilePath) -> bool:
    """Whether something is a recording or a folder of them, as against a table or a review."""
    return suffix(source) in AUDIO_SUFFIXES or (Path(source).is_dir() and not is_review(source))
