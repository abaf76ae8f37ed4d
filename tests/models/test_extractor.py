import pickle

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from arcwise import FeatureExtractor, InputError, Sound, features
from arcwise.signals.synthesis import calls
from arcwise.views.features import Recipe


def noises(rng, rate, *seconds):
    return [Sound(rng.normal(size=round(rate * length)), rate) for length in seconds]


@pytest.mark.parametrize("seconds", [(2.2, 3), (1, 1)])
def test_it_equals_the_preset_where_that_suits(seconds, rng):
    sounds = noises(rng, 16000, *seconds)
    np.testing.assert_array_equal(FeatureExtractor().fit_transform(iter(sounds)), features(sounds))


def test_it_sees_clips_to_which_the_preset_is_blind(rng):
    sounds = noises(rng, 250_000, 0.005, 0.006, 0.02)
    assert not np.ptp([Recipe.preset(250_000).row(sound)[:140] for sound in sounds], axis=0).any()
    assert np.ptp(FeatureExtractor().fit_transform(sounds)[:, :140], axis=0).all()


def test_short_clips_of_unequal_length_share_one_window(rng):
    extractor = FeatureExtractor("trajectory")
    path, _, _, windows = extractor.fit_transform(noises(rng, 8000, 0.7, 2)).T
    steps = path / (windows - 1)
    assert steps[0] == pytest.approx(steps[1], rel=0.2)


def test_it_keeps_the_rate_that_it_chose(rng):
    slow, fast = noises(rng, 8000, 1) + noises(rng, 16000, 1)
    extractor = pickle.loads(pickle.dumps(FeatureExtractor().fit([fast, slow])))
    assert (extractor.rate_, extractor.hop_, extractor.n_mels_) == (8000, 0.016, 128)
    np.testing.assert_array_equal(extractor.transform([fast]), features([fast], rate=8000))


def test_columns_are_named_and_follow_the_options(rng):
    sounds = noises(rng, 8000, 1)
    names = FeatureExtractor().fit(sounds).get_feature_names_out()
    assert list(names[[1, 16, 136, 140, 155]]) == [
        *("spd_00_01", "spd_01_01", "traj_path_length", "h0_count", "h1_normalised_persistence")
    ]
    small = FeatureExtractor(n_bands=8, max_dim=0, max_points=50, hop=0.01, n_mels=24, rate=4000)
    row = dict(zip(small.fit(sounds).get_feature_names_out(), small.transform(sounds)[0], strict=True))
    assert (len(row), row["h0_count"], small.hop_, small.n_mels_) == (36 + 4 + 8, 49, 0.01, 24)


def test_it_works_in_a_pipeline():
    sounds, labels = calls(6, 0, kinds=("rise", "trill"))
    model = make_pipeline(FeatureExtractor(), StandardScaler(), LogisticRegression())
    assert cross_val_score(model, sounds, labels, cv=2).mean() > 0.8
    with pytest.raises(NotFittedError):
        clone(model[0]).transform(sounds)


@pytest.mark.parametrize(
    "option", ["blocks", "rate", "hop", "n_mels", "n_bands", "delay", "dim", "max_points", "max_dim"]
)
def test_a_bad_option_fails_at_fit(option, rng):
    with pytest.raises(InputError, match=option):
        FeatureExtractor(**{option: -1}).fit(noises(rng, 8000, 1))
