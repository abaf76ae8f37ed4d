import numpy as np
import pytest
from scipy.spatial.distance import cdist

from arcwise import InputError
from arcwise.geometry import topology
from tests import worked

COUNT, LONGEST = 0, 3


def tone(hertz, rate=32000):
    return np.sin(2 * np.pi * hertz * np.arange(rate) / rate)


def summary(x, **options):
    return topology.signal_statistics(x, **options).reshape(2, 8)


def stability(X, Y):
    gaps = cdist(X, Y)
    return {
        "hausdorff": max(gaps.min(0).max(), gaps.min(1).max()),
        "bottleneck_h0": topology.bottleneck(topology.persistence(X)[0], topology.persistence(Y)[0]),
    }


OPERATIONS = {
    "takens": topology.takens,
    "delay_ms": lambda delay, sample_rates: 1000 * delay / np.array(sample_rates),
    "default_delay": lambda sample_rates: [topology.default_delay(rate) for rate in sample_rates],
    "subsample": lambda n=0, points=None, **options: topology.subsample(points or np.ones((n, 1)), **options),
    "rips": lambda **inputs: dict(zip(("h0", "h1"), topology.persistence(**inputs))),
    "statistics": lambda diagram: topology.statistics(np.array(diagram, float))._asdict(),
    "diagram_distances": lambda a, b: {
        "bottleneck": topology.bottleneck(a, b),
        "wasserstein_1": topology.wasserstein(a, b),
        "wasserstein_2": topology.wasserstein(a, b, p=2),
    },
    "stability": stability,
    "click_cloud": lambda times, **options: {
        "intervals": topology.intervals(times),
        "rhythm": topology.rhythm(times),
        "cloud": topology.click_cloud(times, **options),
    },
}


@worked.examples("topology")
def test_worked_examples(example):
    worked.check(example, OPERATIONS)


def test_the_pipeline_ignores_gain_polarity_and_offset(rng):
    x = rng.normal(size=3000)
    for changed in (7 - 0.01 * x, 1e300 * x, 1e-300 * x):
        np.testing.assert_allclose(summary(changed), summary(x), rtol=1e-9)


@pytest.mark.parametrize("x", [np.full(900, 0.1), np.arange(20), []])
def test_a_constant_or_short_series_gives_zeros(x):
    assert topology.signal_statistics(x).tolist() == [0] * 16


def test_a_tone_has_one_long_loop_and_noise_many_short_ones(rng):
    pure, noise = summary(tone(440))[1], summary(rng.normal(size=32000))[1]
    assert (pure[COUNT], round(pure[LONGEST], 2)) == (1, 2.73)
    assert noise[COUNT] > 100
    assert noise[LONGEST] < 0.6


def test_a_threshold_of_two_would_hide_a_tone():
    loops = topology.persistence(topology.signal_cloud(tone(440)), threshold=2)[1]
    assert topology.statistics(loops) == (0,) * 8


def test_the_delay_follows_the_rate():
    assert summary(tone(401, 8000), rate=8000)[1, LONGEST] > 2.7
    assert summary(tone(401, 8000), delay=10)[1, LONGEST] < 0.01


def test_an_automatic_delay_opens_a_tone_that_collapses():
    assert summary(tone(1600))[1, COUNT] == 0
    assert summary(tone(1600), delay="auto")[1, LONGEST] > 2


def test_the_automatic_delay_is_the_first_lag_without_correlation(rng):
    for x in (rng.normal(size=200).cumsum(), np.tile([1.0, 0, -1, 0], 9), np.arange(2.0)):
        centred = x - x.mean()
        assert topology.auto_delay(x) == np.argmax(np.correlate(centred, centred, "full")[len(x) - 1 :] <= 0)
    assert topology.auto_delay(np.ones(9)) == topology.auto_delay([]) == 1


def test_rounding_dust_is_not_counted():
    assert summary(tone(1000))[0, COUNT] == 31
    assert len(topology.persistence(topology.signal_cloud(tone(1000)))[0]) > 100


def test_a_caller_cannot_spoil_the_cached_subsample():
    points = np.zeros((900, 1))
    topology.subsample(points)[:] = 0
    assert len(set(topology.subsample(points))) == 500


def test_farthest_points_are_never_chosen_twice():
    assert topology.subsample(np.zeros((5, 2)), max_points=3, method="farthest").tolist() == [0, 1, 2]


@pytest.mark.parametrize("dim", [2, 3])
def test_an_accelerating_train_has_no_loop(dim):
    assert len(topology.persistence(topology.click_cloud(np.cumsum(0.9 ** np.arange(31)), dim=dim))[1]) == 0


@pytest.mark.parametrize("times", [[0, 1, 3], [1, 2, 4, 0, 0], [-3, -2, 0], [-3, -2, 0, 0], [-1, 0, 2, 0]])
def test_only_padding_is_dropped(times):
    assert topology.intervals(times).tolist() == [1, 2]


def test_a_repertoire_has_a_long_bar_for_each_further_pattern(rng):
    patterns = np.array([[0, 1, 2, 3], [0, 2, 4, 6], [0, 2, 2.5, 3]])
    codas = np.repeat(patterns, 10, axis=0) + 0.005 * rng.random((30, 4))
    padded = np.pad(codas, [(0, 0), (0, 2)])
    for keep_tempo, count in (True, 3), (False, 2):
        cloud = topology.repertoire_cloud(padded, keep_tempo=keep_tempo)
        assert (topology.persistence(cloud)[0][:, 1] > 0.1).sum() == count


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: topology.takens([1, 2], delay=0), "delay"),
        (lambda: topology.takens([1, 2], delay="best"), "delay"),
        (lambda: topology.takens([1, 2], dim=0), "dim"),
        (lambda: topology.takens([1, np.inf]), "x holds"),
        (lambda: topology.subsample([[1]], method="even"), "method"),
        (lambda: topology.signal_statistics([1], max_points=10**5), "max_points"),
        (lambda: topology.intervals([0, 1, 1]), "times must increase"),
        (lambda: topology.repertoire_cloud([[0, 1], [0, 1, 2]]), "one number of clicks"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(InputError, match=message):
        call()
