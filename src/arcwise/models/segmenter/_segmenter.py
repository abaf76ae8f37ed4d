"""Cut recordings into units, section by section."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import expit

from arcwise.audio.channels import distinct_channels
from arcwise.compute.checks import number
from arcwise.detection.loop import events_in
from arcwise.detection.sections import Section, cut
from arcwise.errors import InputError
from arcwise.io.listing import Inputs, list_recordings
from arcwise.io.recordings import Recording
from arcwise.learning.network import Perceptron, read_networks
from arcwise.models.segmenter._candidates import EVIDENCE, Candidates, candidates
from arcwise.models.segmenter._layers import grid, layers, reach, resolutions
from arcwise.models.segmenter._selection import in_context, units_among
from arcwise.models.segmenter._settings import NEIGHBOURHOOD, RESOLVED, THRESHOLD
from arcwise.signals.event import Event
from arcwise.views.resolution import USABLE, Resolution

FITTED = Path(__file__).with_name("_fitted.json")
LABEL = "sound"


@dataclass(frozen=True)
class Segmenter:
    """`segment`'s options, and its work on one section."""

    low: float | None = None
    high: float | None = None
    shortest: float | None = None
    longest: float | None = None

    def __post_init__(self) -> None:
        for lower, upper in ("low", "high"), ("shortest", "longest"):
            least = number(lower, getattr(self, lower) or 0, minimum=0)
            if getattr(self, upper) is not None:
                number(upper, getattr(self, upper), above=least)

    @property
    def key(self) -> object:
        return astuple(self), [each.fitted for each in read_networks(FITTED).values()]

    @property
    def labels(self) -> list[Any]:
        return [LABEL]

    def sections(self, recording: Recording) -> Iterator[Section]:
        if not self._resolutions(recording.rate):
            raise InputError(f"{recording.path}: at {recording.rate:g} Hz it holds too little of that band")
        coarsest = self._resolutions(recording.rate)[-1]
        margin = reach(coarsest, recording.rate) + grid(coarsest, recording.rate)
        return cut(recording, margin + min(NEIGHBOURHOOD, margin))

    def __call__(self, section: Section) -> list[Event]:
        with section.turn():
            return self.units(section)[0]

    def units(self, section: Section, threshold: float = THRESHOLD) -> tuple[list[Event], np.ndarray]:
        """Those that start in a section, and a row of `EVIDENCE` for each."""
        found, evidence = self.shortlist(section := section.loaded())
        units, scores = units_among(found, evidence, expit(context_network()(evidence)), threshold)
        is_own = starting_in(section, units)
        return as_events(section, units.take(is_own), scores[is_own]), units.evidence[is_own]

    def shortlist(self, section: Section) -> tuple[Candidates, np.ndarray]:
        """The likelier candidates of every channel, in and around a section, with all their evidence."""
        rate, offset, parts = section.recording.rate, section.wanted.start, []
        for samples in distinct_channels(section.frames):
            for resolution in self._resolutions(rate):
                # A fine layer needs less of the margins. Its grid makes the sections' size play no part.
                size, needed = grid(resolution, rate), reach(resolution, rate) + 2 * NEIGHBOURHOOD
                first = max(-(-offset // size), (section.core.start - needed) // size) * size
                stretch = samples[first - offset : section.core.stop + needed - offset]
                parts.append(self.candidates(stretch, rate, [resolution]))
                parts[-1].spans[:] += first
        return in_context(Candidates.joined(parts), read_networks(FITTED)["alone"])

    def candidates(self, samples: np.ndarray, rate: float, wanted: Sequence[Resolution] = ()) -> Candidates:
        none = Candidates(np.empty((0, 2)), np.empty((0, 2)), np.empty(0), np.empty((0, len(EVIDENCE)), "f"))
        every = self._resolutions(rate)
        parts = [candidates(layer, rate) for layer in layers(samples, rate, wanted or every, every)]
        found = Candidates.joined([none, *parts])
        seconds = np.diff(found.spans.clip(0, len(samples), out=found.spans))[:, 0] / rate
        is_resolved = found.evidence[:, EVIDENCE.index("frames")] >= np.log(RESOLVED if self.shortest else 1)
        return found.take(
            is_resolved & (seconds >= (self.shortest or 0)) & (seconds <= (self.longest or math.inf))
        )

    def _resolutions(self, rate: float) -> tuple[Resolution, ...]:
        return resolutions(rate, self.low or 0, min(self.high or math.inf, USABLE * rate / 2))


def context_network() -> Perceptron:
    return read_networks(FITTED)["in context"]


def starting_in(section: Section, units: Candidates) -> np.ndarray:
    return (section.core.start <= units.spans[:, 0]) & (units.spans[:, 0] < section.core.stop)


def as_events(section: Section, found: Candidates, scores: np.ndarray) -> list[Event]:
    times = section.recording.offset + found.spans.round() / section.recording.rate
    rows = zip(times.tolist(), found.bands.round(1).tolist(), scores.astype(float).round(4).tolist())
    return [
        Event(section.path, start, end, LABEL, low, high, score, section.channel)
        for (start, end), (low, high), score in rows
    ]


def segment(
    recordings: Inputs,
    *,
    low: float | None = None,
    high: float | None = None,
    shortest: float | None = None,
    longest: float | None = None,
    channel: int | None = None,
    n_jobs: int | None = None,
) -> Iterator[Event]:
    """Mark every sound that stands out from the background, in flat memory and with no examples.

    Parameters
    ----------
    recordings : files, folders or sounds
    low, high : float, optional
        Listen only between these frequencies, in Hz.
    shortest, longest : float, optional
        Cut only units of these lengths, in seconds. By default, the time scale is the recording's own.
    channel : int, optional
        Counted from 1. By default a sound in any channel counts.
    n_jobs : int, optional
        Threads. By default, one for each core.

    Yields
    ------
    Event
        In file and time order. Two overlap only if their bands are far apart. Each has its band, and as its
        score the probability that it is one whole unit.

    Examples
    --------
    >>> from arcwise.signals.synthesis import recording
    >>> sound, truth = recording(10, 4, kinds=["rise"], snr=10)
    >>> len(list(segment(sound)))
    4
    """
    return events_in(Segmenter(low, high, shortest, longest), list_recordings(recordings), channel, n_jobs)
