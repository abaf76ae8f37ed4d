import json
import re
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from arcwise import Sound, read_table
from tests import machines
from tests.machines import Machine

RATE = 8000


def about(seconds):
    return pytest.approx(seconds, abs=0.5)


@pytest.fixture
def today(run, rng):
    """Writes normal.wav and today.wav, in which a band is up from 10 to 20 s."""
    pump, span = Machine(3, rate=RATE, knock=1), slice(10 * RATE, 20 * RATE)
    Sound(pump.run(30, rng), RATE).write("normal.wav")
    samples = pump.run(30, rng)
    samples[span] = machines.with_band(samples[span], RATE, 1500, 2000, 9)
    Sound(samples, RATE).write("today.wav")
    return samples


def test_alarms_are_printed_tabled_and_drawn(run, today):
    Path("today.wav").rename("a&b_20240501_060000.wav")
    result = run(
        "watch", "normal.wav", "a&b_20240501_060000.wav", "-o", "alarms.csv", "--report", "page.html"
    )
    (alarm,) = read_table("alarms.csv")
    assert (
        result.stdout == f"a&b_20240501_060000.wav  {alarm.start:.1f} s to {alarm.end:.1f} s  {alarm.label}\n"
    )
    assert (alarm.start, alarm.end, alarm.label) == (about(10), about(20), "1.5 to 2 kHz up 9 dB")
    assert f"2024-05-01T06:00:{alarm.start:06.3f}" in Path("alarms.csv").read_text()
    page = Path("page.html").read_text(encoding="utf-8")
    assert "a&amp;b" in page
    assert (page.count("<img"), page.count("<audio")) == (4, 2)


def test_normal_sound_is_quiet(run, today):
    Sound(today[: 10 * RATE], RATE).write("fine.wav")
    assert run("watch", "normal.wav", "fine.wav", "--report", "page.html").stdout == ""
    assert "stayed normal" in Path("page.html").read_text(encoding="utf-8")


def test_a_saved_monitor_and_a_bad_file(run, today):
    run("watch", "normal.wav", "--save", "pump.arcwise")
    Path("normal.wav").unlink()
    Path("bad.wav").write_text("not sound")
    found = json.loads(run("watch", "pump.arcwise", "bad.wav", "today.wav", "--json", status=1).stdout)
    assert [(alarm["path"], alarm["start_s"]) for alarm in found["alarms"]] == [("today.wav", about(10))]
    assert [problem.split(":")[0] for problem in found["problems"]] == ["bad.wav"]
    assert "bad.wav" in run("watch", "pump.arcwise", "bad.wav", "-o", "alarms.csv", status=2).stderr
    assert not Path("alarms.csv").exists()


def test_refusals(run, today):
    Sound(today[: 3 * RATE], RATE).write("short.wav")
    assert "at least 10 s" in run("watch", "short.wav", "today.wav", status=2).stderr
    assert "would be overwritten" in run("watch", "normal.wav", ".", "--save", "today.wav", status=2).stderr


def test_accelerometer_channels_are_watched_apart_and_by_name(run, rng):
    def axes(seconds):
        return [300 * Machine(seed, rate=500, shaft=24.7).run(seconds, rng) + 9.81 for seed in range(3)]

    def write(name, header, columns):
        table = np.c_[np.arange(len(columns[0])) / 500, *columns]
        np.savetxt(name, table, "%.4f", ",", header=header, comments="")

    write("normal.csv", "time,x,y,z", axes(30))
    x, y, z = axes(20)
    x[5000:], y[2500:5000] = 0, 2 * y[2500:5000] - 9.81
    write("today.csv", "Time,Z,Y,X", [z, y, x])
    alarms = json.loads(run("watch", "normal.csv", "today.csv", "--json").stdout)["alarms"]
    assert [(alarm["sensor"], alarm["start_s"], alarm["end_s"], alarm["reason"]) for alarm in alarms] == [
        ("Y", about(5), about(10), "level up 6 dB"),
        ("X", about(10), 20, "sensor dead"),
    ]
    write("other.csv", "time,x,w", [axes(20)[0], z])
    assert "other.csv [w]: matches none" in run("watch", "normal.csv", "other.csv", status=1).stderr


def test_streams(run, today):
    wav = run("watch", "normal.wav", "-", "--json", input=Path("today.wav").read_bytes())
    lines = [json.loads(line) for line in wav.stdout.splitlines()]
    assert [(line["status"], line["end_s"]) for line in lines[:-1]] == [
        ("raised", None),
        ("ended", about(20)),
    ]
    raw = run("watch", "normal.wav", "-", input=(today * 32768).astype("<i2").tobytes())
    assert re.fullmatch(r"(9|10)\.\d s  1\.5 to 2 kHz up \d+ dB\n", raw.stdout)
    assert "raw s16le samples at 8000 Hz" in raw.stderr


@pytest.mark.skipif(sys.platform == "win32", reason="Ctrl-C cannot be sent to one process")
def test_a_live_alarm_is_printed_at_once_and_survives_ctrl_c(today):
    words = [sys.executable, "-m", "arcwise", "watch", "normal.wav", "-", "--raw-format=f32le", "-o", "a.csv"]
    with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdin.write(today[: 12 * RATE].tobytes())
        process.stdin.flush()
        assert float(process.stdout.readline().split()[0]) == about(10)
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130
    assert [alarm.start for alarm in read_table("a.csv")] == [about(10)]
