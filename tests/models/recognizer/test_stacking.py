"""The linear regressions on single views of a series, and their mix."""

import numpy as np
import pytest
from scipy.optimize import check_grad
from scipy.spatial.distance import cdist
from sklearn.linear_model import Ridge

from arcwise import Recognizer, View
from arcwise.learning.labels import balance, centred_indicators
from arcwise.models.recognizer import _settings as settings
from arcwise.models.recognizer._stacking import Linear, _linear_ridge, learn_mix, mix_loss

CODES = np.arange(30) % 5 // 2


@pytest.mark.parametrize("groups", [np.arange(30), np.arange(30) // 4 * (np.arange(30) < 20)])
def test_a_regression_on_distances_is_a_ridge_on_the_vectors(rng, groups):
    known, new = rng.normal(3, 2, (30, 7)), rng.normal(3, 2, (5, 7))
    scale = np.sqrt(2 / cdist(known, known, "sqeuclidean").mean() * 29 / 30)
    features = np.c_[(np.r_[known, new] - known.mean(axis=0)) * scale, np.ones(35)]

    def twin(kept):
        ridge = Ridge(settings.LINEAR_RIDGE, fit_intercept=False)
        return ridge.fit(features[:30][kept], centred_indicators(CODES)[kept], balance(CODES)[kept]).predict(
            features
        )

    coefficients, intercepts, held_out = _linear_ridge(cdist(known, known), CODES, groups)
    found = Linear([0], coefficients[None], intercepts[None])(cdist(new, known)[None])[0]
    assert found == pytest.approx(twin(groups >= 0)[30:])
    assert held_out == pytest.approx(np.array([twin(groups != own)[at] for at, own in enumerate(groups)]))


def test_the_mix_favours_the_member_that_was_right(rng):
    scores = rng.normal(0, 0.3, (3, 30, 3))
    scores[1] += centred_indicators(CODES)
    arguments = np.zeros(3), scores, CODES
    value, gradient = (lambda logs, at=at: mix_loss(logs, *arguments)[at] for at in range(2))
    assert check_grad(value, gradient, rng.normal(size=3)) < 1e-4
    first, right, last = learn_mix(scores, np.ones(3), CODES)
    assert right > 2 * max(first, last)


def test_a_faint_difference_under_wide_variety_is_learnt_and_explained(rng):
    bumps, labels = np.sin(np.outer(np.arange(1, 32), np.linspace(0, np.pi, 64))), np.arange(160) % 2
    X = rng.normal(size=(160, 30)) @ bumps[:30] + 0.3 * (labels[:, None] - 0.5) * bumps[30]
    views = ["warp", View("values", lambda series: series.values[:, 0])]
    model = Recognizer(views=views).fit(X[:100], labels[:100])
    assert model.score(X[100:], labels[100:]) > 0.95
    assert model.explain(X[-1]).shares["values"] > 0.7


def test_examples_beyond_the_landmarks_are_learnt_from(rng, monkeypatch):
    monkeypatch.setattr(settings, "MOST_LANDMARKS", 20)
    labels = np.arange(90) % 3
    X = np.sin(np.outer(1 + labels, np.linspace(0, 6, 50))) + rng.normal(0, 0.3, (90, 50))
    model = Recognizer().fit(X[:60], labels[:60], groups=np.arange(60) // 6)
    assert (model.decide(X[60:]) == labels[60:]).mean() > 0.9
