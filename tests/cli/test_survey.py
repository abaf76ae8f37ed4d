import json
import os
import shutil
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import pytest

import arcwise
from arcwise import Sound, read_table, write_table
from arcwise.report import survey as page
from arcwise.signals.synthesis import recording
from arcwise.study.review import Review
from arcwise.study.surveying import survey
from tests.browser import HOSTILE
from tests.studies import rows, write_study

FIGURES = page.FIGURES


@pytest.fixture
def hits(run, monkeypatch):
    monkeypatch.setattr(page, "FIGURES", {})  # Drawing is slow, and has its own test.
    return write_study("")


def history(label="chirrup"):
    return Path(f"out/history_{label}.csv").read_text().splitlines()


def test_histories_and_effort_have_na_where_nothing_was_searched(run, hits):
    Review("hits.csv").judge(next(hit for hit in hits if hit.label == "chirrup"), "POS")
    printed = run("survey", "hits.csv", "sites", "-o", "out").stdout
    assert "chirrup: no call is accepted in 4 of the history's 5 ones" in printed
    assert history() == [
        "site,2025-05-01,2025-05-02,2025-05-03",
        "marsh,1,1,1",
        "quarry,0,NA,NA",
        "wood,1,NA,1",
    ]
    seconds = [row["hours"] == "NA" or round(3600 * float(row["hours"])) for row in rows("out/effort.csv")]
    assert seconds == [8, 12, 4, 8, True, True, 8, True, 8]
    assert len(read_table("out/detections.csv")) == len(hits)
    run("survey", "hits.csv", "sites", "-o", "out", "--night", "--threshold", 0.5, "--label", "chirrup")
    assert history() == [
        "site,2025-04-30,2025-05-01,2025-05-02",
        "marsh,1,1,1",
        "quarry,0,NA,NA",
        "wood,0,NA,0",
    ]
    assert not Path("out/history_trill.csv").exists()


def test_verdicts_overrule_scores_and_set_the_threshold(run, hits):
    printed = run("survey", "hits.csv", "sites", "-o", "out", "--confirmed", "--label", "chirrup").stdout
    assert "unjudged hits remain in 5 of the history's zeros" in printed
    assert "judge at least 10 more" in rows("out/thresholds.csv")[0]["note"]
    assert history()[1:] == ["marsh,NA,NA,NA", "quarry,0,NA,NA", "wood,0,NA,0"]
    waiting = read_table("out/to_judge.csv")
    write_table([replace(hit, verdict="POS" if hit.score >= 0.6 else "NEG") for hit in waiting], "done.csv")
    printed = json.loads(
        run("survey", "hits.csv", "sites", "--verdicts", "done.csv", "-o", "out", "--json").stdout
    )
    assert [own["basis"] for own in printed["labels"].values()] == ["measured", "unmeasured"]
    assert history()[1:] == ["marsh,1,1,1", "quarry,0,NA,NA", "wood,0,NA,0"]
    first = rows("out/thresholds.csv")[0]
    assert (first["threshold"], first["precision"], first["sampled"], first["more_to_judge"]) == (
        "0.6",
        "1",
        "10",
        "0",
    )
    report = Path("out/report.html").read_text()
    assert "10 calls (6 accepted, 4 rejected)" in report
    assert "the precision of those hits was not measured" in report


def test_a_sample_that_was_drawn_elsewhere_counts_only_if_it_is_declared(hits, rng):
    many = [replace(hits[0], start=at / 100, end=at / 100 + 0.005, score=0.7) for at in range(700)]
    verdicts = [replace(many[at], verdict="POS") for at in rng.choice(700, 60, replace=False)]
    found = [survey(many, "sites", verdicts=verdicts, sampled=sampled) for sampled in (False, True)]
    assert [each.labels[hits[0].label].basis for each in found] == ["unmeasured", "measured"]
    assert arcwise.to_frame(found[0])["detections"].sum() == 700


def test_undated_unreadable_and_cut_recordings_are_reported(run, hits):
    Path(hits[-1].path).rename("sites/wood/tape.wav")
    write_table(
        [replace(e, path="sites/wood/tape.wav") if e.path == hits[-1].path else e for e in hits], "hits.csv"
    )
    Path("sites/quarry/20250502_053000.wav").write_text("not sound")
    Sound(Sound.read(hits[0].path).samples.repeat(10), 16_000).write(
        cut := "sites/quarry/20250503_053000.flac"
    )
    os.truncate(cut, Path(cut).stat().st_size // 2)
    said = run("survey", "hits.csv", "sites", "-o", "out", status=1).stderr
    assert history()[2:] == ["quarry,0,NA,0", "wood,1,NA,NA"]
    assert 30 < 3600 * float(rows("out/effort.csv")[5]["hours"]) < 45
    assert [row["detections"] for row in rows("out/undated.csv")] == ["2", "2"]
    assert len(read_table("out/detections.csv")) == len(hits)
    for name in ("tape.wav", "20250502_053000.wav", "20250503_053000.flac"):
        assert name in said
        assert name in Path("out/report.html").read_text()


def test_effort_is_what_the_search_covered_for_each_label(run, hits):
    high = recording(4, 3, kinds=["rise"], rate=48_000, scale=0.25, path="sites/bog/20250501_053000.wav")[1]
    write_table(
        [*high, *(replace(hit, score=None) for hit in hits[:8] if hit.label == "chirrup")], "marks.csv"
    )
    Sound.read(hits[12].path).resampled(8000).write(hits[12].path)
    words = "sites/bog", "sites/quarry", "sites/wood", "-o", "hits.txt", "--summary=counts.csv"
    run("find", "marks.csv", *words, "--timezone", "Europe/Oslo", status=1)
    days = [
        (row["site"], row["of"][-2:], row["hits"])
        for row in rows("counts.csv")
        if row["by"] == "day" and row["label"] == "chirrup"
    ]
    assert days == [("bog", "01", "0"), ("quarry", "01", "0"), ("wood", "01", "2"), ("wood", "03", "2")]
    assert (
        f"marsh{os.sep}20250501_053000.wav and 2 more: not searched"
        in run("survey", "hits.txt", "sites", "-o", "out", status=1).stderr
    )
    assert history()[1:] == ["bog,0,NA,NA", "marsh,NA,NA,NA", "quarry,0,NA,NA", "wood,1,NA,1"]
    assert history("rise")[1:4] == ["bog,1,NA,NA", "marsh,NA,NA,NA", "quarry,NA,NA,NA"]
    assert list(rows("out/effort.csv")[0]) == ["site", "date", "hours", "hours_rise"]
    assert "3 examples of rise and 4 examples of chirrup" in Path("out/report.html").read_text()
    assert "Europe/Oslo" in Path("out/report.html").read_text()
    shutil.rmtree("sites")
    run("survey", "hits.txt", "-o", "out", status=1)
    assert history()[1:] == ["bog,0,NA,NA", "quarry,0,NA,NA", "wood,1,NA,1"]


def test_figures_are_svg_and_labels_stay_text_and_in_the_folder(run, hits, monkeypatch):
    monkeypatch.setattr(page, "FIGURES", FIGURES)
    write_table([replace(hit, label=f"../{HOSTILE}", verdict="POS") for hit in hits], "hits.csv")
    Path("sites.csv").write_text("path,site\nmarsh,=1+1\nquarry,$x$\nwood,<b>\n")
    Path("out").mkdir(), Path("out/effort.csv").write_text("mine")
    run("survey", "hits.csv", "sites", "--sites", "sites.csv", "-o", "out")
    assert [ElementTree.parse(path).getroot().tag[-3:] for path in Path("out").glob("*.svg")] == ["svg"] * 4
    assert [row["site"] for row in rows(*Path("out").glob("history_*.csv"))] == ["$x$", "<b>", "'=1+1"]
    assert "<img src=x" not in Path("out/report.html").read_text()
    assert Path("out/effort.csv.1.bak").read_text() == "mine"


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("hits.csv", "name the recordings"),
        ("hits.csv sites --label owl", "the labels are chirrup, trill"),
        ("hits.csv sites --threshold nan", "threshold"),
        ("sites sites", "no review has searched"),
        ("hits.csv hits.csv", "--verdicts"),
        ("hits.csv sites --confirmed --threshold 1", "one or the other"),
    ],
)
def test_what_cannot_be_surveyed_is_refused(run, hits, words, cause):
    assert cause in run("survey", *words.split(), "-o", "out", status=2).stderr
    assert not Path("out").exists()
