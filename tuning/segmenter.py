"""Fit the segmenter's two networks, and score them with each set left out of the fit.

python -m tuning.segmenter --data DIR
"""

import argparse
import json
import tempfile
from collections import Counter
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.signal import lfilter
from scipy.special import expit

from arcwise import Event, Sound
from arcwise.compute.threads import thread_map
from arcwise.detection.spans import overlaps
from arcwise.learning.network import Network
from arcwise.models.segmenter._candidates import Candidates
from arcwise.models.segmenter._segmenter import FITTED, Segmenter
from arcwise.models.segmenter._selection import in_context, units_among
from benchmarks.accuracy.field_tasks import spans_of
from benchmarks.accuracy.songs import Song, songs
from tuning.perceptron import fit_perceptron
from tuning.scenes import Habitat, scene
from tuning.species import RATE, invent_note, invented, real_species

MADE_UP = 800
PARTLY_MARKED = "piha", "forest-warbler"  # Other animals call between their marks.
SHARES = {"made up": 4.0, "noise": 2.0, "fruit-fly": 0.4} | dict.fromkeys(
    PARTLY_MARKED, 0.3
)  # Of the weight, where each other set has 1.
SPEEDS = 1, 0.55, 0.75, 1.5
OPTIONS = {"steps": 5000, "decay": 3e-4, "noise": 0.1}


class Trial(NamedTuple):
    source: str
    path: Path | None  # Only for a real recording as it is.
    rate: float
    found: Candidates
    true: np.ndarray  # Spans, in samples.
    doubtful: np.ndarray
    least: float

    def targets(self, spans):
        """1 for the bounds of a true unit, falling to 0 under the least overlap, and NaN where doubtful."""
        best, middles = overlaps(spans, self.true).max(axis=1, initial=0), spans.mean(axis=1)[:, None]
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


def repertoire(rng):
    """A species whose units are one note, or a few joined."""
    seconds, centre = np.exp(rng.uniform(np.log([0.02, 400]), np.log([1.2, 5000])))
    types = []
    for _ in range(rng.choice([1, 2, 6])):
        count, length, pitch = rng.choice([1, 1, 1, 2, 3]), *np.exp(rng.normal(0, [0.5, 0.25]))
        notes = [invent_note(rng, seconds * length / count, centre * pitch) for _ in range(count)]
        types.append([replace(note, gap=0, peak=max(note.peak, 0.2 * (count > 1))) for note in notes])
    return invented(types, rng.uniform(0.01, 0.06), 0.05)


def made_up_trial(data, scratch, seed):
    """Played at the pace of a bird, a bat or a whale. One in eight holds only noise."""
    rng, path = np.random.default_rng(seed), scratch / f"{seed}.wav"
    kin = real_species(data)[rng.integers(5)]
    species = repertoire(rng) if seed % 3 else kin[rng.integers(len(kin))]
    habitat = Habitat.draw(rng, len(species(rng)(rng)) / RATE)
    habitat = replace(
        habitat, seconds=habitat.seconds / 2, decibels=rng.uniform(6, 40), echo=habitat.echo / 2, callers=1
    )
    length = len(species(rng)(rng)) / RATE
    if seed % 4 == 2 and length < 0.15:  # A trill, whose notes run into each other.
        habitat = replace(habitat, pause=rng.uniform(0, 0.3), bout=25, echo=length * rng.uniform(0, 0.8))
    if seed % 4 == 3 and length < 0.3:  # Brief calls in a place that rings for longer than they last.
        habitat = replace(habitat, pause=rng.uniform(4, 20), echo=length * rng.uniform(0.5, 3), seconds=20)
    if seed % 4 == 1:
        chorus = species, repertoire(rng), repertoire(rng)
        habitat = replace(habitat, callers=3, rest=3 * habitat.rest, seconds=20)
        species = lambda rng: chorus[rng.integers(3)](rng)  # noqa: E731
    marks = scene(rng, data, path, habitat, species if seed % 8 else None, [], with_birds=False)
    finer = rng.choice([1, 1, 3])
    rate = finer * RATE * rng.choice([1, 1, 1, 2, 1 / 4, 1 / 16, 24 / finer]) * rng.uniform(0.8, 1.25)
    found = Segmenter().candidates(Sound.read(path).resampled(finer * RATE).samples, rate)
    return Trial("made up", None, rate, found, *(spans_of(side) * finer * RATE for side in marks), 0.45)


def noise_trial(seed):
    """Hiss or rumble whose level drifts, at any rate."""
    rng, none = np.random.default_rng(seed), np.empty((0, 2))
    noise = lfilter([1], [1, 10 ** rng.uniform(-3.5, 0) - 1], rng.normal(size=500_000))
    noise *= 10 ** (rng.uniform(0, 0.5) * np.sin(np.linspace(0, rng.uniform(0, 6), len(noise))))
    rate = np.exp(rng.uniform(np.log(500), np.log(400_000)))
    return Trial("noise", None, rate, Segmenter().candidates(np.float32(noise), rate), none, none, 0.5)


def trials(data, scratch):
    tables = "finch/annotations.csv", *(f"field/{name}/labels.csv" for name in ("fruit-fly", *PARTLY_MARKED))
    real = thread_map(
        lambda song: list(real_trials(song)), [*songs(data), *(Song.read(data / t) for t in tables)]
    )
    made_up = thread_map(partial(made_up_trial, data, scratch), range(MADE_UP))
    return [
        *(trial for own in real for trial in own),
        *made_up,
        *thread_map(noise_trial, range(MADE_UP // 8)),
    ]


def fit(trials, left_out=None):
    trials = [trial for trial in trials if trial.source != left_out]
    sizes, totals = [(len(trial.true) + 10) ** 0.5 for trial in trials], Counter()
    for trial, size in zip(trials, sizes):
        totals[trial.source] += size
    weights = [
        SHARES.get(trial.source, 1) / totals[trial.source] / size for trial, size in zip(trials, sizes)
    ]

    def fitted(stages):
        targets = np.concatenate([trial.targets(found.spans) for trial, (found, _) in zip(trials, stages)])
        shares, is_known = np.repeat(weights, [len(rows) for _, rows in stages]), ~np.isnan(targets)
        evidence = np.concatenate([rows for _, rows in stages])
        return Network(fit_perceptron(evidence[is_known], targets[is_known], shares[is_known], **OPTIONS))

    alone = fitted([(trial.found, trial.found.evidence) for trial in trials])
    return {"alone": alone, "in context": fitted([in_context(trial.found, alone) for trial in trials])}


def f_score(song, trials, networks):
    events = []
    for trial in (trial for trial in trials if trial.source == song.name and trial.path):
        found, evidence = in_context(trial.found, networks["alone"])
        units, _ = units_among(found, evidence, expit(networks["in context"](evidence)))
        events += [Event(trial.path, *span / trial.rate) for span in units.spans]
    return song.cut(events)


def write(networks, path):
    path.write_text(json.dumps({name: each.fitted for name, each in networks.items()}) + "\n")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, required=True, help="the folder of data sets")
    parser.add_argument("--keep", type=Path, help="a folder for the networks that leave out each set")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        done = trials(args.data, Path(scratch))
    write(shipped := fit(done), FITTED)
    print(f"{'F':26}shipped  left out")
    table = []
    for song in songs(args.data):
        without = fit(done, song.name)
        table.append([f_score(song, done, networks) for networks in (shipped, without)])
        print(f"{song.name:26}{table[-1][0]:7.3f}{table[-1][1]:10.3f}", flush=True)
        if args.keep:
            write(without, args.keep / f"{song.name}.json")
    print("{:26}{:7.3f}{:10.3f}".format("mean", *np.mean(table, axis=0)))


if __name__ == "__main__":
    main()
