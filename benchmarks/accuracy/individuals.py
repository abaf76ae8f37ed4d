"""Real calls of one type, as a list for each individual. Each sound has its surroundings, if it had any."""

import csv
from collections import defaultdict
from functools import partial

from arcwise import Sound
from arcwise.io.items import as_items
from arcwise.views.noise import Surrounded, widened
from benchmarks.accuracy.field_tasks import marks_of, rows_of
from benchmarks.accuracy.labelled import coda_of

CALLS, MOST = 5, 60  # Of an individual, and individuals of a set.


def words(digit, data):
    """Six speakers are too few, so each run of takes stands for an individual."""
    rows = [row for row in rows_of(data / "spoken-digits" / "labels.csv") if row["label"] == digit]
    rows.sort(key=lambda row: (row["group"], int(row["take"])))
    return _in_runs(list(map(clip, as_items([data / "spoken-digits" / row["path"] for row in rows]))))


def syllables(bird, label, data):
    """Each run of one bird's renditions stands for an individual."""
    return _in_runs(_surrounded(marks_of(data / "repertoires" / bird / "labels.csv")[label]))


def field_calls(name, label, data):
    """Each recording is of another individual, against another background."""
    found = defaultdict(list)
    for mark in marks_of(data / "field" / name / "labels.csv")[label]:
        found[mark.path].append(mark)
    return [_surrounded(own[:CALLS]) for own in found.values() if len(own) >= CALLS]


def codas(kind, data):
    """Each whale, or where that is not known each social unit, on each day."""
    found = defaultdict(list)
    with (data / "whale-codas" / "DominicaCodas.csv").open(encoding="utf-8-sig", newline="") as file:
        for row in (row for row in csv.DictReader(file) if row["CodaType"] == kind):
            found[row["IDN"], row["Unit"], row["Date"]].append(coda_of(row))
    return [own[:CALLS] for own in found.values() if len(own) >= CALLS][:MOST]


def clip(sound):
    return Surrounded(Sound(sound.samples, sound.rate), 0, len(sound.samples))


def _surrounded(marks):
    return list(map(Surrounded.of, marks, as_items(list(map(widened, marks)))))


def _in_runs(calls):
    return [calls[first : first + CALLS] for first in range(0, len(calls) - CALLS + 1, CALLS)][:MOST]


TUNED_ON = {
    "four": partial(words, "4"),
    "six": partial(words, "6"),
    "Bengalese finch": partial(syllables, "bengalese-finch-bl26lb16", "b"),
    "canary": partial(syllables, "canary-llb3", "3"),
    "mallard": partial(field_calls, "mallard", "Anas_platyrhynchos"),
    "5R1 codas": partial(codas, "5R1"),
}
SET_ASIDE = {
    "seven": partial(words, "7"),
    "zebra finch": partial(syllables, "zebra-finch-g402", "i"),
    "stone-curlew": partial(field_calls, "stone-curlew", "Burhinus_oedicnemus"),
    "1+1+3 codas": partial(codas, "1+1+3"),
}
SETS = TUNED_ON | SET_ASIDE
