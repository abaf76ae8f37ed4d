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
    """A curve on the unit sphere, of cepstra with their velocity and acceleration."""
    power = picture.outline + 1e-5 * picture.outline.max()
    shape, loudness = np.log(power) @ _BASIS, power.sum(axis=1) ** 0.3
    centre = loudness @ shape / loudness.sum()
    centre[0] = shape[:, 0].mean()
    shape -= _MEAN_REMOVED * centre
    velocity = slopes(shape, 1)
    return on_sphere(np.hstack([shape, 3 * velocity, 5 * slopes(velocity, 1)]))


def on_sphere(motion: np.ndarray) -> np.ndarray:
    """Signed frames as unit vectors, which also tell early from late."""
    # A constant axis lets a frame where little happens lie near a pole, and not at a random point.
    pole = np.full((len(motion), 1), 0.8 * np.sqrt(np.vecdot(motion, motion).mean()) + 1e-3)
    clock = np.linspace(0, np.pi / 2, len(motion))[:, None]
    return unit(np.hstack([unit(np.hstack([motion, pole])), 0.3 * np.cos(clock), 0.3 * np.sin(clock)]))
