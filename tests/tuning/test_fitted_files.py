"""What the shipped files say of themselves. The finder and the segmenter test their own features."""

import json
from pathlib import Path

import pytest

from arcwise import Series, models
from arcwise.models.monitor import _fitted as monitor_fitted
from arcwise.models.monitor import _settings as monitor_settings
from arcwise.models.recognizer._choosing import choose_views
from arcwise.models.recognizer._novelty import EVIDENCE
from arcwise.models.recognizer._settings import FITTED, FITTED_FILE, SERIES
from arcwise.signals.synthesis import calls
from arcwise.views.encoder import open_encoder

REPOSITORY = Path(__file__).parents[2]
JSON_FILES = sorted(Path(models.__file__).parent.rglob("*.json"))


@pytest.mark.parametrize("file", JSON_FILES, ids=lambda file: f"{file.parent.name}/{file.name}")
def test_a_fitted_file_names_its_script_and_data(file):
    about = json.loads(file.read_text(encoding="utf-8"))
    assert (REPOSITORY / about["script"]).is_file()
    assert about["data"]


def test_the_monitor_s_file_names_its_script_data_and_views():
    assert "tuning/monitor.py" in monitor_fitted.__doc__
    assert monitor_fitted.DATA
    assert list(monitor_settings.VIEWS) == monitor_fitted.VIEWS


def test_the_recogniser_s_weights_are_those_of_its_views_and_traits(birdnet):
    chosen = choose_views(calls(1)[0], None, open_encoder(birdnet))
    assert {chosen.views[at].name for at in chosen.built_in} == set(FITTED["weights"]["built in"])
    # The code takes a trait that one side lacks for 0, so nothing else would notice.
    terms = {name for table in FITTED["weights"].values() for row in table.values() for name in row}
    assert terms == {"base", "robustness", *chosen.traits}


def test_the_weights_of_series_are_those_of_their_views():
    assert {view.name for view in choose_views([Series([0, 1, 3])], None, None).views} == set(
        SERIES["weights"]
    )


def test_the_recogniser_s_measures_are_those_of_its_evidence():
    about = json.loads(FITTED_FILE.read_text(encoding="utf-8"))
    assert tuple(about["evidence"]) == EVIDENCE
    assert len(about["novelty"]["decoy"]["weights"]) == len(EVIDENCE)


def test_only_the_recogniser_s_numbers_decide_whether_a_stored_model_is_refitted():
    about = json.loads(FITTED_FILE.read_text(encoding="utf-8"))
    assert about.keys() - FITTED.keys() == {"script", "data", "evidence"}
