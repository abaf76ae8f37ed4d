"""What a finder accepts, keeps and refuses."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
import soundfile
from sklearn.base import clone
from sklearn.utils import estimator_checks as checks

import arcwise
from arcwise import Event, Finder, InputError, Sound, Stroke
from arcwise.io.storage import read_model, save_model
from arcwise.signals.synthesis import call, calls
from arcwise.views.analysis import Analysis


def test_a_saved_finder_needs_no_audio_and_gives_the_same_hits(survey, tmp_path):
    copy = shutil.copy(survey.marks[0].path, tmp_path / "copy.wav")
    marks = [replace(mark, path=copy) for mark in survey.marks]
    finder = Finder().fit([*marks, replace(marks[0], start=0.0, end=0.3, verdict="NEG")])
    finder.save(tmp_path / "model")
    copy.unlink()
    loaded = arcwise.load(tmp_path / "model")
    assert loaded.digest_ == finder.digest_
    assert list(loaded.find(survey.path, 0)) == list(finder.find(survey.path, 0))


@pytest.mark.parametrize(
    "damage",
    [
        *({"duration": seconds} for seconds in (-1.0, 1e9, np.nan)),
        *({"high": hertz} for hertz in ("x", np.inf)),
        *({"sound": None}, {"sound": "/etc/passwd"}, {"excerpts": [[np.zeros(3), (), 0, 1, False]]}),
    ],
)
def test_a_damaged_model_is_refused(tmp_path, damage):
    Finder().fit([call("rise")], ["x"]).save(path := tmp_path / "model")
    kind, state = read_model(path)
    state["examples"][0].update(damage)
    save_model(path, kind, state)
    with pytest.raises(InputError, match="model"):
        arcwise.load(path)


def test_the_digest_follows_audio_marks_and_labels_but_not_threads(survey):
    marks = survey.marks[:2]
    variants = [
        marks,
        marks[:1],
        *(
            [marks[0], replace(marks[1], **change)]
            for change in [{"label": "z"}, {"high": 4000}, {"verdict": "NEG"}]
        ),
    ]
    digests = [Finder().fit(each).digest_ for each in variants]
    digests += [Finder().fit([call("rise", seed)], ["x"]).digest_ for seed in (0, 1)]
    assert len(set(digests)) == len(digests)
    assert Finder(n_jobs=1).fit(marks).digest_ == digests[0]


def test_an_example_is_the_marked_sound_also_in_an_mp3(survey, tmp_path):
    soundfile.write(path := tmp_path / "a.mp3", survey.sound.samples, 16000)
    marks = [survey.truth[-1], replace(survey.truth[1], path=path), replace(survey.truth[0], path=path)]
    for example, mark in zip(Finder().fit(marks).examples_, marks, strict=True):
        assert example.name == mark.name
        np.testing.assert_array_equal(
            example.sound.samples, Sound.read(mark.path, mark.start, mark.end).samples
        )


def test_labels_come_back_as_given(survey):
    clips, _ = calls(2, kinds=["rise", "trill"])
    assert {hit.label for hit in Finder().fit(clips, [7, 7, "007", "007"]).find(survey.path)} == {7, "007"}


def test_hundreds_of_examples_do_no_harm(survey):
    finder = Finder().fit(*calls(300, kinds=["rise"]))
    starts = [event.start for event in survey.truth if event.label == "rise"]
    assert [hit.start for hit in finder.find(survey.path)] == pytest.approx(starts, abs=0.05)


@pytest.mark.parametrize("kept", [250, 200])
def test_a_large_finder_takes_more_marks(survey, kept):
    """Release 0.2.0 kept excerpts of 200 calls."""
    old = Finder().fit(*calls(250, kinds=["rise"])).marks_
    old[kept:] = [replace(example, excerpts=()) for example in old[kept:]]
    finder = Finder().fit([*old, *survey.marks])
    assert len(finder.examples_) == 265
    assert [hit.label for hit in finder.find(survey.path)] == [event.label for event in survey.truth]


def test_a_finder_clones():
    assert clone(Finder().set_params(n_jobs=2)).n_jobs == 2


@pytest.mark.parametrize(
    "check",
    [
        checks.check_no_attributes_set_in_init,
        checks.check_parameters_default_constructible,
        checks.check_get_params_invariance,
        checks.check_set_params,
    ],
)
def test_a_finder_keeps_the_contract_of_an_estimator(check):
    check("Finder", Finder())


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (([],), "no example"),
        (("a.wav", ["x"]), "a.wav: no such file"),
        (([call("rise")],), "clips need labels"),
        (([call("rise")], "x"), "labels must be a list"),
        (([call("rise")], ["x", "y"]), "1 examples but 2 labels"),
        (([Sound(np.zeros(900), 8000)], ["x"]), "example 1: .*silent"),
        (([Sound([0, 1, 0], 8000)], ["x"]), "3 samples long"),
        (([Sound(np.random.default_rng(0).normal(size=99_000), 8000)], ["x"]), "no sound stands out"),
        (([Stroke([[0, 0], [1, 1]])], ["x"]), "is a Stroke"),
        (([Event("missing.wav", 0, 1, origin="marks.txt, line 2")],), "line 2: missing.wav"),
        (([Event("a.wav", 0, 1)] * 5001,), "5,?001"),
    ],
)
def test_bad_examples_are_named(arguments, cause):
    with pytest.raises(InputError, match=cause):
        Finder().fit(*arguments)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"start": 3, "end": 3}, "a point"),
        ({"start": 31, "end": 31.5}, "ends before 31 s"),
        ({"start": 900, "end": 900.5}, "ends before 900 s"),
        ({"start": 0, "end": 600}, "over the limit"),
        ({"low": 9000, "high": 12000}, "band starts above 8000 Hz"),
    ],
)
def test_a_bad_mark_is_named_by_its_row(survey, change, cause):
    with pytest.raises(InputError, match=f"line 3: .*{cause}"):
        Finder().fit([survey.marks[0], replace(survey.marks[1], origin="marks.txt, line 3", **change)])


def test_bad_searches_are_refused(survey):
    with pytest.raises(InputError, match="call fit first"):
        Finder().find(survey.path)
    with pytest.raises(InputError, match="threshold"):
        survey.finder.find(survey.path, 50)
    with pytest.raises(InputError, match="not int"):
        list(survey.finder.find(3))


def test_an_encoder_hears_only_likely_candidates_and_is_needed_to_load(survey, tmp_path):
    heard = []

    def encoder(sound):
        heard.append(sound.duration)
        return np.log(Analysis(16000, 1000, 5000, 700, 0.02).power(sound, 16) + 1e-3)

    finder = Finder(encoder=encoder).fit(survey.marks)
    heard.clear()
    hits = list(finder.find(survey.path))
    assert [hit.label for hit in hits] == [hit.label for hit in survey.hits]
    assert [hit.score for hit in hits] != [hit.score for hit in survey.hits]
    assert finder.digest_ != survey.finder.digest_
    heard.clear()
    assert not list(finder.find(Sound(np.random.default_rng(0).normal(size=960_000), 16000)))
    assert sum(heard) < 3
    finder.save(tmp_path / "model")
    assert list(arcwise.load(tmp_path / "model", encoder=encoder).find(survey.path)) == hits
    with pytest.raises(InputError, match="encoder"):
        arcwise.load(tmp_path / "model")
