import numpy as np
import pytest

from arcwise.report.figures import figure_uri
from arcwise.report.persistence import persistence_figure


def test_every_bar_is_drawn_inside_the_axes():
    cloud, diagram = persistence_figure([[0, 0], [3, 0], [3, 4], [0, 4]]).axes
    components, loops = (line.get_xydata() for line in diagram.get_legend_handles_labels()[0])
    assert len(cloud.collections[0].get_offsets()) == len(components) == 4
    assert loops.tolist() == [[4, 5]]
    assert 5 < components[:, 1].max() < diagram.get_ylim()[1]


@pytest.mark.parametrize("shape", [(1, 3), (9, 1)])
def test_clouds_without_a_plane_can_be_drawn(shape):
    assert figure_uri(persistence_figure(np.ones(shape))).startswith("data:image/svg")
