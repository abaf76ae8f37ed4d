from functools import cache

import numpy as np
import pytest

from arcwise.geometry.sweep import SLACK, pack, products, similarities, sweep, tiled


def slow_half(gains, frame, penalty):
    """The best (total, length) from the first row to ``frame`` of the last, by trying every path."""

    def best(row, at):
        if row == 0:
            return gains[0, at], 0
        options = [(*best(row - 1, at - 1), 0, 1), (*best(row - 1, at - 2), -penalty, 2)]
        if row > 1:
            options.append((*best(row - 2, at - 1), gains[row - 1, at] - penalty, 1))
        return max((total + extra + gains[row, at], length + step) for total, length, extra, step in options)

    return best(len(gains) - 1, frame)


def slow_similarity(a, b, penalty):
    def gain(i, j):
        return float(a[i] @ b[j]) if 0 <= i < len(a) and 0 <= j < len(b) else 0.0

    @cache
    def best(i, j):
        if abs(i - j) > SLACK:
            return -np.inf
        if min(i, j) < 0:
            return 0.0
        return max(
            best(i - 1, j - 1) + gain(i, j),
            best(i - 1, j - 2) + 0.75 * (gain(i, j - 1) + gain(i, j)) - penalty,
            best(i - 2, j - 1) + 0.75 * (gain(i - 1, j) + gain(i, j)) - penalty,
        )

    last = len(a) - 1
    return max(max(best(last, last - k), best(last - k, last)) for k in range(SLACK + 1))


@pytest.mark.parametrize("count", [1, 128, 129, 400])
def test_products_are_the_matrix_product(rng, count):
    rows, columns = rng.normal(size=(5, 7)), rng.normal(size=(7, count))
    result = products(rows, tiled(columns))
    np.testing.assert_allclose(result[:, :count], rows @ columns, atol=1e-5)
    assert not result[:, count:].any()


@pytest.mark.parametrize("length", [3, 5, 11])
def test_a_sweep_agrees_with_trying_every_path(rng, length):
    template, scene = rng.normal(size=(length, 4)), rng.normal(size=(4, 150))
    gains, middle = template @ scene, length // 2
    found = sweep(template, tiled(scene), 0.3)
    for frame in range(length, 150 - length, 3):
        first, before = slow_half(gains[: middle + 1], frame, 0.3)
        second, after = slow_half(gains[middle:][::-1, ::-1], 149 - frame, 0.3)
        assert found.score[frame] == pytest.approx((first + second - gains[middle, frame]) / length, abs=1e-5)
        assert (found.before[frame], found.after[frame]) == (before, after)


def test_a_slowed_copy_is_found_with_its_own_bounds():
    template, scene = np.eye(9), np.zeros((9, 80))
    scene[:, 30:47:2] = template
    found = sweep(template, tiled(scene), 0.1)
    assert (found.score.argmax(), found.before[38], found.after[38]) == (38, 8, 8)
    assert found.score[38] == pytest.approx(1 - 0.8 / 9)


def test_a_path_cannot_collapse_onto_one_frame():
    scene = np.zeros((1, 60))
    scene[0, 30] = 1
    assert sweep(np.ones((9, 1)), tiled(scene), 0).score.max() <= 3 / 9 + 1e-6


def test_a_sweep_does_not_depend_on_where_the_scene_starts(rng):
    template, scene = rng.normal(size=(9, 6)), rng.normal(size=(6, 300))
    whole, part = sweep(template, tiled(scene), 0.2), sweep(template, tiled(scene[:, 37:]), 0.2)
    np.testing.assert_array_equal(np.array(whole)[:, 57:280], np.array(part)[:, 20:243])


@pytest.mark.parametrize(("count", "frames"), [(3, 5), (18, 12)])
def test_similarities_agree_with_the_slow_recurrence_and_are_symmetric(rng, count, frames):
    patches = rng.normal(size=(count, frames, 3))
    found = similarities(patches, pack(patches), 0.2)[:, :count]
    expected = [[slow_similarity(a, b, 0.2) for b in patches] for a in patches]
    np.testing.assert_allclose(found, expected, atol=1e-4)
    np.testing.assert_allclose(found, found.T, atol=1e-4)
