"""A 0 means that live sound was searched and held nothing; and every verdict counts or is reported."""

import json
import shutil
from collections import Counter
from dataclasses import replace
from datetime import date
from itertools import product
from pathlib import Path

import numpy as np
import pytest
import soundfile

from arcwise import (
    Event,
    Finder,
    InputError,
    InputWarning,
    Recognizer,
    Review,
    Sound,
    read_examples,
    search,
    survey,
    write_table,
)
from arcwise.io.content import content_of
from arcwise.io.tables import read_parts, read_table
from arcwise.report.survey_figures import plot_history, plot_sites
from arcwise.study.calls import ORDERS
from arcwise.study.methods import methods
from tests.studies import brief, judged, rows, write_study

TABLE, MAY = Path("hits.review/verdicts.csv"), date(2025, 5, 1)
QUARRY = "sites/quarry/20250501_053000.wav"


@pytest.fixture
def hits(run, monkeypatch):
    monkeypatch.setattr("arcwise.report.survey.FIGURES", {})
    return write_study("")


def quarry(found, label="chirrup"):
    """Its first day: 0, 1, or why it is neither."""
    return found.reasons(label).get(("quarry", MAY)) or found.history(label)[found.sites.index("quarry"), 0]


@pytest.mark.parametrize("samples", [np.zeros(80_000), np.full(80_000, 0.25), np.arange(80_000) % 3 / 2**15])
def test_a_dead_recording_gives_no_zero(hits, samples):
    soundfile.write(QUARRY, samples, 10_000, "PCM_16")
    with pytest.warns(InputWarning, match="no sound|left out"):
        assert quarry(survey("hits.csv", "sites")) == "its recordings hold no sound"


def test_only_the_dead_stretches_and_channels_of_a_recording_are_dead(rng, tmp_path):
    samples = rng.normal(0, 1e-6, (60_000, 2))  # Faint, but alive.
    samples[5000:8000], samples[30_000:, 0], samples[45_000:, 1] = 0, 0, 0
    soundfile.write(tmp_path / "a.wav", samples, 1000, "FLOAT")
    content = content_of(tmp_path / "a.wav")
    assert [list(content.live(1, 60, channel)) for channel in (None, 1)] == [[(1, 45)], [(1, 30)]]


@pytest.mark.parametrize(
    "copy", ["sites/quarry/more/20250501_053000.wav", "sites/zoo/x.wav", QUARRY[:-3] + "ogg"]
)
def test_a_copy_counts_once(hits, copy):
    hours = np.nansum(survey("hits.csv", "sites").hours())
    Path(copy).parent.mkdir(exist_ok=True)
    shutil.copy(QUARRY, copy) if copy.endswith("wav") else Sound.read(QUARRY).write(copy)
    write_table([*hits, *(replace(hit, path=copy) for hit in hits[12:16])], "hits.csv")
    with pytest.warns(InputWarning, match="is a copy"):
        found = survey("hits.csv", "sites")
    assert (np.nansum(found.hours()), len(found.labels["trill"].detections)) == (pytest.approx(hours), 14)


def test_two_recorders_at_one_site_are_pointed_out(hits):
    shutil.move("sites/wood/20250503_053000.wav", "sites/quarry/20250501_053003.wav")
    with pytest.warns(InputWarning, match="overlap in time at quarry"):
        survey(hits[:16], "sites")


def test_an_unsure_call_is_no_zero_and_an_accepted_one_is_a_one(hits):
    review, mark = Review("hits.csv", "sites"), replace(hits[12], label="chirrup", score=None)
    assert quarry(review.survey()) == 0
    review.mark(replace(mark, verdict="UNK"))
    assert "unsure" in quarry(review.survey())
    review.mark(mark)
    assert quarry(survey("hits.review")) == 1


def test_a_moment_past_midnight_is_no_search_of_the_next_day(hits, rng):
    Sound(rng.normal(0, 0.1, 32_320), 16_000).write("sites/quarry/20250502_235958.wav")
    found = survey("hits.csv", "sites")
    assert found.history("chirrup")[1, 1] == 0
    assert "moment" in found.reasons("chirrup")["quarry", date(2025, 5, 3)]


def test_a_recording_with_no_table_of_its_own_was_not_searched(run, hits):
    for path in {hit.path for hit in hits} - {str(Path(QUARRY))}:
        own = [hit for hit in hits if hit.path == path and "wood" not in path]
        write_table(own, path.replace("sites", "results").replace(".wav", ".BirdNET.results.csv"))
    Path("results/BirdNET_analysis_params.csv").write_text("Sample rate,Sensitivity\n48000,1\n")
    assert "not searched" in run("survey", "results", "sites", "-o", "out", status=1).stderr
    assert Path("out/history_trill.csv").read_text().splitlines()[2:] == ["quarry,NA,NA,NA", "wood,0,NA,0"]
    assert rows("out/missing.csv")[0]["reason"] == "it was not searched for this label"


def test_several_tables_bring_their_records_and_reviews_and_a_changed_one_is_noticed(hits):
    finder = Finder().fit([replace(hit, score=None) for hit in hits[:8]])
    first = search(finder, "sites/quarry", output="a.csv", labels=["trill"]).hits
    search(finder, ["sites/quarry", "sites/wood"], output="b.csv", labels=["chirrup"])
    review = Review("a.csv")
    [review.judge(hit, "NEG") for hit in first]
    found = survey(["a.csv", "b.csv"])
    assert (quarry(found, "trill"), quarry(found), round(sum(found.seconds.values()))) == (0, 0, 24)
    assert np.isnan(found.history("trill")[found.sites.index("wood")]).all()
    write_table([replace(hit, score=0.5) for hit in first], "a.csv")
    with (
        pytest.warns(InputWarning, match="another search"),
        pytest.raises(InputError, match="name the recordings"),
    ):
        survey("a.csv")


def test_two_listeners_are_both_kept_and_their_disagreement_waits_for_a_decision(run, hits):
    for name, said in ("ann", "POS POS NEG NEG"), ("bo", "POS NEG NEG NEG"):
        write_table([replace(hit, verdict=word) for hit, word in zip(hits, said.split())], f"{name}.csv")
    with pytest.warns(InputWarning, match="listeners disagree"):
        review = Review("hits.csv", "sites", verdicts=["bo.csv", "ann.csv"])
    assert [call.verdict for call in review.select(limit=4)] == ["POS", "UNK", "NEG", "NEG"]
    assert review.agreement() == [("ann.csv", "bo.csv", 4, 3, 0.5)]
    review.judge(hits[1], "POS")
    assert Review("hits.csv", verdicts=["ann.csv", "bo.csv"]).select()[1].verdict == "POS"
    assert "agreed 4 times in 6" in methods(survey("hits.review"))
    assert json.loads(run("info", "hits.review", "--json").stdout)["changes_by"]["bo.csv"] == 1


def test_a_verdict_that_matches_no_hit_is_reported(hits):
    with pytest.warns(InputWarning, match="matches no hit"):
        survey("hits.csv", "sites", verdicts=[replace(hits[0], start=7.9, end=7.95, verdict="NEG")])


def test_overlapping_hits_keep_their_own_verdicts(hits):
    windows = [replace(hits[0], start=start, end=start + 3) for start in (0, 1)]
    write_table([replace(windows[0], verdict="POS"), windows[1]], "hits.csv")
    review = Review("hits.csv", verdicts=[replace(windows[1], verdict="NEG")])
    assert [call.verdict for call in review.select("time")] == ["POS", "NEG"]


def test_a_label_is_renamed_everywhere_and_undo_outlives_a_restart(hits):
    review = Review("hits.csv", "sites")
    review.judge(trill := hits[12], "NEG")
    review.rename("trill", "chirrup")
    again = Review("hits.csv", "sites")
    assert (len(again.select(label="chirrup")), list(again.survey().labels)) == (24, ["chirrup"])
    assert rows(TABLE)[0]["label"] == "chirrup"
    again.undo()
    assert brief(review.verdicts()) == judged((trill, "NEG"))
    again.undo()
    with pytest.raises(InputError, match="nothing to undo"):
        review.undo()


def test_a_typo_leaves_no_trace_once_its_marks_are_relabelled(hits):
    review = Review("sites")
    marks = [replace(hit, label="chirup", score=None) for hit in hits[:8] if hit.label == "chirrup"]
    [review.mark(mark) for mark in marks], review.search()
    [review.relabel(mark, "chirrup") for mark in marks], review.search()
    assert brief(review.verdicts()) == judged(*((replace(mark, label="chirrup"), "POS") for mark in marks))


def test_a_stopped_search_goes_on_from_where_it_was(hits):
    review = Review("sites", n_jobs=1)
    [review.mark(replace(hit, score=None)) for hit in hits[:4]]
    assert review.search(lambda share: share > 0.4).record.is_stopped
    assert 3600 * review.search().resumed_hours >= 24
    assert not list(review.folder.glob(".*resume"))


def test_undo_does_not_double_a_call_that_another_tab_has_judged(hits):
    one, other = Review("hits.csv"), Review("hits.csv")
    one.judge(hits[0], "POS")
    cleared = one.judge(hits[0], None)
    other.judge(hits[0], "POS")
    with pytest.raises(InputError, match="changed since"):
        one.undo(cleared)
    assert len(one.accepted()) == 1


@pytest.mark.parametrize(("verdict", "own"), [("POS", "NEG"), ("NEG", "NEG"), ("UNK", "UNK")])
def test_a_label_that_is_changed_in_a_spreadsheet_leaves_the_hit_judged_under_its_own(hits, verdict, own):
    (review := Review("hits.csv")).judge(hits[0], verdict)
    edited = TABLE.read_text().replace(hits[0].label, "owl")
    for _ in range(2):
        TABLE.write_text(edited)
        assert brief(review.verdicts()) == judged((hits[0], own), (replace(hits[0], label="owl"), verdict))


def test_every_row_can_be_deleted_in_a_spreadsheet_and_brought_back(hits):
    (review := Review("hits.csv")).judge(hits[0], "NEG")
    TABLE.write_text(TABLE.read_text().splitlines()[0])
    assert not review.verdicts()
    review.undo()
    assert brief(review.verdicts()) == judged((hits[0], "NEG"))


@pytest.mark.parametrize("job", [Review, survey])
def test_a_review_whose_table_was_renamed_is_pointed_out(hits, job):
    Review("hits.csv").judge(hits[0], "NEG")
    Path("hits.csv").rename("may.csv")
    with pytest.warns(InputWarning, match=r"hits\.review: its verdicts are not used"):
        job("may.csv", "sites")
    assert not job("may.csv", "sites", verdicts=TABLE).problems


def test_a_moved_recording_is_found_though_it_is_named_in_two_ways(hits):
    Path("old").mkdir()
    Path("old/hits.csv").write_text(f"path,start_s,end_s,label\n/gone/{QUARRY},1,2,owl\n")
    (found,) = read_table("old/hits.csv", among=[QUARRY, Path(QUARRY).absolute()])
    assert Path(found.path).samefile(QUARRY)


def test_other_sound_under_the_name_of_a_recording_is_pointed_out(hits):
    Review("hits.csv", "sites")
    soundfile.write(QUARRY, soundfile.read(QUARRY)[0][::-1], soundfile.info(QUARRY).samplerate)
    with pytest.warns(InputWarning, match="its sound has changed"):
        Review("hits.csv", "sites")


def test_a_review_can_be_renamed_after_its_folder(hits):
    Review("sites").mark(replace(hits[0], score=None))
    Path("sites").rename("spring")
    with pytest.warns(InputWarning, match=r"rename this folder to spring\.review"):
        shutil.rmtree(Review("spring").folder)
    Path("sites.review").rename("spring.review")
    assert [Path(call.path).exists() for call in Review("spring").accepted()] == [True]


def test_an_edit_that_clashes_with_a_later_verdict_is_reported_and_kept(hits):
    (review := Review("hits.csv")).judge(hits[0], "POS")
    edited = TABLE.read_text().replace("POS", "UNK")
    review.judge(hits[0], "NEG"), TABLE.write_text(edited)
    with pytest.warns(InputWarning, match="also changed"):
        assert review.select()[0].verdict == "NEG"
    assert Path(f"{TABLE}.1.bak").read_text() == edited


def test_settings_are_kept_for_every_tab_and_command(hits):
    Review("hits.csv", "sites", night=True, sites={"marsh": "m2", "wood": "m10", "quarry": "q"})
    found = survey("hits.csv")
    assert (found.night, found.sites) == (True, ["m2", "m10", "q"])
    assert "between 1 May 2025 and 3 May 2025" in methods(found)
    assert not survey("hits.csv", night=False).night


def test_info_describes_a_model_and_refuses_other_files(run, hits):
    Finder().fit(hits[:8]).save("finder")
    assert "Kind: Finder\nExamples:\n  chirrup: 4\n  trill: 4\n" in run("info", "finder").stdout
    assert "neither a model nor a study" in run("info", "hits.csv", status=2).stderr


def test_the_methods_count_the_sites_and_nights_that_were_searched(hits):
    found = survey("hits.csv", "sites", night=True)
    assert "6 recordings from 3 sites, made between 1 May 2025 and 3 May 2025" in methods(found)
    for path in Path("sites").glob("*/*.wav"):
        path.rename(path.with_name(f"take {path.stem[7:]}.wav".replace("_", " ")))
    write_table([replace(hits[0], path="sites/marsh/take 1 053000.wav")], "undated.csv")
    with pytest.warns(InputWarning, match="no date"):
        assert methods(survey("undated.csv", "sites")).endswith("there are no detection histories.")


def test_rejections_and_a_mark_that_finds_itself_show_no_precision(hits):
    review = Review("hits.csv", "sites")
    for hit in hits:
        review.judge(hit, "NEG")
    found = review.survey()
    assert (review.precision("trill").level, found.labels["trill"].detections) == (None, [])
    assert "confirmed" not in str(review.precision("trill")) + str(found.labels["trill"].rule)
    write_table(hits[:1], "own.csv")
    own = Review("own.csv", verdicts=[replace(hits[0], score=None)])
    assert not own.precision(hits[0].label).is_measured


def test_seventy_sites_are_in_their_usual_order_and_all_named(hits, rng):
    names = [f"lake{number}" for number in range(1, 71)]
    for name in names:
        Sound(rng.normal(0, 0.1, 800), 800).write(f"lakes/{name}/20250501_053000.wav")
    write_table([Event("lakes/lake2/20250501_053000.wav", 0, 0.5, "loon", score=0.9)], "loons.csv")
    for draw in plot_history, plot_sites:
        (axes, *_) = draw(survey("loons.csv", "lakes"), "loon").axes
        assert [label.get_text() for label in axes.get_yticklabels()] == names


def test_a_recording_that_has_gone_is_one_problem_however_many_its_rows(hits):
    Path(hits[0].path).unlink()
    with pytest.warns(InputWarning) as caught:
        Recognizer().fit(read_examples("hits.csv"))
    assert {str(each.message) for each in caught} == {
        f"hits.csv, line 2 and 3 more: {Path(hits[0].path)}: no such file"
    }


def test_a_long_table_is_read_in_parts_as_it_is_whole(hits, monkeypatch):
    notes = ["a line\nand another" if at == 15 else "a, b" for at in range(len(hits))]
    write_table(hits, "hits.csv", extra={"notes": notes})
    whole = read_table("hits.csv")
    monkeypatch.setattr("arcwise.io.sheets._text._PART", 150)
    parts = list(read_parts("hits.csv"))
    assert len(parts) > 4
    assert [(e, e.origin, e.extra) for part in parts for e in part] == [(e, e.origin, e.extra) for e in whole]
    with pytest.raises(InputError, match="cannot both be"):
        read_table("hits.csv", audio=hits[0].path)
    Path("hits.csv").write_text(Path("hits.csv").read_text().replace("0.69,", "0.69,,,,"))
    with pytest.raises(InputError, match="line 12: has"):
        read_table("hits.csv")


def test_a_label_that_was_renamed_in_one_review_is_surveyed_with_other_tables(hits):
    finder = Finder().fit([replace(hit, score=None) for hit in hits[:8] if hit.label == "chirrup"])
    for site in "marsh", "wood":
        search(finder, f"sites/{site}", output=f"{site}.csv")
    before = survey(["marsh.csv", "wood.csv"]).history("chirrup")
    Review("marsh.csv").rename("chirrup", "wren")
    found = survey(["marsh.csv", "wood.csv"])
    np.testing.assert_equal([found.history("wren")[0], found.history("chirrup")[1]], before)
    assert np.isnan([found.history("wren")[1], found.history("chirrup")[0]]).all()


def test_renaming_merging_and_nights_give_the_lists_of_a_study_opened_afresh(hits, rng):
    review, names = Review("hits.csv", "sites"), ["chirrup", "trill", "owl", "wren"]
    review.relabel(hits[0], "trill"), review.relabel(hits[1], "owl"), review.judge(hits[2], "NEG")
    review.mark(replace(hits[4], label="wren", score=None))
    for turn in range(24):
        if turn % 4 == 3:
            review.undo(), review.undo()
        else:
            present = sorted({call.label for call in review.select()})
            review.rename(str(rng.choice(present)), str(rng.choice(names)))
        review.study.set(night=turn % 3 == 0)
        afresh = Review("hits.csv", "sites")
        for order, label in product(ORDERS, [None, *names]):
            lists = [each.select(order, label=label, until=MAY) for each in (review, afresh)]
            assert Counter(lists[0]) == Counter(lists[1])
            assert order != "sample" or label is None or lists[0] == lists[1]
