"""Fit the weights of an encoder's second opinion in a search, and score them with each source left out.

python -m tuning.finder_opinion [--data DIR] --birdnet FILE [--output FILE]
"""

import argparse
import json
import tempfile
import warnings
from collections import Counter
from functools import partial
from pathlib import Path

import numpy as np
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression

from arcwise import Sound
from arcwise.compute.threads import thread_map
from arcwise.models.finder._encoder import INPUTS, WEIGHTS
from arcwise.models.finder._settings import UNHEARD, WORTH_HEARING
from arcwise.views.encoder import open_encoder
from benchmarks.accuracy.field_tasks import field_tasks, spans_of
from benchmarks.accuracy.search_figures import Result, report
from benchmarks.timing import DATA
from tuning.crowds import crowd_tasks

WHISPER = "openai/whisper-base"
WORD_SEEDS = range(0, 72, 6)  # The crowds that are of spoken words.
ELSEWHERE = 0.3  # The weight of a candidate in another animal's recording, beside one in the animal's own.
RIGHT = 2.0  # The weight of a right candidate. The default threshold is to suit the F-score.


def heard(task, encoder):
    """Each candidate's log odds and evidence (NaN if unheard), its outcome, and whether it is elsewhere."""
    hits = list(task.fit(n_jobs=1).find([*task.recordings, *task.others], 0))
    likeness = task.fit(encoder=encoder, n_jobs=1)._detectors[0].opinion.likeness
    outcomes = task.judged(hits)[1]
    width = likeness(np.empty((0, 2)), Sound(np.ones(9), 8000), 0).shape[1]
    rows = np.full((len(hits), 1 + width), np.nan)
    rows[:, 0] = logit(np.clip([hit.score for hit in hits], 1e-6, 1 - 1e-6))
    for path in dict.fromkeys(hit.path for hit in hits):
        if worthy := [at for at, hit in enumerate(hits) if hit.path == path and rows[at, 0] > WORTH_HEARING]:
            sound = Sound.read(path)
            rows[worthy, 1:] = likeness(spans_of(hits[at] for at in worthy) * sound.rate, sound, 0)
    return (
        task,
        rows,
        np.r_[outcomes, np.zeros(len(hits) - len(outcomes))],
        np.arange(len(hits)) >= len(outcomes),
    )


def fit(searches, trust):
    """``trust`` moves the weights from those of no opinion to those of the regression."""
    counts = Counter(task.source for task, *_ in searches)
    weights = np.concatenate(
        [np.where(out, ELSEWHERE, 1) / counts[t.source] / max(len(t.truth), 10) for t, *_, out in searches]
    )
    rows, outcomes = (np.concatenate(column) for column in list(zip(*searches))[1:3])
    is_known = ~np.isnan(rows[:, 1] + outcomes)
    model = LogisticRegression(C=100).fit(
        rows[is_known], outcomes[is_known], (weights * RIGHT**outcomes)[is_known]
    )
    return trust * np.r_[model.coef_[0], model.intercept_] + (1 - trust) * np.eye(rows.shape[1] + 1)[0]


def result(search, weights):
    task, rows, outcomes, is_elsewhere = search
    revised = np.c_[rows, np.ones(len(rows))] @ weights if len(weights) else rows[:, 0]
    log_odds = np.where(np.isnan(revised), rows[:, 0] - UNHEARD, revised)
    return Result(
        task, expit(log_odds[~is_elsewhere]), outcomes[~is_elsewhere], (log_odds[is_elsewhere] >= 0).sum()
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, default=DATA)
    parser.add_argument("--birdnet", required=True, help="BirdNET 2.4, as a .tflite or .onnx file")
    parser.add_argument("--output", type=Path, default=WEIGHTS)
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    field, birdnet = list(field_tasks(args.data, ["marks", "clips"])), open_encoder(args.birdnet)
    birds = thread_map(partial(heard, encoder=birdnet), field)
    with tempfile.TemporaryDirectory() as scratch:
        words = [task for seed in WORD_SEEDS for task in crowd_tasks(args.data, Path(scratch), seed)]
        tasks = [*words, *[task for task in field if task.start == "marks"][::3]]
        spoken = thread_map(partial(heard, encoder=open_encoder(WHISPER)), tasks)
    marks, clips = ([each for each in birds if each[0].start == start] for start in ("marks", "clips"))
    fitted = {"other": fit(spoken, 0.5)}  # A network that nothing is known of is half trusted.
    for kind, searches, trust in ("scenes", marks, 1), ("clips", clips, 0.5), ("whisper", spoken, 1):
        fitted[kind], sources = fit(searches, trust), {each[0].source for each in searches}
        others = {name: fit([e for e in searches if e[0].source != name], trust) for name in sources}
        report(f"{kind}, with no encoder", [result(each, []) for each in searches])
        report(f"{kind}, each left out", [result(each, others[each[0].source]) for each in searches])
    weights = {name: own.round(3).tolist() for name, own in fitted.items()}
    about = {
        "script": "tuning/finder_opinion.py",
        "data": sorted({each[0].source for each in birds + spoken}),
    }
    args.output.write_text(json.dumps(about | {"inputs": INPUTS, "weights": weights}) + "\n")


if __name__ == "__main__":
    main()
