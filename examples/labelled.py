"""What the examples share: labelled sets, scores on them, and printing a table."""

import csv
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np

import arcwise


def data_folder(usage):
    """The script's one argument."""
    if len(sys.argv) != 2:
        sys.exit(usage)
    return Path(sys.argv[1])


def print_row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def read_rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def some_of_each(rows, most, label="label"):
    """At most this many rows of each label, drawn at random."""
    kept = defaultdict(list)
    for at in np.random.default_rng(0).permutation(len(rows)):
        kept[rows[at][label]].append(rows[at])
    return [row for members in kept.values() for row in members[:most]]


def sounds(folder, most, **only):
    """Clips with their labels and groups, from the rows whose columns have these values."""
    rows = [row for row in read_rows(folder / "labels.csv") if only.items() <= row.items()]
    rows = some_of_each(rows, most)
    clips = [arcwise.Sound.read(folder / row["path"]) for row in rows]
    return clips, np.array([row["label"] for row in rows]), np.array([row["group"] for row in rows])


def letters(folder, most):
    """Pen strokes with their labels. All are by one writer, so each is a group of its own."""
    velocities = defaultdict(list)
    for row in read_rows(folder / "strokes.csv"):
        velocities[row["id"]].append((float(row["vx"]), float(row["vy"])))
    rows = some_of_each(read_rows(folder / "labels.csv"), most)
    moving = [np.trim_zeros(np.array(velocities[row["id"]]), axis=0) for row in rows]
    strokes = [arcwise.Stroke.from_velocities(steps) for steps in moving]
    return strokes, np.array([row["label"] for row in rows]), np.arange(len(rows))


def mean_gain(gains, groups):
    """In points, with the middle 95% of the means when whole groups are drawn again."""
    _, members, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    draws = np.random.default_rng(0).integers(len(sizes), size=(2000, len(sizes)))
    means = np.bincount(members, gains)[draws].sum(axis=1) / sizes[draws].sum(axis=1)
    low, high = 100 * np.percentile(means, [2.5, 97.5])
    return f"{100 * gains.mean():+.1f} ({low:+.1f} to {high:+.1f})"


def accuracy(distances, labels, groups, n_examples=3, draws=100):
    """Each item takes the label of the nearest among a few random examples a class, from other groups."""
    rng, right = np.random.default_rng(0), []
    for _ in range(draws):
        order = rng.permutation(len(labels))
        allowed = groups[:, None] != groups[order]
        for label in np.unique(labels):
            own = labels[order] == label
            allowed[:, own] &= allowed[:, own].cumsum(axis=1) <= n_examples
        nearest = np.where(allowed, distances[:, order], np.inf).argmin(axis=1)
        right.append(np.mean(labels[order][nearest] == labels))
    return np.mean(right)
