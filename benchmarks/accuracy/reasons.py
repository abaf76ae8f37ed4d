"""Whether an alarm's reason names the change that was planted in a real machine, and gives its size.

python -m benchmarks.accuracy.reasons [--data DIR] [--seed N]

Each change fills a take that the monitor has not heard, or is planted in its second half alone. All sound is
rounded to 16 bits, at its own rate and raised to 48 kHz, which leaves the top of the spectrum empty.
"""

import argparse
import re
from collections import defaultdict
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import signal

from arcwise import Monitor, Sound
from benchmarks.accuracy.machines import read_tasks
from benchmarks.timing import DATA
from tests.machines import louder, with_band, with_impacts, with_tone

RAISED, TAKES, WITHIN = 48000, 4, 1.5  # Hz; for each machine; dB, or points of speed.
SHORTEST = 15  # Seconds, to which a take is looped.


class Planted(NamedTuple):
    samples: np.ndarray
    words: str  # A pattern, whose group is the size, with "up" and "down" as its sign.
    hertz: float | None = None  # That the alarm's band must hold.
    size: float | None = None


def level(x, rate, rng):
    size = rng.choice([-1, 1]) * rng.uniform(6, 10)
    return Planted(louder(x, size), r"level (\S+) dB", None, size)


def tone(x, rate, rng):
    hertz = np.exp(rng.uniform(np.log(200), np.log(0.45 * rate)))
    changed = with_tone(x, rate, hertz, rng.uniform(-12, -6))
    return Planted(
        changed, r"tone at .*, to (\S+) dB", hertz, 10 * np.log10((changed - x).var() / changed.var())
    )


def band(x, rate, rng):
    low, size = np.exp(rng.uniform(np.log(200), np.log(3500))), rng.uniform(10, 15)
    high = low * 2 ** rng.uniform(1 / 3, 1)
    return Planted(with_band(x, rate, low, high, size), r"\d.*Hz (\S+) dB", (low * high) ** 0.5, size)


def impacts(x, rate, rng):
    rings_at = rng.uniform(1000, 0.4 * rate)
    changed = with_impacts(x, rate, rng.uniform(2, 30), rng.uniform(-9, -3), 2 * rings_at / rate)
    return Planted(changed, r"(?:new impacts|impacts stronger).*")


def speed(x, rate, rng):
    percent = rng.choice([-1, 1]) * rng.integers(5, 13)
    changed = np.resize(signal.resample_poly(x, 100, 100 + percent), len(x))
    return Planted(changed, r"pitch (\S+)%", None, percent)


def dead_channel(x, rate, rng):
    return Planted(np.c_[x, louder(x.std(), -50) * rng.standard_normal(len(x))], "channel 2 dead")


CHANGES = level, tone, band, impacts, speed, dead_channel


def recorded(samples, rate):
    return Sound(np.round(samples * 2**15) / 2**15, rate)


def in_stereo(samples):
    return np.c_[samples, np.roll(samples, 5)]


def judged(alarm, planted):
    """Whether there is an alarm, whether it names the change first, and whether its size is right too."""
    first = alarm and alarm.label.split("; ")[0].replace("up ", "+").replace("down ", "-")
    found = alarm and re.fullmatch(planted.words, first)
    if not found or (planted.hertz and not alarm.low <= planted.hertz <= alarm.high):
        return bool(alarm), False, False
    if planted.size is None:
        return True, True, True
    return True, float(found[1]) * planted.size > 0, abs(float(found[1]) - planted.size) <= WITHIN


def trials(task, rate, rng):
    """The change, its longest alarm, and what was planted."""
    train = [sound.resampled(rate).samples for sound in task.train]
    mono, stereo = (Monitor().fit([recorded(f(x), rate) for x in train]) for f in (np.asarray, in_stereo))
    for (number, take), change in product(enumerate(task.unseen_takes[:TAKES]), CHANGES):
        whole = take.resampled(rate).samples
        lead, rest = np.split(whole, [number % 2 * len(whole) // 2])
        before = np.resize(rest, max(len(rest), round(SHORTEST * rate)))
        planted, is_stereo = change(before, rate, rng), change is dead_channel
        samples = np.concatenate([in_stereo(lead) if is_stereo else lead, planted.samples])
        alarms = (stereo if is_stereo else mono).watch(recorded(samples, rate))
        yield change, max(alarms, key=lambda alarm: alarm.duration, default=None), planted


def table(tasks, seed):
    """For each change, at the machines' own rate and raised, a row of `judged` for each trial."""
    rng, rows = np.random.default_rng(seed), defaultdict(list)
    for task, is_raised in product(tasks, (False, True)):
        rate = RAISED if is_raised else task.train[0].rate
        for change, *trial in trials(task, rate, rng):
            rows[change.__name__, is_raised].append(judged(*trial))
    return rows


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, default=DATA)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    rows = table(read_tasks(arguments.data), arguments.seed)
    print("| Change | Rate | Alarms | Named first | With its size |\n|---|---|--:|--:|--:|")
    rows = {(name, "48 kHz" if is_raised else "own"): own for (name, is_raised), own in sorted(rows.items())}
    rows["all", "both"] = [row for own in rows.values() for row in own]
    for (name, rate), own in rows.items():
        alarms, *right = np.sum(own, axis=0)
        named, sized = np.divide(right, max(alarms, 1))
        print(f"| {name} | {rate} | {alarms} of {len(own)} | {named:.0%} | {sized:.0%} |")
