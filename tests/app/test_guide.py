"""The app's next step, its pages of hits, its learning and its random stretches."""

import threading
from dataclasses import replace

from arcwise import Review, read_table
from arcwise.app import Server
from arcwise.signals.synthesis import recording
from tests.browser import click, drag_box, fits, next_step, opened, press, search
from tests.studies import brief, judged


def drawn(tab):
    tab.wait_for_function("() => grid.cells.every(({ node }) => node.plot.picture)")
    tab.wait_for_timeout(400)  # A key that was meant for the page before is ignored.
    return tab


def marked(hits):
    review = Review("sites")
    for hit in [hit for hit in hits if hit.label == "chirrup"][::2]:
        review.mark(replace(hit, score=None))
    return review


def test_a_page_is_judged_at_once_and_comes_back_as_it_was_left(browser, hits):
    with Server(Review("hits.csv")) as server, opened(browser, server.address, width=800) as tab:
        drawn(press(tab, "a", "v")).locator("#grid .tile").nth(1).click()
        tab.locator("#grid .tile").nth(2).click(modifiers=["Shift"])
        assert (tab.text_content("#accept-rest span"), fits(tab)) == ("Accept the other 18", True)
        press(tab, "Enter", "Enter")
        verdicts = ["POS", "POS", "NEG", "UNK", *["POS"] * 17]
        assert brief(read_table("hits.review/verdicts.csv")) == judged(*zip(hits, verdicts))
        assert tab.locator("#grid .tile").count() == 3
        assert (press(tab, "z").text_content("#tally"), tab.locator("#grid .NEG").count()) == (
            "1 accepted, 0 rejected",
            1,
        )
        press(drawn(tab), "x", "Enter")
        assert tab.text_content("#tally") == "2 accepted, 18 rejected, 1 unsure"
        assert press(drawn(tab), "Enter").is_visible("#empty")


def test_it_learns_in_the_background_and_the_hit_on_the_screen_stays(browser, hits, monkeypatch):
    monkeypatch.setattr("arcwise.study.guide.DOUBTFUL", (0, 1))
    monkeypatch.setattr("arcwise.app._searching._WORTH_LEARNING", 1)
    review, go_on = marked(hits), threading.Event()
    learn = review.learn
    review.learn = lambda labels: go_on.wait(60) and learn(labels)
    with Server(review) as server, opened(browser, server.address) as tab:
        assert (next_step(tab), next_step(search(tab, "g"))) == ("search", "teach")
        press(tab, "g").wait_for_timeout(400)
        shown = press(tab, "a").evaluate("desk.call")
        tab.wait_for_selector("#learning")
        go_on.set(), next_step(tab)
        assert (list(review.study.learnt_signatures()), tab.evaluate("desk.call")) == (["chirrup"], shown)
        press(tab, "r")
        assert [(hit.start, hit.verdict) for hit in review.verdicts()][-1] == (shown["start"], "NEG")
        next_step(tab), click(tab, "[data-step=measure]")
        assert tab.evaluate("[...desk.calls.values()].map(call => call.score)") == [
            hit.score for hit in review.select("sample")
        ]
        recording(8, 4, 9, path="sites/wood/20250504_053000.wav")
        tab.evaluate("dispatchEvent(new Event('focus'))")
        click(tab, "nav [value=browsing]").wait_for_selector("[title='20250504_053000.wav']")


def test_random_stretches_are_marked_blind_and_give_the_recall(browser, hits):
    (review := marked(hits)).search()
    with Server(review) as server, opened(browser, server.address) as tab:
        next_step(tab), click(tab, "#missed")
        while tab.is_visible("#stretch"):
            assert tab.evaluate("browser.calls.every(call => call.verdict)")
            (stretch,), known = review.stretches("chirrup"), brief(review.accepted())
            for hit in (hit for hit in hits if hit.label == "chirrup" and hit.path.endswith(stretch.path)):
                if judged((hit, "POS"))[0] not in known:
                    drag_box(tab, "browser.plot", hit)
            press(tab, "Enter")
        assert "10 of 10 calls in 6 random stretches" in tab.text_content("#said")
    assert review.study.learnt_signatures() == {}
