"""The `Finder` model: its examples, its detectors, and a search from section to section."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator

from arcwise.compute.checks import number
from arcwise.compute.threads import thread_map
from arcwise.detection.loop import events_in
from arcwise.detection.sections import Section, cut
from arcwise.display import some_of, tagged
from arcwise.errors import InputError, warn
from arcwise.files import FilePath
from arcwise.io.listing import Inputs, list_inputs
from arcwise.io.recordings import Recording
from arcwise.io.storage import save_model, state_digest
from arcwise.models.finder._detector import Detector
from arcwise.models.finder._encoder import weights
from arcwise.models.finder._marks import Mark
from arcwise.models.finder._odds import fitted
from arcwise.models.finder._plan import Plan, Resolutions
from arcwise.models.finder._reading import read_marks
from arcwise.models.finder._search import hits, margin
from arcwise.models.finder._storage import marks_of, state_of
from arcwise.models.finder._teaching import taught
from arcwise.progress import counted
from arcwise.signals.event import Event
from arcwise.views.encoder import Encoder, EncoderChoice, open_encoder, reopen_encoder


class Finder(BaseEstimator):
    """Find sounds in long recordings, from a few examples of each.

    The examples are warped along each recording, inside their band and against its running background.
    Those peaks, and the sounds that stand out there, are then scored by what the examples, the verdicts and
    the sounds that were passed over have taught.

    Parameters
    ----------
    encoder : str, path or callable, optional
        A pretrained network that gives a second opinion on the likelier candidates: any that `Recognizer`
        takes.
    n_jobs : int, optional
        Threads to use; by default, every core. The hits do not depend on it.

    Attributes
    ----------
    classes_ : list
        The labels, in the order in which they came.
    examples_ : list of Example
        The calls that were learnt from, without the counter-examples.
    marks_ : list of Example
        Those and the counter-examples. To learn more, fit on these and the new ones together.
    digest_ : str
        Differs between any two finders that could give different hits.

    Examples
    --------
    >>> from arcwise.signals.synthesis import calls, recording
    >>> sound, truth = recording(10, 4, kinds=["rise"], snr=10)
    >>> finder = Finder().fit(*calls(5, kinds=["rise"], snr=10))
    >>> len(list(finder.find(sound)))
    4
    """

    def __init__(self, *, encoder: EncoderChoice | Encoder | None = None, n_jobs: int | None = None) -> None:
        self.encoder = encoder
        self.n_jobs = n_jobs

    def fit(self, examples: Inputs, labels: Iterable[Any] | None = None) -> Self:
        """Learn from marked events, or from clips and their labels.

        Parameters
        ----------
        examples : list of Event, Sound or path, or a table, folder or DataFrame
            Events are best, since the sound around them shows what is not the call. One whose verdict is
            ``"UNK"`` is ignored. One whose verdict is ``"NEG"`` is a counter-example of its label, or of
            every label if its own has no calls. Frequency limits narrow the search to that band.
            From a recording with several calls and no marks, the sound that recurs is learnt.
        labels : list, optional
            One for each example; by default, the events' own.

        Returns
        -------
        Finder
            This finder.
        """
        return self._learn(*read_marks(examples, labels), {})

    def fit_at(self, examples: Inputs, resolutions: Resolutions) -> Self:
        # To search levels that were kept at these. Interpolated to a new band or hop, they match no example.
        return self._learn(*read_marks(examples, None), resolutions)

    def find(
        self,
        recordings: Inputs,
        threshold: float = 0.5,
        *,
        channel: int | None = None,
    ) -> Iterator[Event]:
        """Search recordings of any length and rate, in flat memory.

        Parameters
        ----------
        recordings : path or Sound, or a list of them
            What to search.
        threshold : float, default 0.5
            The least score of a hit. At 0.5 a hit is about as likely right as wrong.
        channel : int, optional
            Counted from 1. By default each channel is searched.

        Yields
        ------
        Event
            One for each call, in file and time order, with its band, its score and the nearest example.
        """
        self._check_fitted()
        number("threshold", threshold, minimum=0, maximum=1)
        return events_in(_Job(self, threshold), list_inputs(recordings), channel, self.n_jobs, strict=True)

    def sections(self, recording: Inputs, *, channel: int | None = None) -> Iterator[Section]:
        """Cut a recording into units of work for `search`, on a grid that depends on nothing else.

        Parameters
        ----------
        recording : path or Sound
            A file that cannot seek, such as an MP3, is decoded here, once, and its sections carry samples.
        channel : int, optional
            Counted from 1. By default each channel is searched.

        Yields
        ------
        Section
            In time order. Their hits, joined in that order, are the recording's.
        """
        self._check_fitted()
        recording = Recording.of(recording, channel)
        return cut(recording, self._margin(recording.path, recording.rate))

    def search(self, section: Section, threshold: float = 0.5, *, best: bool = False) -> list[Event]:
        """Search one section, on the calling thread.

        Parameters
        ----------
        section : Section
            From `sections`, of this finder or of a copy.
        threshold : float, default 0.5
            The least score of a hit.
        best : bool, default False
            Give each label's best candidate too, whatever its score.

        Returns
        -------
        list of Event
            The hits that start in the section, in time order.
        """
        found = [
            hit.event(section)
            for hit in hits(self.detectors_at(section.recording.rate), section, threshold, best)
        ]
        reached = {hit.label for hit in found if (hit.score or 0) >= threshold}
        return [hit for hit in found if (hit.score or 0) >= threshold or hit.label not in reached]

    def save(self, path: FilePath) -> None:
        """Write the finder, for `arcwise.load`. Of the sound around its examples, nothing can be played.

        Parameters
        ----------
        path : str or path
            The model file.
        """
        self._check_fitted()
        save_model(path, "Finder", self._state())

    def labels_at(self, rate: float) -> list[Any]:
        """The labels that a recording at this sample rate can hold."""
        return list(dict.fromkeys(detector.plan.label for detector in self.detectors_at(rate)))

    def detectors_at(self, rate: float) -> list[Detector]:
        # Those that a recording can serve, learnt again within its band where that is narrower.
        if rate not in self._slower:
            self._slower[rate] = [
                each
                if each.plan.view.resolution.high <= rate / 2
                else Detector(Plan.of(each.plan.calls, self.marks_, rate / 2), self._encoder)
                for each in self._detectors
                if np.dot(each.plan.band, [0.75, 0.25]) < rate / 2
            ]
        return self._slower[rate]

    @property
    def encoder_name_(self) -> str | None:
        return None if self._encoder is None else self._encoder.name

    @property
    def digest_(self) -> str:
        return state_digest([fitted(), self._encoder and weights(), self._state() | {"events": []}])

    @classmethod
    def _restore(cls, state: Mapping[str, Any], encoder: EncoderChoice | None = None) -> Self:
        marks, events = marks_of(state), state.get("events", [])
        if not all(isinstance(event, Event) for event in events):
            raise ValueError("its events are not events")
        if state["encoder"] is not None:
            first = next(mark.example for mark in marks if mark.example.positive)
            encoder = reopen_encoder(state["encoder"], encoder, first.sound)
        return cls(encoder=encoder)._learn(marks, events, {})

    def _learn(self, marks: Sequence[Mark], events: list[Event], earlier: Resolutions) -> Self:
        self._encoder = None if self.encoder is None else open_encoder(self.encoder)
        examples, plans = taught(marks, self._encoder, self.n_jobs, earlier)
        self._detectors = thread_map(partial(Detector, encoder=self._encoder), plans, self.n_jobs)
        self._slower: dict[float, list[Detector]] = {}
        self.marks_, self.events_ = examples, events
        self.examples_ = [each for each in examples if each.positive]
        self.classes_ = list(dict.fromkeys(each.label for each in self.examples_))
        return self

    def _state(self) -> dict[str, Any]:
        encoder = self._encoder and self._encoder.record(self.examples_[0].sound)
        return {"examples": state_of(self.marks_), "events": self.events_, "encoder": encoder}

    def _margin(self, name: FilePath, rate: float) -> int:
        """The samples that a section must hear on each side. Says if a label is beyond the file."""
        served = self.labels_at(rate)
        if missed := [each.plan for each in self._detectors if each.plan.label not in served]:
            (low, high), label = missed[0].band, missed[0].label
            cause = f"{name}: at {rate:g} Hz it cannot hold {label!r}, at {low:.0f} to {high:.0f} Hz"
            if not served:
                raise InputError(cause)
            warn(f"{cause}; searching for the lower calls")
        return margin(self.detectors_at(rate), rate)

    def _check_fitted(self) -> None:
        if not hasattr(self, "classes_"):
            raise InputError("this Finder has no examples yet: call fit first")

    def __repr__(self, N_CHAR_MAX: int = 700) -> str:
        if not hasattr(self, "classes_"):
            return super().__repr__(N_CHAR_MAX)
        return tagged(self, f"{counted(len(self.examples_), 'example')} of {some_of(self.classes_)}")


@dataclass(frozen=True)
class _Job:
    finder: Finder
    threshold: float

    @property
    def key(self) -> object:
        return self.finder.digest_, self.threshold

    @property
    def labels(self) -> list[Any]:
        return self.finder.classes_

    def sections(self, recording: Recording) -> Iterator[Section]:
        return self.finder.sections(recording)

    def __call__(self, section: Section) -> list[Event]:
        return self.finder.search(section, self.threshold)
