"""Read audio files as mono float32: whole, in spans, or as a stream in flat memory.

The three agree sample for sample, and times are counted in whole samples actually decoded.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
import soxr

from arcwise.errors import InputError, blaming
from arcwise.signals._decoders import CHUNK, MPEG4_SUFFIXES, Decoder, decoder
from arcwise.signals.event import FilePath, check_channel

AUDIO_SUFFIXES = MPEG4_SUFFIXES | {
    *(".wav", ".wave", ".bwf", ".w64", ".rf64", ".flac", ".mp3", ".ogg", ".oga", ".opus"),
    *(".aif", ".aiff", ".aifc", ".au", ".snd", ".caf", ".sph"),
}
_NO_END = 1 << 62


@dataclass(frozen=True)
class AudioInfo:
    """What a file's header says.

    Unless ``seekable``, ``frames`` is an estimate, and reading from any start decodes all that precedes it.
    """

    rate: float
    channels: int
    frames: int
    seekable: bool

    @property
    def duration(self) -> float:
        return self.frames / self.rate


def audio_info(path: FilePath) -> AudioInfo:
    """Read the header alone."""
    with decoder(path) as source:
        return AudioInfo(source.rate, source.channels, source.frames, source.seekable)


def exact_duration(path: FilePath) -> float:
    """Seconds of sound in a file, counted by decoding it where the header only estimates."""
    with decoder(path) as source:
        return (source.frames if source.seekable else sum(map(len, source.chunks(0)))) / source.rate


def read(
    path: FilePath,
    start: float | None = None,
    end: float | None = None,
    channel: int | None = None,
    *,
    longest: float | None = None,
) -> tuple[np.ndarray, float]:
    """Samples and their rate. More than ``longest`` seconds is refused before it is decoded."""
    with decoder(path) as source:
        first, last = _frame_range(path, source.rate, start, end)
        with blaming(path):
            check_clip_length((min(last, source.frames or last % _NO_END) - first) / source.rate, longest)
        return np.concatenate(list(_mono(source, path, first, last, channel))), source.rate


def read_spans(
    path: FilePath, spans: Sequence[tuple[float, float]], channel: int | None = None
) -> tuple[list[np.ndarray], float]:
    """Many (start, end) spans in one pass, for a file that cannot seek. One past the end comes back empty."""
    with decoder(path) as source:
        firsts, lasts = np.array([_frame_range(path, source.rate, *span) for span in spans]).T
        pieces: list[list[np.ndarray]] = [[np.empty(0, np.float32)] for _ in spans]
        at = 0
        for chunk in _mono(source, path, 0, lasts.max(), channel):
            for index in np.flatnonzero((firsts < at + len(chunk)) & (lasts > at)):
                pieces[index].append(chunk[max(firsts[index] - at, 0) : lasts[index] - at].copy())
            at += len(chunk)
        return [np.concatenate(parts) for parts in pieces], source.rate


def stream(
    path: FilePath,
    *,
    rate: float | None = None,
    channel: int | None = None,
    start: float | None = None,
    end: float | None = None,
    block: int = CHUNK,
) -> Iterator[np.ndarray]:
    """Yield blocks of exactly ``block`` samples, then the remainder, resampled to ``rate`` if given."""
    with decoder(path) as source:
        chunks = _mono(source, path, *_frame_range(path, source.rate, start, end), channel)
        yield from in_blocks(resample_stream(chunks, source.rate, rate or source.rate), block)


def resample_stream(chunks: Iterable[np.ndarray], rate: float, new_rate: float) -> Iterator[np.ndarray]:
    """Resample consecutive mono float32 chunks, with the result of resampling them joined."""
    if new_rate == rate:
        yield from chunks
        return
    resampler = soxr.ResampleStream(rate, new_rate, 1, "float32")
    yield from map(resampler.resample_chunk, chunks)
    yield resampler.resample_chunk(np.empty(0, np.float32), last=True)


def in_blocks(chunks: Iterable[np.ndarray], block: int) -> Iterator[np.ndarray]:
    """Cut consecutive chunks of any size into blocks of one size, and the remainder."""
    if block < 1:
        raise InputError(f"block must be at least one sample, not {block!r}")
    held: list[np.ndarray] = []
    count = 0
    for chunk in chunks:
        held.append(chunk)
        count += len(chunk)
        if count >= block:
            joined = np.concatenate(held) if len(held) > 1 else chunk
            whole = count - count % block
            yield from joined[:whole].reshape(-1, block)
            held, count = [joined[whole:]] * (count > whole), count - whole
    if count:
        yield np.concatenate(held)


def check_clip_length(seconds: float, longest: float | None) -> None:
    if longest is not None and seconds > longest:
        raise InputError(
            f"{seconds / 60:.4g} minutes is over the limit of {longest / 60:g} for a clip taken whole: "
            "search it with find, or follow it with watch"
        )


def mixing_weights(frames: np.ndarray) -> np.ndarray:
    """A weight for each channel, judged from the first chunk of a recording.

    A plain mean would lose 6 dB beside a dead channel, and everything beside one that is wired in
    reverse. No weight is zero, since a channel may come alive later.
    """
    head = np.nan_to_num(frames[:CHUNK].astype(np.float64), posinf=0, neginf=0)
    covariance = np.atleast_2d(np.cov(head, rowvar=False, bias=True))
    power = covariance.diagonal()
    loudest = power.argmax()
    reversed_ = covariance[loudest] < -0.5 * np.sqrt(power * power[loudest])
    n_alive = np.count_nonzero(power >= 1e-4 * power[loudest])
    return (np.where(reversed_, -1, 1) / n_alive).astype(np.float32)


def mix(frames: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Add channel by channel: the rounding of a matrix product would vary with the chunk's length."""
    mono = frames[:, 0] * weights[0]
    for channel in range(1, len(weights)):
        mono += frames[:, channel] * weights[channel]
    return mono


def _frame_range(path: FilePath, rate: float, start: float | None, end: float | None) -> tuple[int, int]:
    start, end = start or 0.0, math.inf if end is None else end
    if not 0 <= start <= end:
        raise InputError(f"{path}: cannot read from {start:g} s to {end:g} s")
    first, last = round(min(start * rate, _NO_END - 1)), round(min(end * rate, _NO_END))
    if first == last:
        raise InputError(f"{path}: the mark at {start:g} s is a point, with no duration: give it an end")
    return first, last


def _mono(
    source: Decoder, path: FilePath, first: int, last: int, channel: int | None
) -> Iterator[np.ndarray]:
    """Frames ``first`` to ``last`` of one channel or of the mix, checked to be finite and not none."""
    with blaming(path):
        check_channel(channel)
        if (channel or 1) > source.channels:
            raise InputError(f"there is no channel {channel}: the file has {source.channels}")
    at = first if source.seekable else 0
    chunks = source.chunks(at)
    weights = None
    if channel is None and source.channels > 1:
        head = next(source.chunks(0) if at else chunks, np.empty((0, source.channels)))
        chunks = chunks if at else chain([head], chunks)
        weights = mixing_weights(head) if len(head) else None
    for chunk in chunks:
        wanted = chunk[max(first - at, 0) : last - at]
        if len(wanted):
            mono = (
                np.ascontiguousarray(wanted[:, (channel or 1) - 1])
                if weights is None
                else mix(wanted, weights)
            )
            if not np.isfinite(mono).all():
                seconds = (max(first, at) + np.isfinite(mono).argmin()) / source.rate
                raise InputError(f"{path}: holds NaN or infinity, first at {seconds:.6g} s")
            yield mono
        at += len(chunk)
        if at >= last:
            return
    if at <= first:
        raise no_sound(path, first / source.rate)


def no_sound(path: FilePath, start: float) -> InputError:
    return InputError(
        f"{path}: " + (f"the recording ends before {start:.6g} s" if start else "holds no samples")
    )
