import csv
import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import soundfile

from arcwise import Finder, Sound, load, read_table, write_table
from tests.field import write_survey

FIRST, SECOND = (str(Path("recordings", f"20250501_{clock}.wav")) for clock in ("055950", "070000"))


@pytest.fixture
def truth(run):
    return write_survey(".")


def found(run, *words, **expected):
    return json.loads(run("find", *words, "--json", **expected).stdout)


def spans(hits):
    return [(Path(hit["path"]).name, hit["start"], hit["end"], hit["label"]) for hit in hits]


def test_the_table_holds_what_the_finder_finds(run, truth):
    result = run("find", "marks.txt", "recordings", "-o", "hits.txt", "--truth", "truth.csv")
    expected = list(Finder().fit(read_table("marks.txt")).find([FIRST, SECOND]))
    hits = read_table("hits.txt")
    assert len(hits) >= 10
    assert [(Path(h.path).name, h.label) for h in hits] == [(Path(h.path).name, h.label) for h in expected]
    np.testing.assert_allclose(
        [(h.start, h.end, h.score) for h in hits], [(h.start, h.end, h.score) for h in expected], atol=1e-4
    )
    assert "average precision" in result.stdout
    written = {path.name for path in Path().iterdir()} - {"marks.txt", "truth.csv", "recordings"}
    assert written == {"hits.txt", "hits.txt.search.json"}
    assert run("find", "marks.txt", "recordings", "-j", "1").stdout == Path("hits.txt").read_text(
        encoding="utf-8"
    )


def test_truth_leaves_out_the_examples_and_does_not_change_the_hits(run, truth):
    plain = found(run, "marks.txt", "recordings", "--label", "trill")
    write_table([event for event in truth if Path(event.path) == Path(FIRST)], "first.csv", "csv")
    scored = found(run, "marks.txt", "recordings", "--label", "trill", "--truth", "first.csv")
    assert scored["hits"] == plain["hits"]
    assert {hit["label"] for hit in plain["hits"]} == {"trill"}
    assert scored["truth"]["right"] + scored["truth"]["missed"] == 6 - 3
    assert (scored["truth"]["recordings"], scored["truth"]["false"]) == (1, 0)
    assert scored["truth"]["average_precision"] > 0.9


def test_a_saved_finder_gives_the_best_hits_in_time_order(run, truth):
    run("find", "marks.txt", "--save", "finder.arcwise")
    everything = found(run, "marks.txt", "recordings", "--threshold", "0")["hits"]
    best = sorted(everything, key=lambda hit: -hit["score"])[:5]
    assert found(run, "finder.arcwise", "recordings", "--top", "5")["hits"] == [
        h for h in everything if h in best
    ]


def test_a_saved_finder_takes_verdicts_after_its_own_audio_has_gone(run, truth):
    run("find", "marks.txt", "--save", "old.arcwise")
    Path(FIRST).unlink()
    write_table([replace(truth[-1], verdict="POS"), replace(truth[-2], verdict="NEG")], "verdicts.csv", "csv")
    assert found(run, "old.arcwise", "verdicts.csv", SECOND, "--save", "new.arcwise")["hits"]
    assert [mark.positive for mark in load("new.arcwise").marks_] == [True] * 7 + [False]


def test_too_many_marks_are_refused_before_any_is_read(run, truth):
    rows = (f"{FIRST},{start},{start + 1}\n" for start in range(100, 5101))
    Path("many.csv").write_text("path,start_s,end_s\n" + "".join(rows))
    assert "over the limit of 5,000" in run("find", "many.csv", SECOND, status=2).stderr


def test_a_later_verdict_overrules_a_mark(run, truth):
    write_table([replace(read_table("marks.txt")[0], score=0.9, verdict="NEG")], "verdicts.csv", "csv")
    assert found(run, "marks.txt", "verdicts.csv", "--save", "finder.arcwise")["examples"] == 5


def test_hits_in_a_mix_come_back_from_raven_as_the_mix(run, truth):
    sound = Sound.read(FIRST)
    soundfile.write(FIRST, np.c_[0 * sound.samples, sound.samples], sound.rate)
    write_table([replace(mark, channel=None) for mark in read_table("marks.txt")], "marks.txt")
    run("find", "marks.txt", FIRST, "-o", "mixed.txt")
    run("find", "mixed.txt", FIRST, "--channel", 2, "-o", "right.txt")
    assert {hit.channel for hit in read_table("mixed.txt")} == {None}
    assert {hit.channel for hit in read_table("right.txt")} == {2}


def test_a_waveform_table_is_searched_as_its_audio_is(run, truth):
    sound = Sound.read(SECOND, 0, 6)
    sound.write("logger.wav")
    np.savetxt(
        "logger.csv", np.c_[np.arange(96_000) / sound.rate, sound.samples], "%.9f", ",", header="time,g"
    )
    hits = spans(found(run, "marks.txt", "logger.csv", "--clips", "clips")["hits"])
    assert [hit[1:] for hit in hits] == [
        hit[1:] for hit in spans(found(run, "marks.txt", "logger.wav")["hits"])
    ]
    assert len(list(Path("clips").glob("*/*.wav"))) == len(hits) > 0
    Path("untimed.csv").write_text("g\n0.5\n-0.5\n")
    assert "has no time column: add" in run("find", "marks.txt", "untimed.csv", status=2).stderr


def test_marks_find_their_audio_among_the_recordings_but_take_no_other(run, truth):
    expected = found(run, "marks.txt", "recordings")["hits"]
    Path("disk/site").mkdir(parents=True)
    Path("recordings").rename("disk/site/may")
    assert "--audio" in run("find", "marks.txt", "disk", status=2).stderr  # Its folder has another name.
    assert spans(found(run, "marks.txt", "disk", "--audio", "disk/site/may")["hits"]) == spans(expected)
    write_table(
        [replace(mark, path=Path(mark.path).name) for mark in read_table("marks.txt")], "marks.txt", "csv"
    )
    assert spans(found(run, "marks.txt", "disk")["hits"]) == spans(expected)
    assert "--audio" in run("find", "marks.txt", Path("disk/site/may", Path(SECOND).name), status=2).stderr


@pytest.mark.parametrize(("examples", "label"), [("trills", "trills"), ("trills/0.wav", "0")])
def test_bare_clips_are_examples_of_one_call(run, truth, examples, label):
    for number, mark in enumerate(read_table("marks.txt")[3:]):
        Sound.read(mark.path, mark.start, mark.end).write(f"trills/{number}.wav")
    (hit,) = found(run, examples, SECOND, "--top", 1)["hits"]
    assert hit["label"] == label
    assert any(e.label == "trill" and abs(e.start - hit["start"]) < 0.1 for e in truth[12:])


def test_bad_files_are_listed_and_the_rest_searched(run, truth):
    whole = found(run, "marks.txt", "recordings")["hits"]
    Path("recordings/empty.wav").touch()
    Path("recordings/notes.wav").write_text("not a sound")
    Path("recordings/z-cut.wav").write_bytes(Path(SECOND).read_bytes()[:600_000])
    Sound(np.zeros(16_000), 16_000).write("recordings/silent.wav")
    result = found(run, "marks.txt", "recordings", "missing.wav", status=1)
    named = sorted(Path(problem.split(":")[0]).name for problem in result["problems"])
    assert named == ["empty.wav", "missing.wav", "notes.wav", "z-cut.wav"]
    assert result["hits"][: len(whole)] == whole
    assert {Path(hit["path"]).name for hit in result["hits"][len(whole) :]} == {"z-cut.wav"}


def test_hits_carry_the_clock_and_are_counted_by_it(run, truth):
    result = found(run, "marks.txt", "recordings", "--label", "trill", "--summary", "counts.csv")
    hits = result["hits"]
    assert hits[-1]["clock"].startswith(f"2025-05-01 07:00:{int(hits[-1]['start']):02d}")
    early = sum(hit["path"] == FIRST and hit["start"] < 10 for hit in hits)
    first = sum(hit["path"] == FIRST for hit in hits)
    with Path("counts.csv").open(encoding="utf-8") as file:
        rows = [
            (r["of"], int(r["hits"]), round(3600 * float(r["hours_searched"]))) for r in csv.DictReader(file)
        ]
    assert rows == [
        (FIRST, first, 20),
        (SECOND, len(hits) - first, 20),
        ("2025-05-01", len(hits), 40),
        ("2025-05-01 05:00", early, 10),
        ("2025-05-01 06:00", first - early, 10),
        ("2025-05-01 07:00", len(hits) - first, 20),
    ]


def test_labels_cannot_steer_the_clips_and_clips_are_not_searched(run, truth):
    write_table([replace(mark, label=f"../../{mark.label}") for mark in read_table("marks.txt")], "marks.txt")
    words = "marks.txt", "recordings", "--clips", "recordings/clips", "--top", "4"
    hits = found(run, *words)["hits"]
    assert found(run, *words)["hits"] == hits
    clips = sorted(Path("recordings/clips").glob("*/*.wav"), key=lambda path: path.name)
    assert len(clips) == 4
    for hit, clip in zip(hits, clips):
        cut = Sound.read(hit["path"], hit["start"], hit["end"])
        np.testing.assert_array_equal(Sound.read(clip).samples, cut.samples)


def test_audacity_gets_a_table_for_each_recording_even_of_one_name(run, truth):
    for site in ("north", "south"):
        Path("sites", site).mkdir(parents=True)
        shutil.copy(SECOND, Path("sites", site, "dawn.wav"))
    run("find", "marks.txt", "sites", "--format", "audacity", "-o", "labels")
    run("find", "marks.txt", SECOND, "--format", "audacity", "-o", "one.txt")
    assert len(read_table("one.txt")) >= 3
    for site in ("north", "south"):
        assert Path("labels", site, "dawn.wav.hits.txt").read_bytes() == Path("one.txt").read_bytes()


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("marks.txt recordings --label owl", "no example labelled 'owl'; it has chirrup, trill"),
        ("marks.txt recordings -o marks.txt", "overwritten"),
        ("marks.txt recordings -o recordings", "is a folder"),
        ("marks.txt recordings --format audacity", "a table for each recording"),
        ("marks.txt recordings --summary", "cannot share standard output"),
        ("marks.txt recordings --truth other.csv", "marks nothing in these recordings"),
        ("marks.txt missing.wav -o hits.txt", "missing.wav: no such file"),
        ("missing.txt recordings", "missing.txt: no such file"),
    ],
)
def test_what_cannot_be_done_is_one_line(run, truth, words, cause):
    Path("other.csv").write_text("path,start_s,end_s,label\nelsewhere.wav,1,2,trill\n")
    before = set(Path().rglob("*"))
    (line,) = run("find", *words.split(), status=2).stderr.splitlines()
    assert cause in line
    assert set(Path().rglob("*")) == before


def test_a_label_has_the_same_hits_whether_or_not_it_is_chosen(run, truth):
    every, one = (
        found(run, "marks.txt", "recordings", *words)["hits"] for words in ([], ["--label", "trill"])
    )
    assert [hit for hit in every if hit["label"] == "trill"] == one != []


def test_saved_finders_search_together(run, truth):
    for label in "chirrup", "trill":
        write_table([mark for mark in read_table("marks.txt") if mark.label == label], f"{label}.txt")
        run("find", f"{label}.txt", "--save", f"{label}.arcwise")
    hits = found(run, "chirrup.arcwise", "trill.arcwise", "recordings")["hits"]
    assert [hit["label"] for hit in hits] == [
        hit["label"] for hit in found(run, "marks.txt", "recordings")["hits"]
    ]
