import shutil
from dataclasses import replace
from datetime import date
from pathlib import Path

import pytest

from arcwise import InputError, InputWarning, read_table, write_table
from arcwise.study.review import Review
from benchmarks.accuracy.rounds import rounds, tasks
from tests.browser import HOSTILE
from tests.studies import brief, judged, limited, rows, write_study

TABLE = Path("hits.review/verdicts.csv")


@pytest.fixture
def hits(tmp_path, monkeypatch):
    (tmp_path / "project").mkdir()
    monkeypatch.chdir(tmp_path / "project")
    return write_study(Path.cwd())


def test_each_action_is_on_disk_and_can_be_undone_and_the_input_is_untouched(hits):
    before, review = Path("hits.csv").read_bytes(), Review("hits.csv")
    review.judge(hits[0], "NEG"), review.judge(hits[0], "POS"), review.judge(hits[1], "UNK")
    said = judged((hits[0], "POS"), (hits[1], "UNK"))
    assert brief(read_table(TABLE)) == said
    review.relabel(hits[2], "owl")
    change = review.relabel(hits[2], HOSTILE)
    assert brief(read_table(TABLE)) == said + judged(
        (hits[2], "NEG"), (replace(hits[2], label=HOSTILE), "POS")
    )
    assert rows(TABLE)[-1]["label"].startswith("'=")
    review.undo(change)
    assert [event.label for event in Review("hits.csv").accepted()] == [hits[0].label, "owl"]
    with pytest.raises(InputError, match="changed since"):
        review.undo(change)
    review.judge(hits[2], None)
    assert brief(read_table(TABLE)) == said
    assert Path("hits.csv").read_bytes() == before


def test_a_hit_stays_judged_however_far_its_bounds_are_redrawn(hits):
    Review("hits.csv").redraw(hits[0], hits[0].start, hits[0].start + 0.05, 2000, 3000)
    review = Review("hits.csv")
    review.judge(call := review.select()[0], "UNK")
    assert (round(call.duration, 6), call.low, call.score, call.verdict) == (0.05, 2000, 0.99, "POS")
    assert [call.verdict for call in Review("hits.csv").select()] == ["UNK"] + [None] * (len(hits) - 1)


def test_verdicts_follow_moved_hits_one_each_and_outlive_lost_ones(hits):
    review = Review("hits.csv")
    review.judge(hits[0], "POS"), review.judge(hits[1], "POS")
    twins = [replace(hits[0], start=hits[0].start + shift, end=hits[0].end + shift) for shift in (0.1, 0.05)]
    write_table([*twins, twins[1], *hits[2:]], "hits.csv")
    review = Review("hits.csv")
    assert [call.verdict for call in review.select()[:3]] == [None, "POS", None]
    assert brief(review.accepted()) == judged((hits[0], "POS"), (hits[1], "POS"))


def test_two_programs_and_a_spreadsheet_share_the_table(hits):
    one, other = Review("hits.csv"), Review("hits.csv")
    one.judge(hits[0], "POS"), other.judge(hits[1], "NEG")
    header, *lines = TABLE.read_text().splitlines()
    TABLE.write_text("\r\n".join([f"Notes,{header}", *(f"windy,{line}" for line in lines)]))
    one.judge(hits[2], "POS"), other.judge(hits[0], "UNK")
    assert [(row["verdict"], row["Notes"]) for row in rows(TABLE)] == [
        ("NEG", "windy"),
        ("POS", ""),
        ("UNK", "windy"),
    ]


def test_saving_the_table_of_verdicts_changes_no_path(hits):
    Review("hits.csv").judge(hits[0], "POS")
    review = Review("hits.csv")
    before = [event.path for event in review.verdicts()]
    TABLE.write_text(TABLE.read_text().replace("POS", "NEG"))
    assert [(event.path, event.verdict) for event in review.verdicts()] == [(before[0], "NEG")]


def test_a_failed_write_changes_nothing_and_a_stranger_s_file_is_refused(hits):
    Path("hits.review").write_text("in the way")
    with pytest.raises(InputError, match="cannot be written"):
        Review("hits.csv")
    Path("hits.review").unlink()
    review = Review("hits.csv")
    with limited("query_only = ON"), pytest.raises(InputError, match="cannot be written"):
        review.judge(hits[0], "POS")
    assert review.verdicts() == []
    TABLE.write_text("name,age\nAda,3\n")
    with pytest.raises(InputError, match="needs the columns"):
        review.judge(hits[0], "POS")
    assert TABLE.read_text() == "name,age\nAda,3\n"


def test_verdicts_are_kept_while_their_recording_is_unplugged(hits):
    Review("hits.csv").judge(hits[0], "POS")
    Path("sites/marsh").rename("../away")
    with pytest.warns(InputWarning, match="no such file"):
        review = Review("hits.csv")
    review.judge(hits[-1], "POS")
    assert len(review.problems) == 3
    assert brief(review.accepted()) == judged((hits[0], "POS"), (hits[-1], "POS"))
    Path("../away").rename("sites/marsh")
    assert Review("hits.csv").select()[0].verdict == "POS"


def test_orders_and_filters(hits):
    review = Review("hits.csv")

    def scores(*order, **only):
        return [call.score for call in review.select(*order, **only)]

    assert scores(site="quarry") == scores(recording="QUARRY/2025") == [hit.score for hit in hits[12:16]]
    assert scores(least=0.9, most=0.96) == [0.96, 0.93, 0.9]
    assert scores(since=date(2025, 5, 3)) == [hit.score for hit in hits[10:12] + hits[20:]]
    assert scores(until=date(2025, 5, 1), label="chirrup", site="quarry") == []
    assert scores("teach", 2) == [0.51, 0.48]
    cell = {"label": "trill", "site": "quarry"}
    review.judge(*review.select("confirm", **cell), "NEG")
    assert scores("confirm", **cell) == [hits[13].score]
    review.judge(hits[15], "POS")
    assert scores("confirm", **cell) == []
    assert scores(verdict="NEG") == [hits[12].score]
    assert scores("sample", site="wood") == scores("sample")


@pytest.mark.parametrize("label", ["", "NEG", "a\0b"])
def test_a_label_that_a_table_would_misread_is_refused(hits, label):
    with pytest.raises(InputError, match="label"):
        Review("hits.csv").mark(replace(hits[0], label=label))


def test_a_study_from_a_folder_in_rounds_which_moves_with_its_project(hits, run, tmp_path):
    chirrups = [replace(hit, score=None) for hit in hits if hit.label == "chirrup"]
    review = Review(tmp_path / "project" / "sites")
    with pytest.raises(InputError, match="nothing to learn"):
        review.search()
    marks = [review.mark(call) for call in chirrups[:4]]
    seen = []
    stopped = review.search(lambda share: seen.append(len(review.select())) or share > 0.6)
    assert (len(stopped.clocks), seen[0] > 0) == (4, True)
    review.search()
    review.judge(last := review.select("time", least=0.5)[-1], "NEG")
    review.undo(marks[0])
    assert review.search().record.counts == {"chirrup": 3}

    shutil.copytree(tmp_path / "project", "copy")
    again = Review("copy/sites")
    assert again.table.name == "hits-3.csv"
    assert {Path(call.path).resolve().parents[2].name for call in again.select()} == {"copy"}
    assert brief(again.verdicts()) == judged(*((call, "POS") for call in chirrups[1:4]), (last, "NEG"))
    assert len(again.accepted()) == 3
    assert "at 2 of 3 sites" in run("survey", "copy/sites.review", "-o", "out").stdout


def test_the_marks_of_find_are_learnt_from_and_no_command_replaces_the_verdicts(hits, run):
    marks = [replace(hit, score=None) for hit in hits[:8]]
    write_table(marks, "marks.txt")
    run("find", "marks.txt", "project/sites", "-o", "hits.txt")
    review = Review("hits.txt")
    assert brief(review.accepted()) == judged(*((mark, "POS") for mark in marks))
    review.judge(marks[0], "NEG")
    assert sum(review.search().record.counts.values()) == 7
    assert len(read_table(TABLE)) == 8
    run("learn", TABLE, "-o", "model")
    assert "verdicts.csv.1.bak" in run("find", "marks.txt", "project/sites", "-o", TABLE).stderr


def test_clips_are_learnt_from_again_and_are_no_detections(hits, run):
    write_table(hits[:8], "some.csv")
    run("find", "some.csv", "project/sites/marsh", "--clips", "clips", "--top", 6)
    run("find", "clips", "project/sites/wood", "-o", "hits.txt")
    review = Review("hits.txt")
    assert review.accepted() == []
    review.judge(review.select()[0], "POS")
    assert sum(review.search().record.counts.values()) == 7


@pytest.mark.parametrize(("n_accepted", "n_learnt"), [(0, 5), (2, 2)])
def test_rows_with_no_score_are_marks_unless_they_are_being_checked(hits, n_accepted, n_learnt):
    write_table([replace(hit, score=None, label="") for hit in hits if hit.label == "trill"][:5], "marks.csv")
    review = Review("marks.csv")
    for call in review.select(limit=n_accepted):
        review.judge(call, "POS")
    assert review.search().record.counts == {"event": n_learnt}
    assert len(Review("marks.csv").accepted()) == n_learnt
    assert [call.score for call in Review("marks.csv", original=True).select()] == [None] * 5


def test_one_recording_can_be_marked_and_a_mark_renamed(hits):
    review = Review(hits[0].path)
    review.mark(replace(hits[0], score=None))
    review.relabel(hits[0], "owl")
    assert brief(review.verdicts()) == judged((replace(hits[0], label="owl"), "POS"))


def test_verdicts_improve_the_search_of_other_real_recordings(data):
    before, *_, after = rounds(*next(tasks(data / "field" / "boobook")), "teach")[4:]
    assert after > max(before, 0.9)
