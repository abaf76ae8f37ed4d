"""Nothing that is meant to be sent holds a folder above the user's own."""

import base64
import os
import re
from dataclasses import replace
from pathlib import Path

import pytest

import arcwise
from arcwise import Sound, read_table, write_table
from arcwise.report.names import sent_paths, without_folders
from arcwise.signals.synthesis import call, recording
from arcwise.study.methods import methods
from tests.faults.kit import RATE, cli, noise, planted, put

LINES = [
    "find {}marks.txt {}s {}m.wav -o hits.csv --report out/page.html",
    "find {}marks.txt {}m.wav --threshold 1 -o hits.csv --report out/page.html",
    "discover {}m.wav -o units.csv --report out/page.html",
    "survey {}hits.csv {}s -o out",
    "evaluate {}e --report out/page.html",
    "classify {}model {}e --report out/page.html",
    "watch {}s/ash/day.wav {}s --min-duration 0 --report out/page.html",
    "cluster {}e --plot out/tree.svg",
    "compare {}e/rise/0.wav {}e/fall/0.wav --plot out/pair.svg",
]


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("disk") / "kim lee" / "owls"
    write_table(
        recording(30, 5, 1, kinds=["chirrup"], snr=10, path=folder / "m.wav")[1], folder / "marks.txt"
    )
    Sound(noise(20), RATE).write(folder / "s/ash/day.wav")
    Sound(planted(20, [8, 9, 10]), RATE).write(folder / "s/bog/day.wav")
    put(folder / "s/bog/broken.wav", "not audio")
    write_table([arcwise.Event(folder / "s/bog/day.wav", 8, 9, "wren", score=0.9)], folder / "hits.csv")
    for kind, seed in [(kind, seed) for kind in ("rise", "fall") for seed in range(3)]:
        call(kind, seed).write(folder / f"e/{kind}/{seed}.wav")
    call("rise", 9).write(folder / "e/fall/mistake.wav")
    arcwise.Recognizer().fit(folder / "e").save(folder / "model")
    return folder


def sent_text(folder):
    """With the drawings that a page holds."""
    text = "".join(path.read_text("utf-8") for path in folder.iterdir() if path.suffix in (".html", ".svg"))
    drawings = re.findall(r"svg\+xml;base64,([\w+/=]+)", text)
    return re.sub(r"base64,[\w+/=]+", "", text) + "".join(base64.b64decode(d).decode() for d in drawings)


@pytest.mark.parametrize("line", LINES, ids=lambda line: line.split()[0])
@pytest.mark.parametrize("start", ["inside", "inside, by whole paths", "elsewhere", "elsewhere, by going up"])
def test_no_page_names_a_folder_above(line, start, project, tmp_path, monkeypatch):
    monkeypatch.chdir(project if start.startswith("inside") else tmp_path)
    folder = {"inside": "", "elsewhere, by going up": f"{os.path.relpath(project)}/"}.get(
        start, f"{project}/"
    )
    outputs = ("out", "hits.csv", "units.csv")
    words = [tmp_path / word if word.startswith(outputs) else word.format(folder) for word in line.split()]
    assert cli(*words).exit_code < 2
    text = sent_text(tmp_path / "out")
    assert ".wav" in text
    assert not re.findall(r"kim lee|disk\d|owls" if start.startswith("inside") else r"kim lee|disk\d", text)


@pytest.mark.parametrize(
    ("encoder", "shown"),
    [
        ("/home/kim/nets/birdnet.tflite", "birdnet.tflite"),
        ("C:\\Users\\kim\\whisper", "whisper"),
        ("../kim/net.onnx@16000", "net.onnx@16000"),
        ("openai/whisper-base", "openai/whisper-base"),
    ],
)
def test_the_methods_name_an_encoder_without_its_folders(encoder, shown, project):
    found = arcwise.survey(arcwise.search(project / "marks.txt", project / "m.wav"))
    assert f"network {shown}, " in methods(replace(found, records=[replace(found.record, encoder=encoder)]))


def test_a_home_folder_s_name_is_never_shown(tmp_path, monkeypatch):
    for name in "HOME", "USERPROFILE":
        monkeypatch.setenv(name, str(home := tmp_path / "kim"))
    paths = [str(home / "a.wav"), str(home / "owls" / "b.wav")]
    assert [sent.path for sent in sent_paths(paths).values()] == ["a.wav", "owls/b.wav"]
    assert without_folders("{} or {}: 3/4 s".format(*paths)) == f"a.wav or {Path('owls/b.wav')}: 3/4 s"


def test_recordings_of_one_name_stay_apart_and_are_found_again(project, tmp_path):
    paths = [str(project / "s" / site / "day.wav") for site in ("ash", "bog")]
    sent = list(sent_paths(paths).values())
    assert [each.path for each in sent] == ["ash/day.wav", "bog/day.wav"]
    table = put(
        "Downloads/v.csv", "path,arcwise_folder,start,end\n" + "".join(f"{p},{id},0,1\n" for p, id in sent)
    )
    assert [event.path for event in read_table(table)] == paths
    # On another computer the name means nothing, and the paths are looked for as any table's are.
    put(table, Path(table).read_text().replace(sent[0].folder_id, "unknown"))
    assert [event.path for event in read_table(table, audio=project)] == paths
