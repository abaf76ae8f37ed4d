"""One change, from its first surprising window to its last."""

import math
from collections import Counter, deque
from itertools import takewhile

import numpy as np

from arcwise.models.monitor import _settings as settings
from arcwise.models.monitor._faults import DEAD
from arcwise.models.monitor._scorer import ScoredWindow


class Episode:
    """A change that is still open. It keeps sums, so its size does not grow however long it lasts.

    Whether it has lasted is decided by two CUSUM counters, which go up at each high surprise and down at each
    low one. One counts single windows, and must reach ``needed``. The other counts stretches of ``span``
    windows, which show smaller changes, and any stretch that holds a striking window, so that a change may
    recur. A passing sound lingers in stretches for a span, so that counter must go so much higher.

    Parameters
    ----------
    recent : deque of ScoredWindow
        The latest windows. The last has passed the threshold.
    threshold : float
    needed, span : int
        Windows.
    """

    def __init__(self, recent: deque[ScoredWindow], threshold: float, needed: int, span: int) -> None:
        self._threshold, self._needed, self._span = threshold, needed, span
        self.is_raised, self._is_dead = False, recent[-1].is_dead
        earlier = list(recent)[-span:-1]
        # If this window does not show it, the change is a small one that has filled the stretch.
        if recent[-1].alone >= threshold:
            rising = takewhile(lambda step: step.alone >= settings.HOLDING * threshold, reversed(earlier))
            earlier = list(rising)[::-1]
        self._first = self._last = [*earlier, recent[-1]][0]
        self.start, self.end, self.peak = self._first.start, self._first.end, 0.0
        self.count = self._windows = self._strong = 0
        self._faults: Counter[str] = Counter()
        self.states: Counter[int] = Counter()
        self._total, self._pending = np.zeros(len(self._first.residual)), earlier
        self._stretches, self._striking, self._striking_total = 0, 0, self._total.copy()
        self._since_strong = self._since_striking = span  # Windows.
        self._strongest = -math.inf
        self.clip: list[ScoredWindow] = []
        self.hear(recent)

    @classmethod
    def throughout(cls, steps: list[ScoredWindow], surprise: float) -> "Episode":
        """An alarm for all of a short recording."""
        recent = deque(steps[:1], settings.LONGEST_SPAN)
        episode = cls(recent, 0.0, 1, 1)
        for step in steps[1:]:
            recent.append(step)
            episode.hear(recent)
        episode.is_raised, episode.peak = True, surprise
        return episode

    @property
    def has_lasted(self) -> bool:
        has_recurred = self._stretches >= self._needed + self._span - 1
        return self._is_dead or self._windows >= self._needed or has_recurred

    @property
    def fault(self) -> str:
        """That of the sensor in at least half of the windows, if any."""
        common = (fault for fault, count in self._faults.items() if 2 * count >= self.count)
        return DEAD if self._is_dead else max(common, default="")

    @property
    def residual(self) -> np.ndarray:
        """The mean of the windows that show the change. It may fill the first and last only in part."""
        is_fitful, is_plain = self._strong < self.count / 2, self._striking > self.count / 2
        if self._striking and (is_fitful or is_plain):
            return self._striking_total / self._striking
        if self.count <= settings.BRIEF:
            return max(self._first, self._last, key=lambda step: step.alone).residual
        return (self._total - self._first.residual - self._last.residual) / (self.count - 2)

    def is_over_at(self, step: ScoredWindow) -> bool:
        """A longer alarm needs a longer calm to end. A dead sensor is always an alarm of its own."""
        if self._is_dead or step.is_dead:
            return self._is_dead != step.is_dead
        if step.alone >= self._threshold or self._is_held(step):
            return False
        if self._since_striking + 1 < self._span:
            return False
        if not self.is_raised:
            return self._windows <= 1 and self._stretches <= settings.FORGETTING
        calm = settings.CALM_SHARE * (self.end - self.start)
        return step.end - self.end >= min(max(calm, settings.SHORTEST_CALM), settings.LONGEST_CALM)

    def hear(self, recent: deque[ScoredWindow]) -> None:
        step = recent[-1]
        is_strong = step.alone >= self._threshold
        # A window that falls a little short still counts, if the stretch bears it out.
        is_borne_out = step.lasting >= self._threshold and step.alone >= settings.HOLDING * self._threshold
        self._windows = max(self._windows + (1 if is_strong or is_borne_out else -1), 0)
        self._strong += is_strong
        self._since_strong = 0 if is_strong else self._since_strong + 1
        is_striking = step.alone >= settings.STRIKING * self._threshold
        if is_striking:
            self._striking, self._striking_total = self._striking + 1, self._striking_total + step.residual
        self._since_striking = 0 if is_striking else self._since_striking + 1
        is_held = self._is_held(step)
        self._stretches += 1 if is_held or self._since_striking < self._span else -settings.FORGETTING
        # A recording's first stretch counts for its earlier windows too, which ended none.
        is_first = is_held and len(recent) >= self._span and recent[-self._span].start == 0
        self._stretches = max(self._stretches, self._span * is_first)
        self._pending.append(step)
        # For a span after a strong window, the stretch may be surprising for that window alone.
        if is_strong or (self._since_strong >= self._span and is_held):
            self._extend()
        if (strength := sum(each.alone for each in recent)) > self._strongest or len(recent) > len(self.clip):
            self._strongest, self.clip = strength, list(recent)

    def _is_held(self, step: ScoredWindow) -> bool:
        return step.lasting >= self._threshold * (settings.HOLDING if self.is_raised else settings.COUNTING)

    def _extend(self) -> None:
        for step in self._pending:
            self._total += step.residual
            self._faults[step.fault] += 1
            self.states[step.state] += 1
            self.peak = max(self.peak, step.alone, step.lasting)
        self.count, self._last, self._pending = self.count + len(self._pending), self._pending[-1], []
        self.end = self._last.end
