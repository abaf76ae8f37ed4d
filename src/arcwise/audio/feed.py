"""A recorder's stream, which has a time of day, and which must neither stall nor end."""

import io
import queue
import threading
import time
from collections.abc import Iterator
from datetime import UTC, datetime, tzinfo
from typing import Any

import numpy as np

from arcwise.audio.live import LiveSound
from arcwise.errors import InputError

PATIENCE = 10.0  # Seconds, and as long again as a slow source takes to fill its own buffer.
_BUFFERED = 8192  # Samples.
_PIECE, _MOST_PIECES = 1 << 16, 1024  # Bytes; and pieces that may wait for a slow disk.
_SLEW = 1e-3  # The most that a recorder's clock is taken to gain.
_FEWEST_SECONDS, _FASTEST = 10, 2  # Sound that comes no faster than this many times its own pace is live.
_GRACE = 0.5  # Seconds. Whoever stops a service stops its recorder too, and that is no failure.


class StreamLostError(InputError):
    """Live sound has stalled or ended. ``reason`` is the label of its alarm."""

    def __init__(self, reason: str, detail: str) -> None:
        super().__init__(f"the {reason}{detail}")
        self.reason = reason


class Feed(LiveSound):
    """It is live if ``is_live`` says so, or once it has come at a recorder's pace. Only then can it be lost.

    The other arguments are those of `LiveSound`, and the zone of its clock.
    """

    def __init__(self, file: Any, is_live: bool, zone: tzinfo | None, *, rate: float, **layout: Any) -> None:
        self.is_live, self.seconds, self._zone = is_live, 0.0, zone
        self._arrivals = _Arrivals(file, PATIENCE + _BUFFERED / rate, is_live)
        buffered = io.BufferedReader(self._arrivals)
        if not buffered.peek(1) and is_live:
            raise _ended(" before it began")
        super().__init__(buffered, rate=rate, **layout)
        self._began = self._arrivals.latest
        self._origin = -np.inf  # When its first sample was taken, by the monotonic clock.

    def __iter__(self) -> Iterator[np.ndarray]:
        for block in super().__iter__():
            self.seconds += (length := len(block) / self.rate)
            # No sample arrives before it is taken, so the clock is put right when some have been dropped.
            self._origin = max(self._origin - _SLEW * length, self._arrivals.latest - self.seconds)
            self.is_live |= _FEWEST_SECONDS <= self.seconds < _FASTEST * (self._arrivals.latest - self._began)
            self._arrivals.can_stall = self.is_live
            yield block
        if self.is_live:
            raise _ended(f" after {self.seconds:.0f} s")

    def clock(self, seconds: float) -> datetime | None:
        """The time of day so far into it, if it is live."""
        if not self.is_live:
            return None
        stamp = max(self._origin, self._began - self.seconds) + seconds + time.time() - time.monotonic()
        return datetime.fromtimestamp(stamp, UTC).astimezone(self._zone)


def _ended(detail: str) -> StreamLostError:
    time.sleep(_GRACE)
    return StreamLostError("stream ended", detail)


class _Arrivals(io.RawIOBase):
    """A file that is read on a thread, since nothing else gives up on a pipe on every system."""

    def __init__(self, file: Any, patience: float, can_stall: bool) -> None:
        self.can_stall, self.latest, self._patience = can_stall, time.monotonic(), patience
        self._pieces: queue.Queue[tuple[bytes | OSError, float]] = queue.Queue(_MOST_PIECES)
        self._rest, self._has_ended = b"", False
        threading.Thread(target=self._receive, args=[file], daemon=True).start()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if not self._rest and not self._has_ended:
            self._rest = self._next()
            self._has_ended = not self._rest
        piece, self._rest = self._rest[: len(buffer)], self._rest[len(buffer) :]
        buffer[: len(piece)] = piece
        return len(piece)

    def _next(self) -> bytes:
        while True:
            try:
                piece, self.latest = self._pieces.get(timeout=0.5)  # On Windows, Ctrl-C ends no wait.
            except queue.Empty:
                if self.can_stall and time.monotonic() - self.latest > self._patience:
                    raise StreamLostError("stream stalled", f" for {self._patience:.0f} s") from None
                continue
            if isinstance(piece, OSError):
                raise InputError(f"the stream cannot be read ({piece})")
            return piece

    def _receive(self, file: Any) -> None:
        # Past what was buffered, it reads the raw file: Python aborts if it exits with a buffer's lock held.
        read = getattr(file, "read1", file.read)
        try:
            while piece := read(_PIECE):
                self._pieces.put((piece, time.monotonic()))
                read = file.raw.read if hasattr(file, "raw") and len(piece) < _PIECE else read
            self._pieces.put((b"", time.monotonic()))
        except (OSError, ValueError) as error:
            self._pieces.put((OSError(error), time.monotonic()))
