"""What an alarm says, where a take differs from normal or a band is empty."""

import re

import numpy as np
import pytest

from arcwise import Monitor, Sound
from benchmarks.accuracy.machines import joined, read_tasks
from benchmarks.accuracy.reasons import RAISED, recorded, table
from tests import machines

RATE = 8000


def reasons(monitor, samples, rate=RATE):
    return [alarm.label for alarm in monitor.watch(recorded(samples, rate))]


def in_the_middle(samples, change):
    quarter = len(samples) // 4
    return np.concatenate([samples[:quarter], change(samples[quarter:-quarter]), samples[-quarter:]])


@pytest.fixture(params=["made up", "real"])
def raised(request, pump, rng):
    """A monitor of sound that was raised to 48 kHz, and more of that sound."""
    if request.param == "real":
        (task,) = read_tasks(request.getfixturevalue("data"), ["mimii-pump-00"])
        train, test = task.train, joined(task.normal)
    else:
        train, test = [Sound(pump.run(30, rng), RATE)], Sound(pump.run(30, rng), RATE)
    monitor = Monitor().fit([recorded(sound.resampled(RAISED).samples, RAISED) for sound in train])
    return monitor, test.resampled(RAISED).samples


def test_an_empty_band_hides_neither_a_whine_nor_a_step(raised):
    monitor, samples = raised
    assert reasons(monitor, in_the_middle(samples, lambda x: 2 * x), RAISED) == ["level up 6 dB"]
    whining = in_the_middle(samples, lambda x: machines.with_tone(x, RAISED, 9500, -10.5))
    (reason,) = reasons(monitor, whining, RAISED)
    low, high, level = map(
        float, re.fullmatch(r"tone at (\S+) to (\S+) kHz .*, to (\S+) dB", reason).groups()
    )
    assert low < 9.5 < high
    assert level == pytest.approx(-10.9, abs=2)


def test_a_step_is_measured_from_the_sound_before_it(monitor, pump, rng):
    samples = pump.run(40, rng, gain=-1.5)
    assert reasons(monitor, in_the_middle(samples, lambda x: machines.louder(x, 8))) == ["level up 8 dB"]


def test_chance_adds_no_band_to_a_change_of_level(monitor, pump, rng):
    told = [reason for _ in range(50) for reason in reasons(monitor, pump.run(0.5, rng, gain=6))]
    assert len(told) == 50
    assert all(re.fullmatch(r"level up \d dB", reason) for reason in told)


def test_each_feature_is_weighed_by_its_own_spread(monitor):
    scorer = monitor.follow(Sound(np.ones(RATE), RATE))._scorer
    at = scorer.features.views["modulation"]
    deviations = scorer.normal.models[0].deviations[at]
    np.testing.assert_allclose(deviations, scorer.rows[:, at].std(axis=0), rtol=0.5, atol=0.3)


@pytest.mark.parametrize(("dead", "reason"), [([1], "channel 2 dead"), ([0, 2], "channels 1, 3 dead")])
def test_a_dead_channel_is_named(pump, rng, dead, reason):
    def channels(seconds):
        return np.array([pump.run(seconds, rng, turned=0) for _ in range(3)]).T

    gains = np.where(np.isin(range(3), dead), 1e-3, 1)
    monitor, samples = Monitor().fit([Sound(channels(20), RATE)]), channels(30)
    assert reasons(monitor, in_the_middle(samples, lambda x: x * gains)) == [reason]
    assert monitor.predict([Sound(channels(2) * gains, RATE), Sound(channels(2), RATE)]).tolist() == [-1, 1]


def test_a_channel_that_was_never_in_use_is_not_dead(pump, rng):
    def half_used(seconds):
        return np.c_[pump.run(seconds, rng), 1e-5 * rng.standard_normal(seconds * RATE)]

    assert not reasons(Monitor().fit([Sound(half_used(20), RATE)]), half_used(20) * [1, 0])


def test_real_machines_are_told_what_was_planted(data):
    rows = table(read_tasks(data, ["car-engine-01", "mimii-slider-00"]), seed=0)
    alarms, named, sized = np.sum([row for own in rows.values() for row in own], axis=0)
    assert alarms >= 48  # Half of the changes.
    assert named >= 0.9 * alarms
    assert sized >= 0.85 * alarms
