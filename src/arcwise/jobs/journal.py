"""Finished work, kept on disk so that a job that was stopped can go on."""

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

from arcwise.errors import InputError
from arcwise.signals.event import FilePath

_PROBES, _PROBE_BYTES = 8, 4096


def fingerprint(path: FilePath, *settings: object) -> str:
    """A key that changes with the settings, or with any write to the file.

    Hashing every byte would mean reading the disk twice. The change time moves even when a copy keeps the
    modification time, and the probes cover file systems that have no such time.
    """
    with Path(path).open("rb") as file:
        status = os.fstat(file.fileno())
        identity = str(Path(path).resolve()), status.st_size, status.st_mtime_ns, status.st_ctime_ns
        digest = hashlib.blake2b(ascii((identity, settings)).encode(), digest_size=16)
        for probe in range(_PROBES):
            file.seek(max(0, status.st_size - _PROBE_BYTES) * probe // (_PROBES - 1))
            digest.update(file.read(_PROBE_BYTES))
    return digest.hexdigest()


class Journal:
    """Results by key, one line of JSON each. A line that a crash or a full disk tore is not read back."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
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
def journal_for(output: Path) -> Iterator[Journal]:
    """The hidden journal beside an output. It is deleted when the block succeeds, and kept otherwise."""
    path = output.with_name(f".{output.name}.resume")
    path.parent.mkdir(parents=True, exist_ok=True)
    file = path.open("ab+")
    try:
        yield Journal(file)
    finally:
        with suppress(OSError):  # On a full disk, closing repeats the error that is already on its way.
            file.close()
        if not path.stat().st_size:
            path.unlink()
    path.unlink(missing_ok=True)
