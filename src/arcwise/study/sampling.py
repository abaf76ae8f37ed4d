"""The order in which to judge hits, so that any start of it is a stratified random sample.

Each hit's place is a hash of the hit, so the order is fixed before anyone listens. The sample is the run at
the head of that order which has been judged without a gap. A verdict that was given for another reason counts
only once the order reaches its hit, so the choice of what to judge cannot bias it.
"""

import hashlib
import os
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from arcwise.signals.event import Event

_BANDS = np.array([0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99])


class Strata(NamedTuple):
    """The lower edge of each band that holds a score, its number of hits, and each hit's band."""

    edges: np.ndarray
    sizes: np.ndarray
    bands: np.ndarray


def draws_of(hits: Sequence[Event]) -> np.ndarray:
    """A random number for each."""
    return np.frombuffer(b"".join(map(_draw, hits)), "<u8")


def sample_order(scores: np.ndarray, draws: np.ndarray) -> np.ndarray:
    """The positions of one label's scored hits. Every band of scores comes once, and then by its share."""
    _, sizes, bands = stratified(scores)
    return np.lexsort((draws, ranks_within(bands, draws) / planned_shares(sizes)[bands]))


def stratified(scores: np.ndarray) -> Strata:
    is_probability = not len(scores) or 0 <= scores.min() <= scores.max() <= 1
    edges = _BANDS if is_probability else np.quantile(scores, np.arange(10) / 10, method="lower")
    sizes = np.bincount(bands := np.searchsorted(edges, scores, "right") - 1, minlength=len(edges))
    return Strata(edges[sizes > 0], sizes[sizes > 0], (np.cumsum(sizes > 0) - 1).astype(np.int8)[bands])


def planned_shares(sizes: np.ndarray) -> np.ndarray:
    """Those that minimise the summed variance of the precisions at all thresholds (Neyman allocation)."""
    return sizes * np.sqrt(np.cumsum(1 / from_the_top(sizes) ** 2))


def from_the_top(counts: np.ndarray) -> np.ndarray:
    return np.cumsum(counts[::-1])[::-1]


def ranks_within(groups: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """Each item's place, from 0, among those of its group in the order of their keys."""
    order = np.lexsort((keys, groups))
    ranks = np.empty(len(order), int)
    ranks[order] = np.arange(len(order)) - np.searchsorted(groups[order], groups[order])
    return ranks


def _draw(hit: Event) -> bytes:
    """The same wherever the recording is moved and however the table is saved, but new for a new search."""
    key = os.path.basename(hit.path), int(1000 * round(hit.start, 6)), round(hit.score or 0, 6)  # noqa: PTH119
    return hashlib.blake2b(ascii(key).encode(), digest_size=8).digest()
