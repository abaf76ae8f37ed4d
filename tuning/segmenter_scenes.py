"""Made-up recordings for the segmenter: calls of any make and pace, and noise that holds none."""

import math
from dataclasses import replace
from itertools import cycle

import numpy as np
from scipy.signal import butter, lfilter, sosfilt

from arcwise import Sound
from tuning.scenes import Habitat, scene
from tuning.species import RATE, Note, invent_note, invented, real_species, unit


def syllable(rng, seconds, centre, looseness):
    """One note, or several with dips or brief gaps between them. They may repeat, as in a churr."""
    count = 1 if seconds * centre < 60 else rng.choice([1, 1, 1, 2, 2, 3, 4, 6])
    lengths = seconds * rng.dirichlet([3] * count)
    notes = [invent_note(rng, length, centre * np.exp(rng.normal(0, 0.15))) for length in lengths]
    if rng.random() < 0.3:
        notes = [replace(notes[0], seconds=seconds / count)] * count
    gap = looseness * seconds / count
    return [
        replace(note, gap=gap * rng.uniform(0.5, 1), peak=max(note.peak, 0.2 * (count > 1))) for note in notes
    ]


def wander(rng, count, knots, decibels):
    """A gain that moves at random."""
    levels = rng.normal(0, decibels, knots + 1)
    return 10 ** (np.interp(np.linspace(0, knots, count), range(knots + 1), levels) / 20)


def wavering(species, decibels):
    """The same species, whose level wanders within each call."""

    def individual(rng):
        sing = species(rng)
        return lambda rng: (call := sing(rng)) * wander(rng, len(call), rng.integers(3, 12), decibels)

    return individual


def repertoire(rng):
    """A species with up to ten types of syllable, of about one length and pitch."""
    usual = np.exp(rng.uniform(np.log([0.012, 400]), np.log([1.5, 5500])))
    looseness, spreads = rng.choice([0, 0, 0.15, 0.4]), [rng.uniform(0.2, 0.8), 0.2]
    sizes = np.minimum(usual * np.exp(rng.normal(0, spreads, (rng.choice([1, 2, 6, 10]), 2))), [3, 6500])
    types = [syllable(rng, seconds, centre, looseness) for seconds, centre in sizes]
    return wavering(invented(types, rng.uniform(0.01, 0.06), 0.05), rng.choice([0, 3, 7]))


def animals(data, scratch, seed):
    """Played at the pace of a bird, a bat or a whale. One in eight holds only noise.

    Returns its samples, the rate to play them at, the clear and the faint calls, and the rate of their times.
    """
    rng, path = np.random.default_rng(seed), scratch / f"{seed}.wav"
    kin = real_species(data)[rng.integers(5)]
    species = repertoire(rng) if seed % 5 else kin[rng.integers(len(kin))]
    length = len(species(rng)(rng)) / RATE
    habitat = Habitat.draw(rng, length)
    habitat = replace(
        habitat, seconds=habitat.seconds / 2, decibels=rng.uniform(3, 40), echo=habitat.echo / 2, callers=1
    )
    if seed % 4 == 2 and length < 0.08:  # A trill, whose notes run into each other.
        habitat = replace(habitat, pause=rng.uniform(0, 0.3), bout=25, echo=length * rng.uniform(0, 0.8))
    if seed % 4 == 3 and length < 0.1:  # Brief calls in a place that rings for longer than they last.
        habitat = replace(habitat, pause=rng.uniform(4, 20), echo=length * rng.uniform(0.5, 3), seconds=20)
    if seed % 16 == 1:  # Three animals in one band.
        species = in_turn([species, repertoire(rng), repertoire(rng)])
        habitat = replace(habitat, callers=3, rest=3 * habitat.rest, seconds=20)
    if seed % 16 in (4, 9):  # Two that call at once, far apart in pitch.
        low, length = np.exp(rng.uniform(np.log([200, 0.08]), np.log([900, 0.6])))
        voices = low, min(low * rng.uniform(5, 16), 6000)
        species = in_turn([whistler(rng, length * 2 ** rng.uniform(-1.3, 1.3), pitch) for pitch in voices])
        habitat = replace(habitat, callers=2, pause=rng.uniform(1, 4), bout=10, seconds=50 * length, echo=0)
    finer = rng.choice([1, 1, 3])
    pace = rng.choice([1, 1, 1, 2, 1 / 4, 1 / 16, 24 / finer, 16 / finer])
    if seed % 16 in (5, 12):  # Long whistles, as of rats and dolphins.
        species = whistler(rng, length := 0.5 * 30 ** rng.random(), rng.uniform(1000, 6000))
        habitat = replace(habitat, pause=rng.uniform(0.3, 4), rest=2, seconds=length * 10)
        finer, pace = rng.choice([1, 3, 3]), rng.choice([1, 2, 4, 6, 8])
    marks = scene(rng, data, path, habitat, species if seed % 8 else None, [], with_birds=False)
    rate = finer * RATE * pace * rng.uniform(0.8, 1.25)
    samples = Sound.read(path).samples
    if rng.random() < 0.3 and (lowest := min((mark.low for mark in marks[0]), default=RATE / 4)) > 500:
        samples = samples + samples.std() * 10 ** rng.uniform(-2, 0) * wind(
            rng, len(samples), RATE, lowest / 10
        )
    return Sound(samples, RATE).resampled(finer * RATE).samples, rate, marks, finer * RATE


def in_turn(species):
    """A species whose individuals belong to each of these in turn."""
    turns = cycle(species)
    return lambda rng: next(turns)(rng)


def whistler(rng, seconds, centre):
    """A species with one note, which may swell or be sustained."""
    pitches = centre * np.exp(rng.normal(0, rng.choice([0.02, 0.15]), 3))
    note = Note(seconds, 0, pitches, centre, 0.3, rng.choice([0.01, 0.3]), 0, rng.uniform(0.2, 0.8), 1)
    return invented([[replace(note, attack=rng.choice([1, 0.2, 0.02, 0.001]))]], 0.03, 0.03)


def wind(rng, count, rate, highest):
    """Gusts of rumble, which falls away above some pitch up to the highest."""
    low_pass = butter(rng.integers(1, 3), 20 * (highest / 20) ** rng.random(), fs=rate, output="sos")
    gusts = wander(rng, count, math.ceil(count / rate / rng.uniform(0.3, 3)), rng.uniform(3, 13))
    return unit(sosfilt(low_pass, rng.normal(size=count))) * gusts


def weather(seed):
    """Hiss or rumble whose level drifts, at any rate. Half have gusts of wind."""
    rng, count = np.random.default_rng(seed), 500_000
    rate = np.exp(rng.uniform(np.log(500), np.log(400_000)))
    noise = unit(lfilter([1], [1, 10 ** rng.uniform(-3.5, 0) - 1], rng.normal(size=count)))
    noise *= 10 ** (rng.uniform(0, 0.5) * np.sin(np.linspace(0, rng.uniform(0, 6), count)))
    if seed % 2:
        rate = rng.choice([8000, 16000, 22050, 32000, 48000])
        noise += wind(rng, count, rate, 300) * 10 ** rng.uniform(0, 2)
    return np.float32(noise), rate
