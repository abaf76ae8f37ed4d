"""Do hyperbolic prototypes beat Euclidean ones, or make smaller taxonomic mistakes?

Usage: python examples/hyperbolic_prototypes.py DATA, where DATA holds whale-codas/ and british-birds/.
Whole social units of whales, and whole recordings of birds, are held out.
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
from arcwise.geometry import poincare


def read_rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def codas(folder):
    """Intervals, rhythm and click count. A type's lineage is its click count, then its kind of rhythm."""
    rows = [row for row in read_rows(folder / "DominicaCodas.csv") if "NOISE" not in row["CodaType"]]
    intervals = np.array([[float(row[f"ICI{i}"]) for i in range(1, 10)] for row in rows])
    features = np.c_[intervals, intervals / intervals.sum(axis=1, keepdims=True), (intervals > 0).sum(axis=1)]
    labels = [row["CodaType"] for row in rows]
    taxonomy = {}
    for label in set(labels):
        kind = label.strip("0123456789")  # 5R1 and 5R2 are regular; 1+1+3 and 2+3 have five clicks in groups.
        taxonomy[label] = ("5", "+") if "+" in kind else (label.partition(kind)[0], kind)
    return features, labels, [row["Unit"] for row in rows], taxonomy


def birds(folder):
    """The 156 features. A species' lineage is its order, then its family."""
    rows = read_rows(folder / "labels.csv")
    taxonomy = {row["label"]: (row["order"], row["family"]) for row in read_rows(folder / "taxonomy.csv")}
    features = arcwise.features([folder / row["path"] for row in rows])
    return features, [row["label"] for row in rows], [row["group"] for row in rows], taxonomy


def compare(features, labels, groups, taxonomy):
    classes, truth = np.unique(labels, return_inverse=True)
    ranks_apart = poincare.taxonomy_distance([taxonomy[label] for label in classes])
    folds = list(StratifiedGroupKFold(3).split(features, truth, groups))
    _, members, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    draws = np.random.default_rng(0).integers(len(sizes), size=(2000, len(sizes)))

    def costs(model):
        """How many ranks each held-out answer is from the truth."""
        answers = cross_val_predict(model, features, labels, cv=folds)
        return ranks_apart[truth, np.searchsorted(classes, answers)]

    def summary(cost):
        return f"{np.mean(cost == 0):.1%}, {cost[cost > 0].mean():.2f}"

    def interval(gain):
        """The middle 95% of the mean gain, in points, when whole groups are drawn again."""
        means = 100 * np.bincount(members, gain)[draws].sum(axis=1) / sizes[draws].sum(axis=1)
        return "{:+.1f} ({:+.1f} to {:+.1f})".format(100 * gain.mean(), *np.percentile(means, [2.5, 97.5]))

    print(f"{len(truth)} samples, {len(classes)} classes, {len(sizes)} groups: accuracy, size of a mistake")
    print("| Penalty | Taxonomy | Hyperbolic | Euclidean | Gain in accuracy | Logistic regression |")
    for alpha in 0.1, 1, 10:
        linear = costs(make_pipeline(StandardScaler(), LogisticRegression(C=1 / alpha, max_iter=2000)))
        for known in None, taxonomy:
            curved, flat = (costs(arcwise.HyperbolicClassifier(known, c=c, alpha=alpha)) for c in (1, 0))
            gain = interval((curved == 0).astype(float) - (flat == 0))
            cells = alpha, "yes" if known else "no", summary(curved), summary(flat), gain, summary(linear)
            print("|", " | ".join(map(str, cells)), "|", flush=True)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    compare(*codas(Path(sys.argv[1], "whale-codas")))
    compare(*birds(Path(sys.argv[1], "british-birds")))
