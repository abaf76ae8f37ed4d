"""Precision against score, from a stratified random sample of the hits.

Each hit's place in the sample is a hash of the hit, so the order is fixed before anyone listens. The sample
is the run at the head of that order which has been judged without a gap. A verdict that was given for
another reason counts only once the order reaches its hit, so the choice of what to judge cannot bias it.
"""

import hashlib
import math
import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import betaincinv

from arcwise.progress import counted
from arcwise.signals.event import Event

WANTED = 0.9
FEWEST = 50  # Sampled verdicts before a threshold is named.
MARGIN = 0.1  # How far under the estimate the interval may reach before more verdicts are asked for.
_TAIL = 0.025  # On each side of the interval.
_BANDS = np.array([0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99])


class Level(NamedTuple):
    """The hits that reach a threshold: their number, the verdicts sampled, and their precision."""

    threshold: float
    hits: int
    sampled: int
    right: int
    precision: float
    low: float
    high: float


@dataclass(frozen=True)
class Precision:
    """One label's precision at each threshold, with a 95% interval.

    Attributes
    ----------
    levels : list of Level
        From the lowest threshold up.
    wanted : float
    sampled, unsure : int
        How many hits the sample holds, and how many of those could not be told. They count neither way.
    """

    levels: list[Level]
    wanted: float
    sampled: int
    unsure: int

    @property
    def hits(self) -> int:
        return self.levels[0].hits if self.levels else 0

    @property
    def is_measured(self) -> bool:
        """Whether there are enough sampled verdicts to name a threshold."""
        return self.sampled > self.unsure and not self._lacking

    @property
    def level(self) -> Level | None:
        """The lowest threshold whose precision is as wanted, if there is one and it is measured."""
        reaching = (level for level in self.levels if level.precision >= self.wanted - 1e-9)
        return next(reaching, None) if self.is_measured else None

    @property
    def more(self) -> int:
        """About how many more of the sample to judge. An interval narrows with the root of their number."""
        if not self.is_measured:
            return self._lacking
        hopeful = [level for level in self.levels if level.high >= self.wanted]
        level = self.level or max(hopeful, key=lambda level: level.precision, default=None)
        excess = ((level.precision - level.low) / MARGIN) ** 2 - 1 if level else 0
        return min(10 * math.ceil(max(excess, 0) * self.sampled / 10), self.hits - self.sampled)

    @property
    def _lacking(self) -> int:
        return max(0, min(FEWEST - (self.sampled - self.unsure), self.hits - self.sampled))

    def __str__(self) -> str:
        sample = counted(self.sampled, "sampled verdict")
        if not self.hits:
            return "no hit has a score"
        if not self.is_measured:
            remedy = f": judge at least {self.more} more of the random sample" * bool(self.more)
            return f"too few verdicts to measure precision ({self.sampled} sampled){remedy}"
        more = f"; judge about {self.more} more to narrow the interval" * bool(self.more)
        if (level := self.level) is None:
            return f"no threshold reaches a precision of {self.wanted:g}, from {sample}{more}"
        return (
            f"precision {level.precision:.2f} (95% interval {level.low:.2f} to {level.high:.2f}) "
            f"at scores of {level.threshold:g} or more, from {sample}{more}"
        )


def sample_order(hits: Sequence[Event]) -> np.ndarray:
    """The positions of one label's scored hits, in the order in which to judge them.

    Every band of scores comes once, and then in the shares that minimise the summed variance of the
    precisions at all thresholds (Neyman allocation).
    """
    draws = np.frombuffer(b"".join(map(_draw, hits)), "<u8")
    _, bands = _stratified(np.array([hit.score for hit in hits], float))
    sizes = np.bincount(bands)
    shares = sizes * np.sqrt(np.cumsum(1 / _from_the_top(sizes) ** 2))
    return np.lexsort((draws, ranks_within(bands, draws) / shares[bands]))


def ranks_within(groups: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """Each item's place, from 0, among those of its group in the order of their keys."""
    order = np.lexsort((keys, groups))
    ranks = np.empty(len(order), int)
    ranks[order] = np.arange(len(order)) - np.searchsorted(groups[order], groups[order])
    return ranks


def measure_precision(
    scores: np.ndarray, sampled: np.ndarray, verdicts: Sequence[str | None], wanted: float = WANTED
) -> Precision:
    """From every hit's score, the positions of those sampled, and the verdict on each of these."""
    thresholds, bands = _stratified(scores)
    said = np.array(verdicts, object)
    sizes, right, wrong, unsure = (
        np.bincount(own, minlength=len(thresholds))
        for own in (bands, *(bands[sampled[said == verdict]] for verdict in ("POS", "NEG", "UNK")))
    )
    judged, unseen = right + wrong, sizes - right - wrong - unsure
    totals = np.transpose([_from_the_top(counts) for counts in (sizes, judged, right)]).tolist()
    levels = [
        Level._make((threshold, *totals[at], *_estimate(right[at:], judged[at:], unseen[at:])))
        for at, threshold in enumerate(thresholds.tolist())
    ]
    return Precision(levels, wanted, len(sampled), int(unsure.sum()))


def _draw(hit: Event) -> bytes:
    """The same wherever the recording is moved and however the table is saved, but new for a new search."""
    key = os.path.basename(hit.path), int(1000 * round(hit.start, 6)), round(hit.score or 0, 6)  # noqa: PTH119
    return hashlib.blake2b(ascii(key).encode(), digest_size=8).digest()


def _stratified(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The lower edge of each band that holds a score, and each score's band."""
    is_probability = not len(scores) or 0 <= scores.min() <= scores.max() <= 1
    edges = _BANDS if is_probability else np.quantile(scores, np.arange(10) / 10, method="lower")
    used, bands = np.unique(np.searchsorted(edges, scores, "right") - 1, return_inverse=True)
    return edges[used], bands


def _from_the_top(counts: np.ndarray) -> np.ndarray:
    return np.cumsum(counts[::-1])[::-1]


def _estimate(right: np.ndarray, judged: np.ndarray, unseen: np.ndarray) -> tuple[float, float, float]:
    """The precision of some bands together, and its interval.

    The sampled hits are known, and stand for the unseen ones of their band. Those get a Clopper-Pearson
    interval at Kish's effective sample size. A band with no verdict may be all right or all wrong.
    """
    if not judged.any():
        return math.nan, 0.0, 1.0
    total, blind = (judged + unseen).sum(), unseen[judged == 0].sum()
    right, unseen, judged = (counts[judged > 0] for counts in (right, unseen, judged))
    count, shares = unseen.sum(), np.zeros(3)
    if count:
        share = (unseen * right / judged).sum() / count
        # The second term is the chance variation of the unseen hits themselves, which are finitely many.
        size = 1 / ((unseen**2 / judged).sum() / count**2 + 1 / count)
        yes, no = size * share, size * (1 - share)
        shares[:] = (
            share,
            betaincinv(yes, no + 1, _TAIL) if yes > 0 else 0,
            betaincinv(yes + 1, no, 1 - _TAIL) if no > 0 else 1,
        )
    # Hits come whole, which matters when few are unseen.
    guesses = count * shares[0] + blind / 2, np.floor(count * shares[1]), np.ceil(count * shares[2]) + blind
    estimate, low, high = ((right.sum() + np.array(guesses)) / total).tolist()
    return estimate, low, high
