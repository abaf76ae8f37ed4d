"""Score `segment`, `discover` and `transcribe`, as they are shipped, on recordings with every unit marked.

python -m benchmarks.accuracy.repertoire [--data DIR] [--peers]

The peers cut by an amplitude threshold, group by UMAP and HDBSCAN on padded spectrograms, and name by an SVM.
Their settings are the best in hindsight for each set. They need librosa and umap-learn.
"""

import argparse
import warnings
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
from scipy.ndimage import uniform_filter1d
from scipy.signal import butter, sosfiltfilt
from sklearn.cluster import HDBSCAN
from sklearn.svm import SVC

from arcwise import Event, Recognizer, Sound, discover, segment
from benchmarks.accuracy.songs import print_scores, songs
from benchmarks.timing import DATA


def scores(song):
    found = {"cut": song.cut(list(segment(song.recordings)))}
    if song.is_typed:
        found["types"] = song.types(discover(song.recordings).events)
    if song.tested:
        found["errors"] = song.errors(list(Recognizer().fit(song.taught).transcribe(song.tested)))
    return found


def peer_scores(song):
    from umap import UMAP

    units = max(threshold_cuts(song), key=song.cut)
    found = {"cut": song.cut(units)}
    if song.is_typed:
        seconds = np.quantile([unit.duration for unit in song.units], 0.98)
        pictures = padded(units, seconds)
        plane = UMAP(random_state=0).fit_transform(pictures)
        groupings = (HDBSCAN(size).fit_predict(plane) for size in (5, 10, 20, 40))
        found["types"] = max(song.types(labelled(units, labels)) for labels in groupings)
    if song.tested:
        model = SVC(C=10).fit(padded(song.taught, seconds), [unit.label for unit in song.taught])
        found["errors"] = song.errors(labelled(units, model.predict(pictures)))
    return found


def threshold_cuts(song):
    """The units of each band, smoothing, threshold, least gap and least length."""
    length, sounds = np.median([unit.duration for unit in song.units]), list(map(Sound.read, song.recordings))
    for low, smoothing in product((0.012, 0.03, 0.08), (length / 30, length / 8)):
        levels = [level_of(sound, low, smoothing) for sound in sounds]
        for decibels, gap, least in product(
            (4, 7, 10, 14, 18, 23), (length / 25, length / 8), (length / 8, length / 3)
        ):
            units = [
                Event(path, start, min(end, sound.duration))
                for path, sound, (level, step) in zip(song.recordings, sounds, levels)
                for start, end in runs(level > decibels, step, gap)
                if end - start > least
            ]
            if len(units) < 3 * len(song.units):
                yield units


def level_of(sound, low, smoothing):
    """Decibels over the floor, above a share of the sample rate; and the seconds between them."""
    power = sosfiltfilt(butter(4, 2 * low, "high", output="sos"), sound.samples) ** 2
    size = max(int(smoothing * sound.rate), 1)
    level = 10 * np.log10(uniform_filter1d(power, size)[:: (step := max(size // 4, 1))].clip(1e-14))
    return level - np.quantile(level, 0.15), step / sound.rate


def runs(is_loud, step, gap):
    starts, ends = np.flatnonzero(np.diff(np.r_[0, is_loud, 0])).reshape(-1, 2).T * step
    is_apart = starts[1:] - ends[:-1] > gap
    return zip(starts[np.r_[True, is_apart]], ends[np.r_[is_apart, True]]) if len(starts) else ()


def padded(units, seconds):
    return np.array(
        [picture(Sound.read(u.path, u.start, min(u.end, u.start + seconds)), seconds) for u in units]
    )


def picture(sound, seconds):
    """32 bands by 32 frames, which span so many seconds."""
    import librosa

    hop = int(seconds * sound.rate / 31) + 1
    power = librosa.feature.melspectrogram(
        y=sound.samples, sr=sound.rate, n_fft=512, hop_length=hop, n_mels=32, fmin=400
    )
    return librosa.util.pad_center(librosa.power_to_db(power, ref=np.max, top_db=40) + 40, size=32).ravel()


def labelled(units, labels):
    return [replace(unit, label=str(label)) for unit, label in zip(units, labels)]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, default=DATA)
    parser.add_argument("--peers", action="store_true", help="score the peers instead")
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    print_scores({song.name: (peer_scores if args.peers else scores)(song) for song in songs(args.data)})


if __name__ == "__main__":
    main()
