"""A small field survey on disk, for the tests of searching."""

from pathlib import Path

from arcwise import write_table
from arcwise.signals.synthesis import recording

KINDS = ("chirrup", "trill")


def write_survey(folder, seconds=20, names=("20250501_055950", "20250501_070000")):
    """Write ``recordings``, ``truth.csv`` and ``marks.txt`` (three of each kind), and return the truth."""
    truth = []
    for seed, name in enumerate(names):
        path = Path(folder, "recordings", f"{name}.wav")
        truth += recording(seconds, 12, seed, kinds=KINDS, snr=10, path=path)[1]
    write_table(truth, Path(folder, "truth.csv"), "csv")
    marks = [event for kind in KINDS for event in [e for e in truth if e.label == kind][:3]]
    write_table(marks, Path(folder, "marks.txt"))
    return truth
