import codecs
from collections import Counter
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import pytest

from arcwise import InputError, read_examples, read_table
from arcwise.app import Server
from arcwise.report import repertoire as page
from arcwise.study.naming import Naming, has_map
from tests.browser import HOSTILE, answer, click, downloaded, fits, opened, press, settled
from tests.repertoires import repertoire, write_map


@pytest.fixture
def found(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_map(found := repertoire(tmp_path), "units.csv")
    return found


def place(tab, unit):
    frame = tab.locator("#map").bounding_box()
    x, y = tab.evaluate(f"[map.projection().across({unit}), map.projection().down({unit})]")
    return frame["x"] + x, frame["y"] + y


@pytest.mark.parametrize("served", [False, True])
def test_types_are_heard_split_merged_and_named(browser, found, tmp_path, monkeypatch, served):
    with ExitStack() as stack:
        if served:
            address = stack.enter_context(Server(Naming("units.csv"))).address
        else:
            monkeypatch.setattr(page, "MOST_SOUNDS", 12)
            page.write_repertoire(address := tmp_path / "map.html", found)
        tab = stack.enter_context(opened(browser, address, width=800))
        assert tab.text_content("#tally") == "48 units, 5 types"
        assert tab.get_attribute("#tree path", "d").count("M") == 4
        assert fits(tab)
        unit = found.events.index(found.typical["type 3"])
        tab.mouse.click(*place(tab, unit))
        tab.wait_for_function(
            f"() => map.unit.id === {unit} && map.plot.picture && player.audio.played.length > 0"
        )

        click(tab, ".type >> text=type 1").keyboard.press("s")
        answer(tab, HOSTILE)
        click(tab, ".type >> text=type 2")
        click(tab, "[aria-label='Select type 3 too']").keyboard.press("m")
        answer(tab, "mix")
        press(tab, "x", "z")
        x, y = place(tab, 1)
        tab.mouse.move(x - 40, y - 25), tab.mouse.down()
        for across, down in (40, -25), (40, 25), (-40, 25):
            tab.mouse.move(x + across, y + down)
        tab.mouse.up(), settled(tab).keyboard.press("n")
        answer(tab, "odd")
        tab.reload()
        assert settled(tab).text_content("#tally") == "48 units, 6 types"
        table = Path("units.review/types.csv") if served else downloaded(tab, "#download", tmp_path)
    names = [unit.label for unit in read_table(table)]
    kinds = {name: {true.label for true, own in zip(found.truth, names) if own == name} for name in names}
    assert (kinds["mix"], names[:3]) == ({"trill", "warble"}, ["odd"] * 3)
    assert sorted(map(list, (kinds["type 1"], kinds[HOSTILE]))) == [["fall"], ["rise"]]
    assert Counter(read_examples(table).labels) == Counter(names)
    assert has_map(table)


def test_naming_is_taken_up_again_and_never_costs_other_work(found):
    before, one, other = Path("units.csv").read_bytes(), Naming("units.csv"), Naming("units.csv")
    one.rename("type 2", "trill"), other.restore(other.rename("type 3", "trill")), other.assign([5], "noise")
    header, *lines = one.path.read_text().splitlines()
    one.path.write_text("\n".join([header, *sorted(lines)]))
    expected = [
        "noise" if at == 5 else e.label.replace("type 2", "trill") for at, e in enumerate(found.events)
    ]
    assert Naming("units.csv").names == expected
    assert Counter(read_examples(one.path).labels) == Counter(name for name in expected if name != "noise")
    assert Path("units.csv").read_bytes() == before
    with pytest.raises(InputError, match="numbered from 0 to 47"):
        one.assign([-1], "x")
    found.map += 1
    fresh = Naming(write_map(found, "units.csv"))
    assert (fresh.path, fresh.names) == (one.path, expected)


def test_quick_keys_act_on_what_they_chose_and_a_download_keeps_undo(browser, found, tmp_path):
    naming = Naming("units.csv")
    with Server(naming) as server, opened(browser, server.address) as tab:
        third, before = tab.locator(".type span").nth(2).text_content(), Counter(naming.names)
        [tab.keyboard.press(key) for key in ["ArrowDown"] * 3 + ["n"]]
        answer(tab, "Noise")
        assert naming.names.count("noise") == before["noise"] + before[third]
        (downloads := tmp_path / "a" / "Downloads").mkdir(parents=True)
        assert all(Path(unit.path).is_file() for unit in read_table(downloaded(tab, "#download", downloads)))
        press(tab, "z")
        assert naming.names == [unit.label for unit in found.events]
        click(tab, "#tiles .tile >> nth=1")
        press(press(tab, "x"), "m", *"zoo")
        assert naming.names.count("noise") == before["noise"] + 1


@pytest.mark.parametrize("served", [False, True])
def test_a_reload_keeps_the_colours_the_tree_and_undo(browser, found, tmp_path, served):
    found.events = [replace(unit, score=0.5, extra={"notes": "é"}) for unit in found.events]
    with ExitStack() as stack:
        if served:
            address = stack.enter_context(Server(Naming(write_map(found, "units.csv")))).address
        else:
            page.write_repertoire(address := tmp_path / "map.html", found)
        tab = stack.enter_context(opened(browser, address))
        first = tab.inner_html("#kinds")
        click(tab, ".type >> text=type 2").keyboard.press("n")
        answer(tab, "type 1")
        click(tab, ".type >> text=type 4").keyboard.press("n")
        answer(tab, "buzz")
        named = press(tab, "Escape").inner_html("#kinds")
        table = downloaded(tab, "#download", tmp_path)
        tab.reload()
        assert settled(tab).inner_html("#kinds") == named != first
        assert press(tab, "z", "z", "Escape").inner_html("#kinds") == first
    assert table.read_bytes().startswith(codecs.BOM_UTF8)
    assert {(unit.score, unit.extra["notes"]) for unit in read_table(table)} == {(0.5, "é")}
