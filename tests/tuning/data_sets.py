"""Tiny synthetic data sets, with the folders, tables and labels that the scripts look for in real ones."""

import csv
import zlib
from itertools import product

import numpy as np

from arcwise import Sound
from arcwise.signals.synthesis import KINDS, call, recording
from tests.machines import Machine

RATE = 16_000
HISS = 0.003
ESC10 = "dog_bark", "rooster", "clock_tick", "person_sneeze"
ESC10_NOISES = "rain", "sea_waves", "fire_crackling", "helicopter"


def generator(folder):
    """Each set sounds different, and the same in every run."""
    return np.random.default_rng(zlib.crc32(folder.name.encode()))


def write_rows(table, header, rows):
    table.parent.mkdir(parents=True, exist_ok=True)
    with table.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([header.split(), *rows])


def clip(kind, rng, n_calls):
    """Calls with quiet around each, so that they can be cut out again."""
    quiet = np.zeros(RATE // 8)
    parts = [np.r_[quiet, call(kind, rng, snr=None).samples, quiet] for _ in range(n_calls)]
    samples = np.concatenate(parts)
    return Sound(samples + rng.normal(0, HISS, len(samples)), RATE)


def clip_set(folder, labels, n_each=2, n_calls=1):
    """``n_each`` clips of each label in each of three groups."""
    folder.mkdir(parents=True, exist_ok=True)
    rng, rows = generator(folder), []
    for (at, label), group, take in product(enumerate(labels), "abc", range(n_each)):
        name = f"{label}-{group}-{take}.wav"
        clip(KINDS[at % len(KINDS)], rng, n_calls).write(folder / name)
        rows.append([name, label, group])
    write_rows(folder / "labels.csv", "path label group", rows)


def marked_set(table, labels, n_recordings=2, n_calls=4, snr=10):
    """Recordings in which the labels take equal turns, and every call is marked."""
    table.parent.mkdir(parents=True, exist_ok=True)
    rng, rows = generator(table.parent), []
    label_of = dict(zip(KINDS, labels))
    for number in range(n_recordings):
        path = table.with_name(f"{number}.flac")
        _, events = recording(n_calls, n_calls, rng, kinds=list(label_of), snr=snr, path=path)
        rows += [[path.name, e.start, e.end, label_of[e.label], e.low, e.high] for e in events]
    write_rows(table, "path start_s end_s label low_hz high_hz", rows)


def scenery(data):
    """The clips from which the made-up scenes take real calls and backgrounds."""
    clip_set(data / "spoken-digits", "012")
    clip_set(data / "finch", "abc")
    # A bird is used only if ten of its calls are in one group.
    clip_set(data / "british-birds", ["Apus_apus", "Corvus_corone"], n_each=3, n_calls=4)
    clip_set(data / "esc10", ESC10 + ESC10_NOISES, n_each=1)


def searched_set(folder, starts):
    """Faint calls to find, among some of another kind."""
    marked_set(folder / "labels.csv", ["call", "other"], n_recordings=2, n_calls=12, snr=0)
    write_rows(folder / "targets.csv", "label starts", [["call", starts]])


def distractors(folder):
    folder.mkdir(parents=True)
    recording(6, 4, generator(folder), kinds=KINDS[2:], path=folder / "0.flac")
    (folder / "DISTRACTORS").touch()


def machine(folder, n_takes=3, seconds=4.5):
    """Each take that is tested is in thirds, as MIMII's are."""
    folder.mkdir(parents=True)
    rng, rows = generator(folder), []
    seed = int(rng.integers(1000))
    for take in range(n_takes):
        name = f"train_{take}.flac"
        Sound(Machine(seed).run(seconds, rng), RATE).write(folder / name)
        rows.append([name, "train", "normal"])
    for label, knock in ("normal", 0), ("anomaly", 1):
        samples = Machine(seed, knock=knock).run(seconds, rng)
        for part, third in enumerate(np.split(samples, 3)):
            name = f"test_{label}-{part}.flac"
            Sound(third, RATE).write(folder / name)
            rows.append([name, "test", label])
    write_rows(folder / "labels.csv", "path split label", rows)


def codas(folder, n_each=8):
    rng, rows = generator(folder), []
    for (label, gap), unit, _ in product({"5R1": 0.1, "5R2": 0.15, "5R3": 0.2}.items(), "AB", range(n_each)):
        rows.append([*rng.normal(gap, 0.02, 4), *[0] * 5, label, unit])
    intervals = " ".join(f"ICI{number}" for number in range(1, 10))
    write_rows(folder / "DominicaCodas.csv", f"{intervals} CodaType Unit", rows)
