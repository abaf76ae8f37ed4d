"""The searches that the finder's weights are fitted to, run once, with each candidate's evidence kept."""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from arcwise import InputError, Sound
from arcwise.detection.spans import non_max_suppression
from arcwise.models.finder._evidence import MatchedSpans
from arcwise.models.finder._odds import chosen
from arcwise.models.finder._search import listen
from benchmarks.accuracy.field_tasks import STARTS, Task, draw, field_tasks, marks_of, seconds_of

OTHER_FRAMES = 20_000  # Of other animals' recordings, in each search.
PIECES = 5


@dataclass(frozen=True)
class Pass:
    """One detector's candidates in one recording, with their spans and its bout in seconds."""

    candidates: MatchedSpans
    bout: float


@dataclass(frozen=True)
class Trial:
    """A task; by recording, the passes of its detectors; and the seconds that they heard of the others."""

    task: Task
    passes: dict
    elsewhere: float


@lru_cache(maxsize=400)
def _sound(path):
    return Sound.read(path)


def run(task):
    try:
        finder = task.fit(n_jobs=1)
    except InputError:
        return Trial(task, {}, 0)
    others = _pieces(task.others, finder._detectors[0].plan.view, len(task.truth))
    passes = {}
    for path, sound in ({path: _sound(path) for path in task.recordings} | others).items():
        detectors, passes[path] = finder.detectors_at(sound.rate), []
        passing = listen(detectors, sound.samples, sound.rate, 0, range(len(sound.samples)))
        for detector, _, found, _ in passing:
            hop = detector.plan.view.resolution.step(sound.rate) / sound.rate
            found = found._replace(spans=found.spans * hop, vectors=found.vectors.astype(np.float16))
            passes[path].append(Pass(found, detector.bout * hop))
    return Trial(task, passes, sum(sound.duration for sound in others.values()))


def _pieces(paths, view, seed):
    """Stretches from a few of some recordings, of which the longer are likelier."""
    rng, pieces = np.random.default_rng([seed, round(1e6 * view.length)]), {}
    seconds = max(OTHER_FRAMES * view.resolution.hop / PIECES, 30 * view.length)
    weights = np.array([max(seconds_of(path) / seconds, 1) for path in paths])
    for at in (
        rng.choice(len(paths), min(PIECES, len(paths)), False, weights / weights.sum()) if paths else ()
    ):
        sound = _sound(paths[at])
        first = rng.integers(max(len(sound.samples) - round(seconds * sound.rate), 1))
        pieces[paths[at]] = sound.cut(first, first + round(seconds * sound.rate))
    return pieces


def reviewed(task):
    """The task's trial, once the two dozen likeliest candidates of its first recording have been judged."""
    path, verdicts = task.recordings[0], []
    if passes := run(replace(task, recordings=[path], others=())).passes.get(path):
        spans = np.vstack([each.candidates.spans for each in passes]).clip(0, seconds_of(path))
        scores = np.concatenate([each.candidates.evidence[:, :3].sum(axis=1) for each in passes])
        best = sorted(best_of(spans, scores), key=lambda at: -scores[at])[:48:2]
        for at, right in zip(best, task.outcomes(path, spans[best], scores[best])):
            hit = replace(task.marks[0], path=path, start=spans[at, 0], end=spans[at, 1], score=0.5)
            verdicts += [replace(hit, verdict="POS" if right else "NEG")] * (not np.isnan(right))
    rest = [call for call in task.truth if call.path != path]
    return run(replace(task, marks=task.marks + verdicts, recordings=task.recordings[1:], truth=rest))


def all_trials(tasks, pool):
    """And every third that can be, again with verdicts."""
    judged = [task for task in tasks if task.start == "marks" and len({e.path for e in task.truth}) > 1]
    return [*pool.map(run, tasks, chunksize=4), *pool.map(reviewed, judged[::3])]


def hits_of(passes, weights):
    """The spans of the candidates that each detector keeps, and all that is known of them."""
    parts = [(each.candidates.spans, *chosen(each.candidates, each.bout, weights)) for each in passes]
    spans = np.vstack([own[rows] for own, rows, _ in parts])
    return spans, {name: np.concatenate([known[name] for *_, known in parts]) for name in parts[0][2]}


def best_of(spans, log_odds):
    """Which remain once a label's detectors have competed."""
    order = np.argsort(spans[:, 0], kind="stable")
    return order[non_max_suppression(spans[order], log_odds[order])]


def further_tasks(data):
    """The field sets from other marks, from other numbers of them, and with no boxes."""
    for seed, shots in enumerate((1, 2, 5, 15), 1):
        for task in field_tasks(data, STARTS[:3], shots, 1, seed):
            marks = task.marks if seed % 2 else [replace(mark, low=None, high=None) for mark in task.marks]
            yield replace(task, marks=marks)


def song_tasks(data):
    """Each common syllable of each song."""
    for table in _songs(data):
        doubtful = (marks := marks_of(table)).pop("UNK", [])
        for seed, calls in enumerate(calls for calls in marks.values() if len(calls) >= 15):
            for start in STARTS[:3]:
                yield from map(_shortened, draw("songs", start, calls, doubtful, 5, 1, seed))


def repertoire_tasks(data):
    """All the syllables of a song under one label."""
    for table in _songs(data):
        doubtful = (marks := marks_of(table)).pop("UNK", [])
        calls = sorted(
            (call for own in marks.values() for call in own), key=lambda call: (call.path, call.start)
        )
        for start in STARTS[:3]:
            for task in draw("repertoires", start, calls, doubtful, 5, 2, 0):
                taught = [call for call in calls if any(call.path == mark.path for mark in task.marks)]
                spread = task.marks if start == "same" else taught[:: -(-len(taught) // 5)]
                yield _shortened(replace(task, marks=spread))


def _songs(data):
    return data / "finch/annotations.csv", *sorted(data.glob("repertoires/*/labels.csv"))


def _shortened(task):
    kept = list(dict.fromkeys([task.truth[0].path, *task.recordings]))[:5]
    return replace(task, recordings=kept, truth=[call for call in task.truth if call.path in kept])
