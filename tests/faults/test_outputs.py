"""Work is never lost, and nothing leaks."""

import json
import re
import shutil
import zipfile
from dataclasses import replace
from pathlib import Path

import pytest

import arcwise
from arcwise import read_table, write_table
from arcwise.signals.synthesis import recording
from tests.faults.kit import RATE, cli, find, marks, put, six_calls


def test_an_output_spares_a_hand_made_table():
    write_table(marks(), "m.Table.1.selections.txt")
    before = Path("m.Table.1.selections.txt").read_bytes()
    find("m.wav", "-o", "m.Table.1.selections.txt")
    assert any(p.read_bytes() == before for p in Path().glob("*selections*"))


def test_summary_spares_the_next_argument():
    write_table(marks()[:2], "verdicts.csv", "csv")
    before = Path("verdicts.csv").read_bytes()
    find("--summary", "verdicts.csv", "m.wav", "-o", "hits.txt")
    assert Path("verdicts.csv").read_bytes() == before


def test_a_rerun_replaces_its_own_output():
    marks()
    assert [find("m.wav", "-o", "hits.txt", "--report", "r.html").exit_code for _ in range(2)] == [0, 0]


def test_a_saved_finder_holds_no_conversation():
    """Two seconds are marked in twenty minutes."""
    write_table(
        recording(1200, 5, 1, kinds=["chirrup"], snr=10, path=Path("long.wav").resolve())[1], "marks.txt"
    )
    find("--save", "f.arcwise")
    with zipfile.ZipFile("f.arcwise") as archive:
        size, text = sum(i.file_size for i in archive.infolist()), archive.read("model.json").decode()
    assert size < 60 * RATE * 4
    assert str(Path.cwd()) not in text


def test_a_second_search_leaves_no_stale_clips():
    marks()
    recording(60, 36, 3, snr=3, path="a.wav")
    find("a.wav", "-o", "h.csv", "--clips", "c", "--threshold", 0)
    assert find("a.wav", "-o", "h.csv", "--clips", "c").exit_code == 0
    assert len(list(Path("c").rglob("*.wav"))) == len(read_table("h.csv"))


@pytest.mark.parametrize(
    "line",
    [
        "find marks.txt m.wav -o {}",
        "find marks.txt m.wav -o h.txt --report {}",
        "find marks.txt m.wav -o h.txt --summary={}",
        "find marks.txt --save {}",
        "learn a.csv -o {}",
        "matrix a.csv -o {}",
        "watch m.wav m.wav -o {}",
    ],
)
def test_every_output_keeps_a_stranger_s_file_and_an_edited_one(line):
    marks(), six_calls("path,start_s,end_s,label", "a.wav,{t},{t}.3,{k}")
    words = line.format(put("out", "mine")).split()
    assert "out.1.bak" in cli(*words).stderr
    assert ".bak" not in cli(*words).stderr
    put("out", "edited")
    cli(*words)
    assert [path.read_text() for path in sorted(Path().glob("*.bak"))] == ["mine", "edited"]


def test_the_demo_keeps_what_was_edited_in_its_folder():
    cli("demo", "-o", "d")
    put("d/marks.txt", "mine")
    assert cli("demo", "-o", "d").exit_code == 0
    assert [path.read_text() for path in Path("d").rglob("*.bak")] == ["mine"]


def test_clips_that_a_person_added_or_edited_are_not_stale():
    marks()
    find("m.wav", "-o", "h.csv", "--clips", "c")
    *_, last = sorted(Path("c").rglob("*.wav"))
    put(last, "edited"), put("c/chirrup/own.wav", "mine")
    assert "also holds 2 clips" in find("m.wav", "-o", "h.csv", "--clips", "c", "--top", 1).stderr
    assert last.read_text() == "edited"


def test_summary_takes_no_recording_for_its_file():
    marks()
    assert find("--summary", "m.wav", "-o", "hits.txt").stdout.startswith("by,of,label")


def downloaded(*words):
    """The rows that a page's download begins with."""
    cli("find", *words, "-o", "hits.txt", "--report", "r.html")
    scripts = r'<script (?:id="data"|class="call") type="application/json">(.*?)</script>'
    data, *calls = map(json.loads, re.findall(scripts, Path("r.html").read_text(encoding="utf-8")))
    return sorted((call["name"], call["verdict"]) for call in calls + data["others"] if call["verdict"])


def test_a_verdict_is_in_every_later_download():
    trills = recording(10, 2, 2, kinds=["trill"], snr=10, path="card/t.wav")[1]
    write_table(
        [*marks(), replace(trills[0], verdict="POS", score=0.6), replace(trills[1], verdict="UNK")], "v.csv"
    )
    expected = [("m.wav", "POS")] * 5 + [("t.wav", "POS"), ("t.wav", "UNK")]
    assert downloaded("v.csv", "m.wav", "--label", "chirrup", "--save", "f.arcwise") == expected
    assert downloaded("f.arcwise", "m.wav") == expected
    shutil.rmtree("card")
    assert downloaded("v.csv", "m.wav") == expected
    assert downloaded("f.arcwise", "v.csv", "m.wav") == expected


@pytest.mark.parametrize("model", ["Recognizer", "Monitor", "Finder"])
def test_no_model_holds_an_absolute_path(model, tmp_path_factory):
    events = recording(30, 6, 1, kinds=["rise", "fall"], snr=10, path=Path("m.wav").absolute())[1]
    fitted = getattr(arcwise, model)().fit([events[0].path] if model == "Monitor" else events)
    for path in "model", tmp_path_factory.mktemp("elsewhere") / "model":
        fitted.save(path)
        with zipfile.ZipFile(path) as archive:
            assert str(Path.cwd()) not in archive.read("model.json").decode()
