"""What a recorder, a distance or a background does to a call, which should make no difference to it."""

import io
from functools import partial

import numpy as np
import soundfile
from scipy.signal import lfilter

from arcwise import Sound
from benchmarks.accuracy.individuals import CALLS, clip


def compressed(format, level, samples, rate, loudness, rng):
    scaled = samples / np.abs(samples).max() / 2
    soundfile.write(file := io.BytesIO(), scaled, round(rate), format=format, compression_level=level)
    return np.resize(soundfile.read(io.BytesIO(file.getvalue()))[0], len(samples))


def noisy(decibels, pole, samples, rate, loudness, rng):
    """So far under the call. The nearer the pole is to 1, the deeper is the noise."""
    noise = lfilter([1], [1, -pole], rng.normal(size=2 * len(samples)))[len(samples) :]
    return (samples + noise / noise.std() * loudness * 10 ** (-decibels / 20)) / 30


def whining(samples, rate, loudness, rng):
    return samples + 0.3 * loudness * np.sin(0.6 * np.arange(len(samples)) + rng.uniform(0, 7))


CODECS = {
    "Ogg": partial(compressed, "OGG", None),
    "MP3": partial(compressed, "MP3", None),
    "poor MP3": partial(compressed, "MP3", 0.8),
}
RECORDERS = CODECS | {
    "faint hiss": partial(noisy, 30, 0),
    "hiss": partial(noisy, 20, 0),
    "loud hiss": partial(noisy, 10, 0),
    "rumble": partial(noisy, 15, 0.95),
    "loud rumble": partial(noisy, 5, 0.95),
    "whine": whining,
}


def recorded(name, calls, rng):
    """Some individuals are further away than others, by up to 10 dB."""
    found = []
    for each, gain in zip(calls, 10 ** rng.uniform(-0.25, 0.25, len(calls)).repeat(CALLS)):
        samples, rate = each.around.samples.astype(float), each.around.rate
        heard = RECORDERS[name](samples, rate, gain * each.call.samples.std(), rng)
        found.append(each._replace(around=Sound(heard, rate)))
    return found


def recordings(calls):
    """Each recorder's name, the calls, and the calls as it hears them. Marks are also tried as clips."""
    rng, clips = np.random.default_rng(0), [clip(each.call) for each in calls]
    for own in [calls, clips] if any(each.first for each in calls) else [clips]:
        # In a clip with no background, a steady tone might be the call.
        for name in (name for name in RECORDERS if own is calls or name != "whine"):
            yield name, own, recorded(name, own, rng)
