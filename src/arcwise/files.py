"""Open, list and tell apart files of any kind."""

import hashlib
import os
import unicodedata
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, TypeAlias

from arcwise.errors import InputError, warn

FilePath: TypeAlias = str | os.PathLike[str]

MPEG4_SUFFIXES = {".m4a", ".aac", ".mp4"}
# These are listed with the rest, so that none is passed over in silence.
NEEDING_CONVERSION = {
    **dict.fromkeys([".w4v", ".wac"], "Wildlife Acoustics' Kaleidoscope"),
    **dict.fromkeys([".sud", ".x3"], "SoundTrap Host"),
    **dict.fromkeys([".zc", ".dtg", ".raw", ".pcm"], "the recorder's own software"),
    **dict.fromkeys([".wv", ".wma", ".amr", ".ape", ".3gp", ".webm", ".mka", ".mp2", ".dss"], "FFmpeg"),
}
AUDIO_SUFFIXES = frozenset(
    {".wav", ".wave", ".bwf", ".w64", ".rf64", ".flac", ".mp3", ".ogg", ".oga", ".opus"}
    | {".aif", ".aiff", ".aifc", ".au", ".snd", ".caf", ".sph", *MPEG4_SUFFIXES, *NEEDING_CONVERSION}
)
_SYSTEM_FOLDERS = {"__MACOSX", "$RECYCLE.BIN", "System Volume Information", "lost+found"}


def files_in(folder: FilePath, suffixes: Collection[str], *, deep: bool = True) -> list[Path]:
    """Sorted files with these suffixes in any case, without hidden ones such as macOS's ``._name.wav``."""
    return list(map(Path, names_in(folder, suffixes, deep=deep)))


def names_in(folder: FilePath, suffixes: Collection[str], *, deep: bool = True) -> list[str]:
    """The same as text, which is several times as quick."""

    def walk(here: Path, above: frozenset[Path]) -> Iterator[str]:
        try:
            entries = sorted(os.scandir(here), key=lambda entry: entry.name)
        except OSError as error:
            raise InputError(f"{here}: {(error.strerror or 'cannot be listed').lower()}") from None
        for entry in entries:
            if entry.name.startswith(".") or entry.name in _SYSTEM_FOLDERS:
                continue
            path = entry.path if here.parts else entry.name
            if entry.is_symlink() and not os.path.exists(path) and not suffix(entry.name):  # noqa: PTH110
                warn(f"{path}: is a link that leads nowhere")
            elif not (os.path.isdir(path) if entry.is_symlink() else entry.is_dir()):  # noqa: PTH112
                if suffix(entry.name) in suffixes:
                    yield path
            elif deep and (real := Path(path).resolve()) not in above:  # A link may lead back up.
                try:
                    yield from walk(Path(path), above | {real})
                except InputError as error:
                    warn(error)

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


def real_path(path: FilePath) -> str:
    """One name for a file however it was reached. Unlike ``Path.resolve``, it never raises."""
    return os.path.realpath(path)


def identity(path: FilePath) -> object:
    """The same for every spelling of a file and every link to it. On some network drives all inodes are 0."""
    with suppress(OSError, ValueError):
        if (status := Path(path).stat()).st_ino:
            return status.st_dev, status.st_ino
        return os.path.normcase(real_path(path))
    return None


def split_path(path: FilePath) -> tuple[str, str]:
    """The folder, with its last slash, and the name. Quick, for a hundred thousand at a time."""
    text = os.fspath(path)
    at = max(text.rfind(os.sep), text.rfind("/")) + 1
    return text[:at], text[at:]


def suffix(path: FilePath) -> str:
    return os.path.splitext(path)[1].lower()  # noqa: PTH122


def version_of(path: FilePath) -> tuple[str, int, int, int]:
    """A key that changes with any write: the change time moves even when a copy keeps the other dates."""
    with open_binary(path) as file:
        status = os.fstat(file.fileno())
    return real_path(path), status.st_size, status.st_mtime_ns, status.st_ctime_ns


def digest_of(path: FilePath) -> str:
    """Of all of a file's bytes."""
    with open_binary(path) as file:
        return hashlib.file_digest(file, "sha256").hexdigest()  # type: ignore[call-overload]


def loosely(name: str) -> str:
    """A file's name without the differences of case and accent that copying between systems brings."""
    return unicodedata.normalize("NFKC", name).casefold()
