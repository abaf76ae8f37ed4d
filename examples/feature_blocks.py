"""Does the whole 156-vector beat each block, and are its SPD and topology columns nearly uncorrelated?

Usage: python examples/feature_blocks.py DATA, where DATA holds the sets named below, each with a labels.csv.
Whole recordings or speakers are held out.
"""

import numpy as np
from labelled import data_folder, mean_gain, print_row, read_rows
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
    # "Normal" has only one recording, so it cannot be held out.
    rows = [row for row in read_rows(folder / "labels.csv") if row["label"] != "Normal"]
    labels, groups = (np.array([row[name] for row in rows]) for name in ("label", "group"))
    table = arcwise.FeatureExtractor().fit_transform([folder / row["path"] for row in rows])

    model = make_pipeline(StandardScaler(), LogisticRegression(max_iter=2000))
    folds = list(StratifiedGroupKFold(3).split(table, labels, groups))
    right = {
        name: cross_val_predict(model, table[:, part], labels, cv=folds) == labels
        for name, part in BLOCKS.items()
    }

    gain = right["whole"].astype(float) - max(list(right.values())[1:], key=np.mean)

    spd, shape = (table[:, BLOCKS[name]] for name in ("spd", "topology"))
    shape = shape[:, np.ptp(shape, axis=0) > 0]
    correlations = np.abs(np.corrcoef(spd.T, shape.T)[:136, 136:])
    return [
        f"{folder.name} ({len(rows)}, {len(set(labels))})",
        *(f"{answers.mean():.1%}" for answers in right.values()),
        mean_gain(gain, groups),
        f"{correlations.mean():.2f}, {correlations.max():.2f}",
    ]


if __name__ == "__main__":
    data = data_folder(__doc__)
    print_row("Set (clips, classes)", *BLOCKS, "Gain over the best block", "Correlation: mean, most")
    for name in SETS:
        print_row(*judge(data / name))
