"""Cut a stream of samples into windows, in flat memory."""

from collections.abc import Iterable, Iterator

import numpy as np


def sliding(blocks: Iterable[np.ndarray], size: int, step: float) -> Iterator[tuple[int, np.ndarray]]:
    """Yield the first sample's place and the samples of each window. ``step`` need not be whole.

    If windows touch or overlap and leave over a hundredth of one at the end, a last window ends with the
    stream. A stream shorter than a window is one window.
    """
    held, end, count, covered = np.empty(0, np.float32), 0, 0, 0
    for block in blocks:
        held, end = np.concatenate([held[-size:], block]), end + len(block)
        while (start := round(count * step)) + size <= end:
            yield start, held[start - end :][:size]
            count, covered = count + 1, start + size
    if end and (not count or (round(step) <= size and end - covered > size / 100)):
        yield max(0, end - size), held[-size:]
