"""A waveform."""

from dataclasses import dataclass

import numpy as np
import soxr
from numpy.typing import ArrayLike

from arcwise.audio.channels import distinct_channels, mix
from arcwise.audio.formats import open_audio, write_audio
from arcwise.audio.source import checked_rate
from arcwise.errors import InputError
from arcwise.files import FilePath
from arcwise.signals._arrays import item_array
from arcwise.signals.event import Event, span_name

_MOST_CHANNELS = 64
_MOST_SAMPLES = 1 << 32


@dataclass(eq=False, repr=False, init=False)
class Sound:
    """A waveform: audio, vibration, any evenly sampled signal.

    Values are never scaled or clipped, so level is kept, even beyond ±1.

    Parameters
    ----------
    samples : array of shape (n,) or (n, channels)
        Kept as float32. Of several channels, ``samples`` is the mix.
    rate : float
        Samples a second. A whole number is kept as an int.
    name : str, optional
        What results and messages call it. `read` gives the file, and the span if there is one.
    source : Event, optional
        The stretch of a file that it was read from, with a table's frequency limits if it had any.
    """

    samples: np.ndarray
    rate: float
    name: str | None
    source: Event | None

    def __init__(
        self, samples: ArrayLike, rate: float, *, name: str | None = None, source: Event | None = None
    ) -> None:
        array = item_array(samples, "a sound's samples", "(n,) or (n, channels)", (1, 2), np.float32)
        if array.ndim == 2 and array.shape[1] > _MOST_CHANNELS:
            raise InputError(
                f"a sound's samples must have shape (n, channels), not {array.shape}: transpose them"
            )
        channels = distinct_channels(array.reshape(len(array), -1))
        self.samples, self._channels = mix(channels), channels if len(channels) > 1 else None
        self.rate = checked_rate(rate)
        self.name = name
        self.source = source

    @classmethod
    def read(
        cls, path: FilePath, start: float | None = None, end: float | None = None, channel: int | None = None
    ) -> "Sound":
        """Read an audio file, or part of one, at its own rate.

        Parameters
        ----------
        path : str or path
            WAV, FLAC, MP3, Ogg, AIFF, M4A or anything else that libsndfile reads.
        start, end : float, optional
            Seconds. An end beyond the file's means the file's.
        channel : int, optional
            Counted from 1. By default, all.

        Warns
        -----
        InputWarning
            If the file was cut short. What decodes is returned.
        """
        with open_audio(path) as file:
            first, last = file.frame_range(start, end)
            samples, rate = file.read(first, last, channel), file.rate
        source = Event(path, first / rate, (first + len(samples)) / rate, channel=channel)
        whole = start is None and end is None
        name = str(path) if whole else span_name(path, start or 0, source.end if end is None else end)
        return cls(samples, rate, name=name, source=source)

    def write(self, path: FilePath) -> None:
        """Write an audio file of its `channels`, in the format that the suffix names.

        Parameters
        ----------
        path : str or path
            A WAV file is 16-bit where that loses nothing, and 32-bit float otherwise. Someone else's
            recording of that name, or the one that this sound was read from, is kept as a backup.
        """
        name = self.name or ""  # A cut has lost its source, but is still named after it.
        sources = [self.source.path] if self.source else [name, name.rpartition("@")[0]]
        write_audio(path, self.channels.T, self.rate, "Sound.write", sources)

    @property
    def channels(self) -> np.ndarray:
        """``(n_channels, n)``: those that differ and are not dead. Spectra combine their power."""
        return self.samples[None] if self._channels is None else self._channels

    @property
    def duration(self) -> float:
        """The length in seconds."""
        return len(self.samples) / self.rate

    def resampled(self, rate: float) -> "Sound":
        """The same sound at another rate, at least one sample long."""
        if checked_rate(rate) == self.rate:
            return self
        if self.duration * rate > _MOST_SAMPLES:
            raise InputError(
                f"{self.name or 'a sound'}: {self.duration:g} s is too long to hold at {rate:g} Hz"
            )
        samples = soxr.resample(self.channels.T, self.rate, rate)
        return Sound(samples if len(samples) else self.samples[:1], rate, name=self.name, source=self.source)

    def cut(self, first: int, last: int) -> "Sound":
        """Samples ``first`` to ``last``, of every channel."""
        return Sound(self.channels[:, first:last].T, self.rate, name=self.name)

    def __repr__(self) -> str:
        return f"<Sound {self.name or 'of'} {self.duration:.3g} s at {self.rate:g} Hz>"
