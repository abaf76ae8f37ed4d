"""Whether verdicts still change a label's likely hits: the stopping rule of stabilising predictions."""

from typing import NamedTuple

import numpy as np

from arcwise.compute.sampling import evenly
from arcwise.study.hits import Hits
from arcwise.study.lessons import EVERY_LABEL, lessons, searched_lessons
from arcwise.study.study import Study
from arcwise.workflows.search import THRESHOLD

ROUND = 20  # Verdicts between two comparisons.
STABLE = (
    0.95  # Teaching has stopped helping once so many of the likely hits stay the likeliest through a round.
)
DOUBTFUL = 0.2, 0.8  # Hits that score between these are worth judging.
_FEWEST_LIKELY, _MOST_WATCHED = 20, 400


class Progress(NamedTuple):
    """A label's best hits when it had so many lessons, and the share of the last such that had stayed so."""

    change: int
    lessons: int
    recordings: int  # That had been searched. With others, the best hits are others for that reason.
    likely: int
    watched: list[tuple[int, float]]  # The recording and middle of some of them.
    stayed: float | None = None


def progress_of(study: Study) -> dict[str, Progress]:
    stored = {label: Progress(*own) for label, own in study.database.setting("teaching", {}).items()}
    return {study.store.log.label_now(label, own.change): own for label, own in stored.items()}


def note_progress(study: Study) -> None:
    """After a search, or after learning."""
    progress, hits, learnt = progress_of(study), study.hits(), study.learnt_signatures()
    taught = searched_lessons(study) | {
        label: own for label, own in lessons(study).items() if label in learnt
    }
    change = study.store.log.last_change
    recordings = len(study.search.about["planned"]) if study.search else 0
    progress = {label: own._replace(change=change) for label, own in progress.items()}
    for label in (taught.keys() & hits.labels) - {EVERY_LABEL}:
        last, count = progress.get(label), len(taught[label])
        is_comparable = last and last.recordings == recordings
        if last and is_comparable and count - last.lessons < ROUND:
            continue
        own = hits.by_score[hits.label[hits.by_score] == hits.labels.index(label)]
        likely = own[: max(int((hits.score[own] >= THRESHOLD).sum()), _FEWEST_LIKELY)].tolist()
        watched = [
            (int(hits.file[at]), (hits.start[at] + hits.end[at]) / 2) for at in evenly(likely, _MOST_WATCHED)
        ]
        stayed = last and (
            _share_among(hits, own[: last.likely], last.watched) if is_comparable else last.stayed
        )
        progress[label] = Progress(change, count, recordings, len(likely), watched, stayed)
    study.database.set(teaching=progress)


def _share_among(hits: Hits, best: np.ndarray, watched: list[tuple[int, float]]) -> float | None:
    files, starts, ends = hits.file[best], hits.start[best], hits.end[best]
    stayed = [((files == file) & (starts <= time) & (time <= ends)).any() for file, time in watched]
    return float(np.mean(stayed)) if stayed else None
