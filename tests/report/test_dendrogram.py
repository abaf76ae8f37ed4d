from itertools import pairwise

import numpy as np
import pytest

from arcwise.models.comparing.clusters import cluster_distances
from arcwise.report.dendrogram import dendrogram_figure


def drawn(positions, n_clusters=None):
    found = cluster_distances(abs(np.subtract.outer(positions, positions)), n_clusters)
    return dendrogram_figure(found, [f"x={x:g}" for x in positions]).axes[0]


def test_groups_stand_together_in_their_own_colours():
    axes = drawn([0, 50, 1, 52, 3.0], 2)
    texts = [text for _, text in sorted(zip(axes.get_yticks(), axes.get_yticklabels()))]
    colours = [text.get_color() for text in texts]
    assert sum(a != b for a, b in pairwise(colours)) == 1
    assert {text.get_text() for text in texts if text.get_weight() == "bold"} == {
        "x=1  (cluster 1)",
        "x=50  (cluster 2)",
    }


@pytest.mark.parametrize(("count", "named"), [(1, 1), (1500, 1)])
def test_any_number_of_copies_can_be_drawn(count, named):
    axes = drawn(np.zeros(count))
    assert (len(axes.collections[0].get_segments()), len(axes.get_yticks())) == (count - 1, named)
