"""A classifier's opinion, from the sound around the calls."""

import numpy as np
import pytest

import arcwise
from arcwise import Finder, Sound
from arcwise.detection import sections
from arcwise.signals.synthesis import recording
from arcwise.views.encoder import LOGITS, Encoder
from tests.encoders import exported


class Hums(Encoder):
    """Its classes are bands of 100 Hz under 1 kHz, which no call reaches."""

    layers, window = (LOGITS,), 3.0

    def __init__(self):
        self.heard = []

    def __call__(self, sounds, slowing=1):
        self.heard += [sound.duration for sound in sounds]
        spectra = (np.abs(np.fft.rfft(sound.samples, 48_000)[:3000]) ** 2 for sound in sounds)
        return [(np.float32(5 * np.log(each.reshape(1, 10, -1).mean(axis=2))),) for each in spectra]


def over_a_hum(sound, hertz):
    return Sound(sound.samples + 0.05 * np.sin(np.arange(len(sound.samples)) * hertz * np.pi / 8000), 16000)


@pytest.fixture(scope="module")
def marks(tmp_path_factory):
    sound, events = recording(30, 5, 1, kinds=["rise"], path=tmp_path_factory.mktemp("hum") / "a.wav")
    over_a_hum(sound, 250).write(events[0].path)
    return events


def test_a_call_scores_higher_in_a_scene_like_those_of_the_marks(marks):
    finder, (sound, _) = Finder(encoder=Hums()).fit(marks), recording(20, 4, 2, kinds=["rise"])
    like, unlike = ([hit.score for hit in finder.find(over_a_hum(sound, hertz))] for hertz in (250, 750))
    assert len(like) == 4
    assert np.greater(like, unlike).all()


def test_it_hears_whole_windows_at_the_likely_calls_whatever_the_sections(marks, monkeypatch):
    finder, sound = Finder(encoder=(hums := Hums())).fit(marks), recording(200, 6, 2, kinds=["rise"])[0]
    hums.heard.clear()
    expected = [(hit.start, hit.score) for hit in finder.find(sound)]
    assert set(hums.heard) == {3.0}
    assert sum(hums.heard) < sound.duration / 5
    monkeypatch.setattr(sections, "SAMPLES", 1 << 12)
    np.testing.assert_allclose([(hit.start, hit.score) for hit in finder.find(sound)], expected, atol=2e-4)


def test_what_it_heard_around_the_marks_is_saved(marks, tmp_path):
    exported(file := tmp_path / "birdnet.onnx", 144_000, 1024, 6522)
    finder, sound = Finder(encoder=file).fit(marks), recording(20, 4, 2, kinds=["rise"])[0]
    finder.save(tmp_path / "model")
    loaded = arcwise.load(tmp_path / "model", encoder=file)
    assert [np.shape(example.scene_classes) for example in loaded.examples_] == [(6522,)] * 5
    assert list(loaded.find(sound, 0.05)) == list(finder.find(sound, 0.05))
