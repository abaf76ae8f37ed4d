"""A column of another program's table is read with its right meaning, or refused with the cause."""

from pathlib import Path

import pytest

import arcwise
from arcwise import Event, InputError, Sound, read_table, write_table
from tests.faults.kit import RATE, are_the_six, cli, noise, put, six_calls

CLIPS = "file,start_time,end_time"


def read(*lines, **columns):
    return read_table(put("t.csv", "\n".join(lines)), columns=columns)


def said(events):
    return [(event.label, event.verdict) for event in events]


@pytest.mark.parametrize("times", ["path,start_s,end_s", CLIPS])
@pytest.mark.parametrize("cells", [("0", "0"), ("0", "1"), ("1", "1"), ("TRUE", "FALSE"), ("no", "yes")])
def test_a_flag_is_neither_a_class_nor_the_label(times, cells):
    events = read(f"{times},clipped", *(f"a.wav,{at},9,{cell}" for at, cell in enumerate(cells)))
    assert said(events) == [("", None)] * 2


def test_a_column_of_zeros_is_no_class():
    assert said(read("start,end,windy", "0,1,0")) == [("", None)]


def test_ones_and_zeros_are_classes_where_that_is_plain():
    one_hot = read("start,end,wren,owl,notes", "0,1,1,0,far", "2,3,0,1,")
    assert said(one_hot) == [("wren", "POS"), ("owl", "POS")]
    multi_hot = read(f"{CLIPS},wren,two-note", "a.wav,0,1,1,1", "a.wav,1,2,0,0")
    assert said(multi_hot) == [("wren", "POS"), ("two-note", "POS"), ("NEG", "NEG")]


@pytest.mark.parametrize(
    ("lines", "cause", "columns", "expected"),
    [
        (["start,end,windy", "0,1,0", "2,3,1"], "windy could say", {"label": ""}, [("", None)] * 2),
        (["start,end,label,verified", "0,1,a,no"], "verified may say", {"verdict": ""}, [("a", None)]),
        (["start,end,label,verified", "0,1,a,no"], "verified may", {"verdict": "verified"}, [("a", "NEG")]),
        (["start,end,label,Kim,Lee", "0,1,a,POS,NEG"], "Kim or Lee", {"verdict": "Lee"}, [("a", "NEG")]),
        (
            ["start,end,label,correct", "0,1,a,no", "2,3,a,half"],
            "line 3: correct says.*half",
            {"verdict": ""},
            [("a", None)] * 2,
        ),
        (
            [f"{CLIPS},wren,owl", "a,0,2,5.1,-7.1"],
            "wren, owl may be scores",
            {"score": "owl"},
            [("owl", None)],
        ),
        (
            ["start,end,label,verdict,correct", "0,1,a,POS,y", "2,3,a,,n"],
            "verdict or correct",
            {"verdict": "correct"},
            [("a", "POS"), ("a", "NEG")],
        ),
        (
            ["path,start,end,wren,site", "a,0,2,-7.0,ash", "a,2,4,3.5,ash"],
            "wren may be",
            {"score": "wren"},
            [("wren", None)] * 2,
        ),
        ([f"{CLIPS},call", "a,0,2,0.02"], "call may be scores", {"label": ""}, [("", None)]),
    ],
)
def test_an_ambiguous_column_is_refused_until_its_meaning_is_given(lines, cause, columns, expected):
    with pytest.raises(InputError, match=cause):
        read(*lines)
    assert said(read(*lines, **columns)) == expected


@pytest.mark.parametrize(
    ("heading", "cells", "expected"),
    [
        ("Accepted", ["TRUE", "FALSE"], ["POS", "NEG"]),
        ("correct", ["y", "", "n"], ["POS", None, "NEG"]),
        ("False positive", ["1", "0"], ["NEG", None]),
        ("outcome", ["TP", "FP", "?"], ["POS", "NEG", "UNK"]),
        ("status", ["", "Rejected"], [None, "NEG"]),
        ("valid", ["1", "1"], ["POS", "POS"]),
        ("Correct ID", ["T", "F"], ["POS", "NEG"]),
        ("exclude", ["", "x"], [None, "NEG"]),
        ("status", ["confirmed", "rejected", "pending"], ["POS", "NEG", None]),
        ("type", ["TP", "FP"], ["POS", "NEG"]),
        ("harmonics", ["present", "absent"], [None, None]),
        ("verified", ["KL", "MR"], [None, None]),
        ("TP", ["3.5", "12"], [None, None]),
        ("notes", ["far", "wrong", "wind"], [None] * 3),
        ("side", ["right", "left"], [None, None]),
    ],
)
def test_a_rejection_counts_under_any_usual_heading(heading, cells, expected):
    events = read(f"start,end,label,{heading}", *(f"{at},9,wren,{cell}" for at, cell in enumerate(cells)))
    assert [event.verdict for event in events] == expected
    write_table(events, "again.csv")
    assert read_table("again.csv") == events
    assert [event.extra[heading] for event in read_table("again.csv")] == cells


def test_spoken_words_are_labels_and_a_measurement_is_no_class():
    assert said(read("start,end,word", "0,1,yes", "2,3,no")) == [("yes", None), ("no", None)]
    assert said(read(f"{CLIPS},snr", "a.wav,1.5,2,12.5")) == [("", None)]


@pytest.mark.parametrize("heading", ["recording", "Source File", "wav"])
def test_a_column_of_recordings_is_the_path_under_any_heading(heading):
    assert [e.path for e in read(f"{heading},start,end", "a.wav,0,1", "b.WAV,0,1")] == ["a.wav", "b.WAV"]


def test_a_column_of_folders_is_joined_to_the_files_that_are_there():
    put("a.wav", ""), put("bog/a.wav", "")
    paths = [event.path for event in read("folder,file,start,end", "bog,a.wav,0,1", "second box,a.wav,0,1")]
    assert list(map(Path, paths)) == [Path("bog/a.wav"), Path("a.wav")]


@pytest.mark.parametrize(
    ("heading", "cell"),
    [
        ("Confidence", "85%"),
        ("Confidence", "85 %"),
        ("confidence (%)", "85"),
        ("probability", "0.85"),
        ("class_prob", ".85"),
    ],
)
def test_a_score_is_read_as_people_save_it(heading, cell):
    assert read(f"start,end,label,{heading}", f"0,1,wren,{cell}")[0].score == 0.85


@pytest.mark.parametrize(("heading", "cell"), [("MATCH RATIO", "0.1"), ("Confidence", "low")])
def test_a_threshold_is_refused_where_no_score_was_read(heading, cell):
    Sound(noise(2), RATE).write(path := "s/20240501_040000.wav")
    table = put("hits.csv", f"path,start,end,label,{heading}\n{path},0,1,wren,{cell}\n")
    with pytest.raises(InputError, match=f"no scores.*{heading}.*--column score="):
        arcwise.survey(table, "s", threshold=0.5)


def test_a_threshold_on_another_scale_is_refused():
    Sound(noise(2), RATE).write(path := "s/20240501_040000.wav")
    with pytest.raises(InputError, match="from 0 to 1"):
        arcwise.survey(put("hits.csv", f"path,start,end,score (%)\n{path},0,1,85\n"), "s", threshold=50)


def test_kaleidoscope_s_clusters_are_in_hertz():
    header = "FOLDER,IN FILE,CHANNEL,OFFSET,DURATION,Fmin,Fmean,Fmax,TOP1MATCH*,TOP1DIST,MANUAL ID"
    events = read(header, ",a.wav,0,1.5,1.2,250.0,330.5,437.5,owl,0.31,")
    assert events == [Event("a.wav", 1.5, 2.7, "owl", 250, 437.5, channel=1)]


def test_kaleidoscope_s_pulses_are_not_its_events():
    header = "FOLDER,IN FILE,CHANNEL,OFFSET,DURATION,AUTO ID*,PULSES,Fc,Dur,Fmax,Fmin,MANUAL ID"
    events = read(header, ",a.wav,0,0.0,3.5,PIPPIP,12,45.1,4.8,58.2,44.6,")
    assert events == [Event("a.wav", 0, 3.5, "PIPPIP", 44_600, 58_200, channel=1)]


def test_two_durations_beside_an_end_are_no_conflict():
    assert read("start,end,duration,Delta Time (s)", "1,2,1,1.0000")[0].end == 2


@pytest.mark.parametrize("row", ["0,2,2.1,8.4", "0,0.005,40,90"])
def test_a_band_that_can_only_be_in_kilohertz_is_not_taken_as_hertz(row):
    with pytest.raises(InputError, match="may be kHz"):
        read("start,end,low,high", row)
    assert read("start,end,low_hz,high_hz", row)[0].high < 100


def test_a_low_band_is_in_hertz():
    assert read("start,end,low,high", "0,0.1,20,150")[0].high == 150


def test_the_place_of_a_call_is_no_stroke():
    table = six_calls("path,start,end,label,x,y", "a.wav,{t},{t}.3,{k},{n}.5,7")
    assert cli("learn", table, "-o", "model").exit_code == 0
    assert are_the_six([sound.source for sound in arcwise.load("model").examples_])


@pytest.mark.parametrize("label", ["wren", "UNK", ""])
def test_hits_in_a_doubtful_stretch_count_neither_way(label):
    truth = [Event("a.wav", at, at + 0.4, "wren") for at in (1, 40)]
    truth.append(Event("a.wav", 10, 60, label, verdict="UNK"))
    hits = [Event("a.wav", at, at + 0.4, "wren", score=0.9) for at in (1, 20, 30, 40, 70)]
    scores = arcwise.score_hits(hits, truth)
    assert (scores.right, scores.false) == (2, 1)


def test_hits_in_a_stretch_that_a_review_rejected_are_false():
    truth = [Event("a.wav", 10, 60, "wren", score=0.9, verdict="NEG")]
    assert arcwise.score_hits([Event("a.wav", at, at + 0.4, "wren") for at in (1, 20, 30)], truth).false == 2
