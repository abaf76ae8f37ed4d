import re
import tracemalloc
from copy import copy

import numpy as np
import pytest
import soundfile

from arcwise import Event, InputError, Monitor, Sound
from arcwise.audio.live import LiveSound
from arcwise.signals.synthesis import calls
from tests import machines
from tests.machines import Machine, Pipe

RATE = 8000
BEGIN, END = 5.3, 21.3
CHANGES = {
    r"1\.5 to 2 kHz up 9 dB": lambda x, pump, rng: machines.with_band(x, RATE, 1500, 2000, 9),
    r"(0\.59|0\.6|0\.61) to 1\.[45] kHz down 1[12] dB": lambda x, pump, rng: machines.with_band(
        x, RATE, 600, 1500, -12
    ),
    r"tone at 3\.0. to 3\.1. kHz up .* dB": lambda x, pump, rng: machines.with_tone(x, RATE, 3100, -8),
    r"level up 6 dB": lambda x, pump, rng: 2 * x,
    r"level down 4 dB": lambda x, pump, rng: machines.louder(x, -4),
    r"impacts gone": lambda x, pump, rng: machines.with_random_phases(x, rng),
    r"impacts stronger at .* kHz.*": lambda x, pump, rng: machines.with_impacts(x, RATE, 11, -8, 0.85),
    r"pulsing near 1[123] Hz": lambda x, pump, rng: machines.pulsing(x, RATE, 12, 0.4),
    r"pitch up (7\.[89]|8|8\.[12])%": lambda x, pump, rng: pump.run(len(x) / RATE, rng, speed=1.08),
    r"sensor dead": lambda x, pump, rng: np.full_like(x, 0.2),
    r"sensor clipping": lambda x, pump, rng: (8 * x).clip(-0.4, 0.4),
}


def about(seconds):
    return pytest.approx(seconds, abs=0.5)


def changed(pump, rng, change, **load):
    samples, span = pump.run(28, rng, **load), slice(round(BEGIN * RATE), round(END * RATE))
    samples[span] = change(samples[span], pump, rng)
    return samples


def trickled(samples, piece):
    pipe = Pipe(samples[at : at + piece].tobytes() for at in range(0, len(samples), piece))
    return pipe, LiveSound(pipe, rate=RATE, format="f32le")


def hasty(monitor):
    return copy(monitor).set_params(min_duration=0)


@pytest.fixture(scope="module")
def two_loads(pump):
    rng = np.random.default_rng(2)
    return Monitor().fit([Sound(np.r_[pump.run(30.2, rng), pump.run(30, rng, speed=1.2, gain=8)], RATE)])


@pytest.mark.parametrize("reason", CHANGES)
def test_a_lasting_change_is_one_alarm_that_says_what_moved(monitor, pump, rng, reason):
    (alarm,) = monitor.watch(Sound(changed(pump, rng, CHANGES[reason]), RATE))
    assert re.fullmatch(reason, alarm.label)
    assert (alarm.start, alarm.end) == pytest.approx((BEGIN, END), abs=0.8)


def test_bursts_are_placed_in_time_and_frequency(monitor, pump, rng):
    samples, times = pump.run(20.3, rng), [3.1, 9.49, 20.2]
    for at in times:
        samples = machines.with_burst(samples, RATE, 1200, 2, at)
    for alarm, at in zip(hasty(monitor).watch(Sound(samples, RATE)), times, strict=True):
        assert alarm.label.startswith("brief sound")
        assert at - 0.5 <= alarm.start <= at + 0.02 <= alarm.end <= at + 1
        assert alarm.low < 1200 < alarm.high


def test_a_change_too_small_for_one_window_is_still_one_alarm(monitor, pump, rng):
    samples = np.r_[pump.run(10, rng), machines.with_tone(pump.run(60, rng), RATE, 3100, -15)]
    assert not any(any(monitor.watch(Sound(each, RATE))) for each in samples[-5 * RATE :].reshape(10, -1))
    (alarm,) = monitor.watch(Sound(samples, RATE))
    assert alarm.low < 3100 < alarm.high
    assert alarm.duration > 50


def test_a_band_that_rises_a_little_is_heard_from_one_short_take(pump, rng):
    monitor = Monitor().fit([Sound(pump.run(30, rng), RATE)])
    (alarm,) = monitor.watch(Sound(machines.with_band(pump.run(20, rng), RATE, 1500, 2000, 7), RATE))
    assert alarm.label == "1.5 to 2 kHz up 7 dB"


def test_passing_sounds_are_counted_and_raise_no_alarm(monitor, pump, rng):
    samples, loudness = pump.run(100, rng), 3 * pump.run(1, rng).std()
    noises = [
        rng.normal(size=5 * RATE),
        rng.normal(size=40),
        *(s.samples for s in calls(1, rate=16000)[0][:3]),
    ]
    for at, noise in zip(range(0, 100 * RATE, 20 * RATE), noises, strict=True):
        samples[at : at + len(noise)] += loudness * noise / noise.std()
    watch = monitor.follow(Sound(samples, RATE))
    assert (list(watch), watch.n_passing) == ([], 5)
    assert len(list(hasty(monitor).watch(Sound(samples, RATE)))) == 5


def test_a_knock_that_keeps_recurring_is_one_alarm(monitor, pump, rng):
    knocking = changed(pump, rng, lambda x, *_: machines.with_impacts(x, RATE, 0.5, -10, 0.85))
    (alarm,) = monitor.watch(Sound(knocking, RATE))
    assert alarm.label.startswith("impacts stronger")
    assert alarm.duration > 12


@pytest.mark.parametrize("seconds", [0.5, 3, 8])
def test_a_short_recording_alarms_if_the_change_fills_it(monitor, pump, rng, seconds):
    (alarm,) = monitor.watch(Sound(pump.run(seconds, rng, gain=6), RATE))
    assert (alarm.start, alarm.end, alarm.label) == (0, seconds, "level up 6 dB")


def test_a_sound_that_passes_through_a_short_recording_is_no_alarm(monitor, pump, rng):
    samples = np.r_[pump.run(2, rng), pump.run(1.5, rng, gain=12), pump.run(1.5, rng)]
    assert list(monitor.watch(Sound(samples, RATE))) == []


@pytest.mark.parametrize("strokes_a_second", [1, 0.6, 0.35])
def test_strokes_seconds_apart_are_normal(rng, strokes_a_second):
    press = Machine(7, rate=RATE, knock=1, knocks_per_turn=strokes_a_second / 49)
    assert (
        list(Monitor().fit([Sound(press.run(60, rng), RATE)]).watch(Sound(press.run(300, rng), RATE))) == []
    )


def test_a_sensor_that_dies_during_an_alarm_is_told(monitor, pump, rng):
    samples = np.r_[pump.run(7.2, rng, gain=6), np.zeros(5 * RATE), pump.run(8, rng, gain=6)]
    labels = [alarm.label for alarm in monitor.watch(Sound(samples, RATE))]
    assert labels == ["level up 6 dB", "sensor dead", "level up 6 dB"]


def test_coarse_steps_are_not_a_fault(monitor, pump, rng):
    (alarm,) = monitor.watch(Sound(np.round(pump.run(30, rng) * 64) / 32768, RATE))
    assert "sensor clipping" not in alarm.label


def test_switching_between_normal_states_is_quiet(two_loads, pump, rng):
    loads = [{}, {"speed": 1.2, "gain": 8}] * 10
    samples = np.concatenate([pump.run(rng.uniform(3, 5), rng, **load) for load in loads])
    assert list(two_loads.watch(Sound(samples, RATE))) == []


def test_a_machine_that_stops_and_starts_is_quiet_and_still_keen(pump, rng):
    def cycles(count, seconds, gain=0):
        pairs = (
            (pump.run(seconds, rng, gain=gain), 1e-3 * rng.normal(size=round(seconds * RATE)))
            for _ in range(count)
        )
        return np.concatenate([part for pair in pairs for part in pair], dtype=np.float32)

    monitor, normal = Monitor().fit([Sound(cycles(3, 10), RATE)]), cycles(15, 3.3)
    watches = [monitor.follow(each) for each in (Sound(normal, RATE), trickled(normal, 3001)[1])]
    assert [(list(watch), watch.n_passing) for watch in watches] == [([], 0)] * 2
    assert watches[0].trace[1].tolist() == watches[1].trace[1].tolist()
    assert monitor.predict([Sound(normal[2 * RATE : 5 * RATE], RATE)]).tolist() == [1]
    assert [alarm.label for alarm in monitor.watch(Sound(cycles(2, 12, gain=4), RATE))] == [
        "level up 4 dB"
    ] * 2


def test_drift_within_the_normal_range_is_quiet(pump, rng):
    monitor = Monitor().fit([Sound(pump.drifting(60, rng, periods=(60, 41, 27)), RATE)])
    assert list(monitor.watch(Sound(pump.drifting(400, rng, periods=(397, 161, 243)), RATE))) == []


def test_a_slow_thump_is_one_state_and_its_absence_is_noticed(rng):
    press = Machine(7, rate=RATE, knock=0.7, knocks_per_turn=0.03)
    monitor = Monitor().fit([Sound(press.run(60, rng), RATE)])
    samples = np.r_[press.run(15, rng), Machine(7, rate=RATE).run(15, rng)]
    (alarm,) = monitor.watch(Sound(samples, RATE))
    assert monitor.n_states_ == 1
    assert "impacts gone" in alarm.label
    assert alarm.start == pytest.approx(15, abs=3)


def test_allowing_more_false_alarms_hears_smaller_changes(monitor, pump, rng):
    faint = Sound(machines.with_tone(pump.run(30, rng), RATE, 3100, -17), RATE)
    assert list(monitor.watch(faint)) == []
    assert len(list(copy(monitor).set_params(false_alarms_per_hour=100).watch(faint))) == 1


@pytest.mark.parametrize("which", ["monitor", "two_loads"])
@pytest.mark.parametrize("min_duration", [1, 6])
def test_alarms_come_on_time_however_the_stream_is_cut(request, pump, rng, which, min_duration):
    monitor = copy(request.getfixturevalue(which)).set_params(min_duration=min_duration)
    samples = changed(pump, rng, CHANGES["level up 6 dB"])
    pipe, stream = trickled(samples, 397)
    heard = [(pipe.raw.given / 4 / RATE, alarm) for alarm in monitor.follow(stream)]
    assert [alarm.ongoing for _, alarm in heard] == [True, False]
    assert BEGIN + min_duration - 0.5 <= heard[0][0] <= BEGIN + min_duration + 1.5
    assert heard[0][1].event.label == "level up 6 dB"
    assert [heard[1][1].event] == list(monitor.watch(Sound(samples, RATE, name="-")))


def test_threads_change_no_alarm(monitor, pump, rng):
    sound = Sound(np.tile(changed(pump, rng, CHANGES["level up 6 dB"]), 6), RATE)
    one, two = (list(copy(monitor).set_params(n_jobs=n_jobs).watch(sound)) for n_jobs in (1, 2))
    assert one == two
    assert len(one) == 6


def test_an_alarm_keeps_seconds_of_its_sound_and_of_normal_as_recorded(monitor, pump, rng):
    *_, alarm = monitor.follow(Sound(changed(pump, rng, CHANGES["level up 6 dB"]), RATE))
    assert (alarm.sound.duration, alarm.normal_sound.duration) == (about(4), about(4))
    assert alarm.sound.samples.std() / alarm.normal_sound.samples.std() == pytest.approx(2, abs=0.1)


def test_an_event_picks_a_stretch_and_a_channel(monitor, pump, rng, tmp_path):
    path = tmp_path / "stereo.wav"
    soundfile.write(path, np.c_[pump.run(28, rng), changed(pump, rng, CHANGES["level up 6 dB"])], RATE)
    assert list(monitor.watch(Event(path, 2, 26, channel=1))) == []
    (alarm,) = monitor.watch(Event(path, 2, 26, channel=2))
    assert (alarm.path, alarm.start, alarm.end, alarm.channel) == (path, about(BEGIN), about(END), 2)


def test_an_open_alarm_survives_damage(monitor, pump, rng):
    alarms = monitor.watch(trickled(np.r_[pump.run(8, rng, gain=6), np.float32("nan")], 4000)[1])
    assert next(alarms).end == about(8)
    with pytest.raises(InputError, match="NaN or infinity, first at 8 s"):
        next(alarms)


def test_memory_is_flat_even_while_an_alarm_is_open(rng):
    shaker = Machine(5, rate=500, shaft=11.3)
    monitor, loud = Monitor().fit([Sound(shaker.run(30, rng), 500)]), shaker.run(60, rng, gain=10).tobytes()
    peaks = []
    for minutes in (20, 60):
        watch = monitor.follow(LiveSound(Pipe([loud] * minutes), rate=500, format="f32le"))
        tracemalloc.start()
        assert len(list(watch)) == 2
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
        assert len(watch.trace[0]) <= 2048
        assert watch.trace[0][-1] == pytest.approx(60 * minutes, abs=2)
    assert peaks[1] < 1.1 * peaks[0]


@pytest.mark.parametrize("beats", [2, 10])
def test_a_machine_in_step_with_the_windows_is_normal_at_any_phase(rng, beats):
    def mains(seconds, since):
        times = (since + np.arange(seconds * RATE)) / RATE
        hum = sum(np.sin(2 * np.pi * 50 * order * times) / order for order in range(1, 9))
        beat = np.exp(-300 * (times % (1 / beats))) * np.sin(2 * np.pi * 2500 * times)
        return Sound(hum + beat + 0.03 * rng.standard_normal(len(times)), RATE)

    monitor = Monitor().fit([mains(60, 0)])
    assert [alarm for since in rng.integers(0, RATE, 6) for alarm in monitor.watch(mains(10, since))] == []


def test_a_level_well_outside_the_drift_is_one_alarm(pump, rng):
    monitor = Monitor().fit([Sound(pump.drifting(60, rng, periods=(60, 41, 27)), RATE)])
    (alarm,) = monitor.watch(Sound(changed(pump, rng, CHANGES["level up 6 dB"]), RATE))
    assert (alarm.start, alarm.end, alarm.label) == (about(BEGIN), about(END), "level up 6 dB")
