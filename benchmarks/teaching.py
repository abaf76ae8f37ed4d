"""Rounds of teaching in a long study: their time, and their average precision beside a full search's.

python -m benchmarks.teaching [--data DIR] [--hours N] [--set NAME]

Each recording is ten minutes of other animals and noise, in pieces at random speeds and levels. Into some, a
recording of the set is mixed, a little faster or slower. So no two files are alike, but each call recurs.
"""

import argparse
import warnings
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from arcwise import Event, Finder, Review, Sound, score_hits, write_table
from arcwise.compute.threads import thread_map
from arcwise.files import AUDIO_SUFFIXES, files_in
from benchmarks.accuracy.field_tasks import marks_of, rows_of
from benchmarks.accuracy.rounds import MARKS, ROUNDS, VERDICTS, judge_by
from benchmarks.timing import DATA, best_seconds

RATE, SECONDS, PIECE = 12_000, 600, 30
SHARE_WITH_CALLS = 0.25


@cache
def _samples(path):
    samples = Sound.read(path).resampled(RATE).samples
    return samples / samples.std()


def write_recording(folder, others, calls, number):
    """Gives the calls that it holds."""
    rng, path = np.random.default_rng(number), str(folder / f"{number:05d}.wav")
    pieces = []
    while sum(map(len, pieces)) < SECONDS * RATE:
        source = _samples(others[rng.integers(len(others))])
        piece = source[rng.integers(max(len(source) - PIECE * RATE, 1)) :][: PIECE * RATE]
        played = Sound(piece, RATE * rng.uniform(0.85, 1.15)).resampled(RATE)
        pieces.append(played.samples * rng.uniform(0.1, 0.5))
    samples, truth = np.concatenate(pieces)[: SECONDS * RATE], []
    if not number or rng.random() < SHARE_WITH_CALLS:
        source, speed = calls[rng.integers(len(calls))].path, rng.uniform(0.95, 1.05)
        added = Sound(_samples(source), RATE * speed).resampled(RATE).samples
        first = rng.integers(len(samples) - len(added))
        samples[first : first + len(added)] += added
        truth = [
            replace(
                call, path=path, start=first / RATE + call.start / speed, end=first / RATE + call.end / speed
            )
            for call in calls
            if call.path == source
        ]
    Sound(0.9 * samples / np.abs(samples).max(), RATE).write(path)
    return truth


def write_study(folder, data, name, hours):
    own = data / "field" / name
    calls = marks_of(own / "labels.csv")[rows_of(own / "targets.csv")[0]["label"]]
    quiet = [marker.parent for marker in sorted(data.glob("field/*/DISTRACTORS")) if marker.parent != own]
    others = [path for each in quiet for path in files_in(each, AUDIO_SUFFIXES)]
    folder.mkdir()
    written = thread_map(partial(write_recording, folder, others, calls), range(hours * 3600 // SECONDS))
    return [call for truth in written for call in truth]


def teach(scratch, truth):
    write_table(truth[:MARKS], table := scratch / "marks.csv")
    review, verdict = Review(table, scratch / "sites", threshold=0.01), judge_by(truth, truth[0].label)
    paths = list(map(str, sorted((scratch / "sites").iterdir())))
    named = [*truth, *(Event(path, 0, 0, "NEG", verdict="NEG") for path in paths)]

    def precision(hits):
        scored = [replace(hit, verdict=None) for hit in hits if hit.score is not None]
        return score_hits(scored, named, examples=truth[:MARKS]).average_precision

    first = best_seconds(review.search, runs=1)
    size = sum(file.stat().st_size for file in review.folder.iterdir()) / 1e6
    print(f"{len(truth):,} calls. The first search took {first:.1f} s, and the study holds {size:.0f} MB.")
    print("| Verdicts | Round (s) | AP | AP of a full search |\n|--:|--:|--:|--:|")
    print(f"| 0 | | | {precision(review.select()):.3f} |")
    for done in range(1, ROUNDS + 1):
        for hit in review.select("teach", VERDICTS):
            review.judge(hit, verdict(hit))
        seconds, full = best_seconds(review.learn, runs=1), Finder().fit(review.verdicts()).find(paths, 0.01)
        figures = f"{seconds:.1f} | {precision(review.select()):.3f} | {precision(full):.3f}"
        print(f"| {done * VERDICTS} | {figures} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, default=DATA)
    parser.add_argument("--hours", type=int, default=10)
    parser.add_argument("--set", default="stone-curlew")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    with TemporaryDirectory() as scratch:
        teach(
            Path(scratch), write_study(Path(scratch, "sites"), arguments.data, arguments.set, arguments.hours)
        )
