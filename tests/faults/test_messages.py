"""Commands say what they mean."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

import arcwise
from arcwise import Finder, InputError, Sound, write_table
from arcwise.signals.synthesis import calls, recording
from tests.faults.kit import RATE, cli, find, marks, noise, planted, put, rows


def test_help_describes_each_command():
    lines = cli("--help").stdout.split("Commands:")[1].strip().split("\n\n")[0].splitlines()
    assert len({line.split(None, 1)[1] for line in lines}) == len(lines)


def test_one_bad_link_does_not_stop_a_search():
    marks()
    Sound(planted(4, [1]), RATE).write("r/a.wav")
    Path("r/x").symlink_to("x")
    assert len(rows(find("r", "--format", "csv").stdout)) == 1


def test_the_watch_page_names_what_it_could_not_read():
    for name, seconds, seed in ("normal.wav", 20, 1), ("fine.wav", 5, 2):
        Sound(noise(seconds, seed), RATE).write(name)
    cli("watch", "normal.wav", "fine.wav", put("broken.wav", "not audio"), "--report", "w.html")
    assert "broken.wav" in Path("w.html").read_text(encoding="utf-8")


def test_a_channel_that_is_not_there_is_refused():
    with pytest.raises(InputError, match="no channel 7"):
        list(Finder().fit(marks()).find(Sound(planted(4, [1]), RATE), channel=7))


@pytest.mark.parametrize(
    "line", ["find marks.txt m.wav broken.wav -o h.txt", "classify model e broken.wav", "evaluate e"]
)
def test_every_page_names_what_could_not_be_read(line):
    marks(), put("broken.wav", "not audio"), put("e/rise/broken.wav", "not audio")
    for index, (sound, label) in enumerate(zip(*calls(3, kinds=["rise", "fall"]))):
        sound.write(f"e/{label}/{index}.wav")
    cli("learn", "e", "-o", "model")
    cli(*line.split(), "--report", "page.html")
    assert "broken.wav" in Path("page.html").read_text(encoding="utf-8")


def test_a_reviewed_sample_gives_no_precision():
    events = recording(30, 10, 1, kinds=["chirrup"], snr=10, path="m.wav")[1]
    write_table(events[:5], "marks.txt")
    write_table(
        [replace(events[5], score=0.9, verdict="POS"), replace(events[6], score=0.8, verdict="NEG")], "v.csv"
    )
    scores = json.loads(find("m.wav", "--truth", "v.csv", "--json").stdout)["truth"]
    assert (scores["right"], scores["false"], scores["precision"], scores["complete"]) == (1, 1, None, False)


def test_a_scheduler_with_no_workers_or_older_ones_says_so(monkeypatch):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setattr("arcwise.detection.workers._PATIENCE", 0.2)
    marks()
    options = {
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
        "protocol": "tcp://",
        "processes": False,
        "silence_logs": 60,
    }
    with distributed.LocalCluster(n_workers=0, **options) as cluster:
        assert "has no workers" in find("m.wav", "--scheduler", cluster.scheduler_address).stderr
        cluster.scale(1), cluster.wait_for_workers(1)
        monkeypatch.setattr(arcwise, "__version__", "0.0.9")
        assert "has arcwise 0.0.9" in find("m.wav", "--scheduler", cluster.scheduler_address).stderr
