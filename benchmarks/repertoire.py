"""Cutting, grouping and contrasting, beside a threshold on a spectrogram, UMAP and HDBSCAN, and PERMANOVA."""

import sys
from pathlib import Path
from subprocess import run
from tempfile import TemporaryDirectory

import numpy as np

from arcwise import contrast, discover, segment, write_table
from arcwise.models.contrasting import Design
from arcwise.signals.synthesis import calls, recording
from benchmarks.accuracy.contrast import columns_of, permanova
from benchmarks.repertoire_peer import threshold, umap_and_hdbscan
from benchmarks.timing import Row, command, script

RATE, SCALE = 44100, 1 / 4  # Calls of 0.1 s, as in birdsong.
UNITS = 2000  # In one recording.

PEER = """
from benchmarks.repertoire_peer import threshold, umap_and_hdbscan
umap_and_hdbscan({path!r}, threshold({path!r}))
"""

# The high-water mark is read from /proc, since a child's `ru_maxrss` starts at its parent's.
MANY_UNITS = """
import re, sys, arcwise
found = arcwise.discover(sys.argv[1], n_jobs=2)
peak = int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
print(f"{len(found.typical)} types, {peak / 1024:.0f} MB at the peak")
"""


def song(path, seed):
    return recording(600, UNITS, seed, rate=RATE, scale=SCALE, snr=20, path=path)[1]


def in_a_new_process(table, units):
    printed = []

    def once():
        words = [sys.executable, "-c", MANY_UNITS, table]
        printed.append(run(words, check=True, capture_output=True, text=True).stdout.strip())

    write_table(units, table)
    work = f"discover: group {len(units):,} units, in a new process"
    return Row(work, once, cores=2, note=lambda: printed[-1])


def contrasting(count):
    sounds, labels = calls(count // 2, kinds=["rise", "fall"])
    individuals = np.arange(count) // 5
    design = Design.of(np.arange(count) * 2 // count, individuals)
    return Row(
        f"contrast: {count} calls of {count // 5} individuals",
        lambda: contrast(sounds, labels, individuals, n_jobs=1),
        "PERMANOVA on `measure`",
        lambda: permanova(design, columns_of(sounds)),
    )


def rows():
    with TemporaryDirectory() as scratch:
        path = Path(scratch, "song.wav")
        units = song(path, 0)
        yield Row(
            "segment: 10 min at 44.1 kHz",
            lambda: list(segment(path, n_jobs=1)),
            "mel threshold",
            lambda: threshold(path),
        )
        yield Row(
            f"discover: group {UNITS:,} units",
            lambda: discover(units, n_jobs=1),
            "UMAP and HDBSCAN",
            lambda: umap_and_hdbscan(path, [(unit.start, unit.end) for unit in units]),
        )
        yield Row(
            "`arcwise discover`, 10 min at 44.1 kHz",
            command("discover", path),
            "mel threshold, UMAP and HDBSCAN",
            script(PEER.format(path=str(path))),
        )
        yield from (contrasting(count) for count in (40, 600))
        many = list(units)
        for count in 2000, 20_000, 200_000:  # The last takes 5 GB of disk.
            for seed in range(len(many) // UNITS, count // UNITS):
                many += song(path.with_stem(f"song{seed}"), seed)
            yield in_a_new_process(Path(scratch, "units.csv"), many)
