"""The faults of a sensor that show in its raw samples."""

import numpy as np

from arcwise.models.monitor._settings import DEAD_CHANNEL, FEWEST_CLIPPED, FLAT_PIECES, SHORTEST_FLAT_PIECE

DEAD, CLIPPING = "sensor dead", "sensor clipping"


def flat_and_clipped(windows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Two shares of each of ``(windows, channels, samples)``.

    The first holds one value in every channel. The second is piled up at the highest or lowest value of any
    channel, whatever that value is.
    """
    length = windows.shape[2]
    pieces = min(max(length // SHORTEST_FLAT_PIECE, 1), FLAT_PIECES)
    starts = np.arange(pieces) * length // pieces
    highs, lows = np.maximum.reduceat(windows, starts, 2), np.minimum.reduceat(windows, starts, 2)
    clipped = np.zeros(windows.shape[:2])
    for extremes, extreme in (highs, np.max), (lows, np.min):
        rails = extreme(extremes, axis=2, keepdims=True)
        for place in zip(*np.nonzero(np.sum(extremes == rails, axis=2) >= min(pieces, 2))):
            rest = windows[place][windows[place] != rails[place]]
            # Coarse steps tie too, but then the next step inwards is as crowded.
            if len(rest) and length - len(rest) >= FEWEST_CLIPPED * np.count_nonzero(rest == extreme(rest)):
                clipped[place] += length - len(rest)
    return (highs == lows).all(axis=1).mean(axis=1), clipped.max(axis=1) / length


def channel_powers(windows: np.ndarray) -> np.ndarray:
    """``(windows, channels)``. A lone channel is not measured, since it has none to be set against."""
    return windows.var(axis=2) if windows.shape[1] > 1 else np.ones((len(windows), 1))


def dead_channels(powers: np.ndarray, least: np.ndarray) -> np.ndarray:
    """For each window, words for the channels that lie far under the loudest, and under their own ``least``.

    A channel that was never in use cannot die.
    """
    is_dead = (powers < DEAD_CHANNEL * np.minimum(least, powers.max(axis=1, keepdims=True))) & (
        least > DEAD_CHANNEL * least.max()
    )
    words = np.full(len(powers), "", object)
    for window in np.flatnonzero(is_dead.any(axis=1)):
        numbers = np.flatnonzero(is_dead[window]) + 1
        words[window] = f"channel{'s' * (len(numbers) > 1)} {', '.join(map(str, numbers))} dead"
    return words
