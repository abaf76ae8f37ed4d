"""A candidate in a few dozen bytes: its place, its evidence, and the rough shape of its spectrum and texture.

Nothing says how its spectrum changes in time, since a vocoder can make words of a run of such pictures.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np
from scipy.fft import dct
from scipy.linalg import block_diag

from arcwise.models.finder._evidence import EVIDENCE
from arcwise.models.finder._patches import scaled
from arcwise.models.finder._search import Hit

_OF_TEXTURE, _OF_SPECTRUM = 2, 8  # Cosine terms over the bands. With more, some phrases can be made out.
_LOOKS = 4 * _OF_TEXTURE + _OF_SPECTRUM
SKETCH = np.dtype(
    [
        *(("file", "<i4"), ("start", "<f8"), ("seconds", "<f4"), ("score", "<f4"), ("certainty", "<f4")),
        *(("revision", "<f2"), ("looks", "i1", _LOOKS), ("evidence", "i1", len(EVIDENCE))),
    ]
)


def sketched(hits: Sequence[Hit]) -> np.ndarray:
    """Of one detector's pass over one channel. Their file and certainty are left at 0."""
    found, sketches = hits[0].heard.candidates, np.zeros(len(hits), SKETCH)
    starts, ends, sketches["score"], sketches["revision"], rows = np.transpose([hit[:5] for hit in hits])
    sketches["start"], sketches["seconds"], rows = starts, ends - starts, rows.astype(int)
    projection = _projection(hits[0].heard.detector.plan.view.resolution.bands)
    looks = np.einsum("ij,jk->ik", found.vectors[rows, -len(projection) :], projection)
    sketches["looks"] = (256 * looks).round().clip(-127, 127)
    sketches["evidence"] = (48 * np.arcsinh(found.evidence[rows])).round().clip(-127, 127)
    return sketches


def directions(sketches: np.ndarray) -> np.ndarray:
    """Their looks with a norm of 1, to compare by their products."""
    return scaled(sketches["looks"].astype(np.float32))


@cache
def _projection(bands: int) -> np.ndarray:
    """From the end of a candidate's vector, which is its four textures and then its spectrum."""
    return block_diag(*[_cosines(bands // 2, _OF_TEXTURE)] * 4, _cosines(bands, _OF_SPECTRUM)).astype(
        np.float32
    )


def _cosines(size: int, count: int) -> np.ndarray:
    """The first few columns of the orthonormal cosine transform."""
    return dct(np.eye(size, max(size, count)), norm="ortho")[:, :count]
