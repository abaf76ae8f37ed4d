"""What each view of a series adds: those that the recogniser has, and those that were tried and left out.

python -m benchmarks.accuracy.series_views [--left-out FILE] [SET...]

Errors are over MiniRocket's. The file of --left-out comes from tuning.series.
"""

import argparse
from collections import defaultdict
from functools import partial
from pathlib import Path

import numpy as np
from scipy.signal import find_peaks

from arcwise import Series, View
from arcwise.geometry import elastic, topology
from arcwise.models.recognizer import _settings as settings
from arcwise.models.recognizer._choosing import choose_views
from arcwise.models.recognizer._fusion import Scorer, TrainingSet
from arcwise.models.recognizer._space import Distances, Space
from arcwise.models.recognizer.views.adapters import standardiser
from arcwise.views.filters import resized
from benchmarks.accuracy import ucr
from benchmarks.accuracy.series import fitted_without
from benchmarks.accuracy.series_peers import kept_errors

BARS, ELASTIC_STEPS, CLOUD = 32, 24, 64


def shape(series, steps):
    values = resized(series.evened()[:, 0], steps)
    return (values - values.mean()) / (values.std() + 1e-9)


def warped_slopes(series):
    """Square-root velocities, each with its neighbours."""
    slopes = np.gradient(shape(series, settings.WARPED_STEPS))
    places = np.arange(len(slopes))[:, None] + 2 * np.arange(-3, 4)
    return (np.sign(slopes) * np.sqrt(np.abs(slopes) / 7)).take(places, mode="clip")


def sublevel_bars(series):
    """The longest bars of the sublevel and superlevel sets: the prominences of troughs and peaks."""
    values, found = shape(series, min(series.steps, 512)), []
    for own in values, -values:
        bars = find_peaks(np.pad(own, 1, constant_values=own.min()), prominence=0)[1]["prominences"]
        found.append(np.sort(np.r_[bars, np.zeros(BARS)])[-BARS:])
    return np.sqrt(np.concatenate(found))


def delay_bars(series):
    return np.log1p(topology.signal_statistics(shape(series, CLOUD + 8), delay=4))


def spectrum(series):
    return np.sqrt(
        np.abs(np.fft.rfft(shape(series, min(series.steps, 2048)), 4096)[1:].reshape(512, 4)).mean(axis=1)
    )


TRIED = [
    View("spectrum", spectrum),
    View("warped slopes", warped_slopes, stiffness=0.2),
    View("persistence of sublevel sets", sublevel_bars),
    View("persistence of delay embeddings", delay_bars, adapt=partial(standardiser, 0.1)),
]


def measured(split):
    """By view: its weight, its linear weight if any, and its distances from every series to each example."""
    examples, tested = ([Series(each) for each in own] for own in (split.train, split.test))
    space = Space(choose_views(examples, ["default", *TRIED], None), examples, None)
    distances = np.hstack([space.among(None).landmarks, space.measure(tested, None).landmarks])
    found = {
        view.name: (view.weight, space.linear_views.get(at), distances[at])
        for at, view in enumerate(space.views)
    }
    known, new = ([shape(each, ELASTIC_STEPS)[:, None] for each in own] for own in (examples, tested))
    for part in "shape", "timing":
        blocks = [elastic.pairwise(*own, part=part, ground="euclidean") for own in ([known], [new, known])]
        found[f"elastic {part}"] = 1, None, np.vstack(blocks, dtype=np.float32)
    return found


def guesses(views, labels):
    weights, linear, distances = zip(*views)
    classes, codes = np.unique(labels, return_inverse=True)
    among, tested = (Distances(own, own[:0, :, 0]) for own in np.split(np.array(distances), [len(codes)], 1))
    starts = np.divide(weights, sum(weights)), [], {at: own for at, own in enumerate(linear) if own}
    scorer, _ = Scorer.fit(TrainingSet(among, [], codes, None, Series, *starts))
    return classes[scorer.scores(tested, scorer.fuse(tested)).argmax(axis=1)]


def errors(name):
    """By the names of the views that were used."""
    found, usual = defaultdict(list), frozenset(settings.SERIES["weights"])
    for split in ucr.splits(name):
        views = measured(split)
        for used in usual, *(frozenset([each]) for each in views), *(usual ^ {each} for each in views):
            found[used].append(guesses([views[each] for each in views if each in used], split.labels))
    return {used: ucr.errors(own, split.truth).sum() for used, own in found.items()}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sets", nargs="*")
    parser.add_argument("--left-out", type=Path)
    arguments, usual, rows = parser.parse_args(), frozenset(settings.SERIES["weights"]), []
    for name in (names := arguments.sets or ucr.names()):
        with fitted_without(name, arguments.left_out):
            rows.append(errors(name))
    peer = sum(kept_errors()["MiniRocket", name].sum() for name in names)
    ratios = {used: np.array([row[used] for row in rows]) / peer for used in rows[0]}
    print(f"The built-in views make {ratios[usual].sum():.3f}.\n")
    print("| View | Built in | Alone | Its gain | Sets that it helps, and harms |\n|---|---|--:|--:|--:|")
    for (view,) in (used for used in ratios if len(used) == 1):
        gains = ratios[usual - {view}] - ratios[usual | {view}]
        figures = f"{ratios[frozenset([view])].sum():.2f} | {gains.sum():+.3f}"
        print(f"| {view} | {view in usual} | {figures} | {(gains > 0).sum()}, {(gains < 0).sum()} |")
