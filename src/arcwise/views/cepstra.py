"""The broad shape of the spectrum and how it moves: what a word keeps from one voice to the next."""

import numpy as np

from arcwise.views.filters import slopes
from arcwise.views.picture import Picture
from arcwise.views.view import unit

_ORDERS = np.arange(10)
# A cosine transform. Higher orders vary less, so they are lifted; loudness, order 0, is held down.
_LIFT = np.where(_ORDERS, np.sqrt(_ORDERS + 1), 0.35)
_BASIS = (np.cos(np.pi * np.outer(np.arange(32) + 0.5, _ORDERS) / 32) * _LIFT).astype(np.float32)
# The mean spectrum is mostly the voice and the microphone, but in a short word it is partly the word.
_MEAN_REMOVED = np.where(_ORDERS, 0.7, 1).astype(np.float32)


def cepstra(picture: Picture) -> np.ndarray:
    """For each voice, a curve on the unit sphere of cepstra with their velocity and acceleration."""
    shape, loudness = log_voices(picture) @ _BASIS, picture.outline.sum(axis=1) ** 0.3
    centre = loudness @ shape / loudness.sum()
    centre[:, 0] = shape[..., 0].mean(axis=1)
    shape -= _MEAN_REMOVED * centre[:, None]
    velocity = slopes(shape, 1)
    return on_sphere(np.dstack([shape, 3 * velocity, 5 * slopes(velocity, 1)]))


def log_voices(picture: Picture) -> np.ndarray:
    return np.log(picture.voices + 1e-5 * picture.outline.max())


def on_sphere(motion: np.ndarray) -> np.ndarray:
    """Signed frames as unit vectors, which also tell early from late."""
    frames = np.empty((*motion.shape[:-1], motion.shape[-1] + 3), np.float32)
    frames[..., :-3] = motion
    # A constant axis lets a frame where little happens lie near a pole, and not at a random point.
    frames[..., -3] = 0.8 * np.sqrt(np.vecdot(motion, motion).mean()) + 1e-3
    frames[..., :-2] = unit(frames[..., :-2])
    clock = np.linspace(0, np.pi / 2, motion.shape[-2])
    frames[..., -2], frames[..., -1] = 0.3 * np.cos(clock), 0.3 * np.sin(clock)
    return unit(frames)
