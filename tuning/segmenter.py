"""Fit the segmenter's two networks, and score them with each set left out of the fit.

python -m tuning.segmenter [--data DIR] [--scenes N] [--output FILE] [--left-out DIR]
"""

import argparse
import json
import tempfile
from collections import Counter
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from arcwise import Event, Sound
from arcwise.compute.threads import thread_map
from arcwise.detection.spans import overlaps
from arcwise.learning.network import Perceptron
from arcwise.models.segmenter._candidates import EVIDENCE, Candidates
from arcwise.models.segmenter._segmenter import FITTED, Segmenter
from arcwise.models.segmenter._selection import CONTEXT, in_context, units_among
from arcwise.models.segmenter._settings import APART
from benchmarks.accuracy.field_tasks import spans_of
from benchmarks.accuracy.songs import Song, print_scores, songs
from benchmarks.timing import DATA
from tuning.perceptron import fit_perceptron
from tuning.segmenter_scenes import animals, weather

PARTLY_MARKED = "piha", "forest-warbler"  # Other animals call between their marks.
SHARES = {"made up": 9.0, "noise": 2.0, "fruit-fly": 0.4} | dict.fromkeys(
    PARTLY_MARKED, 0.3
)  # Of the weight, where each other set has 1.
SPEEDS = 1, 0.6, 1.5, 12
OPTIONS = {"decay": 3e-4, "noise": 0.1}


class Trial(NamedTuple):
    source: str
    path: Path | None  # Only for a real recording as it is.
    rate: float
    found: Candidates
    true: np.ndarray  # Spans, in samples.
    doubtful: np.ndarray
    least: float
    bands: np.ndarray | None = None  # Of the true spans, in Hz, where they are known.

    def targets(self, found):
        """1 for the bounds of a true unit, falling to 0 under the least overlap, and NaN where doubtful."""
        shared, middles = overlaps(found.spans, self.true), found.spans.mean(axis=1)[:, None]
        if self.bands is not None:
            shared[overlaps(found.bands, self.bands * [1 / APART, APART]) < 0] = 0
        best = shared.max(axis=1, initial=0)
        targets = np.interp(best, [self.least - 0.1, self.least + 0.1, 0.95], [0, 0.8, 1])
        return np.where(
            ((self.doubtful[:, 0] <= middles) & (middles <= self.doubtful[:, 1])).any(1), np.nan, targets
        )


def real_trials(song):
    for path in song.recordings:
        sound = Sound.read(path)
        marks = [
            spans_of(e for e in side if e.path == path) * sound.rate for side in (song.units, song.doubtful)
        ]
        if song.name in PARTLY_MARKED:
            between = np.r_[0, marks[0].ravel(), len(sound.samples)].reshape(-1, 2)
            marks[1] = np.r_[marks[1], between]
        for speed in SPEEDS:
            found = Segmenter().candidates(sound.samples, rate := speed * sound.rate)
            yield Trial(song.name, path if speed == 1 else None, rate, found, *marks, song.least)


def made_up_trial(data, scratch, seed):
    samples, rate, marks, written = animals(data, scratch, seed)
    bands = np.reshape([(mark.low, mark.high) for mark in marks[0]], (-1, 2)) * rate / written
    found = Segmenter().candidates(samples, rate)
    return Trial("made up", None, rate, found, *(spans_of(side) * written for side in marks), 0.45, bands)


def noise_trial(seed):
    (samples, rate), none = weather(seed), np.empty((0, 2))
    return Trial("noise", None, rate, Segmenter().candidates(samples, rate), none, none, 0.5)


def all_trials(data, scratch, scenes):
    tables = "finch/annotations.csv", *(f"field/{name}/labels.csv" for name in ("fruit-fly", *PARTLY_MARKED))
    real = [*songs(data), *(Song.read(data / table) for table in tables)]
    return [
        *(trial for own in thread_map(lambda song: list(real_trials(song)), real) for trial in own),
        *thread_map(partial(made_up_trial, data, scratch), range(scenes)),
        *thread_map(noise_trial, range(scenes // 6)),
    ]


def fit(trials, steps, left_out=None):
    trials = [trial for trial in trials if trial.source != left_out]
    sizes, totals = [(len(trial.true) + 10) ** 0.5 for trial in trials], Counter()
    for trial, size in zip(trials, sizes):
        totals[trial.source] += size
    weights = [
        SHARES.get(trial.source, 1) / totals[trial.source] / size for trial, size in zip(trials, sizes)
    ]

    def fitted(stages):
        targets = np.concatenate([trial.targets(found) for trial, (found, _) in zip(trials, stages)])
        shares, is_known = np.repeat(weights, [len(rows) for _, rows in stages]), ~np.isnan(targets)
        evidence = np.concatenate([rows for _, rows in stages])
        return Perceptron(
            fit_perceptron(evidence[is_known], targets[is_known], shares[is_known], steps=steps, **OPTIONS)
        )

    alone = fitted([(trial.found, trial.found.evidence) for trial in trials])
    return {"alone": alone, "in context": fitted([in_context(trial.found, alone) for trial in trials])}


def f_score(song, trials, networks):
    events = []
    for trial in (trial for trial in trials if trial.source == song.name and trial.path):
        found, evidence = in_context(trial.found, networks["alone"])
        units, _ = units_among(found, evidence, expit(networks["in context"](evidence)))
        events += [Event(trial.path, *span / trial.rate) for span in units.spans]
    return song.cut(events)


def write(networks, sources, path):
    inputs = {"alone": EVIDENCE, "in context": EVIDENCE + CONTEXT}
    fitted = {name: {"evidence": inputs[name]} | each.fitted for name, each in networks.items()}
    path.write_text(json.dumps({"script": "tuning/segmenter.py", "data": sources, "networks": fitted}) + "\n")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, default=DATA)
    parser.add_argument("--scenes", type=int, default=1200, help="how many made-up recordings to learn from")
    parser.add_argument("--steps", type=int, default=8000, help="of each network's fit")
    parser.add_argument("--output", type=Path, default=FITTED)
    parser.add_argument(
        "--left-out", type=Path, help="a folder for the networks that each set is left out of"
    )
    args = parser.parse_args()
    if args.left_out:
        args.left_out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        trials = all_trials(args.data, Path(scratch), args.scenes)
    sources = list(dict.fromkeys(trial.source for trial in trials))
    write(shipped := fit(trials, args.steps), sources, args.output)
    scores = {}
    for song in songs(args.data):
        without = fit(trials, args.steps, song.name)
        scores[song.name] = {
            "shipped": f_score(song, trials, shipped),
            "left out": f_score(song, trials, without),
        }
        if args.left_out:
            write(
                without, [each for each in sources if each != song.name], args.left_out / f"{song.name}.json"
            )
    print_scores(scores)


if __name__ == "__main__":
    main()
