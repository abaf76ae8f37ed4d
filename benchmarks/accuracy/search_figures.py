"""The tables that sum up some searches."""

from collections import defaultdict
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from benchmarks.accuracy.field_tasks import STARTS, Task, seconds_of

BANDS = 0.1, 0.2, 0.4, 0.6, 0.8, 0.95, 1.0


class Result(NamedTuple):
    task: Task
    scores: np.ndarray
    outcomes: np.ndarray
    false: int  # Hits in the task's other recordings,
    seconds: float | None = None  # or in this much of them.

    def figures(self):
        hours = (seconds_of(*self.task.others) if self.seconds is None else self.seconds) / 3600
        return *self.task.figures(self.scores, self.outcomes), self.false / hours if hours else np.nan


def report(title, results, brief=False):
    """Each figure is a mean over a set's tasks, and then over the sets."""
    print(f"{title}\n{'':24}    AP     F  false hits an hour")
    for start in STARTS:
        by_set = defaultdict(list)
        for each in (each for each in results if each.task.start == start):
            by_set[each.task.source].append(each.figures())
        if not by_set:
            continue
        table = np.array([np.mean(own, axis=0) for own in by_set.values()])
        for name, (precision, f_score, false) in () if brief else zip(by_set, table):
            print(f"  {name:22}{precision:6.3f}{f_score:6.3f}{false:6.0f}")
        (precision, f_score), false = table[:, :2].mean(axis=0), table[:, 2]
        print(f"{start:24}{precision:6.3f}{f_score:6.3f}{_false_hits(false, list(by_set))}")
    if not brief:
        print_precision(results)


def _false_hits(rates, names):
    if np.isnan(rates).all():
        return ""
    worst = f"worst {np.nanmax(rates):.0f} ({names[np.nanargmax(rates)]})"
    return f"  median {np.nanmedian(rates):.0f}, mean {np.nanmean(rates):.0f}, {worst}"


def print_precision(results):
    """Pooled, and with each set counting alike."""
    scores, outcomes = (np.concatenate(column) for column in list(zip(*results))[1:3])
    sources = np.concatenate([[each.task.source] * len(each.scores) for each in results])
    print("score         hits  right  right in the mean set")
    for low, high in pairwise(BANDS):
        inside = (low < scores) & (scores <= high) & ~np.isnan(outcomes)
        shares = [outcomes[inside & (sources == name)].mean() for name in np.unique(sources[inside])]
        print(f"{low:.2f} to {high:.2f}{inside.sum():6}{outcomes[inside].mean():7.2f}{np.mean(shares):7.2f}")
