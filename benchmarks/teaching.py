"""Rounds of teaching in a long study: their time, and their average precision beside a full search's.

python -m benchmarks.teaching [--data DIR] [--hours N] [--set NAME] [--keep DIR] [--only-rounds]

Each recording is ten minutes of other animals and noise, in pieces at random speeds and levels. Into some, a
recording of the set is mixed, a little faster or slower. So no two files are alike, but each call recurs.
They are stored in eight bits by the mu-law, which takes 43 GB for 1,000 hours.
"""

import argparse
import warnings
from dataclasses import replace
from datetime import datetime, timedelta
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import soundfile

from arcwise import Event, Finder, Review, Sound, read_table, score_hits, write_table
from arcwise.compute.threads import thread_map
from arcwise.files import AUDIO_SUFFIXES, files_in
from benchmarks.accuracy.field_tasks import marks_of, rows_of
from benchmarks.accuracy.rounds import MARKS, ROUNDS, VERDICTS, judge_by
from benchmarks.timing import DATA, best_seconds

RATE, SECONDS, PIECE, LONGEST = 12_000, 600, 30, 560
AN_HOUR, SITES, SHARE_WITH_CALLS = 3600 // SECONDS, 10, 0.25
CARD, SCORED = 10, 100  # Hours: those that come later, and the most in which average precision is measured.


@cache
def _samples(path):
    samples = Sound.read(path).resampled(RATE).samples
    return samples / samples.std()


def path_of(folder, number):
    """Each site records for an hour a day."""
    day, own = divmod(number, SITES * AN_HOUR)
    clock = datetime(2025, 5, 1, 3) + timedelta(day, own // SITES * SECONDS)
    return str(folder / f"site{own % SITES}" / f"{clock:%Y%m%d_%H%M%S}.wav")


def write_recording(folder, others, calls, number):
    """Gives the calls that it holds."""
    rng, path = np.random.default_rng(number), path_of(folder, number)
    pieces = []
    while sum(map(len, pieces)) < SECONDS * RATE:
        source = _samples(others[rng.integers(len(others))])
        piece = source[rng.integers(max(len(source) - PIECE * RATE, 1)) :][: PIECE * RATE]
        played = Sound(piece, RATE * rng.uniform(0.85, 1.15)).resampled(RATE)
        pieces.append(played.samples * rng.uniform(0.1, 0.5))
    samples, truth = np.concatenate(pieces)[: SECONDS * RATE], []
    if not number or rng.random() < SHARE_WITH_CALLS:
        source, speed = calls[rng.integers(len(calls))].path, rng.uniform(0.95, 1.05)
        added = Sound(_samples(source)[: LONGEST * RATE], RATE * speed).resampled(RATE).samples
        first = rng.integers(len(samples) - len(added))
        samples[first : first + len(added)] += added
        truth = [
            replace(
                call, path=path, start=first / RATE + call.start / speed, end=first / RATE + call.end / speed
            )
            for call in calls
            if call.path == source and call.end < LONGEST
        ]
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, 0.9 * samples / np.abs(samples).max(), RATE, "ULAW")
    return truth


def write_study(folder, data, hours, name="stone-curlew"):
    """Gives its calls. A folder that was written before is used again."""
    if (table := folder.with_name("truth.csv")).exists():
        return read_table(table)
    own = data / "field" / name
    calls = marks_of(own / "labels.csv")[rows_of(own / "targets.csv")[0]["label"]]
    quiet = [marker.parent for marker in sorted(data.glob("field/*/DISTRACTORS")) if marker.parent != own]
    others = [path for each in quiet for path in files_in(each, AUDIO_SUFFIXES)]
    written = thread_map(partial(write_recording, folder, others, calls), range(hours * AN_HOUR))
    write_table([call for truth in written for call in truth], table)
    return read_table(table)


def teach(scratch, sites, truth, hours, only_rounds):
    paths, label = [path_of(sites, number) for number in range((hours + CARD) * AN_HOUR)], truth[0].label
    first, scored = paths[: hours * AN_HOUR], paths[: min(hours, SCORED) * AN_HOUR]
    write_table(truth[:MARKS], table := scratch / "marks.csv")
    review, verdict = Review(table, first, threshold=0.01), judge_by(truth, label)
    named = [*(e for e in truth if e.path in scored), *(Event(p, 0, 0, "NEG", verdict="NEG") for p in scored)]

    def precision(hits, scored=frozenset(scored)):
        own = [replace(hit, verdict=None) for hit in hits if hit.score is not None and hit.path in scored]
        return score_hits(own, named, examples=truth[:MARKS]).average_precision

    def timed(work, what):
        seconds = best_seconds(work, runs=1)
        size = sum(file.stat().st_size for file in review.folder.iterdir())
        print(f"{what} took {seconds:.1f} s, and the study holds {size / 1e6:.0f} MB.", flush=True)

    timed(review.search, "The first search")
    print("| Verdicts | Round (s) | AP | AP of a full search |\n|--:|--:|--:|--:|")
    print(f"| 0 | | | {precision(review.select()):.3f} |")
    for done in range(1, ROUNDS + 1):
        review.judge_all((hit, verdict(hit)) for hit in review.select("teach", VERDICTS))
        seconds, full = best_seconds(review.learn, runs=1), Finder().fit(review.verdicts()).find(scored, 0.01)
        figures = f"{seconds:.1f} | {precision(review.select()):.3f} | {precision(full):.3f}"
        print(f"| {done * VERDICTS} | {figures} |", flush=True)
    if only_rounds:
        return
    timed((review := Review(table, first)).search, "The second search, at the default threshold,")
    timed(lambda: Review(table, paths).search(), f"A card of {CARD} hours")
    for hit in (review := Review(table, paths)).select(verdict="NEG", limit=MARKS):
        review.mark(replace(hit, label="another", score=None, verdict="POS"))
    timed(review.search, "A new label")
    review.judge_all((hit, verdict(hit)) for hit in review.select("teach", VERDICTS, label=label))
    timed(review.learn, "A round")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, default=DATA)
    parser.add_argument("--hours", type=int, default=10)
    parser.add_argument("--set", default="stone-curlew")
    parser.add_argument("--keep", type=Path, help="write the recordings here, or use those that are here")
    parser.add_argument("--only-rounds", action="store_true", help="make no search after the first")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    with TemporaryDirectory() as scratch:
        sites = (arguments.keep or Path(scratch)).absolute() / "sites"
        truth = write_study(sites, arguments.data, arguments.hours + CARD, arguments.set)
        teach(Path(scratch), sites, truth, arguments.hours, arguments.only_rounds)
