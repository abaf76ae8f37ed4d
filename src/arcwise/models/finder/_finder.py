"""The `Finder` model: its examples, its detectors, and a search from section to section."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import fields
from os import PathLike
from typing import Any, Self

import numpy as np

from arcwise.compute.threads import thread_imap
from arcwise.errors import InputError
from arcwise.geometry._checks import number
from arcwise.models.finder._detector import COHORT, Detector
from arcwise.models.finder._examples import Example, read_examples
from arcwise.models.finder._proposer import unrivalled
from arcwise.models.finder._sections import Section, cut
from arcwise.models.storage import save_model
from arcwise.signals.event import Event, FilePath
from arcwise.signals.items import ItemLike
from arcwise.signals.sound import Sound


class Finder:
    """Find a sound in long recordings from a few examples."""

    def __init__(self, *, encoder: Any = None, n_jobs: int | None = None) -> None:
        self.encoder = encoder
        self.n_jobs = n_jobs

    def fit(self, examples: Iterable[ItemLike], labels: Iterable[Any] | None = None) -> Self:
        return self._learn(read_examples(examples, labels, self.n_jobs))

    def _learn(self, marks: list[Example]) -> Self:
        self._marks = marks
        self.examples_ = [example for example in marks if example.positive]
        if not self.examples_:
            raise InputError("there is no example to search for: mark at least one call")
        self.classes_ = list(dict.fromkeys(example.label for example in self.examples_))
        self._detectors = [Detector([e for e in marks if e.label == label], [], np.inf) for label in self.classes_]
        return self

    @property
    def digest_(self) -> str:
        digest = hashlib.sha256()
        for e in self._marks:
            digest.update(repr((e.name, e.label, e.start, e.end, e.low, e.high, e.positive)).encode() + e.sound.samples.tobytes())
        return digest.hexdigest()

    def find(self, recordings: Any, threshold: float = 0.5, *, channel: int | None = None) -> Iterator[Event]:
        if isinstance(recordings, str | PathLike | Sound):
            recordings = [recordings]
        sections = (section for path in recordings for section in self.sections(path, channel=channel))
        for hits in thread_imap(lambda section: self.search(section, threshold), sections, self.n_jobs):
            yield from hits

    def sections(self, recording: FilePath | Sound, *, channel: int | None = None) -> Iterator[Section]:
        length = COHORT * max(detector.view.length for detector in self._detectors)
        return cut(recording, channel, length, max(detector.margin for detector in self._detectors))

    def search(self, section: Section, threshold: float = 0.5) -> list[Event]:
        samples = section.samples()
        found = [detector.search(samples, section.rate, section.wanted.start) for detector in self._detectors]
        owners = np.repeat(np.arange(len(found)), [each.shape[1] for each in found])
        table = np.hstack(found)
        order = np.argsort(table[0], kind="stable")
        (starts, ends, own, scores, nearest), owners = table[:, order], owners[order]
        bands = np.array([detector.band for detector in self._detectors])[owners]
        kept = unrivalled(starts, ends, own, bands) & (scores >= threshold) & (starts >= section.core.start) & (starts < section.core.stop)
        return [
            Event(section.path, round(starts[i]) / section.rate, round(ends[i]) / section.rate, (d := self._detectors[owners[i]]).label, *d.band, scores[i], section.channel, example=d.examples[int(nearest[i])].name)
            for i in np.flatnonzero(kept)
        ]

    def save(self, path: FilePath) -> None:
        scenes = {id(example.scene): example.scene for example in self._marks}
        places = {key: place for place, key in enumerate(scenes)}
        marks = [{**vars(example), "scene": places[id(example.scene)]} for example in self._marks]
        save_model(path, "Finder", {"scenes": list(scenes.values()), "examples": marks})

    @classmethod
    def _restore(cls, state: Mapping[str, Any]) -> Self:
        return cls()._learn([Example(**{**mark, "scene": state["scenes"][mark["scene"]]}) for mark in state["examples"]])
