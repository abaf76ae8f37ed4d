"""Fit the recogniser's starting weights, limits and confidence, and write ``_fitted.json``.

python -m tuning.recognizer [--data DIR] --birdnet FILE [--output FILE] [--cache DIR] [--left-out DIR]

With --left-out, a file is also written there for each set, fitted without it. The accuracy benchmarks take
that folder. The cache holds the tasks' distances: empty it when a view changes.
"""

import argparse
import json
import pickle
from pathlib import Path

from arcwise.models.recognizer._novelty import EVIDENCE
from arcwise.models.recognizer._settings import FITTED, FITTED_FILE
from arcwise.views.encoder._memory import MEMORY
from benchmarks.accuracy import labelled
from benchmarks.timing import DATA
from tuning import recognizer_tasks as tasks
from tuning.recognizer_limits import fit_limits
from tuning.recognizer_weights import fit_table

WHISPER = "openai/whisper-base"
# One example cannot say whether a word or its speaker is wanted, and each bat is in one recording.
WEIGHED = [name for name in labelled.SOUNDS + labelled.FURTHER if name not in ("speakers", "bats")]
EVERY = labelled.SCORED + labelled.FURTHER
N_TASKS = {"built in": 100, "birdnet": 20, "whisper": 20, "other": 10}  # From each set, for each table.


def gather(data, birdnet, cache):
    """The tasks for each table of weights, and for the limits."""

    def each_set(part, names, make):
        for name in names:
            file = cache and cache / f"{part} {name}.pickle"
            if file and file.exists():
                yield from pickle.loads(file.read_bytes())
                continue
            print(f"Measuring {name}, for {part}", flush=True)
            yield from (made := make(name))
            if file:
                file.write_bytes(pickle.dumps(made))

    def one_shot(table, name, encoders):
        return tasks.one_shot_tasks(data, name, encoders, N_TASKS[table])

    MEMORY.capacity = 4 << 30  # Enough for a whole set, so that no clip is encoded twice.
    plans = {
        "limits": (EVERY, lambda name: tasks.open_tasks(data, name)),
        "built in": (WEIGHED, lambda name: one_shot("built in", name, [None])),
        "birdnet": (WEIGHED, lambda name: one_shot("birdnet", name, [birdnet])),
        "whisper": (WEIGHED, lambda name: one_shot("whisper", name, [WHISPER])),
        "other": (WEIGHED, lambda name: one_shot("other", name, tasks.stand_ins(birdnet, WHISPER))),
    }
    return {part: list(each_set(part, *plan)) for part, plan in plans.items()}


def fit(gathered, without=()):
    """Each part is fitted with those before it in place."""
    for part in "built in", "birdnet", "whisper", "other":
        FITTED["weights"][part] = fit_table(
            part, [task for task in gathered[part] if task.set not in without]
        )
    fit_limits([task for task in gathered["limits"] if task.set not in without], without)
    sets = {str(source) for own in gathered.values() for task in own for source in task.sources}
    about = {"script": "tuning/recognizer.py", "data": sorted(sets - set(without)), "evidence": EVIDENCE}
    rounded = json.loads(json.dumps(FITTED), parse_float=lambda text: round(float(text), 3))
    return json.dumps(about | rounded, indent=1) + "\n"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, default=DATA)
    parser.add_argument("--birdnet", required=True, help="BirdNET 2.4, as a .tflite or .onnx file")
    parser.add_argument("--output", type=Path, default=FITTED_FILE)
    parser.add_argument("--cache", type=Path)
    parser.add_argument("--left-out", type=Path)
    arguments = parser.parse_args()
    for folder in filter(None, (arguments.cache, arguments.left_out)):
        folder.mkdir(parents=True, exist_ok=True)
    gathered = gather(arguments.data, arguments.birdnet, arguments.cache)
    arguments.output.write_text(fit(gathered), encoding="utf-8")
    for names in dict.fromkeys(map(labelled.relatives, EVERY if arguments.left_out else ())):
        print(f"Fitting without {', '.join(names)}", flush=True)
        text = fit(gathered, names)
        for name in names:
            (arguments.left_out / f"{name}.json").write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
