import numpy as np
import pytest

from arcwise import InputError
from arcwise.views.directions import COMPASS, directions, even_path

CORNER = np.array([[0.0, 0], [3, 0], [3, 1]])


def test_points_are_evenly_spaced_on_a_path_of_length_one():
    np.testing.assert_allclose(
        even_path(CORNER + 5, 4), [[0, 0], [0.25, 0], [0.5, 0], [0.75, 0], [0.75, 0.25]]
    )


def test_bins_run_anticlockwise_from_the_right():
    frames = directions(CORNER, 4)
    assert frames.argmax(axis=1).tolist() == [0, 0, 0, COMPASS // 4]
    np.testing.assert_allclose(frames.sum(axis=1), 1)


@pytest.mark.parametrize("dimensions", [2, 3, 6])
@pytest.mark.parametrize("size", [1e-200, 40, 1e200])
def test_position_size_and_speed_play_no_part(rng, dimensions, size):
    points = rng.normal(size=(9, dimensions))
    dawdling = np.repeat(np.insert(points, 1, points[:2].mean(axis=0), axis=0), 3, axis=0)
    np.testing.assert_allclose(directions(size * (dawdling + 7)), directions(points), atol=1e-10)


def test_a_rotation_is_a_cyclic_shift(rng):
    points = rng.normal(size=(9, 2))
    quarter = points @ [[0, 1], [-1, 0]]
    np.testing.assert_allclose(
        directions(quarter), np.roll(directions(points), COMPASS // 4, axis=1), atol=1e-12
    )


def test_one_coordinate_keeps_its_timing():
    assert np.abs(directions(np.c_[[0.0, 1, 0, 0, 0]]) - directions(np.c_[[0.0, 0, 0, 1, 0]])).max() > 0.05


def test_a_dot_is_refused():
    with pytest.raises(InputError, match="does not move"):
        directions(np.ones((5, 2)))
