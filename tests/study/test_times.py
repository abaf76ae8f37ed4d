"""A survey by the clock and by the sun, and its bouts."""

from pathlib import Path

import numpy as np
import pytest

from arcwise import Event, Sound, survey
from arcwise.report.survey import write_survey
from arcwise.study.methods import methods
from tests.studies import rows

# The sun rises in London at about 03:43 UTC. The first two recordings are one run of sound.
STARTS = {
    "wood/20240621_030000": [60, 62, 1799],
    "wood/20240621_033000": [1, 3, 1500],
    "wood/20240622_030000": [5],
}
STARTS |= {"marsh/20240621_030000": []}


@pytest.fixture
def hits(tmp_path, monkeypatch, rng):
    monkeypatch.chdir(tmp_path)
    for name in STARTS:
        Sound(rng.normal(0, 0.1, 180_000), 100).write(f"sites/{name}.wav")
    Path("sites.csv").write_text("site,latitude,longitude\nwood,51.5074,-0.1278\nmarsh,51.5,0\n")
    return [
        Event(f"sites/{name}.wav", at, at + 0.5, "wren", score=0.9) for name in STARTS for at in STARTS[name]
    ]


def test_bouts_run_on_through_consecutive_recordings_and_no_interval_spans_a_gap(hits):
    write_survey("out", found := survey(hits, "sites"))
    bouts = found.labels["wren"].bouts
    assert (bouts.intervals, bouts.pause) == ([None, 2, 1737, 2, 2, 1497, None], 20)
    assert [(row["calls"], row["duration_s"]) for row in rows("out/bouts.csv")] == [
        *(("2", "2.5"), ("3", "4.5"), ("1", "0.5"), ("1", "0.5"))
    ]
    assert [(row["bout"], row["interval_s"]) for row in rows("out/detections.csv")][:3] == [
        *(("1", "NA"), ("1", "2"), ("2", "1737"))
    ]
    assert len(survey(hits, "sites", pause=1).labels["wren"].bouts.bouts) == 7


def test_detections_and_effort_keep_to_the_times_that_are_asked_for(hits):
    found = survey(hits, "sites", during="03:15..03:45")
    assert [each.start for each in found.labels["wren"].detections] == [1799, 1, 3]
    np.testing.assert_equal(found.hours(), [[0.25, np.nan], [0.5, 0.25]])
    np.testing.assert_equal(found.history("wren"), [[0, np.nan], [1, 0]])
    assert (found.problems, "from 03:15 to 03:45 each day" in methods(found)) == ([], True)
    assert survey(hits, "sites", since="2024-06-22").detections("wren")[1].tolist() == [1]
    dawn = survey(hits, "sites", during="sunrise..sunset", sites="sites.csv", timezone="UTC")
    assert [each.start for each in dawn.labels["wren"].detections] == [1500]


def test_activity_is_counted_against_the_sun(hits):
    assert "no zone" in survey(hits, "sites", sites="sites.csv").notes[0]
    write_survey("out", survey(hits, "sites", sites="sites.csv", timezone="UTC"))
    wood = [row for row in rows("out/sun.csv") if (row["site"], row["event"]) == ("wood", "sunrise")]
    assert [(row["hours_after"], row["detections"]) for row in wood] == [
        ("-1.0", "3"),
        ("-0.5", "3"),
        ("0.0", "1"),
    ]
    assert sum(float(row["hours"]) for row in wood) == pytest.approx(1.5)
    assert float(rows("out/detections.csv")[0]["hours_after_sunrise"]) == pytest.approx(-0.7, abs=0.02)
    assert Path("out/sun_wren.svg").exists()
    write_survey("out", survey(hits, "sites"))
    assert not list(Path("out").glob("sun*"))
