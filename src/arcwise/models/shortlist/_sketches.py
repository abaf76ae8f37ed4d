"""A candidate in under a hundred bytes: its place, its evidence, and a random projection of its looks."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from arcwise.models.finder._evidence import EVIDENCE
from arcwise.models.finder._search import Hit

_LOOKS = 48
SKETCH = np.dtype(
    [
        *(("file", "<i4"), ("start", "<f8"), ("seconds", "<f4"), ("score", "<f4"), ("revision", "<f2")),
        *(("looks", "i1", _LOOKS), ("evidence", "i1", len(EVIDENCE))),
    ]
)


def sketched(hits: Sequence[Hit]) -> np.ndarray:
    """Of one detector's pass over one channel. Their file is left at 0."""
    found, sketches = hits[0].heard.candidates, np.zeros(len(hits), SKETCH)
    starts, ends, sketches["score"], sketches["revision"], rows = np.transpose([hit[:5] for hit in hits])
    sketches["start"], sketches["seconds"], rows = starts, ends - starts, rows.astype(int)
    looks = np.einsum("ij,jk->ik", found.vectors[rows], _projection(found.vectors.shape[1]))
    sketches["looks"] = (256 * looks).round().clip(-127, 127)
    sketches["evidence"] = (48 * np.arcsinh(found.evidence[rows])).round().clip(-127, 127)
    return sketches


@cache
def _projection(width: int) -> np.ndarray:
    """It roughly keeps lengths and angles (Johnson-Lindenstrauss). This generator's stream is frozen."""
    normal = np.random.RandomState(0).normal(size=(max(width, _LOOKS), _LOOKS))
    return (np.linalg.qr(normal)[0][:width] * np.sqrt(width / _LOOKS)).astype(np.float32)
