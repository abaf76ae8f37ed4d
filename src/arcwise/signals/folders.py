"""Open files, and list those in a folder as a person would count them."""

import os
import unicodedata
import warnings
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import BinaryIO

from arcwise.errors import InputError, InputWarning
from arcwise.signals.event import FilePath

_SYSTEM_FOLDERS = {"__MACOSX", "$RECYCLE.BIN", "System Volume Information", "lost+found"}


def files_in(folder: FilePath, suffixes: Collection[str], *, deep: bool = True) -> list[Path]:
    """Sorted files with these suffixes in any case, without hidden ones such as macOS's ``._name.wav``."""

    def walk(here: Path, above: frozenset[Path]) -> Iterator[Path]:
        try:
            entries = sorted(os.scandir(here), key=lambda entry: entry.name)
        except OSError as error:
            raise InputError(f"{here}: {(error.strerror or 'cannot be listed').lower()}") from None
        for entry in entries:
            if entry.name.startswith(".") or entry.name in _SYSTEM_FOLDERS:
                continue
            path = here / entry.name
            if not entry.is_dir():
                if path.suffix.lower() in suffixes:
                    yield path
            elif deep and (real := path.resolve()) not in above:  # A link may lead back up.
                try:
                    yield from walk(path, above | {real})
                except InputError as error:
                    warnings.warn(str(error), InputWarning, stacklevel=2)

    return list(walk(Path(folder), frozenset({Path(folder).resolve()} if deep else ())))


def open_binary(path: FilePath) -> BinaryIO:
    """Open any input file, or say in one line why not."""
    try:
        return Path(path).open("rb")
    except (OSError, ValueError) as error:
        cause = "no such file" if isinstance(error, FileNotFoundError) else getattr(error, "strerror", error)
        raise InputError(f"{path}: {str(cause).lower()}") from None


def is_file(path: FilePath) -> bool:
    """False, rather than an error, for a name that the file system would not allow."""
    return os.path.isfile(path)  # noqa: PTH113


def loosely(name: str) -> str:
    """A file's name without the differences of case and accent that copying between systems brings."""
    return unicodedata.normalize("NFKC", name).casefold()
