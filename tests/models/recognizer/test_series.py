"""Recognising and comparing plain series."""

import numpy as np
import pandas as pd
import pytest
from scipy.fft import dct, idct
from scipy.interpolate import make_interp_spline
from scipy.ndimage import gaussian_filter1d
from scipy.stats import zscore
from sklearn.metrics import adjusted_rand_score

import arcwise
from arcwise import InputError, Recognizer, Series
from arcwise.geometry import spd
from arcwise.models.recognizer import _settings as settings
from arcwise.models.recognizer.views import sequences
from arcwise.models.recognizer.views.motifs import TAPS, Banks
from arcwise.models.recognizer.views.scaling import Joined, Scale
from arcwise.views.filters import resized

LABELS = np.arange(12) % 2


def wave(rng, cycles=3, steps=100):
    return np.sin(2 * np.pi * cycles * np.linspace(0, 1, steps) + rng.uniform(0, 0.5)) + rng.normal(
        0, 0.1, steps
    )


def waves(rng, steps=lambda: 100):
    return [wave(rng, 3 + 2 * label, steps()) for label in LABELS]


def uneven(rng, label):
    times = rng.uniform(0, 1, rng.integers(60, 120))
    return Series(np.sin(2 * np.pi * (3 + 2 * label) * times), 5e4 + 30 * times)


DIFFERENCES = {
    "level": lambda rng, label: wave(rng) + 0.5 * label,
    "scale": lambda rng, label: wave(rng) * (1 + 0.5 * label),
    "length": lambda rng, label: wave(rng, steps=rng.integers(90, 110) + 60 * label),
    "shape at any level": lambda rng, label: wave(rng, 3 + label) * 10 ** rng.normal() + rng.normal(0, 50),
    "roughness": lambda rng, label: gaussian_filter1d(rng.normal(size=300), 1 + label),
    "a small channel": lambda rng, label: np.array([1e6 * wave(rng), 1e-6 * wave(rng, 3 + label)]),
    "how channels move together": lambda rng, label: rng.normal(size=200) * [[1], [2 * label - 1]],
    "gaps": lambda rng, label: np.where(rng.random(100) < 0.3, np.nan, wave(rng, 3 + label)),
    "uneven times": uneven,
    "one reading": lambda rng, label: [label + rng.normal(0, 0.05)],
    "a far offset": lambda rng, label: 1e12 + wave(rng, 3 + label),
}


@pytest.mark.parametrize("make", DIFFERENCES.values(), ids=DIFFERENCES)
def test_the_examples_decide_what_matters(rng, make):
    model, truth = Recognizer().fit([make(rng, label) for label in LABELS], LABELS), np.arange(40) % 2
    assert model.score([make(rng, label) for label in truth], truth) >= 0.95


def test_every_layout_of_the_same_numbers_gives_the_same_answers(rng):
    X, new = np.array(waves(rng)), np.array(waves(rng))
    padded = np.pad(new, [(0, 0), (0, 9)], constant_values=np.nan)
    expected = (model := Recognizer().fit(X, LABELS)).predict_proba(new)
    layouts = list, np.ndarray.tolist, pd.DataFrame, np.ma.array, lambda rows: rows[:, None]
    for layout in (*layouts, lambda rows: list(map(Series, rows)), lambda rows: list(map(pd.Series, rows))):
        assert Recognizer().fit(layout(X), LABELS).predict_proba(layout(new)) == pytest.approx(expected)
    assert model.predict_proba(list(padded)) == pytest.approx(expected)
    assert model.predict_proba([Series(row, np.arange(100) / 7) for row in new]) == pytest.approx(expected)


def test_neither_order_nor_batch_nor_unit_plays_a_part(rng):
    X, new = (waves(rng, lambda: rng.integers(50, 200)) for _ in range(2))
    expected = (model := Recognizer().fit(X, LABELS)).transform(new)
    assert Recognizer(n_jobs=1).fit(X[::-1], LABELS[::-1]).transform(new) == pytest.approx(expected, abs=1e-6)
    assert model.transform(new[3:4]) == pytest.approx(expected[3:4], abs=1e-4)
    other = Recognizer().fit([1e9 * each - 5 for each in X], LABELS)
    assert other.predict_proba([1e9 * each - 5 for each in new]) == pytest.approx(
        model.predict_proba(new), abs=0.02
    )


def test_a_model_rejects_explains_and_is_saved(rng, tmp_path):
    model, new = Recognizer().fit([uneven(rng, label) for label in LABELS], LABELS), [uneven(rng, 1)]
    strangers = [rng.normal(size=90), np.zeros(90), 1e30 * wave(rng)]
    assert model.decide([*new, *strangers]).tolist() == [1, "unknown", "unknown", "unknown"]
    why = model.explain(new[0])
    assert (why.label, why.nearest[0].label, why.alignment.path[0].tolist()) == (1, 1, [0, 0])
    model.save(tmp_path / "model.arcwise")
    loaded = arcwise.load(tmp_path / "model.arcwise")
    assert loaded.predict_proba(new + strangers).tolist() == model.predict_proba(new + strangers).tolist()
    assert loaded.examples_[0].times.tolist() == model.examples_[0].times.tolist()


def test_arrays_are_evaluated_clustered_and_compared(rng):
    X = waves(rng, lambda: rng.integers(95, 105))
    found = arcwise.evaluate(X, y=LABELS, groups=np.arange(12) // 4)
    assert (found.accuracy, found.n_groups) == (1, 3)
    assert adjusted_rand_score(LABELS, arcwise.cluster(X).labels) == 1
    assert arcwise.pairwise(X)[0, 1] == pytest.approx(arcwise.distance(X[0], X[1]), rel=1e-4)
    assert arcwise.distance([0, 0, 2, np.nan, 6], [0, 2, 4, 7]) == pytest.approx(1 / 5)


@pytest.mark.parametrize(
    ("work", "cause"),
    [
        (lambda X: Recognizer().fit(X), "an array has no labels"),
        (lambda X: Recognizer().fit([np.ones((100, 3))] * 12, LABELS), r"series 0: .* give Series\(array\)"),
        (lambda X: Recognizer().fit([*X[1:], X[:2]], LABELS), r"X\[11\]: is a series of 2 channels, but"),
        (lambda X: Recognizer().fit([*X[1:], X[0] * np.nan], LABELS), r"X\[11\]: has no readings"),
        (lambda X: Recognizer().fit([*X[1:], X[0] * np.inf], LABELS), "series 11: .* infinity"),
        (lambda X: Recognizer().fit(X, LABELS).predict(X.T), "12 features, but .* 100"),
        (lambda X: arcwise.distance(X, X), r"holds 12 signals, not one: give Series\(array\)"),
        (lambda X: arcwise.evaluate(X, LABELS), "give labels by name"),
        (lambda X: arcwise.features(X), "need a sound"),
        (lambda X: arcwise.Monitor().fit(X), "Sound"),
        (lambda X: list(arcwise.segment(X[0])), "Sound"),
        (lambda X: Series(X[0], X[0, 1:]), "100 readings, but 99 times"),
        (lambda X: Series(np.ones((3, 300))), "time must be the first axis"),
    ],
)
def test_bad_input_names_its_cause(rng, work, cause):
    with pytest.raises(InputError, match=cause):
        work(np.array(waves(rng)))


def test_readings_are_sorted_by_their_dates_and_each_channel_has_its_own_gaps():
    dates = pd.to_datetime(["2025-01-04", "2025-01-01", "2025-01-02", "2025-01-03"])
    for times in dates, dates.to_pydatetime(), dates.tz_localize("UTC"), list(dates.date):
        series = Series(np.ma.masked_equal([[3, 9], [0, -1], [-1, 5], [2, -1]], -1), times)
        assert series.times.tolist() == [0, 86400, 2 * 86400, 3 * 86400]
        assert series.evened().tolist() == [[0, 5], [1, 5], [2, 7], [3, 9]]


@pytest.mark.parametrize("floor", [0, 0.01])
@pytest.mark.parametrize("shape", [(1, 1), (1, 77), (3, 130)])
def test_the_filters_agree_with_their_twin(rng, floor, shape):
    banks = Banks.fit(Joined.of(rng.normal(size=(5, shape[0], 90)).astype(np.float32)), floor, 0.3)
    series, steps = rng.normal(size=shape).astype(np.float32), np.arange(shape[1])[:, None]
    shares, excesses = banks(Joined.of(np.array([100 - series[:, ::-1], series])))[1]
    for at, spacing in enumerate(banks.spacings):
        windows = (banks.mixes[at] @ series)[(steps + spacing * (np.arange(TAPS) - 4)).clip(0, shape[1] - 1)]
        windows = windows - windows.mean(axis=1, keepdims=True)
        windows /= np.sqrt(np.square(windows).sum(axis=1, keepdims=True) + floor) if floor else 1
        over = windows @ banks.weights[at] - banks.thresholds[at]
        assert excesses[at] == pytest.approx(over.clip(0).mean(axis=0), abs=1e-5)
        assert ((over > 1e-5).mean(axis=0) - 1e-6 <= shares[at]).all()
        assert (shares[at] <= (over > -1e-5).mean(axis=0) + 1e-6).all()


def test_the_local_spectra_and_covariances_agree_with_their_twins(rng):
    series = [Series(rng.normal(size=96))]
    shape = (batch := Scale.of(series)(series)).shapes[0, 0].astype(float)
    widest = gaussian_filter1d(shape, 6, truncate=8) - gaussian_filter1d(shape, 9.6, truncate=8)
    expected = np.abs(
        make_interp_spline(np.arange(96), widest, k=5)(np.arange(1.5, 96, 4))
    )  # Each frame's middle.
    assert sequences.local_spectra(batch)[0][:, -1] == pytest.approx(expected, abs=1e-5)
    angles = np.pi * np.arange(96) / 96 / 2
    narrowest = idct(dct(shape) * (np.exp(-(angles**2) / 2) - np.exp(-((1.6 * angles) ** 2) / 2)))
    expected = np.sqrt(np.square(narrowest).reshape(24, 4).mean(axis=1))
    assert sequences.local_spectra(batch)[0][:, 0] == pytest.approx(expected, abs=1e-5)
    covariance = np.cov([shape[lag : lag + 89] for lag in range(8)], bias=True)
    expected = spd.vectorise(covariance + settings.COVARIED_FLOOR * np.eye(8))
    assert sequences.covariances(batch)[0][:36] == pytest.approx(expected)


def test_series_are_prepared_as_their_twins_are(rng):
    series = [
        Series(rng.normal(5, 3, (steps, 2)), np.arange(steps) * step) for steps, step in [(40, 1), (25, 2)]
    ]
    scale = Scale(np.array([5, 4]), np.array([3, 2]), 30, 1.0)
    batch = scale(series)
    for at, (each, count) in enumerate(zip(series, [40, 49])):
        own = ((each.values - scale.centre) / scale.unit).T
        native = batch.native.steps[:, slice(*batch.native.starts[at : at + 2])]
        assert native == pytest.approx(resized(own, count), abs=1e-6)
        assert batch.values[at] == pytest.approx(resized(own, 30), abs=1e-6)
        assert batch.shapes[at] == pytest.approx(zscore(resized(own, 30), axis=1), abs=1e-5)
        level = np.c_[own.mean(axis=1), own.min(axis=1), own.max(axis=1), np.log(own.std(axis=1) + 1e-3)]
        assert batch.levels[at] == pytest.approx([*level.ravel(), np.log(count)])


@pytest.mark.parametrize("count", [1, 7, 20, 33])
def test_resizing_agrees_with_its_twin(rng, count):
    rows = rng.normal(size=(2, 20))
    means = rows.repeat(count, axis=1).reshape(2, count, 20).mean(axis=2)
    lines = [np.interp(np.linspace(0, 19, count), np.arange(20), row) for row in rows]
    assert resized(rows, count) == pytest.approx(np.array(means if count < 20 else lines))
