"""The individuals that `contrast` needs to find a change, beside PERMANOVA on the columns of `measure`.

python -m benchmarks.accuracy.contrast [--data DIR] [--tests N] [SET...]

Individuals are dealt at random to two labels, and each label's calls get half of a change, in opposite ways.
So what the planting itself leaves in a sound is no clue. The change is made larger until the peer can find it
with 20 individuals a label. For each change the calls are described once, all together and without labels.
"""

import argparse
import warnings
from bisect import bisect_left
from collections import defaultdict
from functools import cache, partial
from pathlib import Path
from unittest.mock import patch

import numpy as np

from arcwise import Clicks, measure
from arcwise.models.contrasting import Design, _testing, of_clicks, of_sounds
from arcwise.models.contrasting._testing import LEVEL
from benchmarks.accuracy.individuals import CALLS, SETS, clip
from benchmarks.accuracy.planting import PARTS, as_sound, changed
from benchmarks.timing import DATA

RELABELLINGS, POWER, COUNTS = 399, 0.8, (4, 5, 6, 8, 11, 15, 20, 30)
SIZES, ENOUGH = np.geomspace(0.015, 0.6, 16), 20
FEWEST = 30  # Individuals of a set.


def permanova(design, columns):
    """On the individuals' means, each column standardised, and with its mean in place of what is missing."""
    columns = columns[:, np.isfinite(columns).mean(axis=0) > 0.5]
    centred = design.centred(design.means(np.where(np.isnan(columns), np.nanmean(columns, axis=0), columns)))
    between = _testing._between(design.relabellings(RELABELLINGS), centred / (centred.std(axis=0) + 1e-12))
    return np.mean(between.sum(axis=1) >= between[0].sum() - 1e-9)


def columns_of(calls):
    sounds = [as_sound(each) if isinstance(each, Clicks) else each for each in calls]
    return np.array([list(row.values())[:-1] for row in measure(sounds)])


def profile_of(calls):
    if isinstance(calls[0], Clicks):
        return of_clicks(calls)
    design = Design.of(np.zeros(len(calls), int), np.arange(len(calls)) // CALLS)
    return of_sounds(list(map(clip, calls)), design, None)


def deals(calls, count, tests):
    """Designs, each with its rows among so many calls, whose halves are the same calls changed each way."""
    rng, total = np.random.default_rng(count), calls // CALLS // 2
    design = Design.of(np.repeat([0, 1], count * CALLS), np.arange(2 * count * CALLS) // CALLS)
    for _ in range(tests):
        chosen = rng.permutation(total)[: 2 * count] + np.repeat([0, total], count)
        yield design, (chosen[:, None] * CALLS + np.arange(CALLS)).ravel()


def peer_power(columns, count, tests):
    return np.mean(
        [permanova(own, columns[rows]) <= LEVEL for own, rows in deals(len(columns), count, tests)]
    )


def power(profile, part, count, tests):
    """How often a difference is found, and how often in this part."""
    found = []
    for design, rows in deals(len(profile.durations), count, tests):
        parts, simple = ({name: own[rows] for name, own in each.items()} for each in profile[:2])
        p_value, by_part = _testing.tested(profile._replace(parts=parts, simple=simple), design)
        found.append([p_value <= LEVEL, by_part[part] <= LEVEL])
    return np.mean(found, axis=0)


def planted(calls, kind, tests):
    """Its size, the calls with half of it one way and then with half the other, and their columns."""

    @cache
    def at(size):
        own = [changed(each, kind, side * size / 2) for side in (-1, 1) for each in calls]
        return size, own, columns_of(own)

    def is_enough(size):
        return peer_power(at(size)[2], min(ENOUGH, len(calls) // CALLS // 2), tests) >= POWER

    return at(SIZES[bisect_left(SIZES, True, hi=len(SIZES) - 1, key=is_enough)])


def needed(power_at, individuals):
    """Individuals a label for the wanted power, or infinity if there are too few."""
    counts, rates = [], []
    for count in (*(each for each in COUNTS if 2 * each < individuals), individuals // 2):
        counts.append(count)
        rates.append(max([power_at(count), *rates]))
        if rates[-1] >= POWER:
            return np.interp(POWER, rates[-2:], counts[-2:])
    return np.inf


def compared(kind, calls, columns, tests):
    """The individuals needed: by arcwise, by it to find the change in its own part, and by the peer."""
    ours = cache(partial(power, profile_of(calls), PARTS[kind], tests=tests))
    ways = lambda n: ours(n)[0], lambda n: ours(n)[1], lambda n: peer_power(columns, n, tests)
    return [needed(each, len(calls) // CALLS // 2) for each in ways]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sets", nargs="*")
    parser.add_argument("--data", type=Path, default=DATA)
    parser.add_argument("--tests", type=int, default=100, help="for each count")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    print("| Calls | Change | Size | Individuals | In its own part | The peer |\n|---|---|--:|--:|--:|--:|")
    ratios = defaultdict(list)
    with patch.object(_testing, "RELABELLINGS", RELABELLINGS):
        for name in arguments.sets or SETS:
            if len(individuals := SETS[name](arguments.data)) < FEWEST:
                continue
            real = [getattr(each, "call", each) for own in individuals for each in own]
            for kind in ("duration", "timing") if isinstance(real[0], Clicks) else PARTS:
                size, calls, columns = planted(real, kind, arguments.tests)
                found, most = compared(kind, calls, columns, arguments.tests), len(individuals) // 2
                cells = (f"{each:.1f}" if each <= most else f"over {most}" for each in found)
                print(f"| {name} | {kind} | {size:.2f} |", " | ".join(cells), "|", flush=True)
                # Where a set has too few, ours is taken as half as many again, and the peer's as all it has.
                ratios[kind].append(min(found[0], 1.5 * most) / min(found[2], most))
    print(
        "\nOver the peer's individuals:",
        *(f"{kind} {np.mean(own):.2f}," for kind, own in ratios.items()),
        end=" ",
    )
    print(f"and {np.mean(np.concatenate([*ratios.values()])):.2f} in all.")
