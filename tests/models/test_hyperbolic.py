import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import softmax
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.estimator_checks import parametrize_with_checks

from arcwise import HyperbolicClassifier, InputError
from arcwise.geometry import poincare
from arcwise.models.hyperbolic import _Objective

BIRDS = {
    "blue tit": ("songbirds", "tits"),
    "great tit": ("songbirds", "tits"),
    "rook": ("songbirds", "crows"),
    "tawny owl": ("owls", "true owls"),
}
# Every label that scikit-learn's checks use.
LABELS = {label: [i % 2] for i, label in enumerate([*range(-1, 10), "one", "two", "three", "0", "1", "2"])}


@parametrize_with_checks([HyperbolicClassifier(), HyperbolicClassifier(LABELS)])
def test_scikit_learns_contract(estimator, check):
    check(estimator)


@pytest.fixture
def birds(rng):
    """Four classes that a column of tiny numbers helps to tell apart, beside a constant column."""
    kinds = np.arange(80) % 4
    features = np.c_[4 * np.eye(4)[kinds] + rng.normal(size=(80, 4)), np.ones(80)] * [1, 1e6, 1e-6, 1, 1]
    return features, np.array(list(BIRDS))[kinds]


@pytest.mark.parametrize("c", [1e-12, 1, 3])
@pytest.mark.parametrize("size", [0.5, 30])
def test_the_gradient_matches_finite_differences(rng, c, size):
    objective = _Objective(
        size * rng.normal(size=(12, 4)), np.arange(12) % 3, rng.normal(size=(3, 2)), c, 0.7
    )
    objective.features[0] = 0
    parameters = rng.normal(size=19)
    steps = 1e-3 / size * np.eye(19) if size > 1 else 1e-6 * np.eye(19)
    slopes = [(objective(parameters + h)[0] - objective(parameters - h)[0]) / (2 * h.max()) for h in steps]
    assert_allclose(objective(parameters)[1], slopes, atol=1e-6 if size < 1 else 0.05, rtol=1e-5)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("taxonomy", [None, BIRDS])
@pytest.mark.parametrize("c", [0, 1, 4])
def test_it_learns_from_unscaled_features(birds, taxonomy, c):
    X, y = birds
    assert HyperbolicClassifier(taxonomy, c=c).fit(X[:40], y[:40]).score(X[40:], y[40:]) > 0.9


def test_probabilities_are_a_softmax_of_distances_whatever_the_batch(birds):
    X, y = birds
    model = HyperbolicClassifier(c=2).fit(X, y)
    logits = poincare.prototype_logits(
        model.embed(X), poincare.log0(model.prototypes_, 2), model.log_scales_, 2
    )
    assert_allclose(model.predict_proba(X), softmax(logits, axis=1))
    assert_array_equal(model.predict_proba(X[7:8])[0], model.predict_proba(X)[7])
    assert_allclose(model.predict_proba(1e30 * X).sum(axis=1), 1)


def test_a_taxonomy_keeps_relatives_close(birds):
    apart = poincare.pairwise(HyperbolicClassifier(BIRDS, alpha=30).fit(*birds).prototypes_)
    assert apart[0, 1] < apart[0, 2:].min()


def test_a_matrix_serves_for_lineages_and_spare_lineages_do_no_harm(birds):
    forms = BIRDS | {"swift": ("swifts", "swifts")}, poincare.taxonomy_distance(BIRDS.values())
    assert_array_equal(*(HyperbolicClassifier(form).fit(*birds).prototypes_ for form in forms))


def test_an_unfinished_fit_warns(birds):
    with pytest.warns(ConvergenceWarning, match="after 2 steps"):
        HyperbolicClassifier(max_iter=2).fit(*birds)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"taxonomy": {"rook": ["crows"]}}, "taxonomy has no lineage for 'blue tit'; it lacks 3"),
        ({"taxonomy": BIRDS | {"rook": ["crows"]}}, "taxonomy: lineages must all have the same"),
        ({"taxonomy": np.zeros((3, 3))}, "y holds 4 classes"),
        ({"taxonomy": "taxonomy.csv"}, "taxonomy is not a mapping"),
        ({"c": -1}, "c must be"),
        ({"alpha": np.nan}, "alpha must be"),
        ({"dim": 0}, "dim must be"),
    ],
)
def test_bad_options_are_named(birds, options, message):
    with pytest.raises(InputError, match=message):
        HyperbolicClassifier(**options).fit(*birds)
