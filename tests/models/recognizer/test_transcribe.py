"""Labelling every unit of whole recordings."""

import pickle
from dataclasses import replace

import numpy as np
import pytest

import arcwise
from arcwise import Clicks, Event, InputError, Recognizer
from arcwise.io.recordings import Recording
from arcwise.io.storage import read_model, save_model
from arcwise.models.recognizer._transcriber import learn_order
from arcwise.signals.synthesis import calls, recording
from benchmarks.accuracy.field_tasks import spans_of
from benchmarks.accuracy.songs import Song

WHOLE = "rise", "fall", "warble"


@pytest.fixture
def marks(tmp_path):
    return recording(30, 24, kinds=WHOLE, snr=15, path=tmp_path / "taught.wav")[1]


@pytest.fixture(scope="module")
def new():
    return recording(20, 15, seed=1, kinds=WHOLE, snr=15)


def labels(events):
    return [event.label for event in events]


def test_clips_teach_it_with_labels_of_any_type(new):
    sounds, kinds = calls(4, kinds=WHOLE, snr=15)
    model = Recognizer().fit(sounds, [WHOLE.index(kind) for kind in kinds])
    assert [WHOLE[event.label] for event in model.transcribe(new[0])] == labels(new[1])
    assert not list(model.transcribe(recording(5, 0)[0]))


def test_it_cuts_as_the_marks_were_cut(marks, new):
    wide = [replace(mark, start=mark.start - 0.05) for mark in marks]
    found = list(Recognizer().fit(wide).transcribe(new[0]))
    assert labels(found) == labels(new[1])
    np.testing.assert_allclose(np.median(spans_of(found) - spans_of(new[1]), axis=0), [-0.05, 0], atol=0.015)


def test_what_is_marked_neg_is_no_unit(marks, new):
    model = Recognizer().fit([replace(mark, label=mark.label.replace("warble", "NEG")) for mark in marks])
    assert labels(model.transcribe(new[0])) == [label for label in labels(new[1]) if label != "warble"]


def test_a_clear_unit_of_no_class_is_unknown():
    sound = recording(4, 0)[0]
    sound.samples[30_000:35_000] += 0.3 * np.sin(np.arange(5000) / 3)
    model = Recognizer().fit(*calls(8, kinds=WHOLE, snr=15))
    assert [(event.label, event.score > 0.9) for event in model.transcribe(sound)] == [("unknown", True)]
    assert labels(model.set_params(rejection_rate=0).transcribe(sound))[0] in WHOLE


def test_a_saved_model_transcribes_without_its_recordings(marks, new, tmp_path):
    model = Recognizer().fit([replace(mark, end=mark.end + 0.04) for mark in marks])
    model.save(tmp_path / "model")
    marks[0].path.unlink()
    expected, loaded = list(model.transcribe(new[0])), arcwise.load(tmp_path / "model")
    assert list(loaded.transcribe(new[0])) == expected
    job = pickle.loads(pickle.dumps(loaded.transcriber()))  # As it reaches a cluster.
    assert job(next(job.sections(Recording.of(new[0])))) == expected
    assert job.key == model.transcriber().key != Recognizer().fit(*calls(2)).transcriber().key


@pytest.mark.parametrize("correction", [7, [np.ones(3), np.ones(2)], [np.ones(3)]])
def test_a_damaged_correction_is_refused(tmp_path, correction):
    Recognizer().fit(*calls(1, kinds=WHOLE)).save(path := tmp_path / "model")
    kind, state = read_model(path)
    save_model(path, kind, state | {"habits": correction})
    with pytest.raises(InputError):
        arcwise.load(path)


def test_the_order_of_the_marks_changes_nothing(marks, new):
    forth, back = (list(Recognizer().fit(each).transcribe(new[0])) for each in (marks, marks[::-1]))
    assert forth == back


def test_order_is_learnt_only_from_marks_that_follow_closely():
    close = [Event("a.wav", at, at + 0.5, "ab"[at % 2]) for at in range(20)]
    odds, _ = learn_order(close, ["a", "b"])
    assert odds[0, 0] < 0.2 < 1.5 < odds[0, 1]
    apart = [replace(mark, start=9 * mark.start, end=9 * mark.start + 0.5) for mark in close]
    np.testing.assert_allclose(learn_order(apart, ["a", "b"])[0], 1)


def test_only_sounds_are_transcribed(new):
    model = Recognizer().fit([Clicks([0, 1, 2]), Clicks([0, 1, 4])], ["even", "slowing"])
    with pytest.raises(InputError, match="only a model of sounds"):
        model.transcribe(new[0])


@pytest.mark.parametrize(
    ("name", "most"),
    [("finch/annotations.csv", 0.005), ("repertoires/bengalese-finch-bl26lb16/labels.csv", 0.012)],
)
def test_real_song_is_transcribed_from_three_recordings(data, name, most):
    song = Song.read(data / name)
    assert song.errors(list(Recognizer().fit(song.taught).transcribe(song.tested))) < most
