"""What a recording holds, from a few probes: enough to know it under any name, and to see if it is dead."""

import hashlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from arcwise.audio.clock import start_time
from arcwise.audio.source import Source
from arcwise.audio.streams import Buffer
from arcwise.files import FilePath
from arcwise.io.recordings import open_source

Span = tuple[float, float]

_PROBES, _PROBE_FRAMES = 8, 4096
_PROBE_GAP = 600  # The most seconds between two probes.
_BRIEFEST_DEAD = 10  # Seconds. A briefer hush between sounds is taken to be real.
_FEWEST_FRAMES = 256  # In a block that is tested for life.


class Content(NamedTuple):
    """The digest is of decoded samples, so a lossless copy in another format has the same one."""

    digest: str | None = None  # None for a file that could not be read.
    clock: str | None = None  # As the recorder states it.
    size: int = 0
    rate: float = 0
    seconds: float | None = None  # None if only decoding it all would tell.
    dead: tuple[tuple[int, float, float], ...] = ()  # Channel, start and end. Channel 0 stands for all.

    @classmethod
    def of_json(cls, fields: list[Any]) -> "Content":
        return cls._make([*fields[:-1], tuple(map(tuple, fields[-1]))])

    def live(self, start: float, end: float, channel: int | None = None) -> Iterator[Span]:
        """The parts of a stretch that hold sound."""
        for own, first, last in self.dead:
            if own == (channel or 0) and first < end and last > start:
                yield from [(start, first)] * (first > start)
                start = last
        yield from [(start, end)] * (end - start > 1e-6)

    @property
    def is_dead(self) -> bool:
        return bool(self.dead and self.seconds) and not any(self.live(0, self.seconds or 0))


def content_of(path: FilePath) -> Content:
    """A file is read whole only if a probe finds no sound, or finds that it was cut short."""
    with open_source(path) as source:
        probes, rate = source.spans(_probed(source)), source.rate
        seconds = source.frames / rate if source.seekable else None
    size, dead = Path(path).stat().st_size, Content().dead
    parts = (part for probe in probes for part in np.array_split(probe, len(probe) // _PROBE_FRAMES or 1))
    if not all(len(part) and not _is_flat(part).any() for part in parts):
        with open_source(path) as source:
            seconds, dead = _dead_spans(source)
    digest = hashlib.blake2b(ascii((rate, seconds or size)).encode(), digest_size=16)
    for probe in probes:
        digest.update(np.ascontiguousarray(probe, np.float32).data)
    return Content(digest.hexdigest(), stated_clock(path), size, rate, seconds, dead)


def stated_clock(path: FilePath) -> str | None:
    return clock.isoformat() if (clock := start_time(path)) else None


def _probed(source: Source) -> list[tuple[int, int]]:
    if not source.seekable:
        return [(0, _PROBES * _PROBE_FRAMES)]
    if source.frames <= 2 * _PROBES * _PROBE_FRAMES:
        return [(0, source.frames)]
    count = max(_PROBES, int(source.frames / source.rate / _PROBE_GAP) + 2)
    firsts = ((source.frames - _PROBE_FRAMES) * at // (count - 1) for at in range(count))
    return [(first, first + _PROBE_FRAMES) for first in firsts]


def _is_flat(frames: np.ndarray) -> np.ndarray:
    """For each channel: whether it is constant, or only flickers by one step of a 16-bit converter."""
    steps = frames.T.astype(float, order="C") * 2**15
    spread = np.ptp(steps, axis=1)
    return (spread == 0) | ((spread <= 2) & (steps == steps.round()).all(axis=1))


def _dead_spans(source: Source) -> tuple[float, tuple[tuple[int, float, float], ...]]:
    """The length, and the dead stretches to the nearest second."""
    buffer, step = Buffer(source.blocks()), max(round(source.rate), _FEWEST_FRAMES)
    edges, flat = [0], []
    while len(block := buffer.read(edges[-1], edges[-1] + step)):
        edges.append(edges[-1] + len(block))
        flat.append([(own := _is_flat(block)).all(), *own])
    if not flat:
        raise source.ends_before(0)
    times = [edge / source.rate for edge in edges]
    return times[-1], tuple(
        (channel, times[first], times[last])
        for channel, own in enumerate(np.transpose(flat))
        for first, last in _runs(own)
        if times[last] - times[first] >= min(_BRIEFEST_DEAD, times[-1])
    )


def _runs(flags: np.ndarray) -> Iterable[list[int]]:
    return np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2).tolist()
