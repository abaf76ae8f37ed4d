"""A model saved by a release opens in every later one. Add files for each new format; never replace them."""

from pathlib import Path

import numpy as np
import pytest
from sklearn.base import clone

import arcwise
from arcwise.io.storage import FORMAT_VERSION, read_model, save_model
from arcwise.signals.synthesis import calls, recording

STORED = Path(__file__).with_name("stored")
VERSIONS = pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))


@VERSIONS
def test_a_stored_recogniser_opens_whole(version):
    model = arcwise.load(STORED / f"recognizer-{version}.arcwise")
    sounds, labels = calls(3, seed=9, kinds=["rise", "trill"], rate=12000)
    assert model.predict(sounds).tolist() == labels
    assert (model.groups_.tolist(), model.taxonomy["rise"]) == ([0, 1, 0, 1], ("whistle",))
    # If this fails, a view or the fusion has changed: raise METHOD, so that stored models are refitted.
    refitted = clone(model).fit(model.examples_, model.labels_, model.groups_)
    np.testing.assert_allclose(model._fusion.coefficients, refitted._fusion.coefficients, atol=2e-3)
    np.testing.assert_allclose(model._fusion.scales, refitted._fusion.scales, rtol=1e-3)


def test_a_stored_recogniser_keeps_how_its_marks_were_cut():
    assert arcwise.load(STORED / "recognizer-2.arcwise").transcriber().correction.weights.any()


def test_a_recogniser_of_another_method_is_refitted(tmp_path):
    kind, state = read_model(STORED / "recognizer-1.arcwise")
    save_model(tmp_path / "model", kind, state | {"method": 0, "fusion": "of no use any more"})
    model = arcwise.load(tmp_path / "model")
    assert model.predict(model.examples_).tolist() == model.labels_.tolist()


@pytest.mark.parametrize("key", ["examples", "labels", "groups", "views", "taxonomy", "encoder", "fusion"])
@pytest.mark.parametrize("value", [7, "text", ["a.wav"] * 4, [[]], np.ones((4, 2))])
def test_a_tampered_recogniser_loads_or_is_refused(tmp_path, key, value):
    kind, state = read_model(STORED / "recognizer-1.arcwise")
    save_model(tmp_path / "model", kind, state | {key: value})
    try:
        model = arcwise.load(tmp_path / "model")
    except arcwise.InputError:
        return
    assert len(model.predict(model.examples_)) == 4


@VERSIONS
def test_a_stored_finder_opens_whole(version):
    finder = arcwise.load(STORED / f"finder-{version}.arcwise")
    sound, events = recording(20, 4, seed=5, kinds=["trill"], rate=12000, snr=20)
    assert (finder.classes_, len(finder.examples_)) == (["trill"], 3)
    best = sorted(finder.find([sound], threshold=0), key=lambda hit: -hit.score)[:4]
    np.testing.assert_allclose(sorted(hit.start for hit in best), [call.start for call in events], atol=0.15)


@VERSIONS
def test_a_stored_monitor_opens_whole(version, rng):
    monitor = arcwise.load(STORED / f"monitor-{version}.arcwise")
    clips = [arcwise.Sound(rng.normal(size=2000) * gain, 1000) for gain in (1, 3)]
    assert monitor.predict(clips).tolist() == [1, -1]
