"""A search to the same table does only what is new, and gives what a search from nothing gives."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from arcwise import Finder, InputWarning, Sound, search, write_table
from arcwise.signals.synthesis import recording

KINDS = "rise", "fall", "trill"


@pytest.fixture
def calls(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return [call for at in range(2) for call in record(at)]


@pytest.fixture
def heard(monkeypatch):
    """The recordings and labels that have been searched since it was last cleared."""
    from arcwise.workflows import finding

    searched, hits = set(), finding.hits

    def noting(detectors, section, *arguments, **options):
        searched.update((Path(section.path).stem, each.plan.label) for each in detectors)
        return hits(detectors, section, *arguments, **options)

    monkeypatch.setattr(finding, "hits", noting)
    return searched


def record(at):
    return recording(20, 12, at, kinds=KINDS, path=f"sites/{at}.wav")[1]


def marks(calls, *labels):
    return [call for call in calls if call.label in labels][:8]


def again(examples, heard, recordings="sites", **options):
    """What was searched, once the table and the rest are seen to equal those of a search from nothing."""
    fresh = search(examples, recordings, **options)
    heard.clear()
    found = search(examples, recordings, output="hits.csv", **options)
    assert (found.hits, found.best, found.record.effort) == (fresh.hits, fresh.best, fresh.record.effort)
    assert found.hits
    return set(heard)


def test_only_new_recordings_and_labels_are_searched(calls, heard):
    rises, falls = marks(calls, "rise"), marks(calls, "fall")
    assert again(rises, heard) == {("0", "rise"), ("1", "rise")}
    assert again(rises, heard) == set()
    record(2)
    assert again(rises, heard) == {("2", "rise")}
    assert again(rises + falls, heard) == {(name, "fall") for name in "012"}
    assert again(rises[1:] + falls, heard) == {(name, "rise") for name in "012"}
    Path("sites/2.wav").unlink()
    assert again(falls, heard) == set()


def test_recordings_that_one_search_left_out_cost_the_next_nothing(calls, heard):
    rises = marks(calls, "rise")
    assert again(rises, heard, "sites/0.wav") == {("0", "rise")}
    assert again(rises, heard, "sites/1.wav") == {("1", "rise")}
    assert again(rises, heard) == set()


def test_a_label_that_comes_takes_sounds_from_an_earlier_one_and_gives_them_back(calls, heard):
    mixed = [replace(call, label="any") for call in marks(calls, "rise", "fall")]
    both = mixed + marks(calls[12:], "fall")
    alone = search(mixed, "sites", output="hits.csv").hits
    assert again(both, heard) == {("0", "fall"), ("1", "fall")}
    together = search(both, "sites").hits
    assert together == list(Finder().fit(both).find("sites"))
    assert len([hit for hit in together if hit.label == "any"]) < len(alone)
    assert again(mixed, heard) == set()


def test_neither_a_move_nor_a_new_name_nor_a_higher_threshold_costs_anything(calls, heard):
    again(rises := marks(calls, "rise"), heard)
    shutil.move("sites", "moved")
    rises = [replace(call, path=f"moved/{Path(call.path).name}", label="wren") for call in rises]
    assert again(rises, heard, "moved", threshold=0.8) == set()
    assert len(again(rises, heard, "moved", threshold=0.7)) == 2


def test_a_recording_that_has_changed_or_had_a_problem_is_searched_again(calls, heard):
    record(2), record(3)
    Path("sites/3.wav").write_bytes(Path("sites/3.wav").read_bytes()[:300_000])
    with pytest.warns(InputWarning, match="cut short"):
        again(rises := marks(calls, "rise"), heard)
    Sound(Sound.read("sites/2.wav").samples[::-1], 16_000).write("sites/2.wav")
    with pytest.warns(InputWarning, match="cut short"):
        assert again(rises, heard) == {("2", "rise"), ("3", "rise")}


@pytest.mark.parametrize("work", ["", "not base64", 7, "eJwDAAAAAAE="])
def test_work_that_is_damaged_is_done_again(calls, heard, work):
    again(rises := marks(calls, "rise"), heard)
    kept = Path("hits.csv.search.json")
    kept.write_text(json.dumps(json.loads(kept.read_text()) | {"work": work}))
    assert len(again(rises, heard)) == 2


def test_one_label_is_searched_without_those_in_other_bands(calls, heard):
    low = [replace(call, label="hum", low=100, high=300) for call in marks(calls, "trill")]
    write_table(marks(calls, "rise") + marks(calls, "fall") + low, "marks.csv")
    assert {label for _, label in again("marks.csv", heard, labels=["rise"])} == {"rise", "fall"}


def test_a_new_labels_marks_beside_another_labels_verdicts_leave_that_label_as_it_was(calls, heard):
    rejected = [replace(calls[20], label="rise", score=0.5, verdict="NEG")]
    again(taught := marks(calls[:12], "rise") + rejected, heard)
    assert again(taught + marks(calls[12:], "fall"), heard) == {("0", "fall"), ("1", "fall")}
