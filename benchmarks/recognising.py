"""Fitting and classifying through Python, beside the usual recipes."""

import sys
from collections.abc import Iterator

import librosa
import numpy as np
from dtaidistance import dtw_ndim

from arcwise import Recognizer, Sound
from arcwise.signals.synthesis import calls
from benchmarks.timing import Row, script

RECIPE = "librosa MFCC, dtaidistance"
_MANY = """
import resource
from benchmarks.recognising import Recognizer, seconds
Recognizer().fit(*seconds({count}, 0))
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
"""


def seconds(count: int, seed: int) -> tuple[list[Sound], list[str]]:
    """Calls that fill one second each. Past 1,200 they recur under fresh noise, since synthesis is slow."""
    (sounds, labels), rng = (
        calls(-(-min(count, 1200) // 6), seed=seed, scale=2.5),
        np.random.default_rng(seed),
    )
    picks = rng.permutation(max(count, len(sounds)))[:count] % len(sounds)
    clips = (np.resize(sounds[at].samples, 16000) + 0.02 * rng.random(16000, np.float32) for at in picks)
    return [Sound(clip, 16000) for clip in clips], [labels[at] for at in picks]


def mfcc(sounds: list[Sound]) -> list[np.ndarray]:
    curves = (
        librosa.feature.mfcc(y=s.samples, sr=s.rate, n_mfcc=13, n_fft=512, hop_length=320) for s in sounds
    )
    return [np.vstack([c, librosa.feature.delta(c, width=5)]).T.astype(float, order="C") for c in curves]


def _classifying(n_examples: int, n_new: int, limit: float | None) -> Row:
    (examples, labels), new = seconds(n_examples, 1), seconds(n_new, 2)[0]
    model, references = Recognizer().fit(examples, labels), mfcc(examples)
    block = (0, n_examples), (n_examples, n_examples + n_new)
    return Row(
        f"`Recognizer.predict`, {n_new} one-second clips against {n_examples}",
        lambda: model.predict(new),
        RECIPE,
        lambda: dtw_ndim.distance_matrix_fast(references + mfcc(new), block=block, compact=True),
        limit=limit,
        cores=2,
    )


def _fitting_many(count: int) -> Row:
    runs, fit = [], script(_MANY.format(count=count))
    unit = 1e9 if sys.platform == "darwin" else 1e6
    return Row(
        f"`Recognizer.fit`, {count:,} one-second examples, in a new process",
        lambda: runs.append(fit()),
        note=lambda: f"peak {int(runs[-1].stdout) / unit:.1f} GB",
        cores=2,
    )


def rows() -> Iterator[Row]:
    for count, limit in (30, None), (200, 2.0):
        examples, labels = seconds(count, 1)
        yield Row(
            f"`Recognizer.fit`, {count} one-second examples",
            lambda given=(examples, labels): Recognizer().fit(*given),
            f"{RECIPE} among the examples",
            lambda examples=examples: dtw_ndim.distance_matrix_fast(mfcc(examples)),
            limit=limit,
            cores=2,
        )
    yield _classifying(30, 1, None)
    yield _classifying(200, 400, 1.0)
    yield from map(_fitting_many, (5000, 20_000))
