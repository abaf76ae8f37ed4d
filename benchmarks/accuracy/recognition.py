"""The recogniser's accuracy, beside the best of the usual recipes in each cell.

python -m benchmarks.accuracy.recognition [--data DIR] [--encoder NAME] [--left-out DIR]
    [--part PART] [SET...]
"""

import argparse
import csv
import json
from pathlib import Path

import numpy as np
from sklearn.neighbors import KNeighborsClassifier

from arcwise import Recognizer
from arcwise.geometry import poincare
from arcwise.io.taxonomy import read_taxonomy
from arcwise.models.recognizer import Trials
from arcwise.models.recognizer._settings import FITTED
from arcwise.views.encoder import open_encoder
from benchmarks.accuracy import labelled
from benchmarks.accuracy.labelled import REGIMES, episodes, mean_recall
from benchmarks.timing import DATA

PEERS = Path(__file__).with_name("recognition_peers.csv")
_RECIPES_ALLOWED = {"birdnet": ("BirdNET", "Whisper"), "whisper": ("Whisper",)}  # Beside the plain ones.


def parser_for(description):
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sets", nargs="*", metavar="SET", help=", ".join(labelled.SCORED + labelled.FURTHER))
    parser.add_argument("--data", type=Path, default=DATA)
    parser.add_argument("--encoder")
    parser.add_argument(
        "--left-out", type=Path, metavar="DIR", help="use what tuning fitted without each set"
    )
    return parser


def each_set(arguments, usual):
    for name in arguments.sets or usual:
        if arguments.left_out:
            FITTED.update(json.loads((arguments.left_out / f"{name}.json").read_text(encoding="utf-8")))
        yield labelled.load(arguments.data, name)


def fitted(data, train, **options):
    return Recognizer(**options).fit(data.take(train), data.labels[train], data.groups[train])


def accuracy(data, shots, **options):
    return mean_recall(
        data, shots, lambda train, test: fitted(data, train, **options).predict(data.take(test))
    )


def scores(arguments):
    """A cell is behind if the best recipe leads by over a point, or by two items in a small set."""
    encoder = arguments.encoder and open_encoder(arguments.encoder)
    allowed, errors = _RECIPES_ALLOWED.get(encoder and encoder.family, ()), []
    with PEERS.open(encoding="utf-8") as file:
        rows = [
            row
            for row in csv.DictReader(file)
            if row["recipe"].startswith(allowed) or not row["recipe"].startswith(("BirdNET", "Whisper"))
        ]
    for data in each_set(arguments, labelled.SOUNDS if encoder else labelled.SCORED):
        for regime, shots in REGIMES.items():
            ours = accuracy(data, shots, encoder=encoder)
            peers = [(float(row[regime]), row["recipe"]) for row in rows if row["set"] == data.name]
            errors += [(1 - ours, 1 - max(peers)[0], max(0.01, 2 / len(data.labels)))] if peers else []
            print(
                f"{data.name:24}{regime:8}{ours:7.3f}",
                "{:7.3f}  {}".format(*max(peers)) if peers else "",
                flush=True,
            )
    if errors:
        own, theirs, slack = np.transpose(errors)
        print(
            f"cells behind: {np.sum(own > theirs + slack)} of {len(own)}; "
            f"error ratio: {own.sum() / theirs.sum():.3f}"
        )


def views(arguments):
    """Accuracy from five examples with each view alone, and the points that fusion gains by having it."""
    for data in each_set(arguments, labelled.SCORED):

        def percent(chosen, data=data):
            trials = Trials(Recognizer(views=chosen), data.items, data.labels, data.groups)
            recall = mean_recall(data, 5, lambda train, test: trials.run(train, test).guesses)
            return 100 * recall, [view.name for view in trials.views]

        fused, names = percent(None)
        print(f"{data.name}: {fused:.1f}")
        for view in names:
            without = percent([other for other in names if other != view])[0]
            print(f"  {view:18}{percent([view])[0]:6.1f}{fused - without:+6.1f}", flush=True)


def calibration_error(confidence, right):
    """The expected calibration error, in ten bins."""
    tenths = np.minimum(10 * confidence, 9).astype(int)
    return np.abs(np.bincount(tenths, confidence - right)).sum() / len(right)


def confidence(arguments):
    """The calibration of the likeliest class, and a nearest neighbour on `transform` beside `predict`."""
    pooled = {regime: [] for regime in REGIMES}
    for data in each_set(arguments, labelled.SCORED):
        for regime, shots in REGIMES.items():
            rows = []
            for train, test in episodes(data, shots, 1):
                model, tested, truth = (
                    fitted(data, train, encoder=arguments.encoder),
                    data.take(test),
                    data.labels[test],
                )
                neighbour = KNeighborsClassifier(1).fit(model.transform(model.examples_), model.labels_)
                chances, guesses = model.predict_proba(tested), neighbour.predict(model.transform(tested))
                rows += zip(
                    chances.max(axis=1), model.classes_[chances.argmax(axis=1)] == truth, guesses == truth
                )
            pooled[regime] += rows
            _print_confidence(data.name, regime, rows)
    for regime, rows in pooled.items():
        _print_confidence("pooled", regime, rows)


def _print_confidence(name, regime, rows):
    sure, right, by_neighbour = np.transpose(rows)
    print(
        f"{name:24}{regime:8} confidence {sure.mean():.3f}, right {right.mean():.3f},",
        f"calibration error {calibration_error(sure, right):.3f}; neighbour right {by_neighbour.mean():.3f}",
        flush=True,
    )


def taxonomy(arguments):
    """A mistake's size is 1 within a genus, 2 within a family, 3 within an order and 4 beyond."""
    data = labelled.load(arguments.data, "british-birds")
    lineages = read_taxonomy(arguments.data / data.name / "taxonomy.csv")
    names, ranks_apart = list(lineages), poincare.taxonomy_distance(list(lineages.values()))
    for regime, shots in REGIMES.items():
        for given in None, lineages:
            sizes, decisions = [], []
            for train, test in episodes(data, shots):
                model = fitted(data, train, taxonomy=given, encoder=arguments.encoder)
                verdicts = model.judge(data.take(test))
                best = model.classes_[verdicts.probabilities.argmax(axis=1)]
                for true, guessed, decided in zip(data.labels[test], best, verdicts.labels):
                    sizes.append(ranks_apart[names.index(true), names.index(guessed)])
                    decisions.append((decided in lineages, decided in (true, *lineages[true])))
            wrong, (species, right) = np.array(sizes)[np.array(sizes) > 0], np.mean(decisions, axis=0)
            print(
                f"{regime:8}{'with' if given else 'without':8} accuracy {1 - len(wrong) / len(sizes):.3f},",
                f"mistakes {wrong.mean():.2f}; decide: {species:.3f} are species, {right:.3f} are true",
            )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (scores, views, confidence, taxonomy)}
    parser = parser_for(__doc__)
    parser.add_argument("--part", choices=parts, default="scores")
    given = parser.parse_args()
    parts[given.part](given)
