"""Draw and play any stretch of a recording, on demand."""

import io
import tempfile
import threading
from collections.abc import Callable, Sequence
from functools import lru_cache

import flask
import numpy as np

from arcwise.app._requests import position, query
from arcwise.audio.source import channel_slice
from arcwise.errors import InputError
from arcwise.files import FilePath, version_of
from arcwise.io.recordings import Recording
from arcwise.report import media
from arcwise.signals.sound import Sound

MOST_FRAMES = 1 << 23  # In one picture or sound.
_LONGEST_HEARD = 600  # Seconds, once slowed.
_SPOOLS = 4
_CACHED = {"Cache-Control": "private, max-age=600"}


class _Spool:
    """A file that cannot seek, such as an MP3, decoded once into a temporary file as far as it is wanted."""

    def __init__(self, recording: Recording) -> None:
        self._blocks, self._file = recording.blocks(), tempfile.TemporaryFile()  # noqa: SIM115
        self._lock, self._frames, self._channels = threading.Lock(), 0, 1

    def read(self, first: int, last: int) -> np.ndarray:
        with self._lock:
            self._file.seek(0, io.SEEK_END)
            while self._frames < last and (block := next(self._blocks, None)) is not None:
                self._file.write(block.astype(np.float32).tobytes())
                self._frames, self._channels = self._frames + len(block), block.shape[1]
            self._file.seek(first * (size := 4 * self._channels))
            return np.frombuffer(self._file.read((last - first) * size), np.float32).reshape(
                -1, self._channels
            )

    def __del__(self) -> None:
        self._file.close()


def add_sound_routes(routes: flask.Blueprint, paths: Callable[[], Sequence[FilePath]]) -> None:
    """``paths`` gives all the recordings that can be asked for, by position."""
    spool = lru_cache(_SPOOLS)(lambda path, version: _Spool(Recording.of(path)))
    spooling = threading.Lock()

    def stretch() -> tuple[Sound, media.Band]:
        known = paths()
        path = known[position("recording", flask.request.args.get("recording", type=int), len(known))]
        start, low = query("start"), query("low")
        end, high = query("end", start), query("high", low + 1e-3)
        recording = Recording.of(path, flask.request.args.get("channel", type=int) or None)
        first = round(start * recording.rate)
        if (count := max(round(end * recording.rate) - first, 1)) > MOST_FRAMES:
            raise InputError(f"{end - start:g} s is too long to show at once")
        if recording.seekable:
            (frames,) = recording.spans([(first, first + count)])
        else:
            with spooling:
                decoded = spool(str(path), version_of(path))
            frames = decoded.read(first, first + count)[:, channel_slice(recording.channel)]
        return Sound(np.pad(frames, ((0, count - len(frames)), (0, 0))), recording.rate), (low, high)

    @routes.get("/picture")
    def picture() -> flask.Response:
        size = round(query("width", 8, 4000)), round(query("height", 8, 2000))
        return flask.Response(media.scene(*stretch(), size), mimetype="image/jpeg", headers=_CACHED)

    @routes.get("/sound")
    def sound() -> flask.Response:
        heard, band = stretch()
        if not 1e-3 < heard.duration / media.speed_for(band) < _LONGEST_HEARD:
            raise InputError(f"{heard.duration:g} s is too long or too brief to play in this band")
        content = io.BytesIO(media.playable(heard, band, "WAV", filtered=True))
        response = flask.send_file(content, "audio/wav", conditional=True)  # Ranges let a player seek.
        response.headers.update(_CACHED)
        return response
