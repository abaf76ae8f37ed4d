"""Changes of each kind to plant in real calls."""

from collections import defaultdict

import numpy as np
from scipy.fft import irfft, rfft, rfftfreq

from arcwise import Clicks, Sound

SHARES = np.linspace(0, 1, 200)
# The part that each belongs to. An arch of pitch and a peak in the spectrum have no test of their own.
PARTS = {
    "pitch": "pitch",
    "duration": "duration",
    "timing": "timing",
    "glide": "shape",
    "arch": "shape",
    "tilt": "spectrum",
    "peak": "spectrum",
}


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


def changed(item, kind, size):
    """With a change of this kind, and of about this share. A sound keeps its level."""
    sizes = defaultdict(float, {kind: size})
    length, bend = 1 + sizes["duration"], sizes["timing"] * np.sin(np.pi * SHARES) / 2
    if isinstance(item, Clicks):
        shares = (item.times - item.times[0]) / np.ptp(item.times)
        return Clicks(np.interp(shares, SHARES, SHARES + bend) * np.ptp(item.times) * length)
    contour = sizes["glide"] * (2 * SHARES - 1) - sizes["arch"] * np.cos(2 * np.pi * SHARES)
    samples = warped(item, length, SHARES - bend, (1 + sizes["pitch"]) * (1 + contour)).samples
    octaves = np.log2(rfftfreq(len(samples)).clip(0.02) / 0.1)
    bels = sizes["tilt"] * octaves + 2 * sizes["peak"] * np.exp(-np.square(2 * (octaves - 0.5)))
    filtered = irfft(rfft(samples) * 10**bels, len(samples))
    return Sound(filtered * item.samples.std() / filtered.std(), item.rate)


def as_sound(train, rate=4000):
    """So that `measure` can take it."""
    samples = np.zeros(round(np.ptp(train.times) * rate) + 9)
    samples[np.round((train.times - train.times[0]) * rate).astype(int) + 4] = 1
    return Sound(samples, rate)
