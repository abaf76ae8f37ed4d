import numpy as np
import pytest
from numpy.testing import assert_allclose

from arcwise.geometry import spd
from arcwise.report.covariance import covariance_figure
from arcwise.report.figures import save_figure


def test_three_windows_are_drawn_at_their_true_distances(rng, tmp_path):
    levels = rng.normal(size=(32, 128))
    figure = covariance_figure(levels)
    save_figure(figure, tmp_path / "covariance.png")
    _, matrix, plane, _ = figure.axes
    assert_allclose(matrix.images[0].get_array(), spd.band_covariance(levels))
    steps = np.linalg.norm(np.diff(plane.lines[0].get_xydata(), axis=0), axis=1)
    assert steps.sum() == pytest.approx(spd.spectral_trajectory(levels).path_length)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("n_frames", "n_lines"), [(1, 0), (200, 2)])
def test_silence_and_short_clips_can_be_drawn(n_frames, n_lines):
    assert len(covariance_figure(np.full((16, n_frames), -80.0)).axes[2].lines) == n_lines
