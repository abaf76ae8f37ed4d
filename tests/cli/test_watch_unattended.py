"""A monitor that is left running: its log, its command, a lost stream, and a recorder's consecutive files."""

import io
import json
import os
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile

from arcwise import InputError, InputWarning, Monitor, Sound, load, read_table, to_frame, trend, watch
from arcwise.audio import feed
from arcwise.report.trend import trend_figure
from arcwise.workflows.monitoring import Logbook, _command
from tests import machines
from tests.machines import Machine

RATE, PUMP, DAWN = 4000, Machine(3, rate=4000), datetime(2024, 5, 1, 4)
RECORD = [sys.executable, "-c", "import sys; open('told.json', 'a').write(sys.stdin.read())"]


def about(seconds):
    return pytest.approx(seconds, abs=1)  # A window at each end.


@pytest.fixture
def sound(run, rng):
    """Saves the monitor "m". Each piece is its seconds, or those and the Hz of a tone in it."""
    Monitor().fit(Sound(PUMP.run(40, rng), RATE)).save("m")

    def piece(seconds, hertz=None):
        samples = PUMP.run(seconds, rng)
        return machines.with_tone(samples, RATE, hertz, -3) if hertz else samples

    return lambda *pieces: np.concatenate([piece(*np.ravel(each)) for each in pieces]).astype("<f4")


def live(samples, **options):
    """The log of a stream, which ends."""
    log = watch("m", stream=io.BytesIO(samples.tobytes()), raw_format="f32le", **options)
    with pytest.raises(InputError, match="the stream ended"):
        log.events()
    return log


def dated(samples, seconds, folder="r", every=None):
    for at, first in enumerate(range(0, len(samples), seconds * RATE)):
        name = f"{folder}/{DAWN + timedelta(seconds=at * (every or seconds)):%Y%m%d_%H%M%S}.wav"
        Sound(samples[first : first + seconds * RATE], RATE).write(name)


def told():
    return [json.loads(line) for line in Path("told.json").read_text().splitlines()]


def test_a_log_keeps_each_alarm_with_its_clock_its_sound_and_the_scores(sound):
    samples = sound(70, (40, 1500), 20)
    began = live(samples, log="log", timezone="+02:00").clocks["-"]
    whine, end = (found := trend("log")).alarms
    assert abs(began + timedelta(seconds=16) - datetime.now(UTC)) < timedelta(seconds=16)
    assert whine.event.clock.utcoffset() == timedelta(hours=2)
    assert [(each.event.clock - began).total_seconds() for each in found.alarms] == [about(70), about(130)]
    assert (whine.seconds, whine.state, end.event.label) == (about(40), "ended", "stream ended")
    kept = Sound.read(whine.event.path).samples
    first = int(np.flatnonzero(samples == kept[0])[0])
    assert np.array_equal(kept, samples[first : first + len(kept)])
    assert (first / RATE + whine.event.start, whine.event.start > 4, whine.event.duration) == (
        about(70),
        True,
        about(30),
    )
    assert ([score.start for score in found.scores], found.seconds) == (
        [0, about(60), about(120)],
        about(130),
    )
    assert to_frame(found)["band_hz"][1] == pytest.approx(1500, rel=0.02)


def test_a_stored_log_opens_whole_and_goes_on(sound):
    shutil.copytree(Path(__file__).with_name("stored") / "log-1", "log")
    live(sound(20), log="log")
    whine, end = (found := trend("log")).alarms
    assert (whine.number, whine.seconds, whine.state, end.number) == (1, pytest.approx(12.6), "ended", 2)
    assert whine.event.clock.isoformat() == "2024-05-01T04:01:09.696000+02:00"
    assert whine.event.label.startswith("tone at 160 to 180 Hz")
    assert Sound.read(whine.event.path).duration >= whine.event.end
    assert [round(score.surprise, 2) for score in found.scores[:3]] == [0.34, 6.18, 0.26]
    assert found.seconds == about(152)


def test_only_the_chosen_alarm_is_dismissed(run, sound):
    samples = sound(10, (20, 1500), 20, (20, 700), 20)
    live(samples, log="log")
    run("trend", "log", "-o", "alarms.csv")
    assert "none was added" in run("watch", "m", "--add", "alarms.csv", status=1).stderr
    assert (
        "has no alarm 9" in run("watch", "m", "--log", "log", "--dismiss", 1, "--dismiss", 9, status=2).stderr
    )
    assert len(list(load("m").watch(Sound(samples, RATE)))) == 2
    for folder in "log", "log/sounds":
        assert "those that you choose" in run("watch", "m", "--add", folder, status=2).stderr
    Path("log").rename("moved")
    for _ in range(2):
        run("watch", "m", "--log", "moved", "--dismiss", 1, "--dismiss", 3)
    assert [alarm.start for alarm in load("m").watch(Sound(samples, RATE))] == [about(50)]
    listed = json.loads(run("trend", "moved", "--json", "--report", "a.html").stdout)["alarms"]
    assert [alarm["state"] for alarm in listed] == ["dismissed", "ended", "dismissed"]
    assert Path("a.html").read_text(encoding="utf-8").count("<audio") == 2
    Path("moved/sounds/2.wav").unlink()
    assert "no longer has" in run("watch", "m", "--log", "moved", "--dismiss", 2, status=2).stderr


def test_the_command_gets_each_alarm_and_a_slow_or_failing_one_holds_nothing_up(sound, monkeypatch, caplog):
    samples = sound(10, (10, 1500), 20)
    live(samples, log="log", on_alarm=RECORD)
    whine, end = sorted(told(), key=lambda alarm: alarm["number"])
    assert (whine["start_s"], Sound.read(whine["sound"]).rate, end["reason"]) == (
        about(10),
        RATE,
        "stream ended",
    )
    waiting = [
        sys.executable,
        "-c",
        "import os, time\nwhile not os.path.exists('go'): time.sleep(0.05)\nexit(3)",
    ]
    log = iter(watch("m", [Sound(samples, RATE)] * 2, on_alarm=waiting))
    assert [next(log)[1].ongoing for _ in range(4)] == [True, False] * 2
    Path("go").touch()
    assert (list(log), caplog.text.count("exit status 3")) == ([], 2)
    monkeypatch.setattr(_command, "LONGEST", 0.2)
    Path("go").unlink()
    assert len(watch("m", Sound(samples, RATE), on_alarm=waiting).events()) == 1
    assert "timed out" in caplog.text


@pytest.mark.parametrize(
    ("command", "cause"), [("no-such-program", "not a program"), (f'"{sys.executable}" > a', "no shell")]
)
def test_a_command_that_cannot_work_is_refused_at_the_start(sound, command, cause):
    with pytest.raises(InputError, match=cause):
        watch("m", on_alarm=command)


def test_a_recorder_that_stays_away_is_one_alarm(run, sound):
    for samples in sound(0.1)[:0], sound(0.1)[:0], sound(12), sound(0.1)[:0]:
        live(samples, log="log", on_alarm=RECORD)
    assert [alarm["start_s"] for alarm in told()] == [0, 12]


def test_a_stream_that_stalls_ends_its_alarm_and_raises_another(sound, monkeypatch):
    monkeypatch.setattr(feed, "PATIENCE", -1.5)  # A slow source is given two seconds more.
    reading, writing = os.pipe()
    with os.fdopen(reading, "rb") as stream, os.fdopen(writing, "wb", buffering=0) as recorder:
        log = watch("m", stream=stream, raw_format="f32le", log="log")
        with ThreadPoolExecutor() as pool:
            pool.submit(recorder.write, sound(5, (10, 1500)).tobytes())
            with pytest.raises(InputError, match="stalled"):
                log.events()
    assert [(each.seconds, each.state) for each in trend("log").alarms] == [
        (about(10), "ended"),
        (0, "ended"),
    ]


def test_a_stream_is_live_by_its_pace_and_its_clock_allows_for_lost_samples(monkeypatch):
    class Recorder(io.RawIOBase):
        """Gives a second at a time, and loses seven after the twentieth."""

        now = 0

        def read(self, size):
            self.now += 1 + 7 * (self.now == 20)
            return bytes(2 * RATE) * (self.now < 40)

    recorder = Recorder()
    monkeypatch.setattr(
        feed,
        "time",
        SimpleNamespace(monotonic=lambda: recorder.now, time=lambda: 1e9 + recorder.now, sleep=id),
    )
    stream = feed.Feed(recorder, False, UTC, rate=RATE)
    with pytest.raises(InputError, match="ended after 32 s"):
        list(stream)
    assert stream.clock(32).timestamp() == pytest.approx(1e9 + 39, abs=0.1)


@pytest.mark.skipif(sys.platform == "win32", reason="it has no such signals")
@pytest.mark.parametrize("stop", ["SIGKILL", "SIGTERM"])
def test_a_stopped_service_keeps_its_alarms_and_goes_on(sound, stop):
    words = [
        sys.executable,
        "-m",
        "arcwise",
        "watch",
        "m",
        "-",
        "--raw-format=f32le",
        "--log=log",
        "-o",
        "a.csv",
    ]
    with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as process:
        process.stdin.write(sound(5, (10, 1500)).tobytes())
        assert b"(alarm 1)" in process.stdout.readline()
        with pytest.raises(InputError, match="another watch"):
            watch("m", stream=io.BytesIO(b"1234"), log="log")
        while not trend("log").scores:
            process.stdin.write(sound((0.5, 1500)).tobytes())
            time.sleep(0.2)
        process.send_signal(getattr(signal, stop))
        assert process.wait(60) == {"SIGKILL": -9, "SIGTERM": 130}[stop]
    assert [alarm.start for alarm in read_table("a.csv")] == [about(5)]
    live(sound(12), log="log")
    first, second = sorted(trend("log").alarms)
    assert (first.state, first.seconds > 9, Sound.read(first.event.path).duration > 10) == (
        "ended",
        True,
        True,
    )
    assert (second.number, second.event.label) == (2, "stream ended")


def test_a_log_keeps_to_its_size(sound):
    live(sound(10, *[(8, 1500), 20] * 6), log="log", log_size=1)
    assert sorted(path.name for path in Path("log/sounds").iterdir()) == ["5.wav", "6.wav"]
    book, score = Logbook("log", 1), trend("log").scores[0]
    for minute in range(600):
        book.add_score(score._replace(start=minute, clock=score.clock + timedelta(minutes=10 + minute)))
    assert sum(path.stat().st_size for path in Path("log").rglob("*.*")) < 300_000
    assert (book.alarms(), book.trend().scores[-1].start, book.has_heard(score.clock, "")) == ([], 599, True)


def test_a_log_that_cannot_be_written_stops_no_alarm(sound):
    dated(sound(10, (10, 1500), 20), 40)
    log = iter(watch("m", "r", log="log", on_alarm=RECORD))
    with closing(sqlite3.connect("log/log.sqlite")) as database:
        database.execute("CREATE TRIGGER full BEFORE INSERT ON alarms BEGIN SELECT RAISE(ABORT, 'full'); END")
    with pytest.warns(InputWarning, match="full"):
        assert len(list(log)) == 2
    assert len(told()) == 1


def test_consecutive_files_are_one_stream(run, sound):
    samples = sound(19.5, (25, 1500), 15.5)
    dated(samples, 10)
    dated(samples, 10, "apart", every=20)
    (whole,) = load("m").watch(Sound(samples, RATE))
    (alarm,) = watch("m", sorted(Path("r").iterdir(), reverse=True)).events()
    assert [alarm] == [replace(each, path=Path(each.path)) for each in load("m").watch("r")]
    assert (alarm.path.name, alarm.start, alarm.end, alarm.label) == (
        "20240501_040010.wav",
        pytest.approx(whole.start - 10),
        pytest.approx(whole.end - 10),
        whole.label,
    )
    assert len(watch("m", "apart").events()) == 2
    run("watch", "m", "r", "-o", "alarms.csv")
    run("watch", "m", "--add", "alarms.csv")
    assert run("watch", "m", "r").stdout == ""


def test_a_file_that_breaks_off_costs_its_neighbours_nothing(sound):
    samples = sound(20, (10, 1500), 10)
    dated(samples, 10)
    samples[15 * RATE] = np.nan
    soundfile.write("r/20240501_040010.wav", samples[10 * RATE : 20 * RATE], RATE, "FLOAT")
    with pytest.warns(InputWarning, match="NaN"):
        (alarm,) = watch("m", "r").events()
    assert ((alarm.clock - DAWN).total_seconds(), alarm.duration) == (about(20), about(10))


def test_a_folder_that_grows_is_logged_once(run, sound):
    samples = sound(10, (10, 1500), 50, (10, 700), 10)
    for length in 60, 60, 90:
        dated(samples[: length * RATE], 30)
        watch("m", "r", log="log", on_alarm=RECORD).events()
    clocks = [datetime.fromisoformat(alarm["clock"]) for alarm in told()]
    assert [(clock - DAWN).total_seconds() for clock in clocks] == [about(10), about(70)]
    assert trend("log").seconds == pytest.approx(90, abs=0.5)
    Sound(samples, RATE).write("undated.wav")
    assert "states no time" in run("watch", "m", "undated.wav", "--log", "log", status=2).stderr
    assert "not the folder of a log" in run("trend", "r", status=2).stderr


def test_alarms_that_touch_are_each_logged_once_though_their_file_grows(run, sound):
    samples = np.r_[sound(10, (10, 1500)), np.zeros(5 * RATE, "<f4"), sound(15)]
    for seconds in 23, 40:
        dated(samples[: seconds * RATE], 60)
        run("watch", "m", "r", "--log", "r/log")
    assert [alarm.seconds for alarm in trend("r/log").alarms] == [about(10), about(5)]
    assert trend("r/log").seconds == about(40)


def test_sound_that_is_piped_from_a_file_gets_no_time_of_day(sound):
    stream = io.BytesIO(sound(5, (10, 1500)).tobytes())
    assert [alarm.clock for alarm in watch("m", stream=stream, raw_format="f32le").events()] == [None]


def test_a_drift_that_raises_no_alarm_is_in_the_trend(run, sound):
    gains = np.linspace(0, 1, 12)
    dated(np.concatenate([sound(20) * 10 ** (gain / 20) for gain in gains]), 20, every=86_400)
    assert run("watch", "m", "r", "--scores", "scores.csv", "--report", "a.html").stdout == ""
    rows = np.genfromtxt("scores.csv", delimiter=",", names=True, dtype=None, encoding="utf-8")
    assert (rows["level_db"], rows["clock"][-1]) == (pytest.approx(gains, abs=0.2), "2024-05-12T04:00:00")
    assert "The trend" in Path("a.html").read_text(encoding="utf-8")
    (log := watch("m", "r")).events()
    drawn = trend_figure(log.trend.scores, []).axes[1].patches[0].get_data().values
    assert drawn[np.isfinite(drawn)] == pytest.approx(gains, abs=0.2)


def test_the_band_that_goes_unwatched_is_named(run, sound):
    Sound(sound(10), RATE).resampled(16_000).write("fast.wav")
    assert "nothing over 1600 Hz is watched" in run("watch", "m", "fast.wav").stderr
