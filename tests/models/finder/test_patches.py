import numpy as np
import pytest

from arcwise.models.finder._patches import _add_slopes, patches, scaled, textures

NONE = np.empty(0)


@pytest.mark.parametrize(("start", "end"), [(3, 10), (2.5, 6.25), (-4, 30.5), (38, 45)])
def test_patches_agree_with_a_matrix_of_triangles(rng, start, end):
    frames = rng.normal(size=(40, 5))
    width = max((end - start) / 7, 1)
    weights = np.maximum(1 - np.abs(np.linspace(start, end, 8)[:, None] - np.arange(40)) / width, 0) / width
    np.testing.assert_allclose(patches(frames, np.r_[start], np.r_[end], 8)[0], weights @ frames, atol=1e-5)


def test_slopes_agree_with_array_differences(rng):
    cut, energies = rng.normal(size=(2, 6, 9)).astype(np.float32), np.zeros((2, 4, 8), np.float32)
    _add_slopes(cut, energies)
    rise, fall = cut[:, 1:, 1:] - cut[:, :-1, :-1], cut[:, 1:, :-1] - cut[:, :-1, 1:]
    squares = np.array([(rise + fall) ** 2, (rise - fall) ** 2, 2 * rise**2, 2 * fall**2])
    np.testing.assert_allclose(energies, squares.sum(axis=2).swapaxes(0, 1), rtol=1e-4)


def test_a_texture_ignores_when_a_click_comes_and_a_patch_does_not():
    levels = np.zeros((32, 16))
    levels[[4, 27]] = 1
    starts, ends = np.array([0, 16]), np.array([15, 31])
    np.testing.assert_allclose(*textures(levels, starts, ends), atol=1e-6)
    assert np.vdot(*scaled(patches(levels, starts, ends, 6))) < 0.3


def test_no_spans_give_no_views():
    assert len(scaled(textures(np.ones((9, 8)), NONE, NONE))) == 0
