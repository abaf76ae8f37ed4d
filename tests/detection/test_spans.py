from itertools import combinations, pairwise

import numpy as np

from arcwise.detection.spans import best_set, covered, kept_apart, nearly_among, non_max_suppression, overlaps


def random_spans(rng, count, over):
    starts = np.sort(rng.uniform(0, over, count))
    return starts, starts + rng.uniform(0.3, 3, count)


def test_overlap_and_cover_agree_with_counts_of_moments(rng):
    spans, others = (np.column_stack(random_spans(rng, 12, 30)) for _ in range(2))
    moments = np.arange(0, 33, 1e-3)
    one, other = ((each[:, :1] <= moments) & (moments < each[:, 1:]) for each in (spans, others))
    expected = (one[:, None] & other).sum(axis=2) / (one[:, None] | other).sum(axis=2)
    np.testing.assert_allclose(overlaps(spans, others).clip(0), expected, atol=5e-3)
    shares = (one & other.any(axis=0)).sum(axis=1) / one.sum(axis=1)
    np.testing.assert_allclose(covered(spans, others), shares, atol=5e-3)


def test_the_best_set_beats_every_other(rng):
    (starts, ends), gains = random_spans(rng, 11, 10), rng.normal(0.3, 0.5, 11)
    every = (some for size in range(1, 12) for some in combinations(range(11), size))
    disjoint = [some for some in every if all(ends[a] <= starts[b] for a, b in pairwise(some))]
    assert tuple(best_set(np.c_[starts, ends], gains)) == max(disjoint, key=lambda some: gains[[*some]].sum())


def test_rivals_are_removed_as_by_the_plain_rule(rng):
    starts = np.sort(rng.uniform(0, 50, 200))
    ends, scores, labels = starts + rng.uniform(0.2, 3, 200), rng.random(200), rng.integers(3, size=200)
    competing = np.array([[1, 1, 0], [1, 1, 0], [0, 0, 1]], bool)

    def rivals(a, b):
        shared = min(ends[a], ends[b]) - max(starts[a], starts[b])
        if labels[a] == labels[b]:
            return shared > 0.4 * min(ends[a] - starts[a], ends[b] - starts[b])
        return competing[labels[a], labels[b]] and shared > 0.5 * np.ptp([*starts[[a, b]], *ends[[a, b]]])

    kept = []
    for one in np.argsort(-scores):
        if not any(rivals(one, other) for other in kept):
            kept.append(one)
    assert np.flatnonzero(
        non_max_suppression(np.c_[starts, ends], scores, labels, competing)
    ).tolist() == sorted(kept)


def test_near_copies_are_those_that_a_matrix_of_overlaps_shows(rng):
    spans, others = (np.cumsum(rng.uniform([0, 0.1], [30, 3], (count, 2)), axis=1) for count in (200, 150))
    for least in 0.3, 0.8:
        expected = overlaps(spans, others).max(axis=1) > least
        np.testing.assert_array_equal(nearly_among(spans, others, least), expected)
    assert not nearly_among(spans, others[:0], 0.5).any()


def test_moved_spans_meet_half_way_unless_they_overlapped():
    spans = np.array([[0.0, 1], [2, 6], [3, 4], [7, 8]])
    assert kept_apart(np.add(spans, [-1, 1]), spans).tolist() == [[-1, 1.5], [1.5, 7], [2, 5], [6, 9]]
