"""Fit the starting weights of a series' views, and write ``_fitted_series.json``.

python -m tuning.series [--output FILE] [--left-out FILE] [SET...]

They are the mean, over families of sets, of the weights that a recogniser learns when it starts from equal
ones. With --left-out, one file holds the weights that are fitted without each family.
"""

import argparse
import json
from collections import defaultdict
from pathlib import Path
from unittest.mock import patch

import numpy as np

from arcwise import Recognizer
from arcwise.models.recognizer._settings import SERIES_FILE, SERIES_WEIGHTS
from arcwise.models.recognizer.views.defaults import TOTAL
from benchmarks.accuracy import ucr


def learnt_weights(split):
    with patch.dict(SERIES_WEIGHTS, dict.fromkeys(SERIES_WEIGHTS, 1)):
        return Recognizer().fit(split.train, split.labels).weights_


def fit(by_family):
    """From the weights that were learnt on each set of each family."""
    means = {
        view: np.mean([np.mean([weights[view] for weights in own]) for own in by_family.values()])
        for view in SERIES_WEIGHTS
    }
    return {view: round(TOTAL * float(mean), 2) for view, mean in means.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sets", nargs="*")
    parser.add_argument("--output", type=Path, default=SERIES_FILE)
    parser.add_argument("--left-out", type=Path)
    arguments, by_family = parser.parse_args(), defaultdict(list)
    for name in (names := arguments.sets or ucr.names()):
        by_family[ucr.family(name)].append(learnt_weights(ucr.splits(name)[-1]))
    fitted = {"script": "tuning/series.py", "data": names, "weights": fit(by_family)}
    arguments.output.write_text(json.dumps(fitted, indent=1) + "\n", encoding="utf-8")
    if arguments.left_out:
        without = {
            out: fit({each: own for each, own in by_family.items() if each != out}) for out in by_family
        }
        arguments.left_out.write_text(json.dumps(without), encoding="utf-8")


if __name__ == "__main__":
    main()
