"""Fitting five examples and searching, beside the usual correlation of denoised mel spectrograms."""

import sys
from pathlib import Path
from subprocess import run
from tempfile import TemporaryDirectory

import librosa
import numpy as np
import soundfile
from scipy.signal import find_peaks
from skimage.feature import match_template

from arcwise import Finder, write_table
from arcwise.signals.synthesis import recording
from benchmarks.timing import Row

PEER = "mel correlation"

# The high-water mark is read from /proc, since a child's `ru_maxrss` starts at its parent's.
LONG_SEARCH = """
import re, sys, arcwise
finder = arcwise.Finder(n_jobs=2).fit(arcwise.read_table(sys.argv[1]))
count = sum(1 for _ in finder.find(sys.argv[2]))
peak = int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
print(f"{count} hits, {peak / 1024:.0f} MB at the peak")
"""


def correlate(marks, path):
    samples, rate = librosa.load(path, sr=None)
    length = np.median([mark.duration for mark in marks])
    hop = int(rate * np.clip(length / 30, 0.002, 0.012))
    size = max(256, 1 << (2 * hop - 1).bit_length())
    power = librosa.feature.melspectrogram(y=samples, sr=rate, n_fft=size, hop_length=hop, n_mels=40)
    levels = librosa.power_to_db(power)
    levels -= np.median(levels, axis=1, keepdims=True)
    templates = [levels[:, int(mark.start * rate / hop) : int(mark.end * rate / hop) + 1] for mark in marks]
    traces = [match_template(levels, template)[0] for template in templates]
    shortest = min(map(len, traces))
    mean = np.mean([trace[:shortest] for trace in traces], axis=0)
    return find_peaks(mean, height=0.3, distance=0.7 * length * rate / hop)[0]


def search(marks, path, n_jobs=1):
    return list(Finder(n_jobs=n_jobs).fit(marks).find(path))


def marked_recording(path, seconds, rate, scale):
    """A call every five calls' lengths or so, and the first five of one kind."""
    sound, events = recording(seconds, int(seconds / scale / 2), rate=rate, scale=scale, path=path)
    return sound, [event for event in events if event.label == "chirrup"][:5]


def repeated(path, sound, times):
    with soundfile.SoundFile(path, "w", sound.rate, 1, "PCM_16") as file:
        for _ in range(times):
            file.write(sound.samples)
    return path


def long_search(table, path, work):
    printed = []

    def once():
        words = [sys.executable, "-c", LONG_SEARCH, table, path]
        printed.append(run(words, check=True, capture_output=True, text=True).stdout.strip())

    return Row(work, once, cores=2, note=lambda: printed[-1])


def rows():
    with TemporaryDirectory() as scratch:
        path, table = Path(scratch, "calls.wav"), Path(scratch, "marks.csv")
        for seconds, rate, scale in [(60, 16000, 1), (120, 44100, 1 / 4), (300, 44100, 4), (600, 16000, 1)]:
            sound, marks = marked_recording(path, seconds, rate, scale)
            yield Row(
                f"Finder: {0.4 * scale:g} s calls in {seconds // 60} min at {rate / 1000:g} kHz",
                lambda marks=marks: search(marks, path),
                PEER,
                lambda marks=marks: correlate(marks, path),
                target=3,
            )
        hour = repeated(Path(scratch, "hour.wav"), sound, 6)
        yield Row(
            "Finder: one hour at 16 kHz on two cores",
            lambda: search(marks, hour, 2),
            "arcwise on one",
            lambda: search(marks, hour),
            cores=2,
        )
        write_table(marks, table, format="csv")
        yield long_search(table, hour, "Finder: one hour at 16 kHz, in a new process")
        yield long_search(table, repeated(hour, sound, 60), "Finder: ten hours at 16 kHz, in a new process")
