"""A second opinion on the likelier candidates, from an encoder's frames."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from arcwise.compute.threads import chunks
from arcwise.models.finder._lesson import Lesson
from arcwise.models.finder._mining import Mined
from arcwise.models.finder._rescorer import Portraits, Rescorer
from arcwise.signals.sound import Sound
from arcwise.views.encoder import Encoder, Layers
from arcwise.views.patches import patches, scaled

FRAMES = 12
POOLED = 0.3  # Of a layer's weight, for its mean over time.
BATCH = 64  # Sounds whose frames are held at once.


class Listener(NamedTuple):
    """An encoder, and how many times slower the calls are played to it."""

    encoder: Encoder
    slowing: float


class Opinion:
    """A `Rescorer` of sounds, taught by the same marks and mined sounds, less the decoys, which have none."""

    def __init__(self, listener: Listener, lesson: Lesson, mined: Mined) -> None:
        self._listener = listener
        real = mined.spans[0] < lesson.levels.shape[1]
        limits = mined.limits[real[len(real) - len(mined.limits) :]]
        layers = self._heard(lesson.sounds(mined.spans[:, real]))
        self._usual = [(layer.mean(axis=(0, 1)), layer.std(axis=(0, 1)) + 1e-6) for layer in layers]
        portraits = self._portraits(layers)
        self._rescorer = Rescorer(portraits, lesson.n_positive, limits, [view[:0] for view in portraits])

    def __call__(self, sounds: Sequence[Sound]) -> np.ndarray:
        """Each sound's score, near 1 for an example and 0 for the rest."""
        batches = chunks(sounds, BATCH)
        return np.concatenate(
            [[], *(self._rescorer(self._portraits(self._heard(batch)))[0] for batch in batches)]
        )

    def _heard(self, sounds: Sequence[Sound]) -> list[np.ndarray]:
        """By layer, ``(sounds, FRAMES, dimensions)``."""
        heard: list[Layers] = self._listener.encoder(sounds, self._listener.slowing)
        return [np.array([_evenly(frames) for frames in layer]) for layer in zip(*heard)]

    def _portraits(self, layers: Sequence[np.ndarray]) -> Portraits:
        portraits = []
        for layer, (mean, spread) in zip(layers, self._usual):
            standard = (layer - mean) / spread
            portraits.append(scaled(standard.mean(axis=1), POOLED / len(layers)))
            portraits.append(scaled(standard, (1 - POOLED) / len(layers)))
        return portraits


def _evenly(frames: np.ndarray) -> np.ndarray:
    """`FRAMES` frames from any number. A column of ones tells how much of each fell past an end."""
    padded = np.c_[frames, np.ones(len(frames), np.float32)]
    (even,) = patches(padded, np.zeros(1), np.array([len(frames) - 1]), FRAMES)
    return even[:, :-1] / even[:, -1:]
