"""The segmenter's kernels beside their slow and obvious twins."""

import numpy as np
import pytest

from arcwise.detection.spans import best_set, overlaps
from arcwise.models.segmenter import _settings as settings
from arcwise.models.segmenter._candidates import _envelopes
from arcwise.models.segmenter._selection import CONTEXT, _fuse, _neighbours, _rivals


def random_spans(rng, count, over):
    starts = np.sort(rng.uniform(0, over, count))
    return starts, starts + rng.uniform(0.3, 3, count)


def test_envelopes_are_means_over_the_bands(rng):
    ratios, noise = (rng.exponential(size=shape).astype(np.float32) for shape in ((20, 5), (3, 5)))
    _envelopes(ratios, noise, 8, curves := np.empty((3, 20), np.float32), sums := np.empty((2, 21, 5)))
    weights = noise.repeat(8, axis=0)[:20]
    expected = ratios.mean(axis=1), np.average(ratios, 1, weights), (ratios**0.25).mean(axis=1) ** 4
    np.testing.assert_allclose(curves, expected, rtol=1e-5)
    np.testing.assert_allclose(sums[:, 1:], np.cumsum([ratios, ratios**0.25 - 0.9], axis=1), atol=1e-5)


def test_rivals_agree_with_a_matrix_of_overlaps(rng):
    (starts, ends), chances = random_spans(rng, 60, 20), rng.random(60)
    _rivals(starts, ends, chances, rows := np.zeros((60, 6), np.float32))
    for one, row in enumerate(rows):
        shared = (np.minimum(ends, ends[one]) - np.maximum(starts, starts[one])) * (np.arange(60) != one)
        own, its = ends[one] - starts[one], ends - starts
        kinds = np.select(
            [shared > 0.65 * (own + its - shared), shared > 0.8 * its, shared > 0.8 * own, shared > 0],
            [1, 2, 3, 4],
        )
        twins, parts, wholes, clashes = (chances * (kinds == kind) for kind in range(1, 5))
        size = wholes.max() * np.log(its[wholes.argmax()] / own)
        np.testing.assert_allclose(
            row, [twins.max(), twins.sum(), parts.max(), wholes.max(), size, clashes.max()], atol=1e-5
        )


def test_neighbours_agree_with_weighted_means(rng):
    (starts, ends), chances, traits = random_spans(rng, 80, 100), rng.random(80), rng.normal(size=(80, 5))
    units, context = best_set(np.c_[starts, ends], chances), np.zeros((80, len(CONTEXT)), np.float32)
    _neighbours(starts, ends, chances, traits, units, np.searchsorted(ends[units], starts, "right"), context)
    for one, row in enumerate(context):
        before, after = units[ends[units] <= starts[one]], units[starts[units] >= ends[one]]
        near = np.r_[before[-settings.NEIGHBOURS :], after[: settings.NEIGHBOURS]]
        weights, differences = chances[near] ** 2, traits[one] - traits[near]
        mass, alike = weights.sum() + 0.2, weights * np.exp(-np.square(differences).sum(axis=1) / 4)
        gaps = np.maximum(starts[near] - ends[one], starts[one] - ends[near]) / (ends - starts)[one]
        logs = np.log([mass, ((gaps + 0.02) / chances[near]).min(initial=20), alike.sum() + 0.1])
        loudest, lengths = (
            (-chances[near] * differences[:, 2]).max(initial=0),
            np.exp(-(differences[:, 0] ** 2) / 2),
        )
        expected = [*logs, alike.max(), loudest, *weights @ differences / mass, weights @ lengths / mass]
        assert row[7:18] == pytest.approx(expected, abs=1e-4)


def test_bounds_are_weighted_means_over_the_twins(rng):
    spans, weights = np.column_stack(random_spans(rng, 90, 20)), rng.random(90)
    _fuse(spans, weights, np.tile([0, 90], (9, 1)), fused := spans[::10].copy())
    shares = (overlaps(spans[::10], spans) > settings.TWIN) * weights
    np.testing.assert_allclose(fused, shares @ spans / shares.sum(axis=1, keepdims=True))
