"""Score template matching, the usual way to search by example, on the tasks of `search`.

python -m benchmarks.accuracy.search_peers [--data DIR]

There are six recipes: the correlation of spectrograms, the same for denoised mel spectrograms, and
subsequence DTW of MFCCs, each with the best or the mean of the five marks' scores. They keep to the marks'
band. Each set gets the recipe and the threshold that are best for it in hindsight. Needs the bench extra.
"""

import argparse
import math
import warnings
from collections import defaultdict
from functools import cache
from itertools import groupby
from pathlib import Path

import librosa
import numpy as np
import soundfile
from scipy.signal import find_peaks
from skimage.feature import match_template

from arcwise import Event
from benchmarks.accuracy.field_tasks import field_tasks
from benchmarks.timing import DATA

VIEWS = "spectrogram", "mel", "mfcc"
THRESHOLDS = np.linspace(0, 1, 101)


@cache
def decibels(path, rate, hop):
    samples, _ = librosa.load(path, sr=rate)
    size = 2 ** math.ceil(math.log2(max(2 * hop, 64)))
    power = np.abs(librosa.stft(samples, n_fft=size, hop_length=hop)) ** 2
    return librosa.power_to_db(power, ref=np.max)


def picture(path, rate, hop, band, view):
    """A row for each bin or coefficient, and a column for each frame."""
    levels = decibels(path, rate, hop)
    if view == "spectrogram":
        low, high = (int(2 * edge / rate * (len(levels) - 1)) for edge in band)
        return levels[low : high + 2]
    bins = {"n_mels": min(32, len(levels) // 2), "fmin": band[0], "fmax": band[1]}
    mel = librosa.feature.melspectrogram(S=librosa.db_to_power(levels), sr=rate, **bins)
    mel = librosa.power_to_db(mel, ref=np.max)
    if view == "mel":
        return mel - np.median(mel, axis=1, keepdims=True)
    mfcc = librosa.feature.mfcc(S=mel, n_mfcc=13)
    return (mfcc - mfcc.mean(axis=1, keepdims=True)) / (mfcc.std(axis=1, keepdims=True) + 1e-9)


def similarity(template, scene, view):
    """With the template centred on each frame of the scene."""
    width = template.shape[1]
    if view == "mfcc":
        costs = librosa.sequence.dtw(template, scene, metric="cosine", subseq=True, backtrack=False)
        return np.roll(1 - costs[-1] / width, -(width // 2))
    return np.pad(match_template(scene, template)[0], (width // 2, (width - 1) // 2), constant_values=-1)


def hits_by_recipe(task):
    rate = soundfile.info(task.marks[0].path).samplerate
    low = min(mark.low or 0 for mark in task.marks)
    high = min(max(mark.high or rate for mark in task.marks), rate / 2)
    rate = min(rate, 2000 * math.ceil(1.1 * high / 1000))
    length = np.median([mark.duration for mark in task.marks])
    hop = max(2, int(rate * min(length / 16, 0.024)))
    frame_rate, hits = rate / hop, defaultdict(list)
    for view in VIEWS:
        templates = []
        for mark in task.marks:
            first, last = int(mark.start * frame_rate), int(mark.end * frame_rate)
            templates.append(picture(mark.path, rate, hop, (low, high), view)[:, first : last + 2])
        for path in task.recordings:
            scene = picture(path, rate, hop, (low, high), view)
            traces = [similarity(each, scene, view) for each in templates if each.shape[1] < scene.shape[1]]
            for combine in (np.max, np.mean) if traces else ():
                scores = combine(traces, axis=0)
                for peak in find_peaks(scores, distance=max(1, 0.7 * length * frame_rate))[0]:
                    start, end = max(peak / frame_rate - length / 2, 0), peak / frame_rate + length / 2
                    hits[view, combine].append(Event(path, start, end, score=scores[peak]))
    decibels.cache_clear()
    return hits


def best_figures(tasks):
    """The best mean AP of any recipe, and the best mean F of any recipe at any threshold."""
    figures = defaultdict(list)
    for task in tasks:
        for recipe, hits in hits_by_recipe(task).items():
            scores, outcomes = task.judged(hits)
            figures[recipe].append([task.figures(scores, outcomes, least) for least in THRESHOLDS])
    return np.max([np.mean(own, axis=0) for own in figures.values()], axis=(0, 1))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, default=DATA)
    data = parser.parse_args().data
    warnings.simplefilter("ignore")
    print(f"{'':24}    AP     F")
    for start in "same", "marks":
        rows = []
        for name, tasks in groupby(field_tasks(data, [start]), lambda task: task.source):
            rows.append(best_figures(tasks))
            print("  {:22}{:6.3f}{:6.3f}".format(name, *rows[-1]), flush=True)
        print("{:24}{:6.3f}{:6.3f}".format(start, *np.mean(rows, axis=0)))


if __name__ == "__main__":
    main()
