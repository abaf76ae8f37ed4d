"""The 156 features as one would compute them without arcwise: librosa, SciPy's logm and Ripser."""

import librosa
import numpy as np
from ripser import ripser
from scipy.linalg import logm


def features(samples, rate):
    samples = samples - samples.mean(dtype=float)
    hop = int(0.016 * rate + 0.5)
    power = librosa.feature.melspectrogram(
        y=samples, sr=rate, n_fft=4 * hop, hop_length=hop, center=False, htk=True, norm=None, dtype=float
    )
    bands = librosa.power_to_db(power / power.max(), top_db=80).reshape(16, 8, -1).mean(axis=1)
    whole = log_covariance(bands) * np.where(np.eye(16), 1, np.sqrt(2))

    delay = max(1, int(rate / 3200 + 0.5))
    cloud = np.c_[samples[: -2 * delay], samples[delay:-delay], samples[2 * delay :]]
    cloud = cloud[np.random.RandomState(42).choice(len(cloud), 500, replace=False)]
    diagrams = ripser((cloud - cloud.mean(axis=0)) / cloud.std(axis=0))["dgms"]
    return np.concatenate([whole[np.triu_indices(16)], trajectory(bands), *map(statistics, diagrams)])


def log_covariance(bands):
    return logm(np.cov(bands) + 1e-4 * np.eye(16))


def trajectory(bands):
    window = min(64, bands.shape[1] // 2)
    if window <= 16:
        return [0, 0, 0, 1]
    starts = range(0, bands.shape[1] - window + 1, window // 2)
    logs = np.array([log_covariance(bands[:, start : start + window]) for start in starts])
    path, direct = (
        np.linalg.norm(np.diff(logs, axis=0), axis=(1, 2)).sum(),
        np.linalg.norm(logs[-1] - logs[0]),
    )
    return [path, direct, path - direct, len(logs)]


def statistics(bars):
    bars = bars[np.isfinite(bars[:, 1]) & (bars[:, 1] - bars[:, 0] > 1e-9)]
    if len(bars) == 0:
        return np.zeros(8)
    lives = bars[:, 1] - bars[:, 0]
    spread = [lives.mean(), lives.std(), lives.max(), np.percentile(lives, 75)]
    return [len(bars), *spread, bars[:, 0].mean(), lives @ lives, np.linalg.norm(lives) / len(bars)]
