"""scikit-learn's checks, on the plain arrays that they give."""

from sklearn.utils.estimator_checks import parametrize_with_checks

from arcwise import Recognizer

INAPPLICABLE = {"check_classifiers_regression_target": "any value may be a label, 7.5 included"}


@parametrize_with_checks([Recognizer()], expected_failed_checks=lambda _: INAPPLICABLE)
def test_it_follows_the_estimator_contract(estimator, check):
    check(estimator)
