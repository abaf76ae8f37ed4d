"""Score the usual recipes on the same splits, and print the rows of recognition_peers.csv.

python -m benchmarks.accuracy.recognition_peers [--data DIR] [--birdnet FILE] [--whisper] [SET...]

MiniRocket needs the aeon package. The band and hop are fitted to each set, as a careful user would fit them.
"""

import argparse
import warnings
from itertools import pairwise
from pathlib import Path

import librosa
import numba
import numpy as np
import soxr
from ripser import ripser
from scipy.linalg import eigh
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression, RidgeClassifierCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, normalize

from arcwise import Sound
from arcwise.views.encoder import open_encoder
from arcwise.views.filters import pooled
from benchmarks.accuracy import labelled
from benchmarks.timing import DATA

COSINE, EUCLIDEAN, ANGLE = range(3)


@numba.njit(nogil=True)
def _dtw(cost):
    row = np.full(cost.shape[1] + 1, np.inf, dtype=np.float32)
    diagonal = np.float32(0)
    for i in range(cost.shape[0]):
        for j in range(cost.shape[1]):
            diagonal, row[j + 1] = row[j + 1], cost[i, j] + min(diagonal, row[j + 1], row[j])
        diagonal = np.float32(np.inf)
    return row[-1] / (cost.shape[0] + cost.shape[1])


def dtw_matrix(curves, ground):
    if ground != EUCLIDEAN:
        curves = [c / (np.linalg.norm(c, axis=1, keepdims=True) + 1e-12) for c in curves]
    frames = np.concatenate(curves).astype(np.float32)
    squares = (frames**2).sum(axis=1)
    ends = np.cumsum([0] + [len(c) for c in curves])
    matrix = np.zeros((len(curves), len(curves)))
    for i in range(len(curves) - 1):
        own, rest = slice(ends[i], ends[i + 1]), slice(ends[i + 1], None)
        cost = frames[rest] @ frames[own].T
        if ground == COSINE:
            cost = 1 - cost
        elif ground == ANGLE:
            cost = np.arccos(np.minimum(cost, 1))
        else:
            cost = np.sqrt(np.maximum(squares[rest, None] + squares[own] - 2 * cost, 0))
        for j in range(i + 1, len(curves)):
            matrix[i, j] = _dtw(cost[ends[j] - ends[i + 1] : ends[j + 1] - ends[i + 1]])
    return matrix + matrix.T


def nearest(data, matrix):
    return lambda train, test: data.labels[train][matrix[np.ix_(test, train)].argmin(axis=1)]


def trained(data, vectors, model):
    estimator = {
        "logistic": make_pipeline(
            StandardScaler(), LogisticRegression(max_iter=300, class_weight="balanced")
        ),
        "forest": RandomForestClassifier(200, random_state=0, class_weight="balanced"),
        "ridge": make_pipeline(StandardScaler(with_mean=False), RidgeClassifierCV(np.logspace(-3, 3, 10))),
    }[model]
    names, codes = np.unique(data.labels, return_inverse=True)
    return lambda train, test: names[estimator.fit(vectors[train], codes[train]).predict(vectors[test])]


def stretched(curve, steps, clock=None):
    clock = np.arange(len(curve)) if clock is None else clock
    return np.stack(
        [np.interp(np.linspace(0, clock[-1], steps), clock, column) for column in curve.T], axis=1
    )


def minirocket(curves):
    from aeon.transformations.collection.convolution_based import MiniRocket

    return MiniRocket(random_state=0).fit_transform(np.stack([stretched(c, 64).T for c in curves]))


def published_vector(samples, decibels):
    """The 156 geometric features, with 200 points in the cloud to keep Ripser quick."""
    bands = decibels.reshape(len(decibels), 16, -1).mean(axis=2)

    def log_covariance(window):
        values, vectors = eigh(np.cov(window.T) + 1e-4 * np.eye(16))
        return (vectors * np.log(np.maximum(values, 1e-10))) @ vectors.T

    track = [log_covariance(bands[k : k + 64]) for k in range(0, max(len(bands) - 63, 1), 32)]
    path = sum(np.linalg.norm(a - b) for a, b in pairwise(track))
    direct = np.linalg.norm(track[0] - track[-1])
    cloud = np.stack([samples[:-20], samples[10:-10], samples[20:]], axis=1)
    cloud = cloud[np.random.RandomState(42).permutation(len(cloud))[:200]]
    topology = []
    for diagram in ripser((cloud - cloud.mean(axis=0)) / (cloud.std(axis=0) + 1e-12))["dgms"]:
        diagram = diagram[np.isfinite(diagram[:, 1])]
        life = diagram[:, 1] - diagram[:, 0]
        topology += [0.0] * 8 if not len(life) else [
            len(life), life.mean(), life.std(), life.max(), np.percentile(life, 75),
            diagram[:, 0].mean(), (life**2).sum(), np.sqrt((life**2).sum()) / len(life)]  # fmt: skip
    return np.r_[
        log_covariance(bands)[np.triu_indices(16)], path, direct, path - direct, len(track), topology
    ]


def mel_power(data, bins):
    """Mel frames with the hop fitted to the set's clip length, as a careful user would choose it."""
    rate = min(sound.rate for sound in data.items)
    hop = np.clip(np.median([sound.duration for sound in data.items]) / 50, 0.001, 0.04)
    window = 2 ** int(np.ceil(np.log2(max(2.5 * min(hop, 0.016) * rate, 256))))
    options = {"sr": rate, "n_fft": window, "hop_length": int(hop * rate), "n_mels": bins}
    waves = (librosa.resample(sound.samples, orig_sr=sound.rate, target_sr=rate) for sound in data.items)
    return [librosa.feature.melspectrogram(y=x, **options).T + 1e-20 for x in waves]


def sound_peers(data):
    power = mel_power(data, 32)
    decibels = [librosa.power_to_db(p, ref=np.max, amin=1e-20) for p in power]
    mfcc = [librosa.feature.mfcc(S=d.T, n_mfcc=13).T for d in decibels]
    moving = [np.hstack([m, librosa.feature.delta(m, width=5, axis=0, mode="nearest")]) for m in mfcc]
    normalised = [(m - m.mean(axis=0)) / (m.std(axis=0) + 1e-9) for m in moving]
    yield "normalised MFCC + DTW", nearest(data, dtw_matrix(normalised, COSINE))
    yield "MFCC + DTW", nearest(data, dtw_matrix(moving, EUCLIDEAN))
    yield "published Fisher-Rao DTW", nearest(data, dtw_matrix([np.sqrt(p / p.max()) for p in power], ANGLE))
    summary = np.array([np.r_[m.mean(axis=0), m.std(axis=0)] for m in moving])
    yield "MFCC statistics + logistic", trained(data, summary, "logistic")
    yield "MFCC statistics + forest", trained(data, summary, "forest")
    yield "log-mel + MiniRocket", trained(data, minirocket(decibels), "ridge")
    vectors = np.array([published_vector(sound.samples, d) for sound, d in zip(data.items, decibels)])
    yield "published 156 features + logistic", trained(data, vectors, "logistic")
    yield "published 156 features + forest", trained(data, vectors, "forest")


def stroke_peers(data):
    def scaled(points):
        return (points - points.mean(axis=0)) / points.std(axis=0).mean()

    def by_length(points):
        return stretched(
            points, 32, np.r_[0, np.cumsum(np.linalg.norm(np.diff(points, axis=0), axis=1) + 1e-9)]
        )

    shapes = [scaled(by_length(one.points)) for one in data.items]
    yield "position + DTW", nearest(data, dtw_matrix(shapes, EUCLIDEAN))
    yield "direction + DTW", nearest(data, dtw_matrix([np.diff(s, axis=0) for s in shapes], COSINE))
    complex_shapes = np.array([(s[:, 0] + 1j * s[:, 1]) / np.linalg.norm(s) for s in shapes])
    yield "Protractor", nearest(data, -np.abs(complex_shapes @ complex_shapes.conj().T))
    yield "MiniRocket", trained(data, minirocket([scaled(one.points) for one in data.items]), "ridge")


def click_peers(data):
    gaps = np.array([np.pad(one.intervals, (0, 10 - len(one.times))) for one in data.items])
    vectors = np.c_[gaps, gaps.sum(axis=1), (gaps > 0).sum(axis=1)]
    yield "intervals + nearest", nearest(data, np.linalg.norm(vectors[:, None] - vectors, axis=2))
    yield "intervals + logistic", trained(data, vectors, "logistic")
    yield "intervals + forest", trained(data, vectors, "forest")


def birdnet_peers(data, file):
    """The mean embedding of 3 s windows, with a short clip centred in silence."""
    encoder, (names, codes) = open_encoder(file), np.unique(data.labels, return_inverse=True)

    def embedding(sound):
        samples = soxr.resample(sound.samples, sound.rate, 48_000)
        lack = max(144_000 - len(samples), 0)
        return encoder([Sound(np.pad(samples, (lack // 2, lack - lack // 2)), 48_000)])[0][0].mean(axis=0)

    vectors = np.array([embedding(sound) for sound in data.items])

    def centred(train):
        return normalize(vectors - vectors[train].mean(axis=0))

    def logistic(train, test):
        model, unit = LogisticRegression(C=100, max_iter=200, class_weight="balanced"), centred(train)
        return names[model.fit(unit[train], codes[train]).predict(unit[test])]

    def nearest_mean(train, test):
        unit, present = centred(train), np.unique(codes[train])
        means = normalize([unit[train][codes[train] == code].mean(axis=0) for code in present])
        return names[present[(unit[test] @ means.T).argmax(axis=1)]]

    yield "BirdNET + logistic", logistic
    yield "BirdNET + nearest mean", nearest_mean


def whisper_peers(data):
    """Layers of whisper-base, pooled or warped. The axes see the tested clips too, which flatters them."""
    import torch
    from transformers import WhisperFeatureExtractor, WhisperModel

    front = WhisperFeatureExtractor.from_pretrained("openai/whisper-base")
    encoder = WhisperModel.from_pretrained("openai/whisper-base").encoder.eval()

    @torch.no_grad()
    def frames(sound):
        samples = np.pad(
            soxr.resample(sound.samples / np.abs(sound.samples).max() / 2, sound.rate, 16000), 1600
        )
        mel = front(samples, sampling_rate=16000, padding="do_not_pad", return_tensors="pt").input_features
        state = torch.nn.functional.gelu(encoder.conv2(torch.nn.functional.gelu(encoder.conv1(mel)))).mT
        state = state + encoder.embed_positions.weight[: state.shape[1]]
        return [(state := layer(state, None))[0, 4:-4].numpy() for layer in encoder.layers][1::2]

    for depth, curves in zip((2, 4, 6), zip(*map(frames, data.items))):
        summary = np.array([np.r_[curve.mean(axis=0), curve.std(axis=0)] for curve in curves])
        yield f"Whisper layer {depth} + logistic", trained(data, summary, "logistic")
        scaler = StandardScaler().fit(sample := np.concatenate([curve[::5] for curve in curves]))
        axes = np.linalg.eigh(np.cov(scaler.transform(sample).T))[1][:, -64:]
        run = max(1, round(np.median([len(curve) for curve in curves]) / 50))
        projected = [normalize(scaler.transform(pooled(curve, run)) @ axes) for curve in curves]
        yield f"Whisper layer {depth} + DTW", nearest(data, dtw_matrix(projected, ANGLE))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sets", nargs="*", metavar="SET")
    parser.add_argument("--data", type=Path, default=DATA)
    parser.add_argument("--birdnet", metavar="FILE", help="score BirdNET's recipes alone")
    parser.add_argument("--whisper", action="store_true", help="score Whisper's recipes alone")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    for name in arguments.sets or (
        labelled.SOUNDS if arguments.birdnet or arguments.whisper else labelled.SCORED
    ):
        data = labelled.load(arguments.data, name)
        plain = {"Sound": sound_peers, "Stroke": stroke_peers, "Clicks": click_peers}[
            type(data.items[0]).__name__
        ]
        peers = (
            birdnet_peers(data, arguments.birdnet)
            if arguments.birdnet
            else whisper_peers(data)
            if arguments.whisper
            else plain(data)
        )
        for recipe, predict in peers:
            scores = (
                round(labelled.mean_recall(data, shots, predict), 4) for shots in labelled.REGIMES.values()
            )
            print(name, recipe, *scores, sep=",", flush=True)


if __name__ == "__main__":
    main()
