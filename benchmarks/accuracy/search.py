"""Score the finder on real recordings in which every call is marked.

python -m benchmarks.accuracy.search [--data DIR] [--start START] [--encoder NAME] [--left-out DIR]
"""

import argparse
import json
import warnings
from pathlib import Path
from unittest.mock import patch

from arcwise.models.finder._odds import fitted
from benchmarks.accuracy.field_tasks import STARTS, field_tasks
from benchmarks.accuracy.search_figures import Result, report
from benchmarks.timing import DATA


def weights_without(name, folder):
    """Given a folder, the finder has in this block the weights that `tuning.finder` left a set out of."""
    weights = json.loads((folder / f"{name}.json").read_text()) if folder else fitted()
    return patch("arcwise.models.finder._detector.fitted", lambda: weights)


def result(task, encoder, left_out):
    with weights_without(task.source, left_out):
        finder = task.fit(encoder=encoder)
        false = sum(1 for _ in finder.find(list(task.others))) if task.others else 0
        return Result(task, *task.judged(list(finder.find(task.recordings, 0))), false)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, default=DATA)
    parser.add_argument("--start", choices=STARTS, action="append")
    parser.add_argument("--encoder")
    parser.add_argument("--left-out", type=Path, help="the folder of that name from tuning.finder")
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    tasks = field_tasks(args.data, args.start or STARTS)
    title = "Each set left out" if args.left_out else "As shipped"
    report(title, [result(task, args.encoder, args.left_out) for task in tasks])


if __name__ == "__main__":
    main()
