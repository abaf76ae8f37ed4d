"""The differences that `contrast` finds between the very same calls, and so does not believe.

python -m tuning.contrast [--data DIR]

It prints two tables of ``models/contrasting/_sounds.py``: what a recorder makes in each part, and what a
change of pitch makes in the others.
"""

import argparse
from pathlib import Path

import numpy as np
from scipy.stats import trim_mean

from arcwise import Clicks, Sound
from arcwise.models.contrasting import Design, of_sounds
from arcwise.models.contrasting._testing import LEVEL, label_distances, tested
from benchmarks.accuracy.individuals import CALLS, TUNED_ON, clip
from benchmarks.accuracy.recorders import CODECS, recordings
from benchmarks.timing import DATA

INDIVIDUALS, SPEEDS = 14, (0.9, 0.96, 1.04, 1.1)
# Times the mean trial. A codec's is the widest, since it leaves no sign and changes clean whistles most.
MARGINS = {"codec": 6, "noise": 4, "loose": 4, "pitch": 3}


def differences(plain, changed):
    """By part: the distance between the labels, if a paired test finds one."""
    design = Design.of(np.repeat([0, 1], len(plain)), np.tile(np.arange(len(plain)) // CALLS, 2))
    profile = of_sounds(plain + changed, design, None)._replace(least={}, leaks={})
    distances = label_distances(profile, design)
    return {name: distances[name][0] * (p <= LEVEL) for name, p in tested(profile, design)[1].items()}


def loosened(calls):
    """As clips with a third of faint noise on each side, since only then is a duration measured."""
    rng, padded = np.random.default_rng(0), [np.pad(e.call.samples, len(e.call.samples)) for e in calls]
    noisy = (each + rng.normal(0, each.std() / 100, len(each)) for each in padded)
    return [clip(Sound(samples, each.around.rate)) for samples, each in zip(noisy, calls)]


def leaks(calls, speed):
    """For each unit of pitch, when the calls are played faster. That truly changes their duration."""
    played = [each._replace(around=Sound(each.around.samples, each.around.rate * speed)) for each in calls]
    found = differences(calls, played)
    return {name: found[name] / found["pitch"] for name in ("timing", "shape", "spectrum")}


def limits(trials, cause):
    rows = trials[cause]
    return {
        name: float(f"{MARGINS[cause] * trim_mean([r[name] for r in rows], 0.03):.2g}") for name in rows[0]
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, default=DATA)
    data, trials = parser.parse_args().data, {cause: [] for cause in MARGINS}
    for individuals in (read(data) for read in TUNED_ON.values()):
        calls = [call for own in individuals[:: len(individuals) // INDIVIDUALS] for call in own]
        if not isinstance(calls[0], Clicks):
            trials["pitch"] += [leaks(calls, speed) for speed in SPEEDS]
            for name, plain, heard in recordings(calls):
                trials["codec" if name in CODECS else "noise"].append(differences(plain, heard))
            trials["loose"] += [differences(plain, heard) for _, plain, heard in recordings(loosened(calls))]
    codec, noise = limits(trials, "codec"), limits(trials, "noise")
    least = {name: max(codec[name], noise[name]) for name in codec}
    print("_LEAST =", least | {"duration": limits(trials, "loose")["duration"]})
    print("_LEAKS =", limits(trials, "pitch"))


if __name__ == "__main__":
    main()
