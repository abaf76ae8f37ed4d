"""Watching a machine, beside an isolation forest on librosa's MFCC statistics."""

from pathlib import Path
from tempfile import TemporaryDirectory

import librosa
import numpy as np
from sklearn.ensemble import IsolationForest

from arcwise import Monitor, Sound
from benchmarks.timing import Row, command, script
from tests.machines import Machine

RATE = 16000
REAL_TIME = 500  # Seconds of sound that one core must watch in a second.

PEER = """
import librosa, numpy as np, soundfile
from sklearn.ensemble import IsolationForest
def statistics(path):
    mfcc = librosa.feature.mfcc(y=soundfile.read(path, dtype="float32")[0].reshape(-1, 8000), sr=16000,
                                n_fft=512, hop_length=128, n_mels=64)
    return np.c_[mfcc.mean(axis=2), mfcc.std(axis=2)]
IsolationForest(random_state=0).fit(statistics({normal!r})).predict(statistics({recording!r}))
"""


def statistics(samples):
    windows = samples.reshape(-1, RATE // 2)
    mfcc = librosa.feature.mfcc(y=windows, sr=RATE, n_fft=512, hop_length=128, n_mels=64)
    return np.c_[mfcc.mean(axis=2), mfcc.std(axis=2)]


def rows():
    rng, pump = np.random.default_rng(0), Machine(knock=1, rate=RATE)
    normal = Sound(np.concatenate([pump.run(30, rng, speed=speed) for speed in (1, 1.1)]), RATE)
    minute, peer = pump.run(60, rng), "MFCC forest"

    def fit():
        return Monitor(n_jobs=1).fit([normal])

    def fit_forest():
        return IsolationForest(random_state=0).fit(statistics(normal.samples))

    monitor, forest = fit(), fit_forest()
    yield Row("Monitor: learn a minute", fit, peer, fit_forest)
    clips = [Sound(clip, RATE) for clip in minute.reshape(-1, RATE // 2)]
    yield Row(
        "Monitor: predict 120 half-second clips",
        lambda: monitor.predict(clips),
        peer,
        lambda: forest.predict(statistics(minute)),
    )
    for minutes in (1, 10):
        sound = Sound(np.tile(minute, minutes), RATE)
        yield Row(
            f"Monitor: watch {minutes} min at 16 kHz",
            lambda sound=sound: list(monitor.watch(sound)),
            peer,
            lambda sound=sound: forest.predict(statistics(sound.samples)),
            limit=sound.duration / REAL_TIME,
        )
    with TemporaryDirectory() as folder:
        paths = {name: str(Path(folder, f"{name}.wav")) for name in ("normal", "recording")}
        normal.write(paths["normal"])
        sound.write(paths["recording"])
        yield Row(
            "`arcwise watch`, 10 min at 16 kHz",
            command("watch", *paths.values()),
            peer,
            script(PEER.format(**paths)),
        )
