"""The spectrum's peaks and their glides, each seen locally, so that noise in one band spoils no other."""

import numpy as np

from arcwise.views.cepstra import log_voices, on_sphere
from arcwise.views.filters import pooled, slopes
from arcwise.views.picture import Picture
from arcwise.views.texture import gabor

_BANDS = np.arange(32)[:, None]
_RIPPLES = np.hstack(
    [gabor(_BANDS - np.arange(2, 32, spacing), period) for period, spacing in ((20, 9), (10, 5), (6, 4))]
)
_FILTERS = np.hstack([_RIPPLES.real, _RIPPLES.imag]).astype(np.float32)


def formants(picture: Picture) -> np.ndarray:
    """For each voice, a curve on the unit sphere of local ripples in the log spectrum and their velocity."""
    logs = log_voices(picture)
    ripples = (logs - 0.7 * logs.mean(axis=1, keepdims=True)) @ _FILTERS
    # They change slowly, and half the frames are a quarter of the work.
    motion = pooled(np.dstack([ripples, 3 * slopes(ripples, 1.2)]), 2)
    # Compressed, so that one strong formant does not drown the others.
    return on_sphere(np.copysign(np.abs(motion) ** 0.6, motion))
