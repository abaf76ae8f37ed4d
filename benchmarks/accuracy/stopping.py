"""What is still to be gained when the app says that teaching has stopped helping, on real recordings.

python -m benchmarks.accuracy.stopping [--data DIR]

Half of a set's recordings are taught in rounds of 20 doubtful hits, whatever the app says, and average
precision is measured in the other half.
"""

import argparse
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from arcwise import Finder, Review, write_table
from benchmarks.accuracy.rounds import MARKS, VERDICTS, average_precision, judge_by, show, tasks
from benchmarks.timing import DATA

ROUNDS = 8


def taught(truth, label, reviewed, held_out):
    """The verdicts at which it says to stop; and the precision at the start, then, and after every round."""
    marks = [event for event in truth if event.label == label and event.path in reviewed][:MARKS]
    verdict, figures = judge_by(truth, label), []

    def measure():
        return len(review.verdicts()) - MARKS, average_precision(
            Finder().fit(review.verdicts()), held_out, truth, label, marks
        )

    with TemporaryDirectory() as folder:
        write_table(marks, table := Path(folder, "marks.csv"))
        (review := Review(table, reviewed)).search()
        figures.append(measure())
        for _ in range(ROUNDS):
            if not figures[1:] and review.next_steps()[0].step != "teach":
                figures.append(measure())
            review.judge_all((hit, verdict(hit)) for hit in review.select("teach", VERDICTS))
            review.learn()
        (_, first), (count, then), (total, last) = [*figures, *[measure()] * 2][:3]
    return count, total, first, then, last


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, default=DATA)
    warnings.simplefilter("ignore")
    print(
        "| Set | Verdicts at the stop | At the end | AP at the start | At the stop | At the end |\n|---|"
        + "--:|" * 5
    )
    means = []
    for folder in sorted(table.parent for table in parser.parse_args().data.glob("field/*/targets.csv")):
        if own := list(tasks(folder))[:2]:
            means.append(np.mean([taught(*task) for task in own], axis=0))
            show(folder.name, means[-1])
    show("Mean", np.mean(means, axis=0))
