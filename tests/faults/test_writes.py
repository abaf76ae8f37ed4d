"""Every write, from Python as from a command, spares inputs, recordings and other people's files."""

import os
from pathlib import Path

import numpy as np
import pytest

import arcwise
from arcwise import Event, InputError, Review, Sound, read_table, write_table
from arcwise.errors import attempt
from arcwise.report.survey import write_survey
from arcwise.signals.synthesis import recording
from tests.faults.kit import RATE, cli, find, marks, noise, planted, put, rows, six_calls

SITES = "s/ash/20240501_040000.wav", "s/bog/20240501_040000.wav"
WRITES = {
    "write_table": lambda path: write_table([Event("b.wav", 3, 4, "owl")], path),
    "search": lambda path: arcwise.search("a.csv", "a.wav", output=path),
    "measure": lambda path: arcwise.measure("a.csv", output=path),
    "discover": lambda path: arcwise.discover("a.csv", output=path),
    "recogniser": lambda path: arcwise.Recognizer().fit("a.csv").save(path),
    "finder": lambda path: arcwise.Finder().fit("a.csv").save(path),
    "monitor": lambda path: arcwise.watch("a.wav", save=path),
    "alarms": lambda path: arcwise.watch("a.wav").write(path),
    "features": lambda path: arcwise.feature_table("a.csv").write(path),
    "transitions": lambda path: arcwise.transitions("a.csv").write(path),
}


def survives(content):
    return any(path.is_file() and path.read_bytes() == content for path in Path().rglob("*"))


def backups():
    return sorted(path.name for path in Path().rglob("*.bak"))


@pytest.fixture
def table():
    """Written by arcwise, so that being a stranger's file is not what saves it."""
    write_table(read_table(six_calls("path,start_s,end_s,label", "a.wav,{t},{t}.3,{k}", "b.csv")), "a.csv")
    return Path("a.csv")


@pytest.mark.parametrize("write", WRITES.values(), ids=WRITES)
def test_only_a_rerun_replaces_a_file(write, table):
    write(put("out.csv", "mine")), write("out.csv")
    assert backups() == ["out.csv.1.bak"]
    write(put("out.csv", "edited"))
    assert [Path(name).read_text() for name in backups()] == ["mine", "edited"]


@pytest.mark.parametrize("name", list(WRITES)[1:])
def test_a_job_spares_the_marks(name, table):
    before = table.read_bytes()
    attempt(WRITES[name], table)
    assert survives(before)


@pytest.mark.parametrize("write", WRITES.values(), ids=WRITES)
def test_nothing_but_audio_takes_a_recording_s_place(write, table):
    Sound(noise(1), RATE).write("other.WAV")
    before = Path("other.WAV").read_bytes()
    with pytest.raises(InputError, match="is a recording"):
        write("other.WAV")
    assert Path("other.WAV").read_bytes() == before


@pytest.mark.parametrize(
    "again",
    [
        lambda: write_table(read_table("out.csv")[:1], "out.csv"),
        lambda: arcwise.measure("out.csv", output="out.csv", window=64),
        lambda: arcwise.feature_table("out.csv", blocks="spd").write("out.csv"),
        lambda: arcwise.search("out.csv", "a.wav", output="out.csv", top=1),
        lambda: arcwise.discover("out.csv", output="out.csv"),
    ],
    ids=["write_table", "measure", "features", "search", "discover"],
)
def test_a_job_spares_its_own_output_when_that_is_its_input(again, table, request):
    name = request.node.callspec.id
    write_table(read_table(table), "out.csv") if name == "write_table" else WRITES[name]("out.csv")
    before = Path("out.csv").read_bytes()
    attempt(again)
    assert survives(before)


def test_a_sound_spares_a_stranger_s_recording_and_the_one_it_was_cut_from(table):
    recorded = Path("a.wav").read_bytes()
    for seed in range(2):
        Sound(noise(1, seed), RATE).write("a.wav")
    assert [Path(name).read_bytes() for name in backups()] == [recorded]
    for part in (lambda: Sound.read("a.wav", 0, 0.5), lambda: Sound.read("a.wav", 0, 0.2).cut(0, 100)):
        whole = Path("a.wav").read_bytes()
        part().write("a.wav")
        assert survives(whole)


def test_a_sound_is_written_with_its_channels():
    Sound(stereo := np.c_[noise(1, 1), noise(1, 2)], RATE).write("a.wav")
    np.testing.assert_allclose(Sound.read("a.wav", channel=2).samples, stereo[:, 1], atol=1e-7)


@pytest.mark.parametrize("model", [arcwise.Recognizer, arcwise.Finder, arcwise.Monitor])
def test_a_model_that_holds_the_last_copy_of_its_examples_is_kept(model):
    def fitted(seed):
        _, events = recording(30, 6, seed, kinds=["rise", "fall"], snr=10, path=f"{seed}.wav")
        return model().fit([f"{seed}.wav"] if model is arcwise.Monitor else events)

    for seed in 1, 2:
        fitted(seed).save("model")
    Path("2.wav").unlink()
    arcwise.load("model").save("model")
    assert backups() == []
    fitted(3).save("model")
    assert backups() == ["model.1.bak"]


def test_one_command_spares_another_s_result():
    marks()
    find("m.wav", "-o", "out.csv")
    assert "out.csv.1.bak" in cli("segment", "m.wav", "-o", "out.csv").stderr


@pytest.mark.parametrize("line", ["features d", "matrix d", "cluster d", "segment d", "watch d/0.csv d"])
def test_an_input_that_is_found_in_a_folder_is_refused_as_an_output(line):
    for at in range(3):
        put(f"d/{at}.csv", "time,g\n" + "".join(f"{n / 1e3},{x}\n" for n, x in enumerate(noise(1, at))))
    before = Path("d/1.csv").read_bytes()
    assert "is also an input" in cli(*line.split(), "-o", "d/1.csv").stderr
    assert Path("d/1.csv").read_bytes() == before


def test_a_table_for_each_recording_spares_the_one_that_was_learnt_from():
    marks(), Sound(planted(4, [1]), RATE).write("n.wav")
    words = "m.wav", "n.wav", "-o", ".", "--format", "audacity"
    find(*words)
    assert "is also an input" in cli("find", "m.wav.hits.txt", *words).stderr


@pytest.fixture
def hits():
    for seed, path in enumerate(SITES):
        Sound(noise(2, seed), RATE).write(path)
    return put("hits.csv", "path,start_s,end_s,label,score\n" + "".join(f"{p},0,1,wren,0.9\n" for p in SITES))


def test_a_survey_spares_verdicts_that_were_filled_in(hits):
    write_survey("out", arcwise.survey(hits, "s"))
    filled = Path("out/to_judge.csv").read_text().replace(",\n", ",NEG\n", 1).encode()
    put("out/to_judge.csv", filled)
    with pytest.raises(InputError, match="also an input"):
        write_survey("out", arcwise.survey(hits, "s", verdicts="out/to_judge.csv"))
    write_survey("out", arcwise.survey(hits, "s"))
    assert survives(filled)


def test_a_review_s_own_saves_leave_no_backups(hits):
    review = Review(hits)
    for call in review.select():
        review.judge(call, "NEG")
    assert backups() == []


@pytest.mark.parametrize("clips", ["r/b", "r", "r/new"])
def test_a_folder_of_clips_hides_no_recording_and_is_not_searched(clips):
    marks()
    for site in "ab":
        Sound(planted(6, [1]), RATE).write(f"r/{site}/day.wav")
    for _ in range(2):
        found = find("r", "--format", "csv", "--clips", clips)
        assert [Path(row["path"]).as_posix() for row in rows(found.stdout)] == ["r/a/day.wav", "r/b/day.wav"]


def test_clips_that_are_learnt_from_are_not_cut_over():
    marks()
    find("m.wav", "--clips", "c")
    with pytest.raises(InputError, match="is an input"):
        arcwise.search("c", "m.wav", clips="c")
    with pytest.raises(InputError, match="is an input"):
        arcwise.search("marks.txt", ["c", "m.wav"], clips="c")
    arcwise.Finder().fit("c").save("f.arcwise")
    assert len(arcwise.search("f.arcwise", "m.wav", clips="c")) == 5


def test_a_search_refuses_its_output_before_it_reads_anything():
    with pytest.raises(InputError, match="cannot be written"):
        arcwise.search("no such marks", "no such sound", output=f"{put('file', '')}/hits.csv")


def test_files_are_told_apart_on_a_drive_whose_inodes_are_all_0(table, monkeypatch):
    put("out.csv", "")

    def stat(path, real=Path.stat, **options):
        mode, _, *rest = real(path, **options)
        return os.stat_result((mode, 0, *rest))

    monkeypatch.setattr(Path, "stat", stat)
    assert cli("measure", table, "-o", "out.csv").exit_code == 0
    assert "also an input" in cli("measure", table, "-o", "./a.csv").stderr


def test_without_a_ledger_nothing_is_replaced(monkeypatch):
    monkeypatch.setattr("platformdirs.user_state_path", lambda *_, **__: Path("no/such/folder"))
    for label in "wren", "owl":
        write_table([Event("a.wav", 0, 1, label)], "out.csv")
    assert backups() == ["out.csv.1.bak"]
