"""Tasks in which the sought sound is one of many as loud and as common, as words and syllables are."""

from dataclasses import replace

import numpy as np

from arcwise import Event, Sound
from benchmarks.accuracy.field_tasks import Task
from tuning.scenes import ambience
from tuning.species import RATE, invent, real_species, unit, whistlers


def crowd_tasks(data, folder, seed):
    """Two recordings of ten kinds in turn. Three are marked in the first, and sought in the second."""
    rng = np.random.default_rng(seed)
    kin = [*real_species(data)[:3], real_species(data)[0], whistlers(rng), invent(rng)][seed % 6]
    kin = [kin[at] for at in rng.permutation(len(kin))[:10]]
    pause, decibels, paths = (
        rng.uniform(0.3, 3),
        rng.uniform(-3, 18),
        [folder / f"crowd-{seed}-{n}.wav" for n in "ab"],
    )
    events = []
    for path, turns, voices in zip(paths, (5, 12), rng.choice([1, 3], 2)):
        individuals, pieces, clock = [[species(rng) for _ in range(voices)] for species in kin], [], 0
        for kind in rng.permutation(np.repeat(range(len(kin)), turns)):
            call = unit(individuals[kind][rng.integers(voices)](rng)) * 10 ** (rng.normal(0, 2) / 20)
            pieces += [np.zeros(gap := round(pause * len(call) * rng.uniform(0.5, 1.5))), call]
            events.append(
                Event(path, (clock + gap) / RATE, (clock := clock + gap + len(call)) / RATE, int(kind))
            )
        write_over(
            np.concatenate(pieces) * 10 ** (decibels / 20),
            unit(ambience(rng, data, clock, False)),
            RATE,
            path,
        )
    tasks = []
    for kind in range(min(3, len(kin))):
        marks, truth = ([e for e in events if (e.path, e.label) == (path, kind)] for path in paths)
        tasks.append(Task("crowds", "marks" if kind else "clips", marks, paths[1:], truth, []))
    return tasks


def in_noise(data, folder, seed, task):
    """A task of real song again, under weather or engines about as loud as it is."""
    rng, moved = np.random.default_rng(seed), {}
    gain = 10 ** (rng.uniform(-8, 4) / 20)
    for number, path in enumerate(dict.fromkeys([*(mark.path for mark in task.marks), *task.recordings])):
        sound, moved[path] = Sound.read(path), folder / f"noisy-{seed}-{number}.wav"
        noise = (
            Sound(ambience(rng, data, round(sound.duration * RATE) + 9, False), RATE)
            .resampled(sound.rate)
            .samples
        )
        noise = unit(noise[: len(sound.samples)]) + rng.normal(0, 0.1, len(sound.samples))
        write_over(gain * unit(sound.samples), noise, sound.rate, moved[path])
    marks, truth, doubtful = (
        [replace(event, path=moved[event.path]) for event in own if event.path in moved]
        for own in (task.marks, task.truth, task.doubtful)
    )
    return Task("noisy songs", task.start, marks, [moved[path] for path in task.recordings], truth, doubtful)


def write_over(samples, noise, rate, path):
    mixed = samples + noise
    Sound(0.9 * mixed / np.abs(mixed).max(), rate).write(path)
