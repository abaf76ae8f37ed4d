"""Finished work, kept on disk so that a job that was stopped can go on."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

from arcwise.errors import InputError
from arcwise.files import FilePath, open_binary, real_path, version_of
from arcwise.outputs import is_stream

_PROBES, _PROBE_BYTES = 8, 4096


def fingerprint(path: FilePath, *settings: object) -> str:
    """A key that changes with the settings, or with any write to the file.

    Hashing every byte would mean reading the disk twice. The probes cover file systems with no change time.
    """
    _, size, *_ = version = version_of(path)
    digest = hashlib.blake2b(ascii((version, settings)).encode(), digest_size=16)
    with open_binary(path) as file:
        for probe in range(_PROBES):
            file.seek(max(0, size - _PROBE_BYTES) * probe // (_PROBES - 1))
            digest.update(file.read(_PROBE_BYTES))
    return digest.hexdigest()


class Journal:
    """Results by key, one line of JSON each. A line that a crash or a full disk tore is not read back."""

    def __init__(self, file: BinaryIO) -> None:
        self._file, self.is_needed = file, False
        self._offsets: dict[str, int] = {}  # Results stay on disk until they are asked for.
        offset = file.seek(0)
        for line in file:
            with suppress(ValueError, TypeError):
                key, _ = json.loads(line)
                self._offsets[key] = offset
            offset += len(line)
        if offset:
            self._append("")  # Ends a torn line.

    def get(self, key: str) -> Any:
        """What an earlier run put under this key, or None."""
        if key not in self._offsets:
            return None
        self._file.seek(self._offsets[key])
        return json.loads(self._file.readline())[1]

    def put(self, key: str, result: object) -> None:
        self._append(json.dumps([key, result]))

    def _append(self, line: str) -> None:
        try:
            self._file.write(f"{line}\n".encode())
            self._file.flush()
        except OSError as error:
            raise InputError(
                f"{self._file.name}: cannot be written ({error.strerror}); the same command resumes from here"
            ) from error


@contextmanager
def journal_for(output: FilePath | None) -> Iterator[Journal | None]:
    """The hidden journal beside an output. It is deleted when the block succeeds, unless it `is_needed`."""
    target = Path(real_path(output or ""))
    if output in (None, "-") or is_stream(target):
        yield None  # A pipe or a device has no folder to keep one in.
        return
    path = target.with_name(f".{target.name}.resume")
    path.parent.mkdir(parents=True, exist_ok=True)
    file = path.open("ab+")
    try:
        yield (journal := Journal(file))
    finally:
        with suppress(OSError):  # On a full disk, closing repeats the error that is already on its way.
            file.close()
        if not path.stat().st_size:
            path.unlink()
    if not journal.is_needed:
        path.unlink(missing_ok=True)
