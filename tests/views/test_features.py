import math

import numpy as np
import pytest
import scipy.linalg

from arcwise import Clicks, Curve, Event, InputError, Sound, features
from arcwise.errors import attempt
from arcwise.views.features import BLOCKS, Recipe
from arcwise.views.spectra import mel_edges, triangles
from tests import worked


def chirp():
    i = np.arange(24000)
    t = i / 8000
    pulsing = 0.5 * np.sin(2 * np.pi * 2111 * t) * np.sin(2 * np.pi * 3 * t)
    return np.sin(2 * np.pi * (300 * t + 400 * t**2)) + pulsing + 0.2 * (i**2 % 10007 / 10007 - 0.5)


def unrounded(samples, rate, blocks=BLOCKS):
    """A Sound keeps float32, whose rounding would hide errors under 1e-3."""
    sound = Sound(samples, rate)
    sound.samples = samples
    return features([sound], blocks=blocks)[0]


def slow_mel_power(x, rate):
    hop = math.floor(0.016 * rate + 0.5)
    x = np.pad(x - x.mean(), (0, max(0, 4 * hop - len(x))))
    frames = np.array([x[at : at + 4 * hop] for at in range(0, len(x) - 4 * hop + 1, hop)])
    edges = 700 * (10 ** np.linspace(0, np.log10(1 + rate / 1400), 130) - 1)
    bank = [np.interp(np.fft.rfftfreq(4 * hop, 1 / rate), edges[k : k + 3], [0, 1, 0]) for k in range(128)]
    return np.abs(np.fft.rfft(frames * np.hanning(4 * hop + 1)[:-1])) ** 2 @ np.transpose(bank)


@worked.examples("features")
def test_worked_examples(example):
    tone = np.sin(2 * np.pi * 440 * np.arange(32000) / 32000)
    sizes = {block: len(Recipe.preset(8000, block).names) for block in BLOCKS}
    operations = {
        "feature_lengths": lambda n_bands: sizes | {"total": len(Recipe.preset(8000).names)},
        "topology_features": lambda signal, sample_rate: unrounded(tone, sample_rate, "topology"),
        "features": lambda signal, sample_rate: unrounded(chirp(), sample_rate),
    }
    worked.check(example, operations)


def test_rounding_to_float32_moves_the_vector_little():
    np.testing.assert_allclose(features([Sound(chirp(), 8000)])[0], unrounded(chirp(), 8000), atol=1e-3)


@pytest.mark.parametrize(("rate", "seconds"), [(8000, 17), (22050, 1), (1000, 3)])
def test_the_covariance_matches_the_plain_recipe(rate, seconds, rng):
    x = rng.normal(size=rate * seconds).cumsum()
    power = slow_mel_power(x, rate)
    bands = 10 * np.log10(np.maximum(power / power.max(), 1e-8)).reshape(-1, 16, 8).mean(axis=2)
    logarithm = scipy.linalg.logm(np.cov(bands.T) + 1e-4 * np.eye(16))
    right = (logarithm * np.where(np.eye(16), 1, math.sqrt(2)))[np.triu_indices(16)]
    np.testing.assert_allclose(unrounded(x, rate, "spd"), right, atol=1e-7)


def test_a_curve_of_power_stands_in_for_the_spectrogram():
    curve = Curve(slow_mel_power(chirp(), 8000))
    found = features([curve], blocks=("spd", "trajectory"))[0]
    np.testing.assert_allclose(found, unrounded(chirp(), 8000)[:140], atol=1e-7)
    np.testing.assert_array_equal(curve.frames, slow_mel_power(chirp(), 8000))


def test_the_vector_is_its_blocks_joined_and_ignores_gain_polarity_and_offset():
    whole = unrounded(chirp(), 8000)
    np.testing.assert_array_equal(
        np.concatenate([unrounded(chirp(), 8000, block) for block in BLOCKS]), whole
    )
    np.testing.assert_array_equal(unrounded(chirp(), 8000, BLOCKS[::-1]), whole)
    np.testing.assert_allclose(unrounded(3 - 0.02 * chirp(), 8000), whole, atol=1e-6)


@pytest.mark.parametrize("level", [0, 0.1])
def test_silence_gives_the_floor_on_the_diagonal(level):
    found = dict(zip(Recipe.preset(8000).names, features([Sound(np.full(24000, level), 8000)])[0]))
    right = dict.fromkeys(found, 0) | {f"spd_{k:02}_{k:02}": math.log(1e-4) for k in range(16)}
    assert found == pytest.approx(right | {"traj_n_steps": 4}, abs=1e-12)


@pytest.mark.parametrize(
    ("count", "rate", "gain"), [(1, 8000, 1), (30, 5, 1), (900, 8000, 1e37), (900, 800, 1e-42)]
)
def test_odd_sounds_give_finite_numbers(count, rate, gain, rng):
    assert np.isfinite(Recipe.preset(rate).row(Sound(gain * rng.normal(size=count), rate))).all()


def test_rows_depend_on_neither_batch_nor_threads_nor_how_the_sound_arrives(tmp_path, rng):
    sounds = [Sound(rng.normal(size=count), 8000) for count in (9000, 700, 20000)]
    sounds[0].write(path := tmp_path / "first.wav")
    rows = features([*sounds, path, Event(path, 0, 9000 / 8000)], n_jobs=2)
    np.testing.assert_array_equal(rows, [features([sounds[k]], n_jobs=1)[0] for k in (0, 1, 2, 0, 0)])


def test_mixed_rates_need_a_rate(rng):
    sounds = [Sound(rng.normal(size=4000), rate) for rate in (16000, 8000)]
    with pytest.raises(InputError, match="rate=8000"):
        features(sounds)
    np.testing.assert_array_equal(features(sounds, rate=8000)[:1], features([sounds[0].resampled(8000)]))


@pytest.mark.parametrize("rate", [20, 500, 2000, 4000, 8000, 44100, 250_000])
@pytest.mark.parametrize("seconds", [0.005, 0.05, 0.4, 3])
def test_a_suited_recipe_leaves_no_mel_bin_empty(rate, seconds):
    recipe = Recipe.preset(rate).suiting([seconds])
    bank = triangles(mel_edges(0, rate / 2, recipe.n_mels), rate, 4 * recipe.hop, widen=recipe.widen)
    assert bank.any(axis=1).all()
    assert (recipe == Recipe.preset(rate)) == (rate >= 8000 and seconds == 3)


@pytest.mark.parametrize(
    ("items", "options", "message"),
    [
        ([], {}, "empty"),
        ("a.wav", {}, "a.wav: no such file"),
        (["missing.wav"], {}, r"missing\.wav"),
        ([np.ones(9)], {}, "Sound"),
        ([Clicks([0, 1], name="coda")], {}, "coda: features need a sound"),
        ([Curve(np.ones((9, 16)))], {}, "only the spd and trajectory"),
        ([Sound([1], 8000)], {"blocks": ["mfcc"]}, "blocks"),
        ([Sound([1], 8000)], {"blocks": []}, "blocks"),
        ([Sound([1], 8000)], {"rate": 0}, "rate"),
        ([Sound([1], 8000)], {"rate": 1e11}, "lower the hop or rate"),
    ],
)
def test_bad_input_is_named(items, options, message):
    with pytest.raises(InputError, match=message):
        features(items, **options)


@pytest.mark.parametrize(
    ("seconds", "rate", "blocks"),
    [(0.079, 16_000, "spd"), (60, 100, ("spd", "topology")), (5, 500, "spd"), (0.5, 8000, "trajectory")],
)
def test_what_the_preset_cannot_see_is_refused(seconds, rate, blocks, rng):
    sounds = [Sound(rng.normal(size=round(each * rate)), rate) for each in (3, seconds)]
    with pytest.raises(InputError, match="FeatureExtractor"):
        features(sounds, blocks=blocks)
    assert features(sounds, blocks="topology").shape == (2, 16)


@pytest.mark.parametrize("rate", range(100, 700, 47))
def test_a_rate_is_refused_just_when_it_leaves_a_column_constant(rate, rng):
    sounds = [Sound(rng.normal(size=3 * rate), rate) for _ in range(3)]
    is_seen = np.ptp(list(map(Recipe.preset(rate, "spd").row, sounds)), axis=0).min() > 1e-9
    assert isinstance(attempt(features, sounds, blocks="spd"), InputError) != is_seen


def test_a_trajectory_that_is_too_brief_is_named(rng, caplog):
    assert np.ptp(features([Sound(rng.normal(size=640), 8000) for _ in range(2)])[:, :136], axis=0).all()
    assert "four columns are constant" in caplog.text
    caplog.clear()
    assert features([Sound(rng.normal(size=37 * 128), 8000)], blocks="trajectory").all()
    assert not caplog.text


def test_resampling_does_not_make_a_slow_signal_visible_nor_is_one_frame_a_curve(rng):
    with pytest.raises(InputError, match=r"at 100 Hz.*FeatureExtractor"):
        features([Sound(rng.normal(size=3000), 100)], rate=16_000)
    with pytest.raises(InputError, match="two frames"):
        features([Curve(rng.random((1, 32)))], blocks="spd")


def test_settings_that_were_chosen_for_longer_clips_say_when_they_cannot_see_one(rng, caplog):
    Recipe.preset(8000).suiting([2]).row(Sound(rng.normal(size=240), 8000))
    assert "too brief" in caplog.text
