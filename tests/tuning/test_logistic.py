import numpy as np
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from tuning.logistic import fit_logistic


def test_a_logistic_regression_is_that_of_scikit_learn(rng):
    inputs, weights = rng.normal(size=(2000, 2)), rng.random(2000)
    targets = 1.0 * (rng.random(2000) < expit(inputs @ [2, -1] - 1))
    model = LogisticRegression(C=1e5, tol=1e-8).fit(inputs, targets, weights / weights.sum())
    fitted = fit_logistic(dict(zip("ab", inputs.T)), targets, weights)
    assert list(fitted.values()) == pytest.approx([*model.coef_[0], *model.intercept_], abs=5e-3)


def test_offsets_keep_the_groups_shares_out_of_the_weights(rng):
    groups = rng.integers(10, size=20_000)
    column = rng.normal(size=20_000) + groups
    targets, weights = 1.0 * (rng.random(20_000) < expit(2 * (column - groups) - groups / 4)), np.ones(20_000)
    assert fit_logistic({"a": column}, targets, weights)["a"] == pytest.approx(0, abs=0.1)
    assert fit_logistic({"a": column}, targets, weights, groups)["a"] > 1
