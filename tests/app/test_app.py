import threading
import time
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import pytest

from arcwise import read_table, write_table
from arcwise.app import Server
from arcwise.report import survey as survey_page
from arcwise.study.review import Review
from tests.browser import HOSTILE, answer, click, downloaded, drag_box, fits, opened, press, search, settled
from tests.studies import brief, judged, rows


@contextmanager
def app(browser, source="hits.csv", **options):
    with Server(Review(source)) as server, opened(browser, server.address, **options) as tab:
        yield tab


def saved(name="hits"):
    return read_table(f"{name}.review/verdicts.csv")


@pytest.mark.filterwarnings("ignore:.*broken")
def test_a_study_from_the_first_box_to_the_history(browser, hits, tmp_path, monkeypatch):
    monkeypatch.setattr(survey_page, "FIGURES", {})
    Path("sites/wood/broken.wav").write_text("not sound")
    marks = [hit for hit in hits[:8] if hit.label == "chirrup"]
    with app(browser, "sites", width=800, color_scheme="dark") as tab:
        assert "broken.wav" in tab.text_content("#problems")
        for at, mark in enumerate(marks):
            press(tab, *["n"] * (at == 2))
            drag_box(tab, "browser.plot", mark)
            answer(tab, "" if at else "chirrup")
        assert fits(tab)
        for mark, drawn in zip(marks, saved("sites"), strict=True):
            assert (drawn.start, drawn.end, drawn.low / 1e4) == pytest.approx(
                (mark.start, mark.end, 0.15), abs=0.02
            )
        assert "recordings" in search(tab).text_content("#said")
        tab.wait_for_timeout(400)  # Keys are held off for a moment when the list changes of itself.
        press(tab, "a", "a")
        search(tab)
        assert tab.text_content("#tally") == "6 accepted, 0 rejected"
        assert tab.locator(".tile.POS").count() == 6
        assert fits(tab)
        tab.click("#export summary")
        assert len(read_table(downloaded(tab, "text=for Raven", tmp_path))) == 6
        press(tab, "3")
        assert (
            "from 6 examples of chirrup" in tab.frame_locator("#results").locator("#methods").text_content()
        )
    assert [row["2025-05-01"] for row in rows("sites.review/survey/history_chirrup.csv")] == ["1", "0", "1"]


def test_judging_by_keys_and_typing_that_is_no_verdict(browser, hits):
    with app(browser) as tab:
        tab.click("[name=recording]")
        tab.keyboard.type("quarry")
        press(tab, "Enter")
        assert (tab.text_content("#range"), Path("hits.review/verdicts.csv").exists()) == ("1 of 4", False)
        click(tab, "#reset").wait_for_selector("text=1 of 24")
        for key in "arul":
            tab.keyboard.press(key)
        answer(tab, HOSTILE)
        press(tab, "a", "z", "Control+a", "b", "ArrowRight", "a", "Shift+ArrowUp", "Enter")
        *verdicts, redrawn = saved()
        assert brief(verdicts) == judged(
            *zip(hits, ["POS", "NEG", "UNK", "NEG"]), (replace(hits[3], label=HOSTILE), "POS")
        )
        assert brief([redrawn]) == judged((hits[4], "POS"))
        assert (redrawn.end > hits[4].end + 0.005, redrawn.low > hits[4].low) == (True, True)
        assert press(tab, "ArrowLeft").text_content("#hit .state") == f"is {HOSTILE}"
        click(tab, "[value=confirm]").select_option("[name=site]", label="quarry")
        assert "0.60" in press(settled(tab), "r").text_content("#hit .detail")
        assert press(tab, "a").is_visible("#empty")
        assert "0.60" in press(tab, "z").text_content("#hit .detail")


def test_a_hit_and_its_example_share_a_scale_and_a_speed_and_play(browser, hits):
    Review("hits.csv").redraw(hits[0], hits[0].start, hits[0].end, 3000, 7000)
    with app(browser) as tab:
        tab.select_option("[name=label]", label=hits[0].label)
        settled(tab).wait_for_function("() => desk.hit.picture && desk.example.picture")
        scale = (
            "p => [p.view.low, p.view.high, p.clip.speed, (p.view.end - p.view.start) / p.field.clientWidth]"
        )
        hit, example = tab.evaluate(f"[desk.hit, desk.example].map({scale})")
        assert hit == pytest.approx(example)
        assert (hit[0] < 1500, hit[1] > 7000) == (True, True)
        assert tab.locator("#hit .pitches").text_content() == tab.locator("#example .pitches").text_content()
        press(tab, "w").wait_for_function("() => player.audio.played.length > 0 && player.audio.duration > 2")


def test_two_tabs_see_each_other_and_a_stopped_app_says_so(browser, hits):
    server = Server(Review("hits.csv"))
    with server, opened(browser, server.address, expected=["Failed to load"]) as tab:
        (other := tab.context.new_page()).goto(server.address)
        press(settled(other), "ArrowRight", "r")
        press(tab, "a")
        other.wait_for_selector(".tile.POS")
        assert brief(saved()) == judged((hits[1], "NEG"), (hits[0], "POS"))
        tab.route("**/api/**", lambda route: route.abort())
        assert "nothing more is saved" in press(tab, "a", "a").text_content("#said")
        assert tab.text_content("#range") == "3 of 24"


@pytest.mark.filterwarnings("ignore:.*not searched")
def test_hits_can_be_judged_while_they_arrive_and_a_search_can_be_stopped(browser, hits):
    review, go_on = Review("sites"), threading.Event()
    for hit in [hit for hit in hits[16:] if hit.label == "chirrup"]:
        review.mark(replace(hit, score=None))
    whole = review.search
    review.search = lambda follow, **how: whole(lambda share: go_on.wait(60) and follow(share), **how)
    with Server(review) as server, opened(browser, server.address) as tab:
        press(tab, "s").wait_for_function("() => search.running && desk.call?.site === 'marsh'")
        settled(tab).wait_for_timeout(450)  # Keys are ignored for 0.4 s after another call has come up.
        press(tab, "r")
        click(tab, "#stop"), go_on.set()
        tab.wait_for_selector("text=Stopped.")
        assert (tab.locator(".tile.NEG").count(), len(review.survey().recordings)) == (1, 1)


def test_a_recording_plays_on_past_the_end_of_its_view(browser, hits):
    with app(browser, "sites") as tab:
        press(tab, *"+++++", "Space")
        start = tab.evaluate("browser.view.start")
        tab.wait_for_function(f"() => browser.view.start > {start} + 0.3 && player.plot")


def slowed(review, name):
    own = getattr(review, name)
    setattr(review, name, lambda *arguments: time.sleep(0.15) or own(*arguments))
    return review


def test_quick_keys_and_double_clicks_against_a_slow_server(browser, hits):
    with Server(slowed(Review("hits.csv"), "judge")) as server, opened(browser, server.address) as tab:
        tab.dblclick("[data-verdict=POS]")
        assert settled(tab).text_content("#tally") == "1 accepted, 0 rejected"
        press(tab, "r", "u", "a", "z", "r")
        assert brief(saved()) == judged(*zip(hits, ["POS", "NEG", "UNK", "NEG"]))
        tab.reload()
        assert press(settled(tab), "z").text_content("#range") == "4 of 24"
        assert len(saved()) == 3


def test_a_long_list_is_held_a_window_at_a_time(browser, hits, monkeypatch):
    monkeypatch.setattr("arcwise.app._review._WINDOW", 48)
    many = [replace(hits[0], start=at / 50, end=(at + 0.5) / 50, score=1 - at / 1000) for at in range(300)]
    write_table(
        [replace(hit, verdict="NEG" if 0 < at < 200 else None) for at, hit in enumerate(many)], "hits.csv"
    )
    with app(browser) as tab:
        assert press(tab, "a").text_content("#range") == "201 of 300"
        assert press(tab, "z").text_content("#range") == "1 of 300"
        for _ in range(4):
            click(tab, "#later")
        assert (tab.text_content("#range"), tab.evaluate("desk.ids.length")) == ("193 of 300", 144)


def test_settings_are_kept_and_the_survey_follows_another_tab(browser, hits, monkeypatch):
    monkeypatch.setattr(survey_page, "FIGURES", {})
    with Server(Review("hits.csv", "sites")) as server, opened(browser, server.address) as tab:
        click(press(tab, "3"), "[name=night]").reload()
        assert settled(tab).wait_for_selector("text=Each site and night")
        methods = press(tab, "3").frame_locator("#results").locator("#methods")
        assert "one occasion a night" in methods.text_content()
        Review("hits.csv").judge(hits[0], "NEG")
        methods.get_by_text("(1 rejected)").wait_for()


def test_a_label_is_renamed_and_a_skipped_hit_of_the_sample_is_pointed_out(browser, hits):
    with app(browser) as tab:
        tab.select_option("[name=label]", label="trill")
        press(click(settled(tab), "[value=sample]"), "ArrowRight", "a", "a", "a")
        assert "A hit was skipped" in tab.text_content("#purpose")
        click(tab, "#reset").wait_for_selector("text=of 24")
        label = tab.text_content("#hit strong")
        tab.keyboard.press("m")
        tab.keyboard.type("NEG\n")
        assert tab.is_visible("#ask")
        assert answer(tab, "s").text_content("#hit strong") == "NEGs"
        assert label not in tab.text_content("[name=label]")


def click_box(tab, call):
    frame, view = tab.locator("#sonogram .field").bounding_box(), tab.evaluate("browser.view")
    across = ((call.start + call.end) / 2 - view["start"]) / (view["end"] - view["start"])
    down = (view["high"] - (call.low + call.high) / 2) / (view["high"] - view["low"])
    tab.mouse.click(frame["x"] + across * frame["width"], frame["y"] + down * frame["height"])


def test_a_chosen_box_outlasts_a_search_and_undo_shows_what_it_changed(browser, hits):
    review = Review("sites")
    marks = [replace(hit, score=None) for hit in hits[7::-1] if hit.label == "chirrup"]
    list(map(review.mark, marks))
    with app(browser, "sites") as tab:
        click_box(tab, marks[-1])
        press(search(tab), "1", "Delete")
        assert brief(saved("sites")) == judged(*((mark, "POS") for mark in marks[:-1]))
        first = tab.text_content("#now")
        assert press(tab, "n", "n").text_content("#now") != first
        assert (press(tab, "z").text_content("#now"), len(saved("sites"))) == (first, len(marks))


def test_a_time_and_a_band_are_typed_in_the_units_of_the_axes(browser, hits):
    with app(browser, "sites") as tab:
        press(tab, "+", "+")
        for field, text in ("#time", "0:03.5"), ("[name=high]", "1.5"), ("[name=low]", "200"):
            tab.fill(field, text)
            press(tab, "Enter")
        assert tab.evaluate("browser.view") == {"start": 3.5, "end": 5.5, "low": 200, "high": 1500}
        assert tab.text_content("#band span") == tab.text_content("#sonogram .pitches b") == "Hz"


def test_the_buttons_accept_new_bounds_and_clear_a_verdict(browser, hits):
    with app(browser) as tab:
        click(press(tab, "b", "ArrowRight"), "[data-verdict=POS]")
        assert [(call.verdict, call.end > hits[0].end) for call in saved()] == [("POS", True)]
        click(tab, "#desk [data-key=c]")
        assert saved() == []


def test_exports_suit_excel_and_raven_counts_the_recordings_with_no_call(browser, hits, tmp_path):
    Review("hits.csv", "sites").relabel(hits[8], "mésange")
    with app(browser) as tab:
        raven, sheet = (
            downloaded(click(tab, "#export summary"), f"text=for {program}", tmp_path)
            for program in ("Raven", "a spreadsheet")
        )
    assert (sheet.read_text("utf-8")[0], sheet.read_text("utf-8").count("mésange")) == ("\ufeff", 1)
    header, line = (line.split("\t") for line in raven.read_text("utf-8").splitlines())
    assert float(line[header.index("Begin Time (s)")]) == pytest.approx(2 * 8 + hits[8].start)
