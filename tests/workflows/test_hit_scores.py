import math

import pytest
from sklearn.metrics import average_precision_score

from arcwise import Event, score_hits
from arcwise.detection.events import overruled


def event(start, score=None, *, label="wren", path="a.wav", length=1, **more):
    return Event(path, start, start + length, label, score=score, **more)


def test_a_worked_search():
    truth = [event(0), event(10), event(20), event(30), event(40, verdict="UNK"), event(50, verdict="NEG")]
    hits = [
        event(0, 1.0),  # An example.
        event(10.1, 0.9, path="./a.wav"),
        event(9.9, 0.8),  # The same call again.
        event(40, 0.75),  # Unknown.
        event(50, 0.7),
        event(20, 0.65, label="robin"),
        event(30.6, 0.6),  # Overlaps by only a quarter.
        event(20, 0.2),
    ]
    scores = score_hits(hits, truth, threshold=0.5, examples=truth[:1])
    assert (scores.right, scores.false, scores.missed) == (1, 4, 2)
    assert (scores.precision, scores.recall, scores.f_score) == pytest.approx((1 / 5, 1 / 3, 1 / 4))
    assert scores.average_precision == pytest.approx((1 + 2 / 6) / 3)
    assert {label: own.false for label, own in scores.by_label.items()} == {"wren": 3, "robin": 1}


def test_average_precision_is_scikit_learns_even_with_ties(rng):
    is_true, scores = rng.random(200) < 0.4, rng.random(200).round(1)
    hits = [event(2 * index, score) for index, score in enumerate(scores)]
    truth = [event(hit.start) for hit, true in zip(hits, is_true) if true]
    assert score_hits(hits, truth).average_precision == pytest.approx(
        average_precision_score(is_true, scores)
    )


def test_points_channels_and_nothing_at_all():
    hits = [event(0, 0.9, channel=1), event(5, 0.9, channel=1)]
    assert score_hits(hits, [event(0.5, length=0), event(5, channel=2)]).right == 1
    nothing = score_hits([], [event(0)])
    assert math.isnan(nothing.precision)
    assert (nothing.recall, nothing.average_precision) == (0, 0)


def test_only_a_later_contrary_review_overrules():
    marks = [event(0), event(5), event(9, verdict="NEG"), event(5, verdict="NEG")]
    reviews = [event(0.1, 0.9, verdict="NEG"), event(9, 0.6, verdict="NEG")]
    assert overruled(marks + reviews) == {0}
