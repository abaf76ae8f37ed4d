"""A small survey at three sites, and a table of hits on it that no search had to make."""

import csv
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

from arcwise import write_table
from arcwise.signals.synthesis import recording
from arcwise.study import database

KINDS = "chirrup", "trill"
# The wood's recorder missed a day, and one recording runs over midnight.
NAMES = "marsh/20250501_053000", "marsh/20250502_053000", "marsh/20250502_235956", "quarry/20250501_053000"
NAMES += "wood/20250501_053000", "wood/20250503_053000"


def write_study(folder):
    """Write ``sites`` and ``hits.csv``, and return the hits, best first. The quarry has no chirrup."""
    truth = []
    for seed, name in enumerate(NAMES):
        kinds = KINDS[1:] if name.startswith("quarry") else KINDS
        truth += recording(8, 4, seed, kinds=kinds, snr=10, path=str(Path(folder, "sites", f"{name}.wav")))[1]
    hits = [replace(event, score=round(0.99 - 0.03 * at, 2)) for at, event in enumerate(truth)]
    write_table(hits, Path(folder, "hits.csv"))
    return hits


@contextmanager
def limited(pragma):
    """Every study's database is opened with this setting."""
    connect = database._connect

    def limiting(path):
        (connection := connect(path)).execute(f"PRAGMA {pragma}")
        return connection

    with patch.object(database, "_connect", limiting):
        yield


def rows(path):
    with Path(path).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def brief(events):
    """What a verdict says, whatever the spelling of its path and the rounding of its table."""
    return [("/".join(Path(e.path).parts[-2:]), round(e.start, 3), e.label, e.verdict) for e in events]


def judged(*pairs):
    return brief(replace(event, verdict=verdict) for event, verdict in pairs)


def shortlists(review):
    """In a form that can be compared between studies."""
    search = review.study.search
    return {
        label: (sorted((paths[each["file"]], each.tobytes()[4:]) for each in sketches), sorted(snippets))
        for label in search.shortlisted
        for paths, sketches, snippets in [search.shortlist(label)]
    }
