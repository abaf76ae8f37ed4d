"""Fit the finder's weights, and score them with each field set left out of the fit.

python -m tuning.finder [--data DIR] [--ablate] [--scenes N] [--output FILE]
"""

import argparse
import json
import tempfile
import warnings
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from scipy.special import expit
from threadpoolctl import threadpool_limits

from arcwise.files import AUDIO_SUFFIXES, files_in
from arcwise.models.finder._evidence import EVIDENCE
from arcwise.models.finder._odds import FITTED, REGRESSIONS, final_odds, linear, ranks
from benchmarks.accuracy.field_tasks import STARTS, field_tasks
from benchmarks.accuracy.search_figures import Result, report
from benchmarks.timing import DATA
from tuning.crowds import crowd_tasks, in_noise
from tuning.finder_trials import (
    all_trials,
    best_of,
    further_tasks,
    hits_of,
    repertoire_tasks,
    song_tasks,
)
from tuning.logistic import fit_logistic
from tuning.scenes import made_up_task

# Of the weight, where each field set has 1.
SHARES = {"invented": 2.0, "mixed": 1.5, "whistlers": 1.0, "varied": 1.0, "crowds": 1.5}
SHARES |= {"songs": 0.7, "noisy songs": 1.0, "repertoires": 1.0}
ABSENT = {"kind": 15.0, "hit": 60.0}  # Seconds of other animals' recordings that count for each true call.
# The most that a candidate there counts for each such second: in a field task, and in a made-up one.
MOST_ABSENT = 1.3, 0.2
ABLATIONS = {
    "nothing": (),
    "the templates' scores": ("warp",),
    "the user's own ridge": ("own ridge",),
    "the weights for varied calls": ("varied", *(name for name in REGRESSIONS["rank"] if "varied" in name)),
    "the made-up sounds' scores": ("cohort",),
    "the vote": ("vote",),
    "all but the templates' scores": ("ridge", "vote", "bounds", "varied", "cohort"),
}


def all_tasks(data, scratch, scenes, pool):
    """Those that are scored come first."""
    scored, songs = list(field_tasks(data, STARTS[:3])), list(song_tasks(data))
    made_up = [*filter(None, pool.map(partial(made_up_task, data, scratch), range(scenes)))]
    made_up += [
        task for own in pool.map(partial(crowd_tasks, data, scratch), range(scenes // 12)) for task in own
    ]
    made_up += pool.map(partial(in_noise, data, scratch), range(len(songs)), songs[1::3])
    real = [
        path
        for each in sorted(data.glob("field/*/DISTRACTORS"))
        for path in files_in(each.parent, AUDIO_SUFFIXES)
    ]
    more = [*songs[::2], *repertoire_tasks(data), *made_up]
    return scored, [*further_tasks(data), *(replace(task, others=tuple(real)) for task in more)]


def searched(trials, left_out):
    """Each recording that was searched, with its trial's number, its task, its passes and two weights.

    Those are of a candidate in the task, and of one in this recording for each second that is `ABSENT`.
    """
    counts = Counter(trial.task.source for trial in trials)
    for number, trial in enumerate(trials):
        task, calls = trial.task, max(len(trial.task.truth), 10)
        weight = SHARES.get(task.source, 1) / counts[task.source] / calls
        elsewhere = min(calls / (trial.elsewhere or 1), MOST_ABSENT[task.source in SHARES])
        for path, passes in trial.passes.items():
            if passes and left_out not in (task.source, path.parent.name):
                is_own = path in task.recordings
                yield (
                    task,
                    path,
                    passes,
                    {"trial": number, "own": weight * is_own, "other": weight * elsewhere * (not is_own)},
                )


def joined(tables):
    """Tables of columns, in which a number stands for a whole column."""
    return {
        name: np.concatenate([np.broadcast_to(each[name], len(each["target"])) for each in tables])
        for name in tables[0]
    }


def candidates(trials, left_out):
    """With their targets for being of the kind, and for being well cut. Those that teach neither are NaN."""
    tables = []
    for task, path, passes, about in searched(trials, left_out):
        for each in passes:
            overlaps, is_doubtful = task.overlaps(path, each.candidates.spans)
            best = overlaps.max(axis=1, initial=0)
            kind = np.select([best > 0.3, (best < 0.02) & ~is_doubtful], [1, 0], np.nan)
            is_cut = (best > 0.02) & ~(is_doubtful & (best < 0.4))
            cut = np.where(is_cut, np.interp(best, [0.2, 0.7], [0, 1]), np.nan)
            tables.append(
                dict(zip(EVIDENCE, each.candidates.evidence.T)) | about | {"target": kind, "cut": cut}
            )
    return joined(tables)


def hits(trials, left_out, weights):
    tables = []
    for task, path, passes, about in searched(trials, left_out):
        spans, known = hits_of(passes, weights)
        outcomes = task.outcomes(path, spans, linear(weights["kind"], known) + known["bounds"])
        tables.append(known | about | {"target": outcomes})
    return joined(tables)


def fit(trials, left_out=None, without=()):
    """A candidate's kind and its bounds are fitted apart, since other animals' calls are as cleanly cut.

    Hits are then ranked within each search, whatever its share of right ones. Only their odds span them all.
    """

    def regression(name, table, targets, weights, groups=None):
        names = [each for each in REGRESSIONS[name] if not any(each.endswith(word) for word in without)]
        return fit_logistic({each: table[each] for each in names}, targets, weights, groups)

    table = candidates(trials, left_out)
    weights = {
        "kind": regression("kind", table, table["target"], table["own"] + ABSENT["kind"] * table["other"]),
        "bounds": regression("bounds", table, table["cut"], table["own"]),
    }
    table = hits(trials, left_out, weights)
    weights["rank"] = regression("rank", table, table["target"], table["own"], table["trial"])
    table["rank"] = ranks(table, weights)
    return weights | {
        "hit": regression("hit", table, table["target"], table["own"] + ABSENT["hit"] * table["other"])
    }


def result(trial, weights):
    task, scores, outcomes, false = trial.task, [[]], [[]], 0
    for path, passes in ((path, passes) for path, passes in trial.passes.items() if passes):
        spans, known = hits_of(passes, weights)
        kept = best_of(spans, log_odds := final_odds(known, weights))
        if path in task.recordings:
            scores.append(expit(log_odds[kept]))
            outcomes.append(task.outcomes(path, spans[kept], log_odds[kept]))
        else:
            false += (log_odds[kept] >= 0).sum()
    return Result(task, np.concatenate(scores), np.concatenate(outcomes), false, trial.elsewhere)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, default=DATA)
    parser.add_argument("--ablate", action="store_true", help="also leave out each kind of evidence in turn")
    parser.add_argument("--scenes", type=int, default=280, help="how many made-up searches to learn from")
    parser.add_argument("--output", type=Path, default=FITTED)
    parser.add_argument("--left-out", type=Path, help="a folder for the weights that each set is left out of")
    args = parser.parse_args()
    if args.left_out:
        args.left_out.mkdir(parents=True, exist_ok=True)
    warnings.simplefilter("ignore")
    with (
        tempfile.TemporaryDirectory() as scratch,
        ProcessPoolExecutor(initializer=threadpool_limits, initargs=(1,)) as pool,
    ):
        scored, more = all_tasks(args.data, Path(scratch), args.scenes, pool)
        trials = all_trials(scored + more, pool)
    sets = sorted({task.source for task in scored})
    about = {"script": "tuning/finder.py", "data": [*sets, *SHARES]}
    args.output.write_text(json.dumps(about | {"weights": fit(trials)}, indent=1) + "\n")
    fits = {name: fit(trials, name) for name in sets}
    report("Each set left out", [result(each, fits[each.task.source]) for each in trials[: len(scored)]])
    for name, weights in fits.items() if args.left_out else ():
        (args.left_out / f"{name}.json").write_text(json.dumps(weights))
    made_up = [trial for trial in trials if trial.task.source in SHARES]
    for name, without in ABLATIONS.items() if args.ablate else ():
        weights = fit(made_up, without=without)
        report(
            f"Fitted to no field set, without {name}",
            [result(each, weights) for each in trials[: len(scored)]],
            brief=True,
        )


if __name__ == "__main__":
    main()
