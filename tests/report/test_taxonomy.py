import numpy as np
import pytest

from arcwise.errors import InputError
from arcwise.report.figures import save_figure
from arcwise.report.taxonomy import taxonomy_figure


def test_relatives_are_neighbours_and_each_edge_is_drawn_once(tmp_path):
    figure = taxonomy_figure({"blue tit": ["tits"], "$rook_$": ["crows"], "great tit": ["tits"]})
    save_figure(figure, tmp_path / "taxonomy.png")
    (axes,) = figure.axes
    assert [text.get_text() for text in axes.texts] == ["blue tit", "great tit", "$rook_$"]
    edges = np.array(axes.collections[0].get_segments())
    assert len(edges) == 5
    assert np.linalg.norm(edges, axis=-1).max() < 1


def test_a_crowd_goes_unnamed():
    assert not taxonomy_figure(dict.fromkeys(range(201), ())).axes[0].texts


def test_ragged_lineages_are_refused():
    with pytest.raises(InputError, match="taxonomy: lineages must all have the same"):
        taxonomy_figure({"rook": ["crows"], "swift": []})
