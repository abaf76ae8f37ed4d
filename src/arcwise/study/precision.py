"""Precision against score, from a stratified random sample of the hits, and the threshold that it shows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import betaincinv

from arcwise.display import Result
from arcwise.progress import counted
from arcwise.signals.event import VERDICTS
from arcwise.study.betting import is_shown
from arcwise.study.sampling import Strata, from_the_top, planned_shares

WANTED = 0.9
FEWEST, MOST = 50, 400  # Sampled verdicts before a threshold is named, and the most that are asked for.
MARGIN = 0.1  # How far under the estimate the interval may reach before more verdicts are asked for.
_STEP = 25  # They are asked for in so many.
_WORTH, _MOST_TO_LOWER = 1.25, 250  # A lower threshold with so many times the hits is worth so many verdicts.
_HOPE = 0.5  # Until one is shown, errors are foreseen at this share of their rate, lest bad luck end it.
_TAIL = 0.025  # On each side of the interval.


class Bands(NamedTuple):
    """For each band of score: its hits less the unsure ones, its sampled verdicts, and its planned share."""

    sizes: np.ndarray
    right: np.ndarray
    wrong: np.ndarray
    shares: np.ndarray

    def lowest_shown(self, wanted: float, among: int) -> int | None:
        """The first of so many bands which, with all above it, is shown to be as precise as is wanted."""
        sizes, right, wrong, shares = self
        tests = (is_shown(sizes[at:], right[at:], wrong[at:], shares[at:], wanted) for at in range(among))
        return next((at for at, passes in enumerate(tests) if passes), None)

    def foreseen(self, growth: float, hope: float) -> "Bands":
        """With a sample so many times as large, in which errors come at ``hope`` times their rate so far."""
        judged = self.right + self.wrong
        further = np.minimum(judged * growth, self.sizes) - judged
        errors = further * hope * self.wrong / np.maximum(judged, 1)
        return self._replace(right=self.right + further - errors, wrong=self.wrong + errors)


class Level(NamedTuple):
    """The hits that reach a threshold: their number, the verdicts sampled, and their precision."""

    threshold: float
    hits: int
    sampled: int
    right: int
    precision: float
    low: float
    high: float


@dataclass(frozen=True, repr=False)
class Precision(Result):
    """One label's precision at each threshold, with a 95% interval.

    Attributes
    ----------
    levels : list of Level
        From the lowest threshold up.
    wanted : float
    sampled, unsure : int
        How many hits the sample holds, and how many of those could not be told. They count neither way.
    later : int
        The hits in recordings that came after the sample was judged. The levels leave them out, until
        ``more`` has been judged.
    """

    levels: list[Level]
    wanted: float
    sampled: int
    unsure: int
    _bands: Bands = field(repr=False, compare=False)
    later: int = 0
    _is_open: np.ndarray | None = field(
        default=None, repr=False, compare=False
    )  # Which of the order are unjudged.

    @property
    def hits(self) -> int:
        return self.levels[0].hits if self.levels else 0

    @property
    def is_measured(self) -> bool:
        """Whether there are enough sampled verdicts to name a threshold."""
        return self.sampled > self.unsure and not self._lacking

    @property
    def level(self) -> Level | None:
        """The lowest threshold that the sample shows to be as precise as is wanted, if there is one."""
        return None if self._shown is None else self.levels[self._shown]

    @cached_property
    def more(self) -> int:
        """About how many more of the sample to judge to show or improve a threshold, or to cover all hits."""
        if self._is_open is None:
            return self._further
        return int(self._is_open[: max(self.sampled + self._further, FEWEST * bool(self.later))].sum())

    @property
    def _further(self) -> int:
        """By how much the sample should grow. Some of those hits may have been judged for other reasons."""
        if not self.is_measured:
            return self._lacking
        among = sum(level.hits >= _WORTH * (self.level.hits if self.level else 0) for level in self.levels)
        room = min(_MOST_TO_LOWER if self.level else MOST, self.hits) - self.sampled

        def suffices(more: int) -> bool:
            # The last verdicts fill every band, whatever its share so far.
            growth = self.hits if self.sampled + more == self.hits else 1 + more / self.sampled
            foreseen = self._bands.foreseen(growth, 1 if self.level else _HOPE)
            return foreseen.lowest_shown(self.wanted, among) is not None

        if room <= 0 or not suffices(room):
            is_wide = self.level and self.level.precision - self.level.low > MARGIN
            return min(_STEP, max(room, 0)) if is_wide else 0
        return next(filter(suffices, range(_STEP, room, _STEP)), room)

    @cached_property
    def _shown(self) -> int | None:
        return self._bands.lowest_shown(self.wanted, len(self.levels)) if self.is_measured else None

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
        aim = "lower it or narrow the interval" if self.level else "show one"
        if self.later:
            sample = f"{sample} in the earlier recordings"
            aim = f"cover the {counted(self.later, 'later hit')}"
        more = f"; judge about {self.more} more to {aim}" * bool(self.more)
        if (level := self.level) is None:
            return f"no threshold is shown to reach a precision of {self.wanted:g}, from {sample}{more}"
        return (
            f"precision {level.precision:.2f} (95% interval {level.low:.2f} to {level.high:.2f}) "
            f"at scores of {level.threshold:g} or more, from {sample}{more}"
        )


def measure_precision(
    strata: Strata,
    sampled: np.ndarray,
    verdicts: Sequence[str | None],
    wanted: float = WANTED,
    *,
    is_planned: bool = True,
) -> Precision:
    """From every hit's band, the positions of those sampled, and the verdict on each of these.

    Unless it ``is_planned``, the sample was drawn elsewhere, in the shares that it has.
    """
    thresholds, sizes, bands = strata
    said = np.array(verdicts, object)
    right, wrong, unsure = (
        np.bincount(bands[sampled[said == verdict]], minlength=len(sizes)) for verdict in VERDICTS
    )
    judged, unseen = right + wrong, sizes - right - wrong - unsure
    totals = np.transpose([from_the_top(counts) for counts in (sizes, judged, right)]).tolist()
    levels = [
        Level._make((threshold, *totals[at], *_estimate(right[at:], judged[at:], unseen[at:])))
        for at, threshold in enumerate(thresholds.tolist())
    ]
    counts = Bands(sizes - unsure, right, wrong, planned_shares(sizes) if is_planned else judged + unsure)
    return Precision(levels, wanted, len(sampled), int(unsure.sum()), counts)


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
