"""Open and write audio files. An open file has its true rate and timeline, whatever its recorder stored."""

import io
import re
import struct
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from functools import partial

import numpy as np
import soundfile

from arcwise.audio._sndfile import open_sndfile
from arcwise.audio.metadata import read_metadata
from arcwise.audio.source import CHUNK, Source, checked_rate
from arcwise.errors import InputError
from arcwise.files import MPEG4_SUFFIXES, NEEDING_CONVERSION, FilePath, open_binary, suffix
from arcwise.outputs import as_source, replacing

_MP3_TAGS = 2048  # Bytes of tags that may follow the last frame.


@contextmanager
def open_audio(path: FilePath) -> Iterator[Source]:
    with _decoder(path) as source:
        metadata = read_metadata(path)
        if metadata.silences and source.seekable:
            stored, true = metadata.knots()
            length = source.frames + int(true[-1] - stored[-1])
            source = replace(source, frames=length, chunks=partial(_with_silences, source, stored, true))
        yield replace(source, rate=checked_rate(source.rate * metadata.expansion))


def write_audio(
    path: FilePath, samples: np.ndarray, rate: float, writer: str | None, sources: Iterable[FilePath] = ()
) -> None:
    """In the format that the suffix names: 16-bit where that loses nothing, and else as floats if it can."""
    container, steps = suffix(path)[1:].upper(), samples * 32768
    is_16_bit = np.array_equal(steps, steps.clip(-32768, 32767).round())
    subtype = "FLOAT" if not is_16_bit and soundfile.check_format(container, "FLOAT") else None
    if subtype is None and np.abs(samples).max() > 1:
        raise InputError(f"{path}: this format would clip values beyond ±1: write a .wav file")
    with replacing(path, writer, keep=as_source(path, sources), is_audio=True) as scratch:
        try:
            written = steps.astype(np.int16) if is_16_bit else samples
            soundfile.write(scratch, written, round(rate), subtype, format=container)
        except (soundfile.SoundFileError, ValueError) as error:
            cause = getattr(error, "error_string", error)
            raise InputError(f"{path}: cannot be written ({cause})") from None


def _decoder(path: FilePath) -> AbstractContextManager[Source]:
    """FFmpeg misreads some WAVs, so it gets only MPEG-4, and MP3s that libsndfile would stop short in."""
    with open_binary(path) as file:
        if not (head := file.read(10)):
            raise InputError(f"{path}: the file is empty")
        if tool := NEEDING_CONVERSION.get(suffix(path)):
            raise InputError(f"{path}: cannot be read as audio: convert it to WAV with {tool}")
        tag = 10 + sum(byte << 7 * at for at, byte in enumerate(head[:5:-1])) if head[:3] == b"ID3" else 0
        file.seek(tag)
        frame, held = file.read(64), file.seek(0, io.SEEK_END) - tag
    is_mp3 = re.match(rb"\xff[\xe0-\xff]", frame) or (suffix(path) == ".mp3" and not frame[:4].isalpha())
    counts = re.search(rb"(?s)(?:Xing|Info)\0\0\0[\3\7\x0b\x0f].{4}(.{4})", frame)
    stated = struct.unpack(">I", counts[1])[0] if counts else 0
    if suffix(path) in MPEG4_SUFFIXES or (is_mp3 and not (stated and 0 <= held - stated <= _MP3_TAGS)):
        from arcwise.audio._ffmpeg import open_ffmpeg

        return open_ffmpeg(path, is_cut=held < stated, states_length=not is_mp3)
    return open_sndfile(path)


def _with_silences(source: Source, stored: np.ndarray, true: np.ndarray, first: int) -> Iterator[np.ndarray]:
    """Between the knots, sound and silence take turns."""
    for piece in range(int(true.searchsorted(first, "right")) - 1, len(true) - 1):
        start, stop = max(first, int(true[piece])), int(true[piece + 1])
        if piece % 2:
            yield from (np.zeros((min(CHUNK, stop - at), 1), np.float32) for at in range(start, stop, CHUNK))
        elif start < stop:
            yield from source.blocks(start + int(stored[piece] - true[piece]), int(stored[piece + 1]))
