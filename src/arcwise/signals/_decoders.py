"""Open an audio file as a run of (frames, channels) chunks, whatever state its header is in."""

import io
import re
import struct
import warnings
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import numpy as np
import soundfile

from arcwise.errors import InputError, InputWarning, blaming, needing_extra
from arcwise.signals.event import FilePath
from arcwise.signals.folders import open_binary

CHUNK = 1 << 16  # Frames decoded at a time.
MPEG4_SUFFIXES = frozenset({".m4a", ".aac", ".mp4"})
_MORE_PROMISED = re.compile(r"(?:data|SSND) : (\d+) \(should be (\d+)\)")


@dataclass(frozen=True)
class Decoder:
    rate: int
    channels: int
    frames: int  # The header's claim, or 0 if it makes none.
    seekable: bool
    chunks: Callable[[int], Iterator[np.ndarray]]  # From a given frame, which is 0 unless seekable.


def decoder(path: FilePath) -> AbstractContextManager[Decoder]:
    # PyAV opens nearly anything but misreads some WAVs, so it gets only what libsndfile cannot open.
    return _mpeg4(path) if Path(path).suffix.lower() in MPEG4_SUFFIXES else _libsndfile(path)


def riff_chunks(file: BinaryIO) -> Iterator[tuple[bytes, int, int]]:
    """The name, offset and stated size of each chunk of a WAV file; nothing for any other file."""
    file.seek(0)
    head, offset = file.read(12), 12
    while head[:4] + head[8:] == b"RIFFWAVE" and re.fullmatch(rb"(?s)[ -~]{4}.{4}", label := file.read(8)):
        name, size = struct.unpack("<4sI", label)
        yield name, offset + 8, size
        offset = file.seek(offset + 8 + size + size % 2)


class _ForwardOnly(soundfile.SoundFile):
    """soundfile seeks after every read if it may, which corrupts variable-rate MP3 and slows FLAC."""

    def seekable(self) -> bool:
        return False


class _Tail(io.FileIO):
    """A file that appears to begin at ``offset``."""

    def __init__(self, path: FilePath, offset: int) -> None:
        super().__init__(path)
        self.offset = offset
        self.seek(0)

    def seek(self, position: int, whence: int = io.SEEK_SET) -> int:
        return super().seek(position + self.offset * (whence == io.SEEK_SET), whence) - self.offset

    def tell(self) -> int:
        return super().tell() - self.offset


def _unfinished_data(file: BinaryIO) -> int | None:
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
            is_padding_or_tag = not after.strip(b"\0") or after[:4].lstrip(b"\0")[:3].isalpha()
            return None if size and is_padding_or_tag else offset
    return None


@contextmanager
def _libsndfile(path: FilePath) -> Iterator[Decoder]:
    with open_binary(path) as raw:
        if not raw.read(1):
            raise InputError(f"{path}: the file is empty")
        unfinished = _unfinished_data(raw)
    with ExitStack() as stack:
        try:
            file = stack.enter_context(_ForwardOnly(path))
            if unfinished is not None and soundfile.check_format("RAW", file.subtype):
                tail = stack.enter_context(_Tail(path, unfinished))
                layout = (file.samplerate, file.channels, file.subtype, "LITTLE", "RAW")
                file = stack.enter_context(_ForwardOnly(tail, "r", *layout))
                _warn(path, "the recorder did not finish the header; using all the sound in the file")
        except (soundfile.SoundFileError, TypeError, UnicodeError) as error:
            cause = getattr(error, "error_string", "it has no header").removeprefix("Error : ").rstrip(".")
            raise InputError(f"{path}: cannot be read as audio ({cause})") from None
        sizes = _MORE_PROMISED.search(file.extra_info)
        # A program that writes to a pipe cannot know the size, and states about the largest there is.
        if sizes and int(sizes[2]) + 8 < int(sizes[1]) < 0x7FFF0000 and file.frames:
            _warn_cut_short(path, file.frames / file.samplerate)
        lossy = file.format == "OGG" or file.subtype.startswith("MPEG")
        frames = file.frames if file.frames < 1 << 62 else 0
        seekable = soundfile.SoundFile.seekable(file) and not lossy and frames > 0
        yield Decoder(file.samplerate, file.channels, frames, seekable, lambda at: _chunks(file, path, at))


def _chunks(file: soundfile.SoundFile, path: FilePath, first: int) -> Iterator[np.ndarray]:
    position = first
    if first:
        try:
            file.seek(first)
        except soundfile.SoundFileError:  # Past the end, or past where the file was cut.
            return
    while True:
        chunk = np.empty((CHUNK, file.channels), np.float32)
        try:
            count = file.buffer_read_into(chunk, "float32")
        except soundfile.SoundFileError:
            count = file.tell() - position
            if position + count:
                _warn_cut_short(path, (position + count) / file.samplerate)
                yield chunk[:count]
            return
        if count:
            yield chunk[:count]
        position += count
        if count < CHUNK:
            if file.format == "FLAC" and 0 < position < file.frames < 1 << 62:
                _warn_cut_short(path, position / file.samplerate)
            return


@contextmanager
def _mpeg4(path: FilePath) -> Iterator[Decoder]:
    with blaming(path), needing_extra("m4a", "reading this format"):
        import av

    with ExitStack() as stack:
        raw = stack.enter_context(open_binary(path))
        # Naming the formats stops a playlist in disguise from making FFmpeg open other files.
        options = {"format_whitelist": "mov,aac,mp3"}
        try:
            container = stack.enter_context(av.open(raw, "r", options=options, metadata_errors="ignore"))
            decoded = container.decode(container.streams.audio[0])
            head = next(decoded)
        except (av.FFmpegError, OSError, IndexError, StopIteration):
            raise InputError(f"{path}: cannot be read as audio (no sound in it decodes)") from None
        rate = head.sample_rate
        to_float = av.AudioResampler("fltp", head.layout, rate, frame_size=CHUNK)

        def frames() -> Iterator[av.AudioFrame]:
            yield from to_float.resample(head)
            position = head.samples
            try:
                for frame in decoded:
                    yield from to_float.resample(frame)
                    position += frame.samples
            except (av.FFmpegError, ValueError):
                _warn_cut_short(path, position / rate)
            yield from to_float.resample(None)

        length = round((container.duration or 0) / av.time_base * rate)
        channels = head.layout.nb_channels
        yield Decoder(rate, channels, length, False, lambda _: (frame.to_ndarray().T for frame in frames()))


def _warn_cut_short(path: FilePath, seconds: float) -> None:
    _warn(path, f"the file is cut short; using the {seconds:.6g} s that can be read")


def _warn(path: FilePath, cause: str) -> None:
    warnings.warn(f"{path}: {cause}", InputWarning, stacklevel=2)
