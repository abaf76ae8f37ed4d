"""Animals for made-up scenes: invented ones, and ones that speak with real calls.

A species is a function from a generator to an individual, and an individual one from a generator to a call.
"""

from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import soxr
from scipy.ndimage import find_objects, label, uniform_filter1d
from scipy.signal import butter, sosfilt

from arcwise import Sound
from benchmarks.accuracy.field_tasks import rows_of

RATE = 16_000


@dataclass(frozen=True)
class Note:
    seconds: float
    gap: float
    pitches: np.ndarray  # Hz, at even times.
    formant: float  # Hz: which overtones are loudest,
    breadth: float  # and over how many octaves.
    noisiness: float
    flutter: float  # Hz.
    peak: float  # When it is loudest, from 0 to 1.
    gain: float
    attack: float = 1  # The share of the way to its peak in which it reaches full strength.

    def varied(self, rng, by):
        """``by`` is about the share by which its pitch may differ. Times differ three times as much."""
        spread = np.exp(rng.normal(0, by, 6) * [3, 3, 2, 4, 3, 5])
        pitches = self.pitches * np.exp(rng.normal(0, by / 2, len(self.pitches)))
        names = "seconds", "gap", "formant", "noisiness", "flutter", "gain"
        return replace(self, pitches=pitches, **{n: getattr(self, n) * s for n, s in zip(names, spread)})

    def sung(self, rng, pitch, pace):
        time = np.linspace(0, 1, max(round(self.seconds * pace * RATE), 24))
        hertz = pitch * np.interp(time, np.linspace(0, 1, len(self.pitches)), self.pitches)
        phase, tone = (2 * np.pi * np.cumsum(hertz) / RATE).astype(np.float32), np.zeros(len(time))
        overtones = np.arange(1, 25) * hertz.mean()
        weights = np.exp(-0.5 * (np.log2(overtones / self.formant) / self.breadth) ** 2) + 1e-9
        for number in np.flatnonzero(weights > 0.02 * weights.max()):
            tone += weights[number] * np.sin(int(number + 1) * phase) * ((number + 1) * hertz < 0.47 * RATE)
        octaves = np.log2((np.fft.rfftfreq(len(time), 1 / RATE) + 1) / self.formant)
        spectrum = np.fft.rfft(rng.normal(size=len(time))) * np.exp(-0.5 * (octaves / self.breadth) ** 2)
        mixed = unit(tone) + self.noisiness * unit(np.fft.irfft(spectrum, len(time)))
        swell = np.minimum(np.interp(time, [0, self.peak, 1], [0, 1, 0]) / self.attack, 1)
        envelope = swell ** (0.5 if self.peak > 0.1 else 2.5)
        beat = 1 + 0.9 * np.sin(2 * np.pi * self.flutter * time * self.seconds)
        return np.r_[self.gain * unit(mixed) * envelope * beat, np.zeros(round(self.gap * pace * RATE))]


def unit(samples):
    return samples / (samples.std() + 1e-12)


def invent_note(rng, seconds, centre):
    """A whistle, a stack of overtones, a hiss or a knock."""
    kind = rng.choice(4, p=[0.45, 0.3, 0.1, 0.15])
    base = centre if kind == 0 else centre / rng.uniform(1, 6)
    pitches = base * np.exp(rng.normal(0, rng.choice([0.03, 0.12, 0.3]), rng.integers(2, 6)))
    noisiness = [0.02, rng.choice([0.05, 0.7]), 10, rng.choice([0.3, 5])][kind]
    breadth, flutter = (
        rng.uniform(0.2, 0.5 if kind == 0 else 1.3),
        rng.uniform(10, 80) * (rng.random() < 0.25),
    )
    peak, gap = 0.02 if kind == 3 else rng.uniform(0.1, 0.8), seconds * rng.uniform(0.05, 0.8)
    return Note(seconds, gap, pitches, centre, breadth, noisiness, flutter, peak, rng.uniform(0.4, 1))


def invent_call(rng, seconds, centre):
    """One note, a few, or a song of repeated ones."""
    count = 1 if seconds < 0.12 or rng.random() < 0.5 else rng.integers(2, min(seconds / 0.04, 12) + 1)
    kinds = [
        invent_note(rng, seconds / count / 1.3, centre * np.exp(rng.normal(0, 0.2)))
        for _ in range(rng.integers(1, min(count, 4) + 1))
    ]
    return [kinds[at * len(kinds) // count] for at in range(count)]


def look_alike(rng, call):
    """Another species' call: the same notes backwards, at another pitch, or with some replaced."""
    way, factor = rng.integers(3), rng.uniform(1.3, 1.7) ** rng.choice([-1, 1])
    if way == 0 and np.ptp(np.log(np.concatenate([note.pitches[[0, -1]] for note in call]))) > 0.25:
        return [replace(note, pitches=note.pitches[::-1]) for note in call[::-1]]
    if way == 1:
        return [replace(note, pitches=note.pitches * factor, formant=note.formant * factor) for note in call]
    seconds = sum(note.seconds + note.gap for note in call)
    return invent_call(rng, seconds * rng.uniform(0.6, 1.4), call[0].formant)


def invented(types, within, between):
    """A species with these types of call, which vary so much within and between individuals."""

    def individual(rng):
        own = [[note.varied(rng, between) for note in call] for call in types]
        voice, shares = np.exp(rng.normal(0, between, 2) * [1, 2]), rng.dirichlet([1.5] * len(types))

        def call(rng):
            notes = [note.varied(rng, within) for note in own[rng.choice(len(own), p=shares)]]
            notes = notes[: len(notes) - rng.integers(len(notes) // 3 + 1)]
            pitch, pace = voice * np.exp(rng.normal(0, within, 2) * [1, 2])
            return np.trim_zeros(np.concatenate([note.sung(rng, pitch, pace) for note in notes]), "b")

        return call

    return individual


def invent(rng):
    """A species, and one that sounds like it."""
    seconds, centre = np.exp(rng.uniform(np.log([0.015, 150]), np.log([2.0, 6000])))
    seconds = max(seconds, 4 / centre)
    types = [invent_call(rng, seconds, centre)]
    while rng.random() < 0.25:
        types.append(
            invent_call(rng, seconds * 2 ** rng.uniform(-1.2, 1.2), centre * 2 ** rng.normal(0, 0.2))
        )
    within = np.exp(rng.uniform(np.log(0.005), np.log(0.1)))
    spreads = within, rng.uniform(0.01, 0.12)
    return invented(types, *spreads), invented([look_alike(rng, types[0])], *spreads)


def varied(rng):
    """A species with many types of call, of about one band and length, which all share its label."""
    seconds, centre = np.exp(rng.uniform(np.log([0.03, 500]), np.log([0.6, 5000])))
    spreads = rng.uniform(0.3, 1.5) * np.array([0.6, 0.2])  # Octaves.
    types = []
    for longer, higher in 2 ** rng.normal(0, spreads, (rng.integers(3, 12), 2)):
        types.append(invent_call(rng, seconds * longer, min(centre * higher, 6500))[: rng.choice([1, 1, 3])])
    return invented(types, *rng.uniform(0.02, 0.12, 2))


def whistlers(rng):
    """Four species with stereotyped calls of pure notes, which share one band and about one length."""
    seconds, centre = np.exp(rng.uniform(np.log([0.1, 700]), np.log([1.0, 4500])))
    family, within = [], rng.uniform(0.003, 0.04)
    for count in rng.choice([1, 1, 2, 2, 3, 6], 4):
        notes = []
        for _ in range(min(count, 3)):
            pitches = centre * np.exp(rng.uniform(-0.35, 0.35, rng.choice([1, 2, 2, 3, 5])))
            length = seconds / count * rng.uniform(0.6, 1.3)
            notes.append(
                Note(
                    length,
                    0.3 * length,
                    np.resize(pitches, max(len(pitches), 2)),
                    centre,
                    0.45,
                    0.01,
                    0,
                    0.5,
                    1,
                )
            )
        family.append(
            invented([[notes[at * len(notes) // count] for at in range(count)]], within, within / 2)
        )
    return family


def recorded(groups):
    """A species whose individuals are these groups of real calls, each played a little faster or slower."""

    def individual(rng):
        calls, speed = groups[rng.integers(len(groups))], np.exp(rng.normal(0, 0.04))
        return lambda rng: soxr.resample(
            calls[rng.integers(len(calls))], speed * rng.normal(1, 0.01), 1, "LQ"
        )

    return individual


@cache
def clips(data, name):
    """By label and group."""
    found = defaultdict(lambda: defaultdict(list))
    for row in rows_of(data / name / "labels.csv"):
        found[row["label"]][row["group"]].append(
            Sound.read(data / name / row["path"]).resampled(RATE).samples
        )
    return found


def bursts(samples, gap):
    """The loud stretches that lie whole within a clip."""
    high = sosfilt(butter(4, 250, "highpass", fs=RATE, output="sos"), samples)
    power = uniform_filter1d(high**2, RATE // 100)
    loud = power > max(power.max() / 50, 5 * np.quantile(power, 0.15))
    for (span,) in find_objects(label(uniform_filter1d(1.0 * loud, round(gap * RATE)) > 1e-4)[0]):
        is_whole = 0 < span.start < span.stop - 0.04 * RATE and span.stop < len(high)
        if is_whole and power[span].max() > power.max() / 6:
            yield high[span] * np.minimum(1, np.bartlett(span.stop - span.start) * 20)


def of_one_length(calls):
    usual = np.median([len(call) for call in calls] or [1])
    return [call for call in calls if 0.7 < len(call) / usual < 1.4]


@cache
def real_species(data):
    """Lists of species that are alike. Bursts of one length in one recording count as one type of call."""
    words, syllables = (
        [recorded(list(groups.values())) for _, groups in sorted(clips(data, name).items())]
        for name in ("spoken-digits", "finch")
    )
    birds, household = [], []
    for _, groups in sorted(clips(data, "british-birds").items()):
        found = [
            of_one_length([call for clip in own for call in bursts(clip, 0.02)]) for own in groups.values()
        ]
        birds += [recorded([calls]) for calls in [max(found, key=len)] if len(calls) >= 10]
    for name, gap in ("dog_bark", 0.03), ("rooster", 0.15), ("clock_tick", 0.03), ("person_sneeze", 0.1):
        groups = clips(data, "esc10")[name].values()
        found = [of_one_length([call for clip in own for call in bursts(clip, gap)]) for own in groups]
        household.append(recorded([calls for calls in found if calls and len(calls[0]) < 2.5 * RATE]))
    return words, syllables, birds, birds, household
