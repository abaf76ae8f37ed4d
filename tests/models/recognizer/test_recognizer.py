import pickle

import numpy as np
import pandas
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import arcwise
from arcwise import Clicks, Curve, InputError, Recognizer, Sound, Stroke, View
from arcwise.models.recognizer import FusedViews, Trials, _settings, fixed_order
from arcwise.signals.synthesis import KINDS, calls

CODAS = {"even": [1, 1, 1, 1], "quick": [0.3, 0.3, 0.3, 0.3], "late": [2, 2, 0.5, 0.5], "long": [1] * 6}


def codas(rng, n_each, jitter=0.05):
    labels = [label for label in CODAS for _ in range(n_each)]
    gaps = (CODAS[label] * rng.lognormal(0, jitter, len(CODAS[label])) for label in labels)
    return [Clicks.from_intervals(own) for own in gaps], labels


def strokes(rng, n_each, dimensions):
    labels = [turns for turns in (-2, 1, 2, 3) for _ in range(n_each)]
    clocks = (np.linspace(0, 1, rng.integers(20, 90)) ** rng.uniform(0.7, 1.4) for _ in labels)
    paths = (np.c_[np.sin(np.pi * k * t), np.cos(np.pi * k * t), t] for k, t in zip(labels, clocks))
    noisy = (path[:, :dimensions] + rng.normal(0, 0.01, (len(path), dimensions)) for path in paths)
    return [Stroke(path * rng.uniform(0.1, 50) + rng.normal(0, 100, dimensions)) for path in noisy], labels


def readings(rng, n_each, bins):
    labels = [sign for sign in (-1, 1) for _ in range(n_each)]
    peaks = (np.linspace(0, bins - 1, rng.integers(15, 40))[::sign, None] for sign in labels)
    return [Curve(np.exp(-((np.arange(bins) - at) ** 2)) * rng.uniform(1, 9)) for at in peaks], labels


@pytest.fixture(scope="module")
def model():
    return Recognizer().fit(*calls(5, seed=1, difficulty=0.3))


@pytest.fixture(scope="module")
def new():
    return calls(4, seed=2, difficulty=0.3)


@pytest.mark.parametrize(
    "make",
    [
        lambda rng, n: calls(n, seed=n),
        lambda rng, n: calls(n, seed=n, rate=250_000, scale=1 / 25),
        lambda rng, n: calls(n, seed=n, rate=400, scale=40),
        codas,
        *(lambda rng, n, d=d: strokes(rng, n, d) for d in (1, 2, 3)),
        *(lambda rng, n, b=b: readings(rng, n, b) for b in (3, 200)),
    ],
    ids=["birds", "bats", "whales", "clicks", "1D", "2D", "3D", "3 bins", "200 bins"],
)
@pytest.mark.parametrize(("n_each", "least"), [(1, 0.8), (5, 0.95)])
def test_every_kind_of_item_is_learnt_with_no_options(rng, make, n_each, least):
    assert Recognizer().fit(*make(rng, n_each)).score(*make(rng, 7)) >= least


@pytest.mark.parametrize(
    "change",
    [
        lambda sound: Sound(1e-4 * sound.samples, sound.rate),
        lambda sound: Sound(sound.samples + 0.3, sound.rate),
        lambda sound: Sound(np.c_[sound.samples, 0 * sound.samples], sound.rate),
        lambda sound: Sound(np.round(127 * sound.samples / np.abs(sound.samples).max()), sound.rate),
        lambda sound: sound.resampled(44100),
    ],
    ids=["gain", "offset", "dead channel", "8 bits", "rate"],
)
def test_the_same_sound_gets_nearly_the_same_answer(model, new, change):
    changed = [change(sound) for sound in new[0]]
    np.testing.assert_allclose(model.predict_proba(changed), model.predict_proba(new[0]), atol=0.05)


def test_an_answer_ignores_the_batch_and_the_threads(model, new):
    alone = Recognizer(n_jobs=1).fit(model.examples_, model.labels_)
    one_by_one = [alone.predict_proba([sound])[0] for sound in new[0][:5]]
    np.testing.assert_allclose(one_by_one, model.set_params(n_jobs=3).predict_proba(new[0])[:5], atol=1e-9)
    assert model.predict([]).shape == (0,)


def test_fusion_beats_every_view_on_hard_calls():
    sounds, labels = calls(25, seed=3, difficulty=1)
    test = np.flatnonzero(np.arange(150) % 25 >= 4)

    def accuracy(views):
        trial = Trials(Recognizer(views=views), sounds, labels).run(np.delete(np.arange(150), test), test)
        return np.mean(trial.guesses == np.array(labels)[test]), trial.weights

    fused, views = accuracy(None)
    alone = [accuracy([view])[0] for view in views]
    assert 1 / 6 < min(alone) <= max(alone) < 0.95
    assert fused > max(np.mean(alone) + 0.15, max(alone) - 0.02)


def test_padding_and_order_change_no_answer(rng):
    (sounds, labels), new = calls(10, seed=1, difficulty=1), calls(3, seed=2, difficulty=1)[0]

    def padded(sounds):
        return [Sound(np.pad(sound.samples, rng.integers(20, 9000, 2)), sound.rate) for sound in sounds]

    order = rng.permutation(len(sounds))
    other = Recognizer().fit(padded([sounds[at] for at in order]), np.array(labels)[order])
    model = Recognizer().fit(sounds, labels)
    for method in "predict_proba", "novelty", "transform":
        np.testing.assert_allclose(
            getattr(other, method)(padded(new)), getattr(model, method)(new), atol=1e-6
        )


def test_a_neighbour_on_its_vectors_is_as_good_as_it_is():
    (sounds, labels), (new, truth) = calls(5, seed=1, difficulty=1), calls(25, seed=2, difficulty=1)
    pipeline = make_pipeline(model := Recognizer(), KNeighborsClassifier(1)).fit(sounds, labels)
    assert pipeline.score(new, truth) > model.score(new, truth) - 0.05
    frame = model.set_output(transform="pandas").transform(new[:2])
    assert list(frame.columns[[0, 6, -1]]) == ["score chirrup", "axis 1", "axis 64"]


def test_its_vectors_tell_apart_what_it_never_learnt():
    model = Recognizer().fit(*calls(5, seed=1, kinds=KINDS[:3], difficulty=0.3))
    sounds, labels = calls(8, seed=2, kinds=KINDS[3:], difficulty=0.3)
    assert cross_val_score(KNeighborsClassifier(1), model.transform(sounds), labels, cv=2).mean() > 0.8


def test_the_views_fuse_with_no_labels(rng):
    sounds, labels = calls(5, seed=1, difficulty=0.3)
    views, order = FusedViews(sounds), rng.permutation(30)
    square = views.distances()[:, views.landmarks.argsort()]
    np.testing.assert_array_equal(square, square.T)
    assert square.sum() / (30 * 29) == pytest.approx(1)
    assert np.mean(np.array(labels)[square.argsort(axis=1)[:, 1]] == labels) > 0.9
    few = FusedViews(sounds, n_landmarks=12)
    np.testing.assert_allclose(few.distances(sounds), few.distances(), atol=1e-5)
    shuffled = FusedViews([sounds[at] for at in order], n_landmarks=12)
    np.testing.assert_allclose(shuffled.vectors(), few.vectors()[order], atol=1e-6)
    assert FusedViews(sounds[:1]).vectors().shape == (1, 1)


def test_it_takes_paths_folders_events_sounds_and_frames(tmp_path):
    sounds, labels = calls(2, seed=1, kinds=["rise", "trill"])
    paths = [tmp_path / label / f"{at}.wav" for at, label in enumerate(labels)]
    for sound, path in zip(sounds, paths):
        sound.write(path)
    events = [
        arcwise.Event(path, 0, sound.duration, label) for path, sound, label in zip(paths, sounds, labels)
    ]
    frames = pandas.DataFrame({"path": paths, "label": labels}), arcwise.to_frame(events)
    for given in [(sounds, labels), (paths, labels), (tmp_path,), (events,), *zip(frames)]:
        model = Recognizer().fit(*given)
        assert model.predict(given[0]).tolist() == labels
        assert model.score(*given) == 1
        assert len(model.novelty(given[0])) == len(model.transform(given[0])) == 4


def test_sounds_of_any_length_get_an_answer(model, rng):
    sounds = [Sound(rng.normal(size=length), 16000) for length in (2, 50, 700, 400_000)]
    np.testing.assert_allclose(model.predict_proba(sounds).sum(axis=1), 1)


def test_it_works_in_scikit_learn(rng):
    items, labels = codas(rng, 6)
    pipeline = make_pipeline(FunctionTransformer(list), Recognizer())
    assert cross_val_score(pipeline, items, labels, cv=3).min() == 1
    search = GridSearchCV(Recognizer(), {"views": [["count"], ["intervals"]]}, cv=2).fit(items, labels)
    assert search.best_params_ == {"views": ["intervals"]}
    with pytest.raises(NotFittedError):
        clone(search.best_estimator_).predict(items)


def test_a_pickle_gives_the_same_answers(model, new):
    np.testing.assert_array_equal(
        pickle.loads(pickle.dumps(model)).predict_proba(new[0]), model.predict_proba(new[0])
    )


@pytest.mark.parametrize("names", [["007", "7", "mésange bleue", "=1+1"], [3, 1, 0, -2], [7, "7", 7.5, "a"]])
def test_labels_come_back_as_they_went_in(rng, tmp_path, names):
    items, _ = codas(rng, 1)
    Recognizer().fit(items, names).save(tmp_path / "model")
    model = arcwise.load(tmp_path / "model")
    for answers in model.predict(items).tolist(), model.decide(items).tolist():
        assert [(type(answer), answer) for answer in answers] == [(type(name), name) for name in names]


def test_adding_examples_is_fitting_on_them_all(rng):
    (items, labels), groups = codas(rng, 6, 0.3), np.arange(24) % 3
    whole = Recognizer().fit(items, labels, groups)
    parts = Recognizer().partial_fit(items[:14], labels[:14], groups=groups[:14])
    parts.partial_fit(items[14:], labels[14:], groups=groups[14:])
    np.testing.assert_array_equal(parts.predict_proba(items), whole.predict_proba(items))
    with pytest.raises(InputError, match="kinds cannot be mixed"):
        parts.partial_fit([Stroke([[0, 0], [1, 1]])], ["line"])
    assert len(parts.examples_) == 24


def test_a_rare_class_is_not_crowded_out(rng):
    def draw(tempo, count):
        return [Clicks.from_intervals(tempo * rng.lognormal(0, 0.15, 4)) for _ in range(count)]

    model = Recognizer().fit(draw(1, 200) + draw(1.35, 4), ["common"] * 200 + ["rare"] * 4)
    assert model.score(draw(1.35, 100), ["rare"] * 100) > 0.7


def test_beyond_the_landmarks_every_example_still_teaches(rng, monkeypatch):
    monkeypatch.setattr(_settings, "MOST_LANDMARKS", 12)
    (items, labels), test = codas(rng, 80, 0.35), codas(rng, 1000, 0.35)
    model = Recognizer().fit(items, labels)
    few = Recognizer().fit([items[at] for at in model._landmarks], model.labels_[model._landmarks])
    assert len(few.examples_) == 12
    assert model.score(*test) > few.score(*test)


@pytest.mark.parametrize("n_each", [1, 5])
def test_what_is_unlike_any_example_is_unknown(rng, new, n_each):
    model = Recognizer().fit(*calls(n_each, seed=1, difficulty=0.3))
    hum = np.sin(2 * np.pi * 300 * np.arange(8000) / 16000)
    assert model.decide([Sound(rng.normal(size=8000), 16000), Sound(hum, 16000)]).tolist() == ["unknown"] * 2
    assert np.mean(model.decide(new[0]) == "unknown") < 0.15


def test_confidence_is_honest_and_few_known_items_are_rejected(rng):
    model, (items, labels) = Recognizer().fit(*codas(rng, 50, 0.6)), codas(rng, 400, 0.6)
    verdicts, accuracy = model.judge(items), model.score(items, labels)
    assert accuracy < 0.97
    assert verdicts.probabilities.max(axis=1).mean() == pytest.approx(accuracy, abs=0.04)
    assert 0.004 < np.mean(verdicts.labels == "unknown") < 0.05


def test_an_unsure_species_gives_way_to_its_genus(rng):
    items, _ = codas(rng, 12)
    labels = ["a", "b", "c"] * 4 + ["d"] * 12 + ["e"] * 12
    taxonomy = dict.fromkeys("abc", ("family", "triplets")) | {"d": ("family", "D"), "e": ("other", "E")}
    model = Recognizer(taxonomy=taxonomy).fit(items[:36], labels)
    verdicts = model.judge([Clicks.from_intervals(CODAS[name]) for name in ("even", "quick")])
    assert verdicts.labels.tolist() == ["triplets", "d"]
    assert verdicts.confidence[0] == pytest.approx(verdicts.probabilities[0, :3].sum())


def background(clicks):
    return clicks.times[:1]


def test_weights_are_learnt_with_whole_groups_held_out(rng):
    (items, labels), groups = codas(rng, 24, 0.4), np.arange(96) // 6
    starts = rng.uniform(0, 100, 16)[groups] + rng.uniform(0, 0.01, 96)
    items = [Clicks(item.times + start) for item, start in zip(items, starts)]
    model = Recognizer(views=["intervals", View("background", background, weight=5)])
    assert model.fit(items, labels, groups).weights_["background"] < 0.4
    assert model.fit(items, labels).weights_["background"] > 0.5


def test_an_explanation_names_the_nearest_examples(model):
    why = model.explain(model.examples_[7], n_nearest=3)
    assert (why.label, why.nearest[0].index, why.nearest[0].distance) == (model.labels_[7], 7, 0)
    assert why.nearest[1].distance <= why.nearest[2].distance
    assert why.shares.keys() == model.weights_.keys()
    assert sum(why.shares.values()) == pytest.approx(1)
    assert why.alignment.distance == 0


def test_the_view_that_decides_gets_the_share(rng):
    items, labels = codas(rng, 3)
    why = Recognizer().fit(items[:6], labels[:6]).explain(items[0])
    assert why.shares["count"] == pytest.approx(0, abs=1e-9)
    assert why.shares["intervals"] > 0.5
    assert why.alignment is None


def test_a_trial_is_a_fit_on_that_split(rng):
    (items, labels), groups = codas(rng, 9, 0.3), np.arange(36) % 3
    items, labels = ([each[at] for at in fixed_order(items)] for each in (items, labels))
    train, test = np.flatnonzero(groups), np.flatnonzero(groups == 0)
    model = Recognizer().fit([items[at] for at in train], np.array(labels)[train], groups[train])
    trials = Trials(Recognizer(), items, labels, groups)
    right = model.predict_proba([items[at] for at in test])
    np.testing.assert_allclose(trials.run(train, test).verdicts.probabilities, right, atol=1e-6)
    trials._table = None
    np.testing.assert_allclose(trials.run(train, test).verdicts.probabilities, right, atol=1e-6)


PAIR = [Clicks([0, 1, 2]), Clicks([0, 1, 3])]


@pytest.mark.parametrize(
    ("options", "items", "labels", "cause"),
    [
        ({}, PAIR, ["a", "a"], "two classes or more, but every one is labelled 'a'"),
        ({}, [], [], "there are none"),
        ({}, PAIR, ["a"], "y must hold one value for each of the 2 items"),
        ({}, PAIR, ["a", None], r"y\[1\] is missing"),
        ({}, [PAIR[0], Sound([0, 1], 8000)], "ab", r"X\[1\]: is a sound, but the first example is a train"),
        ({}, [Sound([0, 1], 8000), Sound([1, 1], 8000, name="flat.wav")], "ab", "flat.wav: is silent"),
        ({}, [{1, 2}, {3, 4}], "ab", "wrap numbers"),
        ({"rejection_rate": 2}, PAIR, "ab", "rejection_rate must be .* at most 1"),
        ({"taxonomy": {"a": ["x"]}}, PAIR, "ab", "'b' is not in the taxonomy"),
        ({"views": ["texture"]}, PAIR, "ab", "views must be .*intervals"),
        ({"views": ["default", "count"]}, PAIR, "ab", "'count' twice"),
        ({"views": [View("v", lambda item: [np.nan])]}, PAIR, "ab", "view 'v' must give a finite"),
        ({"views": [View("v", lambda item: np.ones(int(item.times[2])))]}, PAIR, "ab", "of one length"),
    ],
)
def test_bad_input_names_its_cause(options, items, labels, cause):
    with pytest.raises(InputError, match=cause):
        Recognizer(**options).fit(items, list(labels))


def test_a_saved_model_gives_the_same_answers(model, new, tmp_path):
    model.save(tmp_path / "model")
    loaded = arcwise.load(tmp_path / "model")
    np.testing.assert_array_equal(loaded.predict_proba(new[0]), model.predict_proba(new[0]))
    assert loaded.classes_.tolist() == sorted(KINDS)


def test_views_of_your_own_are_asked_for_again(rng, tmp_path):
    views, (items, labels) = ["default", View("start", background)], codas(rng, 2)
    Recognizer(views=views).fit(items, labels).save(tmp_path / "model")
    with pytest.raises(InputError, match="your own view 'start'"):
        arcwise.load(tmp_path / "model")
    assert arcwise.load(tmp_path / "model", views=views).predict(items).tolist() == labels
