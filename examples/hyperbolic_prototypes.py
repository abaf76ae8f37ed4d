"""Do hyperbolic prototypes beat Euclidean ones, or make smaller taxonomic mistakes?

Usage: python examples/hyperbolic_prototypes.py DATA, where DATA holds whale-codas/ and british-birds/.
Whole social units of whales, and whole recordings of birds, are held out.
"""

import numpy as np
from labelled import data_folder, mean_gain, print_row, read_rows
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedGroupKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import arcwise
from arcwise.geometry import poincare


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

    def costs(model):
        """How many ranks each held-out answer is from the truth."""
        answers = cross_val_predict(model, features, labels, cv=folds)
        return ranks_apart[truth, np.searchsorted(classes, answers)]

    def summary(cost):
        return f"{np.mean(cost == 0):.1%}, {cost[cost > 0].mean():.2f}"

    counts = f"{len(truth)} samples, {len(classes)} classes, {len(set(groups))} groups"
    print(f"{counts}: accuracy, size of a mistake")
    print("| Penalty | Taxonomy | Hyperbolic | Euclidean | Gain in accuracy | Logistic regression |")
    for alpha in 0.1, 1, 10:
        linear = costs(make_pipeline(StandardScaler(), LogisticRegression(C=1 / alpha, max_iter=2000)))
        for known in None, taxonomy:
            curved, flat = (costs(arcwise.HyperbolicClassifier(known, c=c, alpha=alpha)) for c in (1, 0))
            gain = mean_gain((curved == 0).astype(float) - (flat == 0), groups)
            print_row(alpha, "yes" if known else "no", summary(curved), summary(flat), gain, summary(linear))


if __name__ == "__main__":
    data = data_folder(__doc__)
    compare(*codas(data / "whale-codas"))
    compare(*birds(data / "british-birds"))
