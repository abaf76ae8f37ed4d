"""False alarms of `contrast`, and the individuals that it needs beside PERMANOVA on the columns of `measure`.

python -m benchmarks.accuracy.contrast [--data DIR] [--tests N] [SET...]

Individuals are dealt at random to two labels, and a change is planted in the calls of the second. The calls
are described once, all together and without labels.
"""

import argparse
import warnings
from pathlib import Path
from unittest.mock import patch

import numpy as np

from arcwise import Clicks, measure
from arcwise.models.contrasting import Design, _testing, of_clicks, of_sounds
from arcwise.models.contrasting._contrast import LEVEL, part_p_values
from arcwise.views.noise import Surrounded
from benchmarks.accuracy import planting
from benchmarks.accuracy.planting import CALLS
from benchmarks.timing import DATA

RELABELLINGS, POWER, COUNTS = 399, 0.8, (4, 5, 6, 8, 11, 15, 20, 30)
WORD = {"pitch": 0.25, "duration": 0.4, "timing": 0.3, "shape": 0.3, "spectrum": 0.15}
SYLLABLE = {"pitch": 0.05, "duration": 0.08, "timing": 0.15, "shape": 0.08, "spectrum": 0.1}
SETS = {
    "four": (lambda data: planting.words(data, "4"), WORD),
    "zero": (lambda data: planting.words(data, "0"), WORD),
    "finch": (lambda data: planting.syllables(data / "finch/annotations.csv", "i"), SYLLABLE),
    "canary": (lambda data: planting.syllables(data / "repertoires/canary-llb3/labels.csv", "3"), SYLLABLE),
    "codas": (lambda data: planting.codas(data, "5R1"), {"duration": 0.2, "timing": 0.05}),
}


def permanova(design, columns):
    """On the individuals' means, each column standardised, and with its mean in place of what is missing."""
    columns = columns[:, np.isfinite(columns).mean(axis=0) > 0.5]
    centred = design.centred(design.means(np.where(np.isnan(columns), np.nanmean(columns, axis=0), columns)))
    between = _testing._between(design.relabellings(RELABELLINGS), centred / (centred.std(axis=0) + 1e-12))
    return np.mean(between.sum(axis=1) >= between[0].sum() - 1e-9)


class Planted:
    """The calls of some individuals as they were, and then with each change."""

    def __init__(self, individuals, changes):
        self.count, self.kinds = len(individuals), [None, *changes]
        own = [call for calls in individuals for call in calls]
        calls = [planting.changed(call, kind, changes.get(kind, 0)) for kind in self.kinds for call in own]
        if isinstance(own[0], Clicks):
            self.profile, calls = of_clicks(calls), list(map(planting.as_sound, calls))
        else:
            design = Design.of(np.zeros(len(calls), int), np.arange(len(calls)) // CALLS)
            self.profile = of_sounds([Surrounded(one, 0, len(one.samples)) for one in calls], design, None)
        self.columns = np.array([list(row.values())[:-1] for row in measure(calls)])

    def test(self, kind, count, rng):
        """Whether arcwise finds a difference, whether it does so in that part, and whether the peer does."""
        chosen = rng.permutation(self.count)[: 2 * count] + self.count * self.kinds.index(kind) * (
            np.arange(2 * count) >= count
        )
        rows = (chosen[:, None] * CALLS + np.arange(CALLS)).ravel()
        design = Design.of(np.repeat([0, 1], count * CALLS), np.arange(len(rows)) // CALLS)
        parts, simple = ({name: own[rows] for name, own in each.items()} for each in self.profile[:2])
        found = part_p_values(self.profile._replace(parts=parts, simple=simple), design)
        return (
            np.array([min(found.values()), found.get(kind, 1), permanova(design, self.columns[rows])])
            <= LEVEL
        )

    def rates(self, kind, count, tests):
        rng = np.random.default_rng(count)
        return np.mean([self.test(kind, count, rng) for _ in range(tests)], axis=0)


def needed(counts, rates):
    """Individuals a label, for the wanted power."""
    rising = np.maximum.accumulate(rates)
    return f"{np.interp(POWER, rising, counts):.0f}" if rising[-1] >= POWER else f"over {counts[-1]}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sets", nargs="*")
    parser.add_argument("--data", type=Path, default=DATA)
    parser.add_argument(
        "--tests", type=int, default=50, help="for each count; false alarms get 20 times as many"
    )
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    print("| Calls | Change | Individuals needed | In its own part | By the peer |\n|---|---|--:|--:|--:|")
    with patch.object(_testing, "RELABELLINGS", RELABELLINGS):
        for name in arguments.sets or SETS:
            read, changes = SETS[name]
            planted = Planted(read(arguments.data)[:60], changes)
            counts = [count for count in COUNTS if 2 * count <= planted.count]
            for kind in changes:
                rates = np.transpose([planted.rates(kind, count, arguments.tests) for count in counts])
                print(f"| {name} | {kind} |", *(f"{needed(counts, own)} |" for own in rates), flush=True)
            ours, _, peers = planted.rates(None, 8, 20 * arguments.tests)
            print(f"| {name} | none: false alarms | {ours:.1%} | | {peers:.1%} |", flush=True)
