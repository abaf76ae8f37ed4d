"""Average precision after each round of 20 verdicts, on real recordings.

python -m benchmarks.accuracy.rounds [--data DIR] [--order teach|best] [--left-out DIR] [SET...]

A set's recordings are dealt into two halves, and each half is reviewed in turn: 5 calls are marked, and the
set's own annotations give the verdicts. The other half is never judged or learnt from. In the reviewed half,
calls are ranked by score alone, so those that were judged count for no more than the finder makes of them.
"""

import argparse
import csv
import warnings
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from arcwise import Event, read_table, score_hits, write_table
from arcwise.detection.events import EventIndex
from arcwise.study.review import Review
from benchmarks.accuracy.search import weights_without
from benchmarks.timing import DATA

MARKS, ROUNDS, VERDICTS = 5, 3, 20


def judge_by(truth, label):
    """A reviewer who always agrees with the annotations."""
    calls = EventIndex([event for event in truth if event.label == label])
    doubtful = [event for event in truth if event.verdict == "UNK"]

    def verdict(hit):
        middle, name = (hit.start + hit.end) / 2, Path(hit.path).name
        is_doubtful = any(Path(e.path).name == name and e.start <= middle <= e.end for e in doubtful)
        return "POS" if calls.coinciding(hit) else "UNK" if is_doubtful else "NEG"

    return verdict


def average_precision(finder, paths, truth, label, marks):
    # A recording with no call is scored only if the truth names it.
    named = [
        *(e for e in truth if e.path in paths),
        *(Event(path, 0, 0, "NEG", verdict="NEG") for path in paths),
    ]
    return score_hits(list(finder.find(paths, 0)), named, examples=marks, labels=[label]).average_precision


def rounds(truth, label, reviewed, held_out, order):
    """For the reviewed recordings and the others: from the marks alone, and after each round."""
    marks = [event for event in truth if event.label == label and event.path in reviewed][:MARKS]
    verdict, rows = judge_by(truth, label), []
    with TemporaryDirectory() as folder:
        write_table(marks, table := Path(folder, "marks.csv"))
        review = Review(table, reviewed)
        for _ in range(ROUNDS + 1):
            finder = review.search().finder
            rows.append(
                [average_precision(finder, paths, truth, label, marks) for paths in (reviewed, held_out)]
            )
            for hit in review.select(order, VERDICTS, verdict="unjudged"):
                review.judge(hit, verdict(hit))
    return np.transpose(rows).ravel()


def tasks(folder):
    truth = [replace(event, path=str(event.path)) for event in read_table(folder / "labels.csv")]
    with (folder / "targets.csv").open(encoding="utf-8") as file:
        labels = [row["label"] for row in csv.DictReader(file) if "marks" in row["starts"].split()]
    for label in labels:
        holding = {event.path for event in truth if event.label == label}
        paths = sorted(map(str, folder.glob("*.flac")), key=lambda path: (path not in holding, path))
        yield truth, label, paths[::2], paths[1::2]
        yield truth, label, paths[1::2], paths[::2]


def show(name, figures):
    print(f"| {name} |", " | ".join(f"{figure:.3f}" for figure in figures), "|", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sets", nargs="*")
    parser.add_argument("--data", type=Path, default=DATA)
    parser.add_argument("--order", choices=["teach", "best"], default="teach")
    parser.add_argument("--left-out", type=Path, help="the folder of that name from tuning.finder")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    steps = [f"{half}, {n * VERDICTS}" for half in ("Reviewed", "Held out") for n in range(ROUNDS + 1)]
    print("| Set |", " | ".join(steps), "|\n|---|" + "--:|" * len(steps))
    means = []
    for folder in sorted(table.parent for table in arguments.data.glob("field/*/targets.csv")):
        if folder.name in (arguments.sets or [folder.name]) and (own := list(tasks(folder))):
            with weights_without(folder.name, arguments.left_out):
                means.append(np.mean([rounds(*task, arguments.order) for task in own], axis=0))
            show(folder.name, means[-1])
    show("Mean", np.mean(means, axis=0))
