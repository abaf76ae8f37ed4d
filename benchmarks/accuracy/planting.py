"""Real calls by individual, and changes of each kind to plant in them."""

import csv
from collections import defaultdict

import numpy as np
from scipy.fft import irfft, rfft, rfftfreq

from arcwise import Clicks, Sound
from arcwise.io.items import as_items
from benchmarks.accuracy.field_tasks import marks_of, rows_of
from benchmarks.accuracy.labelled import coda_of

CALLS = 5  # Of an individual.
SHARES = np.linspace(0, 1, 200)


def words(data, digit):
    """Six speakers are too few, so each run of takes stands for an individual."""
    rows = sorted(
        (row for row in rows_of(data / "spoken-digits" / "labels.csv") if row["label"] == digit),
        key=lambda row: (row["group"], int(row["take"])),
    )
    return _in_runs(as_items([data / "spoken-digits" / row["path"] for row in rows]))


def syllables(table, label):
    """Each run of one bird's renditions stands for an individual."""
    return _in_runs(as_items(marks_of(table)[label]))


def codas(data, kind):
    """Each whale, or where that is not known each social unit, on each day."""
    found = defaultdict(list)
    with (data / "whale-codas" / "DominicaCodas.csv").open(encoding="utf-8-sig", newline="") as file:
        for row in (row for row in csv.DictReader(file) if row["CodaType"] == kind):
            found[row["IDN"], row["Unit"], row["Date"]].append(coda_of(row))
    return [own[:CALLS] for own in found.values() if len(own) >= CALLS]


def _in_runs(sounds):
    bare = [Sound(each.samples, each.rate) for each in sounds]
    return [bare[first : first + CALLS] for first in range(0, len(bare) - CALLS + 1, CALLS)]


def warped(sound, length, times, speeds):
    """So many times as long, by overlap-add of pieces that are chosen to fit (WSOLA).

    At each of the `SHARES` of the result, ``times`` has the share of the original and ``speeds`` its pitch.
    """
    samples = np.pad(sound.samples, half := max(min(len(sound.samples) // 16, round(0.012 * sound.rate)), 8))
    places, taper = np.arange(-half, half), np.hanning(2 * half + 1)[:-1]
    fine = irfft(rfft(samples), 8 * len(samples)) * 8
    result, wanted = np.zeros(round(length * len(sound.samples)) + 3 * half), None
    for middle in range(half, len(result) - half, half):
        share = (middle - half) / (len(result) - 3 * half)
        around = half + np.interp(share, SHARES, times) * len(sound.samples)
        tried = around + np.arange(-half // 2, half // 2 + 1)[:, None]
        reads = tried + np.interp(share, SHARES, speeds) * places
        pieces = fine.take((8 * reads).round().astype(int), mode="clip")
        best = len(pieces) // 2 if wanted is None else (pieces[:, :half] @ wanted).argmax()
        result[middle - half : middle + half] += taper * pieces[best]
        wanted = pieces[best, half:]
    return Sound(result[half : -2 * half], sound.rate)


def changed(item, kind=None, size=0.0):
    """With a change of this kind, and of about this share. Every sound is made anew, changed or not."""
    sizes = defaultdict(float, {kind: size})
    length, bend = 1 + sizes["duration"], sizes["timing"]
    if isinstance(item, Clicks):
        shares = (item.times - item.times[0]) / np.ptp(item.times)
        return Clicks((shares + bend * np.sin(np.pi * shares) / 2) * np.ptp(item.times) * length)
    speeds = (1 + sizes["pitch"]) * (1 + 2 * sizes["shape"] * (SHARES - 0.5))
    samples = warped(item, length, SHARES - bend * np.sin(np.pi * SHARES) / 2, speeds).samples
    octaves = np.log2(rfftfreq(len(samples)).clip(0.02) / 0.1)
    return Sound(irfft(rfft(samples) * 10 ** (sizes["spectrum"] * octaves), len(samples)), item.rate)


def as_sound(train, rate=4000):
    """So that `measure` can take it."""
    samples = np.zeros(round(np.ptp(train.times) * rate) + 9)
    samples[np.round((train.times - train.times[0]) * rate).astype(int) + 4] = 1
    return Sound(samples, rate)
