"""No action that was acknowledged is lost, and what 0.2.0 stored opens whole."""

import json
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

from arcwise import InputError, InputWarning, Review, survey
from tests.studies import brief, limited, rows, write_study

STORED = Path(__file__).with_name("stored") / "0.2.0"
JUDGING = """
from arcwise import Event, Review
review = Review("hits.csv")
for at in range(len(review.verdicts()), 10_000):
    review.mark(Event("sites/marsh/20250501_053000.wav", at / 2000, (at + 0.5) / 2000, "tick"))
    print(at + 1, flush=True)
"""


@pytest.fixture
def hits(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write_study("")


def test_a_kill_at_any_moment_loses_nothing_that_was_acknowledged(hits, rng):
    for pause in rng.uniform(0, 0.05, 3):
        with subprocess.Popen([sys.executable, "-c", JUDGING], stdout=subprocess.PIPE, text=True) as child:
            first = child.stdout.readline()
            time.sleep(pause)
            child.kill()
            acknowledged = int([first, *child.stdout][-1])
        kept = len(Review("hits.csv").verdicts())
        assert acknowledged <= kept <= acknowledged + 1
        assert len(rows("hits.review/verdicts.csv")) == kept


def test_a_full_disk_refuses_an_action_and_keeps_the_others(hits):
    review, given = Review("hits.csv"), []
    with (
        limited("max_page_count = 1"),
        pytest.raises(InputError, match=r"cannot be written .*full"),
    ):  # As it is.
        given.extend(review.relabel(hits[0], f"{at} {'x' * 150}") for at in range(100))
    assert given
    for each in review, Review("hits.csv"):
        assert [call.label for call in each.accepted()] == [given[-1].added[-1].event.label]


def test_a_table_that_a_spreadsheet_has_locked_is_written_later(hits, monkeypatch):
    review = Review("hits.csv")

    def refuse(*_, **__):
        raise InputError("verdicts.csv: cannot be written")

    with monkeypatch.context() as locked:
        locked.setattr("arcwise.study.edited.text_output", refuse)
        with pytest.warns(InputWarning, match="Nothing is lost"):
            review.judge(hits[0], "POS")
    Review("hits.csv")
    assert [row["verdict"] for row in rows("hits.review/verdicts.csv")] == ["POS"]


def test_a_damaged_database_is_named_and_the_table_rebuilds_it(hits):
    Review("hits.csv").judge(hits[0], "NEG")
    shutil.copytree(Path.cwd(), "copy", ignore=shutil.ignore_patterns("copy"))
    (database := Path("copy/hits.review/study.sqlite")).write_text("not a database" * 100)
    with pytest.raises(InputError, match="is damaged"):
        Review("copy/hits.csv")
    database.unlink()
    assert Review("copy/hits.csv").select()[0].verdict == "NEG"


def test_a_study_that_is_open_can_be_moved_and_then_saves_nothing_in_silence(hits):
    (review := Review("hits.csv")).judge(hits[0], "NEG")
    Path("hits.review").rename("é #1%20.review")
    with pytest.raises(InputError, match="cannot be written"):
        review.judge(hits[1], "NEG")
    assert len(Review("é #1%20.review").verdicts()) == 1


def stored_files():
    return {path: path.read_bytes() for path in Path().glob("found*/*") if "sqlite" not in path.name}


def test_a_review_of_the_first_release_opens_whole(hits):
    shutil.copytree(STORED, ".", dirs_exist_ok=True)
    answers, before = json.loads(Path("answers.json").read_text()), stored_files()

    def listed(events):
        return list(map(list, brief(events)))

    found = survey("found.review", threshold=0.5)
    assert {label: listed(own.detections) for label, own in found.labels.items()} == answers["detections"]
    assert (round(sum(found.seconds.values())), stored_files()) == (answers["seconds"], before)
    for review in Review("found.csv"), Review("found.csv"):
        assert (listed(review.select("time")), listed(review.select("sample"))) == (
            answers["calls"],
            answers["sample"],
        )
    assert set(before.values()) < set(stored_files().values())
    assert [row["notes"] for row in rows("found.review/verdicts.csv")].count("windy") == 1
    (owl,) = review.select(label="owl")
    review.judge(next(call for call in review.select(verdict="NEG") if call.start == owl.start), None)
    assert review.select(label="owl") == []


def test_a_migration_that_fails_changes_nothing(hits):
    shutil.copytree(STORED, ".", dirs_exist_ok=True)
    table = Path("found.review/verdicts.csv")
    table.write_text((whole := table.read_text()).replace("NEG", "nope"))
    before = stored_files()
    with pytest.raises(InputError, match=r"line \d+: .*nope"):
        Review("found.csv")
    assert stored_files() == before
    table.write_text(whole)
    assert len(Review("found.csv").verdicts()) == whole.count("\n") - 1
