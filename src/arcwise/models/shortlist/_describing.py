"""The features of a sketch: its own numbers, its likeness to the verdicts, and its neighbours."""

from collections.abc import Callable

import numpy as np
from scipy.special import logit

from arcwise.compute.sampling import evenly
from arcwise.compute.threads import chunks, thread_map
from arcwise.learning.nystrom import GaussianRidge
from arcwise.models.finder import _settings as tuned
from arcwise.models.shortlist._sketches import directions

ROWS = 2048  # Taken at a time, which keeps their kernels in the cache.
_MOST_JUDGED = 64  # Calls that each sketch is compared with, and as many counter-examples.
_NEARBY = 0.25  # Of a bout's reach.
_WIDEST_GAP = 5  # In the sample's usual lengths.
_SHARES = 1 / 3, 1 / 3, 1 / 3, 3 / 4  # The variance of the looks, the likeness, the evidence, the neighbours.

Rows = np.ndarray | slice


def log_odds(sketches: np.ndarray) -> np.ndarray:
    return logit(sketches["score"].clip(max=1 - 1e-6))[:, None]


def likeness_of(
    sketches: np.ndarray, calls: np.ndarray, denied: np.ndarray, n_jobs: int | None
) -> np.ndarray:
    """To the judged sounds, which are sketches too. A sample holds too few of their kind to show it."""
    if not len(calls):
        return np.zeros((len(sketches), 3), np.float32)
    calls, denied = (directions(each[evenly(range(len(each)), _MOST_JUDGED)]) for each in (calls, denied))
    is_call = np.arange(len(calls) + len(denied)) < len(calls)
    ridge = GaussianRidge(
        np.r_[calls, denied], np.c_[is_call] * 1.0, np.ones(len(is_call)), tuned.SHARPNESS, tuned.RIDGE
    )

    def likeness(own: np.ndarray) -> np.ndarray:
        looks = directions(own)
        call, other = (np.log(1.02 - (each @ looks.T).max(axis=0, initial=-1)) for each in (calls, denied))
        return np.column_stack([ridge(looks), call, call - other])

    return np.concatenate(thread_map(likeness, chunks(sketches, ROWS), n_jobs))


def neighbours_of(
    starts: np.ndarray, seconds: np.ndarray, likeness: np.ndarray, usual: float, reach: float
) -> np.ndarray:
    """The gaps on each side, which show a call that is in pieces, and how much nearby is like a call."""
    gaps = ((np.diff(starts) - seconds[:-1]) / usual).astype(np.float32).clip(-_WIDEST_GAP, _WIDEST_GAP)
    gaps = np.arcsinh(2 * np.pad(gaps, 1, constant_values=_WIDEST_GAP))
    alike = likeness[:, 0].clip(0) ** 2
    totals = np.r_[0, alike.cumsum(dtype=float)]
    first, stop = (np.searchsorted(starts, starts + side * _NEARBY * reach) for side in (-1, 1))
    nearby = np.log((totals[stop] - totals[first] - alike).astype(np.float32) + 0.1)
    return np.column_stack([gaps[:-1], gaps[1:], nearby])


def describer(
    sketches: np.ndarray, likeness: np.ndarray, neighbours: np.ndarray, sample: np.ndarray
) -> Callable[[Rows], np.ndarray]:
    """Gives the features of some rows, scaled by their spread in the sample."""

    def groups(rows: Rows) -> list[np.ndarray]:
        own = sketches[rows]
        evidence = np.column_stack([own["evidence"], log_odds(own), own["revision"]])
        return [own["looks"], likeness[rows], evidence, neighbours[rows]]

    looks, *rest = (each.std(axis=0, dtype=float) for each in groups(sample))
    spreads = [
        np.full(len(looks), np.linalg.norm(looks)),
        *(own * np.count_nonzero(own) ** 0.5 for own in rest),
    ]
    joined = np.concatenate([own / share**0.5 for own, share in zip(spreads, _SHARES)])
    scales = np.divide(1, joined, out=np.zeros(len(joined), np.float32), where=joined > 1e-6)
    return lambda rows: np.column_stack(groups(rows)) * scales
