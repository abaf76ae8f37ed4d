"""Open an audio file as a run of (frames, channels) chunks, whatever state its header is in."""

import io
import os
import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path

import numpy as np
import soundfile

from arcwise.errors import InputError, InputWarning, blaming, needing_extra
from arcwise.signals._headers import Stretched, Tail, Trimmed, mp3_counts, unfinished_data
from arcwise.signals.event import FilePath
from arcwise.signals.folders import open_binary

_SLACK = 4608  # Frames by which MP3 encoders' counts differ, through their padding.
CHUNK = 1 << 16  # Frames decoded at a time.
MPEG4_SUFFIXES = frozenset({".m4a", ".aac", ".mp4"})
NUMBER_SUFFIXES = frozenset({".csv", ".tsv"})
_MORE_PROMISED = re.compile(r"(?:data|SSND) : (\d+) \(should be (\d+)\)")


@dataclass(frozen=True)
class Decoder:
    rate: float
    channels: int
    frames: int  # The header's claim, or 0 if it makes none.
    seekable: bool
    chunks: Callable[[int], Iterator[np.ndarray]]  # From a given frame, which is 0 unless seekable.


def decoder(path: FilePath) -> AbstractContextManager[Decoder]:
    if Path(path).suffix.lower() in NUMBER_SUFFIXES:
        return nullcontext(_table(path))
    # PyAV opens nearly anything but misreads some WAVs, so it gets only what libsndfile cannot open.
    return _mpeg4(path) if Path(path).suffix.lower() in MPEG4_SUFFIXES else _libsndfile(path)


class _ForwardOnly(soundfile.SoundFile):
    """soundfile seeks after every read if it may, which corrupts variable-rate MP3 and slows FLAC."""

    def seekable(self) -> bool:
        return False


@contextmanager
def _libsndfile(path: FilePath) -> Iterator[Decoder]:
    with open_binary(path) as raw:
        if not raw.read(1):
            raise InputError(f"{path}: the file is empty")
        unfinished, counts = unfinished_data(raw), mp3_counts(raw)
    with ExitStack() as stack:
        try:
            # As bytes, a name that is not valid UTF-8 opens too.
            source: str | bytes | io.FileIO = os.fspath(path) if os.name == "nt" else os.fsencode(path)
            if counts and (trimmed := stack.enter_context(Trimmed(path, counts))).patch:
                source = trimmed
            file = stack.enter_context(_ForwardOnly(source))
            if unfinished is not None and soundfile.check_format("RAW", file.subtype):
                layout = (file.samplerate, file.channels, file.subtype, "LITTLE", "RAW")
                file = stack.enter_context(
                    _ForwardOnly(stack.enter_context(Tail(path, unfinished)), "r", *layout)
                )
                _warn(path, "the recorder did not finish the header; using all the sound in the file")
            frames = file.frames if file.frames < 1 << 62 else 0
            is_guess = file.format == "MP3" and not counts
            if is_guess:
                file = stack.enter_context(_ForwardOnly(stack.enter_context(Stretched(path))))
        except (soundfile.SoundFileError, TypeError) as error:
            cause = getattr(error, "error_string", "it has no header").removeprefix("Error : ").rstrip(".")
            raise InputError(f"{path}: cannot be read as audio ({cause})") from None
        if frames and _was_shortened(file.extra_info):
            _warn_cut_short(path, frames / file.samplerate)
        lossy = file.format == "OGG" or file.subtype.startswith("MPEG")
        seekable = soundfile.SoundFile.seekable(file) and not lossy and frames > 0
        promised = frames if file.format in ("FLAC", "MP3") and not is_guess else 0
        yield Decoder(
            file.samplerate, file.channels, frames, seekable, partial(_chunks, file, path, promised)
        )


def _was_shortened(log: str) -> bool:
    """libsndfile quietly fits a header's length to what the file holds, but notes it in its log."""
    sizes = _MORE_PROMISED.search(log)
    # A program that writes to a pipe cannot know the size, and states about the largest there is.
    return "lacks an end-of-stream" in log or bool(sizes and int(sizes[2]) + 8 < int(sizes[1]) < 0x7FFF0000)


def _chunks(file: soundfile.SoundFile, path: FilePath, promised: int, first: int) -> Iterator[np.ndarray]:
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
            if 0 < position < promised - _SLACK:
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


def _table(path: FilePath) -> Decoder:
    """A logger's table is parsed whole. Calling it unseekable makes its readers go through it only once."""
    with open_binary(path) as file:
        status = os.fstat(file.fileno())
    frames, rate = _last_table(os.fspath(path), (status.st_ino, status.st_size, status.st_mtime_ns))
    starts = range(0, len(frames), CHUNK)
    return Decoder(
        rate, frames.shape[1], len(frames), False, lambda _: (frames[at : at + CHUNK].copy() for at in starts)
    )


@lru_cache(maxsize=1)
def _last_table(path: str, version: object) -> tuple[np.ndarray, float]:
    """Kept, because a file's length is asked for just before its samples."""
    from arcwise.signals.inputs._signals import read_waveform  # It builds Sounds, which import this module.

    return read_waveform(path)


def _warn_cut_short(path: FilePath, seconds: float) -> None:
    _warn(path, f"the file is cut short; using the {seconds:.6g} s that can be read")


def _warn(path: FilePath, cause: str) -> None:
    warnings.warn(f"{path}: {cause}", InputWarning, stacklevel=2)
