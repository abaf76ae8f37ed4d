"""Random tasks from real sets, each reduced to the distances that a recogniser would measure."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from arcwise.models.recognizer._choosing import choose_views
from arcwise.models.recognizer._space import Distances, Space
from arcwise.models.recognizer.views.encoded import Role
from arcwise.views.encoder import Encoder, open_encoder
from arcwise.views.resolution import for_survey
from benchmarks.accuracy import labelled

LEFT_OUT, FOREIGN = -1, -2  # In place of a class.
FOREIGN_SETS = "british-birds", "cwru-bearing", "esc10", "field-calls", "machines", "spoken-digits"


class Design(NamedTuple):
    repeats: int
    shots: int  # Examples of a class, at most.
    n_groups: int | None = None  # That they come from, at most.
    is_grouped: bool = True  # Whether the recogniser is told the groups.
    is_typical: bool = (
        True  # Whether the rejection rate should hold. Too few sources cannot show how others vary.
    )


DESIGNS = (
    Design(6, 1),
    Design(3, 2),
    Design(12, 5),
    Design(3, 20),
    Design(3, 20, 3, is_typical=False),
    Design(6, 20, 3, is_grouped=False),
    Design(2, 6, 1, is_grouped=False, is_typical=False),
    Design(3, 5, is_grouped=False),
)


@dataclass
class Task:
    set: str
    among: Distances
    tested: Distances
    codes: np.ndarray
    groups: np.ndarray | None
    kind: type
    decoy_views: list[int]
    truth: np.ndarray
    sources: np.ndarray  # The set of each tested item.
    roles: list[Role | float]  # Where each view's starting weight is found, or else the weight.
    traits: list[dict[str, float]]
    is_typical: bool = True
    encoder: int = 0  # Which of several.


def open_tasks(data, name):
    """Seven classes in ten, or only a few, are learnt. The others are tested too, and foreign sounds."""
    own, rng = labelled.load(data, name), np.random.default_rng(1)
    sources = FOREIGN_SETS if name in labelled.SOUNDS + labelled.FURTHER else ()
    foreign = [(sound, other) for other in sources for sound in labelled.foreign_sounds(data, own, [other])]
    splits, tasks = list(labelled.episodes(own, None)), []
    for repeats, shots, n_groups, is_grouped, is_typical in DESIGNS:
        for repeat in range(repeats):
            pool, test = splits[len(tasks) % len(splits)]
            classes = rng.permutation(np.unique(own.labels[pool]))
            most = round(0.7 * len(classes))
            classes = classes[: min(most, [most, 12, rng.integers(2, 8)][repeat % 3])]
            train = np.concatenate([_draw(own, pool, label, n_groups, shots, rng) for label in classes])
            test = rng.permutation(test)
            is_known = np.isin(own.labels[test], classes)
            strangers = [foreign[at] for at in rng.permutation(len(foreign))[:60]]
            test = np.r_[test[is_known][:100], test[~is_known][:50]]
            tasks.append(_task(own, train, test, is_grouped=is_grouped, foreign=strangers))
            tasks[-1].is_typical = is_typical
    return tasks


def one_shot_tasks(data, name, encoders, count):
    """For each encoder or None. With encoders, a set is cut to 240 items, so that their frames are kept."""
    own, rng = labelled.load(data, name), np.random.default_rng(2)
    kept = np.arange(len(own.labels))
    if any(encoders):
        classes = rng.permutation(np.unique(own.labels))[:20]
        kept = rng.permutation(np.flatnonzero(np.isin(own.labels, classes)))[:240]
    encoders = [encoder and open_encoder(encoder) for encoder in encoders]
    splits, tasks = list(labelled.episodes(own, None)), []
    for turn in range(count):
        pool, test = (np.intersect1d(side, kept) for side in splits[turn % len(splits)])
        train = np.array(
            [rng.choice(pool[own.labels[pool] == label]) for label in np.unique(own.labels[pool])]
        )
        test = rng.permutation(test[np.isin(own.labels[test], own.labels[train])])[:100]
        for at, encoder in enumerate(encoders):
            tasks.append(_task(own, train, test, encoder=encoder))
            tasks[-1].encoder = at
    return tasks


def stand_ins(birdnet, whisper):
    """Encoders that a user might bring, from good to poor, of which the recogniser is told nothing."""
    birdnet, whisper = open_encoder(birdnet), open_encoder(whisper)
    layers = [partial(_layer, birdnet, 0), partial(_layer, whisper, 0), partial(_layer, whisper, 2)]
    return [_Anonymous(birdnet), *layers, partial(_spectrogram, np.sqrt), partial(_spectrogram, np.log)]


class _Anonymous(Encoder):
    """A classifier, such as Perch, whose weights have not been fitted."""

    family = "classifier"

    def __init__(self, encoder):
        self.layers, self.slowing, self._encoder = encoder.layers, encoder.slowing, encoder

    def __call__(self, sounds, slowing=1):
        return self._encoder(sounds, slowing)


def _layer(encoder, depth, sound):
    return encoder([sound])[0][depth]


def _spectrogram(compress, sound):
    power = for_survey(sound.rate / 2, 128).at(sound.rate).of_clip(sound.channels)
    return compress(np.sqrt(power / power.max()) + 1e-3)


def _draw(own, pool, label, n_groups, shots, rng):
    members = rng.permutation(pool[own.labels[pool] == label])
    # The same speakers for every class, as in a real collection.
    groups = np.unique(own.groups[members])[:n_groups]
    return members[np.isin(own.groups[members], groups)][:shots]


def _task(own, train, test, *, is_grouped=True, foreign=(), encoder=None):
    examples, (classes, codes) = own.take(train), np.unique(own.labels[train], return_inverse=True)
    chosen = choose_views(examples, None, encoder)
    space = Space(chosen, examples, 1, with_decoys=len(foreign) > 0)
    robustness = space.robustness(1)
    truth = np.where(np.isin(own.labels[test], classes), classes.searchsorted(own.labels[test]), LEFT_OUT)
    groups = np.unique(own.groups[train], return_inverse=True)[1]
    return Task(
        own.name,
        space.among(1),
        space.measure(own.take(test) + [sound for sound, _ in foreign], 1),
        codes,
        groups if is_grouped and groups.any() else None,
        type(examples[0]),
        space.decoy_views,
        np.r_[truth, [FOREIGN] * len(foreign)].astype(int),
        np.array([own.name] * len(test) + [source for _, source in foreign]),
        [
            chosen.encoded.get(at, Role("built in", view.name) if chosen.analysis else view.weight)
            for at, view in enumerate(space.views)
        ],
        [{**chosen.traits, "robustness": robustness.get(at, 0)} for at in range(len(space.views))],
    )
