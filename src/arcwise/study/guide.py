"""Where each label of a study stands, and what to do next."""

from dataclasses import dataclass
from functools import cached_property

from arcwise.progress import counted
from arcwise.study.calls import UNJUDGED, Calls, Filter
from arcwise.study.lessons import (
    EVERY_LABEL,
    Lesson,
    calls_in,
    is_being_sampled,
    lessons,
    searched_lessons,
    signature,
    unlearnt,
)
from arcwise.study.searching import is_unfinished, unsearched
from arcwise.study.study import Study
from arcwise.study.teaching import DOUBTFUL, ROUND, STABLE, progress_of
from arcwise.workflows.search import THRESHOLD

MARKS, RECORDINGS = 5, 3  # So many marks are asked for, in so many recordings.
LONG = 3.0  # Hours of sound. Less is searched in seconds, so nothing is offered before it.
_UNKNOWN = 600  # Seconds that a recording is taken to last if only decoding it would tell.
_ENOUGH = 400  # Verdicts. A finder learns from no more.


@dataclass(frozen=True)
class Step:
    """What to do next for a label.

    Attributes
    ----------
    label : str
    step : {"mark", "teach", "search", "measure", "confirm", "export"}
    advice : str
        Where it stands, and what the step asks of you.
    learn : bool or None
        For a search, what to give `Review.search`.
    least : float or None
        For confirming, the least score of a hit that could change a history.
    unlearnt : int
        While it is being taught, how many marks and verdicts wait for `Review.learn`.
    """

    label: str
    step: str
    advice: str
    learn: bool | None = None
    least: float | None = None
    unlearnt: int = 0

    def __str__(self) -> str:
        return f"{self.label}: {self.advice}" if self.label else self.advice


def next_steps(study: Study) -> list[Step]:
    """One for each label, or one with no label if there is none yet."""
    with study.current(as_searched=True) as calls:
        now, before = lessons(study), searched_lessons(study)
        scored = calls.hits.scored_labels()
        guide = _Guide(study, calls)
        steps = [
            guide.after_search(label, now.get(label, {}), before.get(label))
            if label in before or label in scored
            else guide.before_search(label, now[label])
            for label in sorted({*now, *before, *scored} - {EVERY_LABEL})
        ]
    advice = f"Mark {MARKS} calls that differ, in {RECORDINGS} or more recordings."
    return steps or [Step("", "mark", f"{advice} Drag a box closely round each, and name it.")]


class _Guide:
    def __init__(self, study: Study, calls: Calls) -> None:
        self._study, self._calls, self._progress = study, calls, progress_of(study)
        self._learnt = study.learnt_signatures()
        self._can_learn = bool(study.search and study.search.shortlisted)

    @cached_property
    def _new(self) -> list[int]:
        return unsearched(self._study)

    def before_search(self, label: str, now: Lesson) -> Step:
        marks, study = calls_in(now), self._study
        places, wanted = len({said.recording for said in marks}), min(RECORDINGS, len(study.given))
        so_far = f"{counted(len(marks), 'call')} marked, in {counted(places, 'recording')}."
        if places < wanted and len(marks) < 2 * MARKS:
            why = f"calls from {wanted} or more teach much better than calls in a row"
            return Step(label, "mark", f"{so_far} Mark some in another recording: {why}.")
        if len(marks) < MARKS:
            advice = f"{so_far} Mark {MARKS - len(marks)} more that differ: near and far, fast and slow."
            return Step(label, "mark", advice)
        is_long = sum(study.recordings.contents[at].seconds or _UNKNOWN for at in study.given) > 3600 * LONG
        left = ROUND - sum(said.score is not None for said in now.values())
        if is_long and left > 0 and (label not in self._learnt or self._has_doubtful(label)):
            advice = f"Before the long search, judge {left} more of the sounds near your marks."
            return Step(label, "teach", advice, unlearnt=self._waiting(label, now, {}))
        return Step(label, "search", f"{so_far} Search all the recordings for it.")

    def after_search(self, label: str, now: Lesson, before: Lesson | None) -> Step:
        """With no lessons ``before``, its hits are another program's."""
        study, calls = self._study, self._calls
        if before is None:
            return self._measuring(label, "")
        if is_unfinished(study) and not self._learnt:
            return Step(label, "search", "The last search did not end. Go on from where it was.", learn=False)
        if label not in self._learnt and self._is_past_teaching(label, before):
            return self._covering(label, "")
        waiting = self._waiting(label, now, before) if self._can_learn else 0
        is_behind = label in self._learnt or unlearnt(calls, label, now, before)
        why = self._why_not_teach(label, now)
        if why is None and (is_behind or not self._new):
            stayed = self._progress[label].stayed if label in self._progress else None
            moved = "" if stayed is None else f"The last round changed {1 - stayed:.0%} of its likely hits. "
            advice = f"{moved}Judge about {ROUND} doubtful hits. It learns as you go."
            return Step(label, "teach", advice, unlearnt=waiting)
        if is_behind:
            advice = f"{why}Search all the recordings with what it has learnt."
            return Step(label, "search", advice, unlearnt=waiting)
        return self._covering(label, why or "")

    def _is_past_teaching(self, label: str, before: Lesson) -> bool:
        settings = self._study.settings
        found = self._calls.precision(label, settings.precision)
        is_done = settings.confirmed or found.is_measured
        return is_done or is_being_sampled(self._study, self._calls, label, before)

    def _covering(self, label: str, why: str) -> Step:
        if self._new or is_unfinished(self._study):
            new = f"the {counted(len(self._new), 'new recording')}" if self._new else "what is left"
            spared = " The rest is not searched again." * self._can_learn
            return Step(label, "search", f"Search {new}.{spared}", learn=False)
        return self._measuring(label, why)

    def _waiting(self, label: str, now: Lesson, before: Lesson) -> int:
        if (learnt := self._learnt.get(label)) is None:
            return len(now.keys() ^ before.keys())
        return 0 if learnt == signature(now) else max(abs(len(now) - int(learnt.split()[0])), 1)

    def _why_not_teach(self, label: str, now: Lesson) -> str | None:
        """None while teaching helps."""
        own = self._progress.get(label)
        if not self._can_learn:
            return ""
        if own and own.stayed is not None and own.stayed >= STABLE:
            return f"Teaching has stopped helping: the last round changed {1 - own.stayed:.0%} of its hits. "
        if len(now) >= _ENOUGH:
            return "Teaching has stopped helping: it has as many verdicts as it can use. "
        return None if self._has_doubtful(label) else "No doubtful hit is left to teach with. "

    def _has_doubtful(self, label: str) -> bool:
        with self._study.current() as calls:
            is_own = (calls.label == calls.labels.get(label, -1)) & (calls.state == UNJUDGED)
            return bool((is_own & (calls.score > DOUBTFUL[0]) & (calls.score < DOUBTFUL[1])).any())

    def _measuring(self, label: str, why: str) -> Step:
        calls, settings = self._calls, self._study.settings
        found = calls.precision(label, settings.precision)
        if found.more and not settings.confirmed:
            covering = " to cover the new recordings" if found.later else ", to measure its precision"
            advice = f"Judge about {found.more} more of the random sample{covering}."
            return Step(label, "measure", advice if found.sampled else why + advice)
        least = min(found.level.threshold, THRESHOLD) if found.level else THRESHOLD
        if count := len(calls.select("confirm", Filter(label, least=least))):
            period = "night" if settings.night else "day"
            advice = f"Judge the best hit of each site and {period} with no accepted call: {count:,} to go."
            return Step(label, "confirm", advice, least=least)
        return Step(label, "export", f"Done: {found}.")
