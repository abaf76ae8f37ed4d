"""The steady background under a spectrogram. Digital silence is an absence of sound, and is no part of it."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import median_filter
from scipy.special import gammaincinv

from arcwise.signals.sound import Sound

BLOCKS = 32  # A running background is judged over this many blocks of frames,
STRIDE = 4  # afresh after every few of them.
RUNNING = 0.8  # Of the mean of steady noise: about what a running background comes to.
_SILENT = 1e-10  # Of the loudest frame's power.
_SHORTEST_PADDING = 16  # Samples of one value. A quiet recording has shorter runs by chance.


def padding(sound: Sound) -> tuple[int, int]:
    """How many samples of one value there are at its start and at its end."""
    samples, ends = sound.channels[0], []
    for side in samples, samples[::-1]:
        is_padded = len(side) > _SHORTEST_PADDING and not (side[:_SHORTEST_PADDING] != side[0]).any()
        ends.append(int((side != side[0]).argmax()) if is_padded else 0)
    return (ends[0], ends[1]) if sum(ends) < len(samples) - 1 else (0, 0)


def without_padding(sound: Sound) -> Sound:
    before, after = padding(sound)
    return sound.cut(before, len(sound.samples) - after) if before or after else sound


def background(power: np.ndarray, quantile: float) -> np.ndarray:
    """A low quantile of each band of ``(frames, bands)`` power, over the frames that hold sound."""
    total = power.sum(axis=1)
    heard = power if total.min() > _SILENT * total.max() else power[total >= _SILENT * total.max()]
    rank = int(quantile * len(heard))
    return np.partition(heard, rank, axis=0)[rank]


def quiet_level(power: np.ndarray, dof: np.ndarray | float) -> np.ndarray:
    """From each band's quiet moments. One with few degrees of freedom, ``dof``, dips further by chance."""
    return background(power, 0.1) * np.float32(RUNNING * dof / gammaincinv(dof, 0.1))


def clip_background(power: np.ndarray, dof: np.ndarray | float) -> np.ndarray:
    """For a clip that a call may fill: each band's quiet moments, or for a steady tone its neighbours'."""
    quiet = quiet_level(power, dof)
    return np.minimum(quiet, 2 * median_filter(quiet, 2 * (len(quiet) // 6) + 1, mode="nearest"))


def running_background(
    power: np.ndarray, silent: np.ndarray, block: int, quantile: float, dof: np.ndarray | float = 1e6
) -> np.ndarray:
    """A low quantile of each band's block means: a row for each `STRIDE` blocks of ``(frames, bands)``.

    Blocks that hold a ``silent`` frame are left out. Where too few remain, the sound is taken as a clip.
    """
    count, rows = len(power) // block, -(-len(power) // (block * STRIDE))
    width = min(BLOCKS, count)
    firsts = (np.arange(rows) * STRIDE + (STRIDE - width) // 2).clip(0, count - width)
    noise, heard = np.zeros((rows, power.shape[1]), np.float32), np.zeros(rows, int)
    if width >= BLOCKS // 3:
        means = np.einsum("ijk->ki", power[: count * block].reshape(count, block, -1), order="C") / block
        is_whole = ~silent[: count * block].reshape(count, block).any(axis=1)
        means[:, ~is_whole] = np.inf
        heard = sliding_window_view(is_whole, width)[firsts].sum(axis=1)
        ordered = np.sort(sliding_window_view(means, width, axis=1)[:, firsts])
        noise[:] = ordered[:, np.arange(rows), (quantile * (heard - 3).clip(0)).astype(int)].T
    for first in np.unique(firsts[heard < BLOCKS // 3]):
        span = slice(first * block, (first + width) * block if width == BLOCKS else None)
        own = power[span] if silent[span].all() else power[span][~silent[span]]
        noise[firsts == first] = clip_background(own, dof) if own.any() else 0
    return noise
