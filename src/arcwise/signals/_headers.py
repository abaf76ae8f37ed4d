"""Where an audio file's header misleads libsndfile, and views of the file that put it right."""

import io
import re
import struct
from collections.abc import Iterator
from typing import Any, BinaryIO, NamedTuple

from arcwise.signals.event import FilePath

_TAG = re.compile(rb"\0?(ID3|TAG|APET|id3 |LIST|guan|iXML|cue |bext|wamd)")
_MP3_RATE_RANGE = 40  # The highest bit rate over the lowest.


def riff_chunks(file: BinaryIO) -> Iterator[tuple[bytes, int, int]]:
    """The name, offset and stated size of each chunk of a WAV file; nothing for any other file."""
    file.seek(0)
    head, offset = file.read(12), 12
    while head[:4] + head[8:] == b"RIFFWAVE" and re.fullmatch(rb"(?s)[ -~]{4}.{4}", label := file.read(8)):
        name, size = struct.unpack("<4sI", label)
        yield name, offset + 8, size
        offset = file.seek(offset + 8 + size + size % 2)


class Tail(io.FileIO):
    """A file that appears to begin at ``offset``."""

    def __init__(self, path: FilePath, offset: int) -> None:
        super().__init__(path)
        self.offset = offset
        self.seek(0)

    def seek(self, position: int, whence: int = io.SEEK_SET) -> int:
        return super().seek(position + self.offset * (whence == io.SEEK_SET), whence) - self.offset

    def tell(self) -> int:
        return super().tell() - self.offset


def unfinished_data(file: BinaryIO) -> int | None:
    """Where the samples begin, if the recorder stopped before it wrote their final size in the header."""
    length = file.seek(0, io.SEEK_END)
    chunks = riff_chunks(file)
    for name, offset, size in chunks:
        if name == b"data":
            spare = length - offset - size
            if spare <= (4096 if size else 8) or any(at + stated <= length for _, at, stated in chunks):
                return None
            file.seek(offset + size)
            after = file.read(4096)
            is_padding_or_tag = not after.strip(b"\0") or _TAG.match(after)
            return None if size and is_padding_or_tag else offset
    return None


class Mp3Counts(NamedTuple):
    """Where an MP3's first frame counts its frames and bytes, and the first byte that it counts."""

    offset: int
    start: int


def mp3_counts(file: BinaryIO) -> Mp3Counts | None:
    file.seek(0)
    head = file.read(10)
    tag = 10 + sum(byte << 7 * place for place, byte in enumerate(head[:5:-1])) if head[:3] == b"ID3" else 0
    file.seek(tag)
    found = re.match(rb"(?s)\xff.*?(?:Xing|Info)", file.read(64))
    return found and Mp3Counts(tag + found.end(), tag)


class Trimmed(io.FileIO):
    """An MP3 that states no more bytes than it holds. The decoder would print a line that names no file."""

    def __init__(self, path: FilePath, counts: Mp3Counts) -> None:
        super().__init__(path)
        held = self.seek(0, io.SEEK_END) - counts.start
        self.seek(counts.offset)
        flags, _, stated = struct.unpack(">3I", self.read(12).ljust(12, b"\0"))
        is_cut = flags & 3 == 3 and stated > held
        self.patch = dict(enumerate(held.to_bytes(4), counts.offset + 8)) if is_cut else {}
        self.seek(0)

    def readinto(self, buffer: Any) -> int:
        first = self.tell()
        count = super().readinto(buffer)
        for place, byte in self.patch.items():
            if first <= place < first + count:
                buffer[place - first] = bytes([byte])
        return count


class Stretched(io.FileIO):
    """A file that claims to be far longer than it is.

    libsndfile guesses the length of an MP3 that states none from its size and its first frame's bit rate,
    and stops there. A guess that is too long does no harm, but one too short would lose sound unnoticed.
    """

    def __init__(self, path: FilePath) -> None:
        super().__init__(path)
        self.size = super().seek(0, io.SEEK_END)
        self.seek(0)

    def seek(self, position: int, whence: int = io.SEEK_SET) -> int:
        return super().seek(position + _MP3_RATE_RANGE * self.size * (whence == io.SEEK_END), whence)

    def readinto(self, buffer: Any) -> int:
        if self.tell() <= self.size:
            return super().readinto(buffer)
        buffer[:] = bytes(len(buffer))  # The decoder is looking for a tag at the claimed end.
        return len(buffer)
