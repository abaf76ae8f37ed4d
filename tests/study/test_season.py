"""A study that grows card by card, and label by label."""

import shutil
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

import pytest

from arcwise import InputError, InputWarning, Review, survey
from arcwise.detection.events import EventIndex
from arcwise.signals.synthesis import recording
from arcwise.study.methods import methods
from tests.studies import shortlists

KINDS = "rise", "fall"


def card(*days):
    paths = {day: f"sites/{'ab'[day % 2]}/202505{day:02d}_060000.wav" for day in days}
    return [e for day, path in paths.items() for e in recording(60, 44, day, kinds=KINDS, path=path)[1]]


@pytest.fixture
def calls(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return card(1, 2, 3, 4)


@pytest.fixture
def heard(monkeypatch):
    """The days and labels that have been searched since it was last cleared."""
    from arcwise.workflows import finding

    searched, shortlisted = set(), finding.shortlisted

    def noting(detectors, section, *arguments):
        searched.update((int(Path(section.path).stem[6:8]), each.plan.label) for each in detectors)
        return shortlisted(detectors, section, *arguments)

    monkeypatch.setattr(finding, "shortlisted", noting)
    return searched


def marked(calls, label="rise", **options):
    review = Review("sites", **options)
    for call in [call for call in calls if call.label == label][::13][:5]:
        review.mark(call)
    return review


def judge(review, hits, calls):
    truth = EventIndex(calls)
    for hit in hits:
        review.judge(hit, "POS" if truth.coinciding(hit) else "NEG")


def judge_the_sample(review, calls, label="rise"):
    count = 0
    while more := review.precision(label).more:
        judge(review, [hit for hit in review.select("sample", label=label) if not hit.verdict][:more], calls)
        count += more
    return count


def step(review):
    return {each.label: each.step for each in review.next_steps()}


def test_a_new_card_and_a_new_label_cost_only_themselves(calls, heard, monkeypatch):
    monkeypatch.setattr("arcwise.models.shortlist._keeping.SKETCHES", 100)
    monkeypatch.setattr("arcwise.models.shortlist._keeping.SNIPPETS", 30)
    (review := marked(calls)).search()
    card(5), heard.clear()
    review.search()
    assert heard == {(5, "rise")}
    heard.clear()
    found = (review := marked(calls, "fall")).search()
    assert heard == {(day, "fall") for day in range(1, 6)}
    marked(calls, output="fresh")
    assert (fresh := marked(calls, "fall", output="fresh")).search().hits == found.hits
    assert shortlists(review) == shortlists(fresh)
    assert [path.name for path in review.folder.glob("finder-*")] == ["finder-3.arcwise"]


def test_recordings_that_were_away_during_a_search_are_not_searched_again(calls, heard, monkeypatch):
    monkeypatch.setattr("arcwise.models.shortlist._keeping.SKETCHES", 100)
    monkeypatch.setattr("arcwise.models.shortlist._keeping.SNIPPETS", 30)
    monkeypatch.setattr("arcwise.study.learning._A_FILE", 1e9)
    marked(calls).search()
    Path("sites/b").rename("disk")
    for day in 6, 8:
        card(day), heard.clear()
        with pytest.warns(InputWarning, match="not at hand.*1 more recording") if day == 6 else nullcontext():
            Review("sites").search()
        assert heard == {(day, "rise")}
    judge(review := Review("sites"), review.select("teach", 1), calls), review.learn()
    assert {Path(hit.path).parent.name for hit in review.select(verdict="unjudged")} == {"a"}
    review.undo(), review.learn(), Path("disk").rename("sites/b"), heard.clear()
    assert step(Review("sites")) == {"rise": "search"}
    found = (review := Review("sites")).search()
    assert heard == set()
    assert (fresh := marked(calls, output="fresh")).search().hits == found.hits
    assert shortlists(review) == shortlists(fresh)


def test_a_sample_stays_valid_for_its_recordings_and_says_how_many_verdicts_cover_the_new(calls, heard):
    (review := marked(calls)).search()
    judge_the_sample(review, calls)
    before = review.precision("rise")
    assert before.level
    calls += card(5, 6)
    (review := Review("sites")).rename("rise", "wren"), review.undo(), heard.clear()
    assert step(review) == {"rise": "search"}
    review.search()
    assert heard == {(5, "rise"), (6, "rise")}
    after = review.precision("rise")
    assert (after.levels, after.later) == (before.levels, len(review.select("sample")) - before.hits)
    found = survey("sites.review")
    assert f"beside {after.later} in later ones" in methods(found)
    assert (found.notes, len(found.labels["rise"].to_judge)) == ([], after.more)
    assert step(review) == {"rise": "measure"}
    judge(review, (waiting := found.labels["rise"].to_judge)[:-1], calls)
    assert (review.precision("rise").later, review.precision("rise").more) == (after.later, 1)
    judge(review, waiting[-1:], calls)
    assert review.precision("rise").later == 0
    card(7), heard.clear()
    marked(calls, "fall").search()
    assert heard == {(7, "rise"), *((day, "fall") for day in range(1, 8))}


def test_verdicts_that_were_given_to_teach_are_learnt_from_when_a_card_comes(calls, heard):
    (review := marked(calls)).search()
    judge(review, review.select("teach"), calls)
    card(5), heard.clear()
    Review("sites").search()
    assert len(heard) == 5


def test_a_stopped_search_can_go_on_though_hits_were_judged_meanwhile(calls, heard):
    whole = marked(calls, output="whole").search()
    (review := marked(calls, n_jobs=1)).search(lambda share: share > 0.4)
    judge(review, review.select("teach", 3), calls)
    (advice,) = (review := Review("sites")).next_steps()
    found = review.search(learn=advice.learn)
    assert (found.hits, found.resumed_hours >= 2 / 60) == (whole.hits, True)
    assert "older than" in review.survey().notes[0]


def test_a_search_of_some_times_is_widened(calls, heard):
    marked(calls, until="2025-05-02").search()
    assert Review("sites").survey().problems == []
    heard.clear()
    review = Review("sites", until="")
    assert step(review) == {"rise": "search"}
    review.search()
    assert heard == {(3, "rise"), (4, "rise")}


def test_a_search_that_was_narrowed_learns_no_hits_outside_its_times(calls, heard, monkeypatch):
    monkeypatch.setattr("arcwise.study.learning._A_FILE", 1e9)
    marked(calls).search(), heard.clear()
    (review := Review("sites", until="2025-05-02")).search()
    judge(review, review.select("teach", 1), calls), review.learn()
    assert {hit.clock.day for hit in review.select(verdict="unjudged")} == {1, 2}
    review.undo(), Review("sites", until="").search()
    assert heard == set()


def test_a_search_may_find_more_hits_than_any_other_table_may_hold(calls, monkeypatch):
    monkeypatch.setattr("arcwise.io.sheets._text.MAX_ROWS", 50)
    found = marked(calls).search()
    assert len(Review("sites").select()) >= len(found.hits) > 50
    for options in {"audio": "sites"}, {"columns": {"label": "label"}}:
        Path("sites.review/study.sqlite").unlink()
        assert len(Review("sites.review/hits-1.csv", **options).select()) >= len(found.hits)
    with pytest.raises(InputError, match="limit of 50 rows"):
        Review(shutil.copy("sites.review/hits-1.csv", "copy.csv"), "sites")


def test_the_steps_lead_from_an_empty_folder_to_the_export(calls, monkeypatch):
    monkeypatch.setattr("arcwise.study.guide.LONG", 0)
    review, rises = Review("sites"), [call for call in calls if call.label == "rise"]
    assert step(review) == {"": "mark"}
    for call in rises[:5]:
        review.mark(call)
    assert "another recording" in review.next_steps()[0].advice
    review.mark(rises[30]), review.mark(rises[60])
    assert step(review) == {"rise": "teach"}
    review.learn()
    assert {hit.path for hit in review.select(verdict="unjudged")} == {
        call.path for call in review.accepted()
    }
    taken = []
    while (now := review.next_steps()[0]).step != "export":
        taken += [now.step] * (taken[-1:] != [now.step])
        assert len(review.verdicts()) < 150
        if now.step == "search":
            review.search(learn=now.learn)
        else:
            order = {"teach": "teach", "measure": "sample", "confirm": "confirm"}[now.step]
            waiting = [hit for hit in review.select(order, least=now.least) if not hit.verdict]
            judge(review, waiting[:5] or pytest.fail(now.advice), calls)
            now.step == "teach" and review.learn()
    assert {"search", "measure"} <= set(taken)
    assert (review.survey().notes, review.survey().caution("rise")) == ([], "")


def test_teaching_is_said_to_have_stopped_helping_once_a_round_changes_little(calls, monkeypatch):
    monkeypatch.setattr("arcwise.study.guide.DOUBTFUL", (0, 1))
    (review := marked(calls)).search()
    assert step(review) == {"rise": "teach"}
    judge(review, review.select("teach", 20), calls), review.learn()
    (now,) = Review("sites").next_steps()
    assert (now.step, now.advice.startswith("Teaching has stopped helping")) == ("search", True)


@pytest.mark.filterwarnings("ignore:.*no such file")
def test_it_learns_with_no_recording_at_hand_and_keeps_what_it_learnt(calls):
    review = Review("sites")
    for call in calls[:5]:
        review.mark(replace(call, label="call"))
    review.search()
    rises = [replace(call, label="call") for call in calls if call.label == "rise"]
    judge(review, review.select(recording="0501"), rises)
    shutil.rmtree("sites")
    Review("sites.review").learn()
    hits = Review("sites.review").select(verdict="unjudged", least=0.5)
    assert len(hits) > 50
    assert all(map(EventIndex(rises).coinciding, hits))


def test_only_labels_that_have_changed_are_ranked_again_and_undo_brings_the_search_back(calls):
    marked(calls, "fall")
    (review := marked(calls)).search()
    before = review.select()
    review.judge(review.select("teach", 1, label="rise")[0], "POS"), review.learn()
    assert review.select(label="rise") != [hit for hit in before if hit.label == "rise"]
    assert review.select(label="fall") == [hit for hit in before if hit.label == "fall"]
    review.undo(), review.learn()
    assert review.select() == before


def test_a_page_of_verdicts_is_one_action(calls):
    (review := marked(calls)).search()
    page = review.select(verdict="unjudged", limit=6)
    review.judge_all(zip([*page, page[0]], ["POS"] * 5 + ["NEG"] * 2))
    assert (len(review.select(verdict="NEG")), len(review.accepted())) == (2, 9)
    review.undo()
    assert review.select(verdict="unjudged", limit=6) == page


def mark_whole(review, stretch, calls):
    for call in calls:
        if Path(call.path) == Path(stretch.path) and stretch.start <= call.start < stretch.end:
            review.mark(replace(call, label=stretch.label))
    review.finish(stretch)


def test_recall_is_measured_on_an_unbroken_run_of_stretches_which_teach_nothing(calls, heard):
    """Falls are called rises too, and the finder misses them."""
    with pytest.raises(InputError, match="let one end first"):
        marked(calls).stretches("rise")
    found = (review := Review("sites")).search()
    first, *rest = stretches = review.stretches("rise", 100)
    assert sum(each.duration for each in stretches) == 240
    mark_whole(review, rest[0], calls)
    assert (review.recall("rise").stretches, review.stretches("rise", 2)) == (0, [first, rest[1]])
    mark_whole(review, first, calls)
    hits = EventIndex([hit for hit in found if hit.score >= 0.5], by_label=False)
    true, part = sum(bool(hits.coinciding(call)) for call in calls) / len(calls), review.recall("rise", 0.5)
    assert (part.stretches, part.low < true < part.high) == (2, True)
    for stretch in rest[1:]:
        mark_whole(review, stretch, calls)
    whole = review.recall("rise", 0.5)
    assert (whole.calls, whole.low, whole.recall, whole.high) == (len(calls), true, true, true)
    card(5, 6, 7, 8), heard.clear(), (review := Review("sites")).search()
    assert heard == {(day, "rise") for day in (5, 6, 7, 8)}
    assert review.recall("rise", 0.5) == replace(whole, is_partial=True)
    assert "Recall was estimated" in methods(survey("sites.review"))
    review.finish(first, False)
    assert review.recall("rise").stretches == 0


@pytest.mark.filterwarnings("ignore:.*cut short")
def test_a_recording_that_was_half_copied_is_searched_once_it_is_whole(calls, heard):
    whole = (path := Path(card(5)[0].path)).read_bytes()
    path.write_bytes(whole[: len(whole) // 2])
    (review := marked(calls)).search()
    path.write_bytes(whole), heard.clear(), review.study.look_again()
    assert "1 new recording" in review.next_steps()[0].advice
    review.search()
    assert heard == {(5, "rise")}
