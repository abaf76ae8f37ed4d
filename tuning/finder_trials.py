"""The searches that the finder's networks learn from, run once, with each candidate's evidence kept."""

from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np

from arcwise import InputError, Sound
from arcwise.compute.threads import thread_map
from arcwise.detection.spans import non_max_suppression
from arcwise.models.finder._detector import among_neighbours
from arcwise.models.finder._matcher import EVIDENCE, Candidates
from arcwise.models.finder._search import listen
from benchmarks.accuracy.field_tasks import STARTS, Task, draw, field_tasks, marks_of, seconds_of
from tuning.crowds import crowd_tasks, in_noise
from tuning.scenes import made_up_task

MADE_UP, CROWDS = 1000, 90


@dataclass(frozen=True)
class Pass:
    """One detector's candidates in one recording."""

    candidates: Candidates
    hop: float
    call: int
    bout: float


@dataclass(frozen=True)
class Trial:
    """A task, and by recording the passes of its detectors. Only a ``scored`` one enters the figures."""

    task: Task
    passes: dict
    scored: bool


@cache
def _sound(path):
    return Sound.read(path)


def run(task, scored=False):
    try:
        finder = task.fit(n_jobs=1)
    except InputError:
        return Trial(task, {}, scored)
    passes = {}
    for path in (*task.recordings, *task.others):
        sound = _sound(path) if path.suffix == ".flac" else Sound.read(path)
        detectors, passes[path] = finder._detectors_at(sound.rate), []
        for detector, found, _ in listen(detectors, sound.samples, sound.rate, 0, range(len(sound.samples))):
            view, found = detector.plan.view, found._replace(vectors=found.vectors.astype(np.float16))
            passes[path].append(
                Pass(found, view.resolution.step(sound.rate) / sound.rate, view.call, detector.bout)
            )
    return Trial(task, passes, scored)


def reviewed(trial):
    """The task again, once the dozen likeliest candidates in two of its recordings have been judged."""
    task, verdicts = trial.task, []
    for path in [*task.recordings[:1], *(path for path in task.others[:1] if path.suffix == ".wav")]:
        if passes := trial.passes.get(path):
            spans = np.vstack([each.candidates.spans * each.hop for each in passes]).clip(0, seconds_of(path))
            scores = np.concatenate(
                [each.candidates.evidence[:, EVIDENCE.index("ridge score")] for each in passes]
            )
            best = sorted(best_of(spans, scores), key=lambda at: -scores[at])[:24:2]
            for at, right in zip(best, task.outcomes(path, spans[best], scores[best])):
                hit = replace(task.marks[0], path=path, start=spans[at, 0], end=spans[at, 1], score=0.5)
                verdicts += [replace(hit, verdict="POS" if right else "NEG")] * (not np.isnan(right))
    return run(replace(task, marks=task.marks + verdicts))


def in_bouts(passes, networks):
    """The spans in seconds and the second stage's evidence, of the candidates that the first stage keeps."""
    parts = [(among_neighbours(p.candidates, networks, p.call, p.bout), p.hop) for p in passes]
    return np.vstack([kept.spans * hop for (kept, _), hop in parts]), np.vstack(
        [part[0][1] for part in parts]
    )


def best_of(spans, log_odds):
    """Which candidates remain once a label's detectors have competed."""
    order = np.argsort(spans[:, 0], kind="stable")
    return order[non_max_suppression(spans[order], log_odds[order])]


def further_tasks(data):
    """The field sets from other marks, from other numbers of them, and with no boxes."""
    rng = np.random.default_rng(0)
    for seed, shots in enumerate((1, 2, 5, 5, 12), 1):
        for task in field_tasks(data, STARTS[:3], shots, 2, seed):
            marks = task.marks if seed % 2 else [replace(mark, low=None, high=None) for mark in task.marks]
            yield replace(task, marks=marks, others=tuple(rng.permutation(task.others)[:4]))


def song_tasks(data):
    """Each common syllable of each song."""
    for table in (data / "finch/annotations.csv", *sorted(data.glob("repertoires/*/labels.csv"))):
        doubtful = (marks := marks_of(table)).pop("UNK", [])
        for seed, calls in enumerate(calls for calls in marks.values() if len(calls) >= 15):
            for start in STARTS[:3]:
                for task in draw("songs", start, calls, doubtful, 5, 1, seed):
                    kept = list(dict.fromkeys([task.truth[0].path, *task.recordings]))[:5]
                    yield replace(task, recordings=kept, truth=[e for e in task.truth if e.path in kept])


def with_real_others(data, tasks):
    """Each also searches a few recordings of real animals."""
    rng = np.random.default_rng(1)
    paths = sorted(
        path for marker in data.glob("field/*/DISTRACTORS") for path in marker.parent.glob("*.flac")
    )
    return [replace(task, others=(*task.others, *rng.permutation(paths)[:4])) for task in tasks]


def trials(data, made_up):
    scored = thread_map(partial(run, scored=True), list(field_tasks(data)))
    more = thread_map(run, [*further_tasks(data), *song_tasks(data), *made_up])
    return (
        scored
        + more
        + thread_map(reviewed, [each for each in more if each.task.start in ("same", "marks")][::3])
    )


def made_up_tasks(data, scratch):
    scenes = thread_map(partial(made_up_task, data, scratch), range(MADE_UP))
    return [*with_real_others(data, filter(None, scenes)), *crowded_tasks(data, scratch)]


def crowded_tasks(data, scratch):
    crowds = thread_map(lambda seed: list(crowd_tasks(data, scratch, seed)), range(CROWDS))
    noisy = thread_map(lambda pair: in_noise(data, scratch, *pair), list(enumerate(song_tasks(data))))
    return [*(task for own in crowds for task in own), *noisy]
