import base64
import io
import json
import re
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile

from arcwise import InputWarning, Sound, read_table, to_frame
from arcwise.models.monitor._alarms import Watch
from arcwise.workflows.watch import watch
from tests import machines
from tests.machines import Machine

RATE = 8000


def about(seconds):
    return pytest.approx(seconds, abs=0.5)


def summary(result):
    return json.loads(result.stdout.splitlines()[-1])


def played(page):
    """The samples and rate of each clip."""
    found = re.findall(r'src="data:audio/mpeg;base64,([^"]*)"', Path(page).read_text(encoding="utf-8"))
    return [soundfile.read(io.BytesIO(base64.b64decode(each))) for each in found]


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
    assert f"2024-05-01 06:00:{int(alarm.start):02}" in page
    assert "It would hear the level up" in page
    assert "Add 4 more recordings" in result.stderr
    assert (page.count("<img"), page.count("<audio")) == (4, 2)


def test_normal_sound_is_quiet(run, today):
    Sound(today[: 10 * RATE], RATE).write("fine.wav")
    assert run("watch", "normal.wav", "fine.wav", "--report", "page.html").stdout == ""
    assert "stayed normal" in Path("page.html").read_text(encoding="utf-8")


def test_a_saved_monitor_and_a_bad_file(run, today):
    run("watch", "normal.wav", "--save", "pump.arcwise")
    Path("normal.wav").unlink()
    Path("bad.wav").write_text("not sound")
    found = summary(run("watch", "pump.arcwise", "bad.wav", "today.wav", "--json", status=1))
    assert [(alarm["path"], alarm["start_s"]) for alarm in found["alarms"]] == [("today.wav", about(10))]
    assert [problem.split(":")[0] for problem in found["problems"]] == ["bad.wav"]
    assert "bad.wav" in run("watch", "pump.arcwise", "bad.wav", "-o", "alarms.csv", status=2).stderr
    assert not Path("alarms.csv").exists()


@pytest.mark.parametrize(("rate", "hertz", "speed"), [(32000, 9500, 1), (48000, 18000, 0.5)])
def test_the_page_plays_both_clips_with_one_gain_and_one_speed(run, rng, rate, hertz, speed):
    pump = Machine(3, rate=rate)
    Sound(pump.run(10, rng), rate).write("normal.wav")
    Sound(machines.with_tone(pump.run(7, rng), rate, hertz, -3), rate).write("whine.wav")
    Sound(pump.run(7, rng, gain=6), rate).write("loud.wav")
    run("watch", "normal.wav", "whine.wav", "loud.wav", "--report", "page.html")
    (normal, _), (whine, played_rate), (quiet, _), (loud, _) = played("page.html")
    assert [len(each) / played_rate * speed for each in (normal, whine)] == [about(4)] * 2
    spectrum = np.abs(np.fft.rfft(whine))
    assert spectrum.argmax() * played_rate / len(whine) == pytest.approx(hertz * speed, rel=0.01)
    assert loud.std() / quiet.std() == pytest.approx(2, rel=0.1)


def test_a_dismissed_alarm_is_added_to_the_saved_monitor(run, today):
    run("watch", "normal.wav", "today.wav", "-o", "alarms.csv", "--save", "pump.arcwise")
    heading, row = Path("alarms.csv").read_text().splitlines()
    Path("real.csv").write_text(f"{heading},verdict\n{row},POS\n")
    assert "none was added" in run("watch", "pump.arcwise", "--add", "real.csv", status=1).stderr
    run("watch", "pump.arcwise", "--add", "alarms.csv", "--save", "other.arcwise")
    assert [bool(run("watch", name, "today.wav").stdout) for name in ("pump.arcwise", "other.arcwise")] == [
        True,
        False,
    ]
    assert (
        "added 1 sound, and saved pump.arcwise" in run("watch", "pump.arcwise", "--add", "alarms.csv").stderr
    )
    assert run("watch", "pump.arcwise", "today.wav").stdout == ""


def test_files_print_json_as_they_go_whatever_the_jobs(run, today):
    for name in "abc":
        Sound(today, RATE).write(f"day/{name}.wav")
    one, two = (run("watch", "normal.wav", "day", "--json", "-j", jobs).stdout for jobs in (1, 2))
    lines = [json.loads(line) for line in one.splitlines()]
    assert [(Path(line["path"]).stem, line["status"]) for line in lines[:-1]] == [
        (name, status) for name in "abc" for status in ("raised", "ended")
    ]
    assert one == two


def test_min_duration(run, today):
    Sound(today[: 13 * RATE], RATE).write("brief.wav")
    assert "1 change lasted under 6 s" in run("watch", "normal.wav", "brief.wav").stderr
    assert "up 9 dB" in run("watch", "normal.wav", "brief.wav", "--min-duration", 2).stdout


def test_the_library_call(run, today):
    Path("bad.wav").write_text("not sound")
    log = watch("normal.wav", ["bad.wav", "today.wav", Sound(today, RATE)])
    with pytest.warns(InputWarning, match="bad.wav"):
        frame = to_frame(log)
    assert frame["start_s"].tolist() == [about(10)] * 2
    assert (len(log.events()), len(log.problems), log.seconds) == (2, 1, 60)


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
    x[5000:], y[1000:5000] = 0, 2 * y[1000:5000] - 9.81
    write("today.csv", "Time,Z,Y,X", [z, y, x])
    alarms = summary(run("watch", "normal.csv", "today.csv", "--json", "-o", "a.csv", "--save", "m"))[
        "alarms"
    ]
    assert [(alarm["sensor"], alarm["start_s"], alarm["end_s"], alarm["reason"]) for alarm in alarms] == [
        ("Y", about(2), about(10), "level up 6 dB"),
        ("X", about(10), 20, "sensor dead"),
    ]
    Path("y.csv").write_text("\n".join(Path("a.csv").read_text().splitlines()[:2]))
    alarms = summary(run("watch", "m", "today.csv", "--add", "y.csv", "--json"))["alarms"]
    assert [alarm["sensor"] for alarm in alarms] == ["X"]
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
        process.stdin.write(today[: 17 * RATE].tobytes())
        process.stdin.flush()
        assert float(process.stdout.readline().split()[0]) == about(10)
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130
    assert [alarm.start for alarm in read_table("a.csv")] == [about(10)]


def test_ctrl_c_inside_a_kernel_keeps_the_open_alarm(run, today, monkeypatch):
    record = Watch._record

    def interrupted(watch, step):
        if watch.seconds > 17:
            raise SystemError from KeyboardInterrupt()
        record(watch, step)

    monkeypatch.setattr(Watch, "_record", interrupted)
    result = run("watch", "normal.wav", "-", "-o", "a.csv", input=Path("today.wav").read_bytes(), status=130)
    assert result.stderr.endswith("Interrupted.\n")
    assert [(alarm.start, alarm.end) for alarm in read_table("a.csv")] == [(about(10), about(17))]
