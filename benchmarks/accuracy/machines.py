"""The monitor on machines with real faults: the figures of docs/watch.md.

python -m benchmarks.accuracy.machines [--data DIR] [faults] [variants] [passing] [vouched]

DIR holds machines/NAME/labels.csv (path, split, label), and for `passing` also esc10/ and spoken-digits/.
A machine has few recordings, so trust the means, which count each kind of machine once.
"""

import argparse
import csv
from collections import defaultdict
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path

import numpy as np
from sklearn.covariance import LedoitWolf
from sklearn.ensemble import IsolationForest
from sklearn.metrics import roc_auc_score

from arcwise import Monitor, Sound
from arcwise.views.background import without_padding
from benchmarks.timing import DATA
from tests.machines import louder, with_band, with_impacts, with_tone

RESPLITS = 6
PASSING_EVERY, PASSING_MINUTES = 30, 20  # Seconds; and minutes a machine.


@dataclass(frozen=True)
class Task:
    """Normal sound to learn, and unseen clips."""

    name: str
    train: list[Sound]
    normal: list[Sound]
    faulty: list[Sound]

    @property
    def kind(self):
        return "-".join(self.name.split("-")[:2])

    @property
    def unseen_takes(self):
        return [joined(list(own)) for _, own in groupby(self.normal, lambda s: s.name.rpartition("-")[0])]


def read_rows(folder):
    with (folder / "labels.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def read_tasks(data, names=()):
    """The machines that are named, or all."""

    def read(folder, split, is_normal):
        rows = (r for r in read_rows(folder) if r["split"] == split and (r["label"] == "normal") == is_normal)
        return [Sound.read(folder / row["path"]) for row in rows]

    names = names or sorted(table.parent.name for table in data.glob("machines/*/labels.csv"))
    folders = [data / "machines" / name for name in names]
    return [
        Task(f.name, read(f, "train", True), read(f, "test", True), read(f, "test", False)) for f in folders
    ]


def joined(sounds):
    return Sound(np.concatenate([sound.samples for sound in sounds]), sounds[0].rate)


def cut(sounds, seconds):
    size = round(seconds * sounds[0].rate)
    return [s.cut(at, at + size) for s in sounds for at in range(0, len(s.samples) - size + 1, size)]


def resplits(task):
    """Other choices of the takes to learn, where the test clips are thirds of takes like those learnt."""
    takes = task.unseen_takes
    if abs(takes[0].duration - task.train[0].duration) > 0.01:
        return [task]
    takes, rng, count = task.train + takes, np.random.default_rng(0), len(task.train)
    orders = ([takes[at] for at in rng.permutation(len(takes))] for _ in range(RESPLITS))
    return [replace(task, train=o[:count], normal=cut(o[count:], task.normal[0].duration)) for o in orders]


VARIANTS = {
    "as given": lambda task: [task],
    "other takes learnt": resplits,
    "learnt as one file": lambda task: [replace(task, train=[joined(task.train)])],
    "learnt as 2 s files": lambda task: [replace(task, train=cut(task.train, 2))],
    "tested on 1 s clips": lambda task: [
        replace(task, normal=cut(task.normal, 1), faulty=cut(task.faulty, 1))
    ],
}


def auc(normal, faulty):
    return roc_auc_score(np.repeat([0, 1], [len(normal), len(faulty)]), np.r_[normal, faulty])


def measure(task):
    """AUC; the shares of normal and faulty clips flagged; and the shares of each in which `watch` alarms."""
    monitor = Monitor().fit(task.train)
    normal, faulty = (-monitor.decision_function(clips) for clips in (task.normal, task.faulty))
    alarmed = [np.mean([any(monitor.watch(clip)) for clip in clips]) for clips in (task.normal, task.faulty)]
    return [auc(normal, faulty), np.mean(normal > 0), np.mean(faulty > 0), *alarmed]


def mean_by_kind(tasks, rows):
    kinds = defaultdict(list)
    for task, row in zip(tasks, rows):
        kinds[task.kind].append(row)
    return np.mean([np.mean(own, axis=0) for own in kinds.values()], axis=0)


def peers(task):
    """The AUC of Mahalanobis distances of each mel band's peak and of its mean, an MFCC forest, and level."""
    import librosa

    def log_mel(sound):
        power = librosa.feature.melspectrogram(y=sound.samples, sr=sound.rate, n_fft=1024, n_mels=64)
        return 10 * np.log10(power + 1e-12)

    def mfcc(levels):
        coefficients = librosa.feature.mfcc(S=levels)
        return np.r_[coefficients.mean(axis=1), coefficients.std(axis=1)]

    def mahalanobis(pool):
        model = LedoitWolf().fit([pool(piece, axis=1) for piece in pieces])
        return model.mahalanobis([pool(clip, axis=1) for clip in test])

    train, test = ([*map(log_mel, sounds)] for sounds in (task.train, task.normal + task.faulty))
    size = test[0].shape[1]
    pieces = [f[:, at : at + size] for f in train for at in range(0, f.shape[1] - size + 1, size // 8)]
    forest = IsolationForest(random_state=0).fit([*map(mfcc, pieces)])
    own, others = (np.log([np.mean(10 ** (f / 10)) for f in clips]) for clips in (train, test))
    scores = (
        mahalanobis(np.max),
        mahalanobis(np.mean),
        -forest.score_samples([*map(mfcc, test)]),
        np.abs(others - own.mean()),
    )
    return [auc(*np.split(each, [len(task.normal)])) for each in scores]


MEASURES = "AUC", "normal", "faulty", "n. alarm", "f. alarm"


def show(title, values):
    print(f"{title:22}", *(f"{v:>9}" if isinstance(v, str) else f"{v:9.3f}" for v in values), flush=True)


def faults(data):
    tasks = read_tasks(data)
    show("machine", [*MEASURES, "peak mel", "mean mel", "forest", "level"])
    rows = [measure(task) + peers(task) for task in tasks]
    for task, row in zip(tasks, rows):
        show(task.name, row)
    show("mean", mean_by_kind(tasks, rows))


def variants(data):
    tasks = read_tasks(data)
    show("variant", MEASURES)
    for name, vary in VARIANTS.items():
        varied = [each for task in tasks for each in vary(task)]
        show(name, mean_by_kind(varied, map(measure, varied)))


def passing(data):
    """Alarms an hour in a machine's unseen normal sound, looped, with a noise as loud every half minute.

    Then the share of machines in whose faulty sound an alarm is raised, and the median seconds that it takes.
    """
    rng = np.random.default_rng(0)
    files = {
        name: [data / name / r["path"] for r in read_rows(data / name)] for name in ("spoken-digits", "esc10")
    }

    def drawn(name, count, rate):
        sounds = (Sound.read(files[name][at]) for at in rng.choice(len(files[name]), count))
        return joined([without_padding(sound).resampled(rate) for sound in sounds]).samples

    noises = {
        "none": lambda rate: np.zeros(1),
        "voices": lambda rate: drawn("spoken-digits", rng.integers(1, 7), rate),
        "others": lambda rate: drawn("esc10", 1, rate),
    }
    show("machine", [*noises, "heard", "delay"])
    tasks, rows = [task for task in read_tasks(data) if joined(task.normal).duration >= PASSING_EVERY], []
    for task in tasks:
        monitor, normal, row = Monitor().fit(task.train), joined(task.normal), []
        rate, loudness = normal.rate, normal.samples.std()
        for draw in noises.values():
            samples = np.resize(normal.samples, 60 * PASSING_MINUTES * rate)
            for start in range(0, 60 * PASSING_MINUTES, PASSING_EVERY):
                noise, at = draw(rate), round((start + rng.uniform(0, PASSING_EVERY / 2)) * rate)
                samples[at : at + len(noise)] += noise * loudness / (noise.std() or 1)
            row.append(len(list(monitor.watch(Sound(samples, rate)))) * 60 / PASSING_MINUTES)
        watch = monitor.follow(joined([normal, *task.faulty]))
        delay = next(
            (watch.seconds - normal.duration for _ in watch if watch.seconds > normal.duration), np.nan
        )
        rows.append([*row, np.isfinite(delay), delay])
        show(task.name, rows[-1])
    show("mean", [*mean_by_kind(tasks, rows)[:-1], np.nanmedian([row[-1] for row in rows])])


def kept_promises(task, rng):
    """For each change that a monitor says it would hear, the share of unseen takes in which it does."""
    monitor, rate = Monitor().fit(task.train), task.train[0].rate
    changes = {
        "level_up": lambda x, size, hertz: louder(x, size),
        "level_down": lambda x, size, hertz: louder(x, -size),
        "band": lambda x, size, hertz: with_band(x, rate, hertz, hertz * 2 ** (1 / 3), size),
        "tone": lambda x, size, hertz: with_tone(x, rate, hertz, size),
        "knocks": lambda x, size, hertz: with_impacts(x, rate, 2, size, 2 * hertz / rate),
    }

    def is_heard(change, size, take):
        hertz = rate * np.exp(rng.uniform(np.log(0.015), np.log(0.4)))
        return any(monitor.watch(Sound(change(np.resize(take.samples, 30 * rate), size, hertz), rate)))

    said, takes = monitor.sensitivity(), task.unseen_takes * (16 // len(task.unseen_takes))
    sizes = [getattr(said, name) for name in changes]
    return sizes, [
        np.mean([is_heard(change, size, take) for take in takes]) if np.isfinite(size) else np.nan
        for change, size in zip(changes.values(), sizes)
    ]


def vouched(data):
    tasks, rng, names = read_tasks(data), np.random.default_rng(0), ["up", "down", "band", "tone", "knocks"]
    show("machine", [*(f"{name} dB" for name in names), *names])
    rows = [np.ravel(kept_promises(task, rng)) for task in tasks]
    for task, row in zip(tasks, rows):
        show(task.name, row)
    show("median dB, mean share", [*np.median(rows, axis=0)[:5], *np.nanmean(rows, axis=0)[5:]])


def run(description, parts):
    """Run the parts that the command line names, or all."""
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, default=DATA)
    parser.add_argument("parts", nargs="*", metavar="PART")
    arguments, named = parser.parse_args(), {part.__name__: part for part in parts}
    for name in arguments.parts or named:
        named[name](arguments.data)


if __name__ == "__main__":
    run(__doc__, [faults, variants, passing, vouched])
