"""Labelled sets of real signals, and the fixed splits on which recognition is scored."""

import csv
import re
import zlib
from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from arcwise import Clicks, Event, Sound, Stroke
from arcwise.io.items import as_items

REGIMES = {"1-shot": 1, "5-shot": 5, "all": None}
REPEATS = 3
MOST_A_LABEL, FEWEST_A_LABEL = 120, 8

# The sets for which the usual recipes' scores are stored, and further ones cut from other folders.
SOUNDS = "british-birds", "cwru-bearing", "esc10", "finch", "spoken-digits"
SCORED = (*SOUNDS, "character-trajectories", "whale-codas")
FURTHER = "bats", "field-calls", "machines", "second-finch", "speakers", "zebra-finch"
# Sets of one kind are not foreign to each other.
KINDS = {
    "birds": ("british-birds", "field-calls", "finch", "second-finch", "zebra-finch"),
    "speech": ("spoken-digits", "speakers"),
    "machines": ("cwru-bearing", "machines"),
}
_FIELD_CALLS = {
    "boobook": "boobook",
    "forest-warbler": "warbler",
    "little-owl": "Athene_noctua",
    "mallard": "Anas_platyrhynchos",
    "meerkat": "call",
    "piha": "scream",
}


@dataclass(frozen=True, eq=False)
class LabelledSet:
    name: str
    items: list
    labels: np.ndarray
    groups: np.ndarray

    def take(self, positions):
        return [self.items[at] for at in positions]


@cache
def load(data: Path, name: str) -> LabelledSet:
    """Up to 120 items a label, of the labels that are in two groups or more."""
    rows, by_label = _rows(data, name), defaultdict(list)
    for at in np.random.RandomState(0).permutation(len(rows)):
        by_label[rows[at][1]].append(rows[at])
    capped = [own[: MOST_A_LABEL if name in SCORED else 40] for own in by_label.values()]
    kept = [own for own in capped if len(own) >= FEWEST_A_LABEL and len({row[2] for row in own}) > 1]
    given, labels, groups = zip(*(row for own in kept for row in own))
    # Without their sources, so that a model learns the groups only if it is given them.
    items = [Sound(one.samples, one.rate) if isinstance(one, Sound) else one for one in as_items(given)]
    return LabelledSet(name, items, np.array(labels), np.array(groups))


def relatives(name: str) -> tuple[str, ...]:
    """The sets that are left out of fitting together: the same recordings, or the same species."""
    return next((names for names in (KINDS["speech"], ("finch", "second-finch")) if name in names), (name,))


def episodes(data: LabelledSet, shots: int | None, repeats: int = REPEATS):
    """Yield positions to learn from and to test on. No group is on both sides."""
    folds, rng = _folds(data), np.random.RandomState(shots or 0)
    for fold in np.unique(folds):
        pool = np.flatnonzero(folds != fold)
        test = np.flatnonzero((folds == fold) & np.isin(data.labels, data.labels[pool]))
        by_label = [pool[data.labels[pool] == label] for label in np.unique(data.labels[pool])]
        for _ in range(repeats if shots else 1):
            yield np.concatenate([rng.permutation(own)[:shots] for own in by_label]) if shots else pool, test


def mean_recall(data: LabelledSet, shots: int | None, predict, repeats: int = REPEATS) -> float:
    """Over the labels, with all episodes pooled. ``predict`` takes the two sides of one."""
    sides = [(data.labels[test], predict(train, test)) for train, test in episodes(data, shots, repeats)]
    truth, guesses = map(np.concatenate, zip(*sides))
    return float(np.mean([np.mean(guesses[truth == label] == label) for label in np.unique(truth)]))


def foreign_sounds(data: Path, own: LabelledSet, sources, count: int = 30) -> list[Sound]:
    """Some of each set of another kind, at this set's rate, cut to the loudest stretch of its length."""
    rate, longest = own.items[0].rate, np.quantile([sound.duration for sound in own.items], 0.9)
    alike = next((names for names in KINDS.values() if own.name in names), [own.name])
    sounds = []
    for rows in (_rows(data, name) for name in sources if name not in alike):
        for sound in as_items([row[0] for row in rows[:: len(rows) // count][:count]]):
            samples = sound.resampled(rate).samples
            size, energy = min(int(longest * rate), len(samples) - 1), np.cumsum(samples.astype(float) ** 2)
            sounds.append(Sound(samples[np.argmax(energy[size:] - energy[:-size]) :][:size], rate))
    return sounds


def _folds(data: LabelledSet) -> np.ndarray:
    """Deal whole groups into up to five folds, keeping each label spread evenly."""
    n_groups = [len(set(data.groups[data.labels == label])) for label in np.unique(data.labels)]
    held = [Counter() for _ in range(min(5, int(np.median(n_groups))))]
    folds = np.zeros(len(data.labels), int)
    for group in sorted(set(data.groups), key=lambda name: (zlib.crc32(name.encode()), name)):
        own = Counter(data.labels[data.groups == group])
        costs = [(sum(fold[label] * count for label, count in own.items()), fold.total()) for fold in held]
        folds[data.groups == group] = best = costs.index(min(costs))
        held[best].update(own)
    return folds


def _rows(data: Path, name: str) -> list[tuple]:
    """An item or where to read it, its label and its group."""
    match name:
        case "whale-codas":
            codas = [
                row for row in _table(data / name, "DominicaCodas.csv") if "NOISE" not in row["CodaType"]
            ]
            return [(coda_of(row), row["CodaType"], row["Unit"]) for row in codas]
        case "character-trajectories":
            steps = defaultdict(list)
            for row in _table(data / name, "strokes.csv"):
                steps[row["id"]].append([float(row["vx"]), float(row["vy"])])
            letters = enumerate(_table(data / name))
            return [
                (Stroke(np.cumsum(steps[row["id"]], axis=0)), row["label"], str(at)) for at, row in letters
            ]
        case "speakers":  # Who is speaking, of digits that the examples do not hold.
            return [(path, speaker, digit) for path, digit, speaker in _rows(data, "spoken-digits")]
        case "second-finch":
            return _marks(data / "repertoires" / "bengalese-finch-bl26lb16")
        case "zebra-finch":
            return _marks(data / "repertoires" / "zebra-finch-g402")
        case "field-calls":
            marks = (row for folder in _FIELD_CALLS for row in _marks(data / "field" / folder))
            return [row for row in marks if row[1] in _FIELD_CALLS.values()]
        case "bats":  # A species has one recording, so a group is half a second of it.
            return [
                (mark, label, f"{file} {mark.start // 0.5}")
                for mark, label, file in _marks(data / "field/bats")
            ]
        case "machines":  # Which machine it is, from a second of its normal sound.
            return [
                (
                    Event(folder / row["path"], 0.1, 1.1),
                    folder.name,
                    folder.name + re.sub(r"-\d\.flac", "", row["path"]),
                )
                for folder in sorted(path.parent for path in data.glob("machines/*/labels.csv"))
                for row in _table(folder)
                if row["label"] == "normal"
            ]
    return [(data / name / row["path"], row["label"], row["group"]) for row in _table(data / name)]


def _table(folder: Path, name: str = "labels.csv") -> list[dict[str, str]]:
    with (folder / name).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def _marks(folder: Path) -> list[tuple]:
    return [
        (Event(folder / row["path"], float(row["start_s"]), float(row["end_s"])), row["label"], row["path"])
        for row in _table(folder)
        if row["label"] != "UNK"
    ]


def coda_of(row: dict[str, str]) -> Clicks:
    gaps = [float(row[f"ICI{at}"]) for at in range(1, 10)]
    return Clicks(np.cumsum([0.0, *(gap for gap in gaps if gap > 0)]))
