import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import softmax
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.estimator_checks import parametrize_with_checks

from arcwise import HyperbolicClassifier, InputError
from arcwise.geometry import poincare
from arcwise.models.hyperbolic._loss import PrototypeLoss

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


@pytest.mark.parametrize(("c", "size"), [(1e-12, 1), (1, 0.5), (3, 0.5), (1, 1000)])
def test_the_gradient_matches_finite_differences(rng, monkeypatch, c, size):
    """The samples fill several blocks. At the largest size all are held at the margin of the ball."""
    monkeypatch.setattr("arcwise.models.hyperbolic._loss._BLOCK", 1)
    loss = PrototypeLoss(rng.normal(size=(150, 4)), np.arange(150) % 3, rng.normal(size=(3, 2)), c, 7)
    loss.features *= size
    parameters, step = rng.normal(size=19), 1e-6 if size <= 1 else 1e-3
    slopes = [(loss(parameters + h)[0] - loss(parameters - h)[0]) / (2 * step) for h in step * np.eye(19)]
    assert_allclose(loss(parameters)[1], slopes, atol=1e-6 if size <= 1 else 1e-2)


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
