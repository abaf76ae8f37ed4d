"""Ranking the hits again from a search's shortlist."""

import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest
from scipy.special import expit

from arcwise import Event, Finder, InputError, Review, score_hits, write_table
from arcwise.detection.spans import LEAST_OVERLAP, overlap, overlaps
from arcwise.models.finder._describe import joined
from arcwise.models.finder._settings import OWN_VOTE, VOTE_POWER
from arcwise.models.shortlist import SKETCH, _voting, rescored
from arcwise.models.shortlist._keeping import certainty, certainty_in_company, priority_of
from arcwise.models.shortlist._rescoring import _coinciding
from arcwise.models.shortlist._searching import found_in
from arcwise.models.shortlist._snippets import resolution_of, unpacked
from arcwise.signals.synthesis import recording
from arcwise.study.columns import HitColumns
from arcwise.study.hits import Hits
from tests.studies import brief, shortlists

KINDS = "rise", "fall"


@pytest.fixture
def calls(tmp_path, monkeypatch):
    """Rises and falls, the first five of which are marked as one label."""
    monkeypatch.chdir(tmp_path)
    Path("sites").mkdir()
    paths = [f"sites/2025050{at + 1}_060000.wav" for at in range(3)]
    truth = [e for at, path in enumerate(paths) for e in recording(30, 16, at, kinds=KINDS, path=path)[1]]
    write_table([replace(event, label="call") for event in truth[:5]], "marks.csv")
    return truth


@pytest.fixture(autouse=True)
def as_if_long(monkeypatch):
    """A study as small as these would simply be searched again."""
    monkeypatch.setattr("arcwise.study.learning._A_FILE", 1e9)


def teach_rises(review, calls):
    """Of the first recording alone."""
    for event in (event for event in calls if event.path == calls[0].path):
        review.mark(replace(event, label="call", verdict="POS" if event.label == "rise" else "NEG"))


def f_of_rises(review, calls, label="call"):
    """In the other recordings."""
    truth = [replace(e, label=label) for e in calls if e.label == "rise" and e.path != calls[0].path]
    return score_hits(review.select(verdict="unjudged", least=0.5), truth).f_score


def test_hits_are_ranked_again_without_their_recordings(calls):
    review = Review("marks.csv", "sites")
    review.search()
    teach_rises(review, calls)
    said, before = brief(review.verdicts()), f_of_rises(review, calls)
    for path in {event.path for event in calls} - {calls[0].path}:
        Path(path).rename(f"{path}.away")
    review.learn()
    assert (before < 0.75, f_of_rises(review, calls), review.problems) == (True, 1, {})
    assert brief(review.verdicts()) == said


def test_the_sample_and_the_survey_stay_with_the_full_search(calls):
    review = Review("marks.csv", "sites")
    review.search()
    teach_rises(review, calls)
    sample, before = review.select("sample"), review.survey()
    review.learn()
    assert review.select("sample") == sample
    assert review.survey().detections("call").tolist() == before.detections("call").tolist()
    (note,) = set(review.survey().notes) - set(before.notes)
    assert "has learnt since" in note
    review.search()
    assert note not in review.survey().notes


def test_a_shortlist_outlives_a_restart_a_renaming_a_move_and_a_spreadsheet(calls, tmp_path, monkeypatch):
    review = Review("marks.csv", "sites")
    review.search()
    teach_rises(review, calls)
    review.rename("call", "wren")
    table = Path("marks.review/hits-1.csv")
    table.write_bytes(table.read_bytes() + b"\r\n")
    monkeypatch.chdir(shutil.copytree(tmp_path, tmp_path.with_name(f"{tmp_path.name} moved")))
    (review := Review("marks.csv", "sites")).learn()
    assert f_of_rises(review, calls, "wren") == 1


def test_a_search_that_was_stopped_and_taken_up_keeps_the_same_shortlist(calls):
    whole, parted = (Review("marks.csv", "sites", output=name) for name in ("whole", "parted"))
    whole.search(), parted.search(lambda share: True)
    assert parted.search().resumed_hours > 0
    assert shortlists(parted) == shortlists(whole)


def test_a_bounded_shortlist_has_the_least_certain_and_other_hits_keep_their_scores(calls, monkeypatch):
    (whole := Review("marks.csv", "sites", output="whole")).search()
    monkeypatch.setattr("arcwise.models.shortlist._keeping.SKETCHES", 40)
    monkeypatch.setattr("arcwise.models.shortlist._keeping.SNIPPETS", 10)
    (review := Review("marks.csv", "sites")).search()
    every, own = (each.study.search.shortlist("call") for each in (whole, review))
    kept = np.sort(every.sketches, order="certainty")[:40]
    assert sorted(own.sketches["score"].tolist()) == sorted(kept["score"].tolist())
    assert own.snippets == sorted(every.snippets, key=priority_of)[:10]
    teach_rises(review, calls)
    before = {hit.score for hit in review.select()}
    review.learn()
    assert before - {hit.score for hit in review.select()} == {
        round(score, 6) for score in kept["score"].tolist() if score >= 0.1
    }


def test_a_poor_candidate_is_less_certain_beside_a_better_one(rng):
    starts, scores = rng.uniform(0, 300, 200), rng.uniform(0, 1, 200) ** 4
    expected = [
        (certainty(own) + certainty(min(scores[np.abs(starts - start) <= 2].max(), 0.5))) / 2
        if own < 0.5
        else certainty(own)
        for start, own in zip(starts, scores)
    ]
    assert certainty_in_company(starts, scores, 2) == pytest.approx(expected)
    assert 50 < (expected < certainty(scores)).sum() < 150


def test_candidates_with_no_snippet_are_scored_from_their_sketches(calls, monkeypatch):
    monkeypatch.setattr("arcwise.models.shortlist._keeping.SNIPPETS", 40)
    for at in range(3, 9):
        calls += recording(30, 16, at, kinds=KINDS, path=f"sites/2025050{at + 1}_060000.wav")[1]
    (review := Review("marks.csv", "sites")).search()
    teach_rises(review, calls)
    before = f_of_rises(review, calls)
    review.learn()
    assert before < 0.75
    assert f_of_rises(review, calls) > 0.95


def test_candidates_with_no_snippet_learn_new_bounds(calls, monkeypatch):
    monkeypatch.setattr("arcwise.models.shortlist._keeping.SNIPPETS", 60)
    for at in range(3, 9):
        calls += recording(30, 16, at, kinds=KINDS, path=f"sites/2025050{at + 1}_060000.wav")[1]
    rises = [replace(each, label="call") for each in calls if each.label == "rise"]
    write_table([replace(each, end=each.start + 0.65 * each.duration) for each in rises[:4]], "marks.csv")
    (review := Review("marks.csv", "sites")).search()

    def usual_overlap():
        """Of those whose hit was found in no snippet, if there are any."""
        hits = review.select(verdict="unjudged", least=0.5)
        hits = [hit for hit in hits if hit.example is None] or hits
        spans = {
            path: [(e.start, e.end) for e in rises if e.path == path] for path in {e.path for e in rises}
        }
        return np.median([overlap((hit.start, hit.end), spans[hit.path]).max() for hit in hits]), len(hits)

    before, _ = usual_overlap()
    for mark in review.verdicts():
        review.judge(mark, "UNK")
    for each in rises[4:10]:
        review.mark(each)
    review.learn()
    after, count = usual_overlap()
    assert (before < 0.7, after > 0.85, 10 < count < len(rises) - 20) == (True, True, True)


def test_verdicts_that_narrow_the_band_leave_a_round_at_its_snippets_resolution(calls):
    """Marks with no box are searched for in a wide band, and accepted hits have a box."""
    rises = [replace(each, label="call", low=None, high=None) for each in calls if each.label == "rise"]
    write_table(rises[:3], "marks.csv")
    (review := Review("marks.csv", "sites")).search()
    review.judge_all((hit, "POS") for hit in review.select(verdict="unjudged", limit=6))
    with patch("arcwise.models.shortlist._rescoring.found_in", wraps=found_in) as spy:
        review.learn()
    (finder, _, snippets), full = spy.call_args.args, Finder().fit(review.verdicts())
    own, narrowed = (each.detectors_at(np.inf)[0].plan.view.resolution for each in (finder, full))
    assert own == resolution_of(snippets[0].cells)
    assert narrowed.high < 0.8 * own.high


def test_a_round_searches_a_bounded_number_of_frames(calls, monkeypatch):
    monkeypatch.setattr("arcwise.models.shortlist._searching.MOST_FRAMES", 4000)
    (review := Review("marks.csv", "sites")).search()
    teach_rises(review, calls)
    with patch("arcwise.models.shortlist._rescoring.found_in", wraps=found_in) as spy:
        review.learn()
    searched, every = spy.call_args.args[2], review.study.search.shortlist("call").snippets
    frames = sum(unpacked(each.cells).excerpt.levels.shape[1] for each in searched)
    assert frames == pytest.approx(4000, rel=0.2)  # Each has a few more than its span and its context.
    assert sorted(searched, key=priority_of) == every[: len(searched)] != every


def lengthened(*arguments):
    return [each._replace(end=each.end + 3) for each in rescored(*arguments)]


def test_new_bounds_never_pass_the_end_of_a_recording(calls, monkeypatch):
    monkeypatch.setattr("arcwise.study.learning.rescored", lengthened)
    (review := Review("marks.csv", "sites")).search()
    teach_rises(review, calls), review.learn()
    assert max(hit.end for hit in review.select()) == 30


def test_a_hit_that_starts_in_the_searched_times_may_end_after_them(calls, monkeypatch):
    monkeypatch.setattr("arcwise.study.learning.rescored", lengthened)
    recording(90, 48, 9, kinds=KINDS, path="sites/20250509_060000.wav")
    (review := Review("marks.csv", "sites", during="06:00..06:01")).search()
    teach_rises(review, calls), review.learn()
    assert max(hit.start for hit in review.select()) < 60 < max(hit.end for hit in review.select())


def test_a_round_ranks_a_bounded_number_of_unlikely_hits(calls, monkeypatch):
    write_table(calls[:8], "marks.csv")
    whole, review = (Review("marks.csv", "sites", output=name, threshold=0.001) for name in "ab")
    for each in whole, review:
        each.search(), each.mark(calls[20])
    whole.learn()
    monkeypatch.setattr("arcwise.study.learning._MOST_RANKED", 2 * 40)
    review.learn()
    for label in KINDS:
        every, kept = (each.select(label=label, verdict="unjudged") for each in (whole, review))
        assert len(kept) <= 40 < len(every)
        assert kept == every[: len(kept)]
    monkeypatch.setattr("arcwise.study.learning._MOST_RANKED", 2)
    whole.mark(calls[21]), review.mark(calls[21]), review.learn()
    monkeypatch.setattr("arcwise.study.learning._MOST_RANKED", 10**6)
    whole.learn()
    assert review.select(verdict="unjudged") == whole.select(verdict="unjudged", least=0.2)
    assert review.select("sample") == whole.select("sample")


def test_joined_hits_keep_their_labels_and_other_cells(rng):
    events = [
        Event("a.wav", at, at + 1, "xyz"[at % 3], extra={"note": "é" * at} if at % 4 else None)
        for at in range(30)
    ]
    hits, masks = Hits.of(HitColumns(events), {"a.wav": 0}), rng.random((2, 30)) < 0.5
    masks[:, 1::3] = False
    both = Hits.joined([(hits, mask) for mask in masks])
    assert [(both.judgement(at), both.cells(at)) for at in range(len(both))] == [
        (hits.judgement(at), hits.cells(at)) for at in np.nonzero(masks)[1]
    ]
    assert (both.labels, any(map(both.cells, range(len(both))))) == (["x", "z"], True)


def test_the_vote_in_blocks_is_that_of_every_pair(rng, monkeypatch):
    monkeypatch.setattr("arcwise.models.shortlist._voting._BLOCK", 16)
    sketches, starts = np.zeros(100, SKETCH), np.cumsum(rng.exponential(1, 100))
    sketches["looks"] = rng.integers(20, 100, sketches["looks"].shape)
    seconds, odds = rng.uniform(0.2, 1, 100), rng.normal(size=(100, 3))
    looks = sketches["looks"] / np.linalg.norm(sketches["looks"], axis=1, keepdims=True)
    alike = (looks @ looks.T + np.cos(np.log(seconds[:, None] / seconds))) / 2
    weights = alike**VOTE_POWER * (np.abs(starts[:, None] - starts) <= 3)
    np.fill_diagonal(weights, OWN_VOTE)
    expected = weights @ expit(odds[:, 0]) / weights.sum(axis=1)
    assert _voting.shares_of_vote(sketches, starts, seconds, odds, 3, 2) == pytest.approx(expected, rel=1e-4)


def test_calibration_keeps_the_order_and_gives_the_wanted_spread(rng):
    odds, wanted = rng.normal(-3, 1, 2000), rng.normal(-2, 2, 2000)
    scores = _voting.calibration(odds, wanted)
    assert (np.diff(scores(np.linspace(-7, 2, 200))) > 0).all()
    for least in 0.5, 0.9:
        assert (scores(odds) > least).sum() == pytest.approx((expit(wanted) > least).sum(), rel=0.1)


def test_a_span_is_paired_with_the_sketch_that_it_overlaps_most(rng):
    starts, seconds = np.cumsum(rng.uniform(0.6, 3, 200)), rng.uniform(0.5, 1.2, 200)
    spans = rng.uniform(-5, starts[-1] + 5, (500, 1)) + rng.uniform(0.3, 1.5, (500, 1)) * [0, 1]
    shared = overlaps(spans, np.c_[starts, starts + seconds])
    expected = np.where(shared.max(axis=1) > LEAST_OVERLAP, shared.argmax(axis=1), -1)
    assert _coinciding(starts, seconds, spans).tolist() == expected.tolist()
    assert 100 < (expected >= 0).sum() < 400


def test_a_sketch_holds_nothing_of_a_sounds_picture(calls, monkeypatch):
    """Or a vocoder could make speech of a run of them."""
    (review := Review("marks.csv", "sites")).search()

    def backwards(described, weights):
        return joined(described | {"picture": described["picture"][:, ::-1]}, weights)

    monkeypatch.setattr("arcwise.models.finder._evidence.joined", backwards)
    (other := Review("marks.csv", "sites", output="other")).search()
    looks, others = (each.study.search.shortlist("call").sketches["looks"] for each in (review, other))
    assert looks.tolist() == others.tolist()
    assert looks.std(axis=0).all()


@pytest.mark.parametrize(
    "undoing",
    [
        "DROP TABLE snippets; DROP TABLE sketches; DROP TABLE stretches; PRAGMA user_version = 1",
        "UPDATE sketches SET cells = zeroblob(63); PRAGMA user_version = 3",
    ],
)
def test_a_study_of_an_earlier_format_opens_and_learns_once_it_has_searched(calls, undoing):
    review = Review("marks.csv", "sites")
    review.search()
    teach_rises(review, calls)
    before = review.select()
    with closing(sqlite3.connect("marks.review/study.sqlite")) as database:
        database.executescript(undoing)
    review = Review("marks.csv", "sites")
    assert review.select() == before
    with pytest.raises(InputError, match="search first"):
        review.learn()
    review.search(), review.learn()
    assert f_of_rises(review, calls) == 1


def test_each_label_is_ranked_again_and_one_that_has_lost_its_calls_is_left_alone(calls):
    write_table(calls[:8], "marks.csv")
    review = Review("marks.csv", "sites")
    review.search(), review.learn()
    assert score_hits(review.select(least=0.5), calls).f_score == 1
    for mark in review.verdicts():
        review.judge(mark, "UNK")
    before = review.select(verdict="unjudged")
    review.mark(replace(calls[-1], label="owl"))
    review.learn()
    assert [hit for hit in review.select(verdict="unjudged") if hit.label != "owl"] == before


def test_a_small_study_gets_the_hits_of_a_full_search(calls, monkeypatch):
    monkeypatch.setattr("arcwise.study.learning._A_FILE", 0)
    (review := Review("marks.csv", "sites")).search()
    teach_rises(review, calls), review.learn()
    learnt = review.select("time")
    review.search()
    assert [hit.score for hit in learnt] == [hit.score for hit in review.select("time")]
    assert [hit.end for hit in learnt] == pytest.approx([hit.end for hit in review.select("time")], abs=1e-5)


def test_of_sounds_unlike_the_call_only_fragments_far_apart_get_snippets(calls):
    """Or a vocoder could make speech of them. Every label keeps to the same places."""
    write_table(calls[:8], "marks.csv")
    recording(90, 85, 7, kinds=["chirrup", "trill"], path="sites/chatter.wav")
    (review := Review("marks.csv", "sites")).search()
    lists = [review.study.search.shortlist(label) for label in KINDS]
    unlike = [each.start for own in lists for each in own.snippets if each.score < 0.3]
    assert 0 < 5 * len(unlike) < sum((own.sketches["score"] < 0.3).sum() for own in lists)
    assert max(start % 4 for start in unlike) <= 0.3


def test_calls_that_prove_briefer_than_the_marks_are_searched_for_at_their_own_hop(calls):
    rises = [replace(each, label="call") for each in calls if each.label == "rise"]
    write_table(rises[:2], "marks.csv")
    (review := Review("marks.csv", "sites")).search()
    for each in rises[2:8]:
        review.mark(replace(each, end=each.start + 0.6 * each.duration))
    with patch("arcwise.models.shortlist._rescoring.found_in", wraps=found_in) as spy:
        review.learn()
    (finder, _, snippets), full = spy.call_args.args, Finder().fit(review.verdicts())
    own, best = (each.detectors_at(np.inf)[0].plan.view.resolution for each in (finder, full))
    kept = resolution_of(snippets[0].cells)
    assert (own, best.hop) == (replace(kept, hop=best.hop), kept.hop / 2)
    assert {each.resolution for call in finder.examples_ for each in call.excerpts} == {kept}
