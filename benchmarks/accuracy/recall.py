"""How often the 95% interval of a recall covers the truth: in made-up studies, and on the fully marked sets.

python -m benchmarks.accuracy.recall [--data DIR]

A real set is searched from five marks, and all its stretches are marked from its annotations, which gives its
true recall. Samples of those stretches are then drawn again and again.
"""

import argparse
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from arcwise import Review, write_table
from arcwise.detection.events import EventIndex
from arcwise.study.recall import recall_interval
from benchmarks.accuracy.rounds import MARKS, tasks
from benchmarks.timing import DATA

SAMPLES, STRETCHES = 400, 20_000
# The share of stretches with calls, their mean number there, and the beta shapes of the chance of a hit.
CASES = {
    "Lone calls": (0.5, 1, 800, 200),
    "Bouts, each call missed by itself": (0.4, 8, 800, 200),
    "Bouts, found or missed whole": (0.4, 8, 0.08, 0.02),
    "Rare, long bouts, of which few are missed": (0.1, 25, 0.95, 0.05),
    "Bouts, of which most are missed": (0.4, 8, 0.3, 0.7),
}


def coverage(found, calls, size, rng):
    """How many intervals cover, their mean width, and the mean error, in samples that hold a call."""
    samples = [rng.choice(len(calls), size, replace=False) for _ in range(SAMPLES)]
    rows = [recall_interval(found[own], calls[own], len(calls) - size) for own in samples if calls[own].any()]
    (estimates, lows, highs), true = np.transpose(rows), found.sum() / calls.sum()
    covered = np.mean((lows - 1e-9 <= true) & (true <= highs + 1e-9))
    width, error = np.mean(highs - lows), np.mean(estimates) - true
    return f"{true:.2f} | {size} | {covered:.1%} | {width:.2f} | {error:+.3f}"


def counts_in(truth, label, paths):
    """For each stretch, the calls that have a hit, and all the calls."""
    calls = [event for event in truth if event.label == label]
    with TemporaryDirectory() as folder:
        write_table(calls[:MARKS], table := Path(folder, "marks.csv"))
        review = Review(table, paths)
        hits = EventIndex([hit for hit in review.search() if hit.score >= 0.5])
        stretches = review.stretches(label, STRETCHES)
    inside = [
        [e for e in calls if e.path == each.path and each.start <= e.start < each.end] for each in stretches
    ]
    return np.transpose([(sum(bool(hits.coinciding(call)) for call in own), len(own)) for own in inside])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, default=DATA)
    data, rng = parser.parse_args().data, np.random.default_rng(0)
    warnings.simplefilter("ignore")
    print("| Calls | True recall | Stretches marked | Covered | Mean width | Mean error |")
    print("|---|" + "--:|" * 5)
    for name, (share, mean, *shapes) in CASES.items():
        calls = rng.geometric(1 / mean, STRETCHES) * (rng.random(STRETCHES) < share)
        found = rng.binomial(calls, rng.beta(*shapes, STRETCHES))
        for size in 30, 150:
            print(f"| {name} | {coverage(found, calls, size, rng)} |")
    for folder in sorted(table.parent for table in data.glob("field/*/targets.csv")):
        for truth, label, one, other in list(tasks(folder))[:1]:
            found, calls = counts_in(truth, label, one + other)
            print(f"| {folder.name} | {coverage(found, calls, min(30, len(calls) // 2), rng)} |", flush=True)
