import base64

import pytest

from arcwise import InputError
from arcwise.report.figures import figure_uri, new_figure, save_figure, styled

LABEL = "$\\not{maths$ <b> \u9ce5"


@styled()
def labelled():
    figure = new_figure(2, 1)
    figure.subplots().set_yticks([0], [LABEL])
    return figure


@pytest.mark.filterwarnings("error")
def test_labels_stay_text(tmp_path):
    assert (
        LABEL.replace("<b>", "&lt;b&gt;") in base64.b64decode(figure_uri(labelled()).split(",")[1]).decode()
    )
    save_figure(labelled(), tmp_path / "plot.PNG")
    assert (tmp_path / "plot.PNG").read_bytes().startswith(b"\x89PNG")


def test_an_unknown_format_leaves_no_file(tmp_path):
    with pytest.raises(InputError, match=r"use \.png"):
        save_figure(labelled(), tmp_path / "plot.docx")
    assert list(tmp_path.iterdir()) == []
