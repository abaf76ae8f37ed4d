"""Fit the monitor's numbers to machines with real faults, and write models/monitor/_fitted.py.

python -m tuning.monitor [--data DIR] [--output FILE] [--machines NAME...]

Three numbers turn the evidence of a change into a chance: a logistic law is fitted to the upper half of the
evidence in unseen normal clips. They are also fitted with each kind of machine left out, and that kind is
then scored. The numbers of _settings.py are not refitted, and were chosen with every kind in view.
"""

import argparse
from collections import Counter
from pathlib import Path
from unittest.mock import patch

import numpy as np
from scipy import optimize, stats

from arcwise import Monitor
from arcwise.models.monitor import _fitted, _settings
from benchmarks.accuracy.machines import MEASURES, VARIANTS, mean_by_kind, measure, read_tasks, show
from benchmarks.timing import DATA

FITTED_ON = "as given", "other takes learnt", "tested on 1 s clips"
MEANINGS = {
    "LOCATION": "Of the logistic law of the evidence in unseen normal sound.",
    "SCALE": "Of the same.",
    "SHIFT": "Evidence added for each doubling of the span.",
}


def evidence(task):
    """Of the unseen normal clips, and the doublings in their span."""
    monitor = Monitor().fit(task.train)

    def shifted(shift):
        with patch.multiple(_fitted, LOCATION=0.0, SCALE=1.0, SHIFT=shift):
            surprise = -monitor.score_samples(task.normal)
        return surprise + np.log(-np.expm1(-surprise))

    return (plain := shifted(0.0)), shifted(1.0) - plain


def fit(cases):
    """By maximum likelihood, censored at the median. Each kind of machine counts once in each variant."""
    alike = Counter((variant, kind) for variant, kind, _ in cases)
    weights = np.concatenate(
        [np.full(len(own), 1 / len(own) / alike[v, kind]) for v, kind, (own, _) in cases]
    )
    values, doublings = np.hstack([found for *_, found in cases])
    median = np.median(values)

    def misfit(numbers):
        law, shifts = stats.logistic(numbers[0], np.exp(numbers[1])), numbers[2] * doublings
        return -weights @ np.where(values >= median, law.logpdf(values + shifts), law.logcdf(median + shifts))

    location, log_scale, shift = optimize.minimize(misfit, np.zeros(3)).x
    numbers = location, np.exp(log_scale), shift
    return {name: round(float(number), 2) for name, number in zip(MEANINGS, numbers)}


def as_module(numbers, machines):
    """The text of ``_fitted.py``, laid out as ruff would."""
    lines = ['"""Written by ``tuning/monitor.py``."""', ""]
    lines += [f"{name} = {number}  # {MEANINGS[name]}" for name, number in numbers.items()]
    lines += ["", "# The views whose evidence was summed, and the machines that it came from."]
    for title, names in ("VIEWS", _settings.VIEWS), ("DATA", machines):
        lines += [f"{title} = [", *(f'    "{name}",' for name in names), "]"]
    return "\n".join(lines) + "\n"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, default=DATA)
    parser.add_argument("--output", type=Path, default=Path(_fitted.__file__))
    parser.add_argument(
        "--machines", nargs="+", default=_fitted.DATA, help="by default, those of the last fit"
    )
    args = parser.parse_args()
    tasks = read_tasks(args.data, args.machines)
    varied = {name: [each for task in tasks for each in vary(task)] for name, vary in VARIANTS.items()}
    cases = [(variant, task.kind, evidence(task)) for variant in FITTED_ON for task in varied[variant]]

    show("left out", MEANINGS)
    without = {}
    for kind in dict.fromkeys(task.kind for task in tasks):
        without[kind] = fit([case for case in cases if case[1] != kind])
        show(kind, without[kind].values())
    show("none", (numbers := fit(cases)).values())

    def measure_unseen(task):
        with patch.multiple(_fitted, **without[task.kind]):
            return measure(task)

    show("each kind left out", MEASURES)
    for task in tasks:
        show(task.name, measure_unseen(task))
    for variant, own in varied.items():
        show(variant, mean_by_kind(own, map(measure_unseen, own)))
    args.output.write_text(as_module(numbers, [task.name for task in tasks]))


if __name__ == "__main__":
    main()
