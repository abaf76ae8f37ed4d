"""Does the whole 156-vector beat each block, and are its SPD and topology columns nearly uncorrelated?

Usage: python examples/feature_blocks.py DATA, where DATA holds the sets named below, each with a labels.csv.
Whole recordings or speakers are held out.
"""

import csv
import sys
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedGroupKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import arcwise

SETS = "esc10", "british-birds", "spoken-digits", "finch", "cwru-bearing"
BLOCKS = {
    "whole": slice(None),
    "spd": slice(136),
    "trajectory": slice(136, 140),
    "topology": slice(140, None),
}


def judge(folder):
    with (folder / "labels.csv").open(encoding="utf-8", newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["label"] != "Normal"]  # It has only one recording.
    labels, groups = (np.array([row[name] for row in rows]) for name in ("label", "group"))
    table = arcwise.FeatureExtractor().fit_transform([folder / row["path"] for row in rows])

    model = make_pipeline(StandardScaler(), LogisticRegression(max_iter=2000))
    folds = list(StratifiedGroupKFold(3).split(table, labels, groups))
    right = {
        name: cross_val_predict(model, table[:, part], labels, cv=folds) == labels
        for name, part in BLOCKS.items()
    }

    # The gain over the best block, and its middle 95% when whole groups are drawn again.
    gain = right["whole"].astype(float) - max(list(right.values())[1:], key=np.mean)
    _, members, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    draws = np.random.default_rng(0).integers(len(sizes), size=(2000, len(sizes)))
    low, high = np.percentile(np.bincount(members, gain)[draws].sum(1) / sizes[draws].sum(1), [2.5, 97.5])

    spd, shape = (table[:, BLOCKS[name]] for name in ("spd", "topology"))
    shape = shape[:, np.ptp(shape, axis=0) > 0]
    correlations = np.abs(np.corrcoef(spd.T, shape.T)[:136, 136:])
    return [
        f"{folder.name} ({len(rows)}, {len(set(labels))})",
        *(f"{answers.mean():.1%}" for answers in right.values()),
        f"{100 * gain.mean():+.1f} ({100 * low:+.1f} to {100 * high:+.1f})",
        f"{correlations.mean():.2f}, {correlations.max():.2f}",
    ]


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    print(
        "| Set (clips, classes) |",
        " | ".join(BLOCKS),
        "| Gain over the best block | Correlation: mean, most |",
    )
    for name in SETS:
        print("|", " | ".join(judge(Path(sys.argv[1], name))), "|", flush=True)
