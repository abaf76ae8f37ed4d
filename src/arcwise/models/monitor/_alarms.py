"""Joining surprising windows into alarms, as the sound arrives."""

import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from arcwise.display import Result
from arcwise.errors import InputError, interruptible
from arcwise.files import FilePath
from arcwise.models.monitor import _settings as settings
from arcwise.models.monitor._change import FeatureChange, Reason
from arcwise.models.monitor._episodes import Episode
from arcwise.models.monitor._reasons import explain
from arcwise.models.monitor._scorer import ScoredWindow, WindowScorer
from arcwise.models.monitor._scores import Score, scored
from arcwise.models.monitor._stretches import surprise
from arcwise.progress import counted
from arcwise.signals.event import Event
from arcwise.signals.sound import Sound

_BEFORE, _AFTER = 2 * settings.LONGEST_SPAN, 30.0  # Windows before a change is seen, and seconds into it.
_CALM = 4 * settings.LONGEST_SPAN  # Windows before a change, that it is measured from.


@dataclass(frozen=True, repr=False)
class Alarm(Result):
    """An alarm, with what is needed to show it beside normal sound.

    Attributes
    ----------
    event : Event
        Its label is the reason, and its score the greatest surprise.
    ongoing : bool
        True when the alarm is first raised, and its end and reason are still to be settled.
    sound, normal_sound : Sound
        The strangest four seconds, and as much of the nearest normal state. Both are as they were recorded.
    frequencies, spectrum, normal_spectrum : ndarray
        In Hz and dB.
    around : Sound or None
        Its first half minute, after ``lead`` seconds of what came before. A `Log` does not hold on to it.
    number : int or None
        In the folder that it was logged to.
    """

    event: Event
    ongoing: bool
    sound: Sound | None
    normal_sound: Sound | None
    frequencies: np.ndarray
    spectrum: np.ndarray
    normal_spectrum: np.ndarray
    around: Sound | None = None
    lead: float = 0.0
    number: int | None = None

    def __str__(self) -> str:
        until = "on" if self.ongoing else f"to {self.event.end:g} s"
        return f"{self.event.label}, from {self.event.start:g} s {until}."


class Watch(Result):
    """One pass over a recording. Iterating gives each `Alarm` twice: as it is raised, and once it has ended.

    If the sound breaks off, by Ctrl-C or by damage, an open alarm is ended before the error is raised.

    Attributes
    ----------
    threshold : float
        The surprise that raises an alarm, if it lasts.
    seconds : float
        How much has been heard so far.
    n_passing : int
        The changes so far that passed too soon to be alarms.
    spans : list of Event
        The alarms that have ended, in the same seconds as `trace`.
    on_score : function or None
        Set it before listening, and it is given a `Score` for each minute.
    """

    def __init__(
        self,
        scorer: WindowScorer,
        steps: Iterable[ScoredWindow],
        rate: float,
        *,
        threshold: float,
        min_duration: float,
        path: FilePath,
        offset: float = 0.0,
        channel: int | None = None,
    ) -> None:
        self.threshold, self.seconds, self.n_passing = threshold, 0.0, 0
        self._scorer, self._steps, self._rate = scorer, steps, rate
        self._path, self._offset, self._channel = path, offset, channel
        self._span = len(scorer.normal.models)
        self._needed = max(math.ceil(min_duration / (settings.HOP * scorer.features.seconds)), 1)
        self._times: list[float] = []
        self._peaks: list[float] = []
        self._stride, self._count = 1, 0
        self._open: Episode | None = None
        self.spans: list[Event] = []
        self._around: deque[ScoredWindow] = deque()  # The latest windows, and those of an open change.
        self._calm: deque[ScoredWindow] = deque(maxlen=_CALM)  # The latest that were part of no change.
        self.on_score: Callable[[Score], None] | None = None

    @property
    def trace(self) -> tuple[np.ndarray, np.ndarray]:
        """Times, and the greatest surprise from each to the next. It coarsens so as never to grow long."""
        return self._offset + np.array(self._times), np.array(self._peaks)

    def __iter__(self) -> Iterator[Alarm]:
        if not self.on_score:
            return self._alarms(self._steps)
        return self._alarms(scored(self._steps, self._scorer.features, self.threshold, self._tell))

    def _tell(self, score: Score) -> None:
        assert self.on_score
        self.on_score(score._replace(start=self._offset + score.start))

    def _alarms(self, steps: Iterable[ScoredWindow]) -> Iterator[Alarm]:
        recent: deque[ScoredWindow] = deque(maxlen=settings.LONGEST_SPAN)
        whole: list[ScoredWindow] = []  # Every step, while there are too few for any change to have lasted.
        try:
            with interruptible():
                for step in steps:
                    self._record(step)
                    if self._open and self._open.is_over_at(step):
                        yield from self._close()
                        recent.clear()
                    recent.append(step)
                    self._keep_around(step)
                    whole = [*whole, step] if self._count < self._needed + self._span else []
                    if self._open:
                        self._open.hear(recent)
                    elif step.alone >= self.threshold or step.lasting >= self.threshold:
                        self._open = Episode(recent, self.threshold, self._needed, self._span)
                    else:
                        self._calm.append(step)
                    if self._open and not self._open.is_raised and self._open.has_lasted:
                        self._open.is_raised = True
                        yield self._alarm(self._open, ongoing=True)
        except (KeyboardInterrupt, InputError):
            yield from self._close()
            raise
        if not self.seconds:
            window = f"one window of {self._scorer.features.seconds:.3g} s"
            raise InputError(f"{self._path or 'the recording'}: is shorter than {window}")
        has_alarmed = self.spans or (self._open and self._open.is_raised)
        if whole and not has_alarmed and (score := self._lasting_surprise(whole)) >= self.threshold:
            self._open, self.n_passing = Episode.throughout(whole, score), 0
            yield self._alarm(self._open, ongoing=True)
        yield from self._close()

    def _lasting_surprise(self, whole: list[ScoredWindow]) -> float:
        """That of a short recording taken as a clip, or 0 if it is due to a sound that came or went."""
        alone = np.array([step.alone for step in whole])
        end = math.ceil(settings.ENDS * len(whole))
        if alone.max() >= self.threshold > min(alone[:end].max(), alone[-end:].max()) / settings.HOLDING:
            return 0.0
        residuals = np.array([step.residual for step in whole])
        score = surprise(self._scorer.normal.evidence(residuals, np.array([len(whole)]), len(whole)))[0]
        if 2 * sum(bool(step.fault) for step in whole) >= len(whole):
            return settings.FAULT_SURPRISE
        return score - math.log(
            max(settings.INDEPENDENT / self.seconds, 1)
        )  # An hour holds more such chances.

    def _close(self) -> Iterator[Alarm]:
        episode, self._open = self._open, None
        if episode and episode.is_raised:
            self.spans.append((alarm := self._alarm(episode, ongoing=False)).event)
            yield alarm
        elif episode:
            self.n_passing += 1
        if episode and self._around[-1].start - episode.start >= _AFTER - 2 * self._scorer.features.seconds:
            self._around.clear()  # What follows would not join on.

    def _keep_around(self, step: ScoredWindow) -> None:
        if self._open and step.start - self._open.start >= _AFTER:
            return
        self._around.append(step)
        while not self._open and len(self._around) > _BEFORE:
            self._around.popleft()

    def _record(self, step: ScoredWindow) -> None:
        if self._count == self._stride * settings.TRACE_POINTS:
            self._times, self._stride = self._times[::2], 2 * self._stride
            self._peaks = list(map(max, self._peaks[::2], self._peaks[1::2]))
        if self._count % self._stride:
            self._peaks[-1] = max(self._peaks[-1], step.alone, step.lasting)
        else:
            self._times.append(step.start)
            self._peaks.append(max(step.alone, step.lasting))
        self._count, self.seconds = self._count + 1, step.end

    def _alarm(self, episode: Episode, *, ongoing: bool) -> Alarm:
        features, normal, clip = self._scorer.features, self._scorer.normal, episode.clip
        is_brief = episode.count <= settings.BRIEF < self._count
        expected = np.average(normal.expected[list(episode.states)], 0, list(episode.states.values()))
        spreads = normal.model_for(max(episode.count - 2, 1)).deviations
        change = FeatureChange(features, expected + episode.residual, expected, spreads, self._sound_of(clip))
        state = episode.states.most_common(1)[0][0]
        before = [step.residual for step in self._calm if step.end <= episode.start and step.state == state]
        reason = Reason(0, episode.fault) if episode.fault else explain(change, before, is_brief=is_brief)
        start, end = round(self._offset + episode.start, 3), round(self._offset + episode.end, 3)
        low, high = (round(hertz, 2) for hertz in reason.band) if reason.band else (None, None)
        return Alarm(
            Event(self._path, start, end, reason.text, low, high, round(episode.peak, 2), self._channel),
            ongoing,
            change.sound,
            self._scorer.typical(state, settings.LONGEST_SPAN),
            features.centres,
            change.now[features.views["spectrum"]],
            change.normal[features.views["spectrum"]],
            self._sound_of(list(self._around)),
            max(episode.start - self._around[0].start, 0),
        )

    def _sound_of(self, steps: list[ScoredWindow]) -> Sound:
        """Windows overlap, so each gives only its samples up to the next."""
        fresh = [round((after.start - step.start) * self._rate) for step, after in pairwise(steps)]
        samples = np.hstack([step.samples[:, :count] for step, count in zip(steps, [*fresh, None])])
        return Sound(samples.T, self._rate)

    def __str__(self) -> str:
        if not self.seconds:
            return "It has not listened yet. Iterate over it for the alarms."
        return f"{counted(len(self.spans), 'alarm')} ended in the first {self.seconds:.0f} s."
