"""Made-up recordings with echo, distance, overlap, dense bouts, and similar calls of other kinds."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.signal import fftconvolve, lfilter

from arcwise import Event, Sound
from benchmarks.accuracy.field_tasks import Task
from tuning.species import RATE, clips, invent, real_species, unit, varied, whistlers

SOURCES = "invented", "invented", "invented", "mixed", "mixed", "whistlers", "varied"
FAINTEST = -1.0  # dB over the rest of the scene in its own band. A fainter call counts neither way.


@dataclass(frozen=True)
class Habitat:
    """What the recordings of one task have in common."""

    seconds: float
    pause: float  # Between the calls of a bout, in calls' lengths.
    bout: float  # Calls in a bout.
    rest: float  # Between bouts, in calls' lengths.
    decibels: float
    echo: float  # Seconds.
    company: float = 0.6  # The chance that each other species is heard.
    callers: int = 0  # By default, from one to three.

    @classmethod
    def draw(cls, rng, length):
        pause, bout, rest = np.exp(rng.uniform(np.log([0.15, 1, 3]), np.log([8, 15, 60])))
        seconds = np.clip(length * 200, 8, 60)
        return cls(
            seconds, pause, bout, rest, rng.uniform(3, 28), rng.choice([0, 0.2, 0.6]) * min(length, 0.6)
        )


def ambience(rng, data, count, with_birds):
    """Coloured noise, and over it weather, engines or other birds."""
    sound = unit(lfilter([1], [1, -rng.uniform(0, 0.98)], rng.normal(size=count)))
    noises = [clips(data, "esc10")[name] for name in ("rain", "sea_waves", "fire_crackling", "helicopter")]
    for kinds, chance in (noises, 0.5), (list(clips(data, "british-birds").values()), 0.5 * with_birds):
        if rng.random() < chance:
            pieces = []
            while sum(map(len, pieces)) < count:
                groups = list(kinds[rng.integers(len(kinds))].values())
                own = groups[rng.integers(len(groups))]
                pieces += [unit(clip) * np.minimum(1, 30 * np.bartlett(len(clip))) for clip in own]
            sound += np.concatenate(pieces)[:count] * 10 ** rng.uniform(-0.3, 0.7)
    return sound


def band_of(call):
    power = np.cumsum(np.abs(np.fft.rfft(call, size := max(len(call), 512))) ** 2)
    low, high = np.searchsorted(power, power[-1] * np.array([0.02, 0.98])) * RATE / size
    return 0.9 * low, min(1.1 * high + 60, RATE / 2)


def band_power(samples, band):
    spectrum = np.abs(np.fft.rfft(samples, size := max(len(samples), 512))) ** 2
    return spectrum[int(band[0] * size / RATE) : int(band[1] * size / RATE) + 1].sum() / size / len(samples)


def perform(rng, individual, habitat, noise, decibels):
    """One animal's track as it reaches the microphone, and each call's samples and band."""
    track, calls, usual = np.zeros(len(noise)), [], individual(rng)
    level = np.sqrt(band_power(noise[: 4 * RATE], band_of(usual))) * 10 ** (decibels / 20)
    at, drift = round(rng.uniform(0, min(habitat.rest * len(usual), len(noise) / 3))), 0.0
    while at + len(call := individual(rng)) < len(noise):
        drift = 0.8 * drift + rng.normal(0, 2)
        track[at : at + len(call)] += unit(call) * level * 10 ** (drift / 20)
        calls.append((slice(at, at + len(call)), band_of(call)))
        pause = rng.exponential(habitat.rest) if rng.random() < 1 / habitat.bout else 0
        at += len(call) + round(len(usual) * (pause + habitat.pause * rng.lognormal(0, 0.25)))
    if habitat.echo:
        time = np.arange(round(3 * habitat.echo * RATE)) / RATE
        tail = rng.normal(size=len(time)) * np.exp(-2.3 * time / habitat.echo)
        tail *= rng.uniform(0.1, 1) / np.linalg.norm(tail)
        tail[[0, rng.integers(len(tail))]] += 1, rng.choice([0, 0.3])
        track = fftconvolve(track.astype(np.float32), tail.astype(np.float32))[: len(track)]
    return lfilter([1 - (dull := rng.uniform(0, 0.5))], [1, -dull], track), calls


def scene(rng, data, path, habitat, target, others, with_birds):
    """Write a recording, and return the target's calls, and those that are too faint to count."""
    sound = noise = ambience(rng, data, round(habitat.seconds * RATE), with_birds)
    for other in (other for other in others if rng.random() < habitat.company):
        own = replace(
            Habitat.draw(rng, 1), echo=habitat.echo, rest=rng.uniform(10, 80) * (1.2 - habitat.company) / 0.6
        )
        sound = sound + perform(rng, other(rng), own, noise, rng.uniform(0, 25))[0]
    tracks = [
        perform(rng, target(rng), habitat, noise, habitat.decibels + rng.normal(0, 4) - further * 6)
        for further in range((habitat.callers or rng.choice([1, 1, 1, 2, 3])) if target else 0)
    ]
    clear, faint = [], []
    for track, calls in tracks:
        for span, band in calls:
            decibels = 10 * np.log10(band_power(track[span], band) / band_power(sound[span], band))
            event = Event(path, span.start / RATE, span.stop / RATE, "call", *band, decibels)
            (clear if decibels > FAINTEST else faint).append(event)
    sound = sound + sum(track for track, _ in tracks)
    Sound(0.9 * sound / np.abs(sound).max(), RATE).write(path)
    return sorted(clear, key=lambda event: event.start), faint


def as_marked(rng, calls, is_boxed, slack, seconds):
    """With the loose and uneven bounds that people draw."""
    marks = []
    for call in calls:
        before, after = call.duration * (slack + rng.normal(0, 0.04, 2))
        band = (call.low, call.high) if is_boxed else (None, None)
        marks.append(
            Event(call.path, max(call.start - before, 0), min(call.end + after, seconds), "call", *band)
        )
    return marks


def cast(rng, data, source):
    """The target and the other species, and whether real birds may sing in the background."""
    if source == "invented":
        return [*invent(rng), invent(rng)[0]], True
    if source == "varied":
        return [varied(rng), invent(rng)[0], invent(rng)[0]], True
    if source == "whistlers":
        return whistlers(rng), False
    kin = real_species(data)[family := rng.integers(5)]
    return [kin[at] for at in rng.permutation(len(kin))[:3]], family not in (2, 3)


def cut_out(call, path, rng):
    """A recording that is hardly more than the call, and its place there."""
    start = max(call.start - call.duration * rng.choice([0, 0.1, 1]), 0)
    Sound.read(call.path, start, call.end + call.start - start).write(path)
    return replace(call, path=path, start=call.start - start, end=call.end - start)


def made_up_task(data, folder, seed):
    """One species, the recordings that teach it, some that hold it and some that do not; or None."""
    rng, source = np.random.default_rng(seed), SOURCES[seed % len(SOURCES)]
    (target, *others), with_birds = cast(rng, data, source)
    habitat = Habitat.draw(rng, len(target(rng)(rng)) / RATE)
    if source == "whistlers":
        habitat = replace(habitat, echo=habitat.echo * (rng.random() < 0.3), company=0.9, callers=1)
    start, shots = rng.choice(["same", "marks", "clips"]), rng.choice([1, 2, 3, 5, 5, 5, 5, 8, 15])
    style = rng.random() < 0.6, rng.uniform(0, 0.2), habitat.seconds
    paths = [folder / f"{seed}-{number}.wav" for number in range(2 if start == "same" else 6)]
    calls, doubtful, heard = [], [], others[: rng.choice([0, 1, 3])]
    for number, path in enumerate(paths):
        own = habitat if start == "same" else replace(habitat, decibels=habitat.decibels + rng.normal(0, 3))
        present = None if path == paths[-1] else target, heard if number < len(paths) // 3 else others
        clear, faint = scene(rng, data, path, own, *present, with_birds)
        calls.append(as_marked(rng, clear, *style))
        doubtful += faint
    if start == "same":
        marks, truth, searched = calls[0][:shots], calls[0][shots:], paths[:1]
        doubtful += [Event(paths[0], 0, mark.end) for mark in marks[-1:]]
    else:
        marks = (calls[0][: max(3, shots // 2)] + calls[1])[:shots]
        truth, searched = [call for own in calls[2:] for call in own], paths[2:-1]
    brief = [cut_out(call, folder / f"{seed}-call.wav", rng) for call in truth[:1]]
    searched += [call.path for call in brief]
    return (
        Task(source, start, marks, [*searched, paths[-1]], truth + brief, doubtful)
        if marks and truth
        else None
    )
