"""Searches in recordings where every call is marked, from each way that people start, and their scores."""

import csv
import zlib
from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import soundfile

from arcwise import Event, Finder, Sound
from arcwise.detection.spans import overlaps
from arcwise.files import AUDIO_SUFFIXES, files_in

STARTS = "same", "marks", "clips", "whole"
LEAST_OVERLAP = 0.3  # Intersection over union.


@dataclass(frozen=True)
class Task:
    """``others`` are recordings of other animals, in which every hit is false."""

    source: str
    start: str
    marks: list[Event]
    recordings: list[Path]
    truth: list[Event]
    doubtful: list[Event]
    others: tuple[Path, ...] = ()

    def fit(self, **options):
        if self.start == "whole":
            examples = sorted({mark.path for mark in self.marks})
        else:
            examples = list(map(clip, self.marks)) if self.start == "clips" else self.marks
        return Finder(**options).fit(examples, ["call"] * len(examples))

    def overlaps(self, path, spans):
        """Of each span with each true call, and which spans count neither way unless they find one."""
        true, doubtful = (spans_of(e for e in side if e.path == path) for side in (self.truth, self.doubtful))
        middles = spans.mean(axis=1)[:, None]
        return overlaps(spans, true), ((doubtful[:, 0] <= middles) & (middles <= doubtful[:, 1])).any(axis=1)

    def outcomes(self, path, spans, scores):
        """1 for a hit that is right, 0 if wrong and NaN if doubtful. A call is credited to its best hit."""
        shared, is_doubtful = self.overlaps(path, spans)
        outcomes = np.where(is_doubtful, np.nan, 0.0)
        touching = np.flatnonzero((shared >= LEAST_OVERLAP).any(axis=1))
        for hit in touching[np.argsort(-scores[touching], kind="stable")]:
            if shared[hit, call := shared[hit].argmax()] >= LEAST_OVERLAP:
                outcomes[hit], shared[:, call] = 1, 0
        return outcomes

    def judged(self, hits):
        """The scores and outcomes of a search's hits."""
        by_file = {path: [hit for hit in hits if hit.path == path] for path in self.recordings}
        scores = {path: np.array([hit.score for hit in own]) for path, own in by_file.items()}
        outcomes = [self.outcomes(path, spans_of(own), scores[path]) for path, own in by_file.items()]
        return np.concatenate(list(scores.values())), np.concatenate(outcomes)

    def figures(self, scores, outcomes, threshold=0.5):
        """Average precision, and F at a threshold."""
        scores, outcomes = scores[is_sure := ~np.isnan(outcomes)], outcomes[is_sure]
        ranked = outcomes[np.argsort(-scores, kind="stable")]
        precision = (np.cumsum(ranked) / np.arange(1, len(ranked) + 1)) @ ranked / len(self.truth)
        kept = outcomes[scores >= threshold]
        return precision, 2 * kept.sum() / (len(kept) + len(self.truth))


def spans_of(events):
    return np.array([(event.start, event.end) for event in events]).reshape(-1, 2)


@cache
def seconds_of(*paths):
    return sum(soundfile.info(path).duration for path in paths)


def clip(mark):
    """With a tenth of its length to spare on each side, and nothing to tell where it came from."""
    spare = mark.duration / 10
    sound = Sound.read(mark.path, max(mark.start - spare, 0), min(mark.end + spare, seconds_of(mark.path)))
    return Sound(sound.samples, sound.rate)


def rows_of(table):
    with table.open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def marks_of(table):
    """By label, in file and time order."""
    marks = defaultdict(list)
    for row in rows_of(table):
        band = (float(row[name]) if row.get(name) else None for name in ("low_hz", "high_hz"))
        place = table.parent / row["path"], float(row["start_s"]), float(row["end_s"])
        marks[row["label"]].append(Event(*place, row["label"], *band))
    return {label: sorted(own, key=lambda e: (e.path, e.start, e.end)) for label, own in marks.items()}


def field_tasks(data, starts=STARTS, shots=5, draws=3, seed=0):
    """For the labels and starts that each set's ``targets.csv`` lists."""
    quiet = [marker.parent for marker in sorted(data.glob("field/*/DISTRACTORS"))]
    for table in sorted(data.glob("field/*/targets.csv")):
        folder, marks = table.parent, marks_of(table.with_name("labels.csv"))
        others = tuple(path for other in quiet if other != folder for path in files_in(other, AUDIO_SUFFIXES))
        for target in rows_of(table):
            calls = marks[target["label"]]
            # Or the other recordings could not hold it.
            is_audible = (calls[0].high or 0) <= 12_000 and soundfile.info(calls[0].path).samplerate <= 1e5
            for start in (start for start in starts if start in target["starts"].split()):
                for task in draw(folder.name, start, calls, marks.get("UNK", []), shots, draws, seed):
                    yield Task(**vars(task) | {"others": others * is_audible})


def draw(source, start, calls, doubtful, shots, draws, seed, recordings=None):
    """A recording's first calls, to search the rest of it; or some recordings', to search the others."""
    recordings = recordings or sorted(calls[0].path.parent.glob(f"*{calls[0].path.suffix}"))
    held = {path: own for path in recordings if (own := [call for call in calls if call.path == path])}
    order = sorted(held, key=lambda path: zlib.crc32(f"{seed} {path.name}".encode()) * 2654435761 % 2**32)
    if start == "same":
        for path in [path for path in order if len(held[path]) >= 2 * shots][:draws]:
            marks, truth = held[path][:shots], held[path][shots:]
            yield Task(source, start, marks, [path], truth, [*doubtful, Event(path, 0, marks[-1].end)])
        return
    each, draws = 3 if len(held) >= shots else shots, min(draws, len(held))
    for first in (number * len(order) // draws for number in range(draws)):
        marks = [call for path in order[first:] + order[:first] for call in held[path][:each]][:shots]
        searched = [path for path in recordings if all(mark.path != path for mark in marks)]
        if truth := [call for path in searched for call in held.get(path, [])]:
            yield Task(source, start, marks, searched, truth, doubtful)
