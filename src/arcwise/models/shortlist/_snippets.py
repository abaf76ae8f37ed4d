"""The coarse levels around a candidate, as bytes. They hold no samples, and its context is blurred."""

import struct
import zlib
from dataclasses import astuple
from typing import Any, NamedTuple

import numpy as np

from arcwise.detection.sections import Section
from arcwise.files import FilePath
from arcwise.models.finder._examples import Example, Excerpt, with_context
from arcwise.models.finder._search import Hit
from arcwise.models.finder._settings import NEAR
from arcwise.signals.event import Event
from arcwise.views.resolution import Resolution

_HEADER = struct.Struct("<dddiddi5d")  # A `Resolution`, a span, and the numbers of `Unpacked`.
_LOWEST, _STEP = np.float32(np.log(0.5)), np.float32(1 / 16)  # Of the levels, which are kept in one byte.


class Snippet(NamedTuple):
    """A candidate as a search found it, and what is `packed` of it."""

    path: FilePath
    start: float
    end: float
    label: Any
    score: float
    channel: int | None
    cells: bytes


class Unpacked(NamedTuple):
    excerpt: Excerpt
    rate: float
    near: float  # Frames on each side of the span that kept their detail.
    revision: float  # As in `Hit`.


def packed(hit: Hit, section: Section) -> bytes:
    view, rate = hit.heard.detector.plan.view, section.recording.rate
    samples = (np.array([hit.start, hit.end]) - section.recording.offset) * rate
    excerpt = with_context(view, hit.heard.levels, *(samples - hit.heard.first) / view.resolution.step(rate))
    frames, near = np.arange(excerpt.levels.shape[1]), round(NEAR * view.call) + 1
    # Further out, each third of a call is averaged, which is past recognising words and compresses well.
    is_near = (excerpt.start - near <= frames) & (frames <= excerpt.end + near + 1)
    firsts = np.flatnonzero(is_near | (frames % max(view.call // 3, 1) == 0))
    widths = np.diff(firsts, append=len(frames))
    means = np.add.reduceat(excerpt.levels, firsts, axis=1) / widths
    codes = ((means - _LOWEST) / _STEP).round().clip(0, 255).astype(np.uint8).repeat(widths, axis=1)
    header = _HEADER.pack(*astuple(view.resolution), excerpt.start, excerpt.end, rate, near, hit.revision)
    return header + zlib.compress(codes.tobytes(), 1)


def resolution_of(cells: bytes) -> Resolution:
    return Resolution(*_HEADER.unpack_from(cells)[:-5])


def unpacked(cells: bytes) -> Unpacked:
    resolution, (start, end, rate, near, revision) = resolution_of(cells), _HEADER.unpack_from(cells)[-5:]
    codes = np.frombuffer(zlib.decompress(cells[_HEADER.size :]), np.uint8).reshape(resolution.bands, -1)
    return Unpacked(Excerpt(_LOWEST + _STEP * codes, resolution, start, end), rate, near, revision)


def as_example(snippet: Snippet, event: Event) -> Example:
    """A verdict on a candidate, to learn from when its recording is not at hand. It has no sound."""
    excerpt, rate, *_ = unpacked(snippet.cells)
    step, last = excerpt.resolution.step(rate) / rate, excerpt.levels.shape[1]
    start, end = np.clip(excerpt.start + (np.array([event.start, event.end]) - snippet.start) / step, 0, last)
    own = Excerpt(excerpt.levels.astype(np.float16), excerpt.resolution, float(start), float(end))
    box = event.duration, rate, event.low or own.resolution.low, event.high or own.resolution.high
    return Example(event.name, event.label, None, *box, event.verdict != "NEG", event, excerpts=(own,))
