"""A monitor that is left running for weeks, and is killed along the way.

python -m benchmarks.month [--days N] [--kills N] [--keep DIR]

A made-up machine is piped to `arcwise watch --log` as fast as it will take it. One band rises by 2 dB over
the whole time, and a whine sounds for half a minute every six hours. Each run's clock is set to the time that
its stream has reached. Last, a stream at a recorder's own pace is killed, to see how much is lost.
"""

import argparse
import subprocess
import sys
import time
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from arcwise import Monitor, Sound, trend
from arcwise.errors import attempt
from arcwise.report.trend import write_trend
from arcwise.workflows.monitoring import Logbook
from benchmarks.timing import best_seconds
from tests.machines import Machine, with_band, with_tone

RATE, HOUR, PIECE, EVERY, DRIFT = 1000, 3600, 600, 6, 2.0
START, PUMP = 1.75e9, Machine(3, rate=RATE, shaft=24.7)
WATCH = """
import sys, time
from arcwise.cli import main
ahead, now = float(sys.argv.pop(1)), time.time
time.time = lambda: now() + ahead
main()
"""


def service(folder, log, ahead):
    words = ["watch", folder / "pump.arcwise", "-", "--raw-format=f32le", "--log", log, "--log-size=100"]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": (folder / "messages.txt").open("a")}
    return subprocess.Popen([sys.executable, "-c", WATCH, str(ahead), *words], stdin=subprocess.PIPE, **quiet)


def megabytes(process):
    return int(Path(f"/proc/{process.pid}/statm").read_text().split()[1]) * 4096 / 1e6


def month(folder, days, kills):
    rng, hours, memory = np.random.default_rng(0), 24 * days, []
    normal = PUMP.run(PIECE, rng)
    risen, whine = with_band(normal, RATE, 300, 380, DRIFT), with_tone(normal[: 30 * RATE], RATE, 210, -3)
    # The first half runs unbroken, to show its memory.
    stops = [0, *np.linspace(hours // 2, hours, kills + 1).round().astype(int).tolist()]
    print("| Days | Memory after an hour (MB) | At the end (MB) | Log (MB) |\n|--:|--:|--:|--:|")
    for first, last in pairwise(stops):
        with service(folder, folder / "log", START + first * HOUR - time.time()) as process:
            for hour in range(first, last):
                samples = np.tile(normal + (risen - normal) * hour / hours, HOUR // PIECE).astype("<f4")
                if hour % EVERY == 2:
                    samples[PIECE * RATE :][: len(whine)] = whine
                process.stdin.write(samples.tobytes())
                process.stdin.flush()
                wait_for(process, folder / "log", START + first * HOUR, (hour + 1 - first) * HOUR - 180)
                memory.append(megabytes(process))
            process.kill()
        size = sum(path.stat().st_size for path in folder.glob("log/**/*.*"))
        cells = f"{memory[first]:.0f} | {memory[-1]:.0f} | {size / 1e6:.0f}"
        print(f"| {first / 24:g} to {last / 24:g} | {cells} |", flush=True)
    found = trend(folder / "log")
    whines = sum("tone" in alarm.event.label for alarm in found.alarms)
    print(
        f"{whines} of {hours // EVERY} whines, {len(found.alarms) - whines} other alarms, and scores for",
        end=" ",
    )
    print(f"{found.seconds / HOUR:.1f} of {hours} hours.")
    seconds = best_seconds(
        lambda: write_trend(folder / "trend.html", trend(folder / "log"), source="log"), runs=1
    )
    print(f"The page took {seconds:.1f} s, and has {(folder / 'trend.html').stat().st_size / 1e6:.1f} MB.")


def wait_for(process, log, began, seconds):
    """Until this run has heard so much, since a real stream has no backlog."""
    query = "SELECT start >= ? FROM scores WHERE time >= ? ORDER BY time DESC LIMIT 1"
    while attempt(Logbook(log)._rows, query, seconds, began) != [(1,)]:
        if process.poll() is not None:
            sys.exit("The service has stopped: see messages.txt.")
        time.sleep(0.02)


def seconds_lost(folder):
    samples, began = PUMP.run(30, np.random.default_rng(1)).astype("<f4"), time.monotonic()
    with service(folder, folder / "paced", 0) as process:
        for at, piece in enumerate(np.split(samples, 300)):
            time.sleep(max(began + at / 10 - time.monotonic(), 0))
            process.stdin.write(piece.tobytes())
            process.stdin.flush()
        process.kill()
    return 30 - trend(folder / "paced").seconds


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--days", type=int, default=30)
    parser.add_argument("--kills", type=int, default=5)
    parser.add_argument("--keep", type=Path, help="write the log and its page in this new folder")
    arguments = parser.parse_args()
    with TemporaryDirectory() as scratch:
        folder, rng = arguments.keep or Path(scratch), np.random.default_rng(2)
        Monitor().fit([Sound(PUMP.run(60, rng), RATE) for _ in range(5)]).save(folder / "pump.arcwise")
        month(folder, arguments.days, arguments.kills)
        print(f"A kill lost the last {seconds_lost(folder):.1f} s of scores.")
