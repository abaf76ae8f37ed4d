"""The names on a map outlive restarts, spreadsheets, moves and another run of ``discover``."""

import shutil
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from arcwise import InputError, Naming, read_table
from arcwise.signals.synthesis import recording
from tests.repertoires import write_map
from tests.studies import rows

STORED = Path(__file__).parent / "stored" / "0.2.0"


@pytest.fixture
def units(tmp_path, monkeypatch):
    """Six in each of two recordings."""
    monkeypatch.chdir(tmp_path)
    return [unit for seed in (0, 1) for unit in recording(6, 6, seed, path=f"song/{seed}.wav")[1]]


def opened(units, labels):
    events = [replace(unit, label="noise" if label == "-" else label) for unit, label in zip(units, labels)]
    places = np.random.default_rng(len(labels)).random((len(events), 2))
    return Naming(write_map(SimpleNamespace(events=events, map=places), "units.csv"))


def test_undo_outlives_a_restart_and_never_takes_another_tab_s_change(units):
    one = opened(units, "AABBCC")
    one.rename("A", "trill")
    own = max(one.changes)
    Naming("units.csv").rename("B", "trill")
    with pytest.raises(InputError, match="changed since"):
        one.undo(own)
    (again := Naming("units.csv")).undo()
    assert [unit.label for unit in read_table(again.path)] == ["trill", "trill", *"BBCC"]
    again.undo()
    with pytest.raises(InputError, match="nothing to undo"):
        one.undo()
    assert one.names == list("AABBCC")


def test_names_carry_over_to_a_map_with_one_more_recording(units):
    first = opened(units, "AABBC-")
    first.rename("A", "trill"), first.assign([4], "noise")
    second = opened(units, "BBAA-C" + "BBAC-D")
    assert second.names == ["trill", "trill", *"AA", "noise", "C", "trill", "trill", *"AC", "noise", "D"]
    assert [unit.label for unit in read_table("units.review/types.csv")] == second.names
    with pytest.raises(InputError, match="a later map"):
        first.rename("B", "buzz")
    second.undo()
    assert second.names == [unit.label for unit in second.units]


def test_a_letter_that_now_stands_for_another_type_is_not_merged_with_it(units):
    opened(units, "AABBCC").rename("B", "A")
    assert opened(units, "CCBBAA" + "BA").names == [*"AAAA", "A 2", "A 2", "A", "A 2"]


def test_names_outlast_a_map_that_lacks_their_units(units):
    opened(units, "AABBCC").rename("A", "trill")
    opened(units[6:], "AABBCC").rename("C", "buzz")
    assert opened(units, "AABBCC" + "DDEEFF").names == ["trill", "trill", *"BBCCDDEE", "buzz", "buzz"]


def test_a_spreadsheet_that_was_open_all_along_loses_nothing(units):
    naming = opened(units, "AABBCC")
    naming.rename("A", "trill")
    header, *lines = naming.path.read_text().splitlines()
    naming.rename("B", "buzz")

    def save(lines):
        naming.path.write_text("\n".join([f"{header},Notes", *(f"{line},heard" for line in lines[::-1])]))
        naming.refresh()

    save([*lines[:4], lines[4].replace(",C,", ",odd,")])
    assert naming.names == ["trill", "trill", "buzz", "buzz", "odd", "noise"]
    save(lines)
    assert naming.names == ["trill", "trill", "buzz", "buzz", "C", "C"]
    later = opened(units, "AABBCC" + "A")
    assert [(row["Notes"], row["verdict"]) for row in rows(later.path)] == [("heard", "")] * 6 + [("", "")]


def test_names_follow_a_recording_that_has_moved(units):
    opened(units, "AABBCC" * 2).rename("A", "trill")
    Path("song/0.wav").rename("song/dawn.wav")
    naming = Naming("units.csv")
    assert (naming.problems, naming.names.count("trill")) == ({}, 4)
    assert {Path(unit.path).name for unit in read_table(naming.path)} == {"dawn.wav", "1.wav"}


@pytest.mark.parametrize(
    ("table", "names"),
    [("units.csv", ["trill", "trill", *"BBB", "noise"]), ("later.csv", ["buzz", "buzz", *"BBBB", "buzz"])],
)
def test_the_maps_of_the_first_release_open_whole(units, table, names):
    shutil.copytree(STORED / "map", ".", dirs_exist_ok=True)
    before = Path("units.review/types.csv").read_bytes()
    naming = Naming(Path(table).replace("units.csv"))
    assert naming.names == Naming("units.csv").names == names
    assert [row["notes"] for row in rows(naming.path)][:2] == ["faint", ""]
    assert Path("units.review/types.csv.1.bak").read_bytes() == before
