import pickle
import re
from copy import copy

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.utils import estimator_checks

import arcwise
from arcwise import Clicks, Event, InputError, InputWarning, Monitor, Sound
from arcwise.io.listing import list_inputs
from arcwise.io.storage import save_model
from arcwise.models.monitor._normal import Normal
from benchmarks.accuracy.machines import mean_by_kind, measure, read_tasks
from tests import machines
from tests.machines import Machine

LOADS = [{"speed": 0.9, "gain": -6}, {}, {"speed": 1.12, "gain": 3, "tilt": 3}]
# The real machines on which the limits below were measured.
MEASURED = [f"mimii-{kind}-{n}" for kind in ("fan", "pump", "slider", "valve") for n in ("00", "02")]
MEASURED += ["car-engine-01", "drone-motor-m1"]


def clips(pump, count, rng, seconds=0.5, change=lambda x: x, **load):
    return [Sound(change(pump.run(seconds, rng, **load)), pump.rate) for _ in range(count)]


@pytest.mark.parametrize("seconds", [0.15, 0.3, 0.5, 0.8, 3, 25])
def test_clips_of_any_length_are_judged_without_refitting(monitor, pump, rng, seconds, monkeypatch):
    monkeypatch.setattr(Normal, "__init__", None)
    assert np.mean(monitor.predict(clips(pump, min(200, int(200 / seconds)), rng, seconds)) < 0) <= 0.01
    assert (monitor.predict(clips(pump, 4, rng, seconds, gain=6)) < 0).all()


def test_a_clip_too_short_to_judge_is_refused(monitor, pump, rng):
    with pytest.raises(InputError, match=r"X\[1\]: 0.05 s is too short to judge: at least 0.1. s"):
        monitor.predict(clips(pump, 1, rng) + clips(pump, 1, rng, 0.05))


def another_day(pump, rng, count, seconds):
    loads = (rng.normal([1, 0, 0], [0.003, 0.7, 1]) for _ in range(count))
    return [clips(pump, 1, rng, seconds, speed=speed, gain=gain, tilt=tilt)[0] for speed, gain, tilt in loads]


def test_one_take_allows_for_another_day(monitor, pump, rng):
    assert np.mean(monitor.predict(another_day(pump, rng, 100, 2)) < 0) <= 0.05


@pytest.mark.parametrize("filed", ["apart", "joined", "cut"])
def test_takes_that_differ_widely_are_expected_to_however_they_are_filed(rng, filed):
    def take(seconds):
        background = Machine(rng.integers(1000), rate=8000, shaft=rng.uniform(80, 300)).run(seconds, rng)
        return Machine(3, rate=8000, knock=1).run(seconds, rng) + background

    takes = np.array([take(10) for _ in range(6)])
    shape = {"apart": (6, -1), "joined": (1, -1), "cut": (30, -1)}[filed]
    monitor = Monitor().fit([Sound(each, 8000) for each in takes.reshape(shape)])
    assert np.mean(monitor.predict([Sound(take(3), 8000) for _ in range(40)]) < 0) <= 0.1
    assert np.mean(monitor.predict([Sound(3 * take(3), 8000) for _ in range(10)]) < 0) >= 0.9


@pytest.mark.parametrize(
    "change",
    [
        lambda x: machines.louder(x, 3),
        lambda x: machines.with_band(x, 8000, 3700, 3950, 15),
        lambda x: machines.with_burst(x, 8000, 900, 2, 0.0),
        lambda x: machines.with_burst(x, 8000, 900, 2, 0.475),
        lambda x: machines.with_random_phases(x, np.random.default_rng(0)),
        lambda x: machines.pulsing(x, 8000, 11, 0.5),
        np.zeros_like,
    ],
)
def test_changes_are_flagged(monitor, pump, rng, change):
    assert monitor.predict(clips(pump, 8, rng, change=change)).tolist() == [-1] * 8


def test_each_state_keeps_its_own_level(pump, rng):
    monitor = Monitor().fit([clip for load in LOADS for clip in clips(pump, 12, rng, **load)])
    assert monitor.n_states_ == 3
    assert (
        np.mean(monitor.predict([clip for load in LOADS for clip in clips(pump, 10, rng, **load)]) > 0) > 0.9
    )
    assert (monitor.predict(clips(pump, 5, rng, speed=0.9, gain=0)) < 0).all()


def test_states_may_differ_in_level_alone(pump, rng):
    monitor = Monitor().fit([clip for gain in (0, 12) for clip in clips(pump, 1, rng, 15, gain=gain)])
    assert monitor.predict([clips(pump, 1, rng, gain=gain)[0] for gain in (0, 6, 12)]).tolist() == [1, -1, 1]


@pytest.mark.parametrize(("rate", "offset", "scale"), [(100, 9.81, 30), (1000, -500, 1e4), (2048.5, 0, 1e-6)])
def test_slow_sensors_in_any_units(rng, rate, offset, scale):
    shaker = Machine(5, rate=rate, shaft=11.3)
    normal, same = (offset + scale * shaker.run(seconds, rng) for seconds in (60, 4))
    monitor = Monitor().fit([Sound(normal, rate)])
    assert monitor.predict([Sound(same, rate), Sound(2 * same - offset, rate)]).tolist() == [1, -1]


@pytest.mark.parametrize("rate", [4000, 11025, 48000])
def test_another_rate_is_no_change(monitor, pump, rng, rate):
    same = Sound(pump.run(20, rng), pump.rate).resampled(rate)
    assert list(monitor.watch(same)) == []
    assert [alarm.label for alarm in monitor.watch(Sound(2 * same.samples, rate))] == ["level up 6 dB"]


def test_a_pure_tone_may_be_normal():
    tone = np.sin(2 * np.pi * 440 * np.arange(8000 * 12) / 8000)
    monitor = Monitor().fit([Sound(tone, 8000)])
    assert monitor.predict([Sound(gain * tone[37:8037], 8000) for gain in (1, 1.005, 1.5)]).tolist() == [
        1,
        1,
        -1,
    ]


def test_the_scikit_learn_contract(monitor, pump, rng):
    items = clips(pump, 3, rng) + clips(pump, 2, rng, 1.7, gain=6)
    scores = monitor.score_samples(items)
    assert monitor.decision_function(items).tolist() == (scores - monitor.offset_).tolist()
    assert scores.tolist() == [monitor.score_samples([item])[0] for item in items]
    assert pickle.loads(pickle.dumps(monitor)).score_samples(items).tolist() == scores.tolist()
    assert monitor.predict([]).shape == (0,)
    with pytest.raises(NotFittedError):
        clone(monitor).predict(items)


@pytest.mark.parametrize(
    "check",
    [
        "check_estimator_cloneable",
        "check_estimator_repr",
        "check_valid_tag_types",
        "check_estimator_tags_renamed",
        "check_mixin_order",
        "check_no_attributes_set_in_init",
        "check_do_not_raise_errors_in_init_or_set_params",
        "check_parameters_default_constructible",
        "check_get_params_invariance",
        "check_set_params",
        "check_estimators_unfitted",
    ],
)
def test_scikit_learn_s_checks_that_need_no_table_of_numbers(check):
    getattr(estimator_checks, check)("Monitor", Monitor())


@pytest.mark.parametrize(
    "check",
    [
        "check_estimators_fit_returns_self",
        "check_estimators_overwrite_params",
        "check_dont_overwrite_parameters",
        "check_dict_unchanged",
        "check_fit_score_takes_y",
        "check_fit_check_is_fitted",
        "check_fit_idempotent",
        "check_estimators_pickle",
        "check_pipeline_consistency",
        "check_methods_sample_order_invariance",
        "check_methods_subset_invariance",
    ],
)
def test_scikit_learn_s_other_checks_with_each_row_made_a_sound(check, monkeypatch):
    def sounds(table):
        seeds = np.abs(np.asarray(table, float) * 1e6).astype(int)
        return list_inputs([Sound(np.random.default_rng(row).normal(size=500), 500) for row in seeds])

    monkeypatch.setattr("arcwise.models.monitor._estimator.list_inputs", sounds)
    monkeypatch.setattr("arcwise.models.monitor._settings.TAKE", 10)
    getattr(estimator_checks, check)("Monitor", Monitor())


def test_paths_folders_events_sounds_and_frames_are_taken_alike(pump, rng, tmp_path):
    paths = [tmp_path / "in" / f"{number}.wav" for number in range(2)]
    for path, sound in zip(paths, clips(pump, 2, rng, 8)):
        sound.write(path)
    events, (loud,) = [Event(path, 0, 8) for path in paths], clips(pump, 1, rng, 8, gain=6)
    forms = paths, tmp_path / "in", events, [*map(Sound.read, paths)], arcwise.to_frame(events)
    quiet = Monitor().fit(Sound(np.tile(loud.samples, 2), pump.rate))
    results = [
        (
            Monitor().fit(given).score_samples(loud).tolist(),
            quiet.score_samples(given).tolist(),
            [(alarm.start, alarm.end, alarm.label) for alarm in quiet.watch(given)],
        )
        for given in forms
    ]
    assert results == [results[0]] * len(forms)
    assert results[0][2] == [(0, 8, "level down 6 dB")] * 2


def test_neither_order_nor_copies_nor_adding_in_parts_changes_a_score(pump, rng):
    normal, items = another_day(pump, rng, 7, 5), another_day(pump, rng, 4, 2)
    monitors = [
        Monitor().fit(normal),
        Monitor().fit(normal[::-1] + normal[:2]),
        Monitor().partial_fit(normal[4:]).partial_fit(normal[:4]),
    ]
    first, *others = (monitor.score_samples(items).tolist() for monitor in monitors)
    assert others == [first, first]


def test_a_dismissed_sound_is_normal_and_other_changes_are_still_heard(monitor, pump, rng):
    def whine(count, seconds):
        return clips(pump, count, rng, seconds, lambda x: machines.with_tone(x, 8000, 3100, -5))

    assert (monitor.predict(whine(5, 4)) < 0).all()
    wiser = copy(monitor).partial_fit(whine(1, 8))
    assert (wiser.predict(whine(5, 4) + clips(pump, 5, rng, 4)) > 0).all()
    assert (wiser.predict(clips(pump, 5, rng, 4, gain=4)) < 0).all()


def test_a_failed_addition_leaves_the_monitor_whole(monitor, pump, rng):
    items, kept = clips(pump, 2, rng), copy(monitor)
    with pytest.raises(InputError):
        kept.partial_fit([*items, "missing.wav"])
    assert kept.score_samples(items).tolist() == monitor.score_samples(items).tolist()


def test_silence_and_padding_are_not_normal_sound(pump, rng):
    normal, items = pump.run(30, rng), clips(pump, 3, rng, 2)
    padded = Monitor().fit([Sound(np.pad(normal, 21_234), 8000)])
    assert (
        padded.score_samples(items).tolist()
        == Monitor().fit([Sound(normal, 8000)]).score_samples(items).tolist()
    )
    assert padded.predict([Sound(np.pad(items[0].samples, 9000), 8000)]).tolist() == [1]
    gapped = Monitor().fit([Sound(np.insert(normal, np.repeat([50_000, 120_000], 30_001), 0), 8000)])
    assert gapped.n_states_ == 1
    assert gapped.predict(
        [*items, *clips(pump, 1, rng, 2, gain=-6), Sound(np.zeros(8000), 8000)]
    ).tolist() == [1, 1, 1, -1, -1]


def test_channels_are_judged_by_power(rng):
    def pair(seconds, whine):
        hum = np.sin(2 * np.pi * 100 * np.arange(seconds * 8000) / 8000)[:, None]
        tone = whine * np.sin(2 * np.pi * 1000 * np.arange(seconds * 8000) / 8000)[:, None] * [1, -1]
        return Sound(hum + tone + 0.3 * rng.normal(size=(seconds * 8000, 2)), 8000)

    whining, monitor = pair(8, 0.2), Monitor().fit([pair(20, 0)])
    assert monitor.predict([pair(8, 0), whining]).tolist() == [1, -1]
    (alarm,) = monitor.watch(whining)
    assert alarm.low < 1000 < alarm.high


def test_it_hears_what_it_vouches_for_and_not_much_less(monitor, pump, rng):
    def heard(change):
        pitches = np.geomspace(120, 3200, 8)
        return np.mean([any(monitor.watch(Sound(change(pump.run(15, rng), at), 8000))) for at in pitches])

    said = monitor.sensitivity()
    for size, change in [
        (said.level_up, lambda size: lambda x, _: machines.louder(x, size)),
        (said.level_down, lambda size: lambda x, _: machines.louder(x, -size)),
        (said.band, lambda size: lambda x, at: machines.with_band(x, 8000, at, 1.26 * at, size)),
        (said.tone, lambda size: lambda x, at: machines.with_tone(x, 8000, at, size)),
    ]:
        assert heard(change(size)) >= 0.6
        assert heard(change(size / 3 if size > 0 else size - 8)) <= 0.5
    assert (said.n_recordings, round(said.false_alarms_per_hour)) == (1, 60)
    assert "Add 4 more recordings" in str(said)


def test_a_dull_monitor_says_so_and_why(pump, rng):
    loads = [{"speed": 1.1**step, "gain": 25 * step} for step in range(5)]
    said = Monitor().fit([clip for load in loads for clip in clips(pump, 1, rng, 5, **load)]).sensitivity()
    assert said.level_up > 12
    assert "5 states were heard in one recording only" in str(said)


def test_saved_monitors_keep_their_sensors_and_settings(pump, rng, tmp_path):
    normal = clips(pump, 1, rng, 12) + clips(pump, 1, rng, 12, gain=20)
    monitor = Monitor(false_alarms_per_hour=0.1).fit(normal, sensors=["x", "y"])
    monitor.save(tmp_path / "pump.arcwise")
    loaded, items = arcwise.load(tmp_path / "pump.arcwise"), clips(pump, 2, rng)
    assert loaded.get_params() == monitor.get_params()
    assert loaded.score_samples(items, "x").tolist() == monitor.score_samples(items, "x").tolist()
    assert loaded.predict(items, "y").tolist() == [-1, -1]
    with pytest.raises(InputError, match="'x', 'y'"):
        loaded.predict(items)


def test_a_model_file_cannot_name_files_to_read(pump, rng, tmp_path):
    clips(pump, 1, rng, 12)[0].write(tmp_path / "private.wav")
    state = {"settings": {}, "sounds": [str(tmp_path / "private.wav")], "sensors": [""]}
    save_model(tmp_path / "odd.arcwise", "Monitor", state)
    with pytest.raises(InputError, match="damaged"):
        arcwise.load(tmp_path / "odd.arcwise")


@pytest.mark.parametrize(("count", "seconds"), [(1, 3), (12, 0.5), (9, 0.7)])
def test_too_little_sound_says_how_much_is_enough(pump, rng, count, seconds):
    with pytest.raises(InputError, match="too little normal sound") as refusal:
        Monitor().fit(clips(pump, count, rng, seconds))
    needed = float(re.search(r"at least ([\d.]+) s", str(refusal.value))[1])
    assert Monitor().fit(clips(pump, 1, rng, needed)).n_states_ == 1


@pytest.mark.parametrize(
    ("settings", "items", "message"),
    [
        ({}, [], "at least 10 s"),
        ({}, [Sound(np.ones(200_000), 8000)], "never varies"),
        ({}, [Clicks([0, 1])], "not a waveform"),
        ({"false_positive_rate": 0}, [], "false_positive_rate"),
        ({"min_duration": -1}, [], "min_duration"),
        ({"false_alarms_per_hour": np.nan}, [], "false_alarms_per_hour"),
    ],
)
def test_bad_input(settings, items, message):
    with pytest.raises(InputError, match=message):
        Monitor(**settings).fit(items)


def test_faults_in_normal_sound_are_told(pump, rng):
    normal = pump.run(12, rng)
    with pytest.warns(InputWarning, match="item 1: never varies"):
        Monitor().fit([Sound(normal, 8000), Sound(0 * normal, 8000)])
    with pytest.warns(InputWarning, match="clips throughout"):
        Monitor().fit([Sound(normal.clip(-0.05, 0.05), 8000)])


def test_real_bearings(data):
    def read(name, numbers):
        return [data / "cwru-bearing" / name / f"{name}_{load}_{n}.wav" for load in range(4) for n in numbers]

    monitor = Monitor().fit(read("IR007", range(7)))
    assert monitor.n_states_ == 4
    assert (monitor.predict(read("IR007", range(7, 10))) > 0).all()
    assert (monitor.predict(read("IR021", range(7, 10))) < 0).all()


def test_real_faults(data):
    tasks = read_tasks(data, MEASURED)
    area, normal, faulty, alarmed, _ = mean_by_kind(tasks, map(measure, tasks))
    assert area >= 0.9
    assert max(normal, alarmed) <= 0.02
    assert faulty >= 0.6


def test_the_rate_that_is_set_is_got_on_real_machines(data):
    tasks, rates = read_tasks(data), np.array([0.05, 0.1, 0.2])
    scores = (Monitor().fit(task.train).score_samples(task.normal) for task in tasks)
    got = mean_by_kind(tasks, (np.mean(own[:, None] < np.log(rates), axis=0) for own in scores))
    assert got == pytest.approx(rates, rel=0.5)
