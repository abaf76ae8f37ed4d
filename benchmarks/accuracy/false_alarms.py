"""How often `contrast` finds a difference between real calls whose individuals were dealt at random.

python -m benchmarks.accuracy.false_alarms [--data DIR] [--tests N] [SET...]

The calls are described afresh for each test. In the second column, one label is heard through another
recorder or in more noise, which changes from test to test.
"""

import argparse
import warnings
from itertools import cycle, islice
from pathlib import Path
from unittest.mock import patch

import numpy as np

from arcwise import Clicks
from arcwise.models.contrasting import Design, _testing, of_clicks, of_sounds
from arcwise.models.contrasting._testing import LEVEL
from benchmarks.accuracy.individuals import CALLS, SETS
from benchmarks.accuracy.recorders import recordings
from benchmarks.timing import DATA

RELABELLINGS, EACH = 399, 6  # Individuals a label.


def is_alarm(first, second, rng):
    """From two lists of the same calls, with other individuals taken from each."""
    count = min(EACH, len(first) // CALLS // 2)
    chosen = rng.permutation(len(first) // CALLS)[: 2 * count]
    rows = (chosen[:, None] * CALLS + np.arange(CALLS)).reshape(2, -1)
    calls = [own[row] for own, some in zip((first, second), rows) for row in some]
    design = Design.of(np.repeat([0, 1], count * CALLS), np.arange(len(calls)) // CALLS)
    profile = of_clicks(calls) if isinstance(calls[0], Clicks) else of_sounds(calls, design, 1)
    return _testing.tested(profile, design)[0] <= LEVEL


def rate(pairs, tests):
    rng = np.random.default_rng(0)
    return f"{np.mean([is_alarm(*pair, rng) for pair in islice(cycle(pairs), tests)]):.1%}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sets", nargs="*")
    parser.add_argument("--data", type=Path, default=DATA)
    parser.add_argument("--tests", type=int, default=1000)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    print("| Calls | Recorded alike | Recorded differently |\n|---|--:|--:|")
    with patch.object(_testing, "RELABELLINGS", RELABELLINGS):
        for name in arguments.sets or SETS:
            calls = [call for own in SETS[name](arguments.data) for call in own]
            pairs = [] if isinstance(calls[0], Clicks) else [pair for _, *pair in recordings(calls)]
            alike, unlike = rate([(calls, calls)], arguments.tests), pairs and rate(pairs, arguments.tests)
            print(f"| {name} | {alike} | {unlike or ''} |", flush=True)
