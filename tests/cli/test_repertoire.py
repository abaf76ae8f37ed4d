"""From raw recordings to transitions, by commands alone."""

import json
from collections import Counter
from dataclasses import replace
from pathlib import Path

import pytest
from sklearn.metrics import adjusted_rand_score

from arcwise import read_table, write_table
from arcwise.signals.synthesis import recording
from tests.browser import chromium, opened
from tests.studies import rows


@pytest.fixture
def truth(run):
    kinds = "rise", "fall", "warble"
    return [e for n in (1, 2) for e in recording(20, 18, n, kinds=kinds, snr=15, path=f"song/{n}.wav")[1]]


def labels(table):
    return [event.label for event in read_table(table)]


def test_recordings_become_types_sequences_and_measurements(run, truth):
    assert "36 units in" in run("segment", "song", "-o", "cut.txt").stderr
    assert "36 units: 3 types" in run("discover", "cut.txt", "-o", "units.csv").stderr
    assert adjusted_rand_score([event.label for event in truth], labels("units.csv")) == 1
    run("learn", "units.csv", "-o", "bird.arcwise")
    run(
        "transcribe",
        "bird.arcwise",
        "song",
        "-o",
        "song.csv",
        "--transitions",
        "next.csv",
        "--plot",
        "next.svg",
    )
    assert labels("song.csv") == labels("units.csv")
    counts = [int(line.split(",")[2]) for line in Path("next.csv").read_text().splitlines()[1:]]
    assert (sum(counts), "(start)" in Path("next.svg").read_text(encoding="utf-8")) == (38, True)
    run("transcribe", "units.csv", "song", "-o", "grids", "--format", "textgrid")
    grid = read_table("grids/1.wav.units.TextGrid", audio="song/1.wav")
    assert [event.label for event in grid] == labels("units.csv")[:18]
    assert "peak_freq_hz" in run("measure", "song.csv").stdout


def test_json_names_the_types_and_a_bad_file_costs_only_itself(run, truth):
    Path("song/bad.wav").write_text("not sound")
    result = run("discover", "song", "--json", status=1)
    found = json.loads(result.stdout)
    assert {each["type"]: each["units"] for each in found["types"]} == Counter(
        u["label"] for u in found["units"]
    )
    assert (len(found["units"]), "bad.wav" in result.stderr) == (36, True)


def test_a_recording_with_no_units_gives_an_empty_table_and_a_page(run):
    recording(5, 0, path="quiet.wav")
    assert "0 units" in run("discover", "quiet.wav", "-o", "units.csv", "--report", "map.html").stderr
    assert (len(Path("units.csv").read_text().splitlines()), Path("map.html").exists()) == (1, True)


def test_the_page_shows_what_was_discovered(run, truth):
    run("discover", "song", "-o", "units.csv", "--report", "map.html")
    with chromium() as browser, opened(browser, Path("map.html")) as tab:
        assert tab.text_content("#tally") == "36 units, 3 types"
        assert tab.get_attribute("#tree path", "d").count("M") == 2


def test_two_labels_of_marks_are_contrasted_in_words_a_table_and_a_page(run):
    marks = [
        replace(event, label="<b>=rise" if event.label == "rise" else "fall")
        for n in range(7)
        for event in recording(6, 4, n, kinds=["rise", "fall"], snr=15, path=f"song/{n}.wav")[1]
    ]
    write_table(marks, "marks.csv")
    shown = run(
        "contrast", "marks.csv", "-o", "parts.csv", "--plot", "means.svg", "--report", "a.html"
    ).stdout
    assert shown.startswith("The labels differ in")
    found = json.loads(run("contrast", "marks.csv", "--json").stdout)
    assert (found["paired"], found["p_value"]) == (7, pytest.approx(1 / 64, abs=0.005))
    assert [row["part"] for row in rows("parts.csv")] == ["all", *(part["part"] for part in found["parts"])]
    page = Path("a.html").read_text(encoding="utf-8")
    assert ("&lt;b&gt;=rise" in page, "<b>=rise" in page, page.count("<audio")) == (True, False, 2)
    assert "Frequency (kHz)" in Path("means.svg").read_text(encoding="utf-8")
