"""Write files whole, and destroy nobody's work. Every write comes here, from Python and from the commands.

A file is replaced only by a rerun: the same ``writer`` made it, nobody has changed it since, and the new
one was not made from it. Any other is first renamed. Nothing but audio takes the place of a recording.
"""

import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from arcwise import ledger
from arcwise.errors import InputError, notify
from arcwise.files import AUDIO_SUFFIXES, FilePath, digest_of, identity, is_file, real_path, suffix

_LONGEST_NAME = 255


@contextmanager
def replacing(
    path: FilePath, writer: str | None, *, keep: str | None = None, is_audio: bool = False
) -> Iterator[Path]:
    """Yield a scratch path with the same suffix, which becomes ``path`` only if the block succeeds.

    ``writer`` names the job, and ``keep`` is any reason to back up even that job's own output. A writer of
    None is saving a person's own changes: it keeps no backup, and no job will take the file for its output.
    Close the file inside the block, as Windows cannot rename an open one. Missing folders are made.
    """
    with _naming_failures(path):
        if Path(path).is_dir():
            raise InputError(f"{path}: is a folder; name a file to write")
        if is_stream(path):
            yield Path(path)
            return
        _check_replaceable(path, is_audio)
        target = Path(real_path(path))
        target.parent.mkdir(parents=True, exist_ok=True)
        scratch = _scratch_in(target.parent, target.suffix)
        try:
            yield scratch
            with scratch.open("rb+") as file:
                os.fsync(file.fileno())
            if target.exists():
                scratch.chmod(target.stat().st_mode)
            if writer is None:
                scratch.replace(target)
            else:
                _commit(scratch, target, writer, keep)
        finally:
            with suppress(OSError):
                scratch.unlink()


def check_output(path: FilePath) -> None:
    """Refuse, before the work, a file or folder that cannot be written, or that is a recording."""
    with _naming_failures(path):
        if max(map(len, Path(path).parts), default=0) > _LONGEST_NAME:
            raise InputError(f"{path}: cannot be written (the name is too long)")
        with suppress(FileNotFoundError):
            Path(path).stat()  # Unlike `exists`, it raises for a name that Windows does not allow.
        if not is_stream(path):
            _check_replaceable(path, is_audio=False)
            target = Path(real_path(path))
            folders = target.parents if target.is_file() else [target, *target.parents]
            _try_writing_in(next(filter(Path.exists, folders), target))


def refuse_overwriting(outputs: Iterable[FilePath], inputs: Iterable[FilePath]) -> None:
    """Raise if an output is one of the inputs, under any spelling or link."""
    existing = {identity(path): path for path in outputs if is_file(path)}
    for path in set(inputs) if existing else ():
        if output := existing.get(identity(path)):
            raise InputError(f"{output}: is also an input, and would be overwritten: choose another name")


def as_source(path: FilePath, sources: Iterable[FilePath]) -> str | None:
    """The reason to keep a file, if the one that will replace it is made from it."""
    is_source = is_file(path) and identity(path) in map(identity, set(sources))
    return "is what this one was made from" if is_source else None


def is_untouched(path: Path, writer: str) -> bool:
    """Whether this writer made a file, and nobody has changed it since."""
    if (noted := ledger.noted_output(path)) is None:
        return False
    digest = _digest(path)
    return noted in (digest + writer.encode(), digest)  # Release 0.2.0 noted no writer.


def is_stream(path: FilePath) -> bool:
    """Whether a path is a pipe or a device, which is written in place."""
    target = Path(path)
    return target.exists() and not (target.is_file() or target.is_dir())


def backup_path(target: Path) -> Path:
    """No reader takes a name that ends in .bak for a table or a recording."""
    names = (target.with_name(f"{target.name}.{number}.bak") for number in count(1))
    return next(name for name in names if not os.path.lexists(name))


@contextmanager
def replacing_together(folder: Path, writer: str, inputs: Iterable[FilePath] = ()) -> Iterator[Path]:
    """Yield a scratch folder, whose files move into ``folder`` only once all of them are whole."""
    with _naming_failures(folder):
        folder.mkdir(parents=True, exist_ok=True)
        (scratch := _scratch_in(folder)).mkdir()
    try:
        yield scratch
        targets = {file: folder / file.name for file in sorted(scratch.iterdir())}
        refuse_overwriting(targets.values(), inputs)
        for target in targets.values():
            check_output(target)
        for file, target in targets.items():
            with replacing(target, writer) as whole:
                file.replace(whole)
    except InputError as error:
        raise InputError(str(error).replace(str(scratch), str(folder))) from error
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def can_write_in(folder: Path) -> bool:
    with suppress(OSError):
        _try_writing_in(folder)
        return True
    return False


def _commit(scratch: Path, target: Path, writer: str, keep: str | None) -> None:
    digest = _digest(scratch)
    if target.exists() and target.stat().st_size and _digest(target) != digest:
        if keep:
            _back_up(target, keep)
        elif not is_untouched(target, writer):
            _back_up(target, "was edited, or is not from this job")
    scratch.replace(target)
    ledger.note_output(target, digest + writer.encode())


def _back_up(target: Path, cause: str) -> None:
    backup = target.rename(backup_path(target))
    notify(target, f"the file that was there {cause}, and is kept as {backup.name}")


def _check_replaceable(path: FilePath, is_audio: bool) -> None:
    if not is_file(path):
        return
    if suffix(path) in AUDIO_SUFFIXES and not is_audio:  # As a shell makes of -o *.wav.
        raise InputError(f"{path}: is a recording, and would be overwritten: choose another name")
    try:
        Path(path).open("rb+").close()
    except PermissionError:
        raise InputError(f"{path}: cannot be written (it is read-only, or open in another program)") from None


def _try_writing_in(folder: Path) -> None:
    """On Windows ``os.access`` ignores a folder's permissions, and ``tempfile`` retries almost for ever."""
    scratch = _scratch_in(folder)
    scratch.touch(exist_ok=False)
    scratch.unlink()


def _scratch_in(folder: Path, ending: str = "") -> Path:
    return folder / f".arcwise-{secrets.token_hex(6)}{ending}"


def _digest(path: Path) -> bytes:
    return bytes.fromhex(digest_of(path))


@contextmanager
def _naming_failures(path: FilePath) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{path}: cannot be written ({error.strerror or error})") from error
