import numpy as np
import pytest

from arcwise import Clicks, Curve, Sound, Stroke
from arcwise.models.comparing.distances import compare
from arcwise.report.alignment import alignment_figure
from arcwise.report.figures import save_figure
from arcwise.signals.synthesis import call


def test_the_lines_join_the_moments_that_match():
    sound = call("two-note", snr=None)
    late = Sound(np.r_[np.zeros(4800), sound.samples], sound.rate)
    between = alignment_figure(compare(sound, late)).axes[1]
    starts, ends = np.array(between.collections[0].get_segments())[:, :, 0].T
    assert np.median(ends - starts) == pytest.approx(0.3, abs=0.015)


@pytest.mark.parametrize(
    ("a", "b", "settings"),
    [
        (call("rise"), call("rise", scale=1.2), {"pitch_range": 4}),
        (Stroke([[0, 0], [1, 1], [2, 0]], name="$x^$"), Stroke([[0, 0], [0, 1]]), {"rotation_range": 30}),
        (Curve([[1, 2]]), Curve([[1, 0], [0, 0]]), {}),
        (Clicks([0, 1, 3]), Clicks([2, 3]), {}),
    ],
)
def test_every_kind_is_drawn_with_its_distance(tmp_path, a, b, settings):
    pair = compare(a, b, **settings)
    save_figure(alignment_figure(pair), tmp_path / "pair.svg")
    assert f"Distance {pair.distance:.3f}" in (tmp_path / "pair.svg").read_text(encoding="utf-8")
