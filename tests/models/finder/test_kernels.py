"""The finder's kernels beside their slow and obvious twins."""

import json
from pathlib import Path

import numpy as np
from scipy.ndimage import maximum_filter1d

from arcwise.compute.lanes import LANES
from arcwise.learning.network import CLIP, Perceptron
from arcwise.models.finder import _settings as settings
from arcwise.models.finder._encoder import INPUTS, WEIGHTS
from arcwise.models.finder._evidence import EVIDENCE
from arcwise.models.finder._odds import FITTED, REGRESSIONS, _vote
from arcwise.models.finder._propose import _bound, running_best


def test_a_network_is_its_formula(rng):
    parts = {
        name: rng.normal(size=shape)
        for name, shape in {"mean": 5, "hidden": (5, 7), "bias": 7, "out": 7, "linear": 5}.items()
    }
    rows = rng.normal(0, 5, (9, 5)).astype(np.float32)
    inputs = ((rows - parts["mean"]) / 2).clip(-CLIP, CLIP)
    expected = (
        (inputs @ parts["hidden"] + parts["bias"]).clip(0) @ parts["out"] + inputs @ parts["linear"] + 0.3
    )
    np.testing.assert_allclose(
        Perceptron(parts | {"scale": [2] * 5, "intercept": 0.3})(rows), expected, atol=1e-4
    )


def test_the_running_best_is_a_maximum_filter(rng):
    values = rng.normal(size=50)
    np.testing.assert_array_equal(running_best(values, 3), maximum_filter1d(values, 7))


def test_a_vote_is_a_weighted_mean_over_the_neighbourhood(rng):
    starts, chances = np.sort(rng.uniform(0, 100, 60)), rng.random(60)
    vectors = rng.normal(0, 0.3, (60, 2 * LANES)).astype(np.float32)
    _vote(starts, chances, vectors, 15.0, votes := np.empty(60))
    weights = (vectors @ vectors.T).clip(0) ** settings.VOTE_POWER * (np.abs(starts[:, None] - starts) <= 15)
    np.fill_diagonal(weights, settings.OWN_VOTE)
    np.testing.assert_allclose(votes, weights @ chances / weights.sum(axis=1), atol=1e-5)


def test_the_fitted_weights_are_those_of_the_evidence():
    about = json.loads(FITTED.read_text())
    assert Path(about["script"]).name == "finder.py"
    assert {name: tuple(own) for name, own in about["weights"].items()} == {
        name: (*inputs, "constant") for name, inputs in REGRESSIONS.items()
    }
    derived = {"bounds", "rank", "vote", *(f"varied {name}" for name in REGRESSIONS["rank"])}
    assert {"context", "mismatch", "rejected"}.union(*REGRESSIONS.values()) - derived == set(EVIDENCE)


def test_an_encoder_s_weights_are_those_of_its_evidence():
    about = json.loads(WEIGHTS.read_text())
    assert about["inputs"] == INPUTS
    assert {kind: len(own) for kind, own in about["weights"].items()} == {
        k: len(v) for k, v in INPUTS.items()
    }


def test_bounds_are_a_weighted_mean_of_each_template_s_best_path(rng):
    sweeps, margins, peaks = (
        rng.uniform(0.1, 5, (3, 3, 40)).astype(np.float32),
        rng.random(3) / 10,
        np.array([5, 20]),
    )
    _bound(sweeps, margins, peaks, 2, found := np.zeros((4, 2)))
    for peak, bounds in zip(peaks, found[:2].T):
        at = peak - 2 + sweeps[:, 0, peak - 2 : peak + 3].argmax(axis=1)
        score, before, after = sweeps[range(3), :, at].T
        expected = np.average([at - before + margins, at + after - margins], axis=1, weights=(1 + score) ** 4)
        np.testing.assert_allclose(bounds, expected, rtol=1e-5)
