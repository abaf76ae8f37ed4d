"""What each of a reviewer's actions adds to the log."""

from collections.abc import Sequence
from itertools import count

from arcwise.study.actions import ActionLog, Judgement
from arcwise.study.calls import Calls
from arcwise.study.pairing import ROUNDING, SAME, coinciding, one_to_one


def judged(calls: Calls, log: ActionLog, call: Judgement, verdict: str | None) -> list[Judgement]:
    """A new verdict on a hit that was given another label takes that label back."""
    at, own, mark = _about(calls, log, call)
    if verdict is None and not own.verdict:
        return []
    if mark and calls.hit(at) is None and verdict != "POS":  # The mark stands on its own by now.
        return [own._replace(verdict=verdict)]
    return [*_cleared(mark), own._replace(verdict=verdict, instead=None)]


def all_judged(calls: Calls, log: ActionLog, verdicts: Sequence[Judgement]) -> list[Judgement]:
    """As `judged`, each with its own verdict. A call that comes twice takes the later."""
    places = {at if (at := calls.find(call)) is not None else call[1:5]: call for call in verdicts}
    said = [each for call in places.values() for each in judged(calls, log, call, call.verdict)]
    numbers = count(log.n_calls + 1)
    return [each._replace(call=next(numbers)) if each.call > log.n_calls else each for each in said]


def relabelled(calls: Calls, log: ActionLog, call: Judgement, label: str) -> list[Judgement]:
    """A hit is rejected under its own label and marked under the other. A mere mark changes its label."""
    if label == call.label:
        return judged(calls, log, call, "POS")
    at, own, mark = _about(calls, log, call)
    is_mere_mark = own.verdict and own.score is None and calls.hit(at) is None and not mark
    box = (mark or own)._replace(label=label, score=None, found_start=None, found_end=None)
    same = calls.find(box)
    spare = own if is_mere_mark else mark
    new = calls.judgement(same) if same is not None else box._replace(call=spare.call if spare else 0)
    number = new.call or max(log.n_calls, own.call) + 1
    new = new._replace(call=number, verdict="POS", instead=None)
    replaced = _cleared(spare if spare and spare.call != number else None)
    return [*replaced, new] if is_mere_mark else [*replaced, own._replace(verdict="NEG", instead=number), new]


def redrawn(calls: Calls, log: ActionLog, call: Judgement, box: Judgement) -> list[Judgement]:
    """Accepted with the bounds of ``box``, under the label that it now has."""
    at, own, mark = _about(calls, log, call)
    moved = (mark or own).moved(box.start, box.end, box.low, box.high)._replace(verdict="POS", instead=None)
    hit = calls.hit(calls.positions[mark.call] if mark else at)
    first, last = (
        (hit.start, hit.end) if hit else (moved.found if moved.score is not None else None) or (None, None)
    )
    return [moved._replace(found_start=first, found_end=last)]


def marked(calls: Calls, log: ActionLog, call: Judgement) -> list[Judgement]:
    _, own, mark = _about(calls, log, call)
    return [
        *_cleared(mark),
        call._replace(call=own.call, notes=own.notes, found_start=own.found_start, found_end=own.found_end),
    ]


def merged_away(log: ActionLog, old: str, new: str) -> list[Judgement]:
    """Where two labels that are to become one both name a sound, its second verdict is cleared."""
    ours = [said._replace(label=new) for said in log.standing.values() if said.label == old]
    theirs = [said for said in log.standing.values() if said.label == new]
    pairs = one_to_one(coinciding(ours, theirs)).items()
    spare = (theirs[other] if theirs[other].instead == ours[at].call else ours[at] for at, other in pairs)
    return [said._replace(verdict=None) for said in spare]


def is_doubled(log: ActionLog, change: int) -> bool:
    """Whether undoing a change has brought back a call that has since been judged anew."""
    own = {call for action in log.changes[change] if action.old_label is None for call in log.touched(action)}
    newer = [said for call, said in log.standing.items() if call > max(own, default=call)]
    newer = [said for said in newer if log.history(said.call)[0].change > change]
    return any(
        gap < SAME
        for gap, _, _ in coinciding([log.standing[call] for call in own & log.standing.keys()], newer)
    )


def _about(calls: Calls, log: ActionLog, call: Judgement) -> tuple[int | None, Judgement, Judgement | None]:
    """A call's position, how it stands, and the mark that gives it another label."""
    if (at := calls.find(call)) is None:  # As from a tab that still shows an earlier search.
        return None, call._replace(call=log.n_calls + 1, verdict=None), None
    own, other = calls.judgement(at), calls.renaming(at)
    if not own.verdict and own.score and call.score and abs(own.score - call.score) > ROUNDING:
        # It has been scored again since it was shown, and the verdict is on what was shown.
        own = own._replace(start=call.start, end=call.end, score=call.score)
    return (
        at,
        own._replace(call=own.call or log.n_calls + 1),
        None if other is None else calls.judgements[other],
    )


def _cleared(said: Judgement | None) -> list[Judgement]:
    return [said._replace(verdict=None)] if said else []
