"""A waveform."""

from dataclasses import dataclass
from numbers import Real
from pathlib import Path

import numpy as np
import soundfile
import soxr
from numpy.typing import ArrayLike

from arcwise.errors import InputError
from arcwise.signals import audio
from arcwise.signals._arrays import item_array
from arcwise.signals.event import Event, FilePath, span_name
from arcwise.signals.output import replacing

_MOST_CHANNELS = 64
_HIGHEST_RATE = 1e11  # That of the fastest oscilloscopes.
_MOST_SAMPLES = 1 << 32


@dataclass(eq=False, repr=False, init=False)
class Sound:
    """A mono waveform: audio, vibration, any evenly sampled signal.

    Values are never scaled or clipped, so level is kept, even beyond ±1.

    Parameters
    ----------
    samples : array of shape (n,) or (n, channels)
        Kept as float32. Several channels are mixed.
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
        self.samples = array if array.ndim == 1 else audio.mix(array, audio.mixing_weights(array))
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
            WAV, FLAC, MP3, Ogg, AIFF or anything else that libsndfile reads; M4A with the ``m4a`` extra.
        start, end : float, optional
            Seconds. An end beyond the file's means the file's.
        channel : int, optional
            Counted from 1. By default the channels are mixed.

        Warns
        -----
        InputWarning
            If the file was cut short. What decodes is returned.
        """
        samples, rate = audio.read(path, start, end, channel)
        first = round((start or 0) * rate)
        source = Event(path, first / rate, (first + len(samples)) / rate, channel=channel)
        whole = start is None and end is None
        name = str(path) if whole else span_name(path, start or 0, source.end if end is None else end)
        return cls(samples, rate, name=name, source=source)

    def write(self, path: FilePath) -> None:
        """Write an audio file, in the format that its suffix names.

        Parameters
        ----------
        path : str or path
            A WAV file is 16-bit where that loses nothing, and 32-bit float otherwise.
        """
        container = Path(path).suffix[1:].upper()
        steps = self.samples * 32768
        is_16_bit = np.array_equal(steps, steps.clip(-32768, 32767).round())
        subtype = "FLOAT" if not is_16_bit and soundfile.check_format(container, "FLOAT") else None
        if subtype is None and np.abs(self.samples).max() > 1:
            raise InputError(f"{path}: this format would clip values beyond ±1: write a .wav file")
        with replacing(path) as scratch:
            try:
                samples = steps.astype(np.int16) if is_16_bit else self.samples
                soundfile.write(scratch, samples, round(self.rate), subtype, format=container)
            except (soundfile.SoundFileError, ValueError) as error:
                raise InputError(
                    f"{path}: cannot be written ({getattr(error, 'error_string', error)})"
                ) from None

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
        samples = soxr.resample(self.samples, self.rate, rate)
        return Sound(samples if len(samples) else self.samples[:1], rate, name=self.name, source=self.source)

    def __repr__(self) -> str:
        return f"<Sound {self.name or 'of'} {self.duration:.3g} s at {self.rate:g} Hz>"


def checked_rate(rate: float) -> float:
    if not (isinstance(rate, Real) and 0 < rate <= _HIGHEST_RATE):
        raise InputError(
            f"a rate must be a positive number of samples a second, up to {_HIGHEST_RATE:g}, not {rate!r}"
        )
    return int(rate) if rate == int(rate) else float(rate)
