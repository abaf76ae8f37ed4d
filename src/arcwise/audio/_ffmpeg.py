"""Decode with FFmpeg, which believes no header's length. It is slower than libsndfile, and holds the GIL."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import av
import numpy as np

from arcwise.audio.source import CHUNK, Source, warn_cut_short
from arcwise.errors import InputError, warn
from arcwise.files import FilePath, open_binary

# Naming the formats stops a playlist in disguise from making FFmpeg open other files.
_OPTIONS = {"format_whitelist": "mov,aac,mp3"}
_SLACK = 0.3  # Seconds by which a stated length may be out, through an encoder's padding.


@contextmanager
def open_ffmpeg(path: FilePath, *, is_cut: bool = False, states_length: bool = True) -> Iterator[Source]:
    with ExitStack() as stack:
        raw = stack.enter_context(open_binary(path))
        try:
            container = stack.enter_context(av.open(raw, "r", options=_OPTIONS))
            stream = container.streams.audio[0]
            rate, layout = stream.rate, stream.layout
            to_float = av.AudioResampler("flt", layout, rate, frame_size=CHUNK)
        except (av.FFmpegError, OSError, IndexError, ValueError):
            rate = 0
        if not rate:
            raise InputError(f"{path}: cannot be read as audio (no sound in it decodes)")
        stated = (container.duration or 0) / av.time_base

        def frames() -> Iterator[av.AudioFrame]:
            seconds, is_whole = 0.0, not is_cut
            try:
                for packet in container.demux(stream):
                    try:
                        decoded = packet.decode()
                    except av.InvalidDataError:  # Damage, or the tags between two joined files.
                        warn(f"{path}: is damaged or joined, so times after {seconds:.6g} s may be out")
                        continue
                    for frame in decoded:
                        seconds += frame.samples / frame.sample_rate
                        yield from to_float.resample(frame)
            except (av.FFmpegError, ValueError):
                is_whole = False
            if not is_whole or (states_length and seconds < stated - _SLACK):
                warn_cut_short(path, seconds)
            yield from to_float.resample(None)

        def chunks(_: int) -> Iterator[np.ndarray]:
            return (frame.to_ndarray().reshape(-1, layout.nb_channels) for frame in frames())

        yield Source(path, rate, layout.nb_channels, round(stated * rate), False, chunks)
