"""Score and time aeon's classifiers on the UCR sets, and keep their errors in ``series_peers.csv``.

python -m benchmarks.accuracy.series_peers [--peer NAME] [SET...]

It needs aeon, and for MultiRocket with Hydra also torch. Series are stretched to one length for them.
"""

import argparse
import csv
import time
import warnings
from pathlib import Path

import numpy as np

from arcwise import Recognizer, Series
from arcwise.compute.threads import count_workers
from arcwise.views.filters import resized
from benchmarks.accuracy import ucr

FILE = Path(__file__).with_suffix(".csv")
PEERS = {"MiniRocket": "MiniRocketClassifier", "MultiRocket with Hydra": "MultiRocketHydraClassifier"}


def kept_errors():
    """By peer and set."""
    with FILE.open(encoding="utf-8", newline="") as file:
        return {(peer, name): np.array(own, float) for peer, name, *own in list(csv.reader(file))[1:]}


def run_peer(peer, split):
    """Gives its guesses, and the seconds that it took on every core."""
    from aeon.classification import convolution_based

    length = max(map(len, split.train))
    train, test = (
        np.array([resized(Series(each).evened().T, length) for each in own])
        for own in (split.train, split.test)
    )
    model = getattr(convolution_based, PEERS[peer])(random_state=0, n_jobs=count_workers(None))
    return timed(model, split._replace(train=train, test=test))


def timed(model, split):
    began = time.perf_counter()
    return model.fit(split.train, split.labels).predict(split.test), time.perf_counter() - began


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sets", nargs="*")
    parser.add_argument("--peer", choices=PEERS, default="MiniRocket")
    arguments, kept, totals = parser.parse_args(), kept_errors(), np.zeros(2)
    warnings.simplefilter("ignore")
    run_peer(arguments.peer, first := ucr.splits("ECG200")[0]), timed(Recognizer(), first)  # To compile.
    print("| Set | Errors | The peer's | Seconds | The peer's |\n|---|--:|--:|--:|--:|")
    for name in arguments.sets or ucr.names():
        splits = ucr.splits(name)
        ours, theirs = zip(*((timed(Recognizer(), each), run_peer(arguments.peer, each)) for each in splits))
        errors = [ucr.errors([guesses for guesses, _ in own], splits[0].truth) for own in (ours, theirs)]
        seconds = [sum(taken for _, taken in own) for own in (ours, theirs)]
        kept[arguments.peer, name], totals = errors[1], totals + seconds
        print(
            "| {} | {:.3f} | {:.3f} | {:.2f} | {:.2f} |".format(name, *np.mean(errors, 1), *seconds),
            flush=True,
        )
        rows = (
            f"{peer},{own},{five:.4f},{every:.4f}\n" for (peer, own), (five, every) in sorted(kept.items())
        )
        FILE.write_text("peer,set,five,all\n" + "".join(rows), encoding="utf-8")
    print("In all, {:.1f} s against {:.1f} s.".format(*totals))
