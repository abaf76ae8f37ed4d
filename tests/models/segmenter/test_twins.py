"""The segmenter's kernels beside their slow and obvious twins."""

import numpy as np
import pytest
from scipy.ndimage import convolve1d
from scipy.spatial.distance import cosine

from arcwise.detection.spans import best_set, overlaps
from arcwise.models.segmenter import _settings as settings
from arcwise.models.segmenter._candidates import _envelopes, _smooth
from arcwise.models.segmenter._layers import Layer
from arcwise.models.segmenter._selection import CONTEXT, _exclude, _fuse, _neighbours, _rivals
from arcwise.models.segmenter._spectra import spectra


def random_spans(rng, count, over):
    starts = np.sort(rng.uniform(0, over, count))
    return starts, starts + rng.uniform(0.3, 3, count)


def random_bands(rng, count):
    """And which pairs of them are far apart."""
    bands = np.c_[np.exp(rng.uniform(5, 8, count))] * [1, 2]
    is_over = bands[:, :1] > settings.APART * bands[:, 1]
    return bands, is_over | is_over.T


def test_envelopes_are_means_over_the_bands(rng):
    ratios, noise = (rng.exponential(size=shape).astype(np.float32) for shape in ((20, 7), (3, 7)))
    curves, sums = np.empty((3, 3, 20), np.float32), np.empty((2, 21, 7))
    _envelopes(ratios, noise, 8, np.array([0, 2, 5, 7]), curves, sums)
    for found, zone in zip(curves, np.s_[:, :5, 2:]):
        own, weights = ratios[:, zone], noise.repeat(8, axis=0)[:20, zone]
        expected = own.mean(axis=1), np.average(own, 1, weights), (own**0.25).mean(axis=1) ** 4
        np.testing.assert_allclose(found, expected, rtol=1e-5)
    np.testing.assert_allclose(sums[:, 1:], np.cumsum([ratios, ratios**0.25 - 0.9], axis=1), atol=1e-5)


def test_smoothing_is_a_convolution(rng):
    expected = convolve1d(curves := rng.random((3, 41), np.float32), [0.25, 0.5, 0.25], mode="nearest")
    _smooth(curves)
    np.testing.assert_allclose(curves, expected, rtol=1e-6)


@pytest.mark.parametrize("zone", [slice(0, 20), slice(4, 12)])
def test_spectra_agree_with_those_of_each_span(rng, zone):
    ratios = rng.exponential(size=(90, 20)) * np.where(rng.random((9, 20)) < 0.1, 300, 1).repeat(10, axis=0)
    noise, edges, dof = rng.random((1, 20)), np.geomspace(50, 20_000, 22), rng.uniform(1, 4, 20)
    sums = np.pad(np.cumsum([ratios, roots := ratios**0.25 - 0.9], axis=1), [(0, 0), (1, 0), (0, 0)])
    firsts, centres, pitches = np.arange(1, 80), edges[1:-1], np.log(edges[1:-1][zone])
    stops = firsts + rng.integers(3, 11, len(firsts))
    found = spectra(Layer(ratios, noise, 90, edges, 0, 1, 1, dof, 0), sums, firsts, stops, zone)
    for at, (first, stop) in enumerate(zip(firsts, stops)):
        excess, half = (ratios[first:stop].mean(axis=0) - 1).clip(1e-6), (stop - first + 1) // 2
        shares, top = excess[zone] / excess[zone].sum(), excess[zone].max()
        heard = np.flatnonzero(excess >= np.clip(1 + 5 / np.sqrt(dof * half), top / 100, top / 2))
        gaps = np.flatnonzero(centres[heard[1:]] > settings.SPECTRAL_GAP * centres[heard[:-1]])
        own = next(run for run in np.split(heard, gaps + 1) if zone.start + shares.argmax() in run)
        is_own, power = np.isin(range(20), own), excess * noise[0]
        before, early, late, after = (
            roots[max(start, 0) : start + half, zone].mean(axis=0)
            for start in (first - half, first, stop - half, stop)
        )
        late_pitch, early_pitch = (np.average(pitches, weights=a.clip(0) ** 4 + 1e-6) for a in (late, early))
        expected = {
            "pitch": shares @ pitches,
            "width": np.sqrt(shares @ (pitches - shares @ pitches) ** 2),
            "height": shares @ np.linspace(0, 1, 20)[zone],
            "purity": np.log(20 * shares @ shares),
            "other bands": shares @ (np.isin(range(20), heard) & ~is_own)[zone],
            "roughness": np.log(0.03 + np.sqrt(shares[1:-1] @ np.diff(np.log1p(excess[zone]), 2) ** 2)),
            "beyond zone": np.log(excess[own].sum() / (excess * is_own)[zone].sum()),
            "change": cosine(early, late) ** 0.5,
            "novelty before": cosine(early, before) ** 0.5,
            "novelty after": cosine(late, after) ** 0.5,
            "slope": late_pitch - early_pitch,
        }
        assert {name: column[at] for name, column in found.measures.items()} == pytest.approx(
            expected, abs=1e-3
        )
        used = own[power[own] >= power[own].max() / 300]
        assert found.limits[at] == pytest.approx(
            [edges[used[0] :][:2].mean(), edges[used[-1] + 1 :][:2].mean()]
        )
        assert found.levels[at] == pytest.approx(np.log10(power[zone].sum()))


def test_only_candidates_in_other_bands_and_of_other_lengths_outlast_a_unit(rng):
    spans, (bands, is_apart) = np.column_stack(random_spans(rng, 300, 40)), random_bands(rng, 300)
    units = best_set(spans, rng.random(300))
    _exclude(
        spans, bands, units, np.searchsorted(spans[units, 1], spans[:, 0], "right"), gains := np.ones(300)
    )
    shared = overlaps(spans, spans[units])
    clashes = (shared > 0) & (~is_apart[:, units] | (shared > settings.TOGETHER))
    np.testing.assert_array_equal(gains, ~clashes.any(axis=1))


def test_rivals_agree_with_a_matrix_of_overlaps(rng):
    (starts, ends), chances, (bands, is_apart) = (
        random_spans(rng, 60, 20),
        rng.random(60),
        random_bands(rng, 60),
    )
    _rivals(starts, ends, bands, chances, rows := np.zeros((60, 6), np.float32))
    for one, row in enumerate(rows):
        shared = (np.minimum(ends, ends[one]) - np.maximum(starts, starts[one])) * (np.arange(60) != one)
        shared[is_apart[one]] = 0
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


def test_bounds_are_weighted_means_over_the_twins_and_the_outermost_parts(rng):
    spans, weights = np.column_stack(random_spans(rng, 90, 20)), rng.random(90)
    bands, is_apart = random_bands(rng, 90)
    blurs, fused = rng.random(90) * np.diff(spans)[:, 0], np.empty((9, 2))
    _fuse(spans, bands, weights, blurs, np.arange(0, 90, 10), np.tile([0, 90], (9, 1)), fused)
    shared = overlaps(spans[::10], spans)
    for side, inward in (0, 1), (1, -1):
        inside = inward * (spans[:, side] - spans[::10, side, None])
        is_outermost = (shared > 0) & (inside >= 0) & (inside < blurs[::10, None])
        assert (is_outermost & (shared <= settings.TWIN)).any()
        shares = (is_outermost | (shared > settings.TWIN)) * ~is_apart[::10] * weights
        np.testing.assert_allclose(fused[:, side], shares @ spans[:, side] / shares.sum(axis=1))
