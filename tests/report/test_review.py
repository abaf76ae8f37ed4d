from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest
from click.testing import CliRunner

from arcwise import Finder, load, read_table, write_table
from arcwise.cli import main
from arcwise.report import review
from arcwise.study.review import Review
from tests.browser import HOSTILE, answer, chromium, click, downloaded, drag_box, fits, opened, press, settled
from tests.studies import brief, judged, write_study


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def search(tmp_path_factory):
    """The last six calls were marked."""
    folder = tmp_path_factory.mktemp("survey")
    hits = [replace(e, label=HOSTILE) if e.label == "trill" else e for e in write_study(folder)]
    finder = Finder().fit(marks := [replace(hit, score=None) for hit in hits[-6:]])
    names = {example.label: example.name for example in finder.examples_}
    hits = [replace(hit, example=names[hit.label]) for hit in hits]
    write_table(hits, folder / "hits.csv")
    review.write_review(folder / "review.html", hits[::-1], finder)
    return folder, finder, marks, hits


def test_the_best_hit_comes_first_with_its_picture_sound_and_example(browser, search):
    folder, _, _, hits = search
    with opened(browser, folder / "review.html", width=800) as tab:
        assert tab.locator(".tile .name").all_text_contents() == [f"{e.score:.2f} {e.label}" for e in hits]
        assert tab.locator(".tile.POS").count() == 6
        assert tab.text_content("#example .source") in hits[0].example
        assert fits(tab)
        tab.wait_for_function("() => document.images.length === 26")
        press(tab, "Space").wait_for_function("() => player.audio.played.length > 0")
        assert tab.evaluate("player.audio.played.start(0)") == pytest.approx(hits[0].start - 0.12, abs=0.05)
        assert tab.evaluate("player.audio.duration") == pytest.approx(
            hits[0].end + 3 * hits[0].duration, abs=0.15
        )
        tab.select_option("[name=label]", label=HOSTILE)
        assert settled(tab).locator(".tile").count() == 14


def test_the_page_orders_and_narrows_as_the_app_does(browser, search):
    folder, _, marks, _ = search
    app = Review(folder / "hits.csv", verdicts=marks)
    with opened(browser, folder / "review.html") as tab:
        for order, only in [
            ("teach", {}),
            ("confirm", {}),
            ("sample", {"label": HOSTILE}),
            ("time", {"least": 0.7}),
            ("best", {"site": "wood", "verdict": "POS"}),
        ]:
            ids = tab.evaluate("([order, only]) => store.select(order, only).ids", [order, only])
            scores = tab.evaluate("ids => ids.map(id => calls.get(id).score)", ids)
            arranged = sorted if order in ("confirm", "time") else list
            assert arranged(scores) == arranged(call.score for call in app.select(order, **only)) != []


def test_verdicts_survive_a_reload_and_feed_the_next_search(browser, search, tmp_path):
    folder, _, marks, hits = search
    with opened(browser, folder / "review.html") as tab:
        press(tab, "a", "r", "ArrowRight", "u", "a", "ArrowLeft", "c", "Control+a").keyboard.press("l")
        answer(tab, "owl")
        drag_box(tab, "desk.hit", redrawn := replace(hits[5], start=hits[5].end - 0.1, high=4000))
        settled(tab).reload()
        assert settled(tab).text_content("#tally") == "8 accepted, 2 rejected, 1 unsure"
        assert tab.text_content("#range") == "3 of 24"
        table = downloaded(tab, "#download", tmp_path)
    events, owl = read_table(table), replace(hits[4], label="owl")
    assert [event.start for event in events if event.score == hits[5].score] == pytest.approx(
        [redrawn.start], abs=0.01
    )
    fresh = (hits[0], "POS"), (hits[1], "NEG"), (hits[3], "UNK"), (hits[4], "NEG"), (owl, "POS")
    others = [event for event in events if event.score != hits[5].score]
    assert sorted(brief(others)) == sorted(judged(*((mark, "POS") for mark in marks), *fresh))
    taken = Review(folder / "hits.csv", verdicts=table)
    assert sorted(brief(taken.accepted())) == sorted(row for row in brief(events) if row[-1] == "POS")
    assert len(taken.select(verdict="unjudged")) == 24 - 11

    assert CliRunner().invoke(main, ["find", str(table), "--save", str(tmp_path / "finder")]).exit_code == 0
    assert len(load(tmp_path / "finder").examples_) == len(marks) + 3


def test_only_what_a_listener_said_on_the_page_is_theirs(browser, search, tmp_path):
    folder, _, marks, hits = search
    (app := Review(folder / "hits.csv", output=tmp_path)).judge(hits[0], "POS")
    app.judge(marks[0], "NEG")  # Since the page was made, with this as a mark.
    with opened(browser, folder / "review.html") as tab:
        tab.fill("#listener", " Ann ")
        press(tab, "Enter", "a").keyboard.press("l")
        answer(tab, "owl").reload()
        press(settled(tab), "ArrowLeft", "b", "ArrowRight", "Enter")
        table = downloaded(tab, "#download", tmp_path)
    taken = Review(folder / "hits.csv", output=tmp_path, verdicts=table)
    assert [(each.one, each.other, each.calls) for each in taken.agreement()] == [("Ann", "reviewer", 1)]
    assert [call.verdict for call in taken.select() if call.score == hits[-6].score] == ["NEG"]
    assert [call.end > hits[1].end for call in taken.select(label="owl", verdict="POS")] == [True]


def test_the_page_asks_for_another_in_place_of_each_unsure_hit_of_the_sample(browser, search, monkeypatch):
    folder, finder, _, hits = search
    monkeypatch.setattr(review, "FEWEST", 5)
    review.write_review(folder / "sample.html", [hit for hit in hits[:18] if hit.label == HOSTILE], finder)
    with opened(browser, folder / "sample.html") as tab:
        assert "Judge 3 more" in press(click(tab, "[value=sample]"), *"auuru").text_content("#purpose")
        assert "will say if it needs more" in press(tab, *"aaa").text_content("#purpose")


def test_speed_and_gain_are_heard(browser, search):
    with opened(browser, search[0] / "review.html") as tab:
        tab.select_option("#speed", "0.25")
        tab.select_option("#gain", "12")
        tab.click("#hit strong")
        tab.evaluate("player.amplifier.connect(window.meter = player.amplifier.context.createAnalyser())")
        press(tab, "w").wait_for_function(
            "() => (meter.getFloatTimeDomainData((heard = new Float32Array(2048))), Math.max(...heard) > 1.5)"
        )
        assert tab.evaluate("[player.audio.playbackRate, player.audio.preservesPitch]") == [0.25, False]


def test_thousands_of_hits_put_one_page_of_tiles_in_the_document(browser, search, tmp_path, monkeypatch):
    _, finder, _, hits = search
    (sound,) = review.excerpts(hits[:1], [(0, 8000)], size=(16, 16))
    monkeypatch.setattr(review, "excerpts", lambda events, *_: [sound | {"audio": ""}] * len(events))
    many = [replace(hits[0], start=hits[0].start + at / 1e4, score=at / 3000) for at in range(3000)]
    review.write_review(tmp_path / "many.html", many, finder)
    with opened(browser, tmp_path / "many.html") as tab:
        assert "the table has them all" in tab.text_content("#summary")
        assert click(tab, "#later").text_content("#range").startswith("49 of 2,")
        assert (tab.locator(".tile").count(), tab.locator("audio").count()) == (48, 1)
        assert (
            tab.evaluate("Math.min(...store.select('sample', {}).ids.map(id => calls.get(id).score))") < 0.1
        )


def test_examples_that_were_cut_automatically_are_shown_and_play(browser, search, tmp_path):
    _, finder, _, hits = search
    names = "name", "label", "sound", "low", "high"
    cut = [
        SimpleNamespace(
            **{name: getattr(one, name) for name in names},
            automatic=at < 4,
            event=one.event if at % 2 else None,
        )
        for at, one in enumerate(finder.examples_)
    ]
    review.write_review(tmp_path / "r.html", hits[:1], SimpleNamespace(examples_=cut, events_=[], n_jobs=1))
    with opened(browser, tmp_path / "r.html") as tab:
        tab.wait_for_function("() => document.querySelectorAll('#taken img').length === 4")
        tab.click("#taken .tile")
        tab.wait_for_function("() => player.audio.played.length > 0")


def test_with_no_hits_the_page_gives_the_best_candidates(browser, search, run):
    folder, _, marks, hits = search
    write_table([mark for mark in marks if mark.label == "chirrup"], "marks.csv")
    run("find", "marks.csv", hits[0].path, "--threshold", 1, "-o", "hits.csv", "--report", "r.html")
    with opened(browser, Path("r.html")) as tab:
        assert "No hit for chirrup" in tab.text_content("#summary")
        assert tab.text_content("#hit .source").startswith("marsh")
    review.write_review(folder / "none.html", [], SimpleNamespace(examples_=[], events_=[], n_jobs=1))
    with opened(browser, folder / "none.html") as tab:
        assert "--top" in tab.text_content("#empty")
