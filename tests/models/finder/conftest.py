from types import SimpleNamespace

import pytest

from arcwise import Finder
from arcwise.signals.synthesis import recording

KINDS = ("rise", "trill", "two-note")


@pytest.fixture(scope="module")
def survey(tmp_path_factory):
    """Five marks of each of three calls in one recording, and another recording to search."""
    folder = tmp_path_factory.mktemp("survey")
    _, marks = recording(30, 15, 1, kinds=KINDS, snr=10, path=folder / "marked.wav")
    sound, truth = recording(40, 18, 2, kinds=KINDS, path=folder / "new.wav")
    finder = Finder().fit(marks)
    path = folder / "new.wav"
    return SimpleNamespace(
        marks=marks, finder=finder, path=path, sound=sound, truth=truth, hits=list(finder.find(path))
    )
