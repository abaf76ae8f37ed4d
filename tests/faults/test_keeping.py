"""An update or an output keeps all that its input held."""

import csv
import pickle
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import pytest

import arcwise
from arcwise import Naming, Recognizer, Sound, read_table, write_table
from arcwise.signals.synthesis import call, recording
from tests.faults.kit import RATE, are_the_six, cli, noise, put, rows, six_calls

RAVEN = "Selection,View,Channel,Begin Time (s),End Time (s),Low Freq (Hz),High Freq (Hz)"


def cells(path, heading):
    lines = Path(path).read_text(encoding="utf-8").splitlines()
    return [row[heading] for row in csv.DictReader(lines, delimiter="\t" if "\t" in lines[0] else ",")]


@pytest.fixture
def table():
    """Selections 10 to 60, with a measurement, a label and a note."""
    row = "{n}0,Spectrogram 1,1,{t},{t}.3,{low},{high},0.3,{k},=heard {n}"
    header = f"{RAVEN},Delta Time (s),Species,Notes"
    return six_calls(header.replace(",", "\t"), row.replace(",", "\t"), "a.txt")


@pytest.mark.parametrize("output", ["out.csv", "out.txt"])
@pytest.mark.parametrize("command", ["measure", "discover", "classify model", "cluster", "python", "pandas"])
def test_columns_and_selection_numbers_go_through(command, output, table):
    if command == "python":
        write_table(read_table(table), output)
    elif command == "pandas":
        write_table(arcwise.to_frame(read_table(table)), output)
    else:
        cli("learn", table, "-o", "model")
        assert cli(*command.split(), table, "-o", output).exit_code == 0
    assert cells(output, "Selection") == [f"{n}0" for n in range(1, 7)]
    assert cells(output, "Notes") == [f"'=heard {n}" for n in range(1, 7)]
    assert cells(output, "Delta Time (s)") == ["0.3"] * 6
    assert [(e.start, e.low, e.channel) for e in read_table(output)] == [
        (e.start, e.low, e.channel) for e in read_table(table)
    ]


@pytest.mark.parametrize("command", ["discover", "classify model", "cluster"])
def test_a_label_that_is_replaced_is_kept_and_not_taken_for_the_new_one(command, table):
    cli("learn", table, "-o", "model")
    cli(*command.split(), table, "-o", "out.csv")
    assert cells("out.csv", "original_label") == ["up", "down"] * 3
    result = cells("out.csv", "cluster" if command == "cluster" else "label")
    assert [event.label for event in read_table("out.csv")] == result


def test_features_keep_a_rejection():
    cli("features", six_calls("start,end,label,verdict", "{t},{t}.3,{k},NEG"), "-o", "out.csv")
    assert {event.verdict for event in read_table("out.csv")} == {"NEG"}


def test_a_list_of_clips_keeps_its_columns(table):
    cli("learn", table, "-o", "model"), Sound.read("a.wav", 1, 1.3).write("one.wav")
    (row,) = rows(cli("classify", "model", put("list.csv", "path,nest\none.wav,7\n")).stdout)
    assert (row["label"], row["nest"]) == ("up", "7")


@pytest.mark.parametrize(
    ("heading", "cell"),
    [("clock", "23/05/2019 04:00"), ("Confidence", "high"), ("Scientific name", "Avis {k}"), ("", "windy")],
)
@pytest.mark.parametrize("output", ["out.csv", "out.txt"])
def test_a_cell_that_is_not_understood_is_kept(heading, cell, output):
    table = six_calls(f"path,start_s,end_s,label,{heading}", f"a.wav,{{t}},{{t}}.3,{{k}},{cell}")
    cli("measure", table, "-o", output)
    assert cells(output, heading or "column 5")[0] == cell.format(k="up")
    assert are_the_six(read_table(output))


def test_another_program_s_measurement_is_not_replaced_by_one_of_its_name():
    cli("measure", six_calls("start,end,label,snr_db", "{t},{t}.3,{k},-7"), "-o", "out.csv")
    assert cells("out.csv", "original_snr_db") == ["-7"] * 6
    assert min(map(float, cells("out.csv", "snr_db"))) > 10


def test_a_second_column_of_labels_does_not_confuse_the_table_that_is_written():
    table = six_calls("start,end,label,Species,motif", "{t},{t}.3,x{n},wren,{k}")
    for output in "out.csv", "out.txt":
        write_table(read_table(table, columns={"label": "motif"}), output)
        assert are_the_six(read_table(output))
        assert {"x1", "wren"} <= set(read_table(output)[0].extra.values())


def test_a_measurement_of_the_waveform_s_view_is_kept():
    lines = f"{RAVEN},Peak Amp (U)", "4,Waveform 1,1,1,2,0,8000,912", "4,Spectrogram 1,1,1,2,300,900,"
    (event,) = read_table(put("a.csv", "\n".join(lines)))
    assert (event.low, dict(event.extra)) == (300, {"Selection": "4", "Peak Amp (U)": "912"})


def test_times_across_files_still_count_the_files_that_hold_no_selection():
    for name in "abc":
        Sound(noise(2), RATE).write(f"{name}.wav")
    lines = f"{RAVEN},Begin File,File Offset (s)", "1,S,1,1,1.5,1,9,a.wav,1", "2,S,1,4.5,5,1,9,c.wav,0.5"
    arcwise.measure(put("in.csv", "\n".join(lines)), output="out.txt")
    assert cells("out.txt", "Begin Time (s)") == ["1.000000", "4.500000"]


def test_the_selections_of_two_tables_are_numbered_afresh(table):
    write_table(2 * read_table(table), "out.txt")
    assert cells("out.txt", "Selection") == list(map(str, range(1, 13)))
    assert cells("out.txt", "original_Selection")[5:7] == ["60", "10"]


def test_naming_keeps_a_table_s_notes():
    naming = Naming(six_calls("start,end,label,map_x,map_y,notes", "{t},{t}.3,{k},{n},0,heard {n}"))
    naming.rename("up", "rise")
    assert cells(naming.path, "notes") == [f"heard {n}" for n in range(1, 7)]


def test_notes_stay_out_of_a_model_and_a_copy_takes_only_its_own(table):
    events = read_table(table)
    assert b"heard 2" not in pickle.dumps(events[0])
    assert asdict(events[0])["extra"] == {"Selection": "10", "Delta Time (s)": "0.3", "Notes": "=heard 1"}
    Recognizer().fit(table).save("model")
    assert arcwise.load("model").examples_[0].source.extra is None


def unit_length(model):
    song, _ = recording(20, 10, 2, kinds=["rise", "fall"], snr=15)
    return np.mean([unit.duration for unit in model.transcribe(song)])


def partial_fit():
    arcwise.load("a").partial_fit("more").partial_fit("more").save("a")


UPDATES = {
    "update": lambda: cli("learn", "more", "-o", "a", "--update"),
    "relearn": lambda: (cli("learn", "a", "-o", "b"), Path("b").replace("a")),
    "merge": lambda: (
        cli("learn", "more", "-o", "b"),
        cli("learn", "a", "-o", "b", "--update"),
        Path("b").replace("a"),
    ),
    "partial_fit": partial_fit,
}


@pytest.mark.parametrize("lose", [Path.unlink, Sound(noise(40), RATE).write], ids=["gone", "replaced"])
@pytest.mark.parametrize("update", UPDATES.values(), ids=UPDATES)
def test_an_update_keeps_what_the_marks_taught(update, lose):
    """These marks are 0.12 s wider than the segmenter's own units."""
    _, units = recording(40, 24, 1, kinds=["rise", "fall"], snr=15, path="m.wav")
    Recognizer().fit([replace(u, start=u.start - 0.06, end=u.end + 0.06) for u in units]).save("a")
    before = unit_length(arcwise.load("a"))
    lose(Path("m.wav"))
    for kind in "rise", "fall":
        call(kind, 99).write(f"more/{kind}/1.wav")
    update()
    assert unit_length(arcwise.load("a")) == pytest.approx(before, abs=0.01)


def test_an_update_s_taxonomy_adds_to_the_model_s():
    for folder, kind in ("old", "rise"), ("old", "fall"), ("new", "trill"):
        call(kind).write(f"{folder}/{kind}/1.wav")
    cli("learn", "old", "-o", "a", "--taxonomy", put("old.csv", "label,family\nrise,sweep\nfall,sweep\n"))
    cli("learn", "new", "-o", "a", "--update", "--taxonomy", put("new.csv", "label,family\ntrill,beat\n"))
    assert arcwise.load("a").taxonomy.keys() == {"rise", "fall", "trill"}


def test_an_update_from_folders_adds_to_classes_that_are_numbers():
    Recognizer().fit([call("rise"), call("fall")], [1, 2]).save("a")
    call("rise", 5).write("more/1/a.wav")
    cli("learn", "more", "-o", "a", "--update")
    assert arcwise.load("a").labels_.tolist() == [1, 2, 1]
