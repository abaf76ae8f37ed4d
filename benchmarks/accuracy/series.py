"""Recognise the UCR sets, beside MiniRocket. Also whether confidence and "unknown" hold there.

python -m benchmarks.accuracy.series [--left-out FILE] [SET...]

An error is one less the mean recall. The file of --left-out comes from tuning.series.
"""

import argparse
import json
from pathlib import Path
from unittest.mock import patch

import numpy as np

from arcwise import Recognizer
from arcwise.models.recognizer._settings import SERIES
from benchmarks.accuracy import ucr
from benchmarks.accuracy.series_peers import kept_errors


def fitted_without(name, file):
    """A context in which the fitted numbers owe nothing to a set's family, if there is a file of such."""
    return patch.dict(SERIES, json.loads(file.read_bytes())[ucr.third(name)] if file else {})


def scored(name):
    """From five examples and from all: errors, confidence less accuracy, and the share called unknown."""
    guesses, excess, rejected = [], [], []
    for split in ucr.splits(name):
        model = Recognizer().fit(split.train, split.labels)
        verdicts, is_known = model.judge(split.test), np.isin(split.truth, model.classes_)
        guesses.append(model.classes_[verdicts.probabilities.argmax(axis=1)])
        excess.append(np.mean(verdicts.probabilities.max(axis=1) - (guesses[-1] == split.truth)))
        rejected.append(verdicts.rejected[is_known].mean())
    return [ucr.errors(guesses, split.truth), *([np.mean(own[:-1]), own[-1]] for own in (excess, rejected))]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sets", nargs="*")
    parser.add_argument("--left-out", type=Path)
    arguments, peers, rows = parser.parse_args(), kept_errors(), {}
    print("| Set | Errors: five, all | MiniRocket's | Confidence less accuracy | Called unknown |")
    print("|---|--:|--:|--:|--:|")
    for name in arguments.sets or ucr.names():
        with fitted_without(name, arguments.left_out):
            errors, *rest = scored(name)
        rows[name] = [errors, peers.get(("MiniRocket", name), [np.nan] * 2), *rest]
        print(f"| {name} |", *("{:.3f}, {:.3f} |".format(*pair) for pair in rows[name]), flush=True)
    for title, names in ("All", list(rows)), ("Set aside", list(filter(ucr.is_set_aside, rows))):
        means = np.mean([rows[name] for name in names] or np.full((1, 4, 2), np.nan), axis=0)
        ratio = means[0].sum() / means[1].sum()
        print(
            f"| {title}: {ratio:.3f} of MiniRocket's errors |",
            *("{:.3f}, {:.3f} |".format(*m) for m in means),
        )
